"""A mention gets an answer to what it asked. On the test's clock."""

import pytest

from tests import evidence
from tests.fakes.slack import BOT, DANA, GUEST, LEE
from tests.incidents.test_deletions import places_with
from tests.world import Inline

FIX = "fixed, raised the zebra limit"
UNCLEAR_ROLE = "daemon-482913:daemon-482913_00   FATAL     Exited too quickly\nnginx   RUNNING   pid 9, uptime 0:10:09"


@pytest.fixture
def world(tmp_path):
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA) as world:
        yield world


def answer_to(world, report, words, **more):
    before = len(world.replies(report))
    world.follow_up(report, f"<@{BOT}> {words}", **more)
    [answer] = world.replies(report)[before:]
    return answer


def test_each_question_gets_its_own_answer_and_not_the_verdict(world):
    report = world.report(evidence.ready_outage())
    for words, expected in {
        "how do I fix it": "supervisorctl start",
        "is it fixed? what can I tell customers": "background jobs were not being done",
        "has this happened before?": "no earlier incident",
        "thanks": "You are welcome.",
        "job timeout is 2 mins by the way": "I have JOB_TIMEOUT=120.",
        "purple monkey dishwasher": "I did not understand",
        "escalate": "Escalated by sam",
        "snooze for a week": "Snoozed by sam",
    }.items():
        answer = answer_to(world, report, words).text
        assert expected in answer
        assert "gave up on" not in answer


def test_what_is_not_understood_gets_buttons_that_work(world):
    report = world.report(evidence.timeout())
    offer = answer_to(world, report, "purple monkey dishwasher")
    world.people.press(offer, "Catch me up")
    assert "dana owns it" in world.notices(report)[-1].text
    world.people.press(offer, "Hand over to…", selected_user=LEE)
    assert world.notices(report)[-1].pinged == {LEE}


def test_people_who_talk_to_each_other_get_no_answer(world):
    report = world.report(evidence.timeout())
    before = len(world.replies(report))
    world.follow_up(report, "is it fixed?", "thanks", "yes", "escalate", "how do I fix it")
    assert len(world.replies(report)) == before


def test_whoever_cannot_run_the_command_has_it_passed_to_the_owner(world):
    assert answer_to(world, world.report(evidence.kill()), "I can't run this").pinged == {DANA}


def test_whoever_is_on_it_is_asked_before_the_owner(world):
    report = world.report(evidence.ready_outage())
    world.press(report, "On it", LEE)
    assert answer_to(world, report, "I can't run this").pinged == {LEE}
    assert answer_to(world, report, "I can't run this", user=LEE).pinged == {DANA}


@pytest.mark.parametrize(("word", "is_down"), [("yes", True), ("no", False)])
def test_yes_or_no_counts(world, word, is_down):
    report = world.report(UNCLEAR_ROLE)
    assert "a queue worker?" in world.card(report).text
    world.follow_up(report, word)
    assert "a queue worker?" not in world.card(report).text
    assert ("The pool is down" in world.card(report).text) == is_down


def test_hand_over_in_a_repeats_thread_holds_for_the_whole_ticket(world):
    first, repeat = (world.report(evidence.timeout(at=f"2026-03-0{day} 02")) for day in (2, 3))
    assert answer_to(world, repeat, f"hand over to <@{LEE}>").pinged == {LEE}
    assert "lee owns it" in answer_to(world, first, "catch me up").text
    assert answer_to(world, first, f"hand over to <@{DANA}>").pinged == {DANA}
    assert "Owner: dana" in world.overview()


def test_another_organisation_is_told_that_it_cannot_hand_over(world):
    answer = answer_to(world, world.report(evidence.timeout()), f"hand over to <@{LEE}>", user=GUEST)
    assert (answer.pinged, "another organisation" in answer.text) == (set(), True)


def test_an_open_timeout_does_not_answer_whether_something_is_down(world):
    world.report(evidence.timeout())
    asked = world.report("is something down?")
    assert "cannot tell" in world.notices(asked)[-1].text


@pytest.mark.parametrize("words", ["QUEUE_WORK_OWNER=dana the pool is dead", "mails are late, what should I do?"])
def test_a_report_is_not_taken_for_an_order_or_a_question_about_an_open_incident(world, words):
    world.report(evidence.timeout())
    assert "INSUFFICIENT_LOG" in world.card(world.report(words)).text


def test_orders_in_the_channel_go_to_its_one_incident(world):
    report = world.report(evidence.timeout())
    world.report(f"hand over to <@{LEE}>")
    world.report("snooze for 2 hours")
    assert [notice.pinged for notice in world.notices(report)] == [{DANA}, {LEE}, set()]
    assert "Snoozed" in world.card(report).text


def test_in_direct_messages_a_question_outside_the_thread_is_answered_below_it(world):
    world.people.say(evidence.timeout(), user=LEE, channel=f"D{LEE}")
    world.settle()
    [answer] = world.replies(world.people.say("how do I fix it?", user=LEE, channel=f"D{LEE}"))
    assert "ExportLedger" in answer.text


def test_an_error_that_no_format_knows_is_kept_and_shown(world):
    report = world.report(evidence.all_clear())
    world.follow_up(report, "FATAL: flux capacitor refused the handshake (code 88)")
    assert "I don't recognise this:\nFATAL: flux" in world.card(report).text
    assert "green" not in world.card(report).text


def test_is_it_down_as_a_command_opens_no_second_case(world):
    report = world.report(evidence.ready_outage())
    world.people.command("is it down?")
    assert "not being done" in world.notices(report)[-1].text
    assert "channels: 1." in world.overview()


def test_a_fix_is_remembered_in_its_own_channel_until_it_is_deleted(world):
    report = world.report(evidence.ready_outage())
    world.press(report, "Resolve")
    fix = world.follow_up(report, f"<@{BOT}> {FIX}")
    assert FIX in world.issues[0].comments[-1]

    here, there = (world.report(evidence.ready_outage(at="2026-03-09 11"), channel=c, user=DANA) for c in ("C1", "C2"))
    for later in (here, there):
        asked = answer_to(world, later, "has this happened before?", user=DANA)
        assert (FIX in world.card(later).text, FIX in asked.text) == (later is here,) * 2
    world.people.delete(fix)
    assert not places_with(world, "zebra")


def test_a_fix_that_was_taken_back_by_reopening_can_still_be_deleted_everywhere(world):
    report = world.report(evidence.ready_outage())
    fix = world.follow_up(report, f"<@{BOT}> {FIX}")
    assert FIX in answer_to(world, world.report(evidence.ready_outage("pay-worker")), "seen this before?").text
    world.press(report, "Reopen")
    world.people.delete(fix)
    assert not places_with(world, "zebra")


def test_an_outage_that_comes_and_goes_is_counted_each_time(world):
    report = world.report(evidence.UNDATED_OUTAGE)
    world.report(evidence.UNDATED_OUTAGE)
    for _ in range(3):
        for rows in (evidence.status(), evidence.FATAL_ROWS):
            world.wait(120)
            world.follow_up(report, rows)
    for words in (world.notices(report)[-1].text, world.card(report).text, world.issues[0].comments[-1]):
        assert "The 4th time in an hour." in words
    assert all(part in world.overview("report") for part in ("Seen 4 times", "Down for 6 min."))


def test_a_question_about_a_dead_worker_is_no_filing(world):
    assert "refuse" not in world.card(world.report(f"the worker died, is that bad?\n{evidence.healthy()}")).text


def test_no_bookkeeping_shows(world):
    report = world.report(f"<@{DANA}> saw this too\n{evidence.kill()}")
    world.follow_up(report, evidence.timed_out_job())
    for words in (world.card(report).text, world.issues[0].text, world.details(report)):
        assert not any(part in words for part in ("message:", "message (", "UDANA1"))


def test_an_edit_mends_what_was_not_understood_and_is_obeyed_once(world):
    report = world.report(evidence.ready_outage())
    typo = world.follow_up(report, f"<@{BOT}> fixde")
    world.people.edit(typo, f"<@{BOT}> fixed, rebooted")
    assert not world.issues[0].is_open
    world.people.edit(typo, f"<@{BOT}> fixed, <@{LEE}> rebooted")
    assert "lee rebooted" in world.issues[0].comments[-1]
    world.press(report, "Reopen")
    world.people.edit(typo, f"<@{BOT}> fixed, rebooted twice")
    assert world.issues[0].is_open


def test_deleting_a_recovery_makes_no_second_outage(world):
    report = world.report(evidence.ready_outage())
    world.people.delete(world.follow_up(report, evidence.recovery()))
    world.settle()
    assert "2nd time" not in answer_to(world, report, "catch me up").text
