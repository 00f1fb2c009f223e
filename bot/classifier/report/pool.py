"""How the pool stands at the end of the evidence. In doubt, the answer is `unknown`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf

from bot.classifier.answer import Pool
from bot.classifier.events.application import WorkerStopped
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import (
    BackingOff,
    Exited,
    ManagerUnreachable,
    MemoryKill,
    State,
    StopAsked,
    StopDeadline,
)
from bot.classifier.events.remarks import Sign
from bot.classifier.events.replies import NoOutput
from bot.classifier.history.processes import NOTICE_SECONDS, Process
from bot.classifier.history.programs import Program, Role
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queues import listed
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import spoken
from bot.classifier.verdicts import Severity, Verdict

_OUT_WORDS = {State.LOOPING: "dying in a loop", State.STOPPED: "stopped", State.PAUSED: "paused"}
_WHILE_ONGOING = {
    Verdict.SUPERVISOR_GAVE_UP: "a program that the log does not name cannot be started",
    Verdict.RESTART_LOOP: "no job is seen finishing since the loop",
    Verdict.ALL_JOBS_FAILING: "no job finishes",
    Verdict.BACKEND_UNREACHABLE: "no job is seen finishing since that error",
    Verdict.CRASH: "they may keep failing",
    Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT: "they may be killed again",
    Verdict.PLANNED_RESTART: "no job is seen finishing",
    Verdict.JOB_STUCK: "every worker may be holding a stuck job",
}
"""Why running processes are not called up while a finding goes on."""
_NOT_SHOWN = "Nothing here shows whether the workers run."
_LONGEST_COMEBACK = 600
"""A longer gap between an exit and the next start was no respawn."""
_RESPAWN_SECONDS = 3
_LINES_CITED = 3
_LAST_JOB_SECONDS = 5
"""A job that finishes more than this many seconds after the last exit shows that some worker still runs."""


@dataclass(eq=False)
class PoolState:
    pool: Pool
    detail: str
    """The rest of a sentence: "1 of 8 exited, back in 1 s"."""
    program: Program | None = None
    lines: list[Line] = field(default_factory=list)
    alike: list[str] = field(default_factory=list)
    """The other queue programs that are out as badly."""
    look_again: str = ""
    """The place whose output would settle it, as in "on web1"."""


def of_program(evidence: Evidence, program: Program) -> PoolState:
    members = _members(program)
    running = [process for process in members if _runs(evidence, process)]
    out = [process for process in members if evidence.state_of(process).out]
    unsure = [process for process in members if evidence.state_of(process) is State.UNSURE and process not in running]
    # A row for the whole program may say that it lacks workers.
    unsure += [one for one in program.processes if not one.workers and one.status and one.status.reason]
    if program.is_orphaned:
        pool, detail = Pool.UP, "the workers run as orphans"
    elif out:
        pool, detail = _with_workers_out(evidence, program, members, out, running)
    elif unsure:
        pool, detail = Pool.UNKNOWN, _why_unsure(unsure[0])
    elif not running or {one.host for one in members} != {one.host for one in running}:
        pool, detail = Pool.UNKNOWN, "no worker is shown to stay running"
    elif _shows_only_a_shell(evidence, program):
        pool, detail = Pool.UNKNOWN, f"{program.manager.name} sees only the shell loop around the workers"
    else:
        pool, detail = Pool.UP, _comeback(program, members)
    lines = [process.shown_by.line for process in (out or unsure or running or members) if process.shown_by]
    look_again = _where((out or unsure)[0]) if out or unsure else ""
    return PoolState(pool, detail, program, lines[:_LINES_CITED], look_again=look_again)


def _where(process: Process) -> str:
    return process.host.where if process.host else ""


def _members(program: Program) -> list[Process]:
    """The processes to count. A master counts only if it is out or nothing else is shown."""
    members = []
    for host in dict.fromkeys(process.host for process in program.processes):
        shown = [process for process in program.processes if process.shown_by and process.host is host]
        whole_is_out = [process for process in shown if not process.workers and process.state.out]
        members += whole_is_out or [process for process in shown if process.workers] or shown
    return members


def _with_workers_out(
    evidence: Evidence, program: Program, members: list[Process], out: list[Process], running: list[Process]
) -> tuple[Pool, str]:
    states = {evidence.state_of(process) for process in out}
    if running and (doubt := _may_be_the_same_workers(out[0], running)):
        return Pool.UNKNOWN, doubt
    if running:
        where = f" {listed([_where(process) for process in out])}" if all(map(_where, out)) else ""
        rest = f", with {_count(running)} still running" if _count(running) else ", and run elsewhere"
        return Pool.DEGRADED, f"{_how_out(_count(out), states, _count(members))}{where}{rest}"
    if len(out) < len(members) or _has_unseen_workers(evidence, program, out):
        return Pool.UNKNOWN, f"{_how_out(_count(out), states, None)}, and the state of the others is not shown"
    if all(_is_outdated(evidence, workload, program, out) for workload in evidence.workloads_of[out[0]]):
        return Pool.UNKNOWN, "the workers were out, but other evidence shows workers running"
    return Pool.DOWN, _how_out(_count(out), states, _count(members))


def _may_be_the_same_workers(out: Process, running: list[Process]) -> str | None:
    """An alias may be another name for a host, and a status with no prompt may be from any."""
    there, hosts = out.host, [process.host for process in running]
    if not there or there in hosts or any(host and host.place.differs_from(there.place) for host in hosts):
        return None
    origin = f"was taken {hosts[0].where}" if hosts[0] else "does not show where it is from"
    return f"the workers were out {there.where}, and the other status {origin}"


def _shows_only_a_shell(evidence: Evidence, program: Program) -> bool:
    is_looped = any(command.is_looped for command in evidence.config.workers(program.name))
    return is_looped and not program.only_lists and not evidence.listing.workers


def _why_unsure(process: Process) -> str:
    if isinstance(process.shown_by, Exited | MemoryKill):
        return "a worker exited, and nothing shows that it is back"
    if isinstance(process.shown_by, StopAsked | StopDeadline):
        return "a worker was told to stop, and nothing shows that it is back"
    if process.may_be_on_two_servers:
        return "one paste shows a worker both out and long running, as if on two servers"
    return (process.status and process.status.reason) or "a worker is not ready, or was last seen before a restart"


def _runs(evidence: Evidence, process: Process) -> bool:
    """Some managers log a start and nothing more. There, a job that finishes afterwards shows that the worker runs."""
    state, start = evidence.state_of(process), process.start
    workloads = evidence.workloads_of[process]
    # `ps` shows a pool that recycles its workers only as workers that have just started.
    recycled = evidence.queue_processes if process.name.manager.only_lists and state is State.STARTING else [process]
    is_recycled = not state.out and any(_is_being_replaced(evidence, one) for one in recycled)
    if is_recycled and all(one.finishes_in_a_look for one in workloads):
        return True
    if state is State.STARTING and start and not process.status:
        return all(len(one.managed_programs) == 1 and one.jobs.finished_after(start.line) for one in workloads)
    return state is State.RUNNING


def _is_being_replaced(evidence: Evidence, process: Process) -> bool:
    """Whether the evidence ends just after a clean exit, as it often does with a low `--max-jobs`."""
    last = process.deaths[-1] if process.deaths else None
    is_clean = last is not None and last.exit.status == 0 and not last.asked and last.lasted
    return last is not None and is_clean and 0 <= (evidence.ends_at or 0) - last.when <= _RESPAWN_SECONDS


def _count(processes: list[Process]) -> int:
    return sum(process.workers for process in processes)


def _how_out(count: int, states: set[State], total: int | None) -> str:
    """As in "both workers are stopped", or "1 of 8 workers has exited"."""
    if total is None:
        who = "1 worker" if count == 1 else f"{count or 'some'} workers"
    elif count and count < total:
        who = f"{count} of {total} workers"
    else:
        who = {0: "the workers", 1: "the worker", 2: "both workers"}.get(count, f"all {count} workers")
    if states in ({State.FATAL}, {State.EXITED}):
        return f"{who} {'has' if count == 1 else 'have'} {'failed to start' if State.FATAL in states else 'exited'}"
    return f"{who} {'is' if count == 1 else 'are'} {_OUT_WORDS[states.pop()] if len(states) == 1 else 'out'}"


def _has_unseen_workers(evidence: Evidence, program: Program, out: list[Process]) -> bool:
    manager = program.manager
    if not any(process.status for process in out) and any(isinstance(one.shown_by, BackingOff) for one in out):
        # The platform logs that of one worker among an unknown number.
        return True
    if not manager.count_setting or not _count(out):
        return False
    counts = evidence.config.settings(manager.count_setting, program.name)
    configured = [int(count.value) for count in counts if count.value.isdecimal()]
    if configured:
        return len(out) < max(configured)
    numbers = [int(found[1]) for process in out if (found := re.search(r"_(\d{1,3})$", process.name.name))]
    # Numbering starts at 0 or 1, so a gap is a sibling that the excerpt leaves out.
    return bool(numbers) and max(numbers) > len(numbers) - (len(numbers) == 1)


def _is_outdated(evidence: Evidence, workload: Workload, program: Program, out: list[Process]) -> bool:
    """Whether workers are listed, or jobs finish, after what shows them out. Only with one program are they its own."""
    if len(workload.managed_programs) > 1 or program.role is not Role.QUEUE or program.only_lists:
        return False
    shown = [process.shown_by.line for process in out if process.shown_by]
    listed = [one.status for one in workload.processes if one.state is State.RUNNING and one.name.manager.only_lists]
    listed = listed if len(evidence.managed_programs) == 1 else []
    if any(process.status for process in out):
        return any(row and row.line.source.arrival > max(line.source.arrival for line in shown) for row in listed)
    ended = max(line.when for line in shown)
    return bool(listed) or (ended > 0 and workload.jobs.finished_between(ended + _LAST_JOB_SECONDS))


def _comeback(program: Program, members: list[Process]) -> str:
    total = _count(members)
    died = list({id(one.deaths[-1].exit): one.deaths[-1] for one in members if one.deaths}.values())
    if not died:
        return f"{total} of {total} running" if total else f"{program.manager.name} is running"
    gaps = [
        death.respawn.when - death.when for death in died if death.respawn and death.respawn.line.at and death.line.at
    ]
    is_timed = len(gaps) == len(died) and max(gaps) <= _LONGEST_COMEBACK
    if is_timed:
        return f"{len(died)} of {total} exited, back in {max(1, round(max(gaps)))} s"
    return f"{total} of {total} running, after {'a restart' if len(died) == 1 else f'{len(died)} restarts'}"


def overall(evidence: Evidence, states: list[PoolState]) -> PoolState:
    """The state of the worst queue program. It is `up` only if no other evidence raises a doubt."""
    queues = _queue_states(states)
    worst = max(
        queues,
        key=lambda one: (one.pool.severity, not (one.program and one.program.only_lists)),
        default=None,
    )
    if worst and worst.pool in (Pool.UP, Pool.DOWN) and (line := _illegible_row(evidence)):
        return PoolState(Pool.UNKNOWN, "a row of the status could not be read", worst.program, [line])
    if worst and worst.pool is not Pool.UP:
        return worst
    if unclear := _unclear_program(evidence, only_if_out=worst is not None):
        return PoolState(Pool.UNKNOWN, f"nothing shows whether {unclear.name} is a queue worker", unclear)
    if not worst:
        return PoolState(Pool.UNKNOWN, _NOT_SHOWN)
    return next(_doubts(evidence, worst), worst)


def told_of(program: str | None, worst: PoolState, states: list[PoolState]) -> PoolState:
    """Of several programs that are out as badly, the pool is told of the one that the verdict is about."""
    alike = {one.program.name: one for one in _queue_states(states) if one.program and one.pool is worst.pool}
    if worst.pool not in (Pool.DOWN, Pool.DEGRADED) or worst not in alike.values():
        return worst
    told = alike.get(program or "", worst)
    others = [name for name, one in alike.items() if one is not told and one.program and not one.program.only_lists]
    return replace(told, alike=others)


def _doubts(evidence: Evidence, up: PoolState) -> Iterator[PoolState]:
    """The reasons why a pool whose processes run may not be up."""
    for cause in evidence.causes:
        if cause.stops_work and evidence.role(cause.program) is Role.QUEUE:
            program = next((one for one in evidence.managed_programs if one.name == cause.program), up.program)
            why = _WHILE_ONGOING.get(cause.verdict, "nothing shows them taking jobs")
            yield PoolState(Pool.UNKNOWN, f"the processes run, but {why}", program, up.lines, look_again=cause.host)
    for workload in evidence.workloads:
        for detail, lines in _doubts_of(workload, up.program.manager) if up.program else ():
            detail = f"{detail} {workload.owner.host}".strip()
            yield PoolState(Pool.UNKNOWN, detail, up.program, lines, look_again=workload.owner.host)


def _doubts_of(workload: Workload, manager: Manager) -> Iterator[tuple[str, list[Line]]]:
    programs = [program for program in workload.queue_programs if program.manager is manager]
    shown = [process.shown_by.line for program in programs for process in program.processes if process.shown_by]
    is_hit = any(
        cause.host and cause.verdict.severity <= Severity.WORK_AT_RISK and not cause.is_over
        for cause in workload.causes
        if workload.role(cause.program) is not Role.OTHER
    )
    is_silent = any(one.server_is_unreachable and one.line.owner.host for one in workload.events(NoOutput))
    if (is_hit or is_silent) and not any(process.shown_by for process in workload.queue_processes):
        yield "nothing shows whether workers run", []
    if workload.lacking:
        yield workload.lacking, []
    if _ended_after_the_log(workload):
        yield "a worker has ended since the process manager's last line", []
    if shown and (line := _wrapper_ended(workload, manager, shown)):
        yield "the service or container that runs the process manager has ended", [line]
    search = None if manager.runs_containers or manager.only_lists else workload.empty_search
    if shown and search and not _arrived_after(shown, search.line):
        yield "workers were running, but the process list shows none", [search.line]
    for error in workload.events(ManagerUnreachable):
        is_needed = error.manager is manager and not any(program.is_orphaned for program in programs)
        daemons = [row.line for row in workload.listing.daemons(manager) if row.line.source is not error.line.source]
        if is_needed and not _arrived_after([*shown, *daemons], error.line):
            yield f"{manager.name} itself does not answer", [error.line]


def _illegible_row(evidence: Evidence) -> Line | None:
    """An unreadable line among the status rows. It may be the only FATAL row, or the only RUNNING one."""
    rows = [process.status.line.arrival for process in evidence.processes if process.status]
    beside = {(source, number + step) for source, number in rows for step in (-2, -1, 1, 2)}
    return next((one.line for one in evidence.remarks(Sign.ILLEGIBLE) if one.line.arrival in beside), None)


def _ended_after_the_log(workload: Workload) -> bool:
    if workload.under_horizon or not workload.manager_ends_at or any(one.status for one in workload.queue_processes):
        return False
    ends = [death.line for death in workload.deaths if not death.process]
    last = max([*ends, *(one.line for one in workload.events(WorkerStopped))], key=lambda one: one.when, default=None)
    is_later = last is not None and last.when > workload.manager_ends_at + NOTICE_SECONDS
    return last is not None and is_later and not workload.has_worked_since(last)


def _wrapper_ended(workload: Workload, manager: Manager, shown: list[Line]) -> Line | None:
    """The line that shows the end of the unit or container around the manager, whose own log then just stops."""
    origins = tuple(line.origin for line in shown if line.origin)
    for process in workload.processes:
        name, last = process.name, process.shown_by
        is_around = name.name.endswith(origins) if name.manager.runs_containers else manager.is_service(name.name)
        if not (name.manager.runs_managers and is_around and last) or process.state.alive:
            continue
        was_before = last.line.at and any(last.when < line.when for line in shown)
        if not was_before and not _arrived_after(shown, last.line) and not workload.has_worked_since(last.line):
            return last.line
    return None


def _queue_states(states: list[PoolState]) -> list[PoolState]:
    queues = [one for one in states if one.program and one.program.role is Role.QUEUE]
    listings = [one for one in queues if one.program and one.program.only_lists and one.lines]
    managed = [one for one in queues if one.program and not one.program.only_lists]
    if len(managed) == 1 and managed[0].pool is Pool.UNKNOWN and listings and _settles(listings[0], managed[0]):
        return listings
    return [one for one in queues if one in managed or one in listings]


def _unclear_program(evidence: Evidence, *, only_if_out: bool) -> Program | None:
    """Of the programs that may be workers, the one with the latest trouble."""
    outages = {
        cause.program for cause in evidence.causes if cause.verdict.severity is Severity.OUTAGE and not cause.is_over
    }
    latest = {cause.program: cause.when for cause in evidence.causes}
    unclear = [
        one for one in evidence.programs if one.role is Role.UNCLEAR and (one.name in outages or not only_if_out)
    ]
    return max(unclear, key=lambda one: (one.name in outages, latest.get(one.name, -inf)), default=None)


def _settles(listing: PoolState, managed: PoolState) -> bool:
    """Whether a list of live workers overrules a log that ends at an exit. In one paste, the list must come below."""
    processes = managed.program.processes if managed.program else []
    is_log_only = not any(process.status or process.state.out for process in processes)
    return is_log_only and all(
        _arrived_after(listing.lines, line) or line.source is not listing.lines[0].source for line in managed.lines
    )


def _arrived_after(rows: list[Line], line: Line) -> bool:
    return any(row.at is None and row.arrival > line.arrival for row in rows)


def _sees_work(evidence: Evidence) -> bool:
    """Whether a job is seen finishing on the workers as they now stand."""
    deaths = [
        death for death in evidence.deaths if death.exit.status != 0 and evidence.role(death.program) is Role.QUEUE
    ]
    return evidence.jobs.finished_after(deaths[-1].line) if deaths else evidence.jobs.last_done is not None


def sentence(evidence: Evidence, state: PoolState, *, tells_of_jobs: bool) -> str:
    """With `tells_of_jobs`, another sentence says whether jobs finish."""
    program = state.program
    names_it = program and program.role is Role.QUEUE and len(evidence.managed_programs) > 1
    detail = f"in {program.name}, {state.detail}" if program and names_it else state.detail
    if state.detail == _NOT_SHOWN:
        return _NOT_SHOWN
    if state.pool is Pool.UNKNOWN:
        return f"The state of the pool is unknown: {detail}."
    if state.pool is not Pool.UP:
        others = f" Also {state.pool}: {listed(state.alike)}." if state.alike and names_it else ""
        return f"The pool is {state.pool}: {detail}.{others}"
    moment = f"as of {spoken(evidence.ends_at)}" if evidence.ends_at else "(no time is shown)"
    if tells_of_jobs or _sees_work(evidence):
        return f"The pool is up {moment}: {detail}."
    return f"The workers are running {moment}: {detail}."
