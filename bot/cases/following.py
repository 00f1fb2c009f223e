"""Polls a tracker for tickets that people have closed, reopened or reassigned there."""

import logging
from dataclasses import dataclass

from sqlmodel import col, select

from bot.cases.jobs import show_all_on
from bot.cases.lifecycle import TicketEvent
from bot.cases.planner import TicketPlanner
from bot.cases.steps import unfinished_steps
from bot.cases.writer import StateWriter
from bot.logs import log
from bot.retry import RetryLater
from bot.store.marks import read_mark, write_mark
from bot.store.outbox import Work
from bot.store.tables import LIVE_TICKET, Action, Step, StepState, Ticket
from bot.tickets.tracker import Issue, Tracker, TrackerError

_OWN_CHANGES = frozenset({Action.CLOSE, Action.REOPEN})
# The change must show within the period, and reading it takes some of that time.
_SHARE_OF_PERIOD_TO_WAIT = 0.9


@dataclass(frozen=True)
class TrackerFollower:
    """One outbox row stands for each repository or project, so only one process polls it."""

    planner: TicketPlanner
    period_seconds: float

    def __call__(self, work: Work) -> None:
        if not (tracker := self.planner.trackers.by_target.get(work.job.subject)):
            return
        wait = self.period_seconds * _SHARE_OF_PERIOD_TO_WAIT
        try:
            self._poll(work, tracker)
        except TrackerError as error:
            log("tracker_problem", logging.WARNING, action="poll")
            raise RetryLater(wait, at_least=error.retry_after) from error
        raise RetryLater(wait)

    def _poll(self, work: Work, tracker: Tracker) -> None:
        mark, again_mark = f"cursor {tracker.target}", f"ask again {tracker.target}"
        filed = select(Ticket).where(Ticket.target == tracker.target, col(Ticket.key).is_not(None))
        with work.database.reading() as session:
            cursor, again = read_mark(session, mark), (read_mark(session, again_mark) or "").split()
            if not session.exec(filed.limit(1)).first():
                return
        changes = tracker.changes(cursor)
        listed = {issue.key: issue for issue in changes.issues}
        with work.database.reading() as session:
            changed = session.exec(filed.where(col(Ticket.key).in_(listed))).all()
            refused = select(Step.ticket_id).where(Step.state == StepState.FAILED, col(Step.action).in_(_OWN_CHANGES))
            stuck = set(session.exec(refused)) if changed else set()
            to_ask = {one.id: one for one in changed if one.id in stuck or _differs(one, listed[one.key or ""])}
            # The first poll, or a list that was cut, may have missed a change.
            if cursor is None or changes.is_partial:
                to_ask |= {one.id: one for one in session.exec(filed.where(col(Ticket.state).in_(LIVE_TICKET)))}
            to_ask |= {one.id: one for one in session.exec(filed.where(col(Ticket.id).in_(again)))}
        unsettled = set(to_ask)
        try:
            # Those that failed before go last, so that none of them can hide a later change.
            for ticket in sorted(to_ask.values(), key=lambda one: one.id in again):
                if self._follow(work, tracker, ticket):
                    unsettled.remove(ticket.id)
        finally:
            if changes.cursor != cursor or unsettled != set(again):
                with work.writing() as session:
                    write_mark(session, mark, changes.cursor)
                    write_mark(session, again_mark, " ".join(unsettled))

    def _follow(self, work: Work, tracker: Tracker, held: Ticket) -> bool:
        """False if the ticket must be looked at again: it cannot be read, or the bot's own change is under way."""
        with work.database.reading() as session:
            own = [one for one in unfinished_steps(session, held.id) if one.action in _OWN_CHANGES]
        if any(step.state is not StepState.FAILED for step in own):
            return False
        try:
            # Lists lag, so only the issue itself is believed.
            issue = tracker.get(held.key or "")
        except TrackerError as error:
            if error.retry_after:
                raise
            log("tracker_problem", logging.WARNING, action="follow", ticket=held.key)
            return False
        with work.writing() as session:
            ticket, now = session.get_one(Ticket, held.id), work.database.now()
            if (ticket.state, ticket.moved_at) != (held.state, held.moved_at):
                return False
            if issue and ticket.assignee != _assignee(issue):
                ticket.assignee = _assignee(issue)
                show_all_on(session, ticket.id, now)
            is_open = bool(issue and issue.is_open)
            if not own:
                event = TicketEvent.REOPENED_IN_TRACKER if is_open else TicketEvent.CLOSED_IN_TRACKER
                StateWriter.within(session, self.planner, now).ticket_event(event, ticket)
            elif is_open == ticket.state.is_live:
                # A person has done by hand what the tracker refused the bot.
                for step in own:
                    session.delete(session.merge(step))
                show_all_on(session, ticket.id, now)
        return True


def _assignee(issue: Issue) -> str | None:
    return issue.assignee_name or issue.assignee


def _differs(ticket: Ticket, issue: Issue) -> bool:
    return ticket.state.is_live != issue.is_open or ticket.assignee != _assignee(issue)
