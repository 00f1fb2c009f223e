"""Lists of incidents. An incident is a ticket with all its reports, or a case that has no ticket yet.

Each list is seen from some origins, and shows nothing that came from the others.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from sqlmodel import Session, col, func, select

from bot.cases.past import distinct
from bot.cases.view import CaseView, load_view, ticket_label
from bot.classifier.answer import Pool
from bot.filing.assessment import Assessment
from bot.filing.times import duration, moment
from bot.store.tables import LIVE_TICKET, Case, CaseState, Occurrence, Ticket, TicketOrigin, TicketState

DAY_SECONDS = 24 * 3600
REPORT_DAYS = 7

_UNSETTLED = (CaseState.NEW, CaseState.WAITING)


@dataclass(frozen=True)
class IncidentRow:
    what: str
    state: str
    count: int
    first_seen: float
    last_seen: float
    owner: str | None
    ticket: str | None
    ticket_url: str | None
    seconds_to_resolve: float | None
    thread_url: str | None
    latest: CaseView | None
    """The latest of its cases, unless that has moved on to other trouble."""
    pool: Pool | None
    """How the pool stands on the ticket, which may have heard from other origins since."""
    downtime: float = 0
    """Seconds, over those of its outages that have ended."""

    def history(self) -> str:
        """Its line in a report, after its name."""
        times = "once" if self.count == 1 else f"{self.count} times"
        ending = f"{self.state} after {duration(self.seconds_to_resolve)}" if self.seconds_to_resolve else self.state
        seen = f"first {moment(self.first_seen)}, last {moment(self.last_seen)}"
        down = f" Down for {duration(self.downtime)}." if self.downtime else ""
        return f"Seen {times}: {seen}.{down} Owner: {self.owner or 'none'}. Ticket: {self.ticket or 'none'}, {ending}."


@dataclass(frozen=True)
class Listing:
    rows: Sequence[IncidentRow]
    total: int


def open_incidents(session: Session, origins: Collection[str], since: float, most: int) -> Listing:
    """Outages come first, and are listed however old they are. Then come the cases that wait for someone."""
    is_out = col(Ticket.out_since).is_not(None)
    tickets = _tickets(origins).where(col(Ticket.state).in_(LIVE_TICKET))
    tickets = tickets.where(is_out | (col(TicketOrigin.last_seen) > since))
    is_case_out = col(Case.out_since).is_not(None)
    cases = select(Case).where(col(Case.state).in_(_UNSETTLED), col(Case.origin).in_(origins))
    cases = cases.where(is_case_out | (col(Case.updated_at) > since))
    rows = _rows(
        session,
        tickets.order_by(is_out.desc(), func.max(TicketOrigin.last_seen).desc()).limit(most),
        cases.order_by(is_case_out.desc(), col(Case.updated_at).desc()).limit(most),
        origins,
        lambda row: (row.out_since is None, isinstance(row, Ticket)),
        most,
    )
    return Listing(rows, _count(session, tickets) + _count(session, cases))


def recent_incidents(
    session: Session, origins: Collection[str] | None, since: float, most: int, until: float = inf
) -> Listing:
    """The most often reported come first. With None for origins, from everywhere."""
    tickets = _tickets(origins).where((col(TicketOrigin.last_seen) > since) | (col(Ticket.moved_at) > since))
    tickets = tickets.where(Ticket.state != TicketState.WITHDRAWN, TicketOrigin.first_seen <= until)
    cases = select(Case).where(col(Case.state).in_([CaseState.WAITING, CaseState.RESOLVED]), Case.updated_at > since)
    cases = cases.where(Case.reported_at <= until)
    cases = cases if origins is None else cases.where(col(Case.origin).in_(origins))
    rows = _rows(
        session,
        tickets.order_by(func.sum(TicketOrigin.reports).desc(), func.max(TicketOrigin.last_seen).desc()).limit(most),
        cases.order_by(col(Case.reports).desc(), col(Case.updated_at).desc()).limit(most),
        origins,
        lambda _: 0,
        2 * most,
    )
    rows.sort(key=lambda row: (-row.count, -row.last_seen))
    return Listing(rows[:most], _count(session, tickets) + _count(session, cases))


def _tickets(origins: Collection[str] | None) -> Any:
    query = select(Ticket).join(TicketOrigin).group_by(col(Ticket.id))
    return query if origins is None else query.where(col(TicketOrigin.origin).in_(origins))


def _count(session: Session, query: Any) -> int:
    return session.exec(select(func.count()).select_from(query.subquery())).one()


def _rows(
    session: Session, tickets: Any, cases: Any, origins: Collection[str] | None, order: Any, most: int
) -> list[IncidentRow]:
    found = sorted([*session.exec(tickets), *session.exec(cases)], key=order)[:most]
    return [_ticket_row(session, one, origins) if isinstance(one, Ticket) else _case_row(session, one) for one in found]


def _ticket_row(session: Session, ticket: Ticket, origins: Collection[str] | None) -> IncidentRow:
    everywhere = session.exec(select(TicketOrigin).where(TicketOrigin.ticket_id == ticket.id)).all()
    seen = [row for row in everywhere if origins is None or row.origin in origins]
    case = session.get_one(Case, max(seen, key=lambda row: row.last_seen).case_id)
    view = load_view(session, case.id) if case.ticket_id == ticket.id else None
    assessment = view.assessment if view else None
    first_seen = min(row.first_seen for row in seen)
    # The title may come from a channel that the reader is not in.
    may_see_title = len(seen) == len(everywhere)
    outages = _outages(session, Occurrence.ticket_id == ticket.id, col(Case.origin).in_([row.origin for row in seen]))
    return IncidentRow(
        what=ticket.title if may_see_title else _name(assessment),
        state=ticket.state,
        count=max(len(outages), sum(row.reports for row in seen)),
        first_seen=first_seen,
        last_seen=max([*(row.last_seen for row in seen), *(one.at for one in outages)]),
        owner=ticket.assignee or (view.owner.name if view and view.owner else None),
        ticket=ticket_label(ticket.key) if ticket.key else "not sent",
        ticket_url=ticket.url,
        seconds_to_resolve=max(1, ticket.moved_at - first_seen)
        if ticket.moved_at and not ticket.state.is_live
        else None,
        thread_url=case.link,
        latest=view,
        pool=ticket.pool,
        downtime=sum(one.lasted or 0 for one in outages),
    )


def _case_row(session: Session, case: Case) -> IncidentRow:
    is_resolved = case.state is CaseState.RESOLVED and case.ended_at
    outages = _outages(session, Occurrence.case_id == case.id, col(Occurrence.ticket_id).is_(None))
    return IncidentRow(
        what=_name(case.assessment),
        state=case.state,
        count=max(len(outages), case.reports),
        first_seen=case.reported_at,
        last_seen=case.updated_at,
        owner=_owner(case.assessment),
        ticket=None,
        ticket_url=None,
        seconds_to_resolve=max(1, (case.ended_at or 0) - case.reported_at) if is_resolved else None,
        thread_url=case.link,
        latest=load_view(session, case.id),
        pool=None,
        downtime=sum(one.lasted or 0 for one in outages),
    )


def _outages(session: Session, *conditions: Any) -> list[Occurrence]:
    return distinct(session.exec(select(Occurrence).join(Case).where(col(Occurrence.is_outage), *conditions)))


def _name(assessment: Assessment | None) -> str:
    if not assessment:
        return "Queue report"
    subject, environment = assessment.answer.job or assessment.answer.program, assessment.scope.environment
    return assessment.cause.heading + (f": {subject}" if subject else "") + (f" ({environment})" if environment else "")


def _owner(assessment: Assessment | None) -> str | None:
    return assessment.owner.name if assessment and assessment.owner else None
