"""Replies and downloads through Slack's faults, the limits on a case, and retention."""

import gzip
import io
import json
import zipfile

import pytest

from bot.intake import MAX_FILE_BYTES, MAX_FILES, MAX_WAITING_SCREENSHOTS
from bot.store.outbox import Task
from tests import evidence
from tests.fakes.server import FakeServer, Response
from tests.fakes.slack import ALERTS, BOT, DANA, SAM
from tests.intake.pictures import render

DAY = 24 * 3600


@pytest.mark.parametrize("fault", ["429", "500", "drop-before", "drop-after", "internal_error", "invalid_auth"])
def test_each_reply_is_posted_once(inline, fault):
    world = inline(QUEUE_WORK_OWNER="UDANA1")
    turns = iter([fault, None] * 4)
    world.slack.chaos = lambda method: method == "chat.postMessage" and next(turns, None)
    world.people.command(evidence.timeout())
    world.wait(600, step=30)
    assert sorted(one.slot for one in world.slack.messages) == ["card", "owner UDANA1", "root", "ticket 1"]
    assert len(world.issues) == 1


def test_deleted_card_is_posted_again(inline):
    world = inline()
    report = world.people.mention(evidence.timeout())
    world.slack.messages.remove(world.card(report))
    world.people.reply(report, "retry_after=90")
    assert world.replies(report)[-1].slot == "card"


def test_uninvited_bot_answers_in_a_direct_message_after_an_hour(inline):
    world = inline()
    world.slack.fail("respond", "expired", times=5)
    world.people.command(evidence.timeout(), channel="COUT")
    world.wait(4000, step=1000)
    assert any("/invite" in one.text for one in world.slack.messages)
    assert "JOB_TIMEOUT" in world.card(world.root(f"D{SAM}")).text


def test_no_all_clear_and_no_ticket_while_a_file_is_unread(inline):
    world = inline(QUEUE_WORK_OWNER="dana")
    report = world.people.mention(
        evidence.timeout(), files=[world.slack.upload("later.log", evidence.outage().encode())]
    )
    world.settle([task for task in Task if task != Task.READ_FILE])
    assert [one.text for one in world.slack.thread("C1", report.ts)[1:]] == ["Reading later.log…"]
    assert world.tracker.issues == []
    assert "pool down" in world.card(report).text


def test_files_of_one_name_are_all_read(inline):
    world = inline()
    parts = (evidence.timed_out_job(), evidence.kill())
    text = world.card(world.people.mention(files=[world.slack.upload("log", part.encode()) for part in parts])).text
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in text
    assert "log (2):1" in text


def test_images_in_an_archive_are_read(inline):
    world = inline(read_screenshot=lambda image: evidence.kill())
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("worker.log.gz", gzip.compress(evidence.timed_out_job().encode()))
        members.writestr("shot.png", render("x"))
    report = world.people.mention(files=[world.slack.upload("all.zip", archive.getvalue(), "application/zip")])
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.card(report).text


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"mode": "external", "is_external": True}, "outside Slack"),
        ({"mode": "hidden_by_limit", "url_private_download": None}, "no longer offers"),
        ({"size": MAX_FILE_BYTES + 1}, "over the limit"),
    ],
)
def test_files_that_are_not_downloaded(inline, details, cause):
    world = inline()
    assert cause in world.card(world.people.mention(files=[world.slack.upload("a.log", b"x", **details)])).text
    assert not any("download" in request.path for request in world.slack.requests)


def test_sign_in_page_is_not_taken_for_the_file(inline):
    world = inline()
    world.slack.fail("download", "sign-in")
    assert "files:read" in world.card(world.people.mention(files=[world.slack.upload("a.log", b"x")])).text


def test_token_goes_to_no_other_origin(inline):
    class Elsewhere(FakeServer):
        def handle(self, request):
            return Response(200, b"text")

    world = inline()
    with Elsewhere() as elsewhere:
        file = world.slack.upload("a.log", b"x", url_private_download=f"{elsewhere.url}/a.log")
        assert "outside Slack" in world.card(world.people.mention(files=[file])).text
        assert elsewhere.requests == []


def test_file_outlasts_an_outage_of_slack(inline):
    world = inline(QUEUE_WORK_OWNER="dana")
    world.slack.chaos = lambda method: method == "files.info" and "500"
    log = world.slack.upload("a.log", evidence.outage().encode())
    report = world.people.mention(f"the pool is dead\n{evidence.FOUR_LINES}", files=[log])
    world.wait(3000, step=300)
    assert "Still reading a.log" in world.card(report).text
    assert world.issues == []
    world.slack.chaos = None
    world.wait(300)
    assert [issue.title.startswith("Queue outage, pool down") for issue in world.issues] == [True]


def test_retry_reads_a_file_that_slack_withheld_for_hours(inline):
    world = inline()
    world.slack.chaos = lambda method: method == "download" and "500"
    report = world.people.mention(files=[world.slack.upload("a.log", evidence.outage().encode())])
    world.wait(7 * 3600, step=3600)
    assert "I could not read a.log" in world.card(report).text
    world.slack.chaos = None
    world.press(report, "Retry")
    assert "SUPERVISOR_GAVE_UP" in world.card(report).text


def test_outage_in_the_message_does_not_wait_long_for_a_file(inline):
    world = inline(QUEUE_WORK_OWNER="dana")
    world.slack.chaos = lambda method: method == "files.info" and "500"
    world.people.mention(evidence.ready_outage(), files=[world.slack.upload("a.log", b"x")])
    assert world.issues == []
    world.wait(600, step=60)
    assert len(world.issues) == 1


def test_file_that_is_not_ready_is_waited_for(inline):
    world = inline()
    report = world.people.mention(files=[world.slack.upload("a.log", evidence.outage().encode(), unready_looks=3)])
    world.wait(60, step=10)
    assert "SUPERVISOR_GAVE_UP" in world.card(report).text


def test_owner_is_not_told_of_a_refusal_that_the_files_overturn(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    lines = world.slack.upload("lines.txt", evidence.ready_outage().encode(), unready_looks=2)
    report = world.people.mention(evidence.FATAL_ROWS, files=[lines])
    world.wait(60, step=10)
    assert len(world.issues) == 1
    assert not any("I refuse" in str(arguments) for _, arguments in world.slack.calls)
    assert [notice.pinged for notice in world.notices(report)] == [{DANA}]


@pytest.mark.parametrize("escape", ["\\u0000", "\\ud83d"])
def test_characters_that_a_database_refuses_block_nothing(inline, escape):
    world = inline(QUEUE_WORK_OWNER="dana")
    line = f"[2026-03-02 09:15:00] production.ERROR: App\\\\Jobs\\\\Export has timed out. {escape}"
    docker_log = f'{{"log":"{line}\\n","stream":"stderr","time":"2026-03-02T09:15:00.1Z"}}'
    character = json.loads(f'"{escape}"')
    world.people.mention(f"look {character}", files=[world.slack.upload("a.log", docker_log.encode())])
    assert [issue.title.startswith("Job timeout") for issue in world.issues] == [True]
    assert world.jobs() == []


def test_case_in_an_archived_channel_moves_to_a_direct_message(inline):
    world = inline()
    world.people.mention(evidence.timeout())
    world.slack.archived.add("C1")
    assert "JOB_TIMEOUT" in world.card(world.root(f"D{SAM}")).text
    assert world.jobs() == []


def test_files_past_the_tenth_are_refused_by_name(inline):
    world = inline()
    files = [world.slack.upload(f"{number}.log", evidence.kill().encode()) for number in range(1, MAX_FILES + 2)]
    text = world.card(world.people.mention(files=files)).text
    assert "I could not read 11.log: I read 10 files a message." in text
    assert "SIGNAL_DEATH" in text


def test_screenshots_past_the_hundredth_are_refused_at_once(inline):
    world = inline()
    for _ in range(MAX_WAITING_SCREENSHOTS // MAX_FILES):
        world.people.mention(files=[world.slack.upload("a.png", b"", "image/png") for _ in range(MAX_FILES)])
    report = world.people.mention(evidence.timeout(), files=[world.slack.upload("late.png", b"", "image/png")])
    world.settle([task for task in Task if task != Task.READ_SCREENSHOT])
    _, card = world.slack.thread("C1", report.ts)
    assert "late.png: 100 screenshots are waiting" in card.text
    assert "JOB_TIMEOUT" in card.text


def test_full_case_refuses_more_and_keeps_what_it_has(inline, monkeypatch):
    monkeypatch.setattr("bot.cases.evidence.MAX_CASE_TEXT", len(evidence.timeout()) + 50)
    world = inline()
    report = world.people.mention(evidence.timeout())
    world.people.reply(report, evidence.outage(), files=[world.slack.upload("more.log", evidence.outage().encode())])
    text = world.card(report).text
    assert "I could not read more.log and 1 more" in text
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in text


def test_answer_that_newer_evidence_has_overtaken_is_dropped(inline):
    world = inline(QUEUE_WORK_OWNER="dana")
    report = world.people.mention(evidence.timeout())

    def reply_while_the_assessment_waits_for_slack(method):
        if method == "users.info":
            world.people.reply(report, f"JOB_TIMEOUT=none\n{evidence.outage()}")

    world.slack.chaos = reply_while_the_assessment_waits_for_slack
    [issue] = world.issues
    assert issue.title.startswith("Queue outage")
    assert issue.comments == []


def test_running_workers_are_not_green_without_a_look_at_the_queues(inline):
    world = inline()
    report = world.people.mention(f"the workers are dead\n{evidence.healthy()}")
    assert world.card(report).text.startswith(":large_blue_circle:")
    assert "not a dead pool" not in world.card(report).text
    world.people.reply(report, evidence.all_clear())
    assert world.card(report).text.startswith(":large_green_circle:")
    assert "This is not a dead pool" in world.card(report).text
    assert "This is not a dead pool" in world.notices(report)[-1].text
    assert "Open incidents in your channels: 0." in world.overview()


def test_later_claim_takes_the_green_light_away_until_there_is_fresh_evidence(inline):
    world = inline()
    report = world.people.mention(evidence.all_clear())
    assert world.card(report).text.startswith(":large_green_circle:")
    world.people.reply(report, "now the workers are all down", ts=f"{float(report.ts) + DAY:.6f}")
    assert world.card(report).text.startswith(":grey_question:")
    assert "not a dead pool" not in world.card(report).text
    assert "no all-clear" in world.notices(report)[0].text
    world.people.reply(report, evidence.all_clear(), ts=f"{float(report.ts) + DAY + 60:.6f}")
    assert "This is not a dead pool" in world.card(report).text


def test_unreadable_reply_is_answered_and_takes_the_green_light_away(inline):
    world = inline()
    report = world.report(evidence.all_clear())
    world.people.reply(report, files=[world.slack.upload("now.pdf", b"%PDF-1.7\n\0")])
    assert world.card(report).text.startswith(":grey_question:")
    assert "I could not read now.pdf" in world.notices(report)[-1].text


def test_card_that_slack_refuses_is_shown_plainly(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    report = world.people.mention(evidence.healthy())
    world.settle()
    world.slack.chaos = lambda method: len(str(world.slack.calls[-1])) > 2000 and "msg_blocks_too_long"
    world.people.reply(report, evidence.outage())
    assert world.card(report).text.startswith("The pool is down")
    assert world.notices(report)[0].pinged == {DANA}


def test_owner_hears_of_an_outage_where_the_bot_cannot_post(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    world.people.command(evidence.outage(), channel="COUT")
    world.wait(700, step=100)
    alarm, call = [one.text for one in world.slack.messages if one.channel == f"D{DANA}"]
    assert "nobody has taken it up" in call
    assert alarm.startswith("The pool is down")


def test_ways_to_answer_the_owner_question(inline):
    world = inline()
    report = world.people.mention(evidence.timeout())
    world.people.press(world.card(report), "Pick the owner", selected_user=ALERTS)
    assert "does not count" in world.card(report).text
    world.people.reply(report, f"<@{BOT}> <@{DANA}>.")
    assert len(world.issues) == 1


def test_asking_for_help_opens_no_case(inline):
    world = inline()
    assert world.replies(world.people.mention("help")) == []
    [answer] = world.slack.ephemerals
    assert "/queue-triage status" in answer.text
