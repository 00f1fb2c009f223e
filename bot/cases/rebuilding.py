"""A ticket whose evidence was deleted is rebuilt from the reports that remain, or that come later."""

from bot.cases.jobs import cases_on, show_all_on
from bot.cases.steps import create_step
from bot.cases.ticket_work import TicketWork
from bot.cases.writer import StateWriter
from bot.classifier.verdicts import Files
from bot.filing.rules import leading_risk
from bot.store.tables import Case, Snapshot, Ticket


def rebuild_if_emptied(writer: StateWriter, ticket: Ticket) -> None:
    session, create = writer.session, create_step(writer.session, ticket.id)
    title_and_body = {ticket.lead_id, create.snapshot_id if create else None}
    snapshots = [session.get_one(Snapshot, one) for one in title_and_body if one]
    if not any(session.get_one(Case, one.case_id).erasures and not _shows_a_cause(one) for one in snapshots):
        return
    contexts = [writer.context_of(case) for case in cases_on(session, ticket.id)]
    remaining = [one for one in contexts if _shows_a_cause(one.snapshot) and not one.snapshot.is_stale]
    if remaining:
        worst = max(remaining, key=lambda one: (one.assessment.answer.pool.severity, -one.case.reported_at))
        TicketWork(session, writer.planner, ticket, worst, writer.now).rebuild()
        show_all_on(session, ticket.id, writer.now)


def _shows_a_cause(snapshot: Snapshot) -> bool:
    assessment = snapshot.assessment
    has_cause = assessment.answer.verdict.files is Files.YES or leading_risk(assessment.answer)
    return bool(assessment.decision.kind and (has_cause or assessment.decision.overrule))
