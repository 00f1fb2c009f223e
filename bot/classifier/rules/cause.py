"""What a rule finds: the cause of one death, failure or outage. Its repeats become one finding of the answer."""

from dataclasses import dataclass, field

from bot.classifier.answer import Confidence, Status
from bot.classifier.history.job_log import Run
from bot.classifier.history.processes import Death
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME
from bot.classifier.verdicts import Severity, Verdict

NO_WORK = "no_work"
"""The kind of a stuck job or a backlog while no worker is seen to take jobs."""


@dataclass(slots=True)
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
    over: bool = False
    doubt: str | None = None
    """Why the pool cannot be called up, whatever the process manager says."""
    jobless: bool = False
    """The evidence shows that no job is involved."""
    ran_for: float | None = None
    """How long the job ran before its timeout ended it."""
    aftermath: Line | None = None
    """A later line that it explains."""
    where: str = ""
    """As in "on web1", if it holds for only one of several places."""

    def __post_init__(self) -> None:
        if self.over or self.doubt:
            self.status = Status.OVER if self.over else Status.ONGOING
        self.over = self.status is Status.OVER
        if self.stops_work and not self.doubt and self.verdict.severity is not Severity.OUTAGE:
            self.doubt = "nothing shows them taking jobs"

    @property
    def stops_work(self) -> bool:
        """Whether running processes cannot be called up. A stuck job or a backlog may leave other workers working."""
        is_partial = self.verdict.severity in (Severity.WORK_AT_RISK, Severity.JOB_ERROR) and self.kind != NO_WORK
        return self.status is Status.ONGOING and not is_partial

    @property
    def when(self) -> float:
        return max((line.when for line in self.lines), default=NO_TIME)


def the_job(job: str | None) -> str:
    return f"The job {job}" if job else "A job"


def aside(text: str | None) -> str:
    return f" ({text})" if text else ""
