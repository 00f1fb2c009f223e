"""What the application reports of its jobs and its errors."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from bot.classifier.events.event import Event, event_class


class Step(StrEnum):
    STARTED = "started"
    DONE = "done"
    FAILED = "failed"
    RELEASED = "released"
    UNFINISHED = "unfinished"
    """A job's name, with nothing after it."""
    UNREAD = "unread"
    """A job's name, with words after it that are not understood. The run may have ended."""
    SPLICED = "spliced"
    """Two workers wrote one line, so the ending may be either's."""


WRITER = "@"
"""Marks a pid or container that stands in for a job id: it pairs a start with its end, but names no job."""


class Row(NamedTuple):
    """A row of worker output in its lightest form, as a log may hold millions."""

    at: float
    number: int
    job: str
    id: str
    took: str
    """The duration, as printed."""
    step: Step
    origin: str
    text: str


@event_class
class JobRow(Event):
    job: str
    step: Step
    id: str = ""
    took: str = ""


@event_class
class JobEvent(Event):
    job: str | None


@event_class
class JobTimedOut(JobEvent):
    seconds: int | None = None
    waited_in: str = ""
    """Where the trace shows the job when its time ran out, as in "an SMTP call at app/Jobs/Remind.php:31"."""


@event_class
class AttemptsUsedUp(JobEvent):
    or_timed_out: bool = False
    """Laravel before 10.10 has one message for both."""


@event_class
class SlowJob(JobEvent):
    seconds: float = 0


class Fault(Enum):
    PHP_MEMORY = auto()
    HORIZON_MEMORY = auto()
    PROCESS_CLOCK = auto()
    EXECUTION_TIME = auto()
    BACKEND = auto()
    POLL = auto()
    """The store answers, and a worker cannot fetch a job from it all the same."""
    CLIENT_TIMEOUT = auto()
    JOB_EXCEPTION = auto()
    FAILED_ROW = auto()
    """A failed job is listed, without the reason."""
    CUT_TRACE = auto()
    """The frames of a job's exception, without its message or time."""
    FATAL_ERROR = auto()
    """An error that ends the PHP process."""
    CONSOLE_ERROR = auto()
    """An error logged by some artisan command."""


@event_class
class Error(JobEvent):
    fault: Fault
    detail: str = ""
    in_worker: bool | None = None
    """False in a web request; None where the line does not show who wrote it."""
    about: str = ""
    """For BACKEND, the store that is gone. For POLL, what could not be done, as in "fetch jobs"."""
    kind: str = ""
    """For BACKEND and POLL, the finding's kind, such as `redis` or `lock_conflict`."""
    is_systems: bool = False
    """The shell's or a server's own words. Errors around it are likely to be its consequences."""
    command: str = ""
    """The artisan command that met it, where that is shown and is no worker."""


@event_class
class StrayError(Event):
    """An error that nothing ties to a worker. It is no evidence, and is quoted only when nothing else is shown."""

    is_evidence = False

    detail: str
    in_web_request: bool = False


@event_class
class WorkerStopped(Event):
    reason: str
    """A value of Laravel's WorkerStopReason."""
    status: int | None = None
