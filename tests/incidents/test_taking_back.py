"""Deletions and edits in awkward orders and places. On the test's clock."""

import time
from itertools import product

import pytest

from tests import evidence
from tests.classifier.cases import sampled
from tests.fakes.slack import BOT, DANA
from tests.incidents.test_deletions import SLIP, WITH_SLIP, places_with


@pytest.fixture
def world(inline):
    return inline(QUEUE_WORK_OWNER=DANA, toml="[channels.C1]\ndigest = true")


@pytest.mark.parametrize(
    ("order", "where"), sampled(product(["delete first", "post first", "in its thread"], ["", "on staging"]), 3)
)
def test_report_posted_again_without_the_secret_rebuilds_the_ticket(world, order, where):
    clean = f"{where}\n{evidence.UNDATED_OUTAGE}"
    report = world.report(f"{SLIP} {clean}")
    [issue] = world.issues
    title = issue.title
    if order == "post first":
        world.report(clean)
    world.people.delete(report)
    world.settle()
    if order == "delete first":
        world.report(clean)
    elif order == "in its thread":
        world.follow_up(report, clean)
    world.wait(120, step=60)
    assert [one.title for one in world.issues] == [title]
    assert "mail-worker_00   FATAL" in issue.text
    assert not places_with(world, SLIP)


@pytest.mark.parametrize("change", ["delete", "edit the mention out"])
def test_change_that_arrives_before_its_message(world, change):
    raw = {"user": DANA, "text": f"<@{BOT}> {WITH_SLIP}"}
    message = world.slack.store("C1", raw)
    original = dict(message.raw)
    world.people.delete(message) if change == "delete" else world.people.edit(message, "never mind")
    message.raw = original
    world.people.announce(message)
    assert (world.issues, places_with(world, SLIP)) == ([], set())


def test_deleting_works_after_the_case_has_moved_to_a_direct_message(world):
    report = world.report(WITH_SLIP)
    world.slack.fail("chat.postMessage", "restricted_action_read_only_channel")
    world.follow_up(report, f"<@{BOT}> retry_after=90")
    assert any(SLIP in one.text for one in world.slack.messages if one.channel.startswith("D"))
    world.people.delete(report)
    assert not places_with(world, SLIP)


def test_deleted_job_name_leaves_a_posted_digest(world):
    report = world.report(evidence.timeout(job="Secretive"))
    world.start_recurring_work()
    monday_at_seven = 4 * 86400 + 7 * 3600
    world.wait((monday_at_seven - time.time()) % (7 * 86400))
    [digest] = [one for one in world.slack.messages if (one.slot or "").startswith("digest")]
    assert "Secretive" in digest.text
    world.people.delete(report)
    assert not places_with(world, "Secretive")


def test_corrected_value_brings_no_notice_about_secrets(world):
    report = world.report(f"JOB_TIMEOUT=none WORKER_TIMEOUT=60\n{evidence.outage()}")
    world.people.edit(report, f"<@{BOT}> JOB_TIMEOUT=none WORKER_TIMEOUT=75\n{evidence.outage()}")
    assert "WORKER_TIMEOUT=75" in world.issues[0].text
    assert not any("secret" in notice.text for notice in world.notices(report))
