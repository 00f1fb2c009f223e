import pytest

from bot.escalation.orders import snooze_seconds
from tests import evidence
from tests.escalation.helpers import ask, direct_messages
from tests.fakes.slack import DANA, GUEST

HOUR, DAY = 3600, 24 * 3600
ONE_OF_TWO = evidence.UNDATED_OUTAGE.rsplit("\n", 1)[0] + "\n" + evidence.status().split("\n")[1]


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("snooze", DAY),
        ("please snooze this one", DAY),
        ("Snooze for a week", 7 * DAY),
        ("snooze 2h", 2 * HOUR),
        ("snooze it for 1.5 hours", 1.5 * HOUR),
        ("snooze for an hour", HOUR),
        ("snooze 30 mins", 1800),
        ("snooze for three days, I am on it", 3 * DAY),
        ("snooze for half an hour", 1800),
        ("snooze until Monday", None),
        ("snooze for 2 years", None),
        ("snooze for 90 days", None),
    ],
)
def test_how_long(words, seconds):
    assert snooze_seconds(words) == seconds


def test_snoozed_outage_wakes_nobody_until_the_snooze_runs_out(world):
    report = world.report(evidence.ready_outage())
    assert "Snoozed by sam until" in ask(world, report, "snooze for a week")
    assert "Snoozed until" in world.card(report).text
    world.restart()
    world.wait(6 * DAY, step=DAY)
    assert (direct_messages(world, DANA), world.pagerduty.statuses) == ([], ["acknowledged"])
    world.wait(DAY + 1)
    world.wait(301)
    assert len(direct_messages(world, DANA)) == 1
    assert world.pagerduty.statuses == ["resolved", "triggered"]


@pytest.mark.parametrize("before", [evidence.timeout(), ONE_OF_TWO], ids=["timeout", "degraded"])
def test_getting_worse_ends_the_snooze(world, before):
    report = world.report(before)
    ask(world, report, "snooze for a week")
    world.follow_up(report, evidence.ready_outage())
    world.wait(301)
    assert len(direct_messages(world, DANA)) == 1
    assert world.pagerduty.statuses[-1] == "triggered"
    assert "Snoozed" not in world.card(report).text


def test_repeat_hours_later_in_another_thread_leaves_it_snoozed(world):
    ask(world, world.report(evidence.ready_outage()), "snooze")
    world.wait(10 * HOUR)
    repeat = world.report(evidence.ready_outage(at="2026-03-02 12"))
    world.wait(HOUR)
    assert direct_messages(world, DANA) == []
    assert "Snoozed until" in world.card(repeat).text


@pytest.mark.parametrize(("words", "user"), [("snooze until Monday", DANA), ("snooze", GUEST)])
def test_snooze_that_is_not_carried_out_says_so(world, words, user):
    report = world.report(evidence.ready_outage())
    assert "Snoozed" not in (answer := ask(world, report, words, user=user))
    assert "snooze" in answer
    assert "On it" in world.card(report).buttons
