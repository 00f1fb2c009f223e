"""What the classifier returns."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from bot.classifier.verdicts import Verdict


class Pool(StrEnum):
    UP = "up"
    DEGRADED = "degraded"
    DOWN = "down"
    UNKNOWN = "unknown"

    @property
    def severity(self) -> int:
        """The higher, the worse."""
        return (Pool.UP, Pool.UNKNOWN, Pool.DEGRADED, Pool.DOWN).index(self)


class Confidence(StrEnum):
    CONFIRMED = "confirmed"
    LIKELY = "likely"
    UNKNOWN = "unknown"


class Status(StrEnum):
    """Whether a finding's trouble still goes on at the end of the evidence."""

    ONGOING = "ongoing"
    OVER = "over"
    UNPROVED = "unproved"


TYPED = "typed"
"""The source of a fact that a person gave."""


@dataclass(frozen=True)
class Citation:
    source: str
    line: int
    text: str


@dataclass(frozen=True)
class Fact:
    value: int | str
    source: str
    typed: int | str | None = None
    """What the person gave, where the evidence says otherwise."""
    fallback: bool = False
    """The value is the 90 of `env('X', 90)`, and X is not shown."""


@dataclass(frozen=True)
class Facts:
    owner: Fact | None = None
    job_timeout: Fact | None = None
    worker_timeout: Fact | None = None
    retry_after: Fact | None = None
    last_exit: Fact | None = None


FOUR_LINES = ("owner", "job_timeout", "worker_timeout", "last_exit")


@dataclass(frozen=True)
class ConfigWarning:
    id: str
    message: str
    program: str | None = None
    """The program that it is about, where that is certain. A ticket's advice names it."""


@dataclass(frozen=True)
class NextStep:
    ask: str
    command: str
    is_collector: bool = False
    """The ask is for the collector's output, which Slack can offer as a file."""


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    confidence: Confidence
    summary: str
    evidence: list[Citation] = field(default_factory=list)
    program: str | None = None
    job: str | None = None
    count: int = 1
    kind: str = ""
    """Which form of the verdict this is. Advice goes by it."""
    status: Status = Status.UNPROVED
    first_at: str | None = None
    last_at: str | None = None
    """The first and the latest occurrence, as `YYYY-MM-DD HH:MM:SS` on the log's own clock."""
    host: str | None = None
    """The server or container of its workload, where the evidence names one."""

    @property
    def is_over(self) -> bool:
        return self.status is Status.OVER


@dataclass(frozen=True)
class UsualCause:
    """A well-known cause of a symptom that the evidence leaves open."""

    cause: str
    check: str
    fix: str


@dataclass(frozen=True)
class ProgramState:
    name: str
    role: str
    """`queue`, `other` or `unclear`."""
    pool: Pool
    summary: str


@dataclass(frozen=True)
class QueueState:
    name: str
    connection: str | None
    waiting: int | None
    """Jobs that are ready to be taken, at the latest look."""
    state: str
    """`empty`, `moving`, `backlog`, `not_consumed` or `unclear`."""


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    pool: Pool
    confidence: Confidence
    summary: str
    """What happened, in one plain sentence: "One job hit its 60 s clock." """
    pool_summary: str
    """How the pool stands: "The pool is up: 1 of 8 exited, back in 1 s." """
    evidence: list[Citation] = field(default_factory=list)
    facts: Facts = Facts()
    missing: list[str] = field(default_factory=list)
    """Those of owner, job_timeout, worker_timeout and last_exit that are not known."""
    warnings: list[ConfigWarning] = field(default_factory=list)
    next_step: NextStep | None = None
    findings: list[Finding] = field(default_factory=list)
    """The leading finding comes first."""
    programs: list[ProgramState] = field(default_factory=list)
    program: str | None = None
    """The queue program that the verdict is about, without a process number."""
    job: str | None = None
    """The job class that the verdict is about."""
    ends_at: str | None = None
    """Where the evidence ends, as `YYYY-MM-DD HH:MM:SS` on the log's own clock."""
    laravel_version: str | None = None
    all_clear: bool = False
    """Proof that the workers run and no job is left waiting. A light is green only with this, and not `idle`."""
    queues: list[QueueState] = field(default_factory=list)
    looked_at: float | None = None
    """When the queues were looked at, in seconds since the epoch, if the evidence gives the time and its zone."""
    app: str | None = None
    environment: str | None = None
    manager: str | None = None
    """The name of the process manager that runs `program`, such as "Supervisor"."""
    start_command: str | None = None
    """What starts `program` again under that manager."""
    idle: bool = False
    """The all-clear holds, but no job was seen to arrive or finish."""
    unread: list[Citation] = field(default_factory=list)
    """Lines that look like trouble and that no format understands, the most telling first."""
    usual_causes: list[UsualCause] = field(default_factory=list)
    """The likeliest first."""
    under_horizon: bool = False
    """Horizon runs the workers of `program`, so their options are in `config/horizon.php`."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self, dict_factory=_plain)


def _plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value.value if isinstance(value, StrEnum) else value for name, value in fields}
