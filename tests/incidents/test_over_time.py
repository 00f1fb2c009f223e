"""What depends on time or on the order of work, on a clock that the test moves."""

import time
from datetime import UTC, datetime

import pytest

from tests import evidence
from tests.fakes.slack import BOT, DANA, SAM
from tests.world import TRACKERS, few_unless_every_case

DAY = 24 * 3600


def later(world, report, text):
    world.follow_up(report, text, ts=f"{time.time() + world.seconds_ahead:.6f}")


def test_evidence_expires_and_the_case_and_its_link_stay(inline):
    world = inline(QUEUE_WORK_OWNER="dana")
    world.start_recurring_work()
    report = world.people.mention(evidence.timeout())
    world.wait(29 * DAY)
    assert "WARN exited" in world.stored()
    world.wait(2 * DAY)
    assert "WARN exited" not in world.stored()

    later(world, report, "retry_after=90\npublic $timeout = 60;")
    [issue] = world.issues
    assert all(part in world.details(report) for part in (issue.url, "JOB_TIMEOUT_THEN_DEFAULT_KILL", "retry_after=90"))
    assert issue.title.startswith("Job timeout")


def test_expiry_of_older_evidence_spares_the_fresh_and_the_title(inline):
    world = inline(QUEUE_WORK_OWNER="dana")
    world.start_recurring_work()
    report = world.report(evidence.timeout())
    title = world.issues[0].title
    world.wait(19 * DAY)
    later(world, report, evidence.status().replace("4410", "7777"))
    assert "pid 7777" in world.card(report).text
    world.wait(12 * DAY)
    later(world, report, "retry_after=90")

    card = world.card(report).text
    assert [issue.title for issue in world.issues] == [title]
    assert ("JOB_TIMEOUT_THEN_DEFAULT_KILL" in card, "pid 7777" in card, "WARN exited" in card) == (True, True, False)


def test_ticket_that_no_tracker_holds_loses_its_evidence_too(inline):
    world = inline(tracker=None, QUEUE_WORK_OWNER="dana", QUEUE_TRIAGE_RETENTION_DAYS=1)
    world.start_recurring_work()
    world.people.mention(evidence.timeout())
    world.wait(2 * DAY)
    assert "Job timeout" in world.stored()
    assert "WARN exited" not in world.stored()


@pytest.mark.parametrize("tracker", TRACKERS)
def test_poll_is_one_request_while_nothing_changes(inline, tracker):
    world = inline(tracker=tracker, QUEUE_WORK_OWNER="dana")
    world.start_recurring_work()
    for job in ("One", "Two", "Three"):
        world.report(evidence.timeout(job=job))
    world.wait(120, step=60)
    before = world.tracker.request_count()
    world.wait(300, step=60)
    assert world.tracker.request_count() - before == 5


@pytest.mark.parametrize("tracker", few_unless_every_case(TRACKERS, 2))
def test_failed_tickets_go_on_once_the_token_works_again(inline, tracker):
    world = inline(tracker=tracker, QUEUE_WORK_OWNER="dana")
    world.tracker.token_expired = True
    reports = [world.report(evidence.timeout(job=job)) for job in ("One", "Two")]
    world.wait(3600, step=600)
    assert [len(world.notices(report)) for report in reports] == [1, 1]
    world.tracker.token_expired = False
    world.wait(300)
    assert len(world.issues) == 2
    assert all("Ticket filed" in world.card(report).text for report in reports)


def test_report_counts_ones_own_channels_with_the_time_to_resolve(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    world.report(evidence.timeout(job="Private"), channel="C2", user=DANA)
    reports = [world.report(evidence.timeout(at=f"2026-03-02 {hour}")) for hour in (10, 11, 12)]
    world.wait(2 * 3600)
    world.press(reports[0], "Resolve")

    shown = world.overview("report", SAM)
    assert all(part in shown for part in ("Seen 3 times", "Owner: dana", "#2", "resolved after 2 h"))
    assert "Private" not in shown
    assert "Private" in world.overview("report", DANA)
    world.wait(8 * DAY)
    assert "channels: 0." in world.overview("report")
    assert "Seen 3 times" in world.overview("report 30")


def test_digest_comes_once_each_monday(inline):
    world = inline(QUEUE_WORK_OWNER=DANA, toml="[channels.C1]\ndigest = true")
    now = datetime.now(UTC)
    world.wait((8 - now.weekday()) * DAY - now.hour * 3600)  # Tuesday night
    world.start_recurring_work()
    world.report(evidence.timeout())
    world.report(evidence.timeout(job="Private"), channel="C2", user=DANA)

    def digests():
        return [one for one in world.slack.messages if one.raw.get("user") == BOT and "thread_ts" not in one.raw]

    world.wait(6 * DAY)
    assert digests() == []
    world.wait(7 * 3600)
    world.start_recurring_work()
    world.wait(3600)
    [digest] = digests()
    assert (digest.channel, "ExportLedger" in digest.text, "Private" in digest.text) == ("C1", True, False)
    world.wait(7 * DAY)
    assert len(digests()) == 1, "an empty week gets none"
    world.report(evidence.timeout(at="2026-03-20 09"))
    world.wait(7 * DAY)
    assert len(digests()) == 2


@pytest.mark.parametrize("is_same_thread", [True, False])
def test_resolve_that_waited_does_not_close_a_later_outage(inline, is_same_thread):
    world = inline(QUEUE_WORK_OWNER=DANA)
    first, second = (world.report(evidence.UNDATED_OUTAGE) for _ in range(2))
    world.people.reply(second, "retry_after=90")
    world.people.reply(first, f"<@{BOT}> resolved")
    world.people.reply(first if is_same_thread else second, evidence.FATAL_ROWS)
    assert [issue.is_open for issue in world.issues] == [True]
    assert "I did not resolve it" in world.notices(first)[-1].text


def test_same_rows_just_after_a_close_in_the_tracker_are_a_new_outage(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    report = world.report(evidence.UNDATED_OUTAGE)
    world.tracker.person_closes(world.issues[0])
    world.follow_up(report, evidence.FATAL_ROWS)
    assert [issue.is_open for issue in world.issues] == [False, True]


def test_recovery_from_before_the_latest_outage_does_not_reach_the_ticket(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    first = world.report(evidence.ready_outage(at="2026-03-02 11"))
    world.report(evidence.ready_outage(at="2026-03-02 16"))
    world.follow_up(first, evidence.recovery(at="2026-03-02 15"))
    assert not any(comment.startswith("Recovered") for comment in world.issues[0].comments)
    assert ":red_circle:" in world.overview()


def test_status_rows_in_the_first_thread_recover_a_ticket_that_has_later_reports(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    first = world.report(evidence.ready_outage(at="2026-03-02 11"))
    world.report(evidence.ready_outage(at="2026-03-02 16"))
    world.follow_up(first, evidence.status())
    assert world.issues[0].comments[-1].startswith("Recovered")
