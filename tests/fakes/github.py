"""GitHub's issues API, with its documented limits and failures."""

import html
import re
import zlib
from datetime import UTC, datetime
from functools import cache
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from markdown_it import MarkdownIt

from bot.tickets.github import GitHub
from tests.fakes.server import Response
from tests.fakes.tracker import FakeIssue, FakeTracker, Post

TOKEN = "fake-github-token-0123456789"
REPOSITORY = "acme/shop"
APP_ID = "4242"


@cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def as_pem(key):
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


class FakeGitHub(FakeTracker):
    def __init__(self, prefix=""):
        super().__init__()
        self.prefix = prefix
        """`/api/v3` on Enterprise Server."""
        self.token = TOKEN
        self.repository = {"full_name": REPOSITORY, "private": True, "has_issues": True, "archived": False}
        self.issues_permission = "write"
        self.has_access = True
        self.can_push = True
        self.renamed = False
        self.scopes = None
        """A classic token's scopes, or None for a fine-grained token."""
        self.app_installed = True
        self.app_suspended = False
        self.app_tokens = {}
        """Each installation token that is still good, with the Issues permission that it was minted with."""
        self.app_token_seconds = 3600

    def env(self):
        return {"GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_API_URL": self.url + self.prefix}

    def app_env(self):
        return self.env() | {"GITHUB_TOKEN": "", "GITHUB_APP_ID": APP_ID, "GITHUB_APP_PRIVATE_KEY": as_pem(app_key())}

    def tracker(self, **overrides):
        return GitHub(**{"token": TOKEN, "repository": REPOSITORY, "api_url": self.url + self.prefix, **overrides})

    def add_issue(self, title, body, labels=()):
        key = str(len(self.issues) + 1)
        url = f"{self.url}/{REPOSITORY}/issues/{key}"
        self.issues.append(FakeIssue(key, url, title, body, self.now(), _rendered_text, list(labels)))
        return self.issues[-1]

    def routes(self):
        root = f"{self.prefix}/(?:repos/{REPOSITORY}|repositories/1000)"
        return [
            ("GET", root, None, self._get_repository),
            ("GET", f"{root}/installation", None, self._get_installation),
            ("POST", f"{self.prefix}/app/installations/77/access_tokens", None, self._mint_token),
            ("GET", f"{root}/issues", _list_operation, self._list),
            ("POST", f"{root}/issues", "create", self._create),
            ("GET", rf"{root}/issues/(\d+)", "get", self._on_issue(self._get)),
            ("PATCH", rf"{root}/issues/(\d+)", _edit_operation, self._on_issue(self._edit)),
            ("GET", rf"{root}/issues/(\d+)/comments", "find", self._on_issue(self._list_comments)),
            ("POST", rf"{root}/issues/(\d+)/comments", "comment", self._on_issue(self._comment)),
            ("GET", rf"{root}/issues/comments/(\d+)", "find", self._on_comment),
            ("PATCH", rf"{root}/issues/comments/(\d+)", "rewrite", self._on_comment),
            ("POST", rf"{root}/issues/(\d+)/assignees", "assign", self._on_issue(self._assign)),
        ]

    def not_found(self):
        return Response(404, {"message": "Not Found"})

    def failure(self, fault):
        if fault == "429":
            message = "You have exceeded a secondary rate limit."
            return Response(429, {"message": message}, {"Retry-After": self.retry_after})
        if fault == "rate-403":
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(self.now() + self.retry_after)}
            return Response(403, {"message": "API rate limit exceeded for user ID 1."}, headers)
        if fault == "required-field":
            return _invalid("title", "missing_field")
        return Response(502, "<html><title>Unicorn!</title></html>")

    def turn_away(self, request):
        if not request.headers["User-Agent"]:
            return Response(403, "Request forbidden by administrative rules.")
        if request.headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
            return Response(400, {"message": "Bad Request"})
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if "/installation" in request.path:
            return None if self._is_apps_jwt(bearer) else Response(401, {"message": "A JWT could not be decoded"})
        if self.token_expired or bearer not in (self.token, *self.app_tokens):
            return Response(401, {"message": "Bad credentials"})
        if not self.has_access:
            return self.not_found()
        if self.renamed and "/repos/" in request.path:
            location = f"{self._address_by_id(request)}?{urlencode(request.query)}".rstrip("?")
            return Response(301 if request.method == "GET" else 307, {"message": "Moved"}, {"Location": location})
        needed = "read" if request.method == "GET" else "write"
        if "/issues" in request.path and self.app_tokens.get(bearer, self.issues_permission) not in (needed, "write"):
            message = "Resource not accessible by personal access token"
            return Response(403, {"message": message}, {"X-Accepted-GitHub-Permissions": f"issues={needed}"})
        return None

    def _is_apps_jwt(self, bearer):
        try:
            claims = jwt.decode(bearer, app_key().public_key(), ["RS256"], issuer=APP_ID)
        except jwt.InvalidTokenError:
            return False
        return claims["iat"] <= self.now() < claims["exp"] <= self.now() + 600

    def _get_installation(self, request):
        installation = {"id": 77, "app_slug": "acme-triage", "permissions": {"issues": self.issues_permission}}
        installation["suspended_at"] = _stamp(self.now()) if self.app_suspended else None
        return Response(200, installation) if self.app_installed else self.not_found()

    def _mint_token(self, request):
        if self.app_suspended:
            return Response(403, {"message": "This installation has been suspended"})
        token = f"fake-installation-token-{len(self.requests)}"
        self.app_tokens[token] = self.issues_permission
        return Response(201, {"token": token, "expires_at": _stamp(self.now() + self.app_token_seconds)})

    def _address_by_id(self, request):
        return self.url + request.path.replace(f"repos/{REPOSITORY}", "repositories/1000")

    def _on_issue(self, handler):
        def handle(request, key):
            issue = self._issue(key)
            if not issue:
                return self.not_found()
            return Response(410, {"message": "This issue was deleted"}) if issue.deleted else handler(request, issue)

        return handle

    def _get_repository(self, request):
        headers = {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
        return Response(200, {**self.repository, "permissions": {"pull": True, "push": self.can_push}}, headers)

    def _create(self, request):
        sent = request.json
        if not self.repository["has_issues"]:
            return Response(410, {"message": "Issues are disabled for this repo"})
        if problem := _check_text({"title": "", **sent}):
            return problem
        labels = sent.get("labels", []) if self.can_push else []
        if any(len(label) > 50 for label in labels):
            return _invalid("name", "invalid", resource="Label")
        return Response(201, _issue_json(self.add_issue(sent["title"].strip(), sent.get("body"), labels)))

    def _list(self, request):
        state = request.query.get("state", "open")
        issues = self._latest_changed_first() if request.query.get("sort") == "updated" else self._searchable()[::-1]
        issues = [issue for issue in issues if state in ("all", _state(issue))]
        page = self._page(request, issues[::-1] if request.query.get("direction") == "asc" else issues, _issue_json)
        etag = f'W/"{zlib.crc32(repr((request.query, page.body)).encode()):x}"'
        if request.headers["If-None-Match"] == etag:
            return Response(304, None, {"ETag": etag})
        return Response(200, page.body, {**page.headers, "ETag": etag})

    def _get(self, request, issue):
        return Response(200, _issue_json(issue))

    def _edit(self, request, issue):
        sent = request.json
        if problem := _check_text(sent):
            return problem
        self._change(issue, title=sent.get("title", issue.title).strip(), body=sent.get("body", issue.body))
        if "state" in sent:
            issue.was_reopened |= sent["state"] == "open" and not issue.is_open
            issue.is_open = sent["state"] == "open"
            issue.closed_as = None if issue.is_open else sent.get("state_reason")
        return Response(200, _issue_json(issue))

    def _comment(self, request, issue):
        if problem := _check_text(request.json):
            return problem
        self._change(issue, posts=[*issue.posts, Post(request.json["body"], self.now())])
        return Response(201, _comment_json(issue.posts[-1]))

    def _on_comment(self, request, number):
        posts = (post for issue in self.issues if not issue.deleted for post in issue.posts)
        post = next((post for post in posts if post.id == int(number)), None)
        if not post:
            return self.not_found()
        if request.method == "PATCH":
            if problem := _check_text(request.json):
                return problem
            post.body = request.json["body"]
        return Response(200, _comment_json(post))

    def _list_comments(self, request, issue):
        return self._page(request, issue.posts, _comment_json)

    def _assign(self, request, issue):
        for login in request.json["assignees"]:
            if self.can_push and login.lower() in self.assignable:
                self._change(issue, assignee=login.lower())
        return Response(201, _issue_json(issue))

    def _page(self, request, items, to_json):
        since = datetime.fromisoformat(request.query.get("since", "1970-01-01T00:00:00Z")).timestamp()
        items = [item for item in items if item.created >= since]
        size = min(int(request.query.get("per_page", 30)), self.page_size)
        page = int(request.query.get("page", 1))
        following = f"{self._address_by_id(request)}?{urlencode({**request.query, 'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return Response(200, [to_json(item) for item in items[(page - 1) * size : page * size]], headers)


def _edit_operation(request):
    if "state" in request.json:
        return "reopen" if request.json["state"] == "open" else "close"
    return "rewrite" if "body" in request.json else "retitle"


def _list_operation(request):
    return "changes" if request.query.get("sort") == "updated" else "find"


def _check_text(sent):
    for name, limit in (("title", 256), ("body", 65_536)):
        if len(sent.get(name, "")) > limit:
            return _invalid(name, "custom", message=f"{name} is too long (maximum is {limit} characters)")
    return None if sent.get("title", "unchanged").strip() else _invalid("title", "missing_field")


def _invalid(field, code, resource="Issue", **more):
    problem = {"resource": resource, "field": field, "code": code, **more}
    return Response(422, {"message": "Validation Failed", "errors": [problem]})


def _state(issue):
    return "open" if issue.is_open else "closed"


def _stamp(moment):
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _state_reason(issue):
    if issue.is_open:
        return "reopened" if issue.was_reopened else None
    return "not_planned" if issue.closed_as == "not_planned" else "completed"


def _issue_json(issue):
    return {
        "id": 9000 + int(issue.key),
        "number": int(issue.key),
        "html_url": issue.url,
        "title": issue.title,
        "body": issue.body,
        "state": _state(issue),
        "state_reason": _state_reason(issue),
        "labels": [{"name": label} for label in issue.labels],
        "assignees": [{"login": issue.assignee}] if issue.assignee else [],
        "created_at": _stamp(issue.created),
        "updated_at": _stamp(issue.updated),
    }


def _comment_json(post):
    return {"id": post.id, "body": post.body, "created_at": _stamp(post.created)}


def _rendered_text(body):
    page = MarkdownIt("commonmark").enable("table").render(body or "")
    page = re.sub(r'<a href="([^"]*)"[^>]*>(.*?)</a>', r"\2 (\1)", page)
    return html.unescape(re.sub(r"<[^>]*>", "", page)).strip()
