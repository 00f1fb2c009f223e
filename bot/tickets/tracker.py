"""What the rest of the program knows of an issue tracker."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bot.checkup import Check

EVIDENCE_FENCE = "log"
"""The info string of those code blocks in a body that a tracker may shorten to fit its limit."""


@dataclass(frozen=True)
class Issue:
    key: str
    """`42` on GitHub, `OPS-42` on Jira."""
    url: str
    title: str
    is_open: bool
    assignee: str | None = None
    """The account, in the form that `assign` takes. Of several on GitHub, the last listed."""
    assignee_name: str | None = None
    """To show to people."""


@dataclass(frozen=True)
class Changes:
    issues: list[Issue]
    """Anyone's issues, not only the bot's. Windows overlap, so one may come again. Deleted ones never come."""
    cursor: str
    is_partial: bool = False
    """Too many changed to list them all, so `get` each issue that matters."""


class TrackerError(Exception):
    """The message is the tracker's own reason, fit to show to a person."""

    retry_after: float = 0


class Refused(TrackerError):
    """Nothing was done, and trying again will not help until a person fixes something."""


class NotSignedIn(Refused):
    """The token is wrong, has expired or lacks the right. The same call will work once that is mended."""


class NotDone(TrackerError):
    """Surely nothing was done, and a later try may work."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class OutcomeUnknown(TrackerError):
    """A write may or may not have happened. Look for its marker before repeating it."""


class Tracker(Protocol):
    """Bodies are Markdown. A marker is a random token that travels inside the write that it identifies."""

    target: str
    """Names the service and the repository or project. Repeats join only within one target."""
    settle_seconds: float
    """How long look-ups must find nothing before a write with an unknown outcome counts as not done."""

    def create(self, title: str, body: str, marker: str) -> Issue: ...

    def find(self, marker: str, since: datetime) -> list[Issue]:
        """The issues created with this marker, oldest first. A failed or anonymous look-up raises."""

    def get(self, key: str) -> Issue | None:
        """None if the issue was deleted."""

    def comment(self, key: str, body: str, marker: str) -> None: ...

    def has_comment(self, key: str, marker: str, since: datetime) -> bool: ...

    def retitle(self, key: str, title: str) -> None: ...

    def assign(self, key: str, account: str) -> None: ...

    def close(self, key: str, *, done: bool = False) -> None:
        """As completed, or else as not planned. A closed issue is left as it is."""

    def reopen(self, key: str) -> None:
        """An open issue is left as it is."""

    def rewrite(self, key: str, marker: str, body: str) -> None:
        """Replaces the bot's part of the body, and keeps what people added before or after it.

        It is safe to repeat, so it never raises OutcomeUnknown. A deleted issue needs nothing.
        """

    def rewrite_comment(self, key: str, marker: str, body: str) -> bool:
        """As `rewrite`, for the comment with this marker. False if that is gone."""

    def changes(self, cursor: str | None) -> Changes:
        """The issues changed since the call that gave this cursor, or with None in the last day.

        It takes one request when nothing has changed. Lists lag, so an issue may be staler here than from `get`.
        """

    def diagnose(self) -> list[Check]:
        """Tests the settings, and creates nothing."""
