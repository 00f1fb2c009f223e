"""PagerDuty, as a fake on loopback."""

import json
import os

import pytest

from bot.escalation.pagerduty import diagnose_pagerduty
from bot.settings.config import load_config
from bot.settings.variables import load_settings
from tests import evidence
from tests.fakes.pagerduty import ROUTING_KEY
from tests.fakes.slack import DANA, LEE
from tests.world import wait_for

WRONG_KEY = "f" * 32


def doctor(world):
    [check] = diagnose_pagerduty(load_settings(world.environment), load_config(world.environment))
    return check


def test_page_has_the_title_and_a_link_and_follows_the_outage_to_its_end(world):
    report = world.report(evidence.ready_outage())
    world.press(report, "On it")
    world.press(report, "Resolve")
    events = [request.json for request in world.pagerduty.requests]
    assert [event["event_action"] for event in events] == ["trigger", "acknowledge", "resolve"]
    assert world.pagerduty.statuses == ["resolved"]
    assert events[0]["payload"]["summary"] == world.issues[0].title
    assert report.ts.replace(".", "") in events[0]["links"][0]["href"]
    assert not any(line in json.dumps(events) for line in evidence.outage().splitlines())
    assert ROUTING_KEY not in world.stored()


def test_refused_filing_that_gets_its_ticket_is_paged_once(world):
    report = world.report(evidence.outage())
    assert (world.issues, world.pagerduty.statuses) == ([], ["triggered"])
    world.follow_up(report, "JOB_TIMEOUT=none WORKER_TIMEOUT=60")
    assert (len(world.issues), world.pagerduty.statuses) == (1, ["triggered"])


@pytest.mark.parametrize("fault", ["429", "drop-after"])
def test_page_is_retried_and_not_doubled(world, fault):
    world.pagerduty.fail(fault, times=3)
    report = world.report(evidence.ready_outage())
    assert len(world.issues) == 1
    world.restart()
    world.wait(60, step=10)
    assert world.pagerduty.statuses == ["triggered"]
    assert sum("cannot page anyone yet" in one.text for one in world.notices(report)) == 1


@pytest.mark.parametrize(("fault", "left"), [("500", []), ("drop-after", ["resolved"])])
def test_outage_that_ends_while_its_page_is_retried_leaves_no_alert_open(world, fault, left):
    world.pagerduty.fail(fault, times=6)
    world.press(world.report(evidence.ready_outage()), "Resolve")
    world.wait(600, step=60)
    assert world.pagerduty.statuses == left


def test_page_goes_out_while_slack_is_down(world):
    world.report(evidence.timeout())
    world.people.mention(evidence.ready_outage())
    world.slack.chaos = lambda method: "500"
    world.settle()
    assert world.pagerduty.statuses == ["triggered"]


@pytest.mark.parametrize(("key", "words"), [(WRONG_KEY, "refused the routing key in SHOP_KEY"), (None, "is not set")])
def test_wrong_or_missing_key_is_said_in_the_thread_and_by_doctor_and_the_ticket_is_filed(team, key, words):
    world = team(key=key)
    report = world.report(evidence.ready_outage())
    world.wait(700, step=100)
    assert len(world.issues) == 1
    assert sum(words in one.text for one in world.notices(report)) == 1
    assert len(world.pagerduty.requests) == bool(key)
    assert words in doctor(world).found
    assert "SHOP_KEY" in doctor(world).fix


def test_doctor_passes_a_good_key_and_pages_nobody(world):
    assert not doctor(world).fix
    assert world.pagerduty.alerts == []


@pytest.mark.skipif(os.environ.get("TEST_EVERY_CASE") != "1", reason="it starts serve twice")
def test_killed_bot_goes_on_where_it_was(serve):
    toml = f'[defaults]\nowner = "{DANA}"\nbackup = "{LEE}"\nescalate_after = 3\npagerduty = "SHOP_KEY"'
    world = serve(toml=toml, SHOP_KEY=ROUTING_KEY, QUEUE_TRIAGE_LEASE_SECONDS=2)
    assert world.environment["PAGERDUTY_EVENTS_URL"].startswith(world.pagerduty.url)
    report = world.report(evidence.ready_outage())
    world.stop_bot(9)
    world.start_bot()
    wait_for(lambda: any(LEE in one.pinged for one in world.notices(report)), seconds=60)
    assert [one.channel for one in world.slack.messages].count(f"D{DANA}") == 1
    assert world.pagerduty.statuses == ["triggered"]
