"""Resolve and Reopen, as people order them."""

from dataclasses import dataclass, replace

from bot.cases.lifecycle import CaseEvent
from bot.cases.occurrences import latest_occurrence
from bot.cases.planner import is_reported_out_after
from bot.cases.record import Judge, Record
from bot.cases.writer import StateWriter
from bot.store.tables import Case, NewsKind, Order, Report

_NOT_ALLOWED = (
    "People from another organisation cannot resolve or reopen incidents here. A member of this workspace can."
)
_OVERTAKEN = "I did not resolve it, because the outage was reported again after that. Press Resolve if it is over."


@dataclass(frozen=True)
class GivenOrder:
    order: Order
    by: str | None
    """None if the person may not give it."""
    sent_at: float
    report_id: str
    has_fix: bool


def given_orders(record: Record, judge: Judge) -> list[GivenOrder]:
    def name(report: Report) -> str | None:
        return None if judge.is_outsider(report) else judge.name_of(report.author) or "someone"

    return [GivenOrder(one.order, name(one), one.sent_at, one.id, bool(one.fix)) for one in record.reports if one.order]


def carry_out(writer: StateWriter, case: Case, given: GivenOrder) -> None:
    if not given.by:
        writer.announcer.say(case, NewsKind.SENTENCE, _NOT_ALLOWED)
    elif given.order is Order.REOPEN:
        writer.case_event(CaseEvent.REOPEN, writer.context_of(case, given.by))
    elif is_reported_out_after(writer.session, case, given.sent_at):
        writer.announcer.say(case, NewsKind.SENTENCE, _OVERTAKEN)
    else:
        _resolve(writer, case, given)


def _resolve(writer: StateWriter, case: Case, given: GivenOrder) -> None:
    context = replace(writer.context_of(case, given.by), fix_id=given.report_id if given.has_fix else None)
    if latest := latest_occurrence(writer.session, case.id):
        if given.has_fix or not latest.resolver:
            latest.resolver, latest.fix_id = given.by, context.fix_id
        if given.has_fix and case.state.has_ended:
            writer.announcer.say(case, NewsKind.SENTENCE, "Noted. I will quote that if it happens here again.")
    writer.case_event(CaseEvent.RESOLVE, context)
