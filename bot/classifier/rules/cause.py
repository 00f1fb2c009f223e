"""What a rule finds: the cause of one death, failure or outage. Its repeats become one finding of the answer."""

from dataclasses import dataclass, field

from bot.classifier.answer import Confidence, Status
from bot.classifier.events.application import Error
from bot.classifier.history.job_log import Run
from bot.classifier.history.merged import History
from bot.classifier.history.processes import Death, Process
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME
from bot.classifier.verdicts import Severity, Verdict

NO_WORK = "no_work"
"""The kind of a stuck job or a backlog while no worker is seen to take jobs."""


@dataclass(slots=True, eq=False)
class Cause:
    verdict: Verdict
    confidence: Confidence
    summary: str
    lines: list[Line]
    program: str | None = None
    job: str | None = None
    deaths: list[Death] = field(default_factory=list)
    """The deaths that it explains."""
    runs: list[Run] = field(default_factory=list)
    """The failed or unfinished runs that it explains."""
    kind: str = ""
    """Which form of the verdict this is. Advice goes by it."""
    status: Status = Status.UNPROVED
    jobless: bool = False
    """The evidence shows that no job is involved."""
    ran_for: float | None = None
    """How long the job ran before its timeout ended it."""
    follows: "Cause | None" = None
    """The cause of which this is only a consequence. It is then told as a part of that."""
    looping: Process | None = None
    """A process that it shows to be out, whatever its status row says."""
    of_many: str = ""
    """The summary for many repeats, with `{count}` for their number."""

    # The rest is filled in after the rule has yielded it.
    rule: str = ""
    aftermath: "Cause | None" = None
    """The latest cause that follows from it."""
    workload: History | None = None
    """The whole evidence, for a cause in the queues."""
    host: str = ""
    """As in "on web1", if it is known to be about one of several hosts."""

    @property
    def is_over(self) -> bool:
        return self.status is Status.OVER

    @property
    def stops_work(self) -> bool:
        """Whether running processes cannot be called up. A stuck job or a backlog may leave other workers working."""
        if self.verdict.severity is Severity.OUTAGE:
            return not self.is_over
        is_partial = self.verdict.severity in (Severity.WORK_AT_RISK, Severity.JOB_ERROR) and self.kind != NO_WORK
        return self.status is Status.ONGOING and not is_partial

    @property
    def when(self) -> float:
        return max((line.when for line in self.lines), default=NO_TIME)


def status_of(*, is_over: bool) -> Status:
    return Status.OVER if is_over else Status.ONGOING


def the_job(job: str | None) -> str:
    return f"The job {job}" if job else "A job"


def aside(text: str | None) -> str:
    return f" ({text})" if text else ""


def words_of(error: Error) -> str:
    """With the name of the store, which a bare "Connection lost" lacks."""
    store = {"redis": "Redis", "database": "the database"}.get(error.kind)
    return f"{store}: {error.detail}" if store and store.lower() not in error.detail.lower() else error.detail
