"""Jobs far past their timeout. PHP's alarm cannot interrupt a blocking call, so their workers live on, and wait."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from bot.classifier.answer import Confidence, Status
from bot.classifier.events import exit_codes
from bot.classifier.events.processes import State
from bot.classifier.events.queues import QueueCount
from bot.classifier.events.remarks import Sign
from bot.classifier.history.config import DEFAULT_TIMEOUT
from bot.classifier.history.job_log import Run
from bot.classifier.history.jobs import started_at
from bot.classifier.history.processes import Process
from bot.classifier.history.programs import Role
from bot.classifier.rules.cause import NO_WORK, Cause
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict

_HALF_HOUR = 1800
_TIMES_THE_TIMEOUT = 2
_EXITS_BETWEEN_JOBS = (exit_codes.CLEAN, exit_codes.MEMORY_LIMIT)
_SPAWN_SLACK = 2
"""Seconds by which a worker's first row may seem to come before its start."""


class _Overdue(NamedTuple):
    run: Run
    timeout: int


def stuck_jobs(workload: Workload) -> Iterator[Cause]:
    if workload.ends_at is None or workload.jobs.span is None:
        return
    last_row = workload.jobs.span[1]
    end = _end_of_the_output(workload, workload.ends_at, last_row)
    overdue = _overdue(workload, end, last_row)
    if not overdue:
        return
    all_held = _fill_a_program(workload, len(overdue), started_at(overdue[-1].run) + overdue[-1].timeout)
    for run, timeout in overdue:
        is_assumed = not workload.config.timeouts(None, run.job)
        if is_assumed and not all_held:
            continue
        # Horizon replaces a dead worker without a word, and a log in another zone only seems to be old.
        if is_assumed or workload.under_horizon or _may_be_a_zone_gap(workload, end - last_row, timeout):
            verdict, confidence = Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN
            summary = f"The job {run.job} started and is not seen to end. It may have timed out, or be stuck."
        else:
            verdict, confidence = Verdict.JOB_STUCK, Confidence.LIKELY
            summary = (
                f"The job {run.job} has been running for {end - started_at(run):.0f} s, "
                f"far past its {timeout} s timeout, and no worker exit is shown."
            )
        status = Status.ONGOING if all_held or verdict is Verdict.JOB_STUCK else Status.UNPROVED
        many = f"{{count}} runs of {run.job} are far past their {timeout} s timeout, with no worker exit."
        kind = NO_WORK if all_held else ""
        yield Cause(
            verdict,
            confidence,
            summary,
            run.lines,
            job=run.job,
            runs=[run],
            kind=kind,
            status=status,
            of_many=many if verdict is Verdict.JOB_STUCK else "",
        )


def _end_of_the_output(workload: Workload, end: float, last_row: float) -> float:
    """Until when the output is known to hold no more rows. A look at the queues may be taken well after it."""
    with_rows = {job_log.source for job_log in workload.jobs.job_logs}
    with_looks = {count.line.source for count in workload.events(QueueCount)} - with_rows
    if any(clock.when == end and clock.line.source in with_looks for clock in workload.remarks(Sign.CLOCK)):
        return max(last_row, workload.manager_ends_at or last_row)
    return end


def _overdue(workload: Workload, end: float, last_row: float) -> list[_Overdue]:
    since = _last_restart(workload, end)
    if _running(workload.queue_processes) == 1 and not workload.under_horizon:
        # A lone worker that went on to write more rows holds no earlier job.
        since = max(since, last_row - 1)
    runs = (run for run in workload.jobs.open if started_at(run) > since)
    overdue = [_Overdue(run, timeout) for run in runs if (timeout := _passed(workload, run, end))]
    # The queues are shared, so among several workloads they show nothing of this one.
    if overdue and not any(workload.owner) and _work_went_on(workload):
        return [one for one in overdue if last_row - started_at(one.run) > one.timeout]
    return overdue


def _work_went_on(workload: Workload) -> bool:
    """Whether a separate look shows every queue empty or shrinking, so that the output was only cut at these rows."""
    with_rows = {job_log.source for job_log in workload.jobs.job_logs}
    queues = [queue for queue in workload.looks.queues if queue.looks]
    if not queues or any(queue.latest.counted.line.source in with_rows for queue in queues):
        return False
    return all(queue.latest.counted.size == 0 or queue.has_shrunk for queue in queues)


def _running(processes: list[Process]) -> int:
    return sum(process.workers for process in processes if process.state is State.RUNNING)


def _fill_a_program(workload: Workload, stuck: int, since: float) -> bool:
    """Whether that many stuck jobs may hold every worker of a program. Their rows do not say whose they are."""
    if len(workload.managed_programs) > 1:
        return any(stuck >= _running(program.processes) for program in workload.managed_programs)
    return stuck >= _running(workload.queue_processes) and not workload.jobs.finished_between(since)


def _passed(workload: Workload, run: Run, end: float) -> int | None:
    """The run's timeout, if it has been open for more than twice that. Where none is shown, Laravel's default."""
    config = workload.config
    limit = max(config.limits(None, run.job), default=None) if config.timeouts(None, run.job) else DEFAULT_TIMEOUT
    if (
        not limit
        or run in workload.explained
        or not run.lines[0].at
        or end - started_at(run) <= _TIMES_THE_TIMEOUT * limit
    ):
        return None
    may_have_thrown = not run.closes_on_error and workload.jobs.ran_again(run)
    return None if may_have_thrown else limit


def _may_be_a_zone_gap(workload: Workload, silence: float, limit: int) -> bool:
    return not workload.clocks_agree and silence >= _HALF_HOUR and silence % _HALF_HOUR <= _TIMES_THE_TIMEOUT * limit


def _last_restart(workload: Workload, end: float) -> float:
    """A job that began before this may have died with its worker."""
    accounted_for = {death for cause in workload.causes if cause.runs for death in cause.deaths}
    # A worker that exits between jobs loses none, but Horizon's master may leave one behind.
    times = [
        death.when
        for death in workload.deaths
        if death not in accounted_for
        and workload.role(death.program) is not Role.OTHER
        and (death.exit.status not in _EXITS_BETWEEN_JOBS or workload.under_horizon)
    ]
    starts = []
    for process in workload.queue_processes:
        if process.start:
            starts.append(process.start.when)
        else:
            starts.append(-inf if process.uptime is None else end - process.uptime)
            times += [] if process.deaths else starts[-1:]
    return max([*times, min(starts, default=-inf) - _SPAWN_SLACK])
