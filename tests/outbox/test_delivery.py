"""Tickets through faults, for each tracker, on a clock that the test moves."""

import pytest

from tests import evidence
from tests.world import TRACKERS, few_unless_every_case

TOML = '[defaults]\nowner = "dana"\naccount = "dana"'


@pytest.fixture(params=few_unless_every_case(TRACKERS, 2))
def world(request, inline):
    world = inline(tracker=request.param, toml=TOML)
    world.settling = 60 if request.param == "github" else 300
    return world


def test_lost_answer_is_found_within_seconds(world):
    world.tracker.fail("create", "drop-after")
    report = world.people.mention(evidence.timeout())
    assert "Ticket pending." in world.card(report).text
    world.wait(5)
    [issue] = world.issues
    assert issue.url in world.card(report).text
    assert issue.assignee == "dana"


def test_lost_answer_with_a_lagging_search_is_not_created_again(world):
    world.tracker.fail("create", "5xx-after")
    world.tracker.search_lag = 3600
    report = world.people.mention(evidence.timeout())
    world.wait(world.settling - 10, step=world.settling / 6)
    world.people.press(world.card(report), "Retry")
    world.settle()
    world.tracker.search_lag = 0
    world.wait(5)
    [issue] = world.issues
    assert issue.url in world.card(report).text


def test_create_is_repeated_only_after_the_settling_time(world):
    world.tracker.fail("create", "5xx-before")
    world.people.mention(evidence.timeout())
    world.wait(5)
    world.wait(world.settling - 10)
    assert world.issues == []
    world.wait(10)
    assert len(world.issues) == 1


def test_failed_or_anonymous_look_ups_are_not_absence(world):
    world.tracker.fail("create", "drop-after")
    report = world.people.mention(evidence.timeout())
    world.settle()
    world.tracker.token_expired = True
    world.wait(3600, step=600)
    assert "Ticket pending." in world.card(report).text
    world.tracker.token_expired, world.tracker.search_lag = False, 3600
    world.wait(300)
    assert len(world.issues) == 1
    world.tracker.search_lag = 0
    world.wait(5)
    assert world.issues[0].url in world.card(report).text


def test_a_twin_is_named_on_both_tickets_and_in_the_thread(world):
    world.tracker.fail("create", "drop-after")
    world.tracker.search_lag = 3600
    report = world.people.mention(evidence.timeout())
    world.wait(5)
    world.wait(world.settling)
    world.tracker.search_lag = 0
    world.wait(1200, step=300)
    copy, main = world.issues
    assert [len(copy.comments), len(main.comments)] == [1, 1]
    assert main.url in str(copy.posts[0].body)
    assert copy.url in str(main.posts[0].body)
    assert copy.url in world.notices(report)[-1].text


def test_long_rate_limit_is_waited_out_by_every_ticket(world):
    world.tracker.retry_after = 600
    world.tracker.fail("create", "429")
    report = world.people.mention(evidence.timeout())
    world.people.press(world.card(report), "Retry")
    world.people.mention(evidence.timeout(job="Other"))
    world.wait(550)
    assert world.issues == []
    world.wait(120)
    assert len(world.issues) == 2


def test_missing_field_fails_visibly_and_a_later_report_tries_again(world):
    world.tracker.fail("create", "required-field")
    report = world.people.mention(evidence.timeout())
    assert "Ticket failed." in world.card(report).text
    world.people.mention(evidence.timeout(at="2026-03-02 10"))
    [issue] = world.issues
    assert issue.url in world.card(report).text


def test_failed_assignment_never_repeats_the_create(world):
    world.tracker.assignable = set()
    report = world.people.mention(evidence.timeout())
    card = world.card(report)
    assert "Ticket filed" in card.text
    assert "I could not assign the owner" in card.text
    world.tracker.assignable = {"dana"}
    world.people.press(card, "Retry")
    assert [issue.assignee for issue in world.issues] == ["dana"]


def test_comment_whose_answer_is_lost_is_posted_once(world):
    world.people.mention(evidence.timeout())
    world.tracker.fail("comment", "drop-after")
    world.people.mention(evidence.timeout(at="2026-03-02 10"))
    world.wait(2 * world.settling, step=world.settling / 2)
    assert len(world.issues[0].comments) == 1
    assert world.jobs() == []
