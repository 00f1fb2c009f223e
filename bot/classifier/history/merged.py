"""What a set of lines shows, on one timeline: those of a host, of a workload, or all."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import inf
from typing import TypeVar, cast

from bot.classifier.events.application import Error, Fault
from bot.classifier.events.collector import (
    CollectorStarted,
    CollectorStep,
)
from bot.classifier.events.configuration import Setting
from bot.classifier.events.event import Event
from bot.classifier.events.manager import Manager
from bot.classifier.events.places import Place
from bot.classifier.events.processes import (
    Exited,
    ListedProcess,
    ManagerRestarted,
    ManagerSeen,
    ManagerUnreachable,
    ProcessEvent,
    ProcessSearch,
    ServiceSeen,
)
from bot.classifier.events.queues import Clock
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.events.replies import CommandRun
from bot.classifier.events.watch import Turnover
from bot.classifier.history.absences import confirm_exits, gone_with_manager, scaled_to_zero, stopped_services
from bot.classifier.history.bursts import last_lead
from bot.classifier.history.config import Config
from bot.classifier.history.headings import Headings
from bot.classifier.history.hosts import Host, places_in
from bot.classifier.history.jobs import Jobs
from bot.classifier.history.listing import Listing
from bot.classifier.history.orphans import find_orphans, mark_orphaned
from bot.classifier.history.processes import Death, Process, follow
from bot.classifier.history.programs import Program, Role, group, is_other
from bot.classifier.history.timeline import MOST_TRIED, Timeline
from bot.classifier.managers import MANAGERS, PROCESS_LIST
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME

E = TypeVar("E", bound=Event)

_ECHO_SECONDS = 3
_ECHO_LINES = 3
"""Two reports of a like exit that are this close are of one death."""


class History:
    def __init__(
        self,
        events: list[Event],
        jobs: Jobs,
        config: Config,
        listing: Listing,
        programs: list[Program],
        *,
        deaths: Iterable[Death] = (),
        orphans: Iterable[ListedProcess] = (),
        clocks_agree: bool = False,
        host: Host | None = None,
    ) -> None:
        self.all_events, self.jobs, self.config, self.listing, self.programs = events, jobs, config, listing, programs
        self.processes = [process for program in programs for process in program.processes]
        self.deaths = Timeline(deaths, lambda death: death.when)
        self.orphans, self.clocks_agree, self.host = list(orphans), clocks_agree, host
        self._roles = {program.name: program.role for program in programs}
        self._events: dict[type, list[Event]] = defaultdict(list)
        for event in events:
            self._events[type(event)].append(event)

    @cached_property
    def places_of_looks(self) -> Headings[Place]:
        return Headings(places_in(self.all_events))

    def events(self, kind: type[E]) -> list[E]:
        return cast(list[E], self._events.get(kind, []))

    def remarks(self, *signs: Sign) -> list[Remark]:
        return [remark for remark in self.events(Remark) if remark.sign in signs]

    def errors(self, *faults: Fault) -> list[Error]:
        """Errors that a worker may have written."""
        errors = (error for error in self.events(Error) if error.fault in faults)
        return [error for error in errors if error.in_worker is not False and not _is_from_elsewhere(error.line)]

    def last_error(self, *faults: Fault) -> Error | None:
        """Of the last burst of errors, the one that leads."""
        errors = sorted(
            (one for one in self.errors(*faults) if one.detail), key=lambda one: (one.when, one.line.arrival)
        )
        return last_lead(errors)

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
        names = {program.name for program in self.managed_programs if program.processes[0].name.is_named}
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


def of_one_host(events: list[Event], jobs: Jobs, config: Config, host: Host | None, *, clocks_agree: bool) -> History:
    """Follows the processes, and adds those that show only by their absence."""
    read = History(events, jobs, config, Listing([], []), [])
    listing = Listing(read.events(ListedProcess), read.events(ProcessSearch))
    sections = {setting.scope for setting in config.settings("section")}
    processes = follow(
        [one for one in events if isinstance(one, ProcessEvent)], sections, read.events(ManagerRestarted)
    )
    for process in processes:
        if process.name.manager is PROCESS_LIST and process.status and not listing.holds(process.status.pid):
            process.retire()
    writers = {job_log.owner.program for job_log in jobs.job_logs}
    shows_work = jobs.is_shown or bool(read.remarks(Sign.WORKER_BOOTED))

    shown = History(events, jobs, config, listing, group(processes, config, writers, shows_work))
    unreachable = read.events(ManagerUnreachable)
    processes += scaled_to_zero(read.events(Setting), shown.programs, config, listing)
    if search := shown.empty_search:
        processes += gone_with_manager(unreachable, search, shown.programs, config, listing)
        processes += stopped_services(read.events(ServiceSeen), search, shown.programs)
    confirm_exits(shown.programs, config, listing, [clock.line for clock in read.events(Clock) if clock.line.at])
    for process in processes:
        process.host = host

    named = [death for process in processes for death in process.deaths]
    deaths = [*named, *_nameless_deaths(read.events(Exited), named)]
    programs = group(processes, config, writers, shows_work)
    history = History(events, jobs, config, listing, programs, deaths=deaths, clocks_agree=clocks_agree, host=host)
    history.orphans = find_orphans(listing, history.queue_programs, {error.manager for error in unreachable})
    mark_orphaned(history.managed_programs, history.orphans, config)
    wrapped = {command.program for command in config.commands if command.hides_exit_code}
    for death in named:
        is_wrapped = bool(wrapped & {death.program, None}) and history.role(death.program) is Role.QUEUE
        death.code_is_hidden = is_wrapped and death.exit.status == 0 and not death.asked
    return history


def _is_from_elsewhere(line: Line) -> bool:
    """Whether the prefix names a container or dyno that is no worker."""
    return bool(line.origin) and is_other(line.origin.partition(".")[0])


def _nameless_deaths(exits: list[Exited], named: list[Death]) -> list[Death]:
    """A shell's `Killed`, its `$?` and the process manager's line are all one death."""
    logged = Timeline(named, lambda death: death.when)
    deaths: list[Death] = []
    for end in exits:
        if end.process or _is_from_elsewhere(end.line):
            continue
        span = (end.when - _ECHO_SECONDS, end.when + _ECHO_SECONDS) if end.line.at else (end.when, inf)
        if any(end.is_like(death.exit) for death in logged.between(*span)[:MOST_TRIED]):
            continue
        if deaths and end.status and end.is_like(deaths[-1].exit) and _is_just_below(end.line, deaths[-1].line):
            deaths.pop()
        deaths.append(Death(end))
    return deaths


def _is_just_below(line: Line, above: Line) -> bool:
    return line.source is above.source and line.number - above.number <= _ECHO_LINES
