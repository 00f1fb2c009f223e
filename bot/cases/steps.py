"""A ticket's list of things to do."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.store.outbox import Task, enqueue
from bot.store.tables import Action, Case, Step, StepState, Ticket

# Each of these works from the state at the time it is sent, so the last one does for all.
_LAST_ONE_COUNTS = frozenset({Action.REWRITE, Action.RETITLE})


def unfinished_steps(session: Session, ticket_id: str) -> Sequence[Step]:
    unfinished = select(Step).where(Step.ticket_id == ticket_id, Step.state != StepState.DONE)
    return session.exec(unfinished.order_by(col(Step.id))).all()


def create_step(session: Session, ticket_id: str) -> Step | None:
    return session.exec(select(Step).where(Step.ticket_id == ticket_id, Step.action == Action.CREATE)).first()


def add_step(session: Session, ticket: Ticket, step: Step, now: float) -> None:
    if not ticket.target:
        return
    earlier = unfinished_steps(session, ticket.id)
    session.add(step)
    session.flush()
    for other in earlier:
        if step.action in _LAST_ONE_COUNTS and (other.action, other.detail) == (step.action, step.detail):
            session.delete(other)
    # Failed steps go first, so that older news never lands after newer.
    send_steps(session, ticket.id, step.case_id, now)


def add_rewrite(session: Session, ticket: Ticket, written: Step, now: float) -> None:
    step = Step(ticket_id=ticket.id, case_id=written.case_id, action=Action.REWRITE, detail=written.marker)
    add_step(session, ticket, step, now)


def send_steps(session: Session, ticket_id: str, case_id: str | None, now: float) -> None:
    """Failed steps wait again. One with `sent_at` set is looked up first, so this doubles nothing."""
    for step in unfinished_steps(session, ticket_id):
        if step.state is StepState.FAILED:
            step.state, step.problem = StepState.WAITING, None
    enqueue(session, Task.DELIVER_TICKET, ticket_id, now, case_id)


def retry_ticket(session: Session, case: Case, now: float) -> None:
    if case.ticket_id:
        send_steps(session, case.ticket_id, case.id, now)
