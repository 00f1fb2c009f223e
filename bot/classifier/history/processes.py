"""Follows each process through time: its deaths, and how it stands at the end."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise, product, takewhile

from bot.classifier.events.event import by_arrival
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import (
    BackingOff,
    Exited,
    GaveUp,
    Lasted,
    ManagerRestarted,
    MemoryKill,
    ProcessEvent,
    ProcessName,
    SpawnFailed,
    Started,
    State,
    Status,
    StopAsked,
    StopDeadline,
)
from bot.classifier.history.hosts import Host
from bot.classifier.managers import PROCESS_LIST
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME

SHORT_LIFE = 12
"""About ten seconds, and the second or two that a manager may take to notice."""
NOTICE_SECONDS = 2
"""A manager may log an exit this long after the worker's last line."""
LOOP_LENGTH = 3
"""This many short lives in a row are a loop."""
_LONGEST_OVERLAP = 45
"""A replaced process has 30 s to stop, and its last lines may come a little later."""
_UPTIME_ROUNDING = 0.9
"""An uptime of "1 day" may be nearly two."""
_ROWS_APART = 2
"""Rows further apart than this, which allows for double spacing, belong to two listings."""

_STATE_AFTER: dict[type, State] = {
    Started: State.STARTING,
    Lasted: State.RUNNING,
    GaveUp: State.FATAL,
    SpawnFailed: State.FATAL,
    BackingOff: State.LOOPING,
}


@dataclass(slots=True, eq=False)
class Death:
    exit: Exited
    process: "Process | None" = None
    start: Started | None = None
    asked: bool = False
    lasted: bool = False
    """The manager had counted the start as a success."""
    deadline: StopDeadline | None = None
    respawn: Started | None = None
    code_is_hidden: bool = False
    """The exit status is that of a shell around the worker, which does not pass the worker's own on."""

    @property
    def line(self) -> Line:
        return self.exit.line

    @property
    def when(self) -> float:
        return self.exit.line.when

    @property
    def pid(self) -> int | None:
        return self.exit.pid or (self.start.pid if self.start else None)

    @property
    def program(self) -> str | None:
        return self.process.name.program if self.process else None

    @property
    def who(self) -> str:
        if not self.process or not self.process.name.is_named:
            return "A worker"
        return f"The process {self.process.name.name}"

    @property
    def lived(self) -> float | None:
        if self.start and self.start.line.at and self.line.at:
            return self.line.at - self.start.line.at
        return self.exit.lived


@dataclass(eq=False)
class Process:
    name: ProcessName
    log: list[ProcessEvent] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    deaths: list[Death] = field(default_factory=list)
    state: State = State.UNSURE
    shown_by: ProcessEvent | None = None
    """The line that gives the state."""
    start: Started | None = None
    """The start of the present life."""
    host: Host | None = None

    @property
    def status(self) -> Status | None:
        return self.shown_by if isinstance(self.shown_by, Status) else None

    @property
    def workers(self) -> int:
        return self.status.workers if self.status else 1

    @property
    def uptime(self) -> float | None:
        return self.status.uptime if self.status else None

    @property
    def last_line(self) -> Line:
        """Of its lines, the last to arrive."""
        return max((*self.log, *self.statuses), key=by_arrival).line

    @property
    def seen_at(self) -> float | None:
        """When the status was taken: the start, plus the uptime."""
        if not self.status or self.uptime is None:
            return None
        same_life = self.start and self.start.pid and self.start.pid == self.status.pid
        since = self.start.line.at if self.start and same_life else self.status.line.at
        return since and since + self.uptime

    def running_since(self, now: float | None) -> float | None:
        """The earliest that its present life can have begun, if that has lasted. `now` is no later than its status."""
        if self.state is not State.RUNNING or (self.uptime is not None and self.uptime <= 2 * SHORT_LIFE):
            return None
        if self.uptime is not None:
            return (self.seen_at or now or 0) - self.uptime
        start = self.start and self.start.line.at
        return start if start and now and now - start > 2 * SHORT_LIFE else None

    @property
    def may_be_on_two_servers(self) -> bool:
        """Whether one paste shows it out and then long running, and no prompt shows that both are of one machine."""
        last = self.status
        if not last or not last.uptime or last.is_just_started or last.line.at:
            return False
        earlier = takewhile(lambda status: not status.reply, reversed(self.statuses))
        outs = (one.line for one in earlier if one.state.out and one.line.source is last.line.source)
        return any(
            out.heading == last.line.heading or not (out.names_machine and last.line.names_machine) for out in outs
        )

    def retire(self) -> None:
        """Takes the process out of the pool's count, and keeps its past."""
        self.state, self.shown_by = State.UNSURE, None


def follow(events: list[ProcessEvent], sections: set[str | None], restarts: list[ManagerRestarted]) -> list[Process]:
    """`sections` are the programs that a manager's configuration names."""
    processes = _sort_into_processes(events, sections)
    restarted = {one.manager: one.when for one in sorted(restarts, key=lambda one: one.when) if one.line.at}
    for process in processes:
        process.log = _in_order(_without_recaps(process.log))
        _replay(process)
        last = process.shown_by.line.at if process.shown_by else None
        if last and last < restarted.get(process.name.manager, NO_TIME):
            process.state = State.UNSURE
        _apply_status(process)
    _retire_replaced(processes)
    _retire_removed([process for process in processes if process.name.manager.count_setting], restarted)
    return sorted(processes, key=lambda process: (process.name.program, process.name.name))


def full_names(events: list[ProcessEvent], sections: set[str | None]) -> dict[ProcessName, ProcessName]:
    """Each process's name with its group, which only some lines show. A group that has a section is the program."""
    names: dict[ProcessName, ProcessName] = {}
    for name in (event.process for event in events if event.process):
        if name.group or name not in names:
            is_renamed = name.group in sections and name.program not in sections
            names[name] = replace(name, program=name.group) if is_renamed else name
    return names


def _sort_into_processes(events: list[ProcessEvent], sections: set[str | None]) -> list[Process]:
    processes = {key: Process(name) for key, name in full_names(events, sections).items()}
    for event in events:
        if event.process and isinstance(event, Status):
            processes[event.process].statuses.append(event)
        elif event.process:
            processes[event.process].log.append(event)
    return list(processes.values())


def _in_order(log: list[ProcessEvent]) -> list[ProcessEvent]:
    """By time. A log viewer may list the newest first, and then also within one second."""
    is_reversed = (
        len(log) > 1
        and log[0].when > log[-1].when
        and all(
            above.line.source is below.line.source and above.line.at and above.when >= below.when
            for above, below in pairwise(log)
        )
    )
    return sorted(reversed(log) if is_reversed else log, key=lambda event: event.when)


def _apply_status(process: Process) -> None:
    process.statuses.sort(key=by_arrival)
    if not process.statuses or _is_stale(status := process.statuses[-1], process):
        return
    process.shown_by = status
    # systemd lists a unit that it gave up on like any other that exited.
    if process.state is State.FATAL and status.state is State.EXITED:
        return
    is_doubtful = _is_new_at_every_look(process.statuses) or process.may_be_on_two_servers
    process.state = State.UNSURE if is_doubtful else status.state


def _is_new_at_every_look(statuses: list[Status]) -> bool:
    young_pids = {one.pid for one in statuses[-LOOP_LENGTH:] if one.pid and (one.uptime or 0) <= SHORT_LIFE}
    return statuses[-1].uptime is not None and len(young_pids) == LOOP_LENGTH


def _without_recaps(log: list[ProcessEvent]) -> list[ProcessEvent]:
    """Drops a status's mention of an exit that another line shows. It may lack the code or the time."""
    seen: set[tuple[str | None, float | None]] = set()
    repeats = set()
    for end in sorted((event for event in log if isinstance(event, Exited)), key=lambda end: end.recap):
        second = end.line.at and end.line.at // 1
        if end.recap and (end.words, second) in seen:
            repeats.add(id(end))
        else:
            seen.update(product((end.words, None), (None, second - 1, second, second + 1) if second else (None,)))
    return [event for event in log if id(event) not in repeats]


@dataclass
class _Life:
    """What has happened to a process since its last start."""

    start: Started | None = None
    lasted: bool = False
    asked: bool = False
    deadline: StopDeadline | None = None


def _replay(process: Process) -> None:
    life: _Life | None = _Life()
    draining: _Life | None = None
    for event in process.log:
        if isinstance(event, Started):
            # A container may be started while the one that it replaces is still stopping.
            draining = life if life and life.asked and process.name.manager.runs_containers else None
            if not life:
                process.deaths[-1].respawn = event
            life = _Life(event)
        elif draining and _is_about_the_replaced_life(event, life):
            draining = _record(process, draining, event)
            continue
        elif life or not _echoes_an_exit(event):
            life = _record(process, life or _Life(), event)
        if process.state is not State.FATAL or not isinstance(event, Exited | MemoryKill | StopAsked):
            process.state, process.shown_by = _STATE_AFTER.get(type(event), State.UNSURE), event
    process.start = life.start if life else None


def _is_about_the_replaced_life(event: ProcessEvent, life: _Life | None) -> bool:
    is_soon = life is not None and life.start is not None and event.when - life.start.when < _LONGEST_OVERLAP
    return is_soon and not isinstance(event, Lasted)


def _echoes_an_exit(event: ProcessEvent) -> bool:
    is_bare_recap = isinstance(event, Exited) and event.recap and event.words is None
    return is_bare_recap or isinstance(event, MemoryKill | GaveUp)


def _record(process: Process, life: _Life, event: ProcessEvent) -> _Life | None:
    """Adds the event to the life. An exit becomes a death of the process, and gives None."""
    if isinstance(event, Exited):
        process.deaths.append(Death(event, process, life.start, life.asked or event.asked, life.lasted, life.deadline))
        return None
    life.lasted = life.lasted or isinstance(event, Lasted)
    life.asked = life.asked or isinstance(event, StopAsked | StopDeadline)
    life.deadline = event if isinstance(event, StopDeadline) else life.deadline
    return life


def _is_stale(status: Status, process: Process) -> bool:
    """Whether the log is newer than the status. This is judged by the stamps, else by the pids, else by arrival."""
    last = process.shown_by
    if last is None:
        return False
    if status.line.at and last.line.at:
        return _is_contradicted_later(status, last)
    if status.pid and process.start and process.start.pid == status.pid:
        return isinstance(last, StopAsked | StopDeadline)
    if status.pid and any(death.pid == status.pid for death in process.deaths):
        return True
    if not last.line.at or last.line.arrival < status.line.arrival:
        return False
    if status.state.out:
        gave_up = status.state is State.FATAL and any(isinstance(event, GaveUp) for event in process.log)
        return gave_up and process.state is State.RUNNING
    dead_pids = [death.pid for death in process.deaths if death.pid]
    has_a_newer_pid = status.pid and dead_pids and status.pid > max(dead_pids)
    # Within one paste, a log below the rows is often a search for the exit that they have recovered from.
    has_exited = isinstance(last, Exited) and last.line.source is not status.line.source
    return not has_a_newer_pid and (process.state is State.FATAL or has_exited)


def _is_contradicted_later(status: Status, last: ProcessEvent) -> bool:
    """A stamp on the full minute may have lost its seconds, as Supervisor's do."""
    margin = (1 if status.when % 60 else 60) + (status.uptime or 0) * _UPTIME_ROUNDING
    contradicts = isinstance(last, Started | Lasted if status.state.out else Exited | GaveUp | StopAsked)
    return contradicts and last.when > status.when + margin


def _retire_replaced(processes: list[Process]) -> None:
    """A process is gone if a later, whole listing of its program lacks it, as a replaced pod or pid is."""
    rows: dict[tuple[Manager, str], list[Status]] = defaultdict(list)
    for process in processes:
        rows[process.name.manager, process.name.program] += [one for one in process.statuses if one.listed]
    tops = {key: _top_of_the_last_listing(own, scatters=key[0] is PROCESS_LIST) for key, own in rows.items() if own}
    for process in processes:
        top = tops.get((process.name.manager, process.name.program))
        if top and process.last_line.arrival < top.line.arrival:
            scopes = {one.scope for one in process.statuses if one.scope}
            if not (top.scope and scopes) or top.scope in scopes:
                process.retire()


def _top_of_the_last_listing(rows: list[Status], *, scatters: bool) -> Status:
    """With `scatters`, other rows may stand between those of one listing."""
    top, *earlier = sorted(rows, key=by_arrival, reverse=True)
    for row in earlier:
        is_apart = top.line.number - row.line.number > _ROWS_APART and not scatters
        if row.line.source is not top.line.source or is_apart:
            break
        top = row
    return top


def _retire_removed(supervised: list[Process], restarted: dict[Manager, float]) -> None:
    """After a program's count is lowered, the log still holds processes that will never be started again."""
    starts = [
        (one.name.program, event) for one in supervised for event in one.log if isinstance(event, Started | GaveUp)
    ]
    started = {program: event.when for program, event in sorted(starts, key=lambda start: start[1].when)}
    listed = {process.name.program for process in supervised if process.statuses}
    for process in supervised:
        last, program = process.shown_by, process.name.program
        if process.statuses or not last or not last.line.at:
            continue
        is_unlisted = isinstance(last, Exited) and last.asked and program in listed
        left_at = last.when if is_unlisted else restarted.get(process.name.manager, NO_TIME)
        if last.when <= left_at < started.get(program, NO_TIME):
            process.retire()
