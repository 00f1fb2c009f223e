"""Jira's issue API, Cloud or Data Center, with its documented limits and failures."""

import base64
import json
import re

from bot.tickets.jira import Jira
from tests.fakes.jira_text import adf_text, wiki_text
from tests.fakes.server import Response
from tests.fakes.tracker import FakeIssue, FakeTracker, Post

TOKEN = "fake-jira-token-0123456789"
EMAIL = "triage@example.com"
PROJECT = "OPS"
CLOUD_ID = "11111111-2222-3333-4444-555555555555"
TEAM_FIELD = {
    "name": "Team",
    "required": True,
    "schema": {"type": "option"},
    "allowedValues": [{"id": "10100", "value": "Platform"}, {"id": "10101", "value": "Payments"}],
}
_JQL = r'project = "(\w+)" AND (created|updated) >= -(\d+)m ORDER BY (created ASC.*|updated DESC)'
_NO_ISSUE = "Issue does not exist or you do not have permission to see it."


class FakeJira(FakeTracker):
    def __init__(self, cloud=True, prefix=""):
        super().__init__()
        self.cloud = cloud
        self.prefix = prefix
        """A context path, or the gateway's `/ex/jira/CLOUD_ID`."""
        self.token = TOKEN
        self.admits_failed_login = True
        """Whether the answer to a bad token has the header that says so."""
        self.permissions = {"BROWSE_PROJECTS", "ADD_COMMENTS", "EDIT_OWN_COMMENTS"}
        self.permissions |= {f"{action}_ISSUES" for action in ("CREATE", "EDIT", "ASSIGN", "TRANSITION")}
        self.issue_types = {"10001": "Bug", "10002": "Task"}
        self.screen = {name: {"required": True} for name in ("project", "issuetype", "summary")}
        self.screen |= {"description": {}, "labels": {}}
        self.transitions = {"11": ("In Progress", "indeterminate"), "31": ("Done", "done")}
        """Each is its name, its status's category, and that status's name if it has another."""
        self.resolutions = {}
        """If there are any, a transition to a done status requires one."""
        self.close_screen = {}
        """More fields on each transition to a done status."""
        self.locked_answer = None
        """If set, a closed issue cannot be edited, and this is the answer's status."""

    def env(self):
        settings = {"JIRA_URL": self.url + self.prefix, "JIRA_PROJECT": PROJECT, "JIRA_API_TOKEN": TOKEN}
        return settings | ({"JIRA_EMAIL": EMAIL} if self.cloud else {})

    def tracker(self, **overrides):
        email = EMAIL if self.cloud else None
        return Jira(**{"url": self.url + self.prefix, "project": PROJECT, "token": TOKEN, "email": email, **overrides})

    def add_issue(self, title, body, labels=()):
        key = f"{PROJECT}-{len(self.issues) + 1}"
        url = f"{self.url}{self.prefix}/browse/{key}"
        to_text = adf_text if self.cloud else wiki_text
        self.issues.append(FakeIssue(key, url, title, body, self.now(), to_text, list(labels)))
        return self.issues[-1]

    def typed(self, text):
        paragraph = {"type": "paragraph", "content": [{"type": "text", "text": text}]}
        return {"type": "doc", "version": 1, "content": [paragraph]} if self.cloud else text

    def routes(self):
        root = f"{self.prefix}/rest/api/{3 if self.cloud else 2}"
        issue = rf"{root}/issue/(\w+-\d+)"
        return [
            ("GET", "/_edge/tenant_info", None, lambda request: Response(200, {"cloudId": CLOUD_ID})),
            ("GET", f"{root}/myself", None, self._myself),
            ("GET", f"{root}/mypermissions", None, self._my_permissions),
            ("GET", f"{root}/user/assignable/search", None, self._assignable),
            ("GET", f"{root}/issue/createmeta/{PROJECT}/issuetypes", None, self._list_issue_types),
            ("GET", rf"{root}/issue/createmeta/{PROJECT}/issuetypes/\d+", None, self._list_screen),
            ("GET", f"{root}/search/jql" if self.cloud else f"{root}/search", _search_operation, self._search),
            ("POST", f"{root}/issue", "create", self._create),
            ("GET", issue, "get", self._on_issue(self._get)),
            ("PUT", issue, _edit_operation, self._on_issue(self._edit, "EDIT_ISSUES")),
            ("GET", f"{issue}/comment", "find", self._on_issue(self._list_comments)),
            ("POST", f"{issue}/comment", "comment", self._on_issue(self._comment, "ADD_COMMENTS")),
            ("GET", rf"{issue}/comment/\d+", "find", self._on_issue(self._on_comment)),
            ("PUT", rf"{issue}/comment/\d+", "rewrite", self._on_issue(self._on_comment, "EDIT_OWN_COMMENTS")),
            ("PUT", f"{issue}/assignee", "assign", self._on_issue(self._assign, "ASSIGN_ISSUES")),
            ("GET", f"{issue}/transitions", None, self._on_issue(self._list_transitions)),
            (
                "POST",
                f"{issue}/transitions",
                self._move_operation,
                self._on_issue(self._transition, "TRANSITION_ISSUES"),
            ),
        ]

    def not_found(self):
        return Response(404, "<html><title>Oops, you've found a dead link.</title></html>")

    def failure(self, fault):
        if fault in ("429", "rate-403"):
            body = {"errorMessages": ["Rate limit exceeded."]}
            return Response(429 if fault == "429" else 403, body, {"Retry-After": self.retry_after})
        if fault == "required-field":
            return _error(400, customfield_10010="Team is required.")
        return Response(503, "<html><title>Service Unavailable</title></html>")

    def turn_away(self, request):
        """A bad token is no error in itself: the request runs as an anonymous visitor's."""

    def handle(self, request):
        response = super().handle(request)
        if self.admits_failed_login and request.headers["Authorization"] and not self._signed_in(request):
            name, value = (
                ("X-Seraph-LoginReason", "AUTHENTICATED_FAILED") if self.cloud else ("X-AUSERNAME", "anonymous")
            )
            response.headers[name] = value
        return response

    def _signed_in(self, request):
        basic = base64.b64encode(f"{EMAIL}:{self.token}".encode()).decode()
        expected = f"Basic {basic}" if self.cloud else f"Bearer {self.token}"
        return not self.token_expired and request.headers["Authorization"] == expected

    def _may(self, request, permission):
        return self._signed_in(request) and permission in self.permissions

    def _on_issue(self, handler, permission="BROWSE_PROJECTS"):
        def handle(request, key):
            issue = self._issue(key)
            if not issue or issue.deleted or not self._may(request, "BROWSE_PROJECTS"):
                return _error(404, _NO_ISSUE)
            if not self._may(request, permission):
                return _error(403, "You do not have permission to do this.")
            if self.locked_answer and not issue.is_open and permission.startswith("EDIT"):
                return _error(self.locked_answer, "The issue is in a non-editable workflow state.")
            return handler(request, issue)

        return handle

    def _myself(self, request):
        if not self._signed_in(request):
            return Response(401, "Client must be authenticated to access this resource.")
        return Response(200, {"accountId" if self.cloud else "name": "triage", "displayName": "Queue Triage"})

    def _my_permissions(self, request):
        if request.query["projectKey"] != PROJECT:
            return _error(404, f"Could not find project with key {request.query['projectKey']}")
        asked = request.query["permissions"].split(",")
        return Response(200, {"permissions": {name: {"havePermission": self._may(request, name)} for name in asked}})

    def _assignable(self, request):
        users = [{"accountId": name, "emailAddress": f"{name}@example.com"} for name in sorted(self.assignable)]
        return Response(200, [user for user in users if user["emailAddress"].startswith(request.query["query"])])

    def _list_issue_types(self, request):
        kinds = [{"id": key, "name": name, "subtask": False} for key, name in self.issue_types.items()]
        return self._page(request, "issueTypes" if self.cloud else "values", kinds)

    def _list_screen(self, request):
        fields = [{"fieldId": key, "name": key, "required": False, **field} for key, field in self.screen.items()]
        return self._page(request, "fields" if self.cloud else "values", fields)

    def _create(self, request):
        fields = request.json["fields"]
        if not self._may(request, "CREATE_ISSUES") or fields.get("project") != {"key": PROJECT}:
            return _error(400, project="valid project is required")
        kind = fields.get("issuetype", {})
        if kind.get("id") not in self.issue_types and kind.get("name") not in self.issue_types.values():
            return _error(400, issuetype="Specify a valid issue type")
        required = [key for key, field in self.screen.items() if field.get("required")]
        missing = {key: f"{self.screen[key].get('name', key)} is required." for key in required if key not in fields}
        if problems := missing | self._field_problems(fields):
            return _error(400, **problems)
        issue = self.add_issue(fields["summary"].strip(), fields["description"], fields.get("labels", []))
        return Response(201, {"id": str(10000 + len(self.issues)), "key": issue.key, "self": issue.url})

    def _field_problems(self, fields):
        hidden = "Field '{}' cannot be set. It is not on the appropriate screen, or unknown."
        problems = {key: hidden.format(key) for key in fields if key not in self.screen}
        summary = fields.get("summary", "unchanged")
        if not 0 < _java_length(summary) < 255 or re.search("[\r\n]", summary):
            problems["summary"] = "Summary must be one line of less than 255 characters."
        if any(" " in label or len(label) > 255 for label in fields.get("labels", [])):
            problems["labels"] = "A label cannot contain spaces or exceed 255 characters."
        if "description" in fields and (problem := self._rich_text_problem(fields["description"])):
            problems["description"] = problem
        return problems

    def _rich_text_problem(self, body):
        if not isinstance(body, dict if self.cloud else str):
            return f"Operation value must be {'an Atlassian Document' if self.cloud else 'a string'}"
        stored = json.dumps(body, ensure_ascii=False, separators=(",", ":")) if self.cloud else body
        if self.cloud and '"text":""' in stored:
            return "INVALID_INPUT"
        if _java_length(stored) > 32_767:
            return "The entered text is too long. It exceeds the allowed limit of 32,767 characters."
        return None

    def _search(self, request):
        query = re.fullmatch(_JQL, request.query["jql"])
        if not query:
            return _error(400, "Error in the JQL Query")
        may_see = query[1] == PROJECT and self._may(request, "BROWSE_PROJECTS")
        issues = self._searchable() if query[2] == "created" else self._latest_changed_first()
        issues = [issue for issue in issues if may_see and getattr(issue, query[2]) >= self.now() - 60 * int(query[3])]
        found = [self._issue_json(issue, request) for issue in issues]
        if not self.cloud:
            return self._page(request, "issues", found)
        start = int(request.query.get("nextPageToken", 0))
        end = start + self._size(request)
        more = {"nextPageToken": str(end)} if end < len(found) else {}
        return Response(200, {"issues": found[start:end], "isLast": not more, **more})

    def _get(self, request, issue):
        return Response(200, self._issue_json(issue, request))

    def _edit(self, request, issue):
        fields = request.json["fields"]
        if problems := self._field_problems(fields):
            return _error(400, **problems)
        self._change(
            issue, title=fields.get("summary", issue.title).strip(), body=fields.get("description", issue.body)
        )
        return Response(204)

    def _comment(self, request, issue):
        if problem := self._rich_text_problem(request.json["body"]):
            return _error(400, comment=problem)
        self._change(issue, posts=[*issue.posts, Post(request.json["body"], self.now())])
        return Response(201, _comment_json(issue.posts[-1]))

    def _on_comment(self, request, issue):
        post = next((post for post in issue.posts if request.path.endswith(f"/{post.id}")), None)
        if not post:
            return _error(404, "Can not find a comment for the id.")
        if request.method == "PUT":
            if problem := self._rich_text_problem(request.json["body"]):
                return _error(400, comment=problem)
            post.body = request.json["body"]
        return Response(200, _comment_json(post))

    def _list_comments(self, request, issue):
        posts = issue.posts[::-1] if request.query.get("orderBy") == "-created" else issue.posts
        return self._page(request, "comments", [_comment_json(post) for post in posts])

    def _assign(self, request, issue):
        account = request.json.get("accountId" if self.cloud else "name")
        if account not in self.assignable:
            return _error(400, assignee=f"User '{account}' cannot be assigned issues.")
        self._change(issue, assignee=account)
        return Response(204)

    def _list_transitions(self, request, issue):
        options = [{"id": key, "name": name} for key, name in self.resolutions.items()]
        screen = self.close_screen | ({"resolution": {"required": True, "allowedValues": options}} if options else {})
        shows_fields = request.query.get("expand") == "transitions.fields"
        transitions = [
            {"id": key, "name": name, "to": {"name": (*status, name)[0], "statusCategory": {"key": category}}}
            | {"fields": screen if shows_fields and category == "done" else {}}
            for key, (name, category, *status) in self.transitions.items()
        ]
        return Response(200, {"transitions": transitions})

    def _transition(self, request, issue):
        status, category, *_ = self.transitions[request.json["transition"]["id"]]
        fields, is_open = request.json.get("fields", {}), category != "done"
        given = fields.get("resolution", {}).values()
        resolution = next((name for key, name in self.resolutions.items() if key in given or name in given), None)
        screen = {} if is_open else self.close_screen | ({"resolution": {}} if self.resolutions else {})
        problems = {key: f"Field '{key}' cannot be set." for key in fields if key not in screen}
        problems |= {key: f"{one['name']} is required." for key, one in screen.items() if one and key not in fields}
        if problems:
            return _error(400, **problems)
        if self.resolutions and not resolution and not is_open:
            return _error(400, resolution="Resolution is required.")
        self._change(issue, is_open=is_open, closed_as=None if is_open else resolution or status)
        return Response(204)

    def _move_operation(self, request):
        _, category, *_ = self.transitions[request.json["transition"]["id"]]
        return "close" if category == "done" else "reopen"

    def _issue_json(self, issue, request):
        status = {"statusCategory": {"key": "new" if issue.is_open else "done"}}
        user = issue.assignee and {
            "accountId" if self.cloud else "name": issue.assignee,
            "displayName": issue.assignee.title(),
            "emailAddress": f"{issue.assignee}@example.com",
        }
        fields = {"summary": issue.title, "status": status, "description": issue.body, "assignee": user}
        fields["issuetype"] = {"id": "10001", "name": "Bug"}
        asked = request.query.get("fields", "").split(",")
        return {"key": issue.key, "fields": {name: value for name, value in fields.items() if name in asked}}

    def _size(self, request):
        return min(int(request.query.get("maxResults", 50)), self.page_size)

    def _page(self, request, name, items):
        start, size = int(request.query.get("startAt", 0)), self._size(request)
        return Response(200, {"startAt": start, "maxResults": size, "total": len(items), name: items[start:][:size]})


def _error(status, *messages, **fields):
    return Response(status, {"errorMessages": list(messages), "errors": fields})


def _java_length(text):
    return len(text.encode("utf-16-le")) // 2


def _search_operation(request):
    return "changes" if "updated" in request.query["jql"] else "find"


def _edit_operation(request):
    return "rewrite" if "description" in request.json["fields"] else "retitle"


def _comment_json(post):
    return {"id": str(post.id), "body": post.body}
