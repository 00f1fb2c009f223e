"""Only root may ask Supervisor or runit for a status. The process list and the configuration stand in for one."""

from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.event import by_arrival
from bot.classifier.events.processes import Exited, ListedProcess, NotStartedAtBoot, ServiceSeen, State, Status
from bot.classifier.events.queues import Clock
from bot.classifier.events.watch import Turnover
from bot.classifier.history.merged import History
from bot.classifier.history.processes import NOTICE_SECONDS, Process
from bot.classifier.history.programs import Program
from bot.classifier.managers import MANAGERS

_COUNT_SETTINGS = {manager.count_setting for manager in MANAGERS}
_LONGEST_BACK_OFF = 60


def confirm_exits(history: History) -> None:
    """Where a log ends at an exit, a `ps` from some seconds later stands in for the status row.

    The log also holds processes that are no longer configured, so the configuration must be shown too.
    """
    listing, config = history.listing, history.config
    search = listing.search_for("php artisan queue:work")
    clocks = (one.line for one in history.events(Clock) if search and one.line.source is search.line.source)
    now = max((clock.when for clock in clocks if clock.at), default=None)
    queue_programs = [program for program in history.queue_programs if not program.only_lists]
    alive = [one for program in queue_programs for one in program.processes if one.state.alive]
    if not search or not now or len(listing.workers) > len(alive):
        return
    for program in queue_programs:
        if not listing.daemons(program.manager) or not any(one.program for one in config.workers(program.name)):
            continue
        wanted = _wanted(history, program.name) or 1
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


def confirm_recoveries(history: History) -> None:
    """The program's workers in a later `ps` end its outage, one process for each."""
    for program in history.queue_programs:
        if not (rows := _listed_for(history, program)):
            continue
        wanted, listed_at = _wanted(history, program.name), rows[0].line.source.arrival
        spare = rows[sum(process.state.alive for process in program.processes) : wanted]
        for process in program.processes:
            if not (process.state.out and process.status and process.status.line.source.arrival < listed_at):
                continue
            if spare:
                row = spare.pop(0)
                process.state = State.RUNNING
                process.shown_by = Status(row.line, process.name, process.state, row.pid, row.age)
                process.statuses.append(process.shown_by)
            elif wanted and len(rows) >= wanted:
                # The count has been lowered.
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
    # Another program with the same command is taken to have its workers first.
    return alike[sum(_wanted(history, name) or 1 for name in sharing) :]


def missing_workers(history: History) -> str | None:
    """The end of a sentence, if the collector lists fewer workers than are configured, and none comes or goes."""
    search = history.listing.search_for("php artisan queue:work")
    if not search or not search.line.run_start:
        return None
    shown = [one for one in history.all_events if one.line.run == search.line.run]
    if any(isinstance(one, Turnover) and (one.started or one.ended) for one in shown):
        return None
    names = {one.program for one in shown if isinstance(one, Command) and one.kind == "queue:work" and one.program}
    names -= {one.program for one in shown if isinstance(one, NotStartedAtBoot)}
    configured = sum(1 if (wanted := _wanted(history, name)) is None else wanted for name in names)
    configured += sum(isinstance(one, ServiceSeen) for one in shown)
    listed = sum(isinstance(one, ListedProcess) and one.is_worker for one in shown)
    statuses = (one.status for one in history.queue_processes if one.state is State.RUNNING and one.status)
    since = sum(status.line.source.arrival >= search.line.source.arrival for status in statuses)
    is_short = max(listed, since) < configured
    return f"{configured} workers are configured, and the process list has {listed}" if is_short else None


def _wanted(history: History, program: str | None) -> int | None:
    """How many processes the latest configuration gives the program, if it says."""
    counts = [one for one in history.events(Setting) if one.name in _COUNT_SETTINGS and one.scope in (program, None)]
    latest = max(counts, key=by_arrival, default=None)
    return int(latest.value) if latest and latest.value.isdecimal() else None
