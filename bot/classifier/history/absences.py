"""Outages that leave no status row: no process is configured, the manager is gone, or `ps` has no worker left."""

from collections.abc import Iterator

from bot.classifier.events.configuration import Setting
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import (
    Exited,
    ManagerUnreachable,
    ProcessName,
    ProcessSearch,
    ServiceSeen,
    State,
    Status,
)
from bot.classifier.history.config import Config
from bot.classifier.history.listing import Listing
from bot.classifier.history.processes import NOTICE_SECONDS, Process
from bot.classifier.history.programs import Program, Role
from bot.classifier.managers import MANAGERS
from bot.classifier.text.line import Line

_ALIVE = (State.RUNNING, State.STARTING)
_LONGEST_BACK_OFF = 60


def scaled_to_zero(settings: list[Setting], programs: list[Program], config: Config, listing: Listing) -> list[Process]:
    found = []
    for manager in MANAGERS:
        counts = sorted(
            (one for one in settings if one.name == manager.count_setting), key=lambda one: one.line.arrival
        )
        for name, count in {one.scope: one for one in counts}.items():
            if name and count.value == "0" and not _still_runs(name, programs, config, listing):
                reason = f"The program {name} has {count.name}=0, so {manager.name} starts no worker for it"
                found.append(
                    _all_stopped(count.line, ProcessName(manager, f"{name}:*", name), reason, "zero_processes")
                )
    return found


def _still_runs(name: str, programs: list[Program], config: Config, listing: Listing) -> bool:
    """An edited file changes nothing until the manager reads it again."""
    processes = [process for program in programs if program.name == name for process in program.processes]
    is_listed = any(listing.lists(command) for command in config.workers(name) if command.program)
    return is_listed or any(process.state in _ALIVE for process in processes)


def gone_with_manager(
    errors: list[ManagerUnreachable], search: ProcessSearch, programs: list[Program], config: Config, listing: Listing
) -> Iterator[Process]:
    """`search` looked for workers, and found none."""
    queue_programs = [program for program in programs if program.role is Role.QUEUE]
    for manager in MANAGERS:
        if not manager.daemon or listing.daemons(manager):
            continue
        own = [program for program in queue_programs if program.manager is manager]
        error = max((one.line for one in errors if one.manager is manager), key=lambda line: line.arrival, default=None)
        is_missed = error or (own and search.finds(manager.daemon))
        if not is_missed or _has_answered_since(own, error) or (queue_programs and not own):
            continue
        reason = f"{manager.name} itself is not running, and no worker is left"
        for name in _names(manager, own, config):
            yield _all_stopped(error or search.line, name, reason, "manager_gone")


def stopped_services(services: list[ServiceSeen], search: ProcessSearch, programs: list[Program]) -> list[Process]:
    """`search` looked for workers, and found none."""
    shown = {program.name for program in programs}
    return [_all_stopped(search.line, one.process, "", "") for one in services if one.process.program not in shown]


def confirm_exits(programs: list[Program], config: Config, listing: Listing, clocks: list[Line]) -> None:
    """Where a log ends at an exit, a `ps` from some seconds later stands in for the status row.

    The log also holds processes that are no longer configured, so the configuration must be shown too.
    """
    search = listing.search_for("php artisan queue:work")
    now = max((clock.when for clock in clocks if search and clock.source is search.line.source), default=None)
    queue_programs = [program for program in programs if program.role is Role.QUEUE and not program.only_lists]
    alive = [one for program in queue_programs for one in program.processes if one.state in _ALIVE]
    if not search or not now or len(listing.workers) > len(alive):
        return
    for program in queue_programs:
        if not listing.daemons(program.manager) or not any(one.program for one in config.workers(program.name)):
            continue
        counts = [one.value for one in config.settings(program.manager.count_setting or "", program.name)]
        wanted = int(counts[-1]) if counts and counts[-1].isdecimal() else 1
        lacking = max(0, wanted - sum(one in alive or one.state.out for one in program.processes))
        for process in [one for one in program.processes if _has_stayed_out(one, now)][:lacking]:
            process.state = State.STOPPED if process.deaths[-1].asked else State.EXITED
            process.shown_by = Status(search.line, process.name, process.state)
            process.statuses.append(process.shown_by)


def _has_stayed_out(process: Process, now: float) -> bool:
    """After a start that did not last, the manager waits longer before the next."""
    if not isinstance(process.shown_by, Exited) or not process.shown_by.line.at or not process.deaths:
        return False
    last = process.deaths[-1]
    return now - last.when > (NOTICE_SECONDS if last.asked or last.lasted else _LONGEST_BACK_OFF)


def _has_answered_since(programs: list[Program], error: Line | None) -> bool:
    statuses = (status for program in programs for process in program.processes for status in process.statuses)
    return any(not error or status.line.arrival > error.arrival for status in statuses)


def _names(manager: Manager, programs: list[Program], config: Config) -> list[ProcessName]:
    names = [program.name for program in programs] or [one.program for one in config.workers() if one.program]
    return [ProcessName(manager, f"{name}:*", name) for name in dict.fromkeys(names)] or [
        ProcessName(manager, "the workers", "the workers", is_named=False)
    ]


def _all_stopped(line: Line, name: ProcessName, reason: str, kind: str) -> Process:
    """A stand-in for all of a program's processes."""
    status = Status(line, name, State.STOPPED, workers=0, reason=reason, kind=kind)
    return Process(name, statuses=[status], state=State.STOPPED, shown_by=status)
