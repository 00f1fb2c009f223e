"""The picture shows what the evidence shows, and nothing else."""

import io
from pathlib import Path

import pytest
from PIL import Image

from bot.classifier.pipeline import answer_for, investigate
from bot.classifier.report.timeline import Shape, Sign, chart
from bot.timeline import draw_timeline

ROOT = Path(__file__).parents[2]
EXAMPLE = {"log": (ROOT / "examples/one-of-eight.log").read_text()}
KILL = "2026-03-02 09:15:01,118 WARN exited: mail_03 (terminated by SIGKILL; not expected)"


def captured(name, *files, group="captured"):
    folder = ROOT / "tests/cases" / group / name
    names = files or sorted(path.name for path in folder.iterdir() if path.suffix != ".json")
    return {name: (folder / name).read_text() for name in names}


def chart_of(sources):
    evidence = investigate(sources)
    return chart(evidence, answer_for(evidence))


def bars(lane, shape):
    return [bar for bar in lane.bars if bar.shape is shape]


def pool(size, hit):
    rows, log = [], []
    for number in range(size):
        name, pid = f"mail_{number:02}", 1000 + number
        rows.append(f"mail:{name}  RUNNING  pid {pid}, uptime {'0:00:30' if number in hit else '1:15:31'}")
        if number in hit:
            log += [KILL.replace("mail_03", name), f"2026-03-02 09:15:02,120 INFO spawned: '{name}' with pid {pid}"]
    return {"log": "\n".join(sorted(log)), "status": "\n".join(rows)}


def test_one_of_eight_is_back_in_a_second():
    shown = chart_of(EXAMPLE)
    hit, *others = shown.workers
    [job], [gap] = bars(hit, Shape.JOB_FAILED), bars(hit, Shape.OUT)
    [timeout] = [mark for mark in hit.marks if mark.sign is Sign.TIMEOUT]
    assert (hit.note, job.label) == ("killed, back in 1 s", "ExportOrders likely timed out")
    assert (timeout.at - job.start, job.end, round(gap.end - gap.start)) == (60, gap.start, 1)
    assert [([bar.shape for bar in lane.bars], lane.marks) for lane in others] == [([Shape.RUNNING], [])] * 7
    assert any(job.start < finish.at < job.end for finish in shown.finishes)


def test_the_picture_is_a_png_that_says_the_same_in_words():
    picture = draw_timeline(EXAMPLE, owner="dana")
    image = Image.open(io.BytesIO(picture.png))
    assert (image.format, image.width) == ("PNG", 1200)
    assert "1 of 8" in picture.alt_text
    assert "laravel-worker_00: killed, back in 1 s." in picture.alt_text


def test_a_loop_shows_its_exits_and_a_pool_that_gave_up_stays_out():
    [lane] = chart_of(captured("fast-crash-loop-laravel12")).workers
    assert lane.note == f"{sum(mark.sign is Sign.EXIT for mark in lane.marks)} exits, restarted each time"

    shown = chart_of(captured("boot-fatal-all-laravel12"))
    assert all(lane.note.endswith("then given up on") for lane in shown.workers)
    assert [bars(lane, Shape.OUT)[-1].end for lane in shown.workers] == [shown.window.end] * 2


def test_a_log_that_ends_at_an_exit_shows_neither_running_nor_out():
    [lane] = chart_of({"log": KILL}).workers
    assert (lane.bars, lane.note) == ([], "killed, then no restart shown")


def test_a_job_that_cannot_be_tied_to_a_worker_has_its_own_lane():
    shown = chart_of(captured("all-workers-hung-laravel12"))
    assert {bar.shape for lane in shown.workers for bar in lane.bars} == {Shape.RUNNING}
    assert [(lane.name, len(bars(lane, Shape.JOB_WITHOUT_END))) for lane in shown.jobs] == [("ExportOrdersCsv", 2)]


def test_a_job_logged_in_another_zone_stands_at_its_kill():
    shown = chart_of(captured("busy-timeout-other-zone-laravel12"))
    [lane] = [lane for lane in shown.workers if lane.note]
    assert bars(lane, Shape.JOB_FAILED)[0].end == pytest.approx(bars(lane, Shape.OUT)[0].start, abs=3)


def test_uptimes_are_drawn_only_where_something_dates_them():
    dated = chart_of(pool(8, hit={3}))
    assert all(bars(lane, Shape.RUNNING) for lane in dated.workers)

    undated = chart_of({"log": KILL, "status": pool(8, hit=())["status"]})
    assert not any(lane.bars for lane in undated.workers)


def test_waiting_jobs_are_drawn_up_to_a_dated_look():
    sources = captured("wrong-queue", group="silent")
    shown = chart_of(sources)
    [wait] = shown.waits
    assert (wait.label, wait.end - wait.start) == ("database:invoices: 75 waiting", 240)
    assert shown.window.start < wait.start < wait.end < shown.window.end

    monitor = sources.pop("x-queue-monitor.txt")
    assert chart_of(sources).waits == []
    assert chart_of(sources | {"in another zone": monitor.replace(" 07:0", " 09:0")}).waits == []


def test_a_program_with_no_process_left_gets_no_extra_lane():
    lanes = chart_of(captured("numprocs-zero", group="silent")).workers
    assert [lane.name for lane in lanes] == ["laravel-worker_00", "laravel-worker_01"]


def test_attempts_that_fail_without_a_row_are_not_drawn_as_running():
    [lane] = chart_of(captured("release-removed-jobs-fail", group="silent")).jobs
    assert {bar.shape for bar in lane.bars} == {Shape.JOB_FAILED}


@pytest.mark.parametrize(("size", "hit"), [(50, {31}), (50, range(50)), (600, range(0, 600, 2))])
def test_a_large_pool_fits_a_phones_screen(size, hit):
    picture = draw_timeline(pool(size, hit))
    assert Image.open(io.BytesIO(picture.png)).height < 2000
    assert len(picture.alt_text) <= 1000


@pytest.mark.parametrize("text", ["", "the workers are dead", "mail:mail_00  FATAL  Exited too quickly", "Killed"])
def test_nothing_dated_gives_no_picture(text):
    assert draw_timeline({"paste": text}) is None


def test_every_outage_of_the_evidence_is_drawn():
    lines = []
    for hour in (2, 8, 14, 20):
        lines += [
            f"2026-03-02 {hour:02}:00:00,100 INFO exited: mail_00 (exit status 1; not expected)",
            f"2026-03-02 {hour:02}:00:01,100 INFO gave up: mail_00 entered FATAL state, too many start retries",
            f"2026-03-02 {hour:02}:30:00,100 INFO spawned: 'mail_00' with pid {hour}",
            f"2026-03-02 {hour:02}:30:01,100 INFO success: mail_00 entered RUNNING state",
        ]
    [lane] = chart_of({"log": "\n".join(lines)}).workers
    assert [round(bar.end - bar.start) for bar in bars(lane, Shape.OUT)] == [1800] * 4


def test_a_single_finish_gives_no_picture():
    assert chart_of({"log": "  2026-03-02 09:00:00 App\\Jobs\\Mail ...... 12.00ms DONE"}) is None
