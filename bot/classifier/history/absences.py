"""Outages that leave no status row: no process is configured, the manager is gone, or `ps` has no worker left."""

from collections.abc import Iterator

from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.event import by_arrival
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import (
    Exited,
    ListedProcess,
    ManagerUnreachable,
    NotStartedAtBoot,
    ProcessName,
    ProcessSearch,
    ServiceSeen,
    State,
    Status,
)
from bot.classifier.events.queues import Clock
from bot.classifier.events.replies import CommandRun
from bot.classifier.events.watch import Turnover
from bot.classifier.history.headings import Headings
from bot.classifier.history.merged import History
from bot.classifier.history.processes import NOTICE_SECONDS, Process
from bot.classifier.history.programs import Program
from bot.classifier.managers import MANAGERS
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

_ALIVE = (State.RUNNING, State.STARTING)
_COUNT_SETTINGS = {manager.count_setting for manager in MANAGERS}
_LISTS = regex(r" (?:ps|status|list|ls|get)(?: |$)")
_LONGEST_BACK_OFF = 60


def absent_processes(history: History) -> Iterator[Process]:
    """A stopped stand-in for each program that has no process."""
    yield from _scaled_to_zero(history)
    if search := history.empty_search:
        yield from _gone_with_manager(history, search)
        shown = {program.name for program in history.programs}
        services = (one.process for one in history.events(ServiceSeen) if one.process.program not in shown)
        yield from (_all_stopped(search.line, name) for name in services)


def _scaled_to_zero(history: History) -> Iterator[Process]:
    settings = sorted(history.events(Setting), key=by_arrival)
    for manager in MANAGERS:
        for name, count in {one.scope: one for one in settings if one.name == manager.count_setting}.items():
            if name and count.value == "0" and not _still_runs(history, name):
                reason = f"The program {name} has {count.name}=0, so {manager.name} starts no worker for it"
                yield _all_stopped(count.line, ProcessName(manager, f"{name}:*", name), reason, "zero_processes")


def _still_runs(history: History, name: str) -> bool:
    """An edited file changes nothing until the manager reads it again."""
    is_listed = any(history.listing.lists(command) for command in history.config.workers(name) if command.program)
    return is_listed or any(one.name.program == name and one.state in _ALIVE for one in history.processes)


def _gone_with_manager(history: History, search: ProcessSearch) -> Iterator[Process]:
    for manager in MANAGERS:
        own = [program for program in history.queue_programs if program.manager is manager]
        if not manager.daemon or history.listing.daemons(manager) or (history.queue_programs and not own):
            continue
        errors = (one.line for one in history.events(ManagerUnreachable) if one.manager is manager)
        error = max(errors, key=lambda line: line.arrival, default=None)
        if (error or (own and search.finds(manager.daemon))) and not _has_answered_since(own, error):
            names = [one.name for one in own] or [one.program for one in history.config.workers() if one.program]
            reason = f"{manager.name} itself is not running, and no worker is left"
            for name in dict.fromkeys(names or ["the workers"]):
                process = ProcessName(manager, f"{name}:*", name, is_named=bool(names))
                yield _all_stopped(error or search.line, process, reason, "manager_gone")


def confirm_exits(history: History) -> None:
    """Where a log ends at an exit, a `ps` from some seconds later stands in for the status row.

    The log also holds processes that are no longer configured, so the configuration must be shown too.
    """
    listing, config = history.listing, history.config
    search = listing.search_for("php artisan queue:work")
    clocks = (one.line for one in history.events(Clock) if search and one.line.source is search.line.source)
    now = max((clock.when for clock in clocks if clock.at), default=None)
    queue_programs = [program for program in history.queue_programs if not program.only_lists]
    alive = [one for program in queue_programs for one in program.processes if one.state in _ALIVE]
    if not search or not now or len(listing.workers) > len(alive):
        return
    for program in queue_programs:
        if not listing.daemons(program.manager) or not any(one.program for one in config.workers(program.name)):
            continue
        wanted = _wanted(history, program.manager, program.name)
        lacking = max(0, wanted - sum(one in alive or one.state.out for one in program.processes))
        for process in [one for one in program.processes if _has_stayed_out(one, now)][:lacking]:
            process.state = State.STOPPED if process.deaths[-1].asked else State.EXITED
            process.shown_by = Status(search.line, process.name, process.state)
            process.statuses.append(process.shown_by)


def confirm_recoveries(history: History) -> None:
    """Without root there is no status. The program's workers in a later `ps` stand in for its rows."""
    for program in history.queue_programs:
        if not (rows := _listed_for(history, program)):
            continue
        alive, listed_at = sum(one.state in _ALIVE for one in program.processes), rows[0].line.source.arrival
        is_whole, spare = len(rows) >= _wanted(history, program.manager, program.name), rows[alive:]
        for process in program.processes:
            if not (process.state.out and process.status and process.status.line.source.arrival < listed_at):
                continue
            if spare:
                row = spare.pop(0)
                process.state = State.RUNNING
                process.shown_by = Status(row.line, process.name, process.state, row.pid, row.age)
                process.statuses.append(process.shown_by)
            elif is_whole:
                process.retire()


def _listed_for(history: History, program: Program) -> list[ListedProcess]:
    """Those under the manager that are the program's by their command, or by their parent's, as in `runsv queue`."""
    config, listing, manager = history.config, history.listing, program.manager
    own = {one.arguments for one in config.workers(program.name) if one.program}
    rows = [row for row in listing.running if listing.is_under(row, manager)]
    if not own:
        parent = f"{manager.daemon} {program.name}"
        return [row for row in rows if any(above.text == parent for above in listing.ancestry(row))]
    sharing = {one.program for one in config.workers() if one.program and one.arguments in own} - {program.name}
    alike = [row for row in rows if row.command and row.command.arguments in own]
    return alike[sum(_wanted(history, manager, name) for name in sharing) :][: _wanted(history, manager, program.name)]


def doubt_the_unlisted(history: History) -> None:
    """A program is no longer known to run once the command that listed it is run again, and shows none of it."""
    commands = Headings(history.events(CommandRun))
    # The collector leaves out other apps' programs.
    listings = (one for one in commands.all if _LISTS.search(one.command) and not one.line.run_start)
    last_run = {_without_all(one): one.line for one in sorted(listings, key=by_arrival)}
    unreachable = {one.manager for one in history.events(ManagerUnreachable)}
    for program in history.programs:
        last = max((process.last_line for process in program.processes), key=lambda line: line.arrival)
        asked = commands.above(last)
        again = last_run.get(_without_all(asked)) if asked and asked.manager is program.manager else None
        if again and again.arrival > last.arrival and program.manager not in unreachable:
            for process in (process for process in program.processes if process.state in _ALIVE):
                process.state = State.UNSURE
                process.shown_by = Status(again, process.name, reason="a later listing lacks the workers")


def _without_all(run: CommandRun) -> str:
    """The whole line, as the prompt shows the user and the folder. Docker's `-a` only adds rows."""
    return run.line.text.strip().removesuffix(" -a")


def missing_workers(history: History) -> str | None:
    """The end of a sentence, if the collector lists fewer workers than are configured, and none comes or goes."""
    search = history.listing.search_for("php artisan queue:work")
    if not search or not search.line.run_start or any(one.started or one.ended for one in history.events(Turnover)):
        return None
    shown = [one for one in history.all_events if one.line.run == search.line.run]
    names = {one.program for one in shown if isinstance(one, Command) and one.kind == "queue:work" and one.program}
    names -= {one.program for one in shown if isinstance(one, NotStartedAtBoot)}
    counts = {one.scope: one.value for one in shown if isinstance(one, Setting) and one.name in _COUNT_SETTINGS}
    configured = sum(int(count) if (count := counts.get(name, "1")).isdecimal() else 1 for name in names)
    configured += sum(isinstance(one, ServiceSeen) for one in shown)
    listed = sum(isinstance(one, ListedProcess) and one.is_worker for one in shown)
    return f"{configured} workers are configured, and the process list has {listed}" if listed < configured else None


def _wanted(history: History, manager: Manager, program: str) -> int:
    counts = [one.value for one in history.config.settings(manager.count_setting or "", program)]
    return int(counts[-1]) if counts and counts[-1].isdecimal() else 1


def _has_stayed_out(process: Process, now: float) -> bool:
    """After a start that did not last, the manager waits longer before the next."""
    if not isinstance(process.shown_by, Exited) or not process.shown_by.line.at or not process.deaths:
        return False
    last = process.deaths[-1]
    return now - last.when > (NOTICE_SECONDS if last.asked or last.lasted else _LONGEST_BACK_OFF)


def _has_answered_since(programs: list[Program], error: Line | None) -> bool:
    statuses = (status for program in programs for process in program.processes for status in process.statuses)
    return any(not error or status.line.arrival > error.arrival for status in statuses)


def _all_stopped(line: Line, name: ProcessName, reason: str = "", kind: str = "") -> Process:
    """A stand-in for all of a program's processes."""
    status = Status(line, name, State.STOPPED, workers=0, reason=reason, kind=kind)
    return Process(name, statuses=[status], state=State.STOPPED, shown_by=status)
