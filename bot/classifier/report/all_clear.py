"""The all-clear: a proof, in four parts, that jobs get done now. See docs/all-clear.md."""

from typing import NamedTuple

from bot.classifier.answer import ConfigWarning, Pool, Status
from bot.classifier.events.queues import QueueCleared
from bot.classifier.history.config import same_job
from bot.classifier.history.merged import RECENT
from bot.classifier.history.programs import Role
from bot.classifier.report.pool import PoolState
from bot.classifier.report.queues import QueueReport, what_waits
from bot.classifier.report.unread import unread_lines
from bot.classifier.report.warnings_now import WORK_AT_RISK
from bot.classifier.rules.cause import Cause, aside
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_failures import failing_job
from bot.classifier.rules.queue_flow import Flow, QueueFlow, seconds_since_a_finish, time_of
from bot.classifier.rules.queues import listed
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import DAY
from bot.classifier.verdicts import Files, Severity, Verdict

_A_FEW_FAILURES = 4
"""One job's tries."""
_BOOT_SECONDS = 5
_BY_DESIGN = (Verdict.PLANNED_RESTART, Verdict.DEPLOY_KILL, Verdict.WORKER_MEMORY_LIMIT)
_ONE_EVENT = 30
"""Deaths that are fewer seconds apart are one event that hit several workers."""


class Clearance(NamedTuple):
    is_given: bool
    sentence: str = ""
    """What the look shows, or why it is not enough. Empty where the rest of the answer says why."""
    queue: str | None = None
    """The queue that the sentence is about, where one stands in the way."""
    is_idle: bool = False


def clearance(evidence: Evidence, state: PoolState, queues: QueueReport, warnings: list[ConfigWarning]) -> Clearance:
    for failure in evidence.looks.failures_in_use:
        whose = f"{failure.connection} queue" if failure.connection else "queues"
        return Clearance(False, f"The {whose} could not be counted{aside(failure.reason)}.", whose)
    if queues.trouble:
        return Clearance(False, what_waits(queues.trouble), queues.trouble.queue.label)
    if state.pool is not Pool.UP or not queues.lines:
        return Clearance(False)
    lack = (
        _trouble(evidence, queues, warnings)
        or _not_looked_at(evidence, queues)
        or _not_of_one_moment(evidence, queues)
        or _not_read(evidence)
    )
    if lack:
        return Clearance(False, f"No all-clear yet: {lack}.")
    waiting = sum(one.waiting for one in queues.flows if one.flow is Flow.MOVING)
    delayed = sum(one.now.delayed for one in queues.flows)
    counts = [f"{number:,} {word}" for number, word in ((waiting, "in line"), (delayed, "delayed")) if number]
    covered = f"{queues.covered}{aside(', '.join(counts))}"
    if _jobs_finish(evidence, queues):
        return Clearance(True, f"Jobs get done, and none is held up on {covered}.")
    is_used = any(one.held or (one.traffic and one.traffic.arrived) for one in queues.flows)
    seen = ". Jobs arrive, but none was seen to finish" if is_used else ", and nothing was seen to arrive"
    return Clearance(True, f"Nothing waits on {covered}{seen}.", is_idle=True)


def _jobs_finish(evidence: Evidence, queues: QueueReport) -> bool:
    if any(one.flow is Flow.MOVING for one in queues.flows):
        return True
    # A released job prints DONE too.
    were_released = any(one.traffic and one.traffic.released for one in queues.flows)
    silence = seconds_since_a_finish(evidence, queues.lines[-1])
    return not were_released and silence is not None and abs(silence) <= RECENT


def _trouble(evidence: Evidence, queues: QueueReport, warnings: list[ConfigWarning]) -> str | None:
    """Part one: no warning puts work at risk, and every finding is over."""
    if any(one.id in WORK_AT_RISK for one in warnings):
        return "work is at risk"
    causes = [
        one for one in evidence.causes if evidence.role(one.program) is not Role.OTHER and _is_open(evidence, one)
    ]
    if not all(_is_answered(cause, queues) for cause in causes) or _strikes_again(causes):
        return "this may not be over"
    if job := next(filter(None, map(failing_job, (*evidence.workloads, *evidence.replicas))), None):
        return f"{job} keeps failing"
    # Failures empty a queue too. Without worker output, one may be the tail of a log in which every job fails.
    failures = sum(one.verdict.severity is Severity.JOB_ERROR for one in causes)
    has_worked = any(one.finished_in_the_look for one in queues.flows)
    return (
        None if has_worked or failures <= _A_FEW_FAILURES * evidence.jobs.is_shown else "no job is seen finishing since"
    )


def _is_answered(cause: Cause, queues: QueueReport) -> bool:
    """A recent death is answered once its cause is known, and a later look shows that its job is no longer held."""
    if cause.verdict.severity in (Severity.JOB_ERROR, Severity.PLANNED):
        return True
    if cause.status is Status.ONGOING or cause.verdict.severity is not Severity.INTERRUPTION:
        return False
    is_known = cause.verdict.files is not Files.NOT_YET
    is_held = cause.job and any(_may_hold(one, cause.job) for one in queues.flows)
    is_replaced = cause.deaths or cause.runs or queues.evidence.jobs.finished_after(cause.lines[-1])
    return (
        is_known and bool(is_replaced) and not is_held and all(_came_after(one, cause, queues) for one in queues.lines)
    )


def _may_hold(one: QueueFlow, job: str) -> bool:
    if one.traffic:
        return any(same_job(held.job, job) for held in one.held)
    return one.now.reserved != 0 and bool(one.now.size)


def _strikes_again(causes: list[Cause]) -> bool:
    """Whether workers died at several times, and not by design. The next death is then to be expected."""
    times = [cause.when for cause in causes if cause.deaths and not cause.job and cause.verdict not in _BY_DESIGN]
    return bool(times) and max(times) - min(times) > _ONE_EVENT


def _is_open(evidence: Evidence, cause: Cause) -> bool:
    """Whether it goes on, or is recent and not shown to be over. A job that never ended may still run."""
    if cause.status is not Status.UNPROVED:
        return not cause.is_over
    if not cause.lines or (not cause.deaths and any(not run.end for run in cause.runs)):
        return True
    uptimes = [death.process.uptime or 0 for death in cause.deaths if death.process]
    return min(uptimes, default=0) <= RECENT and evidence.is_recent(max(cause.lines, key=lambda line: line.when))


def _came_after(look: Line, cause: Cause, queues: QueueReport) -> bool:
    clock = queues.evidence.looks.times.above(look)
    if clock and any(line.at for line in cause.lines):
        at = clock.epoch and queues.evidence.looks.on_the_server(clock.epoch, look)
        return (at or time_of(queues.evidence, clock)) >= cause.when - 1
    return any(look.source.arrival >= line.source.arrival for line in cause.lines)


def _not_looked_at(evidence: Evidence, queues: QueueReport) -> str | None:
    """Part two: every queue in use was counted, as the workers left it."""
    routes = evidence.looks.routes
    if routes.all and all(routes.driver(route.connection) in ("sync", "null") for route in routes.all):
        return f"the workers listen on {routes.all[0].connection}, which holds no jobs"
    if queues.not_covered:
        return f"{listed(queues.not_covered)} was not counted"
    last_done = evidence.jobs.last_done
    cleared = [one for one in evidence.events(QueueCleared) if not last_done or last_done.arrival < one.line.arrival]
    return f"{cleared[0].queue} was emptied by hand, and no job is seen finishing since" if cleared else None


def _not_of_one_moment(evidence: Evidence, queues: QueueReport) -> str | None:
    """Part three: the status and the look both show the present. The collector takes them together."""
    is_collected = evidence.is_collected and queues.lines[-1].source.arrival >= evidence.last_telling_source
    clocks = [(line, evidence.looks.times.above(line)) for line in queues.lines]
    times = [at for line, clock in clocks if (at := time_of(evidence, clock) if clock else line.at)]
    # What was sent before a run of the collector is older, unless no time zone explains its stamps.
    if times and (evidence.ends_at or 0) - min(times) > (DAY if is_collected else RECENT):
        return "the look at the queues is older than the rest"
    if is_collected:
        return None
    seen = [process.seen_at for process in evidence.queue_processes if process.status and process.seen_at]
    if times and seen and not evidence.listing.workers and max(times) - max(seen) > RECENT:
        return "the status is older than the look at the queues"
    # Without the manager's log, a worker that dies at every boot has the same RUNNING row.
    for program in (program for workload in evidence.workloads for program in workload.managed_programs):
        if all(not one.start and one.uptime is not None and one.uptime < _BOOT_SECONDS for one in program.processes):
            return "the workers have only just started"
    return None


def _not_read(evidence: Evidence) -> str | None:
    """Part four: everything that was sent was read."""
    if evidence.collector_gaps:
        return "the collector's output is incomplete or out of date"
    return "a line could not be read" if unread_lines(evidence) else None
