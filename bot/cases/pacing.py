"""Which of a ticket's steps is sent next. Counting repeats must not spend the rate limit that new tickets need."""

from sqlmodel import Session, col, select

from bot.cases.jobs import COMMAND_LINE
from bot.cases.steps import unfinished_steps
from bot.cases.ticket_work import TALLY
from bot.retry import RetryLater
from bot.store.outbox import Job, Task
from bot.store.tables import Action, Case, Step, StepState

_SECONDS_BETWEEN_COUNTS = 60


def next_step(session: Session, ticket_id: str, now: float) -> Step | None:
    """Raises RetryLater if all that is left is to count repeats, and that must wait."""
    steps = [step for step in unfinished_steps(session, ticket_id) if step.state is not StepState.FAILED]
    if not steps:
        return None
    tally = session.exec(select(Step).where(Step.ticket_id == ticket_id, Step.template == TALLY)).first()
    if tally and all(_only_counts(session, step, tally) for step in steps):
        written_at = tally.sent_at if tally.state is StepState.DONE else None
        if written_at and now < written_at + _SECONDS_BETWEEN_COUNTS:
            raise RetryLater(written_at + _SECONDS_BETWEEN_COUNTS - now)
        if _has_new_ticket_waiting(session, now):
            raise RetryLater(0)
    first = steps[0]
    if first.action is Action.CHECK:
        return [step for step in steps if (step.action, step.case_id) == (Action.CHECK, first.case_id)][-1]
    return first


def _only_counts(session: Session, step: Step, tally: Step) -> bool:
    case = session.get(Case, step.case_id) if step.case_id else None
    # A run of `check` does not stay to send anything later.
    if not case or case.origin == COMMAND_LINE:
        return False
    if step.action is Action.CHECK:
        # Whoever reports in person, or starts a thread, waits to hear that the ticket is still open.
        return case.is_alert and case.reports > 1
    return step is tally or (step.action, step.detail) == (Action.REWRITE, tally.marker)


def _has_new_ticket_waiting(session: Session, now: float) -> bool:
    is_due = (col(Job.due_at) <= now) & (col(Job.not_before) <= now) & (col(Job.held_until) <= now)
    due = select(Step.id).join(Job, col(Job.subject) == Step.ticket_id).where(Job.task == Task.DELIVER_TICKET, is_due)
    return bool(session.exec(due.where(Step.action == Action.CREATE, Step.state == StepState.WAITING)).first())
