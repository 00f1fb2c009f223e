import re

import pytest

from tests.classifier.cases import CAPTURED, CASES, some_of


def name_of(case):
    return case.name


def words_of(answer):
    step = [answer.next_step.ask, answer.next_step.command] if answer.next_step else []
    return "\n".join([answer.summary, answer.pool_summary, *step, *(warning.message for warning in answer.warnings)])


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_case_gets_its_answer(case):
    answer = case.answer()
    result = answer.to_dict()
    raised = {warning.id for warning in answer.warnings}

    assert answer.verdict in case.verdict, answer.summary
    assert answer.pool in case.pool, answer.pool_summary
    assert {name: (result["facts"][name] or {}).get("value") for name in case.facts} == case.facts
    assert raised >= set(case.warnings)
    assert not raised & set(case.no_warnings)
    assert answer.evidence or answer.verdict.rank == 6
    assert answer.next_step or (answer.pool != "unknown" and answer.confidence != "unknown")
    is_collected = any("=== end of collector" in text for text in case.sources.values())
    assert answer.next_step or answer.confidence == "confirmed" or answer.verdict.rank > 3 or is_collected
    assert case.all_clear in (None, answer.all_clear), answer.pool_summary
    assert answer.all_clear or answer.next_step or answer.pool != "up"
    assert re.search(case.says, words_of(answer), re.IGNORECASE), words_of(answer)
    for cited in answer.evidence:
        assert case.sources[cited.source].split("\n")[cited.line - 1].strip()


@some_of(CAPTURED)
def test_one_file_alone_says_less_but_nothing_false(case):
    whole = case.answer()
    had_a_timeout = any(finding.verdict.startswith("JOB_TIMEOUT") for finding in whole.findings)
    for name, text in case.sources.items():
        part = case.answer({name: text})
        assert part.pool != "down" or "down" in case.pool, name
        assert part.pool != "up" or name in ("status.txt", "supervisord.log", "horizon-status.txt"), name
        assert had_a_timeout or not part.verdict.startswith("JOB_TIMEOUT"), name


@pytest.mark.parametrize("case", [case for case in CASES if case.first_paste], ids=name_of)
def test_what_a_person_sends_first_is_no_all_clear(case):
    answer = case.answer({name: case.sources[name] for name in case.first_paste})
    assert not answer.all_clear
    assert answer.next_step or answer.pool != "up"
