"""What goes with an event of the life cycle: the case, its assessment now and before, and who acted."""

from dataclasses import dataclass, replace
from datetime import datetime

from bot.filing.assessment import Assessment
from bot.filing.rules import Status
from bot.filing.times import duration
from bot.store.tables import Case, Snapshot


@dataclass(frozen=True)
class EventContext:
    case: Case
    snapshot: Snapshot
    before: Snapshot | None = None
    by: str | None = None
    """The name of whoever gave the order."""
    fix_id: str | None = None
    """Their report, if it says what fixed the trouble."""
    is_handed_over: bool = False
    is_worse: bool = False
    is_said_to_be_back: bool = False
    target: str | None = None
    """The tracker to file in, where that is already settled."""

    @property
    def assessment(self) -> Assessment:
        return self.snapshot.assessment

    def correct_status(self, status: Status) -> None:
        """For a case that has gained or lost a ticket since it was judged."""
        corrected = replace(self.assessment, decision=replace(self.assessment.decision, status=status))
        self.case.assessment = self.snapshot.assessment = corrected

    def seconds_since(self, reported_at: float | None, logged_at: str | None) -> float | None:
        """By the logs' clock where both ends are dated, and else by when the reports were sent."""
        ends_at = self.assessment.answer.ends_at
        if logged_at and ends_at and ends_at > logged_at:
            return (datetime.fromisoformat(ends_at) - datetime.fromisoformat(logged_at)).total_seconds()
        return None if reported_at is None else self.snapshot.as_of - reported_at

    def time_since(self, reported_at: float | None, logged_at: str | None) -> str:
        seconds = self.seconds_since(reported_at, logged_at)
        return "" if seconds is None else duration(seconds)
