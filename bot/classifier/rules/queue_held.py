"""The jobs that the collector saw reserved. They show a timeout, a stuck job or a second run with no worker log."""

from collections.abc import Iterator

from bot.classifier.answer import Confidence
from bot.classifier.events.watch import HeldJob, WatchedWorker
from bot.classifier.history.config import LATEST_ALARM, same_job
from bot.classifier.history.merged import History
from bot.classifier.rules.cause import NO_WORK, Cause, the_job
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_flow import QueueFlow, flows, ongoing
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict

_TIMES_THE_TIMEOUT = 2
_RESPAWN = 3
"""The seconds in which a manager replaces a worker."""
_WAKES_WHEN_BLOCKED = 1
"""The alarm wakes a blocked worker once, and it goes back to waiting."""


def timeouts(workload: Workload) -> Iterator[Cause]:
    """A killed worker's job stays reserved, so the store tells when its time ran out."""
    if not workload.events(HeldJob):
        return
    for one in flows(workload):
        for held in one.ever_seen(HeldJob):
            limit, since = one.timeout_of(held), one.looks.on_the_server(held.since, held.line)
            if not limit or since is None:
                continue
            spans = [(since + limit - 1, since + limit + LATEST_ALARM)]
            if held.attempts > 1 and (retry_after := one.retry_after):
                earlier = since - retry_after + limit
                spans.append((earlier - one.pickup, earlier + LATEST_ALARM))
            for first, last in spans:
                kills = (death for death in workload.unexplained() if death.exit.killed and first <= death.when <= last)
                if death := next(kills, None):
                    summary = f"{_timed_out(held, limit)} Its worker then killed itself, as designed."
                    verdict, lines = Verdict.JOB_TIMEOUT_THEN_DEFAULT_KILL, [held.line, death.line]
                    yield Cause(
                        verdict, Confidence.LIKELY, summary, lines, death.program, held.job, [death], ran_for=limit
                    )


def _timed_out(held: HeldJob, limit: int) -> str:
    return f"{the_job(held.job)} probably hit its {limit} s timeout."


def overdue_jobs(evidence: Evidence) -> Iterator[Cause]:
    """A job that is held past its timeout has either lost its worker, or blocks it."""
    told = [cause.job for cause in evidence.causes if cause.verdict in (*JOB_TIMEOUTS, Verdict.JOB_STUCK)]
    for one in flows(evidence):
        workers = one.of_this_run(evidence.events(WatchedWorker))
        overdue = [held for held in one.overdue if not any(job and same_job(job, held.job) for job in told)]
        stuck = [held for held in overdue if _blocks_a_worker(held, one.timeout_of(held) or 0, workers)]
        if stuck:
            yield _stuck(evidence, one, stuck)
        elif not one.traffic and one.queue.looks:
            yield from _stands_still(evidence, one)
        for held in overdue:
            limit = one.timeout_of(held) or 0
            gaps = (worker.started - held.since - limit for worker in workers)
            if held not in stuck and any(-1 <= gap <= LATEST_ALARM + _RESPAWN for gap in gaps):
                summary = f"{_timed_out(held, limit)} A new worker started just then."
                yield Cause(
                    Verdict.JOB_TIMEOUT_SEEN, Confidence.LIKELY, summary, [held.line], job=held.job, ran_for=limit
                )


def _blocks_a_worker(held: HeldJob, limit: int, workers: list[WatchedWorker]) -> bool:
    old_enough = [worker for worker in workers if worker.started <= held.since + 1]
    if any(worker.woke is not None and worker.woke <= _WAKES_WHEN_BLOCKED for worker in old_enough):
        return True
    # A call that retries, or a worker without pcntl, wakes all the time. No worker was replaced, so it still runs.
    return held.age > _TIMES_THE_TIMEOUT * limit and len(old_enough) == len(workers) > 0


def _stuck(evidence: Evidence, one: QueueFlow, stuck: list[HeldJob]) -> Cause:
    first, limit = stuck[0], one.timeout_of(stuck[0])
    holds_all = len(stuck) >= _workers(evidence) or (one.waiting and not one.queue.has_shrunk)
    summary = f"{the_job(first.job)} has been running for {first.age:,} s, past its {limit} s timeout."
    summary += " No worker is free." if holds_all else " It blocks its worker."
    lines, kind = [held.line for held in stuck[:2]], NO_WORK if holds_all else ""
    return ongoing(Verdict.JOB_STUCK, Confidence.LIKELY, summary, lines, job=first.job, kind=kind, ran_for=limit)


def _stands_still(evidence: Evidence, one: QueueFlow) -> Iterator[Cause]:
    """The 0.2.0 collector lists no held jobs. It shows that every worker held one throughout, and took no other."""
    limit = max(evidence.config.all_timeouts, default=0)
    held = min(one.now.reserved or 0, (one.before and one.before.reserved) or 0)
    is_long = 0 < _TIMES_THE_TIMEOUT * limit <= (one.queue.interval or 0)
    if one.before and one.now.moved is False and is_long and held >= _workers(evidence) > 0:
        jobs = {run.job for run in evidence.jobs.open}
        job = jobs.pop() if len(jobs) == 1 else None
        summary = f"{the_job(job)} is far past its {limit} s timeout. No worker is free."
        lines = [one.before.line, one.now.line]
        yield ongoing(Verdict.JOB_STUCK, Confidence.LIKELY, summary, lines, job=job, kind=NO_WORK)


def _workers(history: History) -> int:
    return len(history.listing.workers) or sum(process.workers for process in history.queue_processes)


def second_runs(evidence: Evidence) -> Iterator[Cause]:
    """A job that outlives `retry_after` within its timeout is still running when it is handed out again."""
    if any(cause.verdict is Verdict.RETRY_AFTER_OVERLAP or (cause.deaths and cause.job) for cause in evidence.causes):
        return
    for one in flows(evidence):
        if not one.traffic or not one.traffic.retaken or not (retry_after := one.retry_after):
            continue
        again = next((held for held in one.held if held.attempts > 1), None)
        limit = one.timeout_of(again)
        workers = one.of_this_run(evidence.events(WatchedWorker))
        lost_its_worker = again and any(worker.started > again.since - retry_after + 1 for worker in workers)
        if (not limit or limit >= retry_after) and not lost_its_worker:
            job = again.job if again else None
            summary = (
                f"{the_job(job)} was handed to a second worker after retry_after ({retry_after} s), "
                "while the first still ran it. It may have run twice."
            )
            lines = [one.traffic.line, *([again.line] if again else [])]
            yield ongoing(Verdict.RETRY_AFTER_OVERLAP, Confidence.LIKELY, summary, lines, job=job)
