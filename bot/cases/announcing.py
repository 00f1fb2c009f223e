"""Decides what a new assessment must say aloud, beyond what the life cycle has said."""

from collections.abc import Sequence

from bot.cases.event_context import EventContext
from bot.cases.news import is_down_and_refused, reminder_slot
from bot.cases.record import Record
from bot.cases.writer import StateWriter
from bot.classifier.answer import Answer
from bot.filing.assessment import Assessment
from bot.filing.rules import OUT_OF_WORKERS
from bot.filing.wording import checklist
from bot.store.outbox import Task, enqueue
from bot.store.tables import NewsKind

_HAS_ENDED = "This incident has ended. If it is not over, say so, or press Reopen on the card."


def announce(
    writer: StateWriter,
    record: Record,
    context: EventContext,
    fixes: Sequence[str],
    reminder_seconds: float,
    *,
    has_new_ticket: bool,
) -> None:
    announcer, case, snapshot, now = writer.announcer, context.case, context.snapshot, context.assessment
    before = record.acted.assessment if record.acted else None
    if _concerns_the_owner(context, before):
        announcer.tell_owner(case, snapshot, now.owner, is_worse=context.is_worse and now.answer.pool in OUT_OF_WORKERS)
    if context.is_worse:
        announcer.tell_owner(case, snapshot, None, is_worse=True)
    if before and now.caveat and now.caveat != before.caveat and not (context.is_worse or case.state.has_ended):
        announcer.say(case, NewsKind.CAVEAT, snapshot=snapshot)
    for fix in fixes:
        announcer.say(case, NewsKind.OBJECTION, fix, slot=f"objection {fix}")
    # Whoever sends a file in a reply looks below it for the answer, not up at the card.
    replies = {report.id for report in record.reports[1:] if report.is_new}
    for report_id in dict.fromkeys(row.report_id for row in record.rows if row.problem and row.report_id in replies):
        announcer.say(case, NewsKind.UNREADABLE, report_id, slot=f"unreadable {report_id}")

    if before and not announcer.has_spoken(case):
        was_asked = any(report.wants_reply for report in record.reports) and not has_new_ticket
        has_evidence = any(row.report_id in replies for row in record.rows) and case.reports == 1
        if was_asked and case.state.has_ended:
            announcer.say(case, NewsKind.SENTENCE, _HAS_ENDED)
        elif was_asked or (has_evidence and _gist(before.answer) != _gist(now.answer)):
            announcer.say(case, NewsKind.ANSWER, " ".join(_lines_taken(before, now)), snapshot=snapshot)
    if is_down_and_refused(case, now) and not case.is_direct and not announcer.has_said(case, reminder_slot(case)):
        enqueue(writer.session, Task.REMIND, case.id, writer.now + reminder_seconds, case.id)


def _concerns_the_owner(context: EventContext, before: Assessment | None) -> bool:
    case, now = context.case, context.assessment
    if case.state.has_ended:
        return False
    if case.joined_because:
        # The ticket's owner has heard of the incident. Only someone who is named afterwards has not.
        return bool(before and before.owner and before.owner != now.owner)
    # People try things out in direct messages, so nobody is called in before there is a ticket.
    if case.ticket_id or case.is_direct:
        return bool(case.ticket_id)
    return now.answer.pool in OUT_OF_WORKERS or bool(now.decision.kind and now.said.owner)


def _gist(answer: Answer) -> tuple[object, ...]:
    return answer.verdict, answer.pool, answer.all_clear, answer.summary, answer.next_step


def _lines_taken(before: Assessment, now: Assessment) -> list[str]:
    old = checklist(before)
    return [key for key, line in checklist(now).items() if line.value is not None and line.value != old[key].value]
