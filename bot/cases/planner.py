"""Finds or opens the ticket that a case belongs to, and keeps count of a ticket's reports. It changes no state."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlmodel import Session, col, exists, select

from bot.filing.assessment import Assessment
from bot.filing.repeats import fingerprint_of, may_join, trouble_of
from bot.filing.scope import Scope
from bot.settings.config import Config, Defaults
from bot.store.tables import LIVE_TICKET, Case, Evidence, Report, Snapshot, Ticket, TicketLine, TicketOrigin
from bot.tickets.connect import Trackers
from bot.tickets.render import Templates
from bot.values import Owner

# A closed ticket is only linked to, or spares a report of what it already holds. The latest few are enough for that.
_CLOSED_CANDIDATES = 10


@dataclass(frozen=True)
class TicketPlanner:
    templates: Templates
    trackers: Trackers
    config: Config
    is_private: Callable[[str], bool] = lambda channel: True

    def target_for(self, case: Case, assessment: Assessment) -> str | None:
        return self.trackers.target_for(self.defaults_for(case, assessment).tracker)

    def account_for(self, case: Case, assessment: Assessment, ticket: Ticket) -> str | None:
        if not (ticket.target and assessment.owner):
            return None
        service = self.trackers.service_of(ticket.target)
        return self.config.account_of(assessment.owner, service, self.defaults_for(case, assessment))

    def is_out_of_reach(self, ticket: Ticket, case: Case, assessment: Assessment) -> bool:
        return ticket.target not in self.trackers.by_target and bool(self.target_for(case, assessment))

    def defaults_for(self, case: Case, assessment: Assessment) -> Defaults:
        program, scope = assessment.answer.program or assessment.said.program, assessment.scope
        is_private = self.is_private(case.origin)
        return self.config.defaults_for(case.origin, program, scope.app, scope.environment, is_private=is_private)


def incident_key(target: str | None, assessment: Assessment) -> str:
    # A digest, because PostgreSQL limits the length of what it indexes.
    return hashlib.sha256(f"{target} {trouble_of(assessment).key}".encode()).hexdigest()


def ticket_to_join(session: Session, case: Case, assessment: Assessment, target: str | None) -> Ticket | None:
    """A live ticket of the same incident if there is one, and else the latest closed one."""
    # With no job or program to go by, two people may well mean two things. One channel's alerts do not.
    if assessment.said.wants_own_ticket or not (trouble_of(assessment).subject or case.is_alert):
        return None
    key = incident_key(target, assessment)
    if not session.exec(select(Ticket.id).where(Ticket.incident == key).limit(1)).first():
        return None
    scope, lines = assessment.scope, fingerprint_of(assessment).dated_lines
    live = find_ticket(session, key, scope, case, lines, is_live=True)
    return live or find_ticket(session, key, scope, case, lines, is_live=False)


def find_ticket(
    session: Session, key: str, scope: Scope, case: Case, lines: Collection[str] = (), *, is_live: bool
) -> Ticket | None:
    shares_origin = exists().where(col(TicketOrigin.ticket_id) == Ticket.id, col(TicketOrigin.origin) == case.origin)
    shares_line = exists().where(col(TicketLine.ticket_id) == Ticket.id, col(TicketLine.digest).in_(lines))
    query = select(Ticket, shares_origin, shares_line).where(Ticket.incident == key)
    query = query.order_by(col(Ticket.reported_at).desc())
    if is_live:
        query = query.where(col(Ticket.state).in_(LIVE_TICKET))
    else:
        query = query.where(col(Ticket.state).not_in(LIVE_TICKET)).limit(_CLOSED_CANDIDATES)
    for ticket, has_origin, has_line in session.exec(query):
        # The lines that a ticket has from this very case are no reason to go back to it.
        has_others_line = bool(has_line) and not (is_live and ticket.id == case.left_ticket_id)
        if may_join(scope, ticket.scope, shares_origin=bool(has_origin), shares_line=has_others_line):
            return ticket
    return None


def owner_of(session: Session, case: Case, assessment: Assessment) -> Owner | None:
    """A report that only joined does not take the ticket from its owner, unless it names another."""
    ticket = session.get(Ticket, case.ticket_id) if case.ticket_id else None
    ids = (ticket.handed_over_id, ticket.lead_id if case.joined_because else None) if ticket else (None, None)
    handed_over, lead = (session.get_one(Snapshot, one).assessment.owner if one else None for one in ids)
    return handed_over or assessment.said.owner or lead or assessment.owner


def is_reported_out_after(session: Session, case: Case, moment: float) -> bool:
    """In any thread of the case's incident. After a restart, a later report may be acted on before an earlier one."""
    of_incident = Case.ticket_id == case.ticket_id if case.ticket_id else Case.id == case.id
    later = select(Evidence.id).join(Report).join(Case).where(of_incident, Report.sent_at > moment)
    return bool(session.exec(later.where(col(Case.out_since).is_not(None)).limit(1)).first())


def count_reports(session: Session, ticket: Ticket, case: Case, now: float) -> int:
    """Returns how many of the case's reports are new to the ticket."""
    row = session.get(TicketOrigin, (ticket.id, case.origin))
    if not row:
        first_seen = now if case.left_ticket_id else case.reported_at
        row = TicketOrigin(
            ticket_id=ticket.id, origin=case.origin, case_id=case.id, first_seen=first_seen, last_seen=now
        )
        session.add(row)
    added = case.reports - case.counted
    row.reports += added
    row.case_id, row.last_seen, case.counted, ticket.reported_at = case.id, now, case.reports, now
    return added


def uncount_report(session: Session, ticket: Ticket, case: Case) -> None:
    """The case's latest report was never this ticket's."""
    if row := session.get(TicketOrigin, (ticket.id, case.origin)):
        row.reports -= 1
        if row.reports <= 0:
            session.delete(row)


def remember_evidence(session: Session, ticket: Ticket, assessment: Assessment) -> None:
    """What later reports are compared with. A scope, once known, keeps other scopes' reports out."""
    for digest in fingerprint_of(assessment).dated_lines:
        session.merge(TicketLine(ticket_id=ticket.id, digest=digest))
    scope = assessment.scope.filled_from(ticket.scope)
    ticket.app, ticket.environment = scope.app, scope.environment
