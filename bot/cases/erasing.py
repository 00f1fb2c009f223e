"""Text that a person has deleted or edited out leaves the case, its notices and its ticket."""

from collections.abc import Mapping
from dataclasses import replace

from sqlmodel import Session, col, delete, func, select, update

from bot.cases.jobs import reassess, show, show_all_on
from bot.cases.news import Announcer
from bot.cases.steps import add_rewrite, add_step
from bot.filing.assessment import Assessment
from bot.filing.statement import Statement
from bot.retry import RetryLater
from bot.store.outbox import Task, Work, enqueue
from bot.store.tables import Action, Case, Evidence, NewsKind, Occurrence, Report, Snapshot, Step, Ticket
from bot.tickets.render import Templates


def erase_report(session: Session, case_id: str, key: str, now: float) -> None:
    report = session.exec(select(Report).where(Report.case_id == case_id, Report.key == key)).first()
    if not report or report.is_void:
        return
    rows = session.exec(delete(Evidence).where(col(Evidence.report_id) == report.id))
    replace_fix(session, report, "", now)
    report.statement, report.words, report.order, report.is_void = Statement(), "", None, True
    take_back(session, session.get_one(Case, case_id), report, now, had_evidence=bool(rows.rowcount))


def erase_file(session: Session, file_id: str, now: float) -> None:
    reports = session.exec(select(Report).join(Evidence).where(Evidence.file_id == file_id)).unique().all()
    session.exec(delete(Evidence).where(col(Evidence.file_id) == file_id))
    for report in reports:
        take_back(session, session.get_one(Case, report.case_id), report, now, had_evidence=True)


def replace_fix(session: Session, report: Report, fix: str, now: float) -> None:
    """The ticket quotes it, and so may every later case of the same cause in its channel."""
    if report.fix in {"", fix}:
        return
    report.fix = fix
    for step in session.exec(select(Step).where(Step.fix_id == report.id)).all():
        add_rewrite(session, session.get_one(Ticket, step.ticket_id), step, now)
    if not fix:
        session.exec(update(Occurrence).where(col(Occurrence.fix_id) == report.id).values(fix_id=None))
    # Words that a reopening or a later fix has since replaced still stand in the answers given before that.
    own = session.get_one(Case, report.case_id)
    causes = select(Occurrence.cause).where(Occurrence.case_id == own.id)
    first = select(func.min(Occurrence.id)).where(Occurrence.case_id == own.id).scalar_subquery()
    later = select(Occurrence.case_id).where(col(Occurrence.cause).in_(causes), col(Occurrence.id) >= first)
    for case in session.exec(select(Case).where(Case.origin == own.origin, col(Case.id).in_(later))).all():
        case.erasures += 1
        show(session, case, now)
    enqueue(session, Task.WIPE, "all", now)


def take_back(session: Session, case: Case, report: Report, now: float, *, had_evidence: bool) -> None:
    if had_evidence:
        _forget_names(session, case)
    case.has_lost_text = True
    work_out_again(session, case, report, now)


def work_out_again(session: Session, case: Case, report: Report, now: float) -> None:
    """Every snapshot that had seen the report is worked out again. Until then, nothing is sent from it."""
    had_seen_it = (col(Snapshot.case_id) == case.id) & (col(Snapshot.as_of) >= report.sent_at)
    session.exec(update(Snapshot).where(had_seen_it).values(is_stale=True))
    case.assessment, case.erasures = None, case.erasures + 1
    reassess(session, case, now)
    enqueue(session, Task.WIPE, "all", now)


def _forget_names(session: Session, case: Case) -> None:
    """An overruling, and the stand-in for expired evidence, hold the names of jobs and programs."""
    for report in session.exec(select(Report).where(Report.case_id == case.id)).all():
        if overrule := report.statement.overrule:
            report.statement = replace(report.statement, overrule=replace(overrule, job=None, program=None))
    expired = select(Evidence.id).where(Evidence.case_id == case.id, col(Evidence.is_expired))
    if not session.exec(expired.limit(1)).first():
        case.earlier_id = None


def replace_snapshots(
    announcer: Announcer, templates: Templates, case: Case, redone: Mapping[str, Assessment], member: str | None
) -> None:
    """Rewrites whatever was worded from a snapshot that has changed."""
    session, now = announcer.session, announcer.now
    changed = []
    for snapshot_id, assessment in redone.items():
        snapshot = session.get_one(Snapshot, snapshot_id)
        # A ticket still quotes what has expired here, so it differs even if the snapshot does not.
        if snapshot.assessment != assessment or case.earlier_id:
            changed.append(snapshot_id)
        snapshot.assessment, snapshot.is_stale = assessment, False
    case.erasures += 1
    enqueue(session, Task.WIPE, "all", now)
    enqueue(session, Task.REDRAW_HOMES, "all", now)

    was_sent = False
    for step in session.exec(select(Step).where(col(Step.snapshot_id).in_(changed))).all():
        step.text, was_sent = "", was_sent or step.sent_at is not None
        add_rewrite(session, session.get_one(Ticket, step.ticket_id), step, now)
    for ticket in session.exec(select(Ticket).where(col(Ticket.lead_id).in_(changed))).all():
        lead = redone[ticket.lead_id or ""]
        title, ticket.app = templates.title(lead), lead.scope.app
        # A report that is posted again must find its ticket, and one of another environment must not.
        ticket.environment = lead.scope.environment or (None if lead.answer.evidence else ticket.environment)
        if title != ticket.title:
            ticket.title = title
            add_step(session, ticket, Step(ticket_id=ticket.id, case_id=case.id, action=Action.RETITLE), now)
            show_all_on(session, ticket.id, now)
    if was_sent and case.has_lost_text:
        announcer.say(case, NewsKind.ERASED, member=member)
    case.has_lost_text = False


def wipe(work: Work) -> None:
    if not work.database.wipe_log():
        raise RetryLater
