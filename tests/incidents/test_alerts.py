"""Watched channels."""

import json
import re
import time
from pathlib import Path

import pytest

from bot.cases.record import Judge
from tests import evidence
from tests.fakes import slack_shapes as shapes
from tests.fakes.slack import BOT, DANA, SAM, TEAM
from tests.world import EVERY_CASE, Inline

TOOLS = json.loads(Path(__file__).with_name("alerts.json").read_text())
WATCHED = '[channels.C1]\nwatch = true\napp = "shop"\nenvironment = "production"'
TIMEOUT = ("Illuminate\\Queue\\TimeoutExceededException", "App\\Jobs\\ExportOrders has timed out.", "artisan")


@pytest.fixture
def world(tmp_path):
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA, toml=WATCHED) as world:
        yield world


def cards(world):
    world.settle()
    return [one for one in world.slack.messages if one.slot == "card"]


@pytest.mark.parametrize(
    ("post", "content", "verdict"),
    [
        ("webhook", shapes.laravel_timeout(), "JOB_TIMEOUT_SEEN"),
        ("webhook", shapes.horizon_long_wait(), "QUEUE_BACKLOG"),
        ("alert", shapes.sentry_issue(*TIMEOUT), "JOB_TIMEOUT_SEEN"),
    ],
    ids=["Laravel", "Horizon", "Sentry"],
)
def test_alert_becomes_a_ticket_with_no_person(world, post, content, verdict):
    alert = getattr(world.people, post)(**content)
    [issue] = world.issues
    assert verdict in world.card(alert).text
    assert "production" in issue.title
    assert [notice.pinged for notice in world.notices(alert)] == [{DANA}]


def test_storm_makes_one_ticket_and_one_card(world):
    for _ in range(60):
        world.people.webhook(**shapes.laravel_timeout())
        world.settle()
    world.wait(120, step=60)
    [issue] = world.issues
    assert len(cards(world)) == 1
    assert "60 reports" in issue.comments[-1]
    assert len(issue.comments) == 1


def test_other_alerts_and_the_bots_own_messages_get_silence(world):
    world.people.webhook(**shapes.laravel_log("Undefined variable $cart", "ErrorException", trace=shapes.WEB_FRAMES))
    world.people.webhook(text="Deployed shop to production")
    world.people.webhook("C2", **shapes.laravel_timeout())
    world.people.say(evidence.outage())
    assert cards(world) == []

    world.people.command(evidence.ready_outage())
    world.settle()
    before = list(world.slack.messages)
    for own in before:
        if own.raw.get("user") == BOT:
            world.people.announce(own)
    world.settle()
    assert world.slack.messages == before


def test_bot_that_mentions_it_is_triaged_anywhere(world):
    alert = world.people.alert("C2", text=f"<@{BOT}> {evidence.timeout()}")
    assert "JOB_TIMEOUT_THEN_DEFAULT_KILL" in world.card(alert).text


def test_repeats_get_one_card_an_hour(inline):
    world = inline(QUEUE_WORK_OWNER=DANA, toml=WATCHED)
    for _ in range(5):
        world.people.webhook(**shapes.laravel_timeout())
        world.wait(25 * 60)
    [issue] = world.issues
    assert len(cards(world)) == 2
    assert "5 reports" in issue.comments[-1]


def test_repeats_that_come_before_the_ticket_are_counted_on_it(inline):
    world = inline(QUEUE_WORK_OWNER=DANA, toml=WATCHED)
    for _ in range(30):
        world.people.webhook(**shapes.laravel_timeout())
    [issue] = world.issues
    [count] = issue.comments
    assert "30 reports" in count


def test_repeats_that_come_while_the_owner_is_asked_for_are_counted(inline):
    world = inline(toml=WATCHED)
    first = world.people.webhook(**shapes.laravel_timeout())
    for _ in range(3):
        world.wait(60)
        world.people.webhook(**shapes.laravel_timeout())
    assert world.issues == []
    world.follow_up(first, f"QUEUE_WORK_OWNER=<@{DANA}>")
    [issue] = world.issues
    [count] = issue.comments
    assert "4 reports" in count


def test_storm_that_never_pauses_does_not_hold_the_ticket_back(inline, monkeypatch):
    world = inline(QUEUE_WORK_OWNER=DANA, toml=WATCHED)
    assess, sent_before_the_ticket = Judge.assess, []

    def assess_while_another_alert_comes(*arguments, **options):
        if not world.tracker.issues and len(sent_before_the_ticket) < 100:
            sent_before_the_ticket.append(world.people.webhook(**shapes.laravel_timeout()))
        return assess(*arguments, **options)

    monkeypatch.setattr(Judge, "assess", assess_while_another_alert_comes)
    world.people.webhook(**shapes.laravel_timeout())
    [issue] = world.issues
    assert len(sent_before_the_ticket) < 25
    assert f"{len(sent_before_the_ticket) + 1} reports" in issue.comments[-1]


@pytest.fixture
def watched(tmp_path):
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA, toml="[channels.C1]\nwatch = true") as world:
        yield world


@pytest.mark.parametrize("alert", TOOLS, ids=[alert["name"] for alert in TOOLS])
def test_other_tools_messages_get_a_case_or_silence(watched, alert):
    watched.people.webhook(**alert["message"])
    found = cards(watched)
    assert len(found) == (alert["expect"] == "case")
    thread = " ".join(one.text for one in watched.slack.messages if one.slot)
    assert re.search(alert.get("says", ""), thread)


@pytest.mark.parametrize(
    "title", ["[FIRING:1] KubeNodeNotReady (worker-3 production)", "[FIRING:1] HighCpu (queue-worker production)"]
)
def test_a_monitors_alert_that_only_names_a_worker_gets_silence(watched, title):
    watched.people.webhook(attachments=[{"title": title}])
    assert cards(watched) == []


def test_a_workers_database_error_is_known_without_its_frames(watched):
    frame = "/home/forge/shop.example.com/releases/20260314100000/vendor/laravel/framework/src/Illuminate/Database/"
    query = (
        "select * from `jobs` where `queue` = default and ((`reserved_at` is null and `available_at` <= 1773482400))"
    )
    for sql in ("select * from `users` where `id` = 4", query):
        assert cards(watched) == []
        error = f"SQLSTATE[HY000] [2002] Connection refused (Connection: mysql, SQL: {sql})"
        trace = [f"{frame}Connection.php:825"] * 14 + shapes.WORKER_FRAMES
        watched.people.webhook(**shapes.laravel_log(error, "Illuminate\\Database\\QueryException", trace=trace))
    assert len(cards(watched)) == 1


def test_a_persons_post_through_an_app_is_that_persons(watched):
    watched.people.say(evidence.outage(), bot_id="B9")
    assert cards(watched) == []
    report = watched.report(evidence.ready_outage(), bot_id="B9", user=SAM)
    assert "Ticket filed" in watched.card(report).text


def test_an_edit_of_an_alert_that_was_never_seen_opens_nothing(watched):
    old = watched.slack.store("C1", {"user": "UALERTS1", "bot_id": "B2", **shapes.sentry_issue(*TIMEOUT)})
    watched.people.edit(old, old.raw["text"])
    assert (cards(watched), watched.issues) == ([], [])


@pytest.mark.parametrize(
    ("sender", "tickets"),
    [({"team": "T9"}, 0), ({"bot_profile": {"team_id": "T9"}}, 0), ({}, 0), ({"team": TEAM}, 1)],
    ids=["theirs", "their app", "unknown", "ours"],
)
def test_only_our_own_webhook_opens_tickets_in_a_shared_channel(watched, sender, tickets):
    watched.slack.shared.add("C1")
    watched.people.webhook(**shapes.laravel_timeout(), **sender)
    assert (len(cards(watched)), len(watched.issues)) == (1, tickets)


def test_what_is_new_in_a_storm_is_read(watched):
    fatal = "mail-worker:mail-worker_0{}   FATAL   Exited too quickly (process log may have details)"
    running = "mail-worker:mail-worker_01   RUNNING   pid 4410, uptime 0:{}:09"
    for minute in range(10, 40):
        watched.people.webhook(text=f"{fatal.format(0)}\n{running.format(minute)}")
    assert "pool degraded" in cards(watched)[0].text
    assert watched.stored().count("uptime 0:3") < 5
    watched.people.webhook(text=f"{fatal.format(0)}\n{fatal.format(1)}")
    assert "pool down" in cards(watched)[-1].text


def test_each_queues_long_wait_gets_its_own_ticket(watched):
    for seconds in range(300, 330):
        watched.people.webhook(**shapes.horizon_long_wait("reports", seconds=seconds))
    watched.people.webhook(**shapes.horizon_long_wait("payments"))
    assert ["payments" in issue.title for issue in watched.issues] == [False, True]


def test_timeouts_after_a_withdrawal_are_read(watched):
    first = watched.people.webhook(**shapes.laravel_timeout(at=time.time() - 600))
    for second in range(25):
        watched.people.webhook(**shapes.laravel_timeout(at=time.time() - 500 + second))
    watched.press(first, "Overrule", DANA)
    watched.people.submit(watched.form(), DANA, action="withdraw", reason="a test")
    watched.settle()
    watched.people.webhook(**shapes.laravel_timeout())
    assert len(watched.issues) == 2


def test_an_alert_a_second_costs_a_few_calls_a_minute(watched):
    watched.start_recurring_work()
    for _minute in range(3 if EVERY_CASE else 2):
        before = len(watched.tracker.requests), len(watched.slack.requests)
        for _ in range(60):
            watched.people.webhook(**shapes.laravel_timeout())
            watched.wait(1)
    assert len(watched.tracker.requests) - before[0] < 10
    assert len(watched.slack.requests) - before[1] < 10


def test_deleted_text_leaves_home(watched):
    report = watched.report(evidence.timeout(job="PlantedName"))
    watched.people.open_home(SAM)
    watched.settle()
    assert "PlantedName" in watched.slack.homes[SAM]
    watched.people.delete(report)
    watched.wait(5)
    assert "PlantedName" not in watched.slack.homes[SAM]
