"""An outage in production goes to the owner, then to the backup, until someone takes it up."""

import pytest

from tests import evidence
from tests.escalation.helpers import ask, direct_messages, mentions
from tests.fakes.slack import BOT, DANA, GUEST, LEE, SAM

HOUR = 3600


def woken(world, report):
    """How often the owner was messaged, and the backup mentioned."""
    return len(direct_messages(world, DANA)), len(mentions(world, report, LEE))


@pytest.mark.parametrize("text", [evidence.ready_outage(), evidence.outage()], ids=["filed", "refused"])
def test_sleeping_owner_gets_a_message_then_the_backup_a_mention_and_that_is_all(world, text):
    report = world.report(f"env: production\n{text}")
    for seconds, expected in ((280, (0, 0)), (30, (1, 0)), (270, (1, 0)), (30, (1, 1)), (8 * HOUR, (1, 1))):
        world.restart()
        world.wait(seconds)
        assert woken(world, report) == expected
    [message] = direct_messages(world, DANA)
    assert message.text.startswith("[shop, production] A queue outage has waited 5 min")
    assert report.ts.replace(".", "") in message.text
    assert "shop, production" in mentions(world, report, LEE)[0].text


def test_escalate_after_sets_the_pace(team):
    world = team(escalate_after="30s")
    report = world.report(evidence.ready_outage())
    world.wait(61)
    assert woken(world, report) == (1, 1)


@pytest.mark.parametrize(
    ("act", "page"),
    [
        (lambda world, report: world.press(report, "On it", SAM), "acknowledged"),
        (lambda world, report: world.follow_up(report, "looking", user=DANA), "acknowledged"),
        (lambda world, report: world.follow_up(report, "QUEUE_WORK_OWNER=me"), "acknowledged"),
        (lambda world, report: world.follow_up(report, evidence.recovery()), "resolved"),
        (lambda world, report: world.press(report, "Resolve"), "resolved"),
        (lambda world, report: world.follow_up(report, "env: staging"), "resolved"),
    ],
    ids=["on it", "owner replies", "new owner", "recovery", "resolve", "not production"],
)
def test_it_stops_when_someone_takes_it_up_or_it_ends(world, act, page):
    report = world.report(evidence.ready_outage())
    act(world, report)
    world.wait(HOUR)
    assert woken(world, report) == (0, 0)
    assert world.pagerduty.statuses == [page]
    assert "On it" not in world.card(report).buttons


def test_closing_the_ticket_in_the_tracker_ends_it(world):
    report = world.report(evidence.ready_outage())
    world.start_recurring_work()
    world.tracker.person_closes(world.issues[0])
    world.wait(700, step=100)
    assert (woken(world, report), world.pagerduty.statuses) == ((0, 0), ["resolved"])


def test_neither_a_bystanders_reply_nor_an_outsiders_press_takes_it_up(world):
    report = world.report(evidence.ready_outage())
    world.follow_up(report, "any news?")
    world.press(report, "On it", GUEST)
    world.wait(601)
    assert woken(world, report) == (1, 1)


def test_on_it_in_the_direct_message_spares_the_backup(world):
    report = world.report(evidence.ready_outage())
    world.wait(301)
    world.people.press(direct_messages(world, DANA)[0], "On it", DANA)
    world.wait(HOUR)
    assert woken(world, report) == (1, 0)
    assert "dana is on it" in world.card(report).text


def test_owner_who_pastes_the_outage_in_a_reply_is_awake(world):
    report = world.report("is the mail slow?")
    world.follow_up(report, evidence.ready_outage(), user=DANA)
    world.wait(HOUR)
    assert (woken(world, report), world.pagerduty.alerts) == ((0, 0), [])


def test_hand_over_goes_to_someone_who_must_still_take_it_up(world):
    report = world.report(evidence.ready_outage())
    world.follow_up(report, f"<@{BOT}> catch me up", user=LEE)
    ask(world, report, f"hand over to <@{LEE}>", user=DANA)
    world.wait(301)
    assert (len(direct_messages(world, LEE)), direct_messages(world, DANA)) == (1, [])


def test_repeats_in_other_threads_share_one_escalation(world):
    first, second = (world.report(evidence.ready_outage(at=f"2026-03-02 {hour}")) for hour in (11, 12))
    world.wait(301)
    world.press(second, "On it")
    world.wait(HOUR)
    assert woken(world, first) == woken(world, second) == (1, 0)
    assert world.pagerduty.statuses == ["acknowledged"]


@pytest.mark.parametrize("way", ["after a recovery", "reopened"])
def test_outage_that_comes_back_must_be_taken_up_again(world, way):
    report = world.report(evidence.ready_outage())
    world.follow_up(report, "JOB_TIMEOUT=60", user=DANA)
    if way == "reopened":
        world.press(report, "Resolve", DANA)
        world.wait(HOUR)
        world.press(report, "Reopen")
    else:
        world.follow_up(report, evidence.recovery(), evidence.outage(at="2026-03-02 18"))
    world.wait(601)
    assert woken(world, report) == (1, 1)
    assert world.pagerduty.statuses == ["resolved", "triggered"]


@pytest.mark.parametrize(
    ("text", "where", "wakes"),
    [
        (f"env: prod-eu\n{evidence.ready_outage()}", {}, True),
        (f"env: staging\n{evidence.ready_outage()}", {}, False),
        (f"env: pre-prod\n{evidence.ready_outage()}", {}, False),
        (evidence.timeout(), {}, False),
        (evidence.ready_outage(), {"user": GUEST}, False),
        (f"QUEUE_WORK_OWNER=<@{DANA}> {evidence.ready_outage()}", {"channel": f"D{SAM}"}, False),
    ],
    ids=["prod-eu", "staging", "pre-prod", "no outage", "outsider", "direct message"],
)
def test_what_wakes_someone(world, text, where, wakes):
    world.report(text, **where)
    world.wait(HOUR)
    assert bool(direct_messages(world, DANA)) == bool(world.pagerduty.alerts) == wakes


def test_lost_answer_from_slack_doubles_no_message(world):
    report = world.report(evidence.ready_outage())
    world.slack.fail("chat.postMessage", "drop-after")
    world.wait(900, step=100)
    assert woken(world, report) == (1, 1)


@pytest.mark.parametrize("asker", [SAM, DANA])
def test_escalate_does_it_all_now_and_once_even_for_what_was_taken_up(world, asker):
    report = world.report(evidence.ready_outage())
    world.press(report, "On it")
    assert "messaging dana. I am calling in the backup" in ask(world, report, "escalate", user=asker)
    assert "already" in ask(world, report, "escalate")
    assert woken(world, report) == (1, 1)
    assert world.pagerduty.statuses == ["resolved", "triggered"]


def test_escalate_on_staging_reaches_people_and_pages_nobody(world):
    report = world.report(f"env: staging\n{evidence.timeout()}")
    ask(world, report, "escalate")
    assert (woken(world, report), world.pagerduty.alerts) == ((1, 1), [])


def test_escalate_says_when_there_is_nobody(team):
    world = team(owner="dana", backup=None, pagerduty=None)
    assert "nobody to call in" in ask(world, world.report(evidence.ready_outage()), "escalate")
