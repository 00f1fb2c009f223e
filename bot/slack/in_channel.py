"""Questions and orders that are said outside any incident's thread go to the channel's open incident."""

from dataclasses import replace

from sqlmodel import Session

from bot.cases.incidents import open_incidents
from bot.cases.reports import Incoming, Order
from bot.cases.view import CaseView, TicketState
from bot.filing.clauses import clauses
from bot.filing.questions import Question
from bot.filing.repeats import may_be_apart
from bot.filing.rules import has_ongoing_outage
from bot.filing.scope import Scope, defaults_of
from bot.slack.api import Identity
from bot.slack.looking import Lookout
from bot.slack.private_messages import Reader, tell
from bot.slack.tables import Thread
from bot.slack.threads import hand_in

_MOST_TO_SEARCH = 15


def incident_asked_about(session: Session, lookout: Lookout, channel: str, asked: Incoming) -> CaseView | None:
    """Only an outage answers "is it down?". Last night's timeout must not stand in for what is wrong now."""
    is_status = asked.question is Question.STATUS
    if asked.statement.claims_dead_pool or not (is_status or len(list(clauses(asked.text))) == 1):
        return None
    defaults = defaults_of(lookout.config, channel, asked.statement)
    scope = Scope(defaults.app, defaults.environment)
    views = [row.latest for row in open_incidents(session, [channel], 0, _MOST_TO_SEARCH).rows if row.latest]
    scopes = [
        (view, view.assessment.scope) for view in views if view.assessment and (_is_outage(view) or not is_status)
    ]
    likely = [view for view, its_scope in scopes if not may_be_apart(scope, its_scope)]
    # Where the bot can look, a fresh look says more of production than staging's outage does.
    possible = [view for view, its_scope in scopes if not (scope.differs_from(its_scope) or lookout.can_look(channel))]
    return next(iter(likely or possible), None)


def _is_outage(view: CaseView) -> bool:
    if view.ticket:
        return view.ticket.is_out or view.ticket.state is TicketState.RECOVERED
    return bool(view.assessment and has_ongoing_outage(view.assessment.answer))


def only_incident(session: Session, channel: str) -> tuple[CaseView | None, str]:
    """An order counts only where it can mean one incident alone. Also returns what to tell the person."""
    found = open_incidents(session, [channel], since=0, most=1)
    if found.total == 1 and (latest := found.rows[0].latest):
        return latest, f"I passed that on to this channel's one open incident, and answer in its thread: {latest.link}"
    if found.total == 1:
        return None, "The one open incident's thread has moved on to other trouble. Use its ticket in the tracker."
    if found.total:
        return None, f"{found.total} incidents are open here. Say it in one's thread: /queue-triage status lists them."
    return None, "No incident is open in this channel."


def resolve_in_channel(
    session: Session, me: Identity, channel: str, incoming: Incoming, reader: Reader, now: float
) -> None:
    view, words = only_incident(session, channel)
    if view:
        order = replace(incoming.with_text(""), order=Order.RESOLVE)
        hand_in(session, me, session.get_one(Thread, view.id), order, now)
    tell(session, f"{channel} {incoming.key}", reader, words, now)
