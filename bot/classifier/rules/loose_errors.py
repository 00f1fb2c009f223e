"""Errors of `artisan` that no other rule has tied to a worker. With one of them, "no incident" would be a guess."""

from collections.abc import Iterator

from bot.classifier.answer import Confidence, Status
from bot.classifier.events.application import Error
from bot.classifier.history.hosts import MOST_HOSTS
from bot.classifier.history.programs import Role
from bot.classifier.rules.cause import Cause, aside
from bot.classifier.rules.evidence import Evidence
from bot.classifier.text.line import Line
from bot.classifier.verdicts import Severity, Verdict


def loose_errors(evidence: Evidence) -> Iterator[Cause]:
    judged = (*evidence.workloads, *evidence.replicas)
    errors = (one.unanswered_error() for one in judged)
    error, failed_boot = next(filter(None, errors), None), evidence.looks.failures.get(None)
    if not error and not failed_boot:
        return
    told = {one.line for one in evidence.events(Error)}
    if any(_speaks_for_the_error(cause, told, evidence) for cause in evidence.causes):
        return
    if failed_boot:
        summary = f"The application did not boot{aside(failed_boot.reason)}, so its queues could not be counted."
        yield Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, [failed_boot.line])
    elif error and not any(error.line in cause.lines for cause in evidence.causes):
        summary = f"An artisan command failed{aside(error.detail)}, and nothing shows whether it was a worker."
        if error.command:
            summary = f"artisan {error.command} failed{aside(error.detail)}, which is not a worker."
        yield Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, [error.line], host=error.line.owner.host)


def too_many_hosts(evidence: Evidence) -> Iterator[Cause]:
    if line := evidence.hosts.left_out:
        summary = f"I can judge only {MOST_HOSTS} servers at a time, or as many troubled replicas. Send fewer."
        yield Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, [line], status=Status.ONGOING)


def _speaks_for_the_error(cause: Cause, told: set[Line], evidence: Evidence) -> bool:
    """An outage quotes the latest error itself, and one error often leaves several lines."""
    if evidence.role(cause.program) is Role.OTHER or cause.is_over or cause.verdict.severity > Severity.INTERRUPTION:
        return False
    quotes_one = any(line in told and evidence.is_recent(line) for line in cause.lines)
    return quotes_one or cause.verdict.severity is Severity.OUTAGE
