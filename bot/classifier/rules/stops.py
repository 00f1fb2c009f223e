"""Stops that someone asked for, and the kills that end them when a job is slow to finish."""

from collections.abc import Iterator
from itertools import pairwise

from bot.classifier.answer import Confidence
from bot.classifier.events.application import WorkerStopped
from bot.classifier.events.processes import ProbeFailed, Started, StopAsked, StopDeadline
from bot.classifier.events.remarks import Sign
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict

_DEADLINE = "did not stop in time, so the process manager killed it. This was a stop or a deploy, not a job timeout."
_DEADLINE_TO_EXIT = 5
"""The seconds from a kill to the line about the exit."""
_PLANNED_REASONS = {
    "restart_signal": "after queue:restart",
    "empty": "because the queue was empty",
    "empty_for": "because the queue was empty",
    "max_time": "at its --max-time",
    "max_jobs": "at its --max-jobs",
    "interrupted": "when it was asked to",
    "": "by itself",
}


def stop_deadlines(workload: Workload) -> Iterator[Cause]:
    ended = {id(death.deadline): death for death in workload.deaths if death.deadline}
    for deadline in workload.events(StopDeadline):
        # Docker's daemon names a container only by its id, so the kill is found by time.
        death = (
            ended.get(id(deadline))
            if deadline.process
            else workload.death_after(deadline.line, _DEADLINE_TO_EXIT, lambda end: end.killed)
        )
        if death or deadline.process or not workload.queue_programs:
            summary = f"{death.who if death else 'A process'} {_DEADLINE}"
            program = deadline.process.program if deadline.process else None
            yield workload.tie(
                Cause(Verdict.DEPLOY_KILL, Confidence.CONFIRMED, summary, [deadline.line], program), death
            )


def kills_during_a_stop(workload: Workload) -> Iterator[Cause]:
    probes = {probe.process: probe for probe in workload.events(ProbeFailed)}
    for death in workload.unexplained():
        probe = probes.get(death.process.name) if death.process else None
        if death.exit.killed and probe:
            summary = f"{death.who} failed its liveness probe and did not stop in time, so the platform killed it."
            yield workload.tie(
                Cause(Verdict.DEPLOY_KILL, Confidence.LIKELY, summary, [probe.line], kind="liveness_probe"), death
            )
        elif death.exit.killed and death.asked:
            yield workload.tie(Cause(Verdict.DEPLOY_KILL, Confidence.LIKELY, f"{death.who} {_DEADLINE}", []), death)


def planned_restarts(workload: Workload) -> Iterator[Cause]:
    """Clean stops that show without an exit line."""
    for stopped in workload.events(WorkerStopped):
        if why := _PLANNED_REASONS.get(stopped.reason):
            confidence = Confidence.CONFIRMED if stopped.reason else Confidence.UNKNOWN
            yield Cause(Verdict.PLANNED_RESTART, confidence, f"The worker stopped cleanly {why}.", [stopped.line])
    if workload.deaths:
        return
    for remark in workload.remarks(Sign.RESTART_SENT):
        yield Cause(Verdict.PLANNED_RESTART, Confidence.LIKELY, "The workers were told to restart.", [remark.line])
    for process in workload.processes:
        for before, after in pairwise(process.log):
            if isinstance(before, StopAsked) and isinstance(after, Started):
                summary = f"The worker {process.name.name} was stopped and started on request."
                lines = [before.line, after.line]
                yield Cause(Verdict.PLANNED_RESTART, Confidence.LIKELY, summary, lines, process.name.program)
