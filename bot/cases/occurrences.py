"""Keeps a row for each time that a case's trouble happens. `past` reads them."""

import hashlib

from sqlmodel import Session, col, select

from bot.cases.event_context import EventContext
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict
from bot.filing.repeats import PRODUCTION, fingerprint_of, trouble_of
from bot.store.tables import Case, Occurrence


def latest_occurrence(session: Session, case_id: str) -> Occurrence | None:
    of_case = select(Occurrence).where(Occurrence.case_id == case_id)
    return session.exec(of_case.order_by(col(Occurrence.id).desc()).limit(1)).first()


def note_occurrence(session: Session, context: EventContext, *, is_new: bool) -> None:
    """Unless it is new, better evidence only corrects the latest."""
    case, assessment = context.case, context.assessment
    latest = latest_occurrence(session, case.id)
    if assessment.decision.kind and (is_new or not latest):
        logged_at = None if context.is_said_to_be_back else fingerprint_of(assessment).at
        is_outage = case.out_since is not None
        latest = Occurrence(case_id=case.id, at=context.snapshot.as_of, logged_at=logged_at, is_outage=is_outage)
        session.add(latest)
    if not latest:
        return
    latest.ticket_id = case.ticket_id or latest.ticket_id
    if assessment.decision.kind and latest.ended_at is None:
        scope = assessment.scope
        trouble = f"{trouble_of(assessment).key} {scope.app} {scope.environment or PRODUCTION}"
        latest.series = hashlib.sha256(trouble.encode()).hexdigest()
        latest.cause = Verdict.JOB_TIMEOUT_SEEN if assessment.cause in JOB_TIMEOUTS else assessment.cause


def end_outages(session: Session, case_ids: list[str], at: float, lasted: float | None = None) -> None:
    """`lasted` is by the logs' own clock, where that is known."""
    going_on = select(Occurrence).where(col(Occurrence.is_outage), col(Occurrence.ended_at).is_(None))
    for one in session.exec(going_on.where(col(Occurrence.case_id).in_(case_ids))):
        one.ended_at, one.lasted = at, max(0, at - one.at) if lasted is None else lasted


def forget_the_end(session: Session, case: Case) -> None:
    """For a case that is reopened: what was taken for its fix was none."""
    if latest := latest_occurrence(session, case.id):
        latest.resolver = latest.fix_id = None
        if latest.ended_at == case.ended_at:
            latest.ended_at = latest.lasted = None
