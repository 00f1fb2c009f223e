"""Workers that take every job and finish none: each attempt fails, or the same jobs keep coming back."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf

from bot.classifier.answer import Confidence
from bot.classifier.events.application import Error, Fault, Step
from bot.classifier.events.watch import Traffic, Turnover
from bot.classifier.history.job_log import Run
from bot.classifier.history.merged import History
from bot.classifier.history.processes import LOOP_LENGTH
from bot.classifier.rules.cause import Cause, aside
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_flow import LONG_WAIT, MANY_ATTEMPTS, flows, ongoing, time_of
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line
from bot.classifier.verdicts import Severity, Verdict

_NEARLY_ALL = 0.9
_FAILS_A_JOB = (Fault.JOB_EXCEPTION, Fault.CLIENT_TIMEOUT, Fault.BACKEND)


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
    if workload.has_worked_since(runs[-1].lines[-1]):
        return
    names = {run.job for run in runs}
    job = names.pop() if len(names) == 1 else None
    reason = _commonest(errors)
    whose = f"of {job}" if job else "at jobs"
    kind = "released" if runs[-1].outcome is Step.RELEASED and not reason else "error" if reason else ""
    how = "were put back" if kind == "released" else "failed"
    summary = f"The last {attempts:,} attempts {whose} all {how}{aside(reason.detail if reason else None)}."
    lines = [runs[0].lines[-1], runs[-1].lines[-1], *([reason.line] if reason else [])]
    yield ongoing(Verdict.ALL_JOBS_FAILING, Confidence.CONFIRMED, summary, lines, job=job, runs=runs, kind=kind)


def _is_after(line: Line, last_done: Line | None) -> bool:
    if last_done is None:
        return True
    if line.source is last_done.source and (line.at is None or line.at == last_done.at):
        return line.number > last_done.number
    return line.when >= last_done.when


def _thrown(workload: Workload, unclosed: int, spare_errors: int) -> int:
    """How many of Laravel 8's starts without an end have failed. It prints nothing for an exception with tries left."""
    workers = sum(process.workers for process in workload.queue_processes)
    beyond_the_workers = unclosed - workers if workers and not workload.under_horizon else 0
    return max(min(unclosed, spare_errors), beyond_the_workers, 0)


def _commonest(errors: list[Error]) -> Error | None:
    counts = Counter(error.detail for error in errors if error.detail)
    return max(
        (error for error in errors if error.detail), key=lambda one: (counts[one.detail], one.when), default=None
    )


def failing_job(history: History) -> str | None:
    """A job whose last ten attempts all failed, which the finishes of other jobs can hide."""
    starts: dict[str, list[float]] = defaultdict(list)
    for run in history.jobs.failed:
        if run.start and run.start.at and history.is_recent(run.lines[-1]):
            starts[run.job].append(run.start.when)
    for job, failed in starts.items():
        since = sorted(failed)[-MANY_ATTEMPTS:][0]
        failures = sum(start >= since for start in failed)
        held = sum(run.job == job for run in history.jobs.open.between(since, inf))
        if failures >= MANY_ATTEMPTS and history.jobs.starts_between(job, since, inf) <= failures + held:
            return job
    return None


def failing_queues(evidence: Evidence) -> Iterator[Cause]:
    """The collector saw attempts fail and none finish. On a quiet queue, the errors just before its look count too."""
    if any(cause.verdict is Verdict.ALL_JOBS_FAILING for cause in evidence.causes):
        return
    for one in flows(evidence):
        traffic, clock = one.traffic, one.queue.latest.clock if one.traffic else None
        if not traffic or not clock or traffic.finished or not traffic.left + traffic.failed + traffic.released:
            continue
        since = time_of(evidence, clock) - LONG_WAIT
        errors = [error for error in evidence.errors(*_FAILS_A_JOB) if error.when >= since]
        seen = traffic.failed + traffic.released if traffic.failed else 0
        # failed_jobs names the job, and laravel.log repeats the failure, mostly without it.
        attempts = max(seen, *Counter(error.job is None for error in errors).values(), 0)
        if attempts >= MANY_ATTEMPTS and (traffic.finished == 0 or _keep_pace(errors, traffic)):
            reason = _commonest(errors)
            names = {error.job for error in errors} - {None}
            summary = f"Every job on {one.queue.label} fails{aside(reason.detail if reason else None)}."
            job = names.pop() if len(names) == 1 else None
            summary += f" {attempts:,} attempts{f' of {job}' if job else ''} have failed, and none is seen to finish."
            confidence = Confidence.CONFIRMED if seen >= MANY_ATTEMPTS else Confidence.LIKELY
            lines = [traffic.line, *([reason.line] if reason else [])]
            yield ongoing(Verdict.ALL_JOBS_FAILING, confidence, summary, lines, job=job, kind="error" if reason else "")


def _keep_pace(errors: list[Error], traffic: Traffic) -> bool:
    """With no `failed_jobs` to read, every job fails if errors are logged about as fast as jobs leave."""
    seconds = max(error.when for error in errors) - min(error.when for error in errors)
    return len(errors) * traffic.seconds >= _NEARLY_ALL * traffic.left * seconds


def short_lived_workers(evidence: Evidence) -> Iterator[Cause]:
    """Workers that the collector saw come and go. Horizon and runit log no exits."""
    turnovers = [one for one in evidence.events(Turnover) if one.short_lived >= LOOP_LENGTH]
    is_told = any(
        cause.verdict in (Verdict.RESTART_LOOP, Verdict.SUPERVISOR_GAVE_UP) and cause.stops_work
        for cause in evidence.causes
    )
    if not turnovers or is_told or any(one.traffic and one.traffic.left for one in flows(evidence)):
        return
    commands = evidence.config.workers()
    if any(one.ends_soon or one.kind == "queue:listen" for one in commands):
        return
    for turnover in turnovers[-1:]:
        error = evidence.unanswered_error()
        summary = f"{turnover.short_lived} workers died just after their start in {turnover.seconds} s"
        # Each worker that dies inside a job leaves it reserved.
        lost = [held.job for one in flows(evidence) for held in one.held]
        job = lost[0] if len(lost) >= LOOP_LENGTH and len(set(lost)) == 1 else None
        summary += (f", each inside {job}" if job else "") + (f": {error.detail.rstrip('.')}." if error else ".")
        lines, kind = [turnover.line, *([error.line] if error else [])], "error" if error else ""
        yield ongoing(Verdict.RESTART_LOOP, Confidence.CONFIRMED, summary, lines, job=job, kind=kind, jobless=not job)


def endless_releases(evidence: Evidence) -> Iterator[Cause]:
    """Most versions print DONE for a job that puts itself back, so only the attempts on the queue show this."""
    if any(cause.verdict is Verdict.ALL_JOBS_FAILING for cause in evidence.causes):
        return
    for one in flows(evidence):
        if not one.queue.looks or not one.comes_back:
            continue
        label, most, lines = one.queue.label, one.now.max_attempts or 0, [one.now.line]
        released = one.traffic.released if one.traffic and one.traffic.finished == 0 else 0
        is_endless = most >= MANY_ATTEMPTS or released > max(MANY_ATTEMPTS, one.now.size or 0)
        if released and is_endless:
            summary = f"The jobs on {label} are put back again and again: {most:,} attempts so far, and none finishes."
            yield ongoing(Verdict.ALL_JOBS_FAILING, Confidence.LIKELY, summary, lines, kind="released")
        elif is_endless:
            summary = f"A job on {label} has been tried {most:,} times, and keeps coming back."
            yield Cause(Verdict.JOB_FAILED, Confidence.CONFIRMED, summary, lines)
        elif released >= MANY_ATTEMPTS:
            summary = f"{released:,} jobs were put back on {label}, and none finished. It may be only a rate limit."
            yield ongoing(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, lines)
