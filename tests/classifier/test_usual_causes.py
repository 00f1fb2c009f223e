"""The table of usual causes: every sample in it, what configuration does to the causes, and a team's own table."""

import pytest

from bot import classify
from bot.classifier import condense, holds_evidence
from bot.filing.evidence import Piece
from bot.filing.triage import triage
from bot.settings.config import Config
from bot.settings.symptoms import FILE_NAME, SHIPPED, SHIPPED_TEMPLATES, read_symptoms

OUT_OF_TRIES = "[2025-03-04 10:00:09] production.ERROR: App\\Jobs\\Sync has been attempted too many times.\n"
NO_MODEL = "ModelNotFoundException: No query results for model [App\\Models\\Tax]. in /srv/shop/app/Jobs/Sync.php:9\n"
OWN_TABLE = """
[[symptom]]
words = ["Ledger * is closed"]
sample = "Ledger 7 is closed"

[[symptom.causes]]
cause = "Month end has locked the ledger."
check = "Ask finance."
fix = "Retry tomorrow."
"""
every_symptom = pytest.mark.parametrize("symptom", SHIPPED, ids=lambda symptom: symptom.words[0])


def causes(text):
    return [one.cause for one in classify({"paste": text}).usual_causes]


def test_the_shipped_table_passes_the_checks_of_a_users():
    assert len(read_symptoms(SHIPPED_TEMPLATES / FILE_NAME)) == len(SHIPPED)


@every_symptom
def test_a_sample_gives_its_cause_also_once_it_is_stored(symptom):
    expected = next((one for one in symptom.causes if not one.only_if), symptom.causes[0]).cause
    assert causes(symptom.sample)[0] == expected
    assert holds_evidence(symptom.sample)
    assert causes(condense([symptom.sample]))[0] == expected


@every_symptom
def test_a_sample_gives_its_cause_as_a_jobs_log_entry(symptom):
    message = " ".join(symptom.sample.split())
    entry = f"[2025-03-04 10:00:00] production.ERROR: {message} at /srv/shop/app/Jobs/Sync.php:14"
    assert causes(entry)[0] == causes(symptom.sample)[0]


@pytest.mark.parametrize("clue", ["return [new RateLimited('stock')];", "$this->release(30);"])
def test_pasted_code_puts_a_cause_first_and_into_the_summary(clue):
    answer = classify({"log": OUT_OF_TRIES, "job": condense([f"<?php\n\n        {clue}\n"])})
    assert "released" in answer.usual_causes[0].cause
    assert "each release uses up a try" in answer.summary
    assert "Likely" not in classify({"log": OUT_OF_TRIES, "job": f"    // {clue}"}).summary


def test_a_warning_is_a_clue():
    answer = classify({"log": OUT_OF_TRIES}, worker_timeout=120, retry_after=90)
    assert "longer than `retry_after`" in answer.summary


def test_configuration_rules_a_cause_out():
    assert "transaction" in causes(NO_MODEL)[0]
    assert "transaction" not in " ".join(causes(f"{NO_MODEL}'after_commit' => true,"))


@pytest.mark.parametrize(("other", "is_shared"), [("b/.env:REDIS_PREFIX=x", True), ("b/.env:REDIS_PREFIX=y", False)])
def test_two_apps_share_a_prefix_only_if_two_files_set_the_same(other, is_shared):
    one = "a/.env:REDIS_PREFIX=x"
    assert ("Another app" in causes(f"{NO_MODEL}{one}\n{one}\n{other}")[0]) == is_shared


def test_a_cause_that_needs_a_clue_is_left_out_without_it():
    assert causes("ErrorException: Invalid argument supplied for foreach() in /srv/shop/app/Jobs/Sync.php:9") == []


def test_a_consequence_of_a_timeout_gets_no_other_cause():
    assert causes(f"[2025-03-04 09:58:30] production.ERROR: App\\Jobs\\Sync has timed out.\n{OUT_OF_TRIES}") == []


def test_an_error_that_the_answer_is_not_about_gets_no_cause():
    assert causes(f"{NO_MODEL}queue:queue_00   FATAL     Exited too quickly") == []


def test_the_symptom_may_stand_beyond_what_is_cited():
    assert "APP_KEY" in causes(f"Exception: {'padding ' * 80}The MAC is invalid in /srv/app/Jobs/Sync.php:9")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_teams_own_causes_go_first(tmp_path, encoding):
    (tmp_path / FILE_NAME).write_text(OWN_TABLE, encoding, newline="\r\n")
    log = "Exception: Ledger 9 is closed: Too many open files in /srv/shop/app/Jobs/Sync.php:9"
    answer = triage([Piece("log", condense([log]))], [], Config(templates=tmp_path)).answer
    assert [one.fix[:5] for one in answer.usual_causes] == ["Retry", "Close", "Raise"]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('["Ledger * is closed"]', '"Ledger"', "symptom 1 words: "),
        ("Ledger * is closed", "*", "4 characters"),
        ("7 is closed", "7 is shut", "sample holds none"),
        ("check =", "chekc =", "symptom 1 causes 1 chekc: Unexpected"),
        ('fix = "Retry tomorrow."', "", "causes 1 fix: Field required"),
        ('"Ask finance."', "3", "check: Input should be a valid string"),
        ("[[symptom]]", "[symptom]", "symptom: "),
        ("[[symptom.causes]]", "[symptom.causes]", "symptom 1 causes: "),
        ("sample =", "sample", "line 4"),
    ],
)
def test_a_mistake_in_a_table_is_named(tmp_path, old, new, told):
    (path := tmp_path / "own.toml").write_text(OWN_TABLE.replace(old, new))
    with pytest.raises(ValueError, match=told):
        read_symptoms(path)
