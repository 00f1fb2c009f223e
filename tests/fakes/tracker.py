"""What the fake trackers share: their issues, their routing and their faults."""

import itertools
import re
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import formatdate

from tests.fakes.server import FakeServer, HangUp

OPERATIONS = ("create", "comment", "find", "get", "assign", "retitle", "close", "reopen", "rewrite", "changes")
FAULTS = ("429", "rate-403", "5xx-before", "5xx-after", "drop-before", "drop-after", "required-field")


@dataclass
class Post:
    body: object
    """As it was sent: Markdown, ADF or wiki markup."""
    created: float
    id: int = field(default_factory=itertools.count(5000).__next__)


@dataclass
class FakeIssue:
    key: str
    url: str
    title: str
    body: object
    created: float
    to_text: Callable = field(repr=False)
    labels: list = field(default_factory=list)
    posts: list = field(default_factory=list)
    assignee: str | None = None
    is_open: bool = True
    closed_as: str | None = None
    was_reopened: bool = False
    deleted: bool = False
    edited: float = 0

    @property
    def updated(self):
        return max(self.created, self.edited)

    @property
    def text(self):
        return self.to_text(self.body)

    @property
    def comments(self):
        return [self.to_text(post.body) for post in self.posts]


class FakeTracker(FakeServer):
    """Subclasses give `routes`, as (method, path pattern, operation, handler), and the service's own failures.

    "find" covers the look-ups of both issues and comments, and "rewrite" the edits of both. A side request,
    such as the check of a repository or of who is signed in, has no operation: `fail` never hits it, and `chaos` is
    asked about it as a "get". The methods whose names start with `person_` do what someone does in the browser.
    """

    def __init__(self):
        super().__init__()
        self.issues = []
        self.assignable = {"dana"}
        self.token_expired = False
        self.search_lag = 0
        self.chaos = None
        self.retry_after = 1
        """The seconds that a rate limit asks for."""
        self.clock_skew = 0
        self.page_size = 100
        self.broken = set()
        """The keys of issues whose every request is answered with a server error."""
        self._faults = defaultdict(deque)
        self._counts = Counter()
        self._lock = threading.RLock()

    def fail(self, operation, fault, times=1):
        assert operation in OPERATIONS
        assert fault in FAULTS
        with self._lock:
            self._faults[operation].extend([fault] * times)

    def person_closes(self, issue):
        self._change(issue, is_open=False, closed_as="by a person")

    def person_reopens(self, issue):
        self._change(issue, is_open=True, closed_as=None, was_reopened=True)

    def person_assigns(self, issue, account):
        """None leaves it unassigned."""
        self._change(issue, assignee=account)

    def person_deletes(self, issue):
        self._change(issue, deleted=True)

    def person_comments(self, issue, text):
        self._change(issue, posts=[*issue.posts, Post(self.typed(text), self.now())])

    def person_deletes_comment(self, issue, index):
        self._change(issue, posts=[post for post in issue.posts if post is not issue.posts[index]])

    def person_adds_text(self, issue, before=None, after=None, comment=None):
        """To the issue's body, or to the comment with that index."""
        with self._lock:
            edited = issue if comment is None else issue.posts[comment]
            parts = [part for part in (before and self.typed(before), edited.body, after and self.typed(after)) if part]
            if isinstance(edited.body, str):
                edited.body = "\n\n".join(parts)
            else:
                edited.body = {**edited.body, "content": [block for part in parts for block in part["content"]]}
            self._change(issue)

    def typed(self, text):
        """Plain text as the service stores it."""
        return text

    def request_count(self, operation=None):
        """Of all requests so far, or of those for one operation."""
        return len(self.requests) if operation is None else self._counts[operation]

    def _change(self, issue, **values):
        with self._lock:
            vars(issue).update(values, edited=self.now())

    def now(self):
        return time.time() + self.clock_skew

    def handle(self, request):
        with self._lock:
            response = self._route(request)
        response.headers = {"Date": formatdate(self.now(), usegmt=True), **response.headers}
        return response

    def _route(self, request):
        for method, pattern, operation, handler in self.routes():
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                fault = self._next_fault(operation(request) if callable(operation) else operation)
                fault = "5xx-before" if self.broken & set(match.groups()) else fault
                return self._with_fault(fault, request, handler, match.groups())
        return self.not_found()

    def _next_fault(self, operation):
        self._counts[operation] += 1
        if self._faults[operation]:
            return self._faults[operation].popleft()
        return self.chaos and self.chaos(operation or "get")

    def _with_fault(self, fault, request, handler, arguments):
        if fault == "drop-before":
            raise HangUp
        if fault in ("429", "rate-403", "5xx-before") or (fault == "required-field" and request.method != "GET"):
            return self.failure(fault)
        response = self.turn_away(request) or handler(request, *arguments)
        if fault == "drop-after":
            raise HangUp
        return self.failure(fault) if fault == "5xx-after" else response

    def _issue(self, key):
        return next((issue for issue in self.issues if issue.key == key), None)

    def _searchable(self):
        horizon = self.now() - self.search_lag
        return [issue for issue in self.issues if issue.created <= horizon and not issue.deleted]

    def _latest_changed_first(self):
        horizon = self.now() - self.search_lag
        changed = [issue for issue in self._searchable() if issue.updated <= horizon]
        return sorted(changed, key=lambda issue: issue.updated, reverse=True)
