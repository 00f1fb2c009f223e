"""Words a ticket's body or comment at the moment it is sent, so that text which was taken back is never in it."""

from sqlmodel import Session, col, func, select

from bot.cases.past import load_past
from bot.cases.ticket_work import TALLY
from bot.cases.view import ticket_label
from bot.filing.changes import changes_between
from bot.filing.times import moment
from bot.retry import RetryLater
from bot.store.tables import Action, Case, Report, Snapshot, Step, Ticket, TicketOrigin
from bot.tickets.render import Templates

DUPLICATE = "twin"
_LATEST_THREADS = 5
_STALE_PAUSE_SECONDS = 1


def text_of(session: Session, templates: Templates, ticket: Ticket, step: Step) -> str:
    if step.template == DUPLICATE:
        other = session.get_one(Ticket, step.detail)
        label = ticket_label(other.key or "")
        return templates.comment(DUPLICATE, twin_url=other.url, twin_label=label, is_main=bool(ticket.lead_id))
    if not step.snapshot_id:
        return step.text
    assessment, link = current(session, step.snapshot_id).assessment, session.get_one(Case, step.case_id).link
    if step.text:
        return step.text
    if step.action is Action.CREATE:
        follows = session.get(Ticket, ticket.follows_id) if ticket.follows_id else None
        return templates.ticket(assessment, link, follows.url if follows else None)
    changes = changes_between(current(session, step.before_id).assessment, assessment) if step.before_id else []
    values = _tally(session, ticket) if step.template == TALLY else {"changes": changes, "detail": step.detail}
    fix = session.get_one(Report, step.fix_id).fix if step.fix_id else ""
    tells_of_trouble = step.action is Action.UPDATE or step.template == TALLY
    recurrence = load_past(session, step.case_id or "").recurrence if tells_of_trouble else ""
    return templates.comment(step.template or "", assessment, thread_url=link, fix=fix, recurrence=recurrence, **values)


def current(session: Session, snapshot_id: str) -> Snapshot:
    """Waits while the snapshot may still quote what was taken back."""
    snapshot = session.get_one(Snapshot, snapshot_id)
    if snapshot.is_stale:
        raise RetryLater(_STALE_PAUSE_SECONDS)
    return snapshot


def _tally(session: Session, ticket: Ticket) -> dict[str, object]:
    totals = select(func.sum(TicketOrigin.reports), func.min(TicketOrigin.first_seen), func.max(TicketOrigin.last_seen))
    count, first_seen, last_seen = session.exec(totals.where(TicketOrigin.ticket_id == ticket.id)).one()
    latest = select(Case.link).where(Case.ticket_id == ticket.id).order_by(col(Case.reported_at).desc())
    return {
        "count": count or 0,
        "first_seen": moment(first_seen or ticket.reported_at),
        "last_seen": moment(last_seen or ticket.reported_at),
        "threads": [link for link in session.exec(latest.limit(_LATEST_THREADS)) if link],
    }
