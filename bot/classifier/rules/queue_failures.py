"""Workers that take every job and finish none: each attempt fails, or the same jobs keep coming back."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf

from bot.classifier.answer import Confidence, Status
from bot.classifier.events.application import Error, Fault, Step
from bot.classifier.events.watch import Turnover
from bot.classifier.history.config import has_flag
from bot.classifier.history.job_log import Run
from bot.classifier.history.processes import LOOP_LENGTH
from bot.classifier.history.queue_looks import Looks
from bot.classifier.history.recency import is_recent
from bot.classifier.rules.cause import Cause, aside
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.loose_errors import unanswered_error
from bot.classifier.rules.queue_flow import LONG_WAIT, MANY_ATTEMPTS, QueueFlow, flows, time_of
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line
from bot.classifier.verdicts import Severity, Verdict

_FAILS_A_JOB = (Fault.JOB_EXCEPTION, Fault.CLIENT_TIMEOUT, Fault.BACKEND)
_EXIT_SOON = ("once", "stop-when-empty")


def failing_jobs(workload: Workload) -> Iterator[Cause]:
    jobs = workload.jobs
    # An attempt that a timeout or a crash ended has a better name.
    fatal = {run for cause in workload.causes if cause.verdict.severity <= Severity.INTERRUPTION for run in cause.runs}

    def since_the_last_finish(runs: list[Run]) -> list[Run]:
        return [run for run in runs if run not in fatal and _is_after(run.lines[-1], jobs.last_done)]

    ended = since_the_last_finish([*jobs.failed, *jobs.released])
    # Rows with no start and no finish among them are what `grep FAIL` leaves of any log.
    if not jobs.last_done and not any(run.start for run in ended) and not jobs.open:
        return
    errors = [error for error in workload.events(Error) if error.in_worker and _is_after(error.line, jobs.last_done)]
    unclosed = since_the_last_finish([run for run in jobs.open if not run.closes_on_error])
    attempts = len(ended) + _thrown(workload, len(unclosed), len(errors) - len(ended))
    if attempts < MANY_ATTEMPTS:
        return
    runs = sorted([*ended, *unclosed], key=lambda run: (run.lines[-1].when, run.lines[-1].number))
    names = {run.job for run in runs}
    job = names.pop() if len(names) == 1 else None
    reason = _commonest(errors)
    whose = f"of {job}" if job else "at jobs"
    kind = "released" if runs[-1].outcome is Step.RELEASED and not reason else "error" if reason else ""
    how = "were put back" if kind == "released" else "failed"
    summary = f"The last {attempts:,} attempts {whose} all {how}{aside(reason.detail if reason else None)}."
    lines = [runs[0].lines[-1], runs[-1].lines[-1], *([reason.line] if reason else [])]
    yield Cause(
        Verdict.ALL_JOBS_FAILING,
        Confidence.CONFIRMED,
        summary,
        lines,
        job=job,
        runs=runs,
        kind=kind,
        status=Status.ONGOING,
    )


def _is_after(line: Line, last_done: Line | None) -> bool:
    if last_done is None:
        return True
    if line.source is last_done.source and (line.at is None or line.at == last_done.at):
        return line.number > last_done.number
    return line.when >= last_done.when


def _thrown(workload: Workload, unclosed: int, spare_errors: int) -> int:
    """How many of Laravel 8's starts without an end have failed. It prints nothing for an exception with tries left."""
    workers = sum(process.workers for process in workload.queue_processes)
    beyond_the_workers = unclosed - workers if workers and not workload.exits_are_hidden else 0
    return max(min(unclosed, spare_errors), beyond_the_workers, 0)


def _commonest(errors: list[Error]) -> Error | None:
    counts = Counter(error.detail for error in errors if error.detail)
    return max(
        (error for error in errors if error.detail), key=lambda one: (counts[one.detail], one.when), default=None
    )


def failing_job(evidence: Evidence) -> str | None:
    """A job whose last ten attempts all failed, which the finishes of other jobs can hide."""
    starts: dict[str, list[float]] = defaultdict(list)
    for run in evidence.jobs.failed:
        if run.start and run.start.at and is_recent(evidence, run.lines[-1]):
            starts[run.job].append(run.start.when)
    for job, failed in starts.items():
        since = sorted(failed)[-MANY_ATTEMPTS:][0]
        failures = sum(start >= since for start in failed)
        held = sum(run.job == job for run in evidence.jobs.open.between(since, inf))
        if failures >= MANY_ATTEMPTS and evidence.jobs.starts_between(job, since, inf) <= failures + held:
            return job
    return None


def failing_queues(evidence: Evidence) -> Iterator[Cause]:
    """The collector saw attempts fail and none finish. On a quiet queue, the errors just before its look count too."""
    if any(cause.verdict is Verdict.ALL_JOBS_FAILING for cause in evidence.causes):
        return
    for one in flows(evidence, Looks(evidence)):
        traffic, clock = one.traffic, one.queue.latest.clock if one.traffic else None
        if not traffic or not clock or traffic.finished != 0 or not traffic.failed + traffic.released:
            continue
        since = time_of(evidence, clock) - LONG_WAIT
        errors = [error for error in evidence.errors(*_FAILS_A_JOB) if error.when >= since]
        seen = traffic.failed + traffic.released if traffic.failed else 0
        # failed_jobs names the job, and laravel.log repeats the failure, mostly without it.
        attempts = max(seen, *Counter(error.job is None for error in errors).values(), 0)
        if attempts >= MANY_ATTEMPTS:
            reason = _commonest(errors)
            names = {error.job for error in errors} - {None}
            summary = f"Every job on {one.queue.label} fails{aside(reason.detail if reason else None)}."
            yield Cause(
                Verdict.ALL_JOBS_FAILING,
                Confidence.CONFIRMED if seen >= MANY_ATTEMPTS else Confidence.LIKELY,
                f"{summary} {attempts:,} attempts have failed, and none is seen to finish.",
                [traffic.line, *([reason.line] if reason else [])],
                job=names.pop() if len(names) == 1 else None,
                kind="error" if reason else "",
                status=Status.ONGOING,
            )


def short_lived_workers(evidence: Evidence) -> Iterator[Cause]:
    """Workers that the collector saw come and go. Horizon and runit log no exits."""
    turnovers = [one for one in evidence.events(Turnover) if one.short_lived >= LOOP_LENGTH]
    if not turnovers or any(
        cause.verdict.severity is Severity.OUTAGE and cause.stops_work for cause in evidence.causes
    ):
        return
    looks = Looks(evidence)
    by_design = any(
        one.kind == "queue:listen" or has_flag(one, flag) for one in looks.routes.commands for flag in _EXIT_SOON
    )
    if by_design or any(one.finished_in_the_look for one in flows(evidence, looks)):
        return
    for turnover in looks.current(turnovers)[-1:]:
        error = unanswered_error(evidence, Fault.FATAL_ERROR, Fault.CONSOLE_ERROR)
        summary = f"{turnover.short_lived} workers died just after their start in {turnover.seconds} s"
        summary += f": {error.detail.rstrip('.')}." if error else "."
        lines, kind = [turnover.line, *([error.line] if error else [])], "error" if error else ""
        yield Cause(
            Verdict.RESTART_LOOP, Confidence.CONFIRMED, summary, lines, kind=kind, status=Status.ONGOING, jobless=True
        )


def endless_releases(evidence: Evidence) -> Iterator[Cause]:
    """Most versions print DONE for a job that puts itself back, so only the attempts on the queue show this."""
    if any(cause.verdict is Verdict.ALL_JOBS_FAILING for cause in evidence.causes) or _a_job_kills_workers(evidence):
        return
    for one in flows(evidence, Looks(evidence)):
        if not one.queue.looks or not one.comes_back or (most := one.now.max_attempts or 0) < MANY_ATTEMPTS:
            continue
        if _nothing_else_finishes(evidence, one):
            summary = f"The jobs on {one.queue.label} are put back again and again: {most:,} attempts so far."
            yield Cause(
                Verdict.ALL_JOBS_FAILING,
                Confidence.LIKELY,
                summary,
                [one.now.line],
                kind="released",
                status=Status.ONGOING,
            )
        else:
            summary = f"A job on {one.queue.label} has been tried {most:,} times, and keeps coming back."
            yield Cause(Verdict.JOB_FAILED, Confidence.CONFIRMED, summary, [one.now.line])


def _a_job_kills_workers(evidence: Evidence) -> bool:
    """A job that ends its worker comes back after `retry_after`, with one more attempt."""
    deadly = [cause for cause in evidence.causes if cause.verdict.severity <= Severity.INTERRUPTION]
    return any(cause.runs for cause in deadly) or sum(len(cause.deaths) for cause in deadly) >= MANY_ATTEMPTS // 2


def _nothing_else_finishes(evidence: Evidence, one: QueueFlow) -> bool:
    """Whether the tries between two counts account for every start in the workers' output."""
    if one.traffic:
        return one.traffic.finished == 0 and one.traffic.released > 0
    if not one.before or not one.queue.interval:
        return False
    tries_each, jobs = (one.now.max_attempts or 0) - (one.before.max_attempts or 0), evidence.jobs
    end = jobs.span[1] if jobs.span else 0
    names = {name for job_log in jobs.job_logs for name in job_log.tracks}
    starts = sum(jobs.starts_between(name, end - one.queue.interval + 1, end) for name in names)
    return tries_each > 0 and starts <= (one.now.size or 0) * (tries_each + 1)
