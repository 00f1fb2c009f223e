"""Job timeouts. A stock worker never says that one happened, so most of the evidence is timing."""

from collections import Counter
from collections.abc import Iterator
from math import inf

from bot.classifier.answer import Confidence
from bot.classifier.events import exit_codes
from bot.classifier.events.application import AttemptsUsedUp, JobTimedOut, WorkerStopped
from bot.classifier.events.processes import Exited
from bot.classifier.history.config import DEFAULT_TIMEOUT, ends_at_limit, same_job
from bot.classifier.history.job_log import Run
from bot.classifier.history.jobs import ended_at, started_at
from bot.classifier.history.processes import Death
from bot.classifier.history.timeline import MOST_TRIED, Timeline
from bot.classifier.rules.cause import Cause, the_job
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict

_NOTICED_WITHIN = 3.5
"""Three seconds, and the fraction that the worker's stamp leaves out."""
_MISPAIRED_BY = 3
"""Of runs of one job that start this close together, the job log may leave the wrong one open."""
_STAMP_FRACTION = 0.25
"""Two clocks may differ by this much, so an exit can seem to come just before the timeout."""
_REPORT_TO_EXIT = 5
_SHORTEST_LONG_JOB = 2
_PLAINLY_LONG_JOB = 10
_LEAST_SHARE_OF_LIMIT = 0.6
"""A printed duration may be a second short. For a limit of 1 or 2 s, that must not let every quick failure in."""
_FAIL_BEFORE_LIMIT = 0.1
"""The alarm is set just before the job starts, so the printed duration may fall this much short."""
_SPAWN_SLACK = 2
"""Seconds by which a worker's first row may seem to come before its start."""


def _can_be_a_timeout(end: Exited) -> bool:
    return end.killed or end.status in (exit_codes.ERROR, exit_codes.TIMED_OUT)


def reported_timeouts(workload: Workload) -> Iterator[Cause]:
    """A line says that the job timed out. Several lines may say so of one timeout, each in its own log."""
    stops = Timeline((one for one in workload.events(WorkerStopped) if one.reason == "timed_out"), lambda one: one.when)
    for event in _distinct_reports(workload):
        run = workload.failure_at(event.line, event.job)
        death = workload.death_after(run.end if run and run.end else event.line, _REPORT_TO_EXIT, _can_be_a_timeout)
        if run in workload.explained or (death and workload.verdict_of(death) in JOB_TIMEOUTS):
            continue
        death = None if death and workload.verdict_of(death) else death
        if stopped := next(iter(stops.between(event.when - 1, event.when + _REPORT_TO_EXIT)), None):
            stops.discard(stopped)
        # An undated report and an exit from another source may be of two different days.
        is_certain = not death or event.line.at or event.line.source is death.line.source
        confidence = Confidence.CONFIRMED if is_certain else Confidence.LIKELY
        run = run or _open_run(workload, event.when, death, event.job)
        yield _cause(workload, death, run, event, stopped, confidence)
    for stopped in stops:
        death = workload.death_after(stopped.line, _REPORT_TO_EXIT, _can_be_a_timeout)
        unfinished = next(iter(workload.open_runs.back_from(stopped.when, -inf)), None)
        run = workload.failure_at(stopped.line, None) or unfinished
        yield _cause(workload, death, run, None, stopped, Confidence.CONFIRMED)


def _distinct_reports(workload: Workload) -> Iterator[JobTimedOut]:
    """Leaves out a report that only repeats one in another log, or a dated one without its date."""
    logs: dict[tuple[str | None, float], object] = {}
    jobs: set[str | None] = set()
    for event in sorted(
        workload.events(JobTimedOut), key=lambda one: (not one.line.at, not one.job, not one.seconds, not one.waited_in)
    ):
        second, source = event.when // 1, event.line.source
        if event.line.at:
            is_repeat = any(logs.get((event.job, second + gap), source) is not source for gap in (-1, 0, 1))
        else:
            is_repeat = event.job in jobs
        if not is_repeat:
            logs[event.job, second] = logs[None, second] = source
            jobs.update((event.job, None))
            yield event


def timed_deaths(workload: Workload) -> Iterator[Cause]:
    """A worker died just as a job's time ran out."""
    hints = Timeline((one for one in workload.events(AttemptsUsedUp) if one.or_timed_out), lambda one: one.when)
    # Their rows are stamped with the start's time.
    late = Timeline(
        (run for run in workload.failed_runs if run.ends_late), lambda run: ended_at(run) + (run.seconds or 0)
    )
    routine = _routine_failures(workload)
    for death in workload.unexplained():
        if not (_can_be_a_timeout(death.exit) or death.code_is_hidden):
            continue
        if death.exit.status == exit_codes.ERROR and (error := workload.fatal_error_before(death)) and error.line.at:
            continue
        span = death.when + 1, death.when - _NOTICED_WITHIN
        near = [*workload.failed_runs.back_from(*span), *late.back_from(*span)][:MOST_TRIED]
        failures = [run for run in near if run not in workload.explained and _may_be_its_job(workload, death, run)]
        run = _timed_out_run(workload, death, failures, routine)
        hint = next((hint for hint in hints.back_from(*span) if not run or same_job(hint.job, run.job)), None)
        if run:
            yield _cause(workload, death, run, hint if run.end else None)
        elif hint and death.exit.killed and not failures:
            yield _cause(workload, death, None, hint)
        elif death.exit.status == exit_codes.TIMED_OUT:
            yield _cause(workload, death, None)


def _reaches(run: Run, limit: float) -> bool:
    return (run.seconds or 0) >= max(limit - 1, limit * _LEAST_SHARE_OF_LIMIT)


def _timed_out_run(workload: Workload, death: Death, failures: list[Run], routine: Counter[str]) -> Run | None:
    """The job whose time ran out at this death, by the strongest sign that there is."""
    for run in failures:
        if any(_reaches(run, limit) for limit in workload.config.limits(death.program, run.job)):
            return run
    if death.line.at and (unfinished := _open_run(workload, death.when, death)):
        return unfinished
    if death.exit.status == exit_codes.ERROR or death.code_is_hidden:
        return None
    long = (run for run in failures if (run.seconds or 0) >= _SHORTEST_LONG_JOB)
    return next((run for run in long if _may_have_own_limit(workload, run, death, routine)), None)


def _may_be_its_job(workload: Workload, death: Death, run: Run) -> bool:
    born = death.start.line.at if death.start else None
    born_later = born and not run.ends_late and started_at(run) < born - _SPAWN_SLACK
    return not born_later and workload.may_have_written(death, run.lines[-1])


def _open_run(workload: Workload, at: float, death: Death | None, job: str | None = None) -> Run | None:
    """A job that never ended, and started one timeout before this moment."""
    program = death.program if death else None
    # Laravel's default is a fair guess where no timeout is shown, though too weak to read an exit code 1 by.
    may_assume = not workload.config.worker_timeouts(program) and not (death and death.exit.status in (0, 1))
    assumed = [DEFAULT_TIMEOUT] if may_assume else []
    for limit in (*workload.config.all_timeouts, *assumed):
        earliest = at - limit - _NOTICED_WITHIN
        for run in workload.open_runs.between(earliest - _MISPAIRED_BY, at - limit + _STAMP_FRACTION):
            if started_at(run) < earliest and not workload.jobs.starts_between(run.job, earliest, at - limit):
                continue
            in_force = (
                workload.config.limits(program, run.job) if workload.config.timeouts(program, run.job) else assumed
            )
            if limit in in_force and same_job(run.job, job) and (not death or _may_be_its_job(workload, death, run)):
                return run
    return None


def _routine_failures(workload: Workload) -> Counter[str]:
    """How often each job failed after a while with no death close behind."""
    slow = (run for run in workload.jobs.failed if (run.seconds or 0) >= 1)
    return Counter(
        run.job for run in slow if not workload.deaths.between(ended_at(run) - 1, ended_at(run) + _NOTICED_WITHIN)
    )


def _may_have_own_limit(workload: Workload, run: Run, death: Death, routine: Counter[str]) -> bool:
    """Whether a job that failed before the worker's timeout may have a shorter one. It may also have merely failed."""
    seconds = run.seconds or 0
    if workload.config.job_timeout(run.job) or workload.reason_for(run):
        return False
    return seconds >= _PLAINLY_LONG_JOB or not (routine[run.job] or workload.job_lost_with(death))


def failures_at_the_limit(workload: Workload) -> Iterator[Cause]:
    """Timeouts with no exit shown: old Laravel's "or run too long" after a long run, or a FAIL just at the limit."""
    for hint in workload.events(AttemptsUsedUp):
        run = workload.failure_at(hint.line, hint.job) if hint.or_timed_out and hint.line.at else None
        # A job that is out of attempts fails as it is picked up, so one that ran first has timed out.
        if run and run not in workload.explained and (run.seconds or 0) >= _SHORTEST_LONG_JOB:
            yield _cause(workload, None, run, hint)
    for run in workload.jobs.failed if workload.config.all_timeouts else ():
        limits = workload.config.limits(None, run.job)
        at_the_limit = any(-_FAIL_BEFORE_LIMIT <= (run.seconds or 0) - limit <= 1 for limit in limits)
        if not at_the_limit or run in workload.explained:
            continue
        if not workload.reason_for(run) and not workload.all_lived_through(run.lines[-1]):
            yield _cause(workload, None, run)


def _cause(
    workload: Workload,
    death: Death | None,
    run: Run | None,
    said: JobTimedOut | AttemptsUsedUp | None = None,
    stopped: WorkerStopped | None = None,
    confidence: Confidence = Confidence.LIKELY,
) -> Cause:
    seconds, waited_in = (said.seconds, said.waited_in) if isinstance(said, JobTimedOut) else (None, "")
    job = (said.job if said else None) or (run.job if run else None)
    program = death.program if death else None
    ran_for = _ran_for(run, death) if run else None
    fitting = (limit for limit in workload.config.limits(program, job) if ran_for and ends_at_limit(ran_for, limit))
    limit = seconds or next(fitting, None)
    what = f"hit its {limit} s timeout" if limit else f"timed out after {ran_for:.0f} s" if ran_for else "timed out"
    verdict, ending = _ending(workload, death, stopped)
    summary = f"{the_job(job)} {'probably ' if confidence is Confidence.LIKELY else ''}{what}. {ending}"
    kind = "located" if waited_in else ""
    summary += f" The job was in {waited_in}." if waited_in else ""
    if death and not said and any(one.kind == "queue:listen" for one in workload.config.workers(program)):
        verdict, summary = Verdict.PROCESS_TIMEOUT, "The time limit of queue:listen ran out, not the job's own timeout."
        kind = "queue_listen"
    lines = [*(run.lines if run else []), *(one.line for one in (said, stopped, death) if one)]
    deaths, runs = [death] if death else [], [run] if run else []
    return Cause(verdict, confidence, summary, lines, program, job, deaths, runs, kind, ran_for=ran_for)


def _ran_for(run: Run, death: Death | None) -> float | None:
    if run.end:
        return run.seconds
    return death.when - started_at(run) if death and death.line.at else None


def _ending(workload: Workload, death: Death | None, stopped: WorkerStopped | None) -> tuple[Verdict, str]:
    if death and death.exit.killed:
        return Verdict.JOB_TIMEOUT_THEN_DEFAULT_KILL, "Its worker then killed itself, as designed."
    if death and death.code_is_hidden:
        return Verdict.JOB_TIMEOUT_THEN_DEFAULT_KILL, "Its worker then killed itself, which the shell around it hid."
    if death:
        return Verdict.JOB_TIMEOUT_REACHABLE_EXIT, f"Its worker then exited with status {death.exit.status}."
    if not stopped:
        return Verdict.JOB_TIMEOUT_SEEN, "No worker exit is shown."
    # The worker prints a nominal 1 just before it kills itself.
    exits = stopped.status not in (None, 1) or workload.config.settings("killUsing")
    verdict = Verdict.JOB_TIMEOUT_REACHABLE_EXIT if exits else Verdict.JOB_TIMEOUT_THEN_DEFAULT_KILL
    return verdict, "Its worker then stopped itself, as designed."
