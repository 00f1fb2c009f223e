"""Text that is deleted or edited out leaves everything."""

import json

import pytest

from tests import evidence
from tests.fakes.slack import BOT, DANA, SAM
from tests.world import wait_for

SLIP = "zebra crossing"
WITH_SLIP = f"[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\ExportLedger has timed out. {SLIP}"


def places_with(world, words):
    world.settle()
    places = {
        "database": world.stored(),
        "database files": "".join(path.read_text("latin-1") for path in world.folder.glob("cases.sqlite3*")),
        "Slack": json.dumps([one.raw for one in world.slack.messages if one.raw.get("user") == BOT]),
        "tracker": str([(issue.title, issue.text, issue.comments) for issue in world.tracker.issues]),
    }
    return {name for name, text in places.items() if words in text}


def is_gone(world, words):
    return wait_for(lambda: not places_with(world, words))


@pytest.mark.parametrize("how", ["delete", "edit", "delete the file"])
def test_text_leaves_the_database_slack_and_the_ticket(with_each_tracker, how):
    world = with_each_tracker
    report = world.report(evidence.timeout())
    file = world.slack.upload("laravel.log", WITH_SLIP.replace("09:15", "10:15").encode())
    is_file = how == "delete the file"
    slip = world.follow_up(report, "" if is_file else file_text(world, file), files=[file] * is_file)
    world.follow_up(report, "retry_after=90")
    assert places_with(world, SLIP) == {"database", "database files", "Slack", "tracker"}

    if is_file:
        world.people.delete_file(file, announces_tombstone=False)
    elif how == "edit":
        world.people.edit(slip, file_text(world, file).replace(SLIP, ""))
    else:
        world.people.delete(slip)
    assert is_gone(world, SLIP)
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.issues[0].text
    [notice] = [one for one in world.notices(report) if "edit history" in one.text]
    assert notice.pinged == {SAM}


def file_text(world, file):
    return world.slack.files[file["id"]].data.decode()


def test_title_and_body_are_rewritten_and_a_persons_additions_stay(with_each_tracker):
    world = with_each_tracker
    report = world.report(f"{SLIP} again\n{evidence.timeout(job='Secretive')}")
    [issue] = world.issues
    assert SLIP in issue.text
    world.tracker.person_adds_text(issue, before="Seen by the night shift", after="Call the vendor")
    world.people.delete(report)
    assert is_gone(world, SLIP)
    assert is_gone(world, "Secretive")
    assert all(part in issue.text for part in ("Seen by the night shift", "Call the vendor"))


def test_text_that_is_edited_out_while_the_tracker_is_down_is_never_sent(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    world.tracker.chaos = lambda operation: "429"
    report = world.report(WITH_SLIP)
    world.people.edit(report, f"<@{BOT}> {WITH_SLIP.replace(SLIP, '')}")
    world.settle()
    world.tracker.requests.clear()
    world.tracker.chaos = None
    world.wait(120)
    assert world.issues
    assert not any(SLIP.encode() in request.body for request in world.tracker.requests)


def test_deleted_repeat_leaves_the_count_comment_within_a_minute(inline):
    world = inline(QUEUE_WORK_OWNER=DANA)
    world.report(evidence.timeout())
    repeat = world.report(WITH_SLIP)
    assert SLIP in world.issues[0].comments[0]
    world.people.delete(repeat)
    world.wait(60)
    assert not places_with(world, SLIP)


def test_deleted_owner_line_and_timeline_go_too(start):
    world = start()
    report = world.report(evidence.timeout())
    line = world.follow_up(report, "QUEUE_WORK_OWNER=zebedee")
    world.press(report, "Timeline")
    world.people.delete(line)
    assert is_gone(world, "zebedee")
    assert all(file.is_deleted for file in world.slack.files.values())


def test_expiry_changes_no_verdict_title_or_ticket(inline):
    world = inline(QUEUE_WORK_OWNER=DANA, QUEUE_TRIAGE_RETENTION_DAYS=1)
    world.start_recurring_work()
    report = world.report(WITH_SLIP)
    [issue] = world.issues
    filed = (issue.title, issue.body)
    world.wait(2 * 86400)
    assert places_with(world, SLIP) <= {"Slack", "tracker"}
    assert (issue.title, issue.body, issue.comments) == (*filed, [])
    world.follow_up(report, "retry_after=90")
    assert issue.title == filed[0]
    assert "JOB_TIMEOUT_SEEN" in world.card(report).text
