"""The Tracker protocol on GitHub."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import quote

import httpx

from bot.checkup import Check
from bot.tickets.clocks import aware, look_back, server_time
from bot.tickets.doctor import run_checks
from bot.tickets.github import api, checks
from bot.tickets.github.body import carries, marked, rewritten
from bot.tickets.github.sign_in import App, AppSignIn, TokenSignIn
from bot.tickets.own_part import marker_removed
from bot.tickets.polling import Cursor, collect
from bot.tickets.session import REQUEST_SECONDS, Rejected, Session, Shape, safe_to_repeat
from bot.tickets.text import one_line
from bot.tickets.tracker import Changes, Issue, Refused

TITLE_LIMIT = 256

_COMMENT_CLOCK_SKEW = timedelta(days=1)
_REPLICA_LAG_SECONDS = 1.0
_POLL_OVERLAP = timedelta(minutes=5)


class GitHub:
    def __init__(
        self,
        *,
        token: str | App,
        repository: str,
        api_url: str = "https://api.github.com",
        allow_public: bool = False,
        labels: Sequence[str] = (),
        settle_seconds: float = 60,
        sleep: Callable[[float], None] = time.sleep,
        timeout: float = REQUEST_SECONDS,
    ) -> None:
        self._base = api.api_base(api_url)
        service_for = partial(api.service, timeout=timeout, sleep=sleep)
        self._sign_in = (
            AppSignIn(token, self._base, service_for) if isinstance(token, App) else TokenSignIn(token, service_for)
        )
        self._repository = re.sub(r"^https?://[^/]+/|(\.git)?/*$", "", repository.strip())
        self._allow_public = allow_public
        self._labels = [label.strip() for label in labels if label.strip()]
        host = re.sub(r"^\w+://([^/]*@)?(api\.)?|/api/v3$", "", self._base)
        self.target = f"github:{host}/{self._repository}".lower()
        self.settle_seconds = settle_seconds

    def create(self, title: str, body: str, marker: str) -> Issue:
        payload = {"title": one_line(title, TITLE_LIMIT), "body": marked(body, marker)}
        with self._session() as session:
            self._refuse_if_public(session)
            if self._labels:
                try:
                    return self._create(session, {**payload, "labels": self._labels})
                except Rejected as rejection:
                    # A ticket without its labels is better than none.
                    if rejection.status not in (403, 422) or "label" not in rejection.response.text.lower():
                        raise
            return self._create(session, payload)

    def find(self, marker: str, since: datetime) -> list[Issue]:
        with self._session() as session:
            found = {
                issue.number: _issue(issue)
                for issue in self._recent_issues(session, since)
                if issue.pull_request is None and carries(issue.body, marker)
            }
        return [found[number] for number in sorted(found)]

    def get(self, key: str) -> Issue | None:
        with self._session() as session:
            issue = self._read_unless_gone(session, self._issue_url(key), api.IssueAnswer)
        # A transferred issue has a new number, but here only the old one leads to it.
        return replace(_issue(issue), key=key) if issue else None

    def comment(self, key: str, body: str, marker: str) -> None:
        payload = {"body": marked(body, marker)}
        with self._session() as session:
            self._refuse_if_public(session)
            session.write("POST", f"{self._issue_url(key)}/comments", payload, api.Comment)

    def has_comment(self, key: str, marker: str, since: datetime) -> bool:
        start = min(aware(since), datetime.now(UTC)).astimezone(UTC) - _COMMENT_CLOCK_SKEW
        with self._session() as session:
            return any(
                carries(comment.body, marker)
                for page in api.pages(session, f"{self._issue_url(key)}/comments", since=f"{start:%Y-%m-%dT%H:%M:%SZ}")
                for comment in session.parse(page, list[api.Comment])
            )

    def retitle(self, key: str, title: str) -> None:
        with self._session() as session:
            session.write("PATCH", self._issue_url(key), {"title": one_line(title, TITLE_LIMIT)}, api.IssueAnswer)

    def assign(self, key: str, account: str) -> None:
        login = account.strip().removeprefix("@")
        with self._session() as session:
            issue = session.write("POST", f"{self._issue_url(key)}/assignees", {"assignees": [login]}, api.IssueAnswer)
        if login.lower() not in (user.login.lower() for user in issue.assignees or []):
            raise Refused(
                f"GitHub did not assign {login}. That login needs access to {self._repository}, "
                "and the token's account needs the Write role there."
            )

    def close(self, key: str, *, done: bool = False) -> None:
        self._set_state(key, "closed", "completed" if done else "not_planned")

    def reopen(self, key: str) -> None:
        self._set_state(key, "open", "reopened")

    def rewrite(self, key: str, marker: str, body: str) -> None:
        url = self._issue_url(key)
        with self._session() as session:
            issue = self._read_unless_gone(session, url, api.IssueAnswer)
            if issue and not self._rewrite(session, url, issue.body, marker, body):
                raise marker_removed(key)

    def rewrite_comment(self, key: str, marker: str, body: str) -> bool:
        with self._session() as session:
            comment = self._comment_with(session, key, marker)
            if not comment:
                return False
            return self._rewrite(session, f"{self._url}/issues/comments/{comment.id}", comment.body, marker, body)

    def changes(self, cursor: str | None) -> Changes:
        last = Cursor.parse(cursor)
        with self._session() as session:
            # An ETag belongs to one address, so the query holds no `since`.
            page = session.get_if_changed(
                f"{self._url}/issues", last.etag, state="all", sort="updated", direction="desc", per_page=api.PAGE_SIZE
            )
            if page is None:
                return collect([], last)
            following = Cursor(since=server_time(page), etag=page.headers.get("etag"))
            return collect(_changed_since(session, page, last.since - _POLL_OVERLAP), following)

    def diagnose(self) -> list[Check]:
        return run_checks(self._checks(), "GitHub", "GITHUB_API_URL", self._sign_in.fix)

    def _checks(self) -> Iterator[Check]:
        try:
            url = self._url
        except Refused as refusal:
            yield Check("GitHub repository", str(refusal), checks.REPOSITORY_FIX)
            return
        yield from self._sign_in.checks(checks.Subject(url, self._repository, self._allow_public))

    def _session(self) -> AbstractContextManager[Session]:
        return self._sign_in.session(self._url)

    @property
    def _url(self) -> str:
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", self._repository):
            raise Refused("The GitHub repository must be written as owner/name.")
        return f"{self._base}/repos/{self._repository}"

    def _issue_url(self, key: str) -> str:
        return f"{self._url}/issues/{quote(key, safe='')}"

    def _refuse_if_public(self, session: Session) -> None:
        """Asked before each write, because a repository can be made public at any time."""
        if not self._allow_public and not session.read(self._url, api.Repository).private:
            raise Refused(f"{self._repository} is public, and tickets quote logs. {checks.PUBLIC_FIX}")

    def _create(self, session: Session, payload: object) -> Issue:
        return _issue(session.write("POST", f"{self._url}/issues", payload, api.IssueAnswer))

    def _set_state(self, key: str, state: str, reason: str) -> None:
        url = self._issue_url(key)
        with self._session() as session:
            if session.read(url, api.IssueAnswer).state != state:
                session.write("PATCH", url, {"state": state, "state_reason": reason}, api.IssueAnswer)

    def _rewrite(self, session: Session, url: str, old: str | None, marker: str, body: str) -> bool:
        """False if the old text does not carry the marker."""
        new = rewritten(old, body, marker)
        if new not in (None, old):
            self._refuse_if_public(session)
            with safe_to_repeat():
                session.write("PATCH", url, {"body": new}, api.Edited)
        return new is not None

    def _comment_with(self, session: Session, key: str, marker: str) -> api.Comment | None:
        if not self._read_unless_gone(session, self._issue_url(key), api.IssueAnswer):
            return None
        pages = api.pages(session, f"{self._issue_url(key)}/comments")
        comments = (comment for page in pages for comment in session.parse(page, list[api.Comment]))
        return next((comment for comment in comments if carries(comment.body, marker)), None)

    def _read_unless_gone(self, session: Session, url: str, shape: type[Shape]) -> Shape | None:
        try:
            return session.read(url, shape)
        except Rejected as rejection:
            if rejection.status == 410:
                return None
            if rejection.status != 404:
                raise
        # 404 also means lost access, or a replica that lags. With both ruled out, the item has left our sight.
        session.read(f"{self._url}/issues", list[api.ListedIssue], per_page=1)
        session.pause(_REPLICA_LAG_SECONDS)
        try:
            return session.read(url, shape)
        except Rejected as rejection:
            if rejection.status not in (404, 410):
                raise
        return None

    def _recent_issues(self, session: Session, since: datetime) -> Iterator[api.ListedIssue]:
        """Reads the list, since search lags far more and labels may have been dropped."""
        for page in api.pages(session, f"{self._url}/issues", state="all", sort="created", direction="desc"):
            issues = session.parse(page, list[api.ListedIssue])
            yield from issues
            if issues and server_time(page) - issues[-1].created_at > look_back(since):
                return


def _issue(issue: api.IssueAnswer) -> Issue:
    logins = [user.login for user in issue.assignees or []]
    return Issue(
        key=str(issue.number),
        url=issue.html_url,
        title=issue.title,
        is_open=issue.state == "open",
        assignee=logins[-1] if logins else None,
        assignee_name=logins[-1] if logins else None,
    )


def _changed_since(session: Session, first_page: httpx.Response, since: datetime) -> Iterator[Issue]:
    for page in api.pages_from(session, first_page):
        for issue in session.parse(page, list[api.ChangedIssue]):
            if issue.updated_at < since:
                return
            if issue.pull_request is None:
                yield _issue(issue)
