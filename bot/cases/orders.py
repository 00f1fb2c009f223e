"""Resolve and Reopen, as people order them."""

from dataclasses import dataclass

from bot.cases.lifecycle import CaseEvent
from bot.cases.planner import is_reported_out_after
from bot.cases.record import Judge, Record
from bot.cases.writer import StateWriter
from bot.store.tables import Case, NewsKind, Order, Report

_EVENTS = {Order.RESOLVE: CaseEvent.RESOLVE, Order.REOPEN: CaseEvent.REOPEN}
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


def given_orders(record: Record, judge: Judge) -> list[GivenOrder]:
    def name(report: Report) -> str | None:
        return None if judge.is_outsider(report) else judge.name_of(report.author) or "someone"

    return [GivenOrder(report.order, name(report), report.sent_at) for report in record.reports if report.order]


def carry_out(writer: StateWriter, case: Case, given: GivenOrder) -> None:
    if not given.by:
        writer.announcer.say(case, NewsKind.SENTENCE, _NOT_ALLOWED)
    elif given.order is Order.RESOLVE and is_reported_out_after(writer.session, case, given.sent_at):
        writer.announcer.say(case, NewsKind.SENTENCE, _OVERTAKEN)
    else:
        writer.case_event(_EVENTS[given.order], writer.context_of(case, given.by))
