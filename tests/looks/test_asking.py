"""Looks that a report, an alert or a button asks for."""

import pytest

from bot.store.outbox import Task
from tests import evidence
from tests.fakes import slack_shapes as shapes
from tests.fakes.slack import BOT, DANA, LEE, SAM
from tests.looks.servers import STOPPED, Server, section

COMPLAINT = "emails aren't going out"


@pytest.fixture
def web1(tmp_path):
    return Server(tmp_path)


@pytest.fixture
def world(inline, web1):
    return inline(toml=section(web1) + "[channels.C1]\nwatch = true")


def test_a_complaint_reaches_the_cause_and_the_owner_with_no_paste(world, web1):
    web1.shows(STOPPED)
    complaint = world.people.mention(COMPLAINT)
    world.settle([task for task in Task if task is not Task.LOOK])
    world.seconds_ahead += 1
    world.settle([Task.SHOW_CASE])
    assert "Looking at shop production" in world.slack.messages[-1].text

    card = world.card(complaint)
    assert "WORKERS_STOPPED" in card.text
    assert "Look again" in card.buttons
    assert "Get the collector" not in card.buttons
    assert DANA in {member for notice in world.notices(complaint) for member in notice.pinged}
    [issue] = world.issues
    assert "production" in issue.title


def test_a_slow_server_does_not_delay_a_pasted_outage(world):
    world.people.mention(evidence.ready_outage())
    world.settle([task for task in Task if task is not Task.LOOK])
    assert len(world.tracker.issues) == 1
    [card] = [one for one in world.slack.messages if one.slot == "card"]
    assert all(words in card.text for words in ("pool down", "Looking at shop production"))


def test_ten_people_cause_one_look_and_a_minute_later_there_is_another(world, web1):
    complaints = [world.people.mention(f"{COMPLAINT} for customer {number}") for number in range(9)]
    world.wait(30)
    complaints.append(world.report(COMPLAINT))
    assert web1.looks == 1
    assert all("pool up" in world.card(one).text for one in complaints)
    world.wait(31)
    world.report(COMPLAINT)
    assert web1.looks == 2


@pytest.mark.parametrize("report", ["the workers are dead", evidence.UNDATED_OUTAGE])
def test_a_reused_look_does_not_answer_trouble_that_came_after_it(world, web1, report):
    world.report(COMPLAINT)
    web1.shows(STOPPED)
    later = world.report(report)
    said = " ".join(reply.text for reply in world.replies(later))
    assert not any(words in said for words in ("large_green_circle", "not a dead pool", "Recovered"))
    assert not any("unconfirmed" in issue.title for issue in world.issues)
    world.wait(61)
    assert (web1.looks, "pool down" in world.card(later).text) == (2, True)


def test_look_again_sees_the_recovery_once_the_last_look_is_a_minute_old(world, web1):
    web1.shows(STOPPED)
    complaint = world.report(COMPLAINT)
    web1.shows(now=world.database.now() + 60)
    world.press(complaint, "Look again")
    assert web1.looks == 1
    world.wait(61)
    assert web1.looks == 2
    assert "Recovered" in world.notices(complaint)[-1].text


def test_a_silent_server_withholds_the_all_clear_only_until_it_answers(inline, tmp_path):
    servers = [Server(tmp_path, f"web{number}") for number in (1, 2, 3)]
    world = inline(toml=section(*servers))
    servers[1].goes_silent()
    complaint = world.report(COMPLAINT)
    text = world.card(complaint).text
    assert all(words in text for words in ("server-2", "no all-clear", "pool up"))
    assert "large_green_circle" not in text
    assert [one.pinged for one in world.notices(complaint) if one.pinged] == [{DANA}]

    servers[1].shows()
    world.wait(61)
    world.press(complaint, "Look again")
    assert "large_green_circle" in world.card(complaint).text


def test_servers_that_print_one_hostname_are_judged_apart(inline, tmp_path):
    servers = [Server(tmp_path, f"web{number}") for number in (1, 2, 3)]
    servers[0].shows(STOPPED)
    servers[1].goes_silent()
    world = inline(toml=section(*servers))
    assert "WORKERS_STOPPED" in world.card(world.report(COMPLAINT)).text


@pytest.mark.parametrize("channel", ["C2", "shared"])
def test_elsewhere_it_does_not_look_and_says_where_to_ask(inline, web1, channel):
    world = inline(toml=section(web1, channels=["C1", "C3"]))
    world.slack.members["C3"] = {BOT, SAM}
    world.slack.shared.add("C3")
    card = world.card(world.report(COMPLAINT, channel="C3" if channel == "shared" else channel))
    assert web1.looks == 0
    assert "ask in" in card.text
    assert {"type": "channel", "channel_id": "C1"} in card.raw["blocks"][-3]["elements"][0]["elements"]
    assert "Get the collector" in card.buttons


@pytest.mark.parametrize(
    "about_staging", ["mails are stuck on staging", "[2026-03-02 09:00:00] staging.ERROR: App\\Jobs\\A has timed out."]
)
def test_production_is_not_looked_at_for_a_report_about_staging(world, web1, about_staging):
    world.report(about_staging)
    assert web1.looks == 0


def test_a_channel_of_two_apps_asks_which(inline, tmp_path, web1):
    billing = Server(tmp_path, "billing")
    billing.shows(STOPPED)
    world = inline(toml=section(web1) + section(billing, name="billing.production", owner=LEE))
    complaint = world.report(COMPLAINT)
    assert {"shop production", "billing production"} <= world.card(complaint).buttons.keys()
    world.press(complaint, "billing production")
    assert (web1.looks, billing.looks) == (0, 1)
    assert {member for notice in world.notices(complaint) for member in notice.pinged} == {LEE}


def test_a_monitors_word_starts_a_look(world, web1):
    web1.shows(STOPPED)
    check = {"title": "Queue", "text": "Queue jobs running failed."}
    alert = world.people.webhook(text="Some of the health checks on Shop have failed.", attachments=[check])
    assert "WORKERS_STOPPED" in world.card(alert).text
    assert len(world.issues) == 1


def test_a_storm_of_alerts_is_one_look(world, web1):
    for _ in range(5):
        world.people.webhook(**shapes.laravel_timeout())
        world.wait(90)
    assert web1.looks == 1


@pytest.mark.parametrize(("is_private", "repository"), [(False, "acme/billing"), (True, "acme/alerts")])
def test_an_apps_alert_goes_to_its_tracker_unless_the_channel_is_private(inline, is_private, repository):
    toml = '[channels.C1]\nwatch = true\ntracker = "github:acme/alerts"\n' + section()
    world = inline(toml=toml + section(name="billing.production", tracker="github:acme/billing"))
    if is_private:
        world.slack.private.add("C1")
    world.people.webhook(**shapes.laravel_timeout(app="Billing"))
    world.settle([Task.ASSESS])
    assert repository in world.stored()
    assert ("acme/billing" in world.stored()) != is_private


def test_a_look_that_nobody_can_reuse_is_not_kept(world):
    complaint = world.report(COMPLAINT)
    world.wait(61)
    with world.database.reading() as session:
        assert session.connection().exec_driver_sql("SELECT results FROM looks").scalar() in ("[]", [])
    assert "I looked at shop production" in world.card(complaint).text


def test_an_app_that_has_left_the_settings_keeps_no_case_waiting(world):
    complaint = world.people.mention(COMPLAINT)
    world.settle([Task.LOOK_FOR_CASE])
    (world.folder / "triage.toml").write_text("")
    world.restart()
    assert "Get the collector" in world.card(complaint).buttons
