"""What must not matter to an answer."""

import json
import random
import re
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot import classify
from bot.classifier.all_formats import FORMATS
from bot.classifier.events.replies import NoOutput
from bot.classifier.formats.queues.terminal import is_prompt
from bot.classifier.history.sources import read
from bot.classifier.text.line import Line, Source
from bot.intake import redact
from tests.classifier.cases import CAPTURED, CASES, FOLDERS, sampled, some_of

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)
ALL_LINES = sorted({line[:300] for case in CASES for text in case.sources.values() for line in text.split("\n")[:30]})
STAMP = re.compile(r"(\d{4}-\d\d-\d\d)([ T])(\d\d:\d\d:\d\d)")
UNRELATED = [
    "[2026-12-31 03:41:07] production.INFO: Order 137 shipped",
    "[2031-01-01 00:00:00] production.WARNING: Session timeout is 124 minutes",
    '192.0.2.7 - - [31/Dec/2026:03:41:07 +0000] "GET /fatal HTTP/1.1" 200 137',
    "Dec 31 03:41:07 web1 CRON[411]: (root) CMD (command -v debian-sa1)",
    "2026-12-31 03:41:07,120 INFO RPC interface 'supervisor' initialized",
    "anyone know why the workers are dead? I killed nothing, FATAL timeout maybe",
]
REMARKS = [
    "any idea?",
    "thanks",
    "This has been going on since lunch, and nobody has touched the server as far as I know.",
]
SAMPLES = [sample for one in FORMATS for pattern in one.patterns for sample in pattern.samples]


def gist(answer):
    facts = {name: fact and fact["value"] for name, fact in answer.to_dict()["facts"].items()}
    return answer.verdict, answer.pool, facts, [warning.id for warning in answer.warnings]


def rewritten(case, change):
    return case.answer({name: change(text) for name, text in case.sources.items()})


def shifted(text, seconds):
    def move(match):
        return (datetime.fromisoformat(match[0]) + timedelta(seconds=seconds)).isoformat(match[2])

    return STAMP.sub(move, text)


@some_of(CAPTURED, 8)
def test_names_and_order_of_sources(case):
    texts = list(case.sources.values())
    random.Random(case.name).shuffle(texts)
    misleading = ["laravel.log", "status.txt", "supervisor.conf", "a.json", "", "worker.log", "failed_jobs"]
    assert gist(case.answer(dict(zip(misleading, texts, strict=False)))) == gist(case.answer())


@some_of(CAPTURED, 8)
def test_one_paste_or_several_files(case):
    texts = list(case.sources.values())
    random.Random(case.name).shuffle(texts)
    assert gist(case.answer({"paste": "\n".join(texts)})) == gist(case.answer())


@some_of(CAPTURED, 8)
def test_evidence_sent_twice(case):
    twice = {**case.sources, **{f"{name} again": text for name, text in case.sources.items()}}
    assert gist(case.answer(twice)) == gist(case.answer())


@some_of(FOLDERS)
def test_unrelated_lines(case):
    rng = random.Random(case.name)

    def with_noise(text):
        # Between records, as noise inside a wrapped line or a block would destroy it.
        records = re.split(r"\n(?= {0,2}\[?\d{4}-|\d+\|)", text)
        return "\n".join(f"{rng.choice(UNRELATED)}\n{record}" if rng.random() < 0.4 else record for record in records)

    assert gist(rewritten(case, with_noise)) == gist(case.answer())


def said(answer):
    return gist(answer), answer.summary, answer.pool_summary, answer.all_clear, answer.next_step


def waits_for_a_line(text):
    """What stands under a command is its output, and under the heading of an error box, its message."""
    last = text.rpartition("\n")[2]
    return is_prompt(Line(Source("", 0), 1, last, last)) or re.search(r"In \S+ line \d+:$", last)


def swayed_by(remark, sources, given):
    """The places at which the remark changes what is said."""
    texts = {name: text.rstrip("\n") for name, text in sources.items()}
    forms = {
        "above": {name: f"{remark}\n{text}" for name, text in texts.items()},
        "below": {name: f"{text}\n{remark}" for name, text in texts.items()},
        "apart": {"remark": remark, **texts},
    }
    if any(map(waits_for_a_line, texts.values())):
        del forms["below"]
    if any(isinstance(event, NoOutput) for text in texts.values() for event in read(Source("", 0), text).events):
        # "It printed nothing" answers the message before it.
        del forms["apart"]
    expected = said(classify(texts, **given))
    return [place for place, form in forms.items() if said(classify(form, **given)) != expected]


@some_of(CASES, 25)
def test_a_remark_beside_a_case(case):
    assert swayed_by(random.Random(case.name).choice(REMARKS), case.sources, case.given) == []


@pytest.mark.parametrize("seed", sampled(range(20), 1))
def test_a_remark_beside_any_one_line(seed):
    rng = random.Random(seed)
    for line in [*SAMPLES[seed::20], *rng.sample(ALL_LINES, 8)]:
        for text in (line, f"[2025-03-04 10:00:00] production.ERROR: {line.strip()}"):
            remark = rng.choice(REMARKS)
            assert swayed_by(remark, {"paste": text}, {}) == [], (text, remark)


@pytest.mark.parametrize("remark", ["", *REMARKS])
def test_a_lost_database_is_seen_with_or_without_a_question(remark):
    text = f"[2025-03-04 10:00:00] production.ERROR: MySQL server has gone away\n{remark}"
    assert classify({"paste": text}).verdict == "BACKEND_UNREACHABLE"


@some_of(CAPTURED, 8)
def test_renamed_programs_and_jobs(case):
    programs = re.findall(r"\[program:(?!horizon)(.+)\]", case.sources["supervisor.conf"])

    def renamed(text):
        for number, program in enumerate(programs):
            text = re.sub(rf"(?<![\w/-]){program}(?=_\d|[\]:])", f"{'zq'[number]}ebra-x.7", text)
        return re.sub(r"App(\\+)Jobs\\+(\w+)", lambda job: f"Acme{job[1]}Tasks{job[1]}Do{job[2][::-1]}", text)

    assert gist(rewritten(case, renamed)) == gist(case.answer())


@some_of(CAPTURED, 8)
def test_all_clocks_shifted(case):
    seconds = random.Random(case.name).randrange(-(10**8), 10**8)
    assert gist(rewritten(case, lambda text: shifted(text, seconds))) == gist(case.answer())


@some_of(CAPTURED, 8)
@pytest.mark.parametrize("hours", [-8, 5.5])
def test_application_in_another_zone(case, hours):
    sources = {
        name: text if name == "supervisord.log" else shifted(text, hours * 3600) for name, text in case.sources.items()
    }
    assert gist(case.answer(sources)) == gist(case.answer())


@some_of(CASES, 25)
def test_redaction(case):
    before, after = case.answer(), rewritten(case, redact)
    assert (after.verdict, after.pool) == (before.verdict, before.pool)


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


@some_of(CASES, 25)
def test_text_as_people_paste_it(case):
    forms = {
        "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        "quoted": each_line(lambda line: f"> {line}"),
        "fenced": lambda text: f"```\n{text}\n```",
        "coloured": each_line(lambda line: f"\x1b[32m{line}\x1b[0m"),
        "no-break spaces": lambda text: text.replace(" ", "\xa0"),
        "curly quotes": lambda text: re.sub(r"'([^'\n]*)'", r"‘\1’", text),
        "double-spaced": lambda text: text.replace("\n", "\n\n"),
    }
    expected = gist(case.answer())
    assert {name for name, form in forms.items() if gist(rewritten(case, form)) != expected} == set()


@some_of(CAPTURED, 8)
@pytest.mark.parametrize("width", [80, 60])
def test_wrapped_by_a_terminal(case, width):
    wrap = each_line(lambda line: "\n".join(line[at : at + width] for at in range(0, len(line), width)))
    before, after = case.answer(), rewritten(case, wrap)
    assert (after.verdict, after.pool) == (before.verdict, before.pool)


def assert_sound(sources):
    answer = classify(sources)
    json.dumps(answer.to_dict())
    assert len(answer.evidence) <= 12
    for cited in answer.evidence:
        assert 1 <= cited.line <= sources[cited.source].count("\n") + 1
        assert len(cited.text) <= 400


@SEEDED
@given(st.dictionaries(st.text(max_size=5), st.text(), max_size=3))
def test_arbitrary_text_never_raises(sources):
    assert_sound(sources)


@pytest.mark.parametrize("seed", sampled(range(20), 1))
def test_damaged_and_mixed_evidence_never_raises(seed):
    rng = random.Random(seed)

    def damaged(line):
        at = rng.randrange(len(line) + 1)
        junk = rng.choice(["", "9" * 30, "²", "0", "\\", ".", " ", "\n", "_", rng.choice(ALL_LINES)])
        return line[:at] + junk + line[at + rng.randrange(4) :] if rng.random() < 0.4 else line

    for _ in range(50):
        texts = [text[:3000] for case in rng.sample(CASES, 3) for text in case.sources.values()]
        assert_sound({str(n): "\n".join(map(damaged, text.split("\n"))) for n, text in enumerate(texts)})
