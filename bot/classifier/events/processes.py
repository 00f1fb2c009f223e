"""What process managers report."""

from dataclasses import dataclass, field
from enum import Enum, auto

from bot.classifier.events import exit_codes
from bot.classifier.events.configuration import Command
from bot.classifier.events.event import Event, event_class
from bot.classifier.events.manager import Manager

_JUST_STARTED = 15 * 60


@dataclass(frozen=True, slots=True)
class ProcessName:
    manager: Manager
    name: str
    program: str = field(compare=False)
    """The name without its process number."""
    group: str = field(default="", compare=False)
    """A second name that may tell what the process is for: its group, container or description."""
    is_named: bool = field(default=True, compare=False)
    """False for a stand-in, where an excerpt has lost the name."""


@event_class
class ProcessEvent(Event):
    process: ProcessName | None
    """None where the line names no process, as with a shell's `Killed`."""


@event_class
class Started(ProcessEvent):
    pid: int | None = None


@event_class
class Lasted(ProcessEvent):
    """The manager counts the start as a success."""


@event_class
class Exited(ProcessEvent):
    status: int | None = None
    signal: str | None = None
    asked: bool = False
    """The manager had told the process to stop."""
    failed: bool = False
    """The line calls it an error, and gives no code."""
    recap: bool = False
    """A status repeats the last exit, which a log may show as well."""
    pid: int | None = None
    lived: float | None = None

    @property
    def killed(self) -> bool:
        return self.signal == "SIGKILL" or self.status == exit_codes.SIGKILL

    @property
    def words(self) -> str | None:
        """The exit as Supervisor would put it."""
        if self.signal:
            return f"terminated by {self.signal}"
        return None if self.status is None else f"exit status {self.status}"

    def is_like(self, other: "Exited") -> bool:
        """A shell reports a child's signal as 128 plus its number."""
        both = {self.words, other.words}
        return len(both) == 1 or (self.killed and other.killed) or both == {"terminated by SIGSEGV", "exit status 139"}


@event_class
class StopAsked(ProcessEvent):
    pass


@event_class
class StopDeadline(ProcessEvent):
    """The process did not stop in time, so the manager sent SIGKILL."""


@event_class
class ProbeFailed(ProcessEvent):
    """The platform restarts the container for failing its liveness probe."""


@event_class
class GaveUp(ProcessEvent):
    pass


@event_class
class SpawnFailed(ProcessEvent):
    reason: str = ""


@event_class
class BackingOff(ProcessEvent):
    """The platform has seen a crash loop."""


@event_class
class MemoryKill(ProcessEvent):
    pid: int | None = None
    command: str = ""
    in_container: bool = False


class State(Enum):
    RUNNING = auto()
    STARTING = auto()
    UNSURE = auto()
    """Stopping, just exited, or unhealthy: it may be back in a second, or never."""
    LOOPING = auto()
    FATAL = auto()
    STOPPED = auto()
    EXITED = auto()
    PAUSED = auto()

    @property
    def out(self) -> bool:
        return self not in (State.RUNNING, State.STARTING, State.UNSURE)

    @property
    def alive(self) -> bool:
        return self in (State.RUNNING, State.STARTING)


@event_class
class Status(ProcessEvent):
    """A snapshot. Its line has a time only where the status says since when it holds."""

    state: State = State.UNSURE
    pid: int | None = None
    uptime: float | None = None
    workers: int = 1
    never_started: bool = False
    reply: bool = False
    """The answer to a start or stop command, which holds only until the next command."""
    listed: bool = False
    """A row of a whole listing: a process of its program that the listing lacks is gone."""
    scope: str = ""
    """What the listing's command was pointed at, where it is shown. A listing of another scope replaces nothing."""
    reason: str = ""
    """Why the workers are out, as a sentence without its full stop, where the state alone does not say it."""
    kind: str = ""
    """The kind of finding that goes with the reason."""

    @property
    def is_just_started(self) -> bool:
        """A worker that has run for longer was not started in answer to the trouble."""
        return self.reply or (self.uptime is not None and self.uptime <= _JUST_STARTED)


@event_class
class NotStartedAtBoot(Event):
    """The manager will not start the program after a reboot."""

    program: str | None


@event_class
class ServiceSeen(Event):
    """The manager has this service, and the line does not show whether it runs."""

    process: ProcessName


@event_class
class ManagerEvent(Event):
    manager: Manager


@event_class
class ManagerSeen(ManagerEvent):
    """The line shows only that this manager is in use."""


@event_class
class ManagerRestarted(ManagerEvent):
    """The manager itself stopped or started, so what it logged before no longer holds."""

    is_stop: bool = False


@event_class
class ManagerUnreachable(ManagerEvent):
    pass


@event_class
class ListedProcess(Event):
    """A row of a process list."""

    pid: int
    text: str
    command: Command | None = None
    """Set where the process is PHP running artisan, and so not for a shell around it."""
    parent: int | None = None
    user: str | None = None
    age: int | None = None
    is_frozen: bool = False
    service: str | None = None
    """The service whose status lists it."""

    @property
    def is_worker(self) -> bool:
        return self.command is not None and self.command.kind in ("queue:work", "queue:listen", "horizon:work")


@event_class
class ProcessSearch(Event):
    """A search of the process list. What it would find, and does not list, is not running."""

    terms: tuple[str, ...]
    is_command: bool = False
    """The line is the command above the list, and not grep's own row in it."""

    def finds(self, command_line: str) -> bool:
        return any(term.lower() in command_line.lower() for term in self.terms)


@event_class
class WorkingFolder(Event):
    pid: int
    path: str
    is_deleted: bool


@event_class
class CurrentRelease(Event):
    """Where the `current` link of a deploy points."""

    path: str
