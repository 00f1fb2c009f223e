"""Decides what a new assessment must say aloud, beyond what the life cycle has said."""

from collections.abc import Sequence

from bot.cases.event_context import EventContext
from bot.cases.news import Announcer, needs_reminder
from bot.cases.record import Record
from bot.cases.writer import StateWriter
from bot.classifier.answer import Answer
from bot.filing.assessment import Assessment
from bot.filing.questions import Question
from bot.filing.repeats import may_be_production
from bot.filing.rules import OUT_OF_WORKERS
from bot.filing.wording import checklist
from bot.store.outbox import Task, enqueue
from bot.store.tables import NewsKind, Report

UNCHANGED = "unchanged"
"""Among the typed lines in an answer's detail: the verdict is as it was."""
# A new card, or any other reply, is answer enough to these.
_MAY_GO_WITHOUT = frozenset({Question.UNCLEAR, Question.THANKS, Question.YES, Question.NO, Question.HAND_OVER})
_HAS_ENDED = "This incident has ended. If it is not over, say so, or press Reopen on the card."


def announce(
    writer: StateWriter,
    record: Record,
    context: EventContext,
    objections: Sequence[str],
    reminder_seconds: float,
    *,
    has_new_ticket: bool,
) -> None:
    announcer, case, snapshot, now = writer.announcer, context.case, context.snapshot, context.assessment
    before = record.acted.assessment if record.acted else None
    if context.is_handed_over and now.owner and not (context.is_worse or (case.is_direct and not case.ticket_id)):
        # Their slot is filled, so that they are not also told that they are the owner.
        slot = f"owner {now.owner.slack_id}"
        free_slot = None if announcer.has_said(case, slot) else slot
        announcer.say(case, NewsKind.HANDED_OVER, slot=free_slot, member=now.owner.slack_id, snapshot=snapshot)
    elif _concerns_the_owner(context):
        announcer.tell_owner(case, snapshot, now.owner, is_worse=context.is_worse and now.answer.pool in OUT_OF_WORKERS)
    if context.is_worse:
        announcer.tell_owner(case, snapshot, None, is_worse=True)
    if before and now.caveat and now.caveat != before.caveat and not (context.is_worse or case.state.has_ended):
        announcer.say(case, NewsKind.CAVEAT, snapshot=snapshot)
    for fix in objections:
        announcer.say(case, NewsKind.OBJECTION, fix, slot=f"objection {fix}")
    # Whoever sends a file in a reply looks below it for the answer, not up at the card.
    replies = {report.id for report in record.reports[1:] if report.is_new and before}
    for report_id in dict.fromkeys(row.report_id for row in record.rows if row.problem and row.report_id in replies):
        announcer.say(case, NewsKind.UNREADABLE, report_id, slot=f"unreadable {report_id}")

    if before and not announcer.has_spoken(case):
        _acknowledge(announcer, record, context, before, has_new_ticket=has_new_ticket)
    for report in record.reports:
        is_answered = report.question in _MAY_GO_WITHOUT and (not before or announcer.has_spoken(case))
        if report.question and report.is_new and not is_answered:
            _answer(announcer, context, report)
    if needs_reminder(case, now):
        enqueue(writer.session, Task.REMIND, case.id, writer.now + reminder_seconds, case.id)


def _acknowledge(
    announcer: Announcer, record: Record, context: EventContext, before: Assessment, *, has_new_ticket: bool
) -> None:
    case, now = context.case, context.assessment
    replies = [report for report in record.reports[1:] if report.is_new]
    was_asked = any(report.wants_reply for report in record.reports) and not has_new_ticket
    has_changed = _gist(before.answer) != _gist(now.answer)
    # The answers to these say what has changed.
    if any(report.question in {Question.STATUS, Question.CANNOT_RUN} for report in replies):
        return
    if was_asked and case.state.has_ended:
        announcer.say(case, NewsKind.SENTENCE, _HAS_ENDED)
    elif was_asked or (has_changed and _brings_news(record, replies)):
        detail = " ".join([*_lines_taken(before, now), *[UNCHANGED] * (not has_changed)])
        announcer.say(case, NewsKind.ANSWER, detail, snapshot=context.snapshot)


def _brings_news(record: Record, replies: Sequence[Report]) -> bool:
    """One more alert of a storm does not."""
    return record.case.reports == 1 and bool(
        record.pieces_of(*replies) or any(one.statement.program for one in replies)
    )


def _answer(announcer: Announcer, context: EventContext, report: Report) -> None:
    """The detail is the question. Where the answer may call on someone else, the asker follows it."""
    may_call = report.question is Question.CANNOT_RUN and not context.case.is_direct
    detail = f"{report.question} {report.author}" if may_call else str(report.question)
    slot = f"unclear {report.id}" if report.question is Question.UNCLEAR else None
    # What they cannot run is what was asked before, since the classifier now asks them for something else.
    snapshot = context.before if may_call and context.before else context.snapshot
    announcer.say(context.case, NewsKind.QUESTION, detail, slot=slot, snapshot=snapshot, reply_to=report.reply_to)


def _concerns_the_owner(context: EventContext) -> bool:
    case, now = context.case, context.assessment
    # The owner of a ticket that it joined has heard of the incident.
    if case.state.has_ended or case.joined_because:
        return False
    # People try things out in direct messages, so nobody is called in before there is a ticket.
    if case.ticket_id or case.is_direct:
        return bool(case.ticket_id)
    # Nobody is there to read the card of a monitor's alert.
    is_unattended = case.is_alert and may_be_production(now.scope) and not now.decision.by_outsider
    return now.answer.pool in OUT_OF_WORKERS or bool(now.decision.kind and (now.said.owner or is_unattended))


def _gist(answer: Answer) -> tuple[object, ...]:
    return answer.verdict, answer.pool, answer.all_clear, answer.summary, answer.next_step


def _lines_taken(before: Assessment, now: Assessment) -> list[str]:
    old = checklist(before)
    return [key for key, line in checklist(now).items() if line.value is not None and line.value != old[key].value]
