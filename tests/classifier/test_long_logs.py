"""The shortcuts for long logs give the answer that the long way gives."""

from datetime import datetime, timedelta
from itertools import product

import pytest

from bot import classify
from bot.classifier import condense
from bot.classifier.history import thinning

CLEAN, KILLED, CRASHED = "exit status 0; expected", "terminated by SIGKILL; not expected", "exit status 1; not expected"
ROW = "  {} App\\Jobs\\Export ........ {}\n".format


def read_whole(monkeypatch, sources, **typed):
    with monkeypatch.context() as patch:
        patch.setattr(thinning, "WHOLE_UP_TO", 10**9)
        return classify(sources, **typed)


def supervisor_log(lives):
    """From each life's length in seconds, and its ending."""
    at, lines = datetime(2026, 3, 4), []
    for pid, (seconds, ending) in enumerate([*lives, (60, None)], 100):
        lines.append(f"{at},100 INFO spawned: 'queue_00' with pid {pid}")
        lines.append(f"{at + timedelta(seconds=1)},100 INFO success: queue_00 entered RUNNING state")
        at += timedelta(seconds=seconds)
        lines += [f"{at},050 INFO exited: queue_00 ({ending})"] if ending else []
    return "\n".join(lines)


def quoted(text):
    """A quote mark keeps every shortcut off a line."""
    return "\n".join(f"> {line}" for line in text.split("\n"))


def gist(answer):
    findings = [(one.verdict, one.last_at, [cited.line for cited in one.evidence]) for one in answer.findings]
    return answer.pool_summary, answer.facts, findings


def test_supervisor_lines_in_bulk():
    log = supervisor_log([(3600, CLEAN)] * 50 + [(70, KILLED)] + [(3600, CLEAN)] * 50)
    assert classify({"log": log}).verdict == "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"
    assert gist(classify({"log": log})) == gist(classify({"log": quoted(log)}))


def test_compose_rows_in_bulk_keep_their_container():
    rows = [
        "app-1  |   2026-03-04 10:00:00 App\\Jobs\\Export ... RUNNING",
        "app-2  |   2026-03-04 10:00:00 App\\Jobs\\Import ... RUNNING",
        "shop-app-2 exited with code 137",
    ]
    log = "\n".join(rows)
    assert classify({"log": log}).job == "App\\Jobs\\Import"
    assert gist(classify({"log": log})) == gist(classify({"log": quoted(log)}))


@pytest.mark.parametrize(
    ("lives", "verdict"),
    [
        ([(3600, CLEAN)] * 9 + [(70, KILLED)] + [(3600, CLEAN)] * 2500, "SIGNAL_DEATH_NOT_YET_A_TIMEOUT"),
        ([(3, CRASHED), *[(3600, CLEAN)] * 9] * 5 + [(3600, CLEAN)] * 2500, "CRASH"),
        ([(3, CRASHED)] * 2500, "RESTART_LOOP"),
    ],
    ids=["one old kill", "crashes far apart", "a loop"],
)
def test_old_repeats_are_counted_and_change_no_finding(monkeypatch, lives, verdict):
    sources = {"log": supervisor_log(lives)}
    thinned, whole = classify(sources), read_whole(monkeypatch, sources)
    assert (thinned.verdict, gist(thinned)) == (verdict, gist(whole))
    assert "older repeats" not in whole.summary


def test_a_flood_is_counted_in_full():
    stamps = [datetime(2026, 3, 4) + timedelta(seconds=n) for n in range(20_000)]
    answer = classify({"log": "".join(f"[{at}] production.ERROR: Redis server went away\n" for at in stamps)})
    assert (answer.findings[0].count, answer.findings[0].last_at) == (20_000, str(stamps[-1]))
    assert answer.evidence[-1].line == 20_000


def test_a_flood_of_job_errors_does_not_hide_an_old_timeout():
    flood = [f"cURL error 28: Operation timed out after {n} milliseconds" for n in range(9000)]
    messages = [*flood[:3000], "App\\Jobs\\Export has timed out.", *flood[3000:]]
    stamps = (datetime(2026, 3, 4) + timedelta(minutes=n) for n in range(len(messages)))
    log = "".join(f"[{at}] production.ERROR: {message}\n" for at, message in zip(stamps, messages, strict=True))
    answer = classify({"log": log})
    assert [(one.verdict, one.count) for one in answer.findings] == [("JOB_TIMEOUT_SEEN", 1), ("CLIENT_TIMEOUT", 9000)]
    assert answer.evidence[0].line == 3001


def test_a_flood_of_varied_errors_hides_no_other_job_and_no_crash():
    entry = "[2026-03-04 10:00:00] production.ERROR: {} at /srv/app/{}.php:14\n".format
    flood = "".join(entry("".join(name), "app/Jobs/Ship") for name in product("ghijklmnopqrstu", repeat=3))
    rare = entry("No scale", "app/Jobs/Weigh") + entry("No key", "vendor/Illuminate/Queue/Console/WorkCommand")
    log = flood + rare + flood * 3
    answer = classify({"log": log})
    assert (answer.verdict, answer.evidence[0].line) == ("CRASH", 15**3 + 2)
    assert "Jobs/Weigh" in condense([log])


def test_a_flood_of_quick_failures_does_not_hide_an_old_timeout():
    start = datetime(2026, 3, 4, 1)
    flood = "".join(ROW(start + timedelta(seconds=n), "12.00ms FAIL") for n in range(9000))
    kill = f"2026-03-04 00:00:46,100 WARN exited: queue_00 ({KILLED})"
    answer = classify({"worker": ROW("2026-03-04 00:00:45", "45s FAIL") + flood, "supervisor": kill})
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in [one.verdict for one in answer.findings]


def test_jobs_that_finished_long_ago_still_tell_recycling_from_a_loop(monkeypatch):
    start = datetime(2026, 3, 4)
    rows = (
        ROW(at, "RUNNING") + ROW(at, "9.00ms DONE") for at in (start + timedelta(seconds=3 * n) for n in range(6000))
    )
    lives = [(600, CLEAN), *[(5, "exit status 12; not expected")] * 9, (9000, CLEAN)]
    sources = {"worker": "".join(rows), "supervisor": supervisor_log(lives)}
    assert classify(sources).verdict == read_whole(monkeypatch, sources).verdict == "WORKER_MEMORY_LIMIT"


def test_an_end_finds_its_start_behind_any_number_of_open_runs():
    row = "[2026-03-04 10:00:{:02}][{}] {}: App\\Jobs\\Export\n".format
    log = "".join(row(0, n, "Processing") for n in range(300)) + "".join(row(9, n, "Processed") for n in range(300))
    assert classify({"log": log}).verdict == "NO_WORKER_INCIDENT"


def test_every_run_may_end_in_the_next_file():
    older = ROW("2026-03-04 10:00:00", "RUNNING") * 150
    newer = ROW("2026-03-04 10:00:02", "2s DONE") * 150
    assert classify({"worker.log.1": older, "worker.log": newer}).verdict == "NO_WORKER_INCIDENT"
