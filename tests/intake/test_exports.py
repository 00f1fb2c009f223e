import io
import json
import random
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.classifier import classify
from bot.intake import clean_text, read_file, unwrap
from bot.intake.exports import ordering
from bot.intake.exports.dates import read_stamp
from tests.classifier.cases import CAPTURED, CASES
from tests.intake.export_forms import FORMS, Event, events_of, first_stamp
from tests.world import EVERY_CASE

LOG = [
    "2026-03-14 10:00:00,120 INFO spawned: 'mail_00' with pid 7",
    "  2026-03-14 10:00:01 App\\Jobs\\Send .... RUNNING",
    '[2026-03-14 10:00:01] production.ERROR: Class "A, B; C | D" not found',
    "2026-03-14 10:00:09,500 WARN exited: mail_00 (exit status 1; not expected)",
]
EVENTS = events_of("\n".join(LOG), first_stamp(LOG[0]))
MARK = re.compile(r"\[line (\d+)\] ")
SHARE = 5 if EVERY_CASE else 2

every_form = pytest.mark.parametrize("form", FORMS)
both_orders = pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])


def read(text):
    [source] = read_file("export", io.BytesIO(text.encode()), read_screenshot=str)
    return source.text


def numbered(text):
    """Each line that is not blank, with the number under which it is cited."""
    marked = ((MARK.match(line), place, line) for place, line in enumerate(text.split("\n"), 1) if line.strip())
    return [(int(mark[1]), line[mark.end() :]) if mark else (place, line) for mark, place, line in marked]


def logged(text):
    return [line for _, line in numbered(unwrap(text))]


def gist(answer):
    facts = {name: fact and fact["value"] for name, fact in answer.to_dict()["facts"].items()}
    return answer.verdict, answer.pool, facts, sorted(warning.id for warning in answer.warnings)


def exported(case, form, step):
    start = first_stamp(case.sources["supervisord.log"])
    logs = {name: text for name, text in case.sources.items() if name.endswith(".log")}
    return case.sources | {name: FORMS[form](events_of(text, start)[::step]) for name, text in logs.items()}


@every_form
@both_orders
def test_a_capture_gives_the_same_answer_in_every_form_and_order(form, step):
    # Each form gets its own share of the captures, which keeps this quick.
    for case in random.Random(f"{form} {step}").sample(CAPTURED, SHARE):
        files = exported(case, form, step)
        answer = classify({name: read(text) for name, text in files.items() if text.strip()}, **case.given)
        assert gist(answer) == gist(case.answer()), case.name
        for cited in answer.evidence:
            last_word = re.findall(r"\w+", cited.text.replace("[redacted]", ""))[-1]
            assert last_word in files[cited.source].split("\n")[cited.line - 1] or len(cited.text) > 300, case.name


def test_each_log_of_a_capture_may_come_from_another_service():
    rng = random.Random(1)
    for case in rng.sample(CAPTURED, 8 * SHARE):
        files = {name: exported(case, rng.choice(list(FORMS)), rng.choice([1, -1]))[name] for name in case.sources}
        answer = classify({name: read(text) for name, text in files.items() if text.strip()}, **case.given)
        assert gist(answer) == gist(case.answer()), case.name


@every_form
@both_orders
def test_each_line_comes_back_in_order_with_its_number_in_the_file(form, step):
    export = FORMS[form](EVENTS[::step])
    found = numbered(read(export))[-len(LOG) :]
    for (number, line), original, word in zip(found, LOG, ["spawned", "RUNNING", "Class", "exited"], strict=True):
        assert line.rstrip().endswith(original)
        assert word in export.split("\n")[number - 1]


@every_form
@both_orders
def test_a_pasted_export_keeps_what_is_typed_around_it(form, step):
    paste = f"Any idea, anyone?\n{FORMS[form](EVENTS[::step]).rstrip()}\nthe owner is dana, thanks\nmail_00  FATAL  x"
    lines = list(filter(None, clean_text(paste).split("\n")))
    assert [lines[0], *lines[-2:]] == ["Any idea, anyone?", "the owner is dana, thanks", "mail_00  FATAL  x"]
    assert LOG[-1] in lines[-3]
    assert clean_text(clean_text(paste)) == clean_text(paste)


@every_form
def test_an_export_that_was_cut_short_keeps_its_whole_rows(form):
    export = FORMS[form](EVENTS)
    lines = logged(export[: export.index("exited") + 9])
    assert all(any(line.rstrip().endswith(original) for line in lines) for original in LOG[:3])
    assert "exited" in lines[-1]


def test_shuffled_rows_are_sorted_also_when_they_do_not_fit_in_one_batch(monkeypatch):
    monkeypatch.setattr(ordering, "_BLOCKS_SORTED_AT_ONCE", 2)
    events = [Event(datetime.fromtimestamp(1.8e9 + n, UTC), f"#{n} frame") for n in range(2000)]
    assert logged(FORMS["CloudWatch CSV"](random.Random(1).sample(events, 2000))) == [one.message for one in events]


def test_a_row_with_no_stamp_of_its_own_keeps_the_services_stamp_and_tag():
    record = {"__REALTIME_TIMESTAMP": "1773482400120000", "SYSLOG_IDENTIFIER": "systemd", "_PID": "1"}
    export = json.dumps(record | {"MESSAGE": "mail.service: Start request repeated too quickly."})
    assert logged(export) == [
        "2026-03-14T10:00:00.120Z host systemd[1]: mail.service: Start request repeated too quickly."
    ]
    assert classify({"journal": unwrap(export)}).verdict == "SUPERVISOR_GAVE_UP"


def test_a_stamp_in_another_zone_than_the_messages_is_kept():
    assert logged(f"time,message\n2026-03-14T08:00:01Z,{LOG[1]}") == [f"2026-03-14T08:00:01.000Z {LOG[1]}"]


def test_a_message_of_several_lines_stays_together():
    events = [Event(EVENTS[3].at, LOG[3]), Event(EVENTS[2].at, f"{LOG[2]}\n#0 a\n#1 b")]
    assert numbered(unwrap(FORMS["Datadog CSV"](events))) == [(3, LOG[2]), (4, "#0 a"), (5, "#1 b"), (2, LOG[3])]


@both_orders
def test_a_jobs_id_orders_the_rows_of_one_second(step):
    rows = [f"[2026-03-14 10:00:01][7] {word} App\\Jobs\\Send" for word in ("Processing:", "Processed: ")]
    assert logged(FORMS["CloudWatch CSV"]([Event(EVENTS[1].at, row) for row in rows[::step]]))[-2:] == rows


def test_a_trace_moves_with_its_entry():
    entries = [f"[2026-03-14 10:00:0{n}] production.ERROR: Boom\n[stacktrace]\n#0 job {n}" for n in range(3)]
    assert logged("\n".join(entries[::-1])) == "\n".join(entries).split("\n")


def test_syslog_keeps_its_order_over_new_year():
    lines = [f"{stamp} web-1 php[7]: x" for stamp in ("Dec 31 23:59:58", "Dec 31 23:59:59", "Jan  1 00:00:01")]
    assert logged("\n".join(lines)) == logged("\n".join(lines[::-1])) == lines


def test_words_between_two_stamps_are_taken_off_every_line():
    export = f"Mar 14 10:00:01 web-1 worker {LOG[1]}\nMar 14 10:00:07 web-1 worker Killed"
    assert logged(export) == [LOG[1], "Mar 14 10:00:07.000 host worker: Killed"]


def test_a_log_search_read_from_a_screenshot():
    transcript = """3 hits
Time   host   message
Aug 23, 2027 @ 17:07:15.306   dock-7   INFO gave up: jobs entered FATAL state, too many start retries too quickly
Aug 23, 2027 @ 17:07:13.209   dock-7   WARN exited: jobs (exit status 255; not expected)"""
    answer = classify({"screenshot": clean_text(transcript)})
    assert (answer.verdict, answer.facts.last_exit.value) == ("SUPERVISOR_GAVE_UP", "exit status 255")


@pytest.mark.parametrize(
    "spelling",
    [
        "1773500405",
        "1773500405000",
        "1773500405000000000",
        "46095.625057870",
        "2026-03-14 15:00:05 UTC",
        "2026-03-14T16:00:05+01:00",
        "2026-03-14 10:00:05 -0500",
        "2026/03/14 15:00:05",
        "3/14/2026, 3:00:05 PM",
        "3/14/26 3:00:05 pm",
        "14/03/2026 15:00:05",
        "14.03.2026 15:00:05",
        "14-Mar-2026 15:00:05",
        "14/Mar/2026:15:00:05 +0000",
        "Sat, 14 Mar 2026 15:00:05 GMT",
        "March 14th 2026, 15:00:05.000",
        "Mar 14, 2026 @ 15:00:05.000",
        "Sat Mar 14 15:00:05 UTC 2026",
    ],
)
def test_a_date_in_any_usual_spelling(spelling):
    assert read_stamp(spelling) == (datetime(2026, 3, 14, 15, 0, 5, tzinfo=UTC), True)


@pytest.mark.parametrize(
    ("other_row", "date"),
    [("13/02/2026 09:00:00,x", "2026-02-01T"), ("01/02/2026 11:00:00,2026-01-02 x", "2026-01-02T"), ("", "Killed")],
)
def test_day_and_month_are_never_guessed(other_row, date):
    assert logged(f"date,message\n01/02/2026 10:00:00,Killed\n{other_row}")[0].startswith(date)


@pytest.mark.parametrize(
    "text",
    [
        '{"message":"Boom","context":{},"level_name":"ERROR","datetime":"2026-03-14T10:00:00+00:00"}',
        '{"job":"A","status":"failed","timestamp":"2026-03-14T10:00:00+00:00","message":"Boom"}',
        '{"title":"Boom","breadcrumbs":{"values":[{"timestamp":1773500405,"message":"query"}]}}',
        "id,uuid,payload,exception,failed_at\n1,a,{},Boom,2026-03-14 10:00:00",
        "\n".join([LOG[3], LOG[0]]),
        "2026-03-14T10:00:00.120000+00:00 heroku[worker.1]: Process exited with status 137",
        "2026-03-14T10:00:00.120000+00:00 web-1 systemd[1]: Started worker.",
    ],
)
def test_what_is_no_export_stays_whole(text):
    assert unwrap(text) == text


def test_unwrapping_changes_no_case():
    for case in CASES:
        if (unwrapped := {name: unwrap(text) for name, text in case.sources.items()}) != case.sources:
            answer = classify(unwrapped, **case.given)
            assert (answer.verdict in case.verdict, answer.pool in case.pool) == (True, True), case.name


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(list(FORMS)), st.integers(0, 600), st.integers(0, 9), st.text('"\\,\n[]{}:9e\t\0', max_size=4))
def test_a_damaged_export_never_raises(form, position, lost, damage):
    export = FORMS[form](EVENTS)
    assert read(export[:position] + damage + export[position + lost :]).strip()
