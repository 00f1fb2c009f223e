"""What goes with an event of the life cycle: the case, its assessment now and before, and who acted."""

from dataclasses import dataclass, replace
from datetime import datetime

from bot.filing.assessment import Assessment
from bot.filing.rules import Status
from bot.filing.times import duration
from bot.store.tables import Case, Snapshot, Ticket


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

    def seconds_out(self, of: Case | Ticket) -> float | None:
        """How long its outage lasted: by the logs' clock where both ends are dated, and else by the reports' times."""
        ends_at = self.assessment.answer.ends_at
        if of.out_at and ends_at and ends_at > of.out_at:
            return (datetime.fromisoformat(ends_at) - datetime.fromisoformat(of.out_at)).total_seconds()
        return None if of.out_since is None else self.snapshot.as_of - of.out_since

    def downtime(self, of: Case | Ticket) -> str:
        seconds = self.seconds_out(of)
        return "" if seconds is None else duration(seconds)
