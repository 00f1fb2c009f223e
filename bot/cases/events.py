"""Says which event of the life cycle an assessment is. Pure: it reads rows and changes none."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.cases.lifecycle import CaseEvent, TicketEvent
from bot.classifier.answer import Pool
from bot.filing.assessment import Assessment
from bot.filing.changes import changes_between, is_new_trouble
from bot.filing.repeats import PRODUCTION, fingerprint_of, is_dated, may_be_apart, trouble_of
from bot.filing.rules import (
    OUT_OF_WORKERS,
    Status,
    has_ongoing_outage,
    is_new_outage,
    programs_out,
    rules_out_a_dead_pool,
)
from bot.filing.scope import differ
from bot.store.tables import Case, Ticket, TicketState

# After this long without a report, an outage is news again even though its ticket is still open.
_QUIET_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Arrivals:
    """What has come in since the life cycle last acted on the case."""

    sources: Collection[str] = ()
    reports_trouble: bool = False


@dataclass(frozen=True)
class OnTicket:
    ticket: Ticket
    is_shared: bool
    is_out_of_reach: bool
    """It is in no tracker that the settings name, and a new ticket could be."""


def decision_event(assessment: Assessment) -> CaseEvent:
    decision = assessment.decision
    if decision.status is Status.WITHDRAWN:
        return CaseEvent.WITHDRAW
    if decision.status is Status.NO_TICKET or (decision.status in {Status.FILE, Status.REFUSED} and not decision.kind):
        return CaseEvent.NOTHING_TO_FILE
    # A case that has a ticket passes the filing rules as it is. Its next ticket still needs an owner and an insider.
    may_open = decision.status is Status.FILE and assessment.owner and not decision.by_outsider
    return CaseEvent.READY if may_open else CaseEvent.HELD_BACK


def change_event(
    case: Case, on: OnTicket | None, before: Assessment, now: Assessment, arrivals: Arrivals
) -> CaseEvent | None:
    if now.decision.status is Status.WITHDRAWN:
        return None
    if case.joined_because and now.said.wants_own_ticket and not before.said.wants_own_ticket:
        return CaseEvent.SEPARATE
    has_ended = case.state.has_ended
    was_thought_over = has_ended or bool(on and on.ticket.state is TicketState.RECOVERED)
    is_back = was_thought_over and shows_outage_afresh(now, arrivals)
    if case.out_since is not None and arrivals.sources and is_working(now):
        return CaseEvent.RECOVERY

    calls_for_a_ticket = bool(now.decision.kind) or (
        now.answer.pool in OUT_OF_WORKERS and not now.decision.is_dismissed
    )
    is_trouble = calls_for_a_ticket and (is_back or is_new_trouble(before, now) or _is_declared(before, now))
    if on and calls_for_a_ticket and _belongs_elsewhere(on, before, now, is_trouble=is_trouble):
        return CaseEvent.ELSEWHERE
    if is_trouble:
        is_same = trouble_of(before).key == trouble_of(now).key and not is_new_outage(before.answer, now.answer)
        is_same = is_same and before.answer.verdict is now.answer.verdict
        return CaseEvent.AGAIN if is_same and not _is_declared(before, now) else CaseEvent.WORSE
    is_unanswered = bool(now.caveat) or not rules_out_a_dead_pool(now.answer)
    if was_thought_over and arrivals.reports_trouble and is_unanswered and not now.decision.by_outsider:
        return CaseEvent.SAID_TO_BE_BACK
    return CaseEvent.DETAILS if changes_between(before, now) else None


def outlasts_withdrawal(before: Assessment, now: Assessment, arrivals: Arrivals) -> bool:
    """A withdrawal, or "there is no incident", covers what the owner had seen, and no trouble that comes after it."""
    was_withdrawn = before.decision.is_dismissed and now.decision.is_dismissed
    is_trouble = bool(arrivals.sources) and is_new_trouble(before, now)
    return was_withdrawn and (is_trouble or shows_outage_afresh(now, arrivals))


def report_event(ticket: Ticket, assessment: Assessment, now: float, *, is_snoozed: bool) -> TicketEvent:
    """What one more report of its incident is to a ticket."""
    answer = assessment.answer
    if has_ongoing_outage(answer):
        is_back = ticket.state is TicketState.RECOVERED or (
            now - ticket.reported_at > _QUIET_SECONDS and not is_snoozed
        )
        is_worse = answer.pool in OUT_OF_WORKERS and answer.pool.severity > ticket.pool.severity
        turns_out_to_be_production = assessment.scope.environment == PRODUCTION and not ticket.environment
        if is_back or is_worse or turns_out_to_be_production:
            return TicketEvent.WORSE
    # In another thread, only the logs' own times can show that the running workers came after the outage.
    is_later = ticket.out_at and answer.ends_at and answer.ends_at > ticket.out_at
    if is_later and is_working(assessment) and not ends_before_latest_trouble(ticket, assessment):
        return TicketEvent.RECOVERY
    return TicketEvent.REPEAT


def leaves_a_program_out(outage: Assessment, recovery: Assessment) -> bool:
    out = programs_out(outage.answer)
    return len(out) > 1 and not set(out) <= {program.name for program in recovery.answer.programs}


def ends_before_latest_trouble(ticket: Ticket, assessment: Assessment) -> bool:
    ends_at = assessment.answer.ends_at
    return bool(ends_at and ticket.heard_at and ends_at < ticket.heard_at)


def is_old_news(closed: Ticket, assessment: Assessment) -> bool:
    """Whether a closed ticket already covers this report. It never covers an outage that still goes on."""
    at = fingerprint_of(assessment).at
    return not has_ongoing_outage(assessment.answer) and bool(at and closed.heard_at and at <= closed.heard_at)


def is_working(assessment: Assessment) -> bool:
    return assessment.answer.pool is Pool.UP and not (assessment.caveat or has_ongoing_outage(assessment.answer))


def shows_outage_afresh(now: Assessment, arrivals: Arrivals) -> bool:
    """Undated rows that read like the last outage's are a new outage."""
    has_new_rows = any(cited.source in arrivals.sources and not is_dated(cited) for cited in now.answer.evidence)
    return has_ongoing_outage(now.answer) and (has_new_rows or arrivals.reports_trouble)


def _is_declared(before: Assessment, now: Assessment) -> bool:
    overrule = now.decision.overrule
    return bool(overrule and overrule.action == "outage" and overrule != before.decision.overrule)


def _belongs_elsewhere(on: OnTicket, before: Assessment, now: Assessment, *, is_trouble: bool) -> bool:
    if on.is_out_of_reach and on.ticket.state.is_live and (is_trouble or not on.ticket.key):
        return True
    # Alone on its ticket, and with no new trouble, a case only corrects the ticket's scope.
    if now.scope.differs_from(on.ticket.scope) and (is_trouble or (on.is_shared and on.ticket.state.is_live)):
        return True
    # Its reporter's "env: staging" must not rename a ticket that other reports stand on.
    if (
        on.is_shared
        and on.ticket.state.is_live
        and now.scope != before.scope
        and may_be_apart(now.scope, on.ticket.scope)
    ):
        return True
    return is_trouble and differ(before.answer.program, now.answer.program)
