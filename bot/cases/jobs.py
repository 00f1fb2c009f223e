"""The background work that a change to a case calls for."""

from sqlmodel import Session, col, select

from bot.store.outbox import Task, enqueue
from bot.store.tables import Case, CaseState

COMMAND_LINE = "check"
"""The one origin of every run of `check --open-ticket`. Nobody there waits to be shown anything."""
_COUNT_SECONDS = 60
_QUICK_ANSWER_SECONDS = 0.5
"""An answer that comes this soon is posted as it is, with no "Reading…" before it."""


def reassess(session: Session, case: Case, now: float) -> None:
    case.revision, case.updated_at = case.revision + 1, now
    enqueue(session, Task.ASSESS, case.id, now, case.id)
    # A case with no link has no thread yet, and showing it starts one.
    show(session, case, now + (_QUICK_ANSWER_SECONDS if case.link else 0))


def recount(session: Session, case: Case, now: float) -> None:
    """A storm of repeats is counted once a minute. An assessment that is under way stays good."""
    case.updated_at = now
    enqueue(session, Task.ASSESS, case.id, now + _COUNT_SECONDS, case.id)


def show(session: Session, case: Case, due_at: float) -> None:
    if case.origin != COMMAND_LINE:
        enqueue(session, Task.SHOW_CASE, case.id, due_at, case.id)
        enqueue(session, Task.ESCALATE, case.id, due_at, case.id)


def cases_on(session: Session, ticket_id: str) -> list[Case]:
    return list(session.exec(select(Case).where(Case.ticket_id == ticket_id)))


def outages_waiting_in(session: Session, origin: str) -> list[Case]:
    """A new ticket may be theirs too."""
    waiting = select(Case).where(Case.state == CaseState.WAITING, Case.origin == origin)
    return list(session.exec(waiting.where(col(Case.out_since).is_not(None))))


def show_all_on(session: Session, ticket_id: str, now: float) -> None:
    for case in cases_on(session, ticket_id):
        show(session, case, now)
