"""How an incident stands with people: whether it must be taken up, who has it, and whether it is snoozed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sqlmodel import Session, col, func, select

from bot.cases.planner import owner_of
from bot.escalation.tables import Escalation
from bot.filing.assessment import Assessment
from bot.filing.repeats import may_be_production
from bot.filing.scope import Scope, defaults_of
from bot.filing.times import moment
from bot.settings.config import Config, Defaults
from bot.store.snoozes import Snooze
from bot.store.tables import Case, CaseState, News, NewsKind, Report, Snapshot, Ticket
from bot.values import Owner


class Incident:
    """A case, together with the other cases of its ticket. It lives for one session."""

    def __init__(self, session: Session, case_id: str) -> None:
        self.session = session
        self.case = session.get_one(Case, case_id)
        self.ticket = session.get(Ticket, self.case.ticket_id) if self.case.ticket_id else None

    @cached_property
    def assessment(self) -> Assessment | None:
        return self.session.get_one(Snapshot, self.case.acted_id).assessment if self.case.acted_id else None

    @property
    def scope(self) -> Scope:
        own = self.assessment.scope if self.assessment else Scope()
        return own.filled_from(self.ticket.scope) if self.ticket else own

    @property
    def owner(self) -> Owner | None:
        return owner_of(self.session, self.case, self.assessment) if self.assessment else None

    def settings(self, config: Config) -> Defaults:
        own = self.assessment
        return defaults_of(config, self.case.origin, own.said, own.answer) if own else config.defaults

    @property
    def has_ended(self) -> bool:
        return self.case.state.has_ended or self.case.state is CaseState.WITHDRAWN

    @property
    def is_tried_out(self) -> bool:
        """People try things out in direct messages, so nobody is called in before there is a ticket."""
        return self.case.is_direct and not self.ticket

    @property
    def out_since(self) -> float | None:
        """When its outage was reported, while that goes on."""
        if self.has_ended or self.is_tried_out or self.case.state is CaseState.QUIET:
            return None
        return (self.ticket or self.case).out_since

    @property
    def may_be_production(self) -> bool:
        return may_be_production(self.scope)

    @property
    def calls_for_someone(self) -> bool:
        if self.out_since is None or not self.assessment:
            return False
        # Someone from another organisation cannot open a ticket, and cannot wake anyone either.
        return self.may_be_production and bool(self.ticket or not self.assessment.decision.by_outsider)

    def escalations(self) -> Sequence[Escalation]:
        return self.session.exec(select(Escalation).where(self._is_ours(Escalation.case_id))).all()

    def running(self) -> list[Escalation]:
        """There are several if threads that each had one have since joined one ticket."""
        return [one for one in self.escalations() if not one.has_ended]

    def taken_by(self) -> str | None:
        return next((one.taken_by for one in self.running() if one.taken_by), None)

    def snoozes(self) -> Sequence[Snooze]:
        return self.session.exec(select(Snooze).where(self._is_ours(Snooze.case_id))).all()

    def snoozed_until(self, now: float) -> float | None:
        holding = (one.until for one in self.snoozes() if one.until > now and self.last_worsening() <= one.news_seen)
        return None if self.has_ended else max(holding, default=None)

    def last_worsening(self) -> int:
        """The id of the latest news that it has got worse."""
        is_worse = (col(News.kind) == NewsKind.WORSE) | (col(News.detail) == NewsKind.WORSE)
        return self.session.exec(select(func.max(News.id)).where(self._is_ours(News.case_id), is_worse)).one() or 0

    def has_last_reply_from(self, member: str, since: float) -> bool:
        """Such as the one that showed the outage, or that made them its owner."""
        in_thread = select(Report).where(Report.case_id == self.case.id, col(Report.reply_to).is_(None))
        last = self.session.exec(in_thread.order_by(col(Report.sent_at).desc()).limit(2)).all()
        return len(last) > 1 and last[0].author == member and last[0].sent_at >= since

    def _is_ours(self, case_id: Any) -> Any:
        of_ticket = select(Case.id).where(Case.ticket_id == self.case.ticket_id)
        return col(case_id).in_(of_ticket) if self.ticket else case_id == self.case.id


def taking_up(session: Session, case_id: str, now: float) -> tuple[str, bool, str | None]:
    """For a case's card: who is on it or until when it is snoozed, whether to offer On it, and the taker's id."""
    incident = Incident(session, case_id)
    running = incident.running()
    name = next((one.taken_by for one in running if one.taken_by), None)
    taker_id = next((one.taker_id for one in running if one.taker_id), None)
    if incident.has_ended:
        return "", False, taker_id
    if until := incident.snoozed_until(now):
        return f"Snoozed until {moment(until)}.", False, taker_id
    if name:
        return f"{name} is on it.", False, taker_id
    return "", incident.calls_for_someone or any(one.is_requested for one in running), taker_id
