"""Several processes, crashes, shutdown, health and logs."""

import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import httpx
import psutil
import pytest

from benchmarks.faults import fault_run
from bot.store.outbox import Task
from tests import evidence
from tests.intake.pictures import render
from tests.world import EVERY_CASE, Served, wait_for

slow = pytest.mark.skipif(not EVERY_CASE, reason="it starts several processes, or waits for a lease")


def health(world):
    return httpx.get(f"{world.bots[0].url}/healthz", trust_env=False, timeout=60)


@slow
def test_twenty_reports_at_once_give_one_ticket(database_url, serve):
    world = serve(database_url=database_url, processes=2, transport="http", QUEUE_WORK_OWNER="dana")
    together = threading.Barrier(20)

    def report(hour):
        together.wait()
        return world.people.mention(evidence.timeout(at=f"2026-03-02 {hour:02}"))

    with ThreadPoolExecutor(20) as people:
        reports = list(people.map(report, range(20)))

    [issue] = world.issues
    [tally] = issue.comments
    # The comment's last edit may wait a minute.
    assert "reports so far" in tally
    assert "20 reports" in world.overview()
    assert all(issue.url in world.card(one).text for one in reports)


def test_short_fault_run_loses_and_doubles_nothing(tmp_path, database_url):
    result = fault_run(tmp_path, database_url, filings=21 if EVERY_CASE else 7, seed=7, with_repeats=EVERY_CASE)
    assert (result.lost, result.doubled, result.threads_wrong, result.sequels_wrong) == (0, 0, 0, [])
    assert result.kills >= 1
    assert result.faults >= 5


@slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_in_the_middle_of_a_create(serve, how):
    world = serve(QUEUE_WORK_OWNER="dana", QUEUE_TRIAGE_LEASE_SECONDS=3)
    arrived, may_go_on = threading.Event(), threading.Event()

    def hold_creates(operation):
        if operation == "create":
            arrived.set()
            may_go_on.wait(30)

    world.tracker.chaos = hold_creates
    report = world.people.mention(evidence.timeout())
    assert arrived.wait(30)
    world.bots[0].process.send_signal(how)
    may_go_on.set()
    assert world.stop_bot(how) == (0 if how == signal.SIGTERM else -how)
    assert any(job.holder for job in world.jobs()) == (how == signal.SIGKILL)

    world.start_bot()
    [issue] = world.issues
    assert issue.url in world.card(report).text


@slow
def test_sigterm_hands_back_a_screenshot(serve):
    world = serve()
    report = world.people.mention(files=[world.slack.upload("image.png", render(evidence.outage()), "image/png")])
    wait_for(psutil.Process(world.bots[0].process.pid).children)
    assert world.stop_bot() == 0
    assert [job.holder for job in world.jobs() if job.task == Task.READ_SCREENSHOT] == [None]
    world.start_bot()
    assert "SUPERVISOR_GAVE_UP" in world.card(report).text


@slow
def test_text_never_waits_behind_a_screenshot_and_the_bot_outlives_its_ocr(serve):
    world = serve()
    stuck = world.people.mention(files=[world.slack.upload("image.png", render(evidence.outage()), "image/png")])
    [ocr] = wait_for(psutil.Process(world.bots[0].process.pid).children)
    ocr.suspend()
    report = world.people.mention(evidence.timeout())
    wait_for(lambda: any("pool up" in one.text for one in world.slack.thread("C1", report.ts)))

    ocr.kill()
    assert "I could not read image.png" in world.card(stuck).text
    assert health(world).status_code == 200


@slow
def test_file_that_keeps_killing_its_reader_is_given_up_on(serve):
    world = serve()
    bot, killed = psutil.Process(world.bots[0].process.pid), set()
    world.slack.chaos = lambda method: method == "download" and kill_the_readers()

    def kill_the_readers():
        for child in bot.children():
            killed.add(child.pid)
            child.kill()

    report = world.people.mention(evidence.timeout(), files=[world.slack.upload("big.log", b"a line\n" * 10**5)])
    wait_for(lambda: "Reading it failed 3 times" in world.card(report).text)
    assert len(killed) == 3
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.card(report).text
    assert health(world).status_code == 200


@slow
def test_healthz_fails_while_a_task_keeps_failing(tmp_path):
    with Served(tmp_path, QUEUE_TRIAGE_LEASE_SECONDS=3) as world:
        with closing(sqlite3.connect(tmp_path / "cases.sqlite3", timeout=30)) as connection:
            connection.execute("DROP TABLE snapshots")
        world.people.mention(evidence.timeout())
        wait_for(lambda: health(world).json()["background"] == "failing")
        waiting = health(world).json()["outbox"]
        assert min(waiting["depth"], waiting["oldest_seconds"]) >= 1


def test_database_on_a_full_disk_is_not_healthy(inline, monkeypatch):
    database = inline().database
    assert database.is_writable()
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
    assert database.is_writable() == (database.url.get_backend_name() != "sqlite")


def test_healthz_checks_the_socket_the_database_and_the_background_work(tmp_path):
    with Served(tmp_path) as world:
        checks = {"database": "ok", "background": "ok", "socket": "ok"}
        assert health(world).json() == {**checks, "outbox": {"depth": 0, "oldest_seconds": 0}}
        world.slack.fail("apps.connections.open", "internal_error", times=100)
        world.transport.connections[0].close()
        wait_for(lambda: health(world).json()["socket"] == "failing")
        with closing(sqlite3.connect(tmp_path / "cases.sqlite3", timeout=30)) as connection:
            connection.execute("DROP TABLE outbox")
        assert health(world).status_code == 503
        assert health(world).json()["database"] == "failing"
        wait_for(lambda: health(world).json()["background"] == "failing")


def test_an_event_that_cannot_be_saved_is_not_acknowledged(tmp_path):
    with Served(tmp_path, transport="http") as world:
        with closing(sqlite3.connect(tmp_path / "cases.sqlite3", timeout=30)) as connection:
            connection.execute("DROP TABLE evidence")
        event = {"type": "app_mention", "user": "USAM1", "channel": "C1", "ts": "1.5", "text": evidence.timeout()}
        assert world.transport.post("events_api", world.people.envelope(event)).status_code == 500
        assert "ExportLedger" not in world.bots[0].log.read_text()


def test_logs_are_json_with_a_case_id_and_no_content(serve):
    world = serve(QUEUE_WORK_OWNER="dana")
    world.people.mention(evidence.timeout())
    world.settle()
    log = world.bots[0].log.read_text()
    entries = world.bots[0].entries()
    assert len(entries) == len(log.splitlines())
    assert len({entry["case"] for entry in entries if entry["event"] in {"assessed", "ticket_filed"}}) == 1
    assert not any(word in log for word in ("ExportLedger", "mail-worker", "xoxb", "dana"))


def test_a_tracker_that_is_down_stops_nothing(serve):
    world = serve(QUEUE_WORK_OWNER="dana")
    world.tracker.chaos = lambda operation: "drop-before"
    card = world.card(world.people.mention(evidence.timeout()))
    assert "Ticket pending." in card.text
    assert "Still trying to open the ticket" in card.text
    assert health(world).status_code == 200
