"""Takes an app's looks, for the cases that wait and on its schedule.

An app has one job in the outbox, so however many people ask and processes run, one look is taken at a time. The look is
saved before it is judged, and the schedule's memory with what it led to, so a restart loses and repeats nothing.
"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

from sqlmodel import Session, col, delete, or_, select

from bot.cases.news import Announcer
from bot.cases.reports import Incoming
from bot.filing.evidence import Piece
from bot.filing.repeats import incident_of
from bot.filing.scope import Scope
from bot.filing.statement import Statement
from bot.filing.triage import triage
from bot.filing.wording import light_of
from bot.logs import log
from bot.looks.asking import as_report, give_look, stop_waiting, waiting_for
from bot.looks.schedule import WELL, Memory, Sight, digest
from bot.looks.tables import CaseLook, Look
from bot.looks.taking import Server, take_look
from bot.retry import RetryLater
from bot.settings.config import App, Config
from bot.store.outbox import Task, Work, enqueue
from bot.store.tables import Case, CaseState, NewsKind, Ticket, TicketState

REUSE_SECONDS = 60
_CONFIRM_SECONDS = 60
_ONE_CARD_SECONDS = 3600
_OPEN = (CaseState.NEW, CaseState.WAITING, CaseState.ON_TICKET)


class Outlet(Protocol):
    """Where people hear of what a look has found."""

    def is_shared(self, channel: str) -> bool:
        """Whether another organisation reads the channel. It may be slow."""

    def open_case(self, session: Session, channel: str, key: str, report: Incoming, now: float) -> str:
        """Returns the new case's id."""

    def tell(self, session: Session, channel: str, key: str, words: str, now: float) -> None: ...


def start_schedule(session: Session, config: Config, now: float) -> None:
    """The apps' first looks are spread over their interval, so that they do not all run at once ever after."""
    scheduled = [app for app in config.all_apps if app.look_seconds]
    for place, app in enumerate(scheduled):
        enqueue(session, Task.LOOK, app.name, now + (app.look_seconds or 0) * place / len(scheduled))


def judge_look(app: App, servers: Sequence[Server], config: Config) -> Sight:
    pieces = [Piece(server.name, None if server.problem else server.text) for server in servers]
    assessment = triage(pieces, [Statement(app=app.app, environment=app.environment)], config)
    return Sight(assessment, is_whole=not any(server.problem for server in servers))


@dataclass(frozen=True)
class Looker:
    config: Config
    outlet: Outlet

    def __call__(self, work: Work) -> None:
        app = next((one for one in self.config.all_apps if one.name == work.job.subject and one.look), None)
        if not app:
            return _forget(work)
        look, waiting = _load(work, app)
        if look.results and not look.light:
            self._hand_over(work, app, look)
        elif _can_reuse(look, waiting, work.database.now()):
            self._reuse(work, app, look)
        elif (due_at := _due_at(app, look, waiting)) is not None and due_at <= work.database.now():
            self._hand_over(work, app, _take(work, app, look))
        return _rest(work, app)

    def _reuse(self, work: Work, app: App, look: Look) -> None:
        sight = judge_look(app, look.servers, self.config)
        with work.writing() as session:
            _give_to_waiting(session, self.config, app, look, sight, work.database.now())

    def _hand_over(self, work: Work, app: App, look: Look) -> None:
        sight, memory = judge_look(app, look.servers, self.config), Memory(**look.memory)
        channels = [one for one in app.channels if not self.outlet.is_shared(one)] if app.look_seconds else []
        if app.look_seconds and not channels:
            log("look_has_no_channel", logging.WARNING, app=app.name)
        with work.writing() as session:
            now = work.database.now()
            asked = _give_to_waiting(session, self.config, app, look, sight, now)
            if channels:
                _News(session, self.outlet, app, channels, look, sight, memory, now).spread(asked)
            saved = session.get_one(Look, app.name)
            saved.light, saved.memory = light_of(sight.assessment).name, asdict(memory)
        answer = sight.assessment.answer
        log("looked", app=app.name, verdict=answer.verdict, pool=answer.pool, is_whole=sight.is_whole)


def _load(work: Work, app: App) -> tuple[Look, Sequence[CaseLook]]:
    with work.database.reading() as session:
        return session.get(Look, app.name) or Look(app=app.name), waiting_for(session, app.name)


def _take(work: Work, app: App, look: Look) -> Look:
    look.started_at = work.database.now()
    look.results = [asdict(server) for server in take_look(app)]
    look.ended_at, look.light = work.database.now(), None
    with work.writing() as session:
        session.merge(look)
    return look


def _can_reuse(look: Look, waiting: Sequence[CaseLook], now: float) -> bool:
    is_fresh = bool(look.results) and now < look.ended_at + REUSE_SECONDS
    return is_fresh and any(wish.looked_at != look.ended_at for wish in waiting)


def _due_at(app: App, look: Look, waiting: Sequence[CaseLook]) -> float | None:
    """A case that has had the latest look gets the next, when that one is a minute old."""
    times = [look.ended_at + REUSE_SECONDS] if waiting else []
    if every := app.look_seconds:
        is_confirming = Memory(**look.memory).awaits_confirmation
        times.append(look.started_at + (min(every, _CONFIRM_SECONDS) if is_confirming else every))
    return min(times, default=None)


def _rest(work: Work, app: App) -> None:
    look, waiting = _load(work, app)
    now = work.database.now()
    if (due_at := _due_at(app, look, waiting)) is not None:
        raise RetryLater(max(0, due_at - now))
    # No later look will take this one's place, so its text goes once it is too old to reuse.
    if now < look.ended_at + REUSE_SECONDS:
        raise RetryLater(look.ended_at + REUSE_SECONDS - now)
    with work.writing() as session:
        if saved := session.get(Look, app.name):
            saved.results = []


def _forget(work: Work) -> None:
    """The app has left the settings."""
    with work.writing() as session:
        session.exec(delete(Look).where(col(Look.app) == work.job.subject))
        for wish in waiting_for(session, work.job.subject):
            stop_waiting(session, wish, work.database.now())


def _give_to_waiting(session: Session, config: Config, app: App, look: Look, sight: Sight, now: float) -> list[str]:
    waiting = [wish for wish in waiting_for(session, app.name) if wish.looked_at != look.ended_at]
    for wish in waiting:
        case = session.get_one(Case, wish.case_id)
        give_look(session, case, app, look, now).showed = sight.state
        # Whoever asked may have no access to the servers, and nothing else would call anyone in.
        owner = config.defaults_for(case.origin, None, app.app, app.environment).person
        if owner and owner.slack_id and not (sight.is_whole or sight.trouble):
            words = f"I could not look at every server of {app.name}, so someone with access must."
            Announcer(session, now).say(case, NewsKind.SENTENCE, words, slot="look failed", member=owner.slack_id)
    return [wish.case_id for wish in waiting]


@dataclass(frozen=True)
class _News:
    """Tells people what the schedule finds in one look."""

    session: Session
    outlet: Outlet
    app: App
    channels: Sequence[str]
    look: Look
    sight: Sight
    memory: Memory
    now: float

    def spread(self, asked: Sequence[str]) -> None:
        """`asked` are the cases that have just been given this look, so what it shows needs no other case."""
        memory, sight = self.memory, self.sight
        self._tell_of_servers()
        told_in = self.session.get(Case, memory.told_in) if memory.told_in else None
        if told_in and told_in.state.has_ended and (told_in.ended_at or 0) < self.look.started_at:
            # Resolving an outage does not end it.
            memory.told = "" if sight.state != WELL else memory.told
            memory.told_in = None
        is_confirmed = memory.confirms(sight)
        if sight.trouble and (asked or is_confirmed):
            memory.told, memory.told_in = sight.trouble, asked[0] if asked else self._tell_of_trouble()
        if sight.state == WELL:
            for case in self._outages():
                if case.out_since is not None and self._showed(case) != WELL:
                    self._give(case)
        # A case would file the unconfirmed outage too, so new findings wait for the next look.
        if not memory.awaits_confirmation:
            is_new = memory.count_findings(sight, self.now)
            if is_new and not (asked or is_confirmed) and sight.state in {WELL, ""}:
                self._tell_of_finding()

    def _tell_of_trouble(self) -> str:
        case = next(iter(self._outages()), None) if self.sight.state != WELL else None
        if case and self._showed(case) != self.sight.state:
            self._give(case)
        return case.id if case else self._open_case(self.sight.trouble)

    def _tell_of_finding(self) -> None:
        """Repeats of one incident get one card an hour, as alerts do."""
        incident = digest(self.app.name, incident_of(self.sight.assessment).key)
        recent = select(Case).where(Case.origin == self.channels[0], col(Case.key).startswith(incident))
        recent = recent.where(Case.reported_at > self.now - _ONE_CARD_SECONDS, col(Case.state).in_(_OPEN))
        if case := self.session.exec(recent).first():
            self._give(case, is_repeat=True)
        else:
            self._open_case(incident)

    def _tell_of_servers(self) -> None:
        for server in self.look.servers:
            if self.memory.note_answer(server.name, has_answered=not server.problem):
                which = f"{server.name} of {self.app.name}"
                silent = f"I cannot look at {which}. That is neither an outage nor an all-clear. {server.problem}"
                words = silent if server.problem else f"I can look at {which} again."
                self.outlet.tell(self.session, self.channels[0], f"{which} {self.look.ended_at}", words, self.now)

    def _outages(self) -> list[Case]:
        """The app's cases that hold an outage, or whose outage has recovered and is not resolved. The latest first."""
        is_outage = or_(col(Case.out_since).is_not(None), col(Ticket.state) == TicketState.RECOVERED)
        cases = select(Case).outerjoin(Ticket).where(col(Case.state).in_(_OPEN), is_outage)
        cases = cases.where(col(Case.origin).in_(self.channels)).order_by(col(Case.reported_at).desc())
        scope = Scope(self.app.app, self.app.environment)
        return [case for case in self.session.exec(cases) if case.assessment and case.assessment.scope == scope]

    def _showed(self, case: Case) -> str:
        wish = self.session.get(CaseLook, case.id)
        return wish.showed if wish else ""

    def _give(self, case: Case, *, is_repeat: bool = False) -> None:
        give_look(self.session, case, self.app, self.look, self.now, is_repeat=is_repeat).showed = self.sight.state

    def _open_case(self, about: str) -> str:
        report = as_report(self.app, self.look, self.now)
        case_id = self.outlet.open_case(self.session, self.channels[0], f"{about} {report.key}", report, self.now)
        state = self.sight.state
        self.session.add(CaseLook(case_id=case_id, app=self.app.name, looked_at=self.look.ended_at, showed=state))
        return case_id
