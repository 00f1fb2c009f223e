"""The one way to hand in a report, from Slack or the command line."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from sqlmodel import Session, col, select

from bot.cases import evidence
from bot.cases.erasing import replace_fix, take_back, work_out_again
from bot.cases.evidence import Attachment as Attachment
from bot.cases.jobs import reassess, recount
from bot.cases.steps import add_rewrite, retry_ticket
from bot.classifier import condense
from bot.filing.own_words import own_words
from bot.filing.questions import Question
from bot.filing.statement import Statement
from bot.intake import Source, Unreadable
from bot.store.tables import Action, Case, Evidence, Report, Step, Ticket
from bot.store.tables import Order as Order

_GAP_MARK = "[condensed"


@dataclass(frozen=True)
class Origin:
    """Where a case comes from."""

    place: str
    """A channel's id, or COMMAND_LINE."""
    key: str
    """Tells the case from the others of that place."""
    link: str | None = None
    is_direct: bool = False
    is_alert: bool = False


@dataclass(frozen=True)
class Incoming:
    """A message, form, button press or run of `check`, already redacted."""

    key: str
    author: str
    sent_at: float
    statement: Statement
    team: str | None = None
    files: Sequence[Attachment] = ()
    edited_at: float = 0
    reads_thread: bool = False
    read_files: Sequence[Source | Unreadable] = ()
    order: Order | None = None
    fix: str = ""
    question: Question | None = None
    reply_to: str | None = None
    wants_reply: bool = False
    is_repeat: bool = False
    """One more alert of the kind that started the case."""
    is_only_counted: bool = False
    """It says what the case has read often enough."""
    text: str = ""
    kept: str = ""
    """The lines of the text that are stored as evidence."""
    words: str = ""

    def with_text(self, text: str) -> "Incoming":
        """Reads the text now, since that is too slow to do inside a transaction."""
        return replace(self, text=text, kept=condense([text]) if text.strip() else "", words=own_words(text))


@dataclass(frozen=True)
class Receipt:
    case_id: str
    is_news: bool
    """False if the case had this report already."""


def submit(session: Session, origin: Origin, incoming: Incoming, now: float) -> Receipt:
    """Saves the report in its origin's case, with the work that it calls for. An edit replaces the earlier version."""
    known = find_case(session, origin.place, origin.key)
    case = known or _start_case(session, origin, incoming, now)
    report = _find_report(session, case.id, incoming.key) if known else None
    if report and (report.is_void or incoming.edited_at < report.edited_at):
        return Receipt(case.id, is_news=False)
    is_new_version = not report or incoming.edited_at > report.edited_at
    adds_evidence = not report
    if report and is_new_version:
        adds_evidence = _take_edit(session, case, report, incoming, now)
    report = report or _add_report(session, case, incoming)
    if is_new_version and not report.is_void:
        report.statement, report.edited_at = incoming.statement, incoming.edited_at
        # A ticket quotes these as the report, which an order or a later question is not.
        report.words = "" if known and (incoming.order or incoming.question) else incoming.words
        session.flush()
        evidence.add_text(session, report, incoming.kept, incoming.read_files, now)
        if incoming.reads_thread:
            evidence.add_thread_to_read(session, report, now)
    # Of the two events for one mention, only one may list the files.
    has_new_files = not report.is_void and evidence.add_files(session, report, incoming.files, now)
    is_news = is_new_version or has_new_files
    if report.is_void:
        report.is_new = False
        recount(session, case, now)
    elif is_news:
        report.is_new = report.is_new or adds_evidence or has_new_files
        reassess(session, case, now)
    return Receipt(case.id, is_news)


def find_case(session: Session, place: str, key: str) -> Case | None:
    return session.exec(select(Case).where(Case.origin == place, Case.key == key)).first()


def cases_with_report(session: Session, place: str, key: str) -> list[str]:
    was_there = (col(Case.origin) == place) | (col(Case.moved_from) == place)
    return list(session.exec(select(Report.case_id).join(Case).where(was_there, Report.key == key)))


def relocate(session: Session, case_id: str, origin: Origin, now: float) -> None:
    """The case has got its thread, or has moved to another. Its ticket links there from now on."""
    case = session.get_one(Case, case_id)
    is_judged_alike = (case.origin, case.is_direct) == (origin.place, origin.is_direct)
    if case.link != origin.link:
        for step in session.exec(select(Step).where(Step.case_id == case.id, col(Step.action) == Action.CREATE)).all():
            add_rewrite(session, session.get_one(Ticket, step.ticket_id), step, now)
    if case.origin != origin.place:
        case.moved_from = case.origin
    case.origin, case.key, case.link, case.is_direct = origin.place, origin.key, origin.link, origin.is_direct
    if not is_judged_alike:
        reassess(session, case, now)


def retry(session: Session, case_id: str, now: float) -> None:
    """Tries the ticket and the files again. The fix may have been to name another repository or project."""
    case = session.get_one(Case, case_id)
    retry_ticket(session, case, now)
    evidence.read_again(session, case.id, now)
    reassess(session, case, now)


def _find_report(session: Session, case_id: str, key: str) -> Report | None:
    return session.exec(select(Report).where(Report.case_id == case_id, Report.key == key)).first()


def _start_case(session: Session, origin: Origin, incoming: Incoming, now: float) -> Case:
    case = Case(
        origin=origin.place,
        key=origin.key,
        link=origin.link,
        is_direct=origin.is_direct,
        is_alert=origin.is_alert,
        reporter=incoming.author,
        reported_at=now,
        updated_at=now,
    )
    session.add(case)
    session.flush()
    return case


def _add_report(session: Session, case: Case, incoming: Incoming) -> Report:
    case.reports += incoming.is_repeat
    report = Report(
        case_id=case.id,
        key=incoming.key,
        author=incoming.author,
        team=incoming.team,
        statement=Statement(),
        order=incoming.order,
        fix=incoming.fix if incoming.order else "",
        question=incoming.question,
        reply_to=incoming.reply_to,
        wants_reply=incoming.wants_reply,
        is_void=incoming.is_only_counted,
        sent_at=incoming.sent_at,
    )
    session.add(report)
    return report


def _take_edit(session: Session, case: Case, report: Report, incoming: Incoming, now: float) -> bool:
    """Drops the earlier version. Returns whether the new one has evidence that the earlier lacked."""
    still_listed = {file.id for file in incoming.files}
    rows = session.exec(select(Evidence).where(Evidence.report_id == report.id)).all()
    gone = [row for row in rows if row.file_id not in still_listed]
    read_now = (one.text for one in incoming.read_files if isinstance(one, Source))
    old_lines, new_lines = _lines(row.text or "" for row in gone), _lines([incoming.kept, *read_now])
    # Nothing is left to compare expired text with, though a ticket may still quote it.
    has_expired = any(row.is_expired for row in gone)
    has_lost_text = has_expired or any(row.file_id for row in gone) or not old_lines <= new_lines
    said_now = asdict(incoming.statement)
    has_other_values = any(value and value != said_now[name] for name, value in asdict(report.statement).items())
    if has_lost_text or report.words not in incoming.words:
        take_back(session, case, report, now, had_evidence=has_lost_text and not has_expired)
    elif has_other_values:
        work_out_again(session, case, report, now)
    replace_fix(session, report, incoming.fix, now)
    for row in gone:
        session.delete(row)
    if report.question is Question.UNCLEAR and incoming.question is not Question.UNCLEAR:
        report.order, report.question, report.is_new = incoming.order, incoming.question, True
        report.fix = incoming.fix if incoming.order else ""
    if incoming.statement.reports_trouble and not report.statement.reports_trouble:
        # The trouble dates from the edit, and not from the message.
        key, trouble = f"{report.key} {incoming.edited_at}", Statement(reports_trouble=True)
        session.add(
            Report(
                case_id=case.id,
                key=key,
                author=report.author,
                team=report.team,
                statement=trouble,
                sent_at=incoming.edited_at,
            )
        )
    return not (has_expired or new_lines <= old_lines)


def _lines(texts: Iterable[str]) -> set[str]:
    return {line for text in texts for line in text.splitlines() if not line.startswith(_GAP_MARK)}
