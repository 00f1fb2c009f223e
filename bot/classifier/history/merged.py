"""What a set of lines shows, on one timeline: those of a host, of a workload, or all."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from bot.classifier.events.application import Error, Fault
from bot.classifier.events.collector import (
    CollectorStarted,
    CollectorStep,
)
from bot.classifier.events.event import Event
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import (
    ListedProcess,
    ManagerSeen,
    ManagerUnreachable,
    ProcessSearch,
    ServiceSeen,
)
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.events.replies import CommandRun
from bot.classifier.events.watch import Turnover
from bot.classifier.history.bursts import last_lead
from bot.classifier.history.config import Config
from bot.classifier.history.hosts import Host
from bot.classifier.history.jobs import Jobs
from bot.classifier.history.listing import Listing
from bot.classifier.history.processes import Death, Process
from bot.classifier.history.programs import Program, Role, is_from_elsewhere
from bot.classifier.history.timeline import Timeline
from bot.classifier.managers import MANAGERS
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME

E = TypeVar("E", bound=Event)

RECENT = 15 * 60
_WIDEST_ZONE_GAP = 14 * 3600

_ERROR_TO_EXIT = 3
"""The seconds from a fatal error to the manager's line about the exit."""
_LONGEST_BURST = 6


@dataclass(eq=False)
class History:
    all_events: list[Event]
    jobs: Jobs
    config: Config
    listing: Listing
    programs: list[Program]
    all_deaths: list[Death] = field(default_factory=list)
    orphans: list[ListedProcess] = field(default_factory=list)
    clocks_agree: bool = False
    host: Host | None = None
    lacking: str | None = None
    """Says so, if fewer workers run on the host than are configured."""

    def __post_init__(self) -> None:
        self.processes = [process for program in self.programs for process in program.processes]
        self.deaths = Timeline(self.all_deaths, lambda death: death.when)
        self._roles = {program.name: program.role for program in self.programs}
        self._events: dict[type, list[Event]] = defaultdict(list)
        for event in self.all_events:
            self._events[type(event)].append(event)

    def events(self, kind: type[E]) -> list[E]:
        return cast(list[E], self._events.get(kind, []))

    def remarks(self, *signs: Sign) -> list[Remark]:
        return [remark for remark in self.events(Remark) if remark.sign in signs]

    def errors(self, *faults: Fault) -> list[Error]:
        """Errors that a worker may have written."""
        errors = (error for error in self.events(Error) if error.fault in faults)
        return [error for error in errors if error.in_worker is not False and not is_from_elsewhere(error.line)]

    def last_error(self, *other_faults: Fault) -> Error | None:
        """Of the last burst of errors that end a command, the one that leads."""
        errors = (one for one in self.errors(Fault.FATAL_ERROR, Fault.CONSOLE_ERROR, *other_faults) if one.detail)
        return last_lead(sorted(errors, key=lambda one: (one.when, one.line.arrival)))

    def unanswered_error(self, *other_faults: Fault) -> Error | None:
        """The last error, if it is recent and no job has finished since."""
        last = self.last_error(*other_faults)
        return last if last and self.is_recent(last.line) and not self.jobs.finished_after(last.line) else None

    def fatal_error_before(self, death: Death) -> Error | None:
        if death.exit.status is None:
            return None
        dated, undated = self._fatal_errors
        errors = dated.back_from(death.when + 1, death.when - _ERROR_TO_EXIT)
        if not errors and death.exit.status != 0:
            errors = undated.back_from(death.when, NO_TIME)
        return last_lead(reversed(errors[:_LONGEST_BURST]))

    @cached_property
    def _fatal_errors(self) -> tuple[Timeline[Error], Timeline[Error]]:
        errors = self.errors(Fault.FATAL_ERROR, Fault.CONSOLE_ERROR, Fault.POLL)
        dated = [error for error in (*errors, *self.errors(Fault.BACKEND)) if error.line.at]
        undated = [error for error in errors if not error.line.at]
        return Timeline(dated, lambda error: error.when), Timeline(undated, lambda error: error.when)

    def role(self, program: str | None) -> Role:
        """Evidence that names no program is taken to be about the workers."""
        return self._roles.get(program or "", Role.QUEUE)

    def shown_name(self, program: str) -> str | None:
        """A program's name, unless it is a stand-in. Names decide which ticket a repeat joins."""
        names = [process.name for process in self.processes if process.name.program == program]
        return program if any(name.is_named for name in names) else None

    @cached_property
    def queue_programs(self) -> list[Program]:
        return [program for program in self.programs if program.role is Role.QUEUE]

    @cached_property
    def managed_programs(self) -> list[Program]:
        """Each queue program once: as its process manager shows it, or else as `ps` or Horizon lists it."""
        return [program for program in self.queue_programs if not program.only_lists] or self.queue_programs

    @cached_property
    def queue_processes(self) -> list[Process]:
        return [process for program in self.managed_programs for process in program.processes]

    @cached_property
    def only_program(self) -> str | None:
        names = {program.name for program in self.managed_programs if program.is_named}
        names = names or {command.program for command in self.config.workers() if command.program}
        return names.pop() if len(names) == 1 else None

    @cached_property
    def managers(self) -> list[Manager]:
        """The managers in evidence. Those that run what may be workers come first."""
        running = [program.manager for program in self.programs if program.role is not Role.OTHER]
        seen = [event.manager for kind in (ManagerSeen, ManagerUnreachable) for event in self.events(kind)]
        seen += [service.process.manager for service in self.events(ServiceSeen)]
        # Someone who runs a container's tool has containers. Another manager's tool may only have been our own ask.
        seen += [run.manager for run in self.events(CommandRun) if run.manager and run.manager.runs_containers]
        return list(filter(None, dict.fromkeys([*running, *self.listing.managers, *seen, self.inner_manager])))

    @property
    def empty_search(self) -> ProcessSearch | None:
        """A search of the process list that would have found the workers, and found none."""
        is_scheduled = any(one.is_scheduled for one in self.config.commands) and not self.queue_programs
        if self.listing.workers or is_scheduled or any(one.short_lived for one in self.events(Turnover)):
            return None
        inner = self.inner_manager
        return self.listing.search_for(f"php artisan {inner.runs_as if inner else 'queue'}:work")

    @cached_property
    def inner_manager(self) -> Manager | None:
        """Horizon, if it runs the workers. A program's name shows that only where its command is not shown."""
        commands = {command.program for command in self.config.commands if command.kind}
        names = [program.name.lower() for program in self.queue_programs if program.name not in commands]
        words = " ".join([*names, *(one.kind or "" for one in self.config.commands), *self.config.setting_names])
        seen = {one.manager for one in self.events(ManagerSeen)} | {one.manager for one in self.programs}
        return next((one for one in MANAGERS if one.runs_as and (one.runs_as in words or one in seen)), None)

    @property
    def under_horizon(self) -> bool:
        """A worker may then die and be replaced with no line in any log."""
        return self.inner_manager is not None

    @property
    def is_collected(self) -> bool:
        """Whether the collector's output is in evidence."""
        return bool(self.events(CollectorStep) or self.events(CollectorStarted))

    @cached_property
    def ends_at(self) -> float | None:
        """The latest stamp on a line that bears on the workers, or a start plus its uptime."""
        stamps = (event.when for event in self.all_events if event.line.at and event.is_evidence)
        end = max([*stamps, self.manager_ends_at or NO_TIME, *(self.jobs.span or ())])
        return None if end == NO_TIME else end

    @cached_property
    def manager_ends_at(self) -> float | None:
        logged = [process.log[-1].line.at for process in self.processes if process.log]
        return max(filter(None, [*logged, *(process.seen_at for process in self.processes)]), default=None)

    def is_recent(self, line: Line) -> bool:
        """Whether the line is from the last minutes of the evidence. In doubt, it is."""
        at = line.at or self.jobs.next_finish(line) or line.printed_at
        if at is None or self.ends_at is None:
            return True
        if (line.app_clock or not line.at) and not self.clocks_agree:
            last_row = self.jobs.span[1] if self.jobs.span else NO_TIME
            return max(last_row, self.ends_at - _WIDEST_ZONE_GAP) - at <= RECENT
        return self.ends_at - at <= RECENT
