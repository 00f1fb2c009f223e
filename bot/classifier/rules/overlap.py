"""A job that outlasts `retry_after` is handed to a second worker while the first still runs it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from bot.classifier.answer import Confidence
from bot.classifier.events.application import AttemptsUsedUp, Step
from bot.classifier.history.config import DEFAULT_RETRY_AFTER
from bot.classifier.history.job_log import Run
from bot.classifier.history.jobs import ended_at, started_at
from bot.classifier.history.timeline import Timeline
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict

_PICKED_UP_WITHIN = 10
"""A free worker sleeps a few seconds between two looks at the queue."""
_SHORTEST = 3
"""With retry_after not shown, a run of fewer seconds cannot have outlasted it."""


def overlaps(workload: Workload) -> Iterator[Cause]:
    known = workload.config.retry_after(workload.only_program)
    retry_after = known.seconds if known else None
    used_up = {workload.failure_at(event.line, event.job) for event in workload.events(AttemptsUsedUp)}
    runs: dict[str, list[Run]] = defaultdict(list)
    for run in workload.jobs.runs:
        if run.start and run.start.at:
            runs[run.job].append(run)
    for by_start in (Timeline(job_runs, started_at) for job_runs in runs.values()):
        for first in by_start:
            for second in _runs_during(first, by_start, retry_after):
                if _is_second_run(workload, first, second, retry_after, second in used_up):
                    yield _cause(first, second)
                    break


def _runs_during(first: Run, by_start: Timeline[Run], retry_after: int | None) -> Iterable[Run]:
    """Runs that began while this one was going, those at `retry_after` first."""
    earliest = retry_after or _SHORTEST
    if first.end and (first.seconds or 0) < earliest:
        return []
    start = started_at(first)
    due = start + (retry_after or DEFAULT_RETRY_AFTER)
    when_due = by_start.between(due - 1, due + _PICKED_UP_WITHIN)
    return chain(when_due, by_start.between(start + earliest - 1, ended_at(first)))


def _cause(first: Run, second: Run) -> Cause:
    summary = (
        f"The job {first.job} was handed to a second worker after {started_at(second) - started_at(first):.0f} s, "
        "while the first still ran it. It may have run twice."
    )
    lines = sorted([*first.lines, *second.lines], key=lambda line: line.when)
    return Cause(Verdict.RETRY_AFTER_OVERLAP, Confidence.LIKELY, summary, lines, job=first.job, runs=[first, second])


def _is_second_run(workload: Workload, first: Run, second: Run, retry_after: int | None, used_up: bool) -> bool:
    if second is first or second in workload.explained or started_at(second) >= ended_at(first):
        return False
    if first.id and second.id and first.id != second.id:
        return False
    gap = started_at(second) - started_at(first)
    is_due = -1 <= gap - (retry_after or DEFAULT_RETRY_AFTER) <= _PICKED_UP_WITHIN
    if not first.end:
        is_plain = used_up or (retry_after is not None and first.closes_on_error and _is_rare(workload, first, second))
        return is_due and is_plain and first not in workload.explained and _still_runs(workload, first, gap)
    was_refused = second.outcome is Step.FAILED and (second.seconds or 0) <= 1
    if (first.id and second.id) or used_up:
        return True
    return is_due and (was_refused or retry_after is not None or _is_rare(workload, first, second))


def _still_runs(workload: Workload, first: Run, gap: float) -> bool:
    """Without its closing row, a run counts as alive only inside its timeout and with no death since."""
    limits = workload.config.timeouts(None, first.job)
    inside_its_limit = bool(limits) and all(not limit.seconds or limit.seconds > gap for limit in limits)
    return inside_its_limit and not workload.deaths.between(started_at(first), started_at(first) + gap)


def _is_rare(workload: Workload, first: Run, second: Run) -> bool:
    """A second start at the right time tells something only if the job class has no others."""
    return workload.jobs.starts_between(first.job, started_at(first) - DEFAULT_RETRY_AFTER, started_at(second)) == 2
