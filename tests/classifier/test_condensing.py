"""A condensed log gets the answer that the log gets, and holds little else."""

import random
import tracemalloc
from datetime import datetime, timedelta
from functools import cache
from itertools import islice

import pytest

from benchmarks import classify as generated
from bot import classify
from bot.classifier import condense
from bot.classifier.history import thinning
from bot.filing.typed_lines import read_file_lines
from tests.classifier.cases import CASES, sampled, some_of
from tests.classifier.test_long_logs import read_whole

PRIVATE = "Mrs Okafor of 12 Mill Lane"
LOGS = {
    "laravel.log": generated.app_lines,
    "worker": generated.worker_lines,
    "compose": generated.compose_lines,
    "supervisord.log": generated.supervisor_lines,
    "flood": generated.error_lines,
}
A_FEW_HUNDRED_KB = 450_000


@cache
def long_log(name):
    return generated.log_of(LOGS[name], 700_000)


@cache
def stored(text):
    return condense([text])


def condensed(sources):
    return {name: stored(text) for name, text in sources.items()}


def in_pieces(text, size):
    return (text[start : start + size] for start in range(0, len(text), size))


@some_of(CASES, 40)
def test_every_case_keeps_its_whole_answer(case):
    assert case.answer(condensed(case.sources)) == case.answer()


@pytest.mark.parametrize("seed", sampled(range(5), 1))
def test_in_other_company_and_with_other_typed_values(seed):
    rng = random.Random(seed)
    for _ in range(20):
        texts = [text for case in rng.sample(CASES, 2) for text in case.sources.values() if stored(text)]
        sources = {str(place): text for place, text in enumerate(rng.sample(texts, min(len(texts), 5)))}
        typed = {"worker_timeout": rng.choice([None, 3, 60]), "retry_after": rng.choice([None, 5, 90])}
        assert classify(condensed(sources), **typed) == classify(sources, **typed)


@pytest.mark.parametrize("name", LOGS)
def test_a_long_log_keeps_its_whole_answer(name):
    sources = {name: long_log(name), "other": long_log("worker" if name == "supervisord.log" else "supervisord.log")}
    assert classify(condensed(sources), worker_timeout=15) == classify(sources, worker_timeout=15)
    assert len(stored(long_log(name))) < A_FEW_HUNDRED_KB


@pytest.mark.parametrize("name", LOGS)
def test_thinning_a_long_log_changes_neither_verdict_nor_pool(name, monkeypatch):
    sources = {name: long_log(name).rpartition("[2027")[0]}
    thinned, whole = classify(sources, worker_timeout=60), read_whole(monkeypatch, sources, worker_timeout=60)
    assert (thinned.verdict, thinned.pool, thinned.ends_at) == (whole.verdict, whole.pool, whole.ends_at)
    assert thinned.evidence == whole.evidence


@pytest.mark.parametrize("name", ["laravel.log", "worker", "supervisord.log"])
@pytest.mark.parametrize("size", [20_000, 700_000], ids=["small", "huge"])
def test_a_moved_line_is_cited_by_its_mark(name, size, monkeypatch):
    monkeypatch.setattr(thinning, "_THIN_AFTER_MARKS", 100)
    lines = long_log(name)[:size].split("\n")[:-1]
    marked = "\n".join(f"[line {10**6 - number}] {line}" for number, line in enumerate(lines, 1))
    expected = [(10**6 - one.line, one.text) for one in classify({"log": "\n".join(lines)}).evidence]
    assert expected
    for text in (marked, condense([marked])):
        assert [(one.line, one.text) for one in classify({"log": text}).evidence] == expected


def test_the_size_of_the_pieces_does_not_matter():
    assert condense(in_pieces(long_log("flood"), 9973)) == stored(long_log("flood"))


def test_condensing_twice_changes_nothing():
    assert condense([stored(long_log("worker"))]) == stored(long_log("worker"))


@pytest.mark.parametrize("filler", [3, 9000], ids=["small", "huge"])
def test_lines_that_no_format_reads_are_not_kept(filler):
    noise = f"[2026-03-04 10:00:00] production.INFO: Parcel for {PRIVATE}\n" * filler
    text = (
        f"{noise}[2026-03-04 10:00:00] production.ERROR: No card for {PRIVATE}\n"
        f"[2026-03-04 10:00:01] production.ERROR: Redis server went away\nrang {PRIVATE}\nKilled\n{PRIVATE}\n{noise}"
    )
    assert "Okafor" not in stored(text)
    assert [cited.line for cited in classify({"log": stored(text)}).evidence] == [filler + 4]


def test_what_jobs_print_between_their_rows_is_not_kept():
    rows = long_log("worker")[:20_000].split("\n")[:-1]
    assert "Okafor" not in stored("".join(f"{row}\nMailed {PRIVATE}\n" for row in rows))


def test_a_line_above_a_process_list_is_not_kept():
    text = f"rang {PRIVATE}\nwww-data 4121 700 0 Mar03 ? 00:00:12 php artisan queue:work\n"
    assert "4121" in stored(text)
    assert "Okafor" not in stored(text)


@pytest.mark.parametrize(
    ("reply", "is_an_answer"),
    [
        (f"[okafor@web1 shop]$ svc list\nname   state   owner\nmail   asleep   {PRIVATE}", True),
        ("JOB_TIMEOUT=30", False),
    ],
    ids=["output that no format reads", "a typed line"],
)
def test_a_reply_answers_an_ask_as_it_did_before_it_was_condensed(reply, is_an_answer):
    first = {"first": "queue:queue_00   FATAL   Exited too quickly (process log may have details)"}
    sources = {**first, "reply": reply}
    assert "Okafor" not in stored(reply)
    assert classify(condensed(sources)) == classify(sources)
    assert (classify(sources).next_step != classify(first).next_step) == is_an_answer


def test_a_text_without_evidence_leaves_nothing():
    assert condense([f"Dear {PRIVATE},\nyour parcel is late.\n"]) == condense([]) == ""


@pytest.mark.parametrize("filler", [0, 60_000], ids=["small", "huge"])
def test_typed_lines_are_kept(filler):
    text = "JOB_TIMEOUT=30\nQUEUE_WORK_OWNER=dana\n" + "some output\n" * filler + "JOB_TIMEOUT=120\nretry_after=90"
    assert read_file_lines(stored(text)) == read_file_lines(text)
    assert read_file_lines(stored(text)).job_timeout == 120


def test_a_logs_own_lines_do_not_pass_for_markers():
    text = "[condensed: line 900]\nexited: queue_00 (exit status 1; not expected)\n"
    assert classify({"log": text}).evidence[0].line == classify({"log": stored(text)}).evidence[0].line == 2


def test_an_endless_trace_keeps_its_job():
    frames = "".join(f"#{n % 9999} /srv/app/app/Tree.php(9): App\\Tree->walk()\n" for n in range(4000))
    last = "#9 /srv/app/vendor/Illuminate/Container/BoundMethod.php(36): App\\Jobs\\Export->handle()\n"
    text = (
        f"[2026-03-04 10:00:00] production.ERROR: Too deep\n[stacktrace]\n{frames}{last}" + long_log("worker")[:250_000]
    )
    assert "Too deep" in str(classify({"log": stored(text)}).findings)


def test_evidence_in_an_endless_line_is_found():
    text = "🙂 lorem ipsum " * 30_000 + "App\\Jobs\\Export has timed out. " + "lorem ipsum " * 30_000
    answer = classify({"log": stored(text)})
    assert (answer.verdict, answer.evidence[0].line) == ("JOB_TIMEOUT_SEEN", 1)


def test_a_row_behind_a_jobs_endless_output_is_kept():
    row = "[2026-03-04 10:00:0{}][7] {}: App\\Jobs\\Export\n".format
    text = row(0, "Processing") + "z" * 210_000 + row(1, "Failed") + "some output\n" * 20_000
    assert classify({"log": stored(text)}).verdict == "JOB_FAILED"


def never_alike():
    for n in range(10**9):
        yield f"  {datetime(2026, 3, 4) + timedelta(seconds=n)} App\\Jobs\\Export{n} ........ RUNNING\n"


@pytest.mark.parametrize(
    "pieces",
    [lambda: ("🙂" + "x" * 10**6 for _ in range(12)), lambda: islice(never_alike(), 25_000)],
    ids=["one endless line with an emoji", "jobs that never end and are never alike"],
)
def test_memory_and_result_stay_small(pieces):
    tracemalloc.start()
    text = condense(pieces())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000_000
    assert len(text) < A_FEW_HUNDRED_KB
