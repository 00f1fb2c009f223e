"""What people do to a ticket in the tracker, through `serve`."""

import os
import subprocess
import time

import pytest

from tests import evidence
from tests.fakes.slack import DANA, SAM
from tests.world import COMMAND, wait_for


def test_cards_status_and_home_follow_a_close_and_a_reopening(on_each_tracker):
    world = on_each_tracker
    report = world.report(evidence.ready_outage())
    [issue] = world.issues

    world.tracker.person_closes(issue)
    wait_for(lambda: "It is closed." in world.card(report).text)
    assert not world.card(report).text.startswith(":red_circle:")
    world.people.open_home(SAM)
    assert "channels: 0." in world.overview()
    assert "channels: 0." in world.slack.homes[SAM]

    world.tracker.person_reopens(issue)
    wait_for(lambda: world.card(report).text.startswith(":red_circle:"))
    world.report(evidence.ready_outage(at="2026-03-02 12"))
    assert world.issues == [issue]
    assert "channels: 1." in world.overview()


def test_cards_and_status_follow_a_new_assignee(on_each_tracker):
    world = on_each_tracker
    report = world.report(evidence.timeout())
    world.tracker.person_assigns(world.issues[0], "robin")
    wait_for(lambda: "assigned to robin" in world.card(report).text.lower())
    assert "owner: robin" in world.overview().lower()


def test_repeat_joins_a_ticket_that_was_reopened_since_the_last_poll(world):
    world.press(world.report(evidence.ready_outage()), "Resolve")
    [issue] = world.issues
    world.tracker.person_reopens(issue)
    repeat = world.report(evidence.ready_outage(at="2026-03-02 12"))
    assert world.issues == [issue]
    assert issue.url in world.card(repeat).text


@pytest.mark.skipif(os.environ.get("TEST_EVERY_CASE") != "1", reason="check waits 20 s for the tracker")
def test_serve_finishes_what_check_began_after_a_close(serve):
    world = serve(QUEUE_WORK_OWNER=DANA, GITHUB_SETTLE_SECONDS=1)
    world.stop_bot()

    def check(text):
        command = [COMMAND, "check", "--open-ticket", "-"]
        return subprocess.run(command, input=text, env=world.environment, capture_output=True, text=True, timeout=120)

    check(evidence.timeout())
    world.tracker.person_closes(world.tracker.issues[0])
    world.tracker.retry_after, world.tracker.chaos = 1, lambda operation: "5xx-before"
    assert "let serve finish it" in check(evidence.timeout(at="2026-03-03 09")).stdout

    world.tracker.chaos = None
    world.start_bot()
    wait_for(lambda: len(world.tracker.issues) == 2)
    closed, new = world.issues
    assert closed.url in new.body


@pytest.mark.skipif(os.environ.get("TEST_EVERY_CASE") != "1", reason="it starts two processes")
def test_two_processes_poll_no_more_than_one(database_url, serve):
    period = 0.5
    world = serve(database_url=database_url, processes=2, transport="http", QUEUE_TRIAGE_SYNC_SECONDS=period)
    world.report(f"QUEUE_WORK_OWNER=dana\n{evidence.timeout()}")
    start, before = time.monotonic(), world.tracker.request_count("changes")
    wait_for(lambda: world.tracker.request_count("changes") >= before + 6)
    assert time.monotonic() - start >= 4 * period
