"""Resolve in Jira, where each project has a workflow of its own."""

import pytest

from bot.tickets.jira.transitions import Workflow
from bot.tickets.tracker import Refused
from tests.fakes.jira import TEAM_FIELD, FakeJira

TEAM = {"customfield_10010": {"id": "10100"}}


@pytest.fixture
def jira():
    with FakeJira() as fake:
        fake.add_issue("Queue outage", None)
        yield fake


def offer(jira, *ways):
    """Each way is a transition's name, or its name and its status's."""
    named = [[way] if isinstance(way, str) else way for way in ways]
    jira.transitions = {str(number): (name, "done", *status) for number, (name, *status) in enumerate(named)}


def resolve(jira, **workflow):
    jira.tracker(workflow=Workflow(**workflow)).close("OPS-1", done=True)
    return jira.issues[0].closed_as


def doctor(jira, **workflow):
    [check] = [one for one in jira.tracker(workflow=Workflow(**workflow)).diagnose() if one.subject == "Jira closing"]
    return check


NOT_DONE = ["Cancel", "Won't Do", "Duplicate", "Abbrechen", "Not done", "Close as duplicate", "Cannot be fixed"]
NOT_DONE += [("Obsolete", "Closed"), ("Abbrechen", "Done"), ("Close", "Abgebrochen")]


@pytest.mark.parametrize("way", NOT_DONE)
def test_resolve_takes_no_way_that_may_mean_not_planned(jira, way):
    offer(jira, way)
    with pytest.raises(Refused, match=r"cannot tell which transition.*JIRA_RESOLVE_TRANSITION"):
        resolve(jira)
    assert jira.issues[0].is_open


@pytest.mark.parametrize("way", [("Done", "Done"), ("Resolve this issue", "Resolved"), ("Close Issue", "Closed")])
def test_resolve_finds_the_clear_way_among_the_others(jira, way):
    offer(jira, *NOT_DONE, way)
    assert resolve(jira) == way[0]


def test_setting_names_the_transition_and_doctor_asks_for_it(jira):
    offer(jira, "Abbrechen", "Fertig")
    assert '"Abbrechen", "Fertig"' in doctor(jira).fix
    assert not doctor(jira, resolve_by=["fertig"]).fix
    assert resolve(jira, resolve_by=["Shipped", "fertig"]) == "Fertig"


def test_unclear_resolution_is_not_guessed(jira):
    jira.resolutions = {"1": "Duplikat", "2": "Behoben"}
    with pytest.raises(Refused, match=r"cannot tell which resolution.*JIRA_CLOSE_FIELDS"):
        resolve(jira)
    assert resolve(jira, close_fields={"resolution": {"name": "Behoben"}}) == "Behoben"


def test_required_field_is_named_by_the_refusal_and_by_doctor_and_filled_from_the_setting(jira):
    jira.close_screen = {"customfield_10010": TEAM_FIELD}
    with pytest.raises(Refused, match=r"Team is required.*JIRA_CLOSE_FIELDS"):
        resolve(jira)
    assert 'JIRA_CLOSE_FIELDS, such as {"customfield_10010": {"id": "10100"}}' in doctor(jira).fix
    assert not doctor(jira, close_fields=TEAM).fix
    assert resolve(jira, close_fields=TEAM | {"on_another_screen": 1}) == "Done"


def test_doctor_says_when_it_has_no_issue_to_try(jira):
    jira.person_closes(jira.issues[0])
    assert doctor(jira).found.startswith("Not checked")
