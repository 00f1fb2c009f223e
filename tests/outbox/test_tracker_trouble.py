"""A tracker that is rate-limited, partly broken or locked holds back as little as it can, and people are told."""

import pytest

from bot.store.outbox import Task
from tests import evidence
from tests.fakes.slack import DANA, SAM

WATCHED = "[channels.C1]\nwatch = true"


def timeouts(world, *days):
    for day in days:
        world.report(evidence.timeout(at=f"2026-03-{day:02} 09"))


def test_count_is_written_once_a_minute_and_ends_up_right(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    timeouts(world, 1, 2, 3, 4)
    assert "2 reports" in world.issues[0].comments[0]
    world.restart()
    world.wait(61)
    assert "4 reports" in world.issues[0].comments[0]
    assert world.tracker.request_count("rewrite") == 1


def test_storm_of_alerts_costs_a_few_calls_a_minute(inline):
    world = inline(QUEUE_WORK_OWNER=DANA, toml=WATCHED)
    for second in range(30):
        world.people.alert(text=f"[2026-03-02 12:00:{second:02}] production.ERROR: App\\Jobs\\Export has timed out.")
        world.wait(3)
    world.wait(130, step=10)
    assert "30 reports" in world.issues[0].comments[0]
    assert world.tracker.request_count() < 25


def test_rate_limit_on_a_count_holds_back_no_new_ticket(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    timeouts(world, 1)
    world.tracker.retry_after = 1800
    world.tracker.fail("comment", "429")
    timeouts(world, 2)
    world.report(evidence.ready_outage("sms-worker"))
    assert [issue.comments for issue in world.issues] == [[], []]
    world.wait(1801)
    assert "2 reports" in world.issues[0].comments[0]


def test_new_ticket_goes_before_a_count_that_has_waited_longer(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    timeouts(world, 1, 2, 3)
    world.seconds_ahead += 120
    world.people.mention(evidence.ready_outage("sms-worker"))
    world.settle([Task.ASSESS])
    seen = len(world.tracker.requests)
    world.settle()
    assert [one.method for one in world.tracker.requests[seen:] if one.method != "GET"] == ["POST", "PATCH"]


@pytest.mark.parametrize("tracker", ["github", "jira-cloud"])
def test_one_issue_that_keeps_failing_hides_no_other_change(inline, tracker):
    world = inline(QUEUE_WORK_OWNER=DANA, tracker=tracker)
    first, second = (world.report(evidence.timeout(job=job)) for job in ("Export", "Import"))
    world.start_recurring_work()
    broken, other = world.issues
    world.tracker.broken.add(broken.key)
    for issue in (broken, other):
        world.tracker.person_closes(issue)
    world.wait(60)
    assert ["It is closed." in world.card(one).text for one in (first, second)] == [False, True]
    # It has long left the list of changes when it can be read again.
    broken.created = broken.edited = broken.created - 7200
    world.tracker.broken.clear()
    world.wait(60)
    assert "It is closed." in world.card(first).text


def test_thread_hears_that_jira_gave_no_clear_way_to_close_and_the_setting_mends_it(inline):
    world = inline(QUEUE_WORK_OWNER=DANA, tracker="jira-cloud")
    world.tracker.transitions = {"1": ("Abbrechen", "done"), "2": ("Fertig", "done")}
    report = world.report(evidence.timeout())
    world.press(report, "Resolve")
    assert "OPS-1 is still open. I cannot tell which transition" in world.notices(report)[-1].text
    world.environment["JIRA_RESOLVE_TRANSITION"] = "Fertig"
    world.restart()
    world.press(report, "Retry")
    assert world.issues[0].closed_as == "Fertig"


@pytest.mark.parametrize("status", [400, 403])
def test_person_hears_that_a_locked_issue_keeps_their_deleted_text(inline, status):
    world = inline(QUEUE_WORK_OWNER=DANA, tracker="jira-cloud")
    world.tracker.locked_answer = status
    report = world.report(f"the customer is Initech\n{evidence.timeout()}")
    world.press(report, "Resolve")
    world.people.edit(report, report.raw["text"].replace("the customer is Initech", ""))
    [told] = [one for one in world.notices(report) if "still in ticket OPS-1" in one.text]
    assert told.pinged == {SAM}
    assert "Initech" in world.issues[0].text
    world.press(report, "Reopen")
    world.press(report, "Retry")
    assert "Initech" not in world.issues[0].text
