"""Outages that leave no status row: no process is configured, the manager is gone, or a listing has no worker left."""

from collections.abc import Iterator

from bot.classifier.events.configuration import Setting
from bot.classifier.events.event import by_arrival
from bot.classifier.events.processes import (
    ManagerUnreachable,
    ProcessName,
    ProcessSearch,
    ServiceSeen,
    State,
    Status,
)
from bot.classifier.events.replies import CommandRun
from bot.classifier.history.headings import Headings
from bot.classifier.history.merged import History
from bot.classifier.history.processes import Process
from bot.classifier.history.programs import Program
from bot.classifier.managers import MANAGERS
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

_LISTS = regex(r" (?:ps|status|list|ls|get)(?: |$)")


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
    return is_listed or any(one.name.program == name and one.state.alive for one in history.processes)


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
            for process in (process for process in program.processes if process.state.alive):
                process.state = State.UNSURE
                process.shown_by = Status(again, process.name, reason="a later listing lacks the workers")


def _without_all(run: CommandRun) -> str:
    """The whole line, as the prompt shows the user and the folder. Docker's `-a` only adds rows."""
    return run.line.text.strip().removesuffix(" -a")


def _has_answered_since(programs: list[Program], error: Line | None) -> bool:
    statuses = (status for program in programs for process in program.processes for status in process.statuses)
    return any(not error or status.line.arrival > error.arrival for status in statuses)


def _all_stopped(line: Line, name: ProcessName, reason: str = "", kind: str = "") -> Process:
    """A stand-in for all of a program's processes."""
    status = Status(line, name, State.STOPPED, workers=0, reason=reason, kind=kind)
    return Process(name, statuses=[status], state=State.STOPPED, shown_by=status)
