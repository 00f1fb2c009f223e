"""Workers cannot get at their queue. One exits 0 when it loses the database, and stays RUNNING for most else."""

from collections.abc import Iterator

from bot.classifier.answer import Confidence, Status
from bot.classifier.events.application import Error, Fault, WorkerStopped
from bot.classifier.events.event import Event
from bot.classifier.events.processes import Exited
from bot.classifier.history.bursts import bursts
from bot.classifier.rules.cause import Cause, aside
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict


def lost_backend(workload: Workload) -> Iterator[Cause]:
    for error, *others in bursts(_errors(workload, Fault.BACKEND)):
        who = f"artisan {error.command}" if error.command else "The application"
        cause = _cause(workload, error, f"{who} could not reach {error.about}{aside(error.detail)}", error.kind)
        cause.lines += [other.line for other in others]
        yield cause
    for event in workload.events(WorkerStopped):
        if event.reason == "lost_connection":
            yield _cause(workload, event, "A worker lost its connection to Redis or the database", "")


def failed_polls(workload: Workload) -> Iterator[Cause]:
    logged = {error.line.at for error in workload.errors(Fault.BACKEND, Fault.POLL)}
    for error in _errors(workload, Fault.POLL):
        if error.line.at is None and error.line.near in logged:
            # The wrapped rest of an entry that is already counted.
            continue
        # Workers that share a jobs table collide now and then, and simply poll again.
        if not (error.kind == "lock_conflict" and workload.has_worked_since(error.line)):
            who = "A web request" if error.in_worker is False else "Workers"
            yield _cause(workload, error, f"{who} could not {error.about}{aside(error.detail)}", error.kind)


def _errors(workload: Workload, fault: Fault) -> Iterator[Error]:
    """A web request shares the workers' store, so its error counts until a job finishes."""
    # The dated ones first: one without a stamp takes any exit that is left.
    for error in sorted(workload.events(Error), key=lambda error: not error.line.at):
        if error.fault is fault and (error.in_worker is not False or not workload.has_worked_since(error.line)):
            yield error


def _cause(workload: Workload, event: Event, what: str, kind: str) -> Cause:
    cause = Cause(Verdict.BACKEND_UNREACHABLE, Confidence.CONFIRMED, f"{what}.", [event.line], kind=kind)
    if workload.has_worked_since(event.line):
        cause.status = Status.OVER
    elif not workload.has_restarted_since(event.line):
        cause.status = Status.ONGOING
    death = workload.death_after(event.line, 10, _can_follow)
    return workload.tie(
        cause, death if death and not workload.verdict_of(death) and not death.asked else None, with_job=False
    )


def _can_follow(end: Exited) -> bool:
    return end.status in (0, 1, 255)
