"""What people do after an incident seemed settled: withdraw, look back, complain again, compare, and edit."""

import time
from itertools import product

import pytest

from tests import evidence
from tests.classifier.cases import sampled
from tests.fakes import slack_shapes as shapes
from tests.fakes.slack import BOT, DANA, GUEST, SAM
from tests.world import Inline

DAY = 24 * 3600
GREEN = ":large_green_circle:"
COMPLAINTS = ["the workers are dead again", f"<@{BOT}> still broken", "jobs are piling up"]


@pytest.fixture
def world(tmp_path):
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA, toml="[channels.C1]\nwatch = true") as world:
        yield world


def pass_time(world, seconds):
    """For Slack's stamps too."""
    world.wait(seconds)
    new_ts = world.slack.new_ts
    world.slack.new_ts = lambda: f"{float(new_ts()) + seconds:.6f}"


def pings(world):
    world.settle()
    return sum(DANA in one.pinged for one in world.slack.messages)


def open_issues(world):
    return [issue for issue in world.issues if issue.is_open]


def withdraw(world, report):
    world.press(report, "Overrule", DANA)
    world.people.submit(world.form(), DANA, action="withdraw", reason="Planned")
    world.settle()


@pytest.mark.parametrize("recovers", [True, False])
@pytest.mark.parametrize("again", [evidence.ready_outage(at="2026-03-04 11"), evidence.FATAL_ROWS], ids=["log", "rows"])
def test_withdrawal_does_not_cover_the_next_outage(world, recovers, again):
    report = world.report(evidence.ready_outage())
    withdraw(world, report)
    world.follow_up(report, evidence.recovery() if recovers else "retry_after=90")
    assert open_issues(world) == []
    world.follow_up(report, again)
    assert (len(open_issues(world)), pings(world)) == (1, 2)


def test_reopen_undoes_a_withdrawal(world):
    report = world.report(evidence.ready_outage())
    withdraw(world, report)
    world.press(report, "Reopen")
    assert len(open_issues(world)) == 1


def test_ticket_for_one_program_does_not_swallow_a_second(world):
    first = world.report(evidence.ready_outage("media-worker"))
    world.report(f"{evidence.UNDATED_OUTAGE}\n{evidence.FATAL_ROWS.replace('mail', 'media')}")
    world.follow_up(first, evidence.recovery("media-worker"))
    world.press(first, "Resolve")
    assert len(open_issues(world)) == 1
    assert ":red_circle:" in world.overview()


@pytest.mark.parametrize(("words", "is_resolved"), sampled(product(COMPLAINTS, [True, False]), 3))
def test_trouble_after_a_recovery_reaches_the_owner_and_the_ticket(world, is_resolved, words):
    report = world.report(evidence.ready_outage())
    world.follow_up(report, f"{evidence.recovery()}\n{evidence.all_clear(at='2026-03-02 15')}")
    assert world.card(report).text.startswith(GREEN)
    if is_resolved:
        world.press(report, "Resolve")
    world.follow_up(report, words)

    [issue] = open_issues(world)
    assert "trouble was reported after" in issue.comments[-1]
    assert pings(world) == 2
    assert world.card(report).text.startswith(":grey_question:")
    assert ":grey_question:" in world.overview()
    world.follow_up(report, evidence.all_clear(at="2026-03-02 16"))
    assert issue.comments[-1].startswith("Recovered")


def test_looking_back_at_a_resolved_outage_starts_nothing(world):
    report = world.report(f"help\n{evidence.UNDATED_OUTAGE}")
    world.press(report, "Resolve")
    world.follow_up(report, "the workers were dead because of a bad deploy", f"<@{BOT}>")
    assert "This incident has ended" in world.notices(report)[-1].text
    world.people.edit(report, f"<@{BOT}> help (RESOLVED)\n{evidence.UNDATED_OUTAGE}")
    assert (open_issues(world), pings(world)) == ([], 1)


def test_deleting_the_recovery_starts_nothing(world):
    report = world.report(evidence.ready_outage())
    recovery = world.follow_up(report, evidence.recovery())
    world.press(report, "Resolve")
    world.people.delete(recovery)
    assert (open_issues(world), pings(world)) == ([], 1)
    assert "Recovered" in world.issues[0].comments[0]
    assert "The pool is down" not in world.issues[0].comments[0]


def test_second_outage_in_a_thread_without_a_ticket_is_heard(world):
    report = world.report(evidence.FATAL_ROWS)
    pass_time(world, 700)
    world.press(report, "Resolve")
    world.follow_up(report, evidence.FATAL_ROWS)
    pass_time(world, 700)
    assert [notice.slot.split()[0] for notice in world.notices(report) if notice.pinged] == ["owner", "worse"]


@pytest.mark.parametrize("where", ["env: staging", "for comparison, this is on staging"])
def test_staging_cannot_end_an_outage_on_production(world, where):
    report = world.report(f"env: production\n{evidence.UNDATED_OUTAGE}")
    world.follow_up(report, f"{where}\n{evidence.all_clear()}", "retry_after=90")
    assert world.card(report).text.startswith(":red_circle:")
    assert "I left that out" in world.notices(report)[-1].text
    world.follow_up(report, evidence.status())
    [issue] = world.issues
    assert (issue.comments[-1].startswith("Recovered"), "staging" in issue.title) == (True, False)


def test_claim_that_is_edited_in_dates_from_the_edit(world):
    report = world.report(evidence.all_clear())
    pass_time(world, 3600)
    world.people.edit(report, f"<@{BOT}> the workers are dead now\n{evidence.all_clear()}")
    assert not world.card(report).text.startswith(GREEN)


def test_shortcut_on_an_old_look_gives_no_green(world):
    old = world.people.say(evidence.all_clear(), ts=f"{time.time() - DAY:.6f}")
    fresh = world.people.say(evidence.all_clear())
    for message, is_green in ((old, False), (fresh, True)):
        world.people.shortcut(message)
        assert world.card(message).text.startswith(GREEN) == is_green


def test_card_does_not_deny_an_outage_that_another_thread_put_on_its_ticket(world):
    first = world.report(f"the pool is dead\nJOB_TIMEOUT=60\n{evidence.timeout()}")
    assert "This is not a dead pool" in world.card(first).text
    world.follow_up(world.report(evidence.timeout(at="2026-03-02 10")), evidence.outage())
    world.follow_up(first, f"<@{BOT}> are we ok?")
    assert "holds an outage" in world.card(first).text
    assert "not a dead pool" not in world.card(first).text
    assert "have not seen it end" in world.notices(first)[-1].text


def test_repeats_need_no_lines_of_their_own(world):
    early = world.report(evidence.FATAL_ROWS)
    first = world.report(evidence.UNDATED_OUTAGE)
    before = pings(world)
    repeats = [world.report(evidence.FATAL_ROWS) for _ in range(3)]
    pass_time(world, 700)
    [issue] = world.issues
    assert ("5 reports" in issue.comments[-1], pings(world)) == (True, before)
    assert not any("?" in world.card(one).text.split("Joined ticket #1.")[1] for one in [early, *repeats])
    world.press(first, "Resolve")
    assert "channels: 0." in world.overview()


def test_repeat_without_its_lines_is_refused_if_the_ticket_turns_out_closed(world):
    world.report(evidence.UNDATED_OUTAGE)
    world.tracker.person_closes(world.issues[0])
    repeat = world.report(evidence.FATAL_ROWS)
    assert "I refuse" in world.card(repeat).text
    assert open_issues(world) == []


@pytest.mark.parametrize("line", ["app: zebra", "QUEUE_WORK_OWNER=zebra"])
def test_typed_value_that_is_edited_out_is_gone(world, line):
    report = world.report(f"{line}\n{evidence.timeout()}")
    world.people.edit(report, f"<@{BOT}> {evidence.timeout()}")
    [issue] = world.issues
    assert "zebra" not in str([world.stored(), issue.title, issue.text, issue.comments, world.card(report).text])


def test_erasing_after_expiry_takes_the_text_and_leaves_the_verdict(world):
    world.start_recurring_work()
    logged = "[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\Export has timed out."
    report = world.report(f"{logged} zebra")
    aside = world.follow_up(report, evidence.status())
    [issue] = world.issues
    title = issue.title
    pass_time(world, 31 * DAY)
    world.people.delete(aside)
    assert "JOB_TIMEOUT_SEEN" in world.card(report).text
    world.people.edit(report, f"<@{BOT}> {logged}")
    assert (world.issues, issue.title, "zebra" in issue.text) == ([issue], title, False)


def test_later_alerts_stand_in_for_a_deleted_first_one(world):
    first = world.people.webhook(**shapes.laravel_timeout())
    world.settle()
    world.people.webhook(**shapes.laravel_timeout())
    title = world.issues[0].title
    world.people.delete(first)
    assert [issue.title for issue in world.issues] == [title]


def test_outsider_does_not_replace_the_owner_of_the_settings(world):
    report = world.report(evidence.timeout())
    world.follow_up(report, "QUEUE_WORK_OWNER=bob", user=GUEST)
    assert "QUEUE_WORK_OWNER=dana" in world.details(report)


def test_fixed_in_an_unrelated_thread_resolves_nothing(world):
    world.report(evidence.ready_outage())
    world.follow_up(world.people.say("the coffee machine is broken"), f"<@{BOT}> fixed")
    assert len(open_issues(world)) == 1
    assert "resolved nothing" in world.slack.ephemerals[0].text


def test_report_that_is_deleted_before_it_is_read_leaves_nothing(world):
    world.people.delete(world.people.mention(evidence.outage()))
    assert "channels: 0." in world.overview()
    assert not any(one.channel.startswith("D") for one in world.slack.messages)


def test_each_ticket_of_a_direct_message_needs_a_press(world):
    report = world.people.say(evidence.UNDATED_OUTAGE, channel=f"D{SAM}")
    world.press(report, "Open the ticket")
    world.press(report, "Resolve")
    world.follow_up(report, evidence.FATAL_ROWS, "retry_after=90")
    assert open_issues(world) == []
    world.press(report, "Open the ticket")
    assert len(open_issues(world)) == 1


@pytest.mark.parametrize(("text", "is_green"), [(evidence.healthy(), False), (evidence.all_clear(), True)])
def test_root_message_of_a_command_follows_the_all_clear(world, text, is_green):
    world.people.command(text)
    assert (GREEN in world.root().text) == is_green
