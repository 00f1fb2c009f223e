"""A report joins a ticket only where nothing says that it is another app's or environment's."""

import pytest

from tests import evidence
from tests.fakes.slack import DANA

SHOP = "app: shop\nenv: production\n"


def test_staging_does_not_swallow_production(world):
    staging = world.report(f"on staging\n{evidence.UNDATED_OUTAGE}")
    production = world.report(f"on production\n{evidence.UNDATED_OUTAGE}")
    world.follow_up(staging, evidence.recovery())

    first, second = world.issues
    assert ("staging" in first.title, "production" in second.title) == (True, True)
    assert first.comments[0].startswith("Recovered.")
    assert second.comments == []
    assert world.card(production).text.startswith(":red_circle:")


@pytest.mark.parametrize(
    ("first", "second", "tickets"),
    [
        (evidence.UNDATED_OUTAGE, evidence.UNDATED_OUTAGE, 2),
        (SHOP + evidence.UNDATED_OUTAGE, evidence.UNDATED_OUTAGE, 2),
        (SHOP + evidence.UNDATED_OUTAGE, SHOP + evidence.UNDATED_OUTAGE, 1),
        (evidence.ready_outage(), evidence.ready_outage(), 1),
        (SHOP + evidence.ready_outage(), "app: blog\n" + evidence.ready_outage(), 2),
    ],
    ids=["nothing known", "half known", "both known", "a dated line in common", "another app"],
)
def test_reports_in_two_channels(world, first, second, tickets):
    world.report(first)
    world.report(second, channel="C2", user=DANA)
    assert len(world.issues) == tickets


def test_typed_scope_wins_over_words_evidence_and_settings(start):
    world = start(QUEUE_WORK_OWNER=DANA, toml='[channels.C1]\nenvironment = "qa"')
    logged = "[2026-03-02 12:00:00] staging.ERROR: App\\Jobs\\Export has timed out."
    for text in (evidence.timeout(), logged, f"on production\n{logged}", f"on production\nenv: demo\n{logged}"):
        world.report(text)
    for issue, environment in zip(world.issues, ["qa", "staging", "production", "demo"], strict=True):
        assert environment in issue.title


def test_report_that_turns_out_to_be_of_another_environment_leaves_the_ticket(world):
    world.report(f"env: production\n{evidence.UNDATED_OUTAGE}")
    joined = world.report(evidence.UNDATED_OUTAGE)
    assert len(world.issues) == 1
    world.follow_up(joined, "env: staging")
    assert "staging" in world.issues[1].title
    assert world.issues[1].url in world.card(joined).text
