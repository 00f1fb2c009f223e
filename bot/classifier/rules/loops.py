"""Workers that die again and again. Supervisor may log `success:` for each of them, and never go FATAL."""

from collections.abc import Iterator
from heapq import nsmallest
from math import inf

from bot.classifier.answer import Confidence, Status
from bot.classifier.events import exit_codes
from bot.classifier.events.processes import BackingOff, ProcessEvent, Started, State
from bot.classifier.history.processes import LOOP_LENGTH, SHORT_LIFE, Death, Process
from bot.classifier.rules.cause import Cause, aside, status_of, words_of
from bot.classifier.rules.gave_up import die_at_boot
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict

_BETWEEN_JOBS = (exit_codes.CLEAN, exit_codes.MEMORY_LIMIT)
_MEMORY = (Verdict.OOM_KILL, Verdict.PHP_MEMORY_FATAL, Verdict.WORKER_MEMORY_LIMIT)
_LONGEST_BACK_OFF = 600
"""No manager waits this long to try again, so a later start is a fresh attempt."""


def restart_loops(workload: Workload) -> Iterator[Cause]:
    steadiest = nsmallest(2, workload.queue_processes, key=_last_died)
    for process in workload.processes:
        sibling = next((other for other in steadiest if other is not process), None)
        streaks = _streaks(workload, process, sibling)
        for streak in streaks:
            yield from _loop(workload, process, streak, sibling)
        if not streaks or workload.state_of(process) is not State.LOOPING:
            yield from _reported_loop(workload, process)


def _last_died(process: Process) -> float:
    return process.deaths[-1].when if process.deaths else -inf


def _streaks(workload: Workload, process: Process, sibling: Process | None) -> list[list[Death]]:
    streaks: list[list[Death]] = [[]]
    previous = None
    for death in process.deaths:
        can_count = not (death.asked or death.exit.recap or workload.verdict_of(death) is Verdict.IDLE_TIMEOUT_KILL)
        if not can_count or not _was_short(death, previous):
            streaks.append([])
        elif previous and (_is_fresh(death.start, previous) or _got_work_done(workload, previous, death, sibling)):
            streaks.append([death])
        else:
            streaks[-1].append(death)
        previous = death
    return [streak for streak in streaks if len(streak) >= LOOP_LENGTH]


def _is_fresh(start: Started | None, previous: Death) -> bool:
    return bool(start and start.line.at and previous.line.at and start.when - previous.when > _LONGEST_BACK_OFF)


def _was_short(death: Death, previous: Death | None) -> bool:
    if death.lived is not None:
        return death.lived <= SHORT_LIFE
    if not previous:
        return True
    return death.when - previous.when <= SHORT_LIFE if death.line.at else not death.lasted


def _may_be_a_siblings(sibling: Process | None, death: Death) -> bool:
    """Worker output names no process, so a job that finishes beside an error exit may be a steady sibling's."""
    is_steady = sibling is not None and _last_died(sibling) < death.when - 2 * SHORT_LIFE
    return is_steady and death.exit.status not in _BETWEEN_JOBS


def _got_work_done(workload: Workload, previous: Death, death: Death, sibling: Process | None) -> bool:
    if _may_be_a_siblings(sibling, death):
        return False
    if death.exit.status in _BETWEEN_JOBS and workload.finishes_in_a_look:
        return True
    if not death.line.at:
        return workload.jobs.finished_between(previous.when + 1, death.when)
    return workload.jobs.finished_between(death.start.when if death.start else previous.when, death.when)


def _loop(workload: Workload, process: Process, streak: list[Death], sibling: Process | None) -> Iterator[Cause]:
    last, program = streak[-1], process.name.program
    over = _has_ended(workload, process, last, sibling)
    status = status_of(is_over=over)
    if workload.verdict_of(last) is Verdict.SUPERVISOR_GAVE_UP or (
        over and all(workload.verdict_of(death) for death in streak)
    ):
        return
    lines = [death.line for death in streak[-LOOP_LENGTH:]]
    error = workload.fatal_error_before(last)
    if not error and all(death.exit.status == 0 and not workload.verdict_of(death) for death in streak):
        summary = f"{last.who} keeps exiting cleanly within seconds of its start, and no error is shown."
        yield Cause(Verdict.PLANNED_RESTART, Confidence.UNKNOWN, summary, lines, program, deaths=streak, status=status)
        return
    # Kills and memory stops also come to workers that finish jobs or are idle, which only their output rules out.
    may_work = not workload.jobs.is_shown and (
        (last.exit.status == exit_codes.MEMORY_LIMIT and not workload.under_horizon)
        or (last.exit.killed and not workload.verdict_of(last))
    )
    why = aside(words_of(error) if error else workload.how_it_ended(last))
    yield Cause(
        Verdict.RESTART_LOOP,
        Confidence.LIKELY if may_work or last.lived is None else Confidence.CONFIRMED,
        f"Workers of {program} {'died' if over else 'die'} again and again within seconds of starting{why}.",
        [error.line, *lines] if error else lines,
        program,
        deaths=streak,
        kind="error" if error else _kind(workload, last),
        status=Status.UNPROVED if may_work and not over else status,
        looping=None if over or may_work else process,
        of_many=f"{{count}} starts of {program} {'' if over else 'have '}failed within seconds{why}.",
        jobless=die_at_boot(workload, streak),
    )


def _kind(workload: Workload, death: Death) -> str:
    return "memory" if workload.verdict_of(death) in _MEMORY else ""


def _has_ended(workload: Workload, process: Process, last: Death, sibling: Process | None) -> bool:
    if last is not process.deaths[-1] or process.state in (State.FATAL, State.STOPPED, State.EXITED):
        return True
    if not process.state.alive:
        return process.shown_by is None
    if _is_fresh(process.start, last):
        return True
    start = process.start.line if process.start else last.line
    if workload.jobs.finished_after(start) and not _may_be_a_siblings(sibling, last):
        return True
    if process.uptime is not None:
        return process.uptime > SHORT_LIFE
    return bool(process.start and start.at and (workload.manager_ends_at or 0) - start.at > 2 * SHORT_LIFE)


def _reported_loop(workload: Workload, process: Process) -> Iterator[Cause]:
    """CrashLoopBackOff, Supervisor's BACKOFF, Docker's Restarting."""
    signs: list[ProcessEvent] = [event for event in process.log if isinstance(event, BackingOff)]
    signs += [status for status in process.statuses if status.state is State.LOOPING]
    if not signs or process.state is State.FATAL:
        return
    over = process.state is State.RUNNING or process.shown_by is None
    deaths = process.deaths[-1:]
    why = workload.how_it_ended(deaths[0]) if deaths else None
    # Between two crashes, a looping process is shown as running.
    is_young = process.uptime is not None and process.uptime <= SHORT_LIFE
    is_unsure = is_young or (isinstance(signs[-1], BackingOff) and process.shown_by and process.uptime is None)
    may_go_on = over and is_unsure and not workload.jobs.last_done
    yield Cause(
        Verdict.RESTART_LOOP,
        Confidence.CONFIRMED if isinstance(signs[0], BackingOff) else Confidence.LIKELY,
        f"Workers of {process.name.program} {'died' if over else 'die'} again and again{aside(why)}.",
        [*(death.line for death in deaths), signs[-1].line],
        process.name.program,
        deaths=deaths,
        kind=_kind(workload, deaths[0]) if deaths else "",
        status=Status.UNPROVED if may_go_on else status_of(is_over=over),
    )
