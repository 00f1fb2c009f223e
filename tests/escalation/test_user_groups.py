"""A Slack user group as the owner in the settings."""

import pytest

from bot.settings.config import load_config
from bot.settings.variables import load_settings
from bot.slack.setup_checks import diagnose_slack
from tests import evidence
from tests.escalation.helpers import direct_messages, mentions
from tests.fakes.slack import ALERTS, DANA, LEE, SAM

ON_CALL = "S01ONCALL"


def failed_checks(world):
    checks = diagnose_slack(load_settings(world.environment), load_config(world.environment))
    return [check.found for check in checks if check.fix]


def test_its_one_person_is_the_owner(team):
    world = team(owner=ON_CALL)
    world.slack.user_groups[ON_CALL] = [ALERTS, DANA]
    report = world.report(evidence.ready_outage())
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text
    assert [one.pinged for one in world.notices(report)] == [{DANA}]
    assert failed_checks(world) == []


def test_with_several_the_group_is_asked_and_whoever_is_on_it_owns_the_ticket(team):
    world = team(owner=ON_CALL)
    world.slack.user_groups[ON_CALL] = [DANA, SAM]
    report = world.report(evidence.ready_outage())
    world.wait(301)
    assert (len(mentions(world, report, ON_CALL)), world.issues) == (1, [])
    assert len(direct_messages(world, SAM)) == 1
    world.people.press(direct_messages(world, DANA)[0], "On it", DANA)
    world.wait(3600)
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text
    assert mentions(world, report, LEE) == []


def test_me_answers_the_question_to_the_group(team):
    world = team(owner=ON_CALL)
    world.slack.user_groups[ON_CALL] = [DANA, SAM]
    world.follow_up(world.report(evidence.timeout()), "me", user=DANA)
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text


@pytest.mark.parametrize("problem", ["has no members", "does not exist", "usergroups:read"])
def test_group_that_names_nobody_is_said_in_the_thread_and_by_doctor_and_the_backup_owns_it(team, problem):
    world = team(owner=ON_CALL)
    if problem != "does not exist":
        world.slack.user_groups[ON_CALL] = []
    world.slack.scopes.discard(problem)
    report = world.report(evidence.ready_outage())
    assert "QUEUE_WORK_OWNER=lee" in world.issues[0].text
    assert sum(problem in one.text for one in world.notices(report)) == 1
    [found] = failed_checks(world)
    assert problem in found


def test_empty_group_without_a_backup_pages_and_asks_for_an_owner(team):
    world = team(owner=ON_CALL, backup=None)
    world.slack.user_groups[ON_CALL] = []
    report = world.report(evidence.ready_outage())
    assert any("has no members. Pick an owner" in one.text for one in world.notices(report))
    assert world.pagerduty.statuses == ["triggered"]
    world.press(report, "On it")
    assert "QUEUE_WORK_OWNER=sam" in world.issues[0].text


def test_backup_may_be_a_group(team):
    world = team(backup=ON_CALL)
    report = world.report(evidence.ready_outage())
    world.wait(601)
    assert len(mentions(world, report, ON_CALL)) == 1


def test_missing_scope_is_no_fault_where_no_group_is_named(world):
    world.slack.scopes.remove("usergroups:read")
    assert failed_checks(world) == []
