"""Gives the life cycle the events that a case's new assessment amounts to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlmodel import Session, col, update

from bot.cases import announcing, events
from bot.cases.erasing import replace_fix, replace_snapshots
from bot.cases.event_context import EventContext
from bot.cases.jobs import show
from bot.cases.lifecycle import CaseEvent
from bot.cases.occurrences import note_occurrence
from bot.cases.orders import GivenOrder, carry_out
from bot.cases.planner import owner_of
from bot.cases.rebuilding import rebuild_if_emptied
from bot.cases.record import Record
from bot.cases.writer import StateWriter
from bot.filing.assessment import Assessment
from bot.filing.questions import Question
from bot.filing.repeats import fingerprint_of
from bot.filing.rules import OUT_OF_WORKERS, Status, has_ongoing_outage, is_turn_for_the_worse
from bot.store.tables import Case, CaseState, NewsKind, Report, Snapshot, TicketState

LONGEST_WAIT_FOR_FILES = 120
"""After this many seconds the card shows what the rest of the evidence says, and an outage is filed."""

_LEFT_OUT = (
    "I left that out: it shows another app or environment than this thread's. If I have this thread's wrong, correct "
    "it in a reply of its own, such as env: staging, and then send that again."
)
_TROUBLE = frozenset({CaseEvent.AGAIN, CaseEvent.WORSE, CaseEvent.ELSEWHERE, CaseEvent.SAID_TO_BE_BACK})


@dataclass(frozen=True)
class Judgement:
    """All the slow work on a case, done before the transaction starts."""

    assessment: Assessment
    redone: Mapping[str, Assessment] = field(default_factory=dict)
    """The stale snapshots, by id, as they are without the text that was taken back."""
    orders: Sequence[GivenOrder] = ()
    objections: Sequence[str] = ()
    """The forbidden fixes that new replies propose."""
    fixes: Mapping[str, str] = field(default_factory=dict)
    """People's words on what fixed it, with names in place of mentions, by the id of their report."""
    refusals: Sequence[str] = ()
    """What to tell people who asked for what they may not."""
    is_elsewhere: Mapping[str, bool] = field(default_factory=dict)
    """By the id of each new report."""


def act(writer: StateWriter, case: Case, record: Record, judgement: Judgement, reminder_seconds: float) -> None:
    session, assessment = writer.session, judgement.assessment
    if judgement.redone:
        member = None if case.is_alert else case.reporter
        replace_snapshots(writer.announcer, writer.planner.templates, case, judgement.redone, member)
    for report_id, fix in judgement.fixes.items():
        replace_fix(session, session.get_one(Report, report_id), fix, writer.now)
    show(session, case, writer.now)
    if _waits_for_files(case, record, judgement, writer.now):
        return

    before = session.get(Snapshot, case.acted_id) if case.acted_id else None
    snapshot = Snapshot(
        case_id=case.id, as_of=record.as_of, assessment=assessment, oldest_text_at=record.oldest_text_at
    )
    session.add(snapshot)
    case.assessment, case.acted_id, had_ticket = assessment, snapshot.id, case.ticket_id
    context = _move(writer, record, EventContext(case, snapshot, before), judgement)
    for given in judgement.orders:
        carry_out(writer, case, given)
    for words in judgement.refusals:
        writer.announcer.say(case, NewsKind.SENTENCE, words)
    for report_id, is_elsewhere in judgement.is_elsewhere.items():
        session.get_one(Report, report_id).is_elsewhere = is_elsewhere
        if is_elsewhere:
            writer.announcer.say(case, NewsKind.SENTENCE, _LEFT_OUT, slot=f"elsewhere {report_id}")
    announcing.announce(
        writer, record, context, judgement.objections, reminder_seconds, has_new_ticket=case.ticket_id != had_ticket
    )
    _mark_as_handled(session, record)
    if before and not before.is_used:
        session.delete(before)


def arrivals_in(record: Record) -> events.Arrivals:
    new = [report for report in record.reports if report.is_new and not report.is_elsewhere]
    sources = {piece.name for piece in record.pieces_of(*new)}
    return events.Arrivals(sources, any(report.statement.reports_trouble for report in new))


def _waits_for_files(case: Case, record: Record, judgement: Judgement, now: float) -> bool:
    """Half of the evidence may show an alarm on the card, and must not call anyone or file anything yet."""
    if not (since := min((row.saved_at for row in record.rows if row.is_waiting), default=None)):
        return False
    is_outage, is_overdue = judgement.assessment.answer.pool in OUT_OF_WORKERS, now - since >= LONGEST_WAIT_FOR_FILES
    if is_outage or is_overdue or judgement.redone:
        case.assessment = judgement.assessment
    return not (is_outage and is_overdue)


def _move(writer: StateWriter, record: Record, context: EventContext, judgement: Judgement) -> EventContext:
    case, now, arrivals = context.case, context.assessment, arrivals_in(record)
    # Taking text back rewrites what was said, and is no news by itself.
    is_only_erasure = bool(judgement.redone) and not (arrivals.sources or arrivals.reports_trouble)
    before = None if is_only_erasure or not record.acted else record.acted.assessment
    change = _change(writer, before, context, arrivals) if before else None
    is_back = change is CaseEvent.SAID_TO_BE_BACK or (change in _TROUBLE and case.state.has_ended)
    # A typed line, or a case's first evidence, may show how bad it is, but makes nothing worse.
    was_known = before and (before.answer.evidence or before.decision.kind)
    is_worse = is_back or bool(
        before and was_known and arrivals.sources and is_turn_for_the_worse(before.answer, now.answer)
    )
    context = replace(context, is_worse=is_worse, is_handed_over=_is_handed_over(writer.session, record, context))
    change = change or (CaseEvent.DETAILS if context.is_handed_over else None)
    if change is CaseEvent.SAID_TO_BE_BACK:
        context = replace(context, by="a new report of trouble", is_said_to_be_back=True)
    if change is CaseEvent.AGAIN and not case.is_alert:
        case.reports += 1

    had_ticket = case.ticket_id
    if change:
        writer.case_event(change, context)
    if case.is_direct and had_ticket and not case.ticket_id:
        _ask_for_another_press(writer.session, record, context)
    if change in {None, CaseEvent.DETAILS} and events.shows_outage_afresh(now, arrivals):
        writer.case_event(CaseEvent.STILL_OUT, context)
    if case.state is CaseState.ON_TICKET and case.reports > case.counted:
        writer.case_event(CaseEvent.AGAIN, context)
    if record.reports or case.ticket_id:
        writer.decide(context)
    else:
        writer.case_event(CaseEvent.NOTHING_TO_FILE, context)
    if ticket := writer.ticket_of(case):
        rebuild_if_emptied(writer, ticket)

    is_out = has_ongoing_outage(now.answer) or context.is_said_to_be_back
    is_new = change in _TROUBLE and not is_out
    # Once the evidence of a recovery is deleted, the old outage shows again. It is no new one.
    is_known_to_be_over = change not in _TROUBLE and ticket and ticket.state is TicketState.RECOVERED
    if change is CaseEvent.RECOVERY or (now.decision.is_dismissed and not case.ticket_id):
        case.out_since = case.out_at = None
    elif is_out and not is_only_erasure and (is_back or (case.out_since is None and not is_known_to_be_over)):
        case.out_since = context.snapshot.as_of
        case.out_at = None if context.is_said_to_be_back else fingerprint_of(now).at
        is_new = True
    note_occurrence(writer.session, context, is_new=is_new or change is CaseEvent.ELSEWHERE)
    return context


def _is_handed_over(session: Session, record: Record, context: EventContext) -> bool:
    """A reply has named another owner than the incident had."""
    owner, before = context.assessment.owner, context.before
    if not (owner and before) or context.case.state.has_ended:
        return False
    named = [one.statement.owner or one.statement.volunteer for one in record.reports if one.is_new]
    is_named = any(one and (one.slack_id or one.name) == (owner.slack_id or owner.name) for one in named)
    return is_named and owner_of(session, context.case, before.assessment) not in {None, owner}


def _change(
    writer: StateWriter, before: Assessment, context: EventContext, arrivals: events.Arrivals
) -> CaseEvent | None:
    case, now, on = context.case, context.assessment, None
    if ticket := writer.ticket_of(case):
        on = events.OnTicket(ticket, writer.is_shared(ticket, case), writer.planner.is_out_of_reach(ticket, case, now))
    return events.change_event(case, on, before, now, arrivals)


def _ask_for_another_press(session: Session, record: Record, context: EventContext) -> None:
    """In a direct message, one press opens one ticket."""
    for report in record.reports:
        if report.statement.wants_ticket:
            session.get_one(Report, report.id).statement = replace(report.statement, wants_ticket=None)
    context.correct_status(Status.NEEDS_PRESS)


def _mark_as_handled(session: Session, record: Record) -> None:
    handled = [report.id for report in record.reports if report.is_new]
    reports = update(Report).where(col(Report.id).in_(handled))
    session.exec(reports.values(is_new=False, order=None, wants_reply=False))
    # What was not understood stays marked, since an edit may mend it.
    session.exec(reports.where(col(Report.question) != Question.UNCLEAR).values(question=None))
