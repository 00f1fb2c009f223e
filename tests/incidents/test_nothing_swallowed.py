"""Reports that once joined the wrong ticket, or opened none. On the test's clock."""

import pytest

from tests import evidence
from tests.fakes.slack import DANA, GUEST
from tests.world import EVERY_CASE, Inline

DEAD = "the workers are dead"


@pytest.fixture
def world(inline):
    return inline(QUEUE_WORK_OWNER=DANA, toml="[channels.C1]\nwatch = true")


@pytest.mark.parametrize("order", [("staging workers are dead", DEAD), (DEAD, "staging workers are dead")])
def test_report_of_no_environment_and_one_of_staging_stay_apart(world, order):
    reports = {words: world.report(f"{words}\n{evidence.UNDATED_OUTAGE}") for words in order}
    assert all(DANA in world.notices(report)[0].pinged for report in reports.values())
    world.press(reports["staging workers are dead"], "Resolve")
    assert {("staging" in issue.title, issue.is_open) for issue in world.issues} == {(True, False), (False, True)}


def test_dated_line_in_common_joins_them_all_the_same(world):
    world.report(f"on staging\n{evidence.ready_outage()}")
    world.report(evidence.ready_outage())
    assert len(world.issues) == 1


def test_production_outage_on_a_ticket_of_no_environment_is_worse(world):
    world.report(evidence.UNDATED_OUTAGE)
    production = world.report(f"on production\n{evidence.UNDATED_OUTAGE}")
    [issue] = world.issues
    assert "[production]" in issue.title
    assert DANA in world.notices(production)[0].pinged


def test_naming_staging_afterwards_does_not_rename_a_shared_ticket(world):
    world.report(evidence.ready_outage())
    second = world.report(evidence.ready_outage(at="2026-03-02 12"))
    world.follow_up(second, "env: staging")
    assert ["staging" in issue.title for issue in world.issues] == [False, True]


def test_each_queues_backlog_has_its_own_ticket(world):
    for queue in ("reports", "payments", "reports"):
        wait = f'The "{queue}" queue on the "redis" connection has a wait time of 912 seconds.'
        world.people.webhook(text=f"Oh no! Something needs your attention.\nLong Wait Detected\n[Shop] {wait}")
        world.wait(2 * 86400)
    assert [issue.title.split()[-2] for issue in world.issues] == ["reports", "payments"]


@pytest.mark.parametrize(
    "reply",
    ["env: staging", "app: blog", "it is on staging", "[2026-03-02 11:41:00] staging.ERROR: Job has timed out."],
)
def test_another_organisation_changes_no_scope(world, reply):
    report = world.report(evidence.ready_outage())
    title = world.issues[0].title
    world.follow_up(report, reply, user=GUEST)
    assert [issue.title for issue in world.issues] == [title]


@pytest.mark.parametrize("typed", [f"owner: <@{DANA}>", f"owner=<@{DANA}>", "owner: dana"])
def test_owner_in_the_middle_of_a_line(inline, typed):
    world = inline()
    world.report(f"{DEAD}, {typed} JOB_TIMEOUT=none WORKER_TIMEOUT=60\n{evidence.outage()}")
    assert "QUEUE_WORK_OWNER=dana" in world.issues[0].text


def test_overruling_as_no_incident_files_nothing_until_there_is_new_trouble(world):
    report = world.report(evidence.kill())
    world.press(report, "Overrule", DANA)
    world.people.submit(world.form(), DANA, action="cause", cause="NO_WORKER_INCIDENT", reason="I killed it myself")
    assert world.issues == []
    world.follow_up(report, evidence.ready_outage())
    assert "pool down" in world.issues[0].title


def test_a_monitors_word_reaches_the_owner(world):
    check = {"title": "Horizon", "text": "Horizon is not running."}
    alert = world.people.webhook(text="Some of the health checks on Shop have failed.", attachments=[check])
    [ping] = world.notices(alert)
    assert ping.pinged == {DANA}
    assert all("The monitor says: “Horizon is not running.”" in one.text[:80] for one in (ping, world.card(alert)))


def test_work_at_risk_opens_a_ticket_that_it_leads(world):
    error = 'UnexpectedValueException: The stream or file "/srv/app/storage/logs/laravel.log" could not be opened'
    world.report(f"{evidence.status()}\n{error} in append mode: Failed to open stream: Permission denied")
    assert world.issues[0].title.startswith("The log cannot be written")


def test_a_thousand_alerts_in_twenty_minutes_cost_few_calls(tmp_path):
    """Without TEST_EVERY_CASE=1, the first three minutes of them."""
    alerts, most_calls, most_edits = (1000, 200, 100) if EVERY_CASE else (150, 70, 45)
    with Inline(tmp_path, QUEUE_WORK_OWNER=DANA, toml="[channels.C1]\nwatch = true") as world:
        world.start_recurring_work()
        for _ in range(alerts):
            world.people.webhook(text="[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\Export has timed out.")
            world.wait(1.2)
        world.wait(180, step=60)
        [issue] = world.issues
        assert f"{alerts} reports" in issue.comments[0]
        edits = sum("chat.update" in str(call) for call in world.slack.calls)
        print(f"tracker calls: {world.tracker.request_count()}, chat.update: {edits}")
        assert world.tracker.request_count() < most_calls
        assert edits < most_edits
