"""The Tracker protocol on Jira."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice

from bot.checkup import Check
from bot.tickets.clocks import look_back
from bot.tickets.doctor import run_checks
from bot.tickets.jira import api, checks
from bot.tickets.jira.body import carries, marked, rewritten
from bot.tickets.jira.editions import Cloud, DataCenter, Edition, gateway_for
from bot.tickets.jira.transitions import Move, Workflow
from bot.tickets.own_part import marker_removed
from bot.tickets.polling import Cursor, collect
from bot.tickets.session import REQUEST_SECONDS, Rejected, Session, safe_to_repeat
from bot.tickets.text import one_line
from bot.tickets.tracker import Changes, Issue, NotSignedIn, Refused

TITLE_LIMIT = 250

_FIELDS_WITH_BODY = f"{api.ISSUE_FIELDS},description"
_SAMPLE_AGE = timedelta(days=90)


class Jira:
    """Jira Cloud if there is an e-mail address, and Data Center if there is none."""

    def __init__(
        self,
        *,
        url: str,
        project: str,
        token: str,
        email: str | None = None,
        api_url: str | None = None,
        issue_type: str = "Bug",
        labels: Sequence[str] = (),
        fields: Mapping[str, object] | None = None,
        workflow: Workflow | None = None,
        settle_seconds: float = 300,
        gateway_url: str | None = None,
        sleep: Callable[[float], None] = time.sleep,
        timeout: float = REQUEST_SECONDS,
    ) -> None:
        email = email and email.strip()
        self._service = api.service(token.strip(), email, timeout, sleep)
        self._site = _base_of(url)
        base = _base_of(api_url) if api_url else self._site
        gateway = None if api_url else gateway_url or gateway_for(self._site)
        self._edition: Edition = Cloud(base, gateway) if email else DataCenter(base)
        self._project = project.strip().upper()
        self._issue_type = issue_type.strip()
        # A Jira label cannot hold a space.
        labels = ["-".join(label.split()) for label in labels if label.strip()]
        self._extra_fields = {**({"labels": labels} if labels else {}), **(fields or {})}
        self._workflow = workflow or Workflow()
        host = re.sub(r"^\w+://([^/]*@)?", "", self._site).lower()
        self.target = f"jira:{host}/{self._project}"
        self.settle_seconds = settle_seconds

    def create(self, title: str, body: str, marker: str) -> Issue:
        summary = one_line(title, TITLE_LIMIT)
        fields = {
            **self._extra_fields,
            "project": {"key": self._project},
            "issuetype": {"id" if self._issue_type.isdecimal() else "name": self._issue_type},
            "summary": summary,
            "description": marked(self._edition, body, marker),
        }
        with self._service.session() as session:
            url = f"{self._edition.root(session)}/issue"
            try:
                created = session.write("POST", url, {"fields": fields}, api.Created)
            except Rejected as rejection:
                # Labels that are not on the create screen fail the whole create, and the ticket matters more.
                if "labels" not in api.failure(rejection.response).fields or not fields.pop("labels", None):
                    if rejection.status == 400:  # Jira's answer to an account that may not create issues, too.
                        self._require(session, "CREATE_ISSUES")
                    raise
                created = session.write("POST", url, {"fields": fields}, api.Created)
        return Issue(created.key, self._browse_url(created.key), summary, is_open=True)

    def find(self, marker: str, since: datetime) -> list[Issue]:
        jql = f"{self._recent('created', since)} ORDER BY created ASC, key ASC"
        with self._service.session() as session:
            recent = self._edition.search(session, jql, _FIELDS_WITH_BODY)
            found = {issue.key: self._issue(issue) for issue in recent if carries(issue.description, marker)}
            self._prove_access(session)
        return list(found.values())

    def get(self, key: str) -> Issue | None:
        with self._service.session() as session:
            issue = self._read(session, key)
        return self._issue(issue) if issue else None

    def comment(self, key: str, body: str, marker: str) -> None:
        payload = {"body": marked(self._edition, body, marker)}
        with self._service.session() as session:
            session.write("POST", f"{self._issue_url(session, key)}/comment", payload, api.Comment)

    def has_comment(self, key: str, marker: str, since: datetime) -> bool:
        with self._service.session() as session:
            return self._search_comments(session, key, marker) is not None

    def retitle(self, key: str, title: str) -> None:
        payload = {"fields": {"summary": one_line(title, TITLE_LIMIT)}}
        with self._editing(key) as session:
            session.write_without_answer("PUT", self._issue_url(session, key), payload)

    def assign(self, key: str, account: str) -> None:
        with self._service.session() as session:
            assignee = self._edition.assignee(session, key, account.strip())
            session.write_without_answer("PUT", f"{self._issue_url(session, key)}/assignee", assignee)

    def close(self, key: str, *, done: bool = False) -> None:
        self._move(key, self._workflow.resolve if done else self._workflow.withdraw, to_open=False)

    def reopen(self, key: str) -> None:
        self._move(key, self._workflow.reopen, to_open=True)

    def rewrite(self, key: str, marker: str, body: str) -> None:
        with self._editing(key) as session, safe_to_repeat():
            if issue := self._read(session, key, _FIELDS_WITH_BODY):
                description = rewritten(self._edition, issue.description, body, marker)
                if description is None:
                    raise marker_removed(key)
                session.write_without_answer(
                    "PUT", self._issue_url(session, key), {"fields": {"description": description}}
                )

    def rewrite_comment(self, key: str, marker: str, body: str) -> bool:
        with self._editing(key) as session, safe_to_repeat():
            url = self._issue_url(session, key)
            comment = self._search_comments(session, key, marker) if self._read(session, key) else None
            text = comment and rewritten(self._edition, comment.body, body, marker)
            if not (comment and text):
                return False
            session.write("PUT", f"{url}/comment/{api.segment(comment.id)}", {"body": text}, api.Comment)
        return True

    def changes(self, cursor: str | None) -> Changes:
        last, following = Cursor.parse(cursor), Cursor(since=datetime.now(UTC))
        jql = f"{self._recent('updated', last.since)} ORDER BY updated DESC"
        with self._service.session() as session:
            changes = collect(map(self._issue, self._edition.search(session, jql, api.ISSUE_FIELDS)), following)
        # An account that is shut out also gets an empty list, so only a list with something in it moves the cursor.
        return changes if changes.issues else collect([], last)

    def diagnose(self) -> list[Check]:
        return run_checks(self._checks(), "Jira", "JIRA_URL (or JIRA_API_URL)", self._edition.token_fix)

    def _checks(self) -> Iterator[Check]:
        with self._service.session() as session:
            root = self._edition.root(session)
            is_usable = True
            for check in checks.project_checks(session, root, self._project, self._issue_type, set(self._extra_fields)):
                is_usable = is_usable and not check.fix
                yield check
            if is_usable:
                yield from checks.closing_checks(session, root, self._sample(session), self._workflow)

    def _sample(self, session: Session) -> str | None:
        """An issue like a new ticket. Jira shows its transitions only for an issue that exists."""
        jql = f"{self._recent('updated', datetime.now(UTC) - _SAMPLE_AGE)} ORDER BY updated DESC"
        recent = islice(self._edition.search(session, jql, f"{api.ISSUE_FIELDS},issuetype"), api.PAGE_SIZE)
        alike = (one for one in recent if one.category == "new" and self._issue_type in (one.type_id, one.type_name))
        return next((one.key for one in alike), None)

    @contextmanager
    def _editing(self, key: str) -> Iterator[Session]:
        """A final status can lock an issue. Jira's refusal then reads like a missing field or permission."""
        try:
            with self._service.session() as session:
                yield session
        except Rejected as rejection:
            if (issue := self.get(key)) and not issue.is_open:
                raise Refused(f"{key} is closed, and its status may lock it. {rejection}") from rejection
            raise

    def _prove_access(self, session: Session) -> None:
        """To a visitor who is signed out or shut out, Jira shows an empty search and a missing issue, not an error."""
        self._require(session, "BROWSE_PROJECTS")

    def _require(self, session: Session, permission: str) -> None:
        root = self._edition.root(session)
        session.read(f"{root}/myself", api.User)
        if permission not in api.permissions(session, root, self._project, [permission]):
            name = checks.PERMISSIONS[permission]
            raise NotSignedIn(f"The token's account lacks the {name} permission in {self._project}.")

    def _recent(self, field: str, since: datetime) -> str:
        """JQL. A relative time depends on neither Jira's clock nor the account's time zone."""
        minutes = math.ceil(look_back(since).total_seconds() / 60)
        return f"project = {json.dumps(self._project)} AND {field} >= -{minutes}m"

    def _read(self, session: Session, key: str, fields: str = api.ISSUE_FIELDS) -> api.IssueAnswer | None:
        """None if the issue was deleted."""
        try:
            return session.read(self._issue_url(session, key), api.IssueAnswer, fields=fields)
        except Rejected as rejection:
            if rejection.status != 404 or not api.failure(rejection.response).messages:
                raise
        self._prove_access(session)
        return None

    def _search_comments(self, session: Session, key: str, marker: str) -> api.Comment | None:
        url = f"{self._issue_url(session, key)}/comment"
        for comment in api.by_offset(session, url, api.Page[api.Comment], orderBy="-created"):
            if carries(comment.body, marker):
                return comment
        self._prove_access(session)
        return None

    def _move(self, key: str, choose: Callable[[str, list[api.Transition]], Move], *, to_open: bool) -> None:
        with self._service.session() as session:
            url = self._issue_url(session, key)
            issue = self._issue(session.read(url, api.IssueAnswer, fields=api.ISSUE_FIELDS))
            if issue.is_open == to_open:
                return
            move = choose(key, api.transitions(session, url))
            try:
                session.write_without_answer("POST", f"{url}/transitions", move.request)
            except Rejected as rejection:
                if to_open or not api.failure(rejection.response).fields:
                    raise
                raise Refused(f"{rejection} Close it by hand, or give the value in JIRA_CLOSE_FIELDS.") from rejection

    def _issue(self, issue: api.IssueAnswer) -> Issue:
        user = issue.assignee
        return Issue(
            key=issue.key,
            url=self._browse_url(issue.key),
            title=issue.summary,
            is_open=issue.category != "done",
            assignee=user.name if user else None,
            assignee_name=user.display_name or user.name if user else None,
        )

    def _issue_url(self, session: Session, key: str) -> str:
        return f"{self._edition.root(session)}/issue/{api.segment(key)}"

    def _browse_url(self, key: str) -> str:
        return f"{self._site}/browse/{api.segment(key)}"


def _base_of(url: str) -> str:
    """Takes the address of any page too. Only Data Center can live under a path."""
    if cloud := re.match(r"(?i)https://[a-z0-9-]+\.atlassian\.net(?=/|$)", url.strip()):
        return cloud[0]
    return re.sub(r"(?<=[^/])/(rest/api|browse|secure|projects)(/.*)?$", "", url.strip()).rstrip("/")
