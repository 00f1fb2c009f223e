"""Closing and reopening, and seeing what people did in the tracker."""

import pytest

from bot.tickets import polling
from bot.tickets.tracker import NotDone, NotSignedIn
from tests.tickets.samples import only_on, writes

HOUR = 3600


@pytest.fixture
def issue(service):
    """Filed two days ago."""
    issue = service.add_issue("Title", None)
    issue.created -= 48 * HOUR
    return issue


def test_closing_as_done_and_reopening_each_happen_once(service, adapter, issue):
    adapter.reopen(issue.key)
    adapter.close(issue.key, done=True)
    adapter.close(issue.key)
    assert issue.closed_as in ("completed", "Done")
    adapter.reopen(issue.key)
    adapter.reopen(issue.key)
    assert issue.is_open
    assert len(writes(service)) == 2


@only_on("cloud", "data-center")
def test_jira_closes_and_reopens_by_the_best_names_on_offer(service, adapter, issue):
    service.transitions = {"1": ("Cancelled", "done"), "2": ("Closed", "done"), "3": ("In Progress", "indeterminate")}
    service.transitions["4"] = ("Reopened", "new")
    service.resolutions = {"1": "Won't Fix", "2": "Duplicate", "3": "Fixed"}
    adapter.close(issue.key, done=True)
    assert issue.closed_as == "Fixed"
    adapter.reopen(issue.key)
    assert [request.json["transition"]["id"] for request in writes(service)] == ["2", "4"]


def test_each_change_by_a_person_is_seen(service, adapter, issue):
    changes = adapter.changes(None)
    assert changes.issues == []
    for act, state in [
        (service.person_closes, (False, None)),
        (service.person_reopens, (True, None)),
        (lambda issue: service.person_assigns(issue, "lee"), (True, "lee")),
    ]:
        act(issue)
        changes = adapter.changes(changes.cursor)
        assert [(seen.is_open, seen.assignee) for seen in changes.issues] == [state]
    [seen] = changes.issues
    assert seen.assignee_name.lower() == "lee"


@pytest.mark.parametrize("cursor", [None, "not a cursor"])
def test_the_first_poll_reads_every_page_of_the_last_day(service, adapter, issue, cursor):
    service.page_size = 2
    recent = [service.add_issue("Title", None) for _ in range(5)]
    recent[0].created -= 20 * HOUR
    assert {seen.key for seen in adapter.changes(cursor).issues} == {each.key for each in recent}


def test_a_quiet_poll_is_one_request(service, adapter, issue):
    service.page_size = 2
    for _ in range(9):
        service.add_issue("Title", None).created -= 2 * HOUR
    cursor = adapter.changes(None).cursor
    service.requests.clear()
    for _ in range(3):
        changes = service.tracker().changes(cursor)
        assert changes.issues == []
        cursor = changes.cursor
    assert service.request_count() == 3


@only_on("github")
def test_a_quiet_poll_is_conditional(service, adapter):
    service.add_issue("Just changed", None)
    cursor = adapter.changes(None).cursor
    assert adapter.changes(cursor).issues == []
    assert service.requests[-1].headers["If-None-Match"]


def test_a_change_that_the_list_shows_late_is_not_missed(service, adapter, issue):
    service.add_issue("Another", None).created -= HOUR
    service.search_lag = 100
    service.person_closes(issue)
    issue.edited -= 90
    changes = adapter.changes(None)
    assert issue.key not in [seen.key for seen in changes.issues]
    service.search_lag = 0
    assert [seen.key for seen in adapter.changes(changes.cursor).issues] == [issue.key]


@only_on("cloud", "data-center")
def test_the_cursor_waits_while_jira_shows_nothing(service, adapter, issue):
    service.person_closes(issue)
    issue.edited -= HOUR
    service.permissions.remove("BROWSE_PROJECTS")
    cursor = adapter.changes(None).cursor
    service.permissions.add("BROWSE_PROJECTS")
    assert [seen.key for seen in adapter.changes(cursor).issues] == [issue.key]


def test_too_many_changes_are_cut_short_and_say_so(service, adapter, monkeypatch):
    monkeypatch.setattr(polling, "MOST_CHANGES", 3)
    service.page_size = 1
    for _ in range(9):
        service.add_issue("Title", None)
    assert adapter.changes(None).is_partial
    assert service.request_count("changes") == 3


def test_a_poll_that_fails_raises(service, adapter):
    service.fail("changes", "5xx-before", times=3)
    with pytest.raises(NotDone):
        adapter.changes(None)
    service.token_expired = True
    with pytest.raises(NotSignedIn):
        adapter.changes(None)


@pytest.mark.parametrize(
    "state",
    [
        {"token_expired": True, "admits_failed_login": False},
        {"issues_permission": "read", "permissions": {"BROWSE_PROJECTS"}},
        {"has_access": False, "permissions": set()},
    ],
)
def test_a_token_that_lacks_the_right_is_not_signed_in(service, adapter, state):
    vars(service).update(state)
    with pytest.raises(NotSignedIn):
        adapter.create("Title", "Body", "m1")


@only_on("github")
def test_a_close_and_a_reopening_within_one_second_are_listed(service, adapter):
    issue = service.add_issue("Title", None)
    service.now = lambda: issue.created
    cursor = adapter.changes(None).cursor
    service.person_closes(issue)
    service.person_reopens(issue)
    assert [one.key for one in adapter.changes(cursor).issues] == [issue.key]
