"""One file for each family of causes. A rule yields causes and changes nothing.

`RULES` run once for each workload, in this order, and a death belongs to the first that explains it: causes that a
line states come before those that timing suggests, and the catch-alls come last. `QUEUE_RULES` then get all the
evidence, since workloads share their queues.
"""

from collections.abc import Callable, Iterable
from typing import Any

from bot.classifier.answer import Status
from bot.classifier.rules import (
    backend,
    exits,
    failures,
    gave_up,
    loops,
    loose_errors,
    memory,
    other_clocks,
    overlap,
    queue_failures,
    queue_held,
    queues,
    stopped,
    stops,
    stuck,
    timeouts,
)
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Severity

RULES: list[Callable[[Workload], Iterable[Cause]]] = [
    stops.stop_deadlines,
    memory.killed_for_memory,
    memory.php_memory_limit,
    memory.worker_memory_limit,
    other_clocks.process_timeouts,
    timeouts.reported_timeouts,
    timeouts.timed_deaths,
    timeouts.failures_at_the_limit,
    queue_held.timeouts,
    other_clocks.idle_kills,
    stops.kills_during_a_stop,
    backend.lost_backend,
    backend.failed_polls,
    gave_up.gave_up,
    loops.restart_loops,
    stopped.stopped_workers,
    stopped.refused_starts,
    exits.remaining_exits,
    exits.fatal_errors,
    stops.planned_restarts,
    overlap.overlaps,
    failures.used_up_attempts,
    failures.recorded_failures,
    failures.endless_retries,
    failures.bare_failures,
    stuck.stuck_jobs,
    queue_failures.failing_jobs,
]
QUEUE_RULES: list[Callable[[Evidence], Iterable[Cause]]] = [
    *queues.RULES,
    loose_errors.loose_errors,
    loose_errors.too_many_hosts,
]


def find_causes(evidence: Evidence) -> None:
    for workload in (*evidence.workloads, *evidence.replicas):
        _run(RULES, workload)
        for cause in workload.causes:
            _place(cause, workload)
    evidence.take_over_causes()
    _run(QUEUE_RULES, evidence)


def _run(rules: list[Callable[[Any], Iterable[Cause]]], history: Workload) -> None:
    for rule in rules:
        for cause in rule(history):
            cause.rule = f"{rule.__module__.rpartition('.')[2]}.{rule.__name__}"
            cause.workload = history
            history.add(cause)


def _place(cause: Cause, workload: Workload) -> None:
    """Names the host and the program where a line shows them, and marks what the workload has got over."""
    owners = [line.owner for line in cause.lines]
    cause.host = next((owner.host for owner in owners if owner.host), "")
    if workload.owner.program and workload.owner.program in (owner.program for owner in owners):
        cause.program = cause.program or workload.owner.program
    if cause.status is Status.UNPROVED and cause.lines and _has_passed(cause, workload):
        cause.status = Status.OVER


def _has_passed(cause: Cause, workload: Workload) -> bool:
    """A death of the last minutes may come again, whatever has finished since. A job that never ended may still run."""
    last = max(cause.lines, key=lambda line: line.when)
    may_still_run = not cause.deaths and any(not run.end for run in cause.runs)
    if cause.verdict.severity is Severity.OUTAGE or may_still_run or not workload.has_worked_since(last):
        return False
    return cause.verdict.severity in (Severity.JOB_ERROR, Severity.PLANNED) or not workload.is_recent(last)
