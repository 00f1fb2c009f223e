"""Judges a case afresh. This is the slow part, and runs outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, select

from bot.cases import events
from bot.cases.acting import Judgement, act, arrivals_in
from bot.cases.lifecycle import CaseEvent
from bot.cases.news import Announcer
from bot.cases.orders import given_orders
from bot.cases.planner import TicketPlanner
from bot.cases.record import Judge, Record, load_record
from bot.cases.writer import StateWriter
from bot.filing.assessment import Assessment
from bot.filing.forbidden_fixes import forbidden_fixes
from bot.filing.rules import Status
from bot.logs import log
from bot.store.outbox import Work
from bot.store.tables import Case, NewsKind, Order, Report, Snapshot

_LARGEST_CODE_PASTE = 100_000
_ATTEMPTS_BEFORE_SAYING_SO = 6
_NOT_THEIRS = "People from another organisation cannot change the owner, the app or the environment here."
_KEEPS_FAILING = (
    "I keep failing on this case, so take nothing here for an all-clear. What you sent is saved, and I go on trying. "
    "Whoever runs me will find case {} in my log."
)


@dataclass(frozen=True)
class Assessor:
    judge: Judge
    planner: TicketPlanner
    reminder_seconds: float

    def __call__(self, work: Work) -> None:
        with work.database.reading() as session:
            record = load_record(session, work.job.subject)
            stale = session.exec(
                select(Snapshot).where(Snapshot.case_id == record.case.id, col(Snapshot.is_stale))
            ).all()
        if work.job.attempts == _ATTEMPTS_BEFORE_SAYING_SO:
            with work.writing() as session:
                words = _KEEPS_FAILING.format(record.case.id)
                Announcer(session, work.database.now()).say(record.case, NewsKind.SENTENCE, words, slot="trouble")
        judgement = self._judge(record, stale)
        with work.writing() as session:
            case = session.get_one(Case, record.case.id)
            # More has arrived since, which may change the answer.
            if case.revision != record.case.revision:
                return
            writer = StateWriter.within(session, self.planner, work.database.now())
            act(writer, case, record, judgement, self.reminder_seconds)
        answer, status = judgement.assessment.answer, judgement.assessment.decision.status
        log("assessed", case=record.case.id, verdict=answer.verdict, pool=answer.pool, status=status)

    def _judge(self, record: Record, stale: Sequence[Snapshot]) -> Judgement:
        judge = self.judge
        elsewhere = _set_aside(judge, record)
        assessment, acted = judge.assess(record), record.acted
        orders = given_orders(record, judge)
        is_reopened = assessment.decision.status is Status.WITHDRAWN and any(
            one.order is Order.REOPEN and one.by for one in orders
        )
        if acted and (is_reopened or events.outlasts_withdrawal(acted.assessment, assessment, arrivals_in(record))):
            assessment = judge.assess(record, ends_overrule=True)
        redone = {
            one.id: judge.assess_again(record, one, has_ticket=events.decision_event(one.assessment) is CaseEvent.READY)
            for one in stale
        }
        refusals = [_NOT_THEIRS] * any(_is_refused(judge, one, assessment) for one in record.reports[1:] if one.is_new)
        fixes = {one.id: judge.with_names(one.fix) for one in record.reports if one.fix}
        return Judgement(assessment, redone, orders, _forbidden_fixes(record, assessment), fixes, refusals, elsewhere)


def _is_refused(judge: Judge, report: Report, assessment: Assessment) -> bool:
    said, owner = report.statement, assessment.owner
    hands_over = said.owner and owner and said.owner.slack_id != owner.slack_id
    return bool(hands_over or said.app or said.environment) and judge.is_outsider(report)


def _set_aside(judge: Judge, record: Record) -> dict[str, bool]:
    """Marks the new reports that are about another app or environment. `act` saves the marks."""
    new = [report for report in record.reports[1:] if report.is_new]
    for report in new:
        report.is_elsewhere = judge.shows_another_scope_doing_well(record, report)
    return {report.id: report.is_elsewhere for report in new}


def _forbidden_fixes(record: Record, assessment: Assessment) -> list[str]:
    """What the first report holds is the state of things, and gets a warning. What comes later is a proposal."""
    later = {report.id for report in record.reports[1:] if report.is_new}
    texts = [row.text for row in record.rows if row.report_id in later and row.text]
    facts = assessment.answer.facts
    return [fix for code in texts if len(code) <= _LARGEST_CODE_PASTE for fix in forbidden_fixes(code, facts)]
