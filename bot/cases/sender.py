"""Carries a ticket's steps to its tracker, each exactly once wherever the tracker lets that be known."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from sqlmodel import Session, select

from bot.cases.duplicates import watch_for_duplicates
from bot.cases.jobs import cases_on, show
from bot.cases.lifecycle import TicketEvent
from bot.cases.news import Announcer
from bot.cases.pacing import next_step
from bot.cases.planner import TicketPlanner
from bot.cases.step_text import current, text_of
from bot.cases.steps import unfinished_steps
from bot.cases.ticket_work import AS_DONE, TALLY
from bot.cases.view import CONCERNS_EVERY_CASE, ticket_label
from bot.cases.writer import StateWriter
from bot.intake import redact
from bot.logs import log
from bot.retry import RetryLater
from bot.store.ids import new_id
from bot.store.outbox import Work
from bot.store.tables import Action, Case, NewsKind, Step, StepState, Ticket
from bot.tickets.tracker import Issue, NotDone, NotSignedIn, OutcomeUnknown, Refused, Tracker, TrackerError

T = TypeVar("T")

_NEEDS_OPEN_TICKET = frozenset({Action.CHECK, Action.UPDATE})
_LOOK_UP_SECONDS = 5
_LONGEST_PROBLEM = 500


class _StepDropped(Exception):
    """The life cycle took the step off the list while it was being sent."""


@dataclass(frozen=True)
class TicketSender:
    planner: TicketPlanner
    _rate_limited_until: dict[tuple[str, bool], float] = field(default_factory=dict)
    """By the tracker, and by whether it was a new ticket that met the limit."""

    def __call__(self, work: Work) -> None:
        while True:
            with work.database.reading() as session:
                ticket = session.get_one(Ticket, work.job.subject)
                step = next_step(session, ticket.id, work.database.now())
            if not (ticket.target and step and (ticket.key or step.action is Action.CREATE)):
                return
            try:
                self._take(_Delivery(work, self.planner, ticket, step), ticket.target)
            except _StepDropped:
                continue

    def _take(self, delivery: "_Delivery", target: str) -> None:
        now, is_new_ticket = delivery.work.database.now, delivery.step.action is Action.CREATE
        # A rate limit is the account's, so the other tickets wait too. Only a new one tries for itself.
        until = max(self._rate_limited_until.get((target, met_by), 0) for met_by in (True, is_new_ticket))
        try:
            if (wait := until - now()) > 0:
                raise NotDone("the tracker asked for a pause", wait)
            delivery.run(self.planner.trackers.at(target))
        except Refused as error:
            # The right to assign is often missing for good, and later steps must not wait for it.
            will_mend = isinstance(error, NotSignedIn) and delivery.step.action is not Action.ASSIGN
            delivery.record(error, StepState.SIGNED_OUT if will_mend else StepState.FAILED)
            if will_mend:
                raise RetryLater from error
        except TrackerError as error:
            delivery.record(error, StepState.WAITING)
            self._rate_limited_until[target, is_new_ticket] = now() + error.retry_after
            raise RetryLater(error.retry_after or None, at_least=error.retry_after) from error


@dataclass(frozen=True)
class _Delivery:
    work: Work
    planner: TicketPlanner
    ticket: Ticket
    step: Step

    def run(self, tracker: Tracker) -> None:
        step, key = self.step, self.ticket.key or ""
        must_be_open = step.action in _NEEDS_OPEN_TICKET and step.sent_at is None and self.ticket.state.is_live
        if must_be_open and not _is_open(tracker.get(key)):
            return self._found_closed()
        match step.action:
            case Action.CREATE:
                return self._create(tracker)
            case Action.UPDATE | Action.COMMENT:
                text = self._text(step)
                self._write_once(
                    tracker,
                    write=lambda: tracker.comment(key, text, step.marker),
                    look=lambda since: tracker.has_comment(key, step.marker, since) or None,
                )
            case Action.REWRITE:
                self._rewrite(tracker, key)
            case Action.RETITLE:
                return self._retitle(tracker, key)
            case Action.ASSIGN:
                tracker.assign(key, step.detail)
            case Action.CLOSE:
                tracker.close(key, done=step.detail == AS_DONE)
            case Action.REOPEN:
                tracker.reopen(key)
        return self._done()

    def _create(self, tracker: Tracker) -> None:
        if self.step.sent_at is None and self._gives_way_to_reopened_ticket(tracker):
            return
        title, body = self._title(), self._text(self.step)
        issue = self._write_once(
            tracker,
            write=lambda: tracker.create(title, body, self.step.marker),
            look=lambda since: next(iter(tracker.find(self.step.marker, since)), None),
        )
        self._done(key=issue.key, url=issue.url, sent_title=title_digest(issue.title))
        log("ticket_filed", case=self.step.case_id, ticket=issue.key)

    def _gives_way_to_reopened_ticket(self, tracker: Tracker) -> bool:
        """The closed ticket that this one follows may have been reopened since the last poll."""
        with self.work.database.reading() as session:
            earlier = session.get(Ticket, self.ticket.follows_id) if self.ticket.follows_id else None
            if not (earlier and earlier.key and earlier.incident and earlier.incident == self.ticket.incident):
                return False
            is_closing = any(step.state is not StepState.FAILED for step in unfinished_steps(session, earlier.id))
        if is_closing or earlier.state.is_live or earlier.scope.differs_from(self.ticket.scope):
            return False
        if not self.ticket.state.is_live or not _is_open(tracker.get(earlier.key)):
            return False
        with self.work.writing() as session:
            writer = StateWriter.within(session, self.planner, self.work.database.now())
            for step in unfinished_steps(session, earlier.id):
                if step.action is Action.CLOSE:
                    session.delete(step)
            writer.ticket_event(TicketEvent.REOPENED_IN_TRACKER, session.get_one(Ticket, earlier.id))
            needless = session.get_one(Ticket, self.ticket.id)
            needless.incident = needless.follows_id = None
            writer.ticket_event(TicketEvent.CLOSED_IN_TRACKER, needless)
        return True

    def _rewrite(self, tracker: Tracker, key: str) -> None:
        with self.work.database.reading() as session:
            of_ticket = select(Step).where(Step.ticket_id == self.ticket.id, Step.state == StepState.DONE)
            written = session.exec(of_ticket.where(Step.marker == self.step.detail)).first()
        if not written:
            return
        if written.action is Action.CREATE:
            tracker.rewrite(key, written.marker, self._text(written))
            return
        is_there = tracker.rewrite_comment(key, written.marker, self._text(written))
        if written.template == TALLY:
            # If someone has deleted the count, it is posted again as a new comment.
            anew = {"state": StepState.WAITING, "marker": new_id(), "sent_at": None}
            with self.work.writing() as session:
                values = {"sent_at": self.work.database.now()} if is_there else anew
                session.get_one(Step, written.id).sqlmodel_update(values)

    def _retitle(self, tracker: Tracker, key: str) -> None:
        title, issue = self._title(), tracker.get(key)
        if not issue or (issue.title != title and title_digest(issue.title) != self.ticket.sent_title):
            return self._done()
        if issue.title != title:
            tracker.retitle(key, title)
        return self._done(sent_title=title_digest(title))

    def _title(self) -> str:
        with self.work.database.reading() as session:
            if self.ticket.lead_id:
                current(session, self.ticket.lead_id)
            return session.get_one(Ticket, self.ticket.id).title

    def _text(self, step: Step) -> str:
        with self.work.database.reading() as session:
            return text_of(session, self.planner.templates, self.ticket, step)

    def _write_once(self, tracker: Tracker, write: Callable[[], T], look: Callable[[datetime], T | None]) -> T:
        step = self.step
        pause = min(_LOOK_UP_SECONDS, tracker.settle_seconds / 4)
        quiet = 0.0
        if step.sent_at is not None:
            if found := self._look(look, datetime.fromtimestamp(step.sent_at, UTC)):
                return found
            now = self.work.database.now()
            quiet = step.quiet_seconds + (now - step.looked_at if step.looked_at else 0)
            if quiet < tracker.settle_seconds:
                self._save(quiet_seconds=quiet, looked_at=now)
                raise RetryLater(pause)
        # Saved first: after a crash, whoever takes over must know that the write may have happened.
        self._save(sent_at=step.sent_at or self.work.database.now(), quiet_seconds=0, looked_at=None)
        try:
            return write()
        except (NotDone, Refused):
            self._save(sent_at=step.sent_at, quiet_seconds=quiet)
            raise
        except OutcomeUnknown as error:
            self.record(f"{error} I am checking whether it went through.", StepState.WAITING)
            raise RetryLater(pause / 2) from error

    def _look(self, look: Callable[[datetime], T | None], since: datetime) -> T | None:
        try:
            return look(since)
        except TrackerError as error:
            # The settling clock stops while the tracker cannot be searched.
            self._save(looked_at=None)
            raise NotDone(str(error), error.retry_after) from error

    def _row(self, session: Session) -> Step | None:
        row = session.get(Step, self.step.id)
        return row if row and row.marker == self.step.marker else None

    def _save(self, **values: object) -> None:
        with self.work.writing() as session:
            if not (row := self._row(session)):
                raise _StepDropped
            row.sqlmodel_update(values)

    def _done(self, **ticket_values: str) -> None:
        with self.work.writing() as session:
            ticket = session.get_one(Ticket, self.ticket.id).sqlmodel_update(ticket_values)
            if not (step := self._row(session)):
                return
            ticket.heard_at = max(ticket.heard_at or "", step.evidence_at or "") or None
            step.state, step.text, step.problem = StepState.DONE, "", None
            if step.action is Action.CREATE and self.step.sent_at is not None:
                watch_for_duplicates(session, step, self.work.database.now())
            if step.action is Action.CHECK:
                self._drop_earlier_checks(session, ticket)
            if not step.template:
                session.delete(step)
            if step.action in CONCERNS_EVERY_CASE | {Action.CHECK} or self.step.problem:
                self._show(session)

    def _drop_earlier_checks(self, session: Session, ticket: Ticket) -> None:
        """A storm of alerts leaves a check for each, and the latest has answered them all."""
        for other in unfinished_steps(session, ticket.id):
            if (other.action, other.case_id) == (Action.CHECK, self.step.case_id) and (other.id or 0) < (
                self.step.id or 0
            ):
                ticket.heard_at = max(ticket.heard_at or "", other.evidence_at or "") or None
                session.delete(other)

    def record(self, problem: object, state: StepState) -> None:
        log("tracker_problem", logging.WARNING, case=self.step.case_id, action=self.step.action, state=state)
        with self.work.writing() as session:
            if not (step := self._row(session)):
                return
            step.state, step.problem = state, redact(str(problem))[:_LONGEST_PROBLEM]
            if state is not StepState.WAITING:
                for case in self._concerned(session):
                    self._announce_refusal(Announcer(session, self.work.database.now()), case, step)
            self._show(session)

    def _announce_refusal(self, announcer: Announcer, case: Case, step: Step) -> None:
        """The card shows every problem. Those that people would otherwise take for done are also said aloud."""
        member, slot = None if case.is_alert else case.reporter, f"failed {step.marker}"
        is_retried = step.state is StepState.SIGNED_OUT
        fix = "I go on by myself once that is fixed." if is_retried else "Fix that, then press Retry."
        label = ticket_label(self.ticket.key or "")
        if step.action in {Action.CREATE, Action.CHECK}:
            announcer.say(case, NewsKind.TICKET_FAILED, f"{step.problem} {fix}", slot=slot, member=member)
        elif step.action is Action.CLOSE:
            announcer.say(case, NewsKind.SENTENCE, f"Ticket {label} is still open. {step.problem}", slot=slot)
        elif step.action in {Action.REWRITE, Action.RETITLE} and case.erasures:
            words = f"The removed text is still in ticket {label}. {step.problem} {fix} Or take it out by hand."
            announcer.say(case, NewsKind.SENTENCE, words, slot=f"text stays {case.erasures}", member=member)

    def _found_closed(self) -> None:
        with self.work.writing() as session:
            writer = StateWriter.within(session, self.planner, self.work.database.now())
            writer.ticket_event(TicketEvent.CLOSED_IN_TRACKER, session.get_one(Ticket, self.ticket.id))

    def _concerned(self, session: Session) -> list[Case]:
        if self.step.action in CONCERNS_EVERY_CASE:
            return cases_on(session, self.ticket.id)
        return [session.get_one(Case, self.step.case_id)] if self.step.case_id else []

    def _show(self, session: Session) -> None:
        for case in self._concerned(session):
            show(session, case, self.work.database.now())


def title_digest(title: str) -> str:
    return hashlib.sha256(title.encode()).hexdigest()


def _is_open(issue: Issue | None) -> bool:
    return bool(issue and issue.is_open)
