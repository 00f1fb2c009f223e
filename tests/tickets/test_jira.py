import json
import re

import pytest

from bot.tickets.jira import Jira
from bot.tickets.jira.editions import gateway_for
from bot.tickets.tracker import NotDone, Refused
from tests.fakes.jira import CLOUD_ID, TEAM_FIELD, FakeJira
from tests.fakes.server import Response
from tests.tickets.samples import now, only_on, writes


@pytest.fixture(params=["cloud", "data-center"])
def service(request):
    with FakeJira() if request.param == "cloud" else FakeJira(cloud=False, prefix="/jira") as fake:
        yield fake


@pytest.fixture
def gateway():
    with FakeJira(prefix=f"/ex/jira/{CLOUD_ID}") as fake:
        yield fake


@pytest.mark.parametrize(
    ("url", "target"),
    [
        ("https://Acme.atlassian.net/jira/software/projects/OPS/boards/1", "jira:acme.atlassian.net/OPS"),
        ("https://example.com/jira/", "jira:example.com/jira/OPS"),
        ("https://example.com/jira/browse/OPS-1", "jira:example.com/jira/OPS"),
        ("https://secure/rest/api/2", "jira:secure/OPS"),
    ],
)
def test_any_page_of_a_site_names_one_target(url, target):
    assert Jira(url=url, project="ops", token="unused").target == target


def test_only_atlassians_own_sites_have_a_gateway():
    assert gateway_for("https://acme.atlassian.net") == "https://api.atlassian.com"
    others = ["https://jira.example.com", "https://acme.atlassian.net.example.com", "http://acme.atlassian.net"]
    assert [gateway_for(site) for site in others] == [None] * 3


@only_on("cloud")
class TestScopedTokens:
    def test_one_moves_to_the_gateway_and_links_stay_on_the_site(self, service, gateway):
        service.token = "a classic token"
        adapter = service.tracker(gateway_url=gateway.url)
        issue = adapter.create("Title", "Body", "m1")
        assert adapter.find("m1", now()) == [issue]
        assert issue.url == f"{service.url}/browse/{gateway.issues[0].key}"
        assert [request.path for request in service.requests] == ["/rest/api/3/myself", "/_edge/tenant_info"]
        assert service.requests[1].headers["Authorization"] is None

    def test_a_classic_token_stays_on_the_site(self, service, gateway):
        service.tracker(gateway_url=gateway.url).create("Title", "Body", "m1")
        assert (len(service.issues), gateway.requests) == (1, [])

    def test_a_failed_detection_is_not_remembered(self, service, gateway):
        service.token_expired = gateway.token_expired = True
        adapter = service.tracker(gateway_url=gateway.url)
        assert "read:jira-user" in adapter.diagnose()[0].fix
        service.token_expired = False
        assert adapter.create("Title", "Body", "m1").key == service.issues[0].key

    def test_the_api_url_overrides_detection(self, service, gateway):
        issue = service.tracker(api_url=gateway.url + gateway.prefix).create("Title", "Body", "m1")
        assert issue.url == f"{service.url}/browse/{gateway.issues[0].key}"
        assert service.requests == []


@pytest.mark.parametrize("state", [{"token_expired": True, "admits_failed_login": False}, {"permissions": set()}])
def test_seeing_nothing_is_not_absence(service, adapter, state):
    key = adapter.create("Title", "Body", "m1").key
    vars(service).update(state)
    with pytest.raises(Refused):
        adapter.find("m1", now())
    with pytest.raises(Refused):
        adapter.get(key)
    with pytest.raises(Refused):
        adapter.has_comment(key, "m2", now())


def test_an_issue_that_was_created_anonymously_still_counts(service, adapter):
    service.handle = lambda request: Response(201, {"key": "OPS-7"}, {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"})
    assert adapter.create("Title", "Body", "m1").key == "OPS-7"


def test_a_search_that_stops_short_raises(service, adapter):
    service.handle = lambda request: Response(200, {"issues": [], "isLast": False, "total": 3})
    with pytest.raises(NotDone, match="part of a list"):
        adapter.find("m1", now())


@pytest.mark.parametrize(
    "header", [{"X-RateLimit-Reset": "2030-01-01T10:02Z"}, {"Retry-After": "Tue, 01 Jan 2030 10:02:00 GMT"}]
)
def test_a_rate_limit_may_end_at_a_time_on_jiras_clock(service, adapter, header):
    service.handle = lambda request: Response(429, None, {"Date": "Tue, 01 Jan 2030 10:00:00 GMT", **header})
    with pytest.raises(NotDone) as raised:
        adapter.get("OPS-1")
    assert raised.value.retry_after == 120


def test_issue_type_labels_and_fields_are_settable(service):
    service.screen["customfield_10010"] = TEAM_FIELD
    fields = {"customfield_10010": {"id": "10100"}, "summary": "Not this"}
    service.tracker(issue_type="10002", labels=["on call"], fields=fields).create("Title", "Body", "m1")
    sent = writes(service)[0].json["fields"]
    assert (sent["issuetype"], sent["labels"], sent["summary"]) == ({"id": "10002"}, ["on-call"], "Title")
    assert sent["customfield_10010"] == {"id": "10100"}


def test_labels_that_are_not_on_the_screen_are_left_out(service):
    del service.screen["labels"]
    service.tracker(labels=["queue"]).create("Title", "Body", "m1")
    assert [issue.labels for issue in service.issues] == [[]]


@only_on("cloud")
def test_an_owner_may_be_given_by_exact_email(service, adapter):
    key = adapter.create("Title", "Body", "m1").key
    with pytest.raises(Refused, match="account id"):
        adapter.assign(key, "dana@example.co")
    adapter.assign(key, "dana@example.com")
    assert service.issues[0].assignee == "dana"


@pytest.mark.parametrize(
    ("state", "closed_as"),
    [
        ({}, "Done"),
        ({"transitions": {"31": ("Done", "done"), "41": ("Cancelled", "done")}}, "Cancelled"),
        ({"resolutions": {"1": "Fixed", "2": "Won't Do"}}, "Won't Do"),
    ],
)
def test_closing_prefers_not_done_and_happens_once(service, adapter, state, closed_as):
    vars(service).update(state)
    key = adapter.create("Title", "Body", "m1").key
    adapter.close(key)
    adapter.close(key)
    assert service.issues[0].closed_as == closed_as
    assert len(writes(service)) == 2


def test_closing_without_a_done_transition_is_refused(service, adapter):
    del service.transitions["31"]
    with pytest.raises(Refused, match="no transition"):
        adapter.close(adapter.create("Title", "Body", "m1").key)


def test_doctor_passes_and_only_reads(service):
    service.page_size = 1
    assert [check.fix for check in service.tracker(issue_type="Task", labels=["queue"]).diagnose()] == [None] * 5
    assert writes(service) == []


@pytest.mark.parametrize(
    ("state", "settings", "fix"),
    [
        ({"token_expired": True}, {}, "JIRA_API_TOKEN"),
        ({}, {"project": "NOPE"}, "JIRA_PROJECT"),
        ({"permissions": {"BROWSE_PROJECTS"}}, {}, "Create Issues, Add Comments"),
        ({}, {"issue_type": "Incident"}, "one of: Bug, Task"),
        ({}, {"fields": {"customfield_1": 1}}, "out of JIRA_FIELDS"),
        ({"screen": {"description": {}}}, {"labels": ["queue"]}, "out of JIRA_LABELS"),
        ({"screen": {"summary": {}}}, {}, "Add it to the screen"),
        ({"prefix": "/moved"}, {}, "JIRA_URL"),
    ],
)
def test_doctor_names_the_fix(service, state, settings, fix):
    adapter = service.tracker(**settings)
    vars(service).update(state)
    [failed] = [check for check in adapter.diagnose() if check.fix]
    assert fix in failed.fix


def test_doctors_fix_for_a_required_field_works(service, adapter):
    service.screen["customfield_10010"] = TEAM_FIELD
    with pytest.raises(Refused, match="Team is required"):
        adapter.create("Title", "Body", "m1")
    [failed] = [check for check in adapter.diagnose() if check.fix]
    assert "10101 (Payments)" in failed.fix

    mended = service.tracker(fields=json.loads(re.search(r"\{.*\}", failed.fix)[0]))
    assert not any(check.fix for check in mended.diagnose())
    assert mended.create("Title", "Body", "m1").is_open
