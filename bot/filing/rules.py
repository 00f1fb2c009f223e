"""What gets filed. The ticket follows the evidence, not the claim."""

from dataclasses import dataclass
from enum import StrEnum

from bot.classifier.answer import Answer, ConfigWarning, Pool
from bot.classifier.report.warnings_now import WORK_AT_RISK
from bot.classifier.verdicts import Files, Severity, Verdict
from bot.filing.scope import differ
from bot.filing.statement import Overrule, Statement

OUT_OF_WORKERS = frozenset({Pool.DEGRADED, Pool.DOWN})


class TicketKind(StrEnum):
    OUTAGE = "outage"
    CAUSE = "cause"
    UNCONFIRMED = "unconfirmed"
    AT_RISK = "at_risk"
    MISMATCH = "mismatch"
    REQUESTED = "requested"


class Status(StrEnum):
    FILE = "file"
    REFUSED = "refused"
    NEEDS_OWNER = "needs_owner"
    NEEDS_EVIDENCE = "needs_evidence"
    NEEDS_PRESS = "needs_press"
    NEEDS_INSIDER = "needs_insider"
    NO_TICKET = "no_ticket"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Circumstances:
    has_ticket: bool = False
    is_direct: bool = False
    outsider_spoke_last: bool = False
    lapsed_overrule: Overrule | None = None


@dataclass(frozen=True)
class Decision:
    status: Status
    kind: TicketKind | None = None
    """The ticket that the evidence calls for, whether or not something holds it back."""
    missing: tuple[str, ...] = ()
    """The required lines to ask for."""
    overrule: Overrule | None = None
    """The overruling that is in force."""
    by_outsider: bool = False

    @property
    def is_dismissed(self) -> bool:
        """The owner has withdrawn the report, or has said that it is no incident."""
        return bool(self.overrule and not self.kind)


def decide(answer: Answer, said: Statement, circumstances: Circumstances, *, is_in_doubt: bool = False) -> Decision:
    """`is_in_doubt` says that the pool may not be as the evidence shows it."""
    overrule = said.overrule
    if overrule and overrule.action != "outage" and not _still_holds(overrule, answer, circumstances):
        overrule = None
    if overrule and overrule.action == "withdraw":
        return Decision(Status.WITHDRAWN, overrule=overrule)
    if overrule and overrule.cause and overrule.cause.files is Files.NO:
        if circumstances.has_ticket or said.wants_ticket:
            return Decision(Status.FILE, TicketKind.REQUESTED if said.wants_ticket else None, overrule=overrule)
        return Decision(Status.NO_TICKET, overrule=overrule)

    is_declared_outage = bool(overrule and overrule.action == "outage")
    is_pool_filing = bool(said.claims_dead_pool or answer.pool is Pool.DOWN or is_declared_outage)
    missing = tuple(name for name in answer.missing if is_pool_filing or name == "owner")
    if missing and is_declared_outage:
        overrule = None
    is_unanswered = is_pool_filing and (is_in_doubt or not rules_out_a_dead_pool(answer))
    kind = _kind(answer, overrule, is_unanswered, bool(said.wants_ticket))

    if circumstances.has_ticket:
        status = Status.FILE
    elif is_pool_filing and missing:
        status = Status.REFUSED
    elif kind is None:
        status = Status.NEEDS_EVIDENCE if answer.verdict.files is Files.NOT_YET else Status.NO_TICKET
    elif missing:
        status = Status.NEEDS_OWNER
    elif circumstances.outsider_spoke_last:
        status = Status.NEEDS_INSIDER
    elif circumstances.is_direct and not (said.wants_ticket or overrule):
        status = Status.NEEDS_PRESS
    else:
        status = Status.FILE
    return Decision(status, kind, missing, overrule, circumstances.outsider_spoke_last)


def rules_out_a_dead_pool(answer: Answer) -> bool:
    """The all-clear does, and so does a finding that explains the worker that vanished, if the pool is up."""
    return answer.all_clear or (answer.pool is Pool.UP and _explains_an_exit(answer) and not has_ongoing_outage(answer))


def has_ongoing_outage(answer: Answer) -> bool:
    others = {program.name for program in answer.programs if program.role == "other"}
    return answer.pool in OUT_OF_WORKERS or any(
        finding.verdict.severity is Severity.OUTAGE and not finding.is_over and finding.program not in others
        for finding in answer.findings
    )


def leading_risk(answer: Answer) -> ConfigWarning | None:
    """The first warning which shows that work is at risk now."""
    return next((warning for warning in answer.warnings if warning.id in WORK_AT_RISK), None)


def _explains_an_exit(answer: Answer) -> bool:
    about_exits = {Severity.OUTAGE, Severity.INTERRUPTION, Severity.PLANNED}
    return answer.verdict.severity in about_exits and answer.verdict.files is not Files.NOT_YET


def _kind(answer: Answer, overrule: Overrule | None, is_unanswered: bool, wants_ticket: bool) -> TicketKind | None:
    if answer.pool in OUT_OF_WORKERS or (overrule and overrule.action == "outage"):
        return TicketKind.OUTAGE
    if overrule or answer.verdict.files is Files.YES:
        return TicketKind.CAUSE
    if leading_risk(answer):
        return TicketKind.AT_RISK
    if is_unanswered:
        return TicketKind.UNCONFIRMED
    if any(warning.id == "TIMEOUT_NOT_BELOW_RETRY_AFTER" for warning in answer.warnings):
        return TicketKind.MISMATCH
    return TicketKind.REQUESTED if wants_ticket else None


def _still_holds(overrule: Overrule, answer: Answer, circumstances: Circumstances) -> bool:
    """A withdrawal or a named cause does not cover what the owner had not seen."""
    is_unseen = is_new_outage(overrule, answer) or differ(overrule.job, answer.job)
    lapsed = circumstances.lapsed_overrule
    return not is_unseen and not (lapsed and (lapsed.action, lapsed.reason) == (overrule.action, overrule.reason))


def programs_out(answer: Answer) -> list[str]:
    return sorted(one.name for one in answer.programs if one.role == "queue" and one.pool in OUT_OF_WORKERS)


def is_new_outage(before: Answer | Overrule, now: Answer) -> bool:
    is_worse = now.pool.severity > before.pool.severity
    if isinstance(before, Answer) and len(programs_out(now)) > 1:
        is_worse = is_worse or not set(programs_out(now)) <= set(programs_out(before))
    return now.pool in OUT_OF_WORKERS and (is_worse or differ(before.program, now.program))


def is_turn_for_the_worse(before: Answer, now: Answer) -> bool:
    if now.pool.severity > before.pool.severity or is_new_outage(before, now):
        return True
    was, is_now = before.verdict.severity, now.verdict.severity
    if is_now is Severity.OUTAGE and was is not Severity.OUTAGE:
        return now.pool is not Pool.UP
    return is_now <= Severity.WORK_AT_RISK < was and before.verdict is not Verdict.INSUFFICIENT_LOG
