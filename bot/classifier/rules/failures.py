"""Jobs that failed while their worker lived."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from bot.classifier.answer import Confidence
from bot.classifier.events.application import AttemptsUsedUp, Error, Fault
from bot.classifier.history.config import same_job
from bot.classifier.history.job_log import Run
from bot.classifier.history.jobs import started_at
from bot.classifier.history.timeline import Timeline
from bot.classifier.rules.cause import Cause, the_job
from bot.classifier.rules.workload import Workload
from bot.classifier.text.stamps import DAY
from bot.classifier.verdicts import Severity, Verdict

_ENDS_AN_ATTEMPT = (Severity.INTERRUPTION, Severity.WORK_AT_RISK)
_ATTEMPTS_OF_ONE_ID = 3
_ATTEMPTS_WITHOUT_AN_ID = 5
"""Without ids, a few starts may be those of several workers."""
_QUICK_RETRY = 5
"""Seconds between two attempts. It is far below any timeout or `retry_after`."""


def used_up_attempts(workload: Workload) -> Iterator[Cause]:
    """A job that was "attempted too many times" is traced back to what ended its earlier attempt."""
    deadly = [
        cause for cause in workload.causes if cause.verdict.severity in _ENDS_AN_ATTEMPT and (cause.deaths or cause.job)
    ]
    by_time = Timeline(deadly, lambda cause: cause.lines[0].when)
    for event in workload.events(AttemptsUsedUp):
        run = workload.failure_at(event.line, event.job)
        if run in workload.explained:
            continue
        earlier = by_time.back_from(event.when + 1, event.when - DAY) if event.line.at else by_time.back_from(inf, -inf)
        fitting = [cause for cause in earlier if same_job(cause.job, event.job)]
        yield Cause(
            Verdict.INSUFFICIENT_LOG,
            Confidence.UNKNOWN,
            f"{the_job(event.job)} was out of attempts. What ended its earlier attempt is not shown.",
            [event.line],
            job=event.job,
            runs=[run] if run else [],
            kind="out_of_attempts",
            follows=min(fitting, key=lambda cause: cause.job is None, default=None),
        )


def recorded_failures(workload: Workload) -> Iterator[Cause]:
    seen: dict[float, object] = {}
    # One failure may stand in laravel.log, failed_jobs and `queue:failed`. The most telling record comes first.
    for fault in (Fault.CLIENT_TIMEOUT, Fault.JOB_EXCEPTION, Fault.FAILED_ROW):
        for error in workload.errors(fault):
            run = workload.failure_at(error.line, error.job)
            record = fault, error.line.output, error.line.read_by
            is_repeat = not run and error.line.at and seen.get(error.when // 1, record) != record
            if run not in workload.explained and not is_repeat:
                seen[error.when // 1] = record
                yield _failure(error, run)
    # `tail` often starts inside an old trace, which says nothing beside dated evidence.
    if not seen and not workload.causes and workload.ends_at is None:
        yield from (_failure(error, None) for error in workload.errors(Fault.CUT_TRACE)[-1:])


def _failure(error: Error, run: Run | None) -> Cause:
    job = run.job if run else error.job
    verdict, confidence = Verdict.JOB_FAILED, Confidence.CONFIRMED
    if error.fault is Fault.CLIENT_TIMEOUT:
        verdict, confidence = Verdict.CLIENT_TIMEOUT, confidence if run or error.in_worker else Confidence.LIKELY
        why = "because a call to another service timed out. That is not the job's own timeout, and it kills no worker"
    elif error.fault is Fault.JOB_EXCEPTION:
        why = f"with an error that kills no worker ({error.detail})"
    else:
        confidence, why = Confidence.UNKNOWN, "for a reason that is not shown"
    lines = [*(run.lines if run else []), error.line]
    summary, kind = f"{the_job(job)} failed {why}.", "error" if error.fault is Fault.JOB_EXCEPTION else ""
    return Cause(verdict, confidence, summary, lines, job=job, runs=[run] if run else [], kind=kind)


def endless_retries(workload: Workload) -> Iterator[Cause]:
    """Up to Laravel 8, a job that throws and has tries left prints only its next start."""
    attempts: dict[tuple[str, str | None], list[Run]] = defaultdict(list)
    for run in workload.jobs.open:
        if not run.closes_on_error and run.lines[0].at and run not in workload.explained:
            attempts[run.job, run.id].append(run)
    for (job, job_id), runs in attempts.items():
        runs = runs[-(_ATTEMPTS_OF_ONE_ID if job_id else _ATTEMPTS_WITHOUT_AN_ID) :]
        first, last = started_at(runs[0]), started_at(runs[-1])
        is_quick = last - first <= _QUICK_RETRY * (len(runs) - 1)
        is_repeated = len(runs) == (_ATTEMPTS_OF_ONE_ID if job_id else _ATTEMPTS_WITHOUT_AN_ID)
        if not (is_quick and is_repeated) or workload.deaths.between(first, last) or workload.jobs.ran_again(runs[0]):
            continue
        summary = f"The job {job} starts again and again and never ends, as when it throws and has tries left."
        lines = [run.lines[0] for run in runs[-_ATTEMPTS_OF_ONE_ID:]]
        confidence = Confidence.LIKELY if job_id else Confidence.UNKNOWN
        yield Cause(Verdict.JOB_FAILED, confidence, summary, lines, job=job, runs=attempts[job, job_id])


def bare_failures(workload: Workload) -> Iterator[Cause]:
    """FAIL rows with no reason beside them. A long one may yet be a timeout whose exit was not pasted."""
    for run in workload.jobs.failed:
        if run not in workload.explained and not workload.reason_for(run):
            is_ordinary = (run.seconds or 0) < 1 or workload.all_lived_through(run.lines[-1])
            confidence = Confidence.LIKELY if is_ordinary else Confidence.UNKNOWN
            summary = f"The job {run.job} failed. No reason and no worker exit is shown."
            yield Cause(Verdict.JOB_FAILED, confidence, summary, run.lines, job=run.job, runs=[run])
