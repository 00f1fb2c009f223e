"""Repeats, recovery, Resolve and Reopen."""

import pytest

from tests import evidence
from tests.fakes.slack import BOT, DANA, GUEST
from tests.world import EVERY_CASE, few_unless_every_case


def pings(world):
    world.settle()
    return sum(DANA in one.pinged for one in world.slack.messages)


@pytest.mark.parametrize("tracker", few_unless_every_case(["github", "jira-cloud"]))
def test_many_reports_make_one_comment_one_ping_and_one_incident(inline, tracker):
    world = inline(tracker=tracker, QUEUE_WORK_OWNER=DANA)
    count = 30 if EVERY_CASE else 8
    reports = [world.people.mention(evidence.timeout(at=f"2026-03-{day:02} 09")) for day in range(1, count)]
    world.settle()
    reports.append(world.report(evidence.timeout(at="2026-03-30 09")))
    world.wait(61)

    [issue] = world.issues
    [tally] = issue.comments
    assert all(part in tally for part in (f"{count} reports", "First seen", "last seen"))
    assert reports[-1].ts.replace(".", "") in str(issue.posts[0].body)
    assert pings(world) == 1
    assert "Open incidents in your channels: 1." in world.overview()


def test_getting_worse_is_a_new_comment_and_tells_the_owner(with_each_tracker):
    world = with_each_tracker
    one_out = f"{evidence.status().splitlines()[0]}\n{evidence.FATAL_ROWS.splitlines()[1]}"
    world.report(one_out)
    world.report(evidence.UNDATED_OUTAGE)
    [issue] = world.issues
    assert [comment.startswith("Update. The pool is down") for comment in issue.comments] == [True]
    assert "pool down" in issue.title
    assert pings(world) == 2


def test_recovery_is_heard_and_the_outage_stays_in_the_title(with_each_tracker):
    world = with_each_tracker
    report = world.report(evidence.ready_outage())
    world.follow_up(report, evidence.recovery())

    [issue] = world.issues
    for words in (issue.comments[0], world.notices(report)[-1].text):
        assert words.startswith("Recovered. The outage lasted about 3 h 35 min.")
    assert issue.title.startswith("Queue outage")
    assert issue.is_open
    assert world.card(report).buttons["Resolve"]["style"] == "primary"


def test_the_same_undated_rows_after_a_recovery_are_a_new_outage(with_each_tracker):
    world = with_each_tracker
    report = world.report(evidence.UNDATED_OUTAGE)
    world.follow_up(report, evidence.status(), evidence.FATAL_ROWS)
    [issue] = world.issues
    assert ["POOL=down" in comment for comment in issue.comments] == [False, True]

    world.follow_up(report, evidence.status())
    world.report(evidence.UNDATED_OUTAGE)
    assert ["POOL=down" in comment for comment in issue.comments] == [False, True, False, True]
    assert pings(world) == 3


def test_resolve_ends_the_incident_in_every_thread_and_reopen_undoes_it(with_each_tracker):
    world = with_each_tracker
    reports = [world.report(evidence.ready_outage()) for _ in range(2)]
    world.press(reports[1], "Resolve", DANA)

    [issue] = world.issues
    assert (issue.is_open, issue.closed_as in {"completed", "Done"}) == (False, True)
    assert issue.comments[-1].startswith("Resolved by dana")
    assert all("Resolved by dana at 20" in world.card(report).text for report in reports)
    assert "channels: 0." in world.overview()

    world.press(reports[0], "Reopen")
    assert world.issues == [issue]
    assert issue.is_open
    assert all(world.card(report).text.startswith(":red_circle:") for report in reports)


def test_words_resolve_only_when_said_to_the_bot(world):
    report = world.report(evidence.timeout())
    world.follow_up(report, "resolved", f"<@{BOT}> not fixed yet")
    assert world.issues[0].is_open
    assert "press Resolve" in world.slack.ephemerals[0].text
    world.follow_up(report, f"<@{BOT}> fixed, thanks")
    assert not world.issues[0].is_open


def test_the_command_resolves_where_it_can_mean_one_incident_and_opens_no_case(world):
    world.report(evidence.timeout())
    other = world.report(evidence.timeout(job="Other"))
    world.people.command("resolve")
    assert [issue.is_open for issue in world.issues] == [True, True]
    world.press(other, "Resolve")
    world.people.command("resolve")
    assert [issue.is_open for issue in world.issues] == [False, False]
    assert not any(one.slot == "root" for one in world.slack.messages)


def test_outsiders_cannot_resolve(world):
    report = world.report(evidence.timeout())
    world.press(report, "Resolve", GUEST)
    world.follow_up(report, f"<@{BOT}> resolved", user=GUEST)
    assert world.issues[0].is_open
    assert "another organisation" in world.notices(report)[-1].text


def test_settings_can_let_outsiders_resolve(start):
    world = start(QUEUE_WORK_OWNER=DANA, QUEUE_TRIAGE_ALLOW_EXTERNAL="true")
    world.press(world.report(evidence.timeout()), "Resolve", GUEST)
    assert not world.issues[0].is_open


def test_outage_after_resolve_gets_a_new_ticket(world):
    report = world.report(evidence.UNDATED_OUTAGE)
    world.press(report, "Resolve")
    world.follow_up(report, evidence.FATAL_ROWS)
    old, new = world.issues
    assert (old.is_open, new.is_open) == (False, True)
    assert old.url in new.body


def test_card_does_not_say_closed_when_closing_failed(world):
    report = world.report(evidence.timeout())
    world.tracker.fail("close", "required-field")
    world.press(report, "Resolve")
    assert "It is still open in the tracker." in world.card(report).text
    assert "It is closed" not in world.card(report).text
    world.press(report, "Retry")
    assert "It is closed." in world.card(report).text
    assert not world.issues[0].is_open
