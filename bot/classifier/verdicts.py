"""Every verdict, with its severity, whether it opens a ticket, and that ticket's title."""

from enum import Enum, IntEnum, StrEnum, auto
from typing import Any


class Severity(IntEnum):
    """The lowest leads an answer. The numbers are the ranks in the docs."""

    OUTAGE = 1
    INTERRUPTION = 2
    """A worker died or lost its backend, or an outage is over."""
    WORK_AT_RISK = 3
    JOB_ERROR = 4
    PLANNED = 5
    NOTHING_FOUND = 6


class Files(Enum):
    YES = auto()
    NOT_YET = auto()
    """More evidence may still show a cause."""
    NO = auto()


class Verdict(StrEnum):
    severity: Severity
    files: Files
    heading: str
    """How a ticket's title starts."""

    def __new__(cls, name: str, *row: Any) -> "Verdict":
        verdict = str.__new__(cls, name)
        verdict._value_ = name
        verdict.severity, verdict.files, verdict.heading = row
        return verdict

    @staticmethod
    def _generate_next_value_(name: str, *_: Any) -> str:
        return name

    SUPERVISOR_GAVE_UP = auto(), Severity.OUTAGE, Files.YES, "Process manager gave up"
    RESTART_LOOP = auto(), Severity.OUTAGE, Files.YES, "Workers in a restart loop"
    WORKERS_STOPPED = auto(), Severity.OUTAGE, Files.YES, "Workers stopped"
    QUEUE_NOT_CONSUMED = auto(), Severity.OUTAGE, Files.YES, "No worker takes the waiting jobs"
    MAINTENANCE_MODE = auto(), Severity.OUTAGE, Files.YES, "Workers idle in maintenance mode"
    ALL_JOBS_FAILING = auto(), Severity.OUTAGE, Files.YES, "Every job fails"
    JOB_TIMEOUT_THEN_DEFAULT_KILL = auto(), Severity.INTERRUPTION, Files.YES, "Job timeout"
    JOB_TIMEOUT_REACHABLE_EXIT = auto(), Severity.INTERRUPTION, Files.YES, "Job timeout"
    JOB_TIMEOUT_SEEN = auto(), Severity.INTERRUPTION, Files.YES, "Job timeout"
    SIGNAL_DEATH_NOT_YET_A_TIMEOUT = auto(), Severity.INTERRUPTION, Files.NOT_YET, "Worker killed, cause unknown"
    OOM_KILL = auto(), Severity.INTERRUPTION, Files.YES, "Worker killed for memory"
    PHP_MEMORY_FATAL = auto(), Severity.INTERRUPTION, Files.YES, "PHP memory limit reached"
    WORKER_MEMORY_LIMIT = auto(), Severity.INTERRUPTION, Files.YES, "Worker stopped at its memory limit"
    DEPLOY_KILL = auto(), Severity.INTERRUPTION, Files.YES, "Worker killed at the stop deadline"
    IDLE_TIMEOUT_KILL = auto(), Severity.INTERRUPTION, Files.YES, "Idle workers killed by their timeout"
    PROCESS_TIMEOUT = auto(), Severity.INTERRUPTION, Files.YES, "Process timeout"
    CRASH = auto(), Severity.INTERRUPTION, Files.YES, "Worker crashed"
    BACKEND_UNREACHABLE = auto(), Severity.INTERRUPTION, Files.YES, "Queue backend unreachable"
    RETRY_AFTER_OVERLAP = auto(), Severity.WORK_AT_RISK, Files.YES, "Job may have run twice"
    JOB_STUCK = auto(), Severity.WORK_AT_RISK, Files.YES, "Job stuck past its timeout"
    QUEUE_BACKLOG = auto(), Severity.WORK_AT_RISK, Files.YES, "Queue is falling behind"
    CLIENT_TIMEOUT = auto(), Severity.JOB_ERROR, Files.YES, "HTTP or socket timeout in a job"
    JOB_FAILED = auto(), Severity.JOB_ERROR, Files.NO, "Job failed"
    PLANNED_RESTART = auto(), Severity.PLANNED, Files.NO, "Planned worker restart"
    NO_WORKER_INCIDENT = auto(), Severity.NOTHING_FOUND, Files.NO, "Queue report, no incident shown"
    INSUFFICIENT_LOG = auto(), Severity.NOTHING_FOUND, Files.NOT_YET, "Queue report, cause unknown"

    @property
    def rank(self) -> int:
        """The severity as a plain number, for users' templates."""
        return self.severity.value


JOB_TIMEOUTS = frozenset(
    {Verdict.JOB_TIMEOUT_THEN_DEFAULT_KILL, Verdict.JOB_TIMEOUT_REACHABLE_EXIT, Verdict.JOB_TIMEOUT_SEEN}
)
