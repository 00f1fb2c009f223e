"""Tells people what the schedule finds in a look: an outage, its end, a new finding, or a silent server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from sqlmodel import Session, col, or_, select

from bot.cases.reports import Incoming
from bot.filing.repeats import trouble_of
from bot.looks.asking import as_report, give_look
from bot.looks.schedule import WELL, Memory, Sight, digest
from bot.looks.tables import CaseLook
from bot.store.tables import Case, CaseState, Ticket, TicketState

_ONE_CARD_SECONDS = 3600
_OPEN = (CaseState.NEW, CaseState.WAITING, CaseState.ON_TICKET)


class Outlet(Protocol):
    def is_shared(self, channel: str) -> bool:
        """Whether another organisation reads the channel. It may be slow."""

    def open_case(self, session: Session, channel: str, key: str, report: Incoming, now: float) -> str:
        """Returns the new case's id."""

    def tell(self, session: Session, channel: str, key: str, words: str, now: float) -> None: ...


@dataclass(frozen=True)
class News:
    session: Session
    outlet: Outlet
    channels: Sequence[str]
    sight: Sight
    memory: Memory
    now: float

    def spread(self, asked: Sequence[str]) -> None:
        """`asked` are the cases that have just been given this look, so what it shows needs no other case."""
        memory, sight = self.memory, self.sight
        self._tell_of_servers()
        if sight.state != WELL and self._is_thought_over(memory.told_in):
            memory.told, memory.told_in = "", None
        is_confirmed = memory.confirms(sight)
        if sight.trouble and (asked or is_confirmed):
            memory.told, memory.told_in = sight.trouble, asked[0] if asked else self._tell_of_trouble()
        for case in self._outages() if sight.state == WELL else ():
            if case.out_since and not self._has_seen_the_same(case):
                give_look(self.session, case, sight, self.now)
        # A case would file the unconfirmed outage too, so new findings wait for the next look.
        if not memory.awaits_confirmation:
            new = memory.count_findings(sight, self.now)
            if new and not (asked or is_confirmed) and sight.state in {WELL, ""}:
                replace(self, sight=sight.led_by(new))._tell_of_finding()

    def _is_thought_over(self, case_id: str | None) -> bool:
        """Whether people resolved the case, or pasted a recovery, before this look began."""
        case = self.session.get(Case, case_id) if case_id else None
        if not case or case.updated_at > self.sight.started_at:
            return False
        return case.state.has_ended or (case.out_since is None and case in self._outages())

    def _tell_of_trouble(self) -> str:
        case = next(iter(self._outages()), None) if self.sight.state != WELL else None
        if case and not self._has_seen_the_same(case):
            give_look(self.session, case, self.sight, self.now)
        return case.id if case else self._open_case(self.sight.trouble)

    def _tell_of_finding(self) -> None:
        """Repeats of one incident get one card an hour, as alerts do."""
        trouble = digest(self.sight.app.name, trouble_of(self.sight.assessment).key)
        recent = select(Case).where(Case.origin == self.channels[0], col(Case.key).startswith(trouble))
        recent = recent.where(Case.reported_at > self.now - _ONE_CARD_SECONDS, col(Case.state).in_(_OPEN))
        if case := self.session.exec(recent).first():
            give_look(self.session, case, self.sight, self.now, is_repeat=True)
        else:
            self._open_case(trouble)

    def _tell_of_servers(self) -> None:
        for server in self.sight.servers:
            if self.memory.note_answer(server.name, has_answered=not server.problem):
                which = f"{server.name} of {self.sight.app.name}"
                silent = f"I cannot look at {which}. That is neither an outage nor an all-clear. {server.problem}"
                words = silent if server.problem else f"I can look at {which} again."
                self.outlet.tell(self.session, self.channels[0], f"{which} {self.sight.ended_at}", words, self.now)

    def _outages(self) -> list[Case]:
        """The app's cases that hold an outage, or whose outage has recovered and is not resolved. The latest first."""
        is_outage = or_(col(Case.out_since).is_not(None), col(Ticket.state) == TicketState.RECOVERED)
        cases = select(Case).outerjoin(Ticket).where(col(Case.state).in_(_OPEN), is_outage)
        cases = cases.where(col(Case.origin).in_(self.channels)).order_by(col(Case.reported_at).desc())
        scope = self.sight.assessment.scope
        return [case for case in self.session.exec(cases) if case.assessment and case.assessment.scope == scope]

    def _has_seen_the_same(self, case: Case) -> bool:
        """Whether a look like this one has reached the case since its outage began."""
        wish = self.session.get(CaseLook, case.id)
        is_since = wish and wish.looked_at and case.out_since and wish.looked_at >= case.out_since
        return bool(wish and is_since and wish.showed == self.sight.state)

    def _open_case(self, about: str) -> str:
        sight, report = self.sight, as_report(self.sight)
        case_id = self.outlet.open_case(self.session, self.channels[0], f"{about} {report.key}", report, self.now)
        self.session.add(CaseLook(case_id=case_id, app=sight.app.name, looked_at=sight.ended_at, showed=sight.state))
        return case_id
