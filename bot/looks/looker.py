"""Takes an app's looks, for the cases that wait and on its schedule.

An app has one job in the outbox, so however many people ask and processes run, one look is taken at a time. The look is
saved before it is judged, and the schedule's memory with what it led to, so a restart loses and repeats nothing.
"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlmodel import Session, col, delete

from bot.filing.wording import light_of
from bot.logs import log
from bot.looks.asking import give_to_waiting, stop_waiting, waiting_for
from bot.looks.news import News, Outlet
from bot.looks.schedule import Memory, Sight
from bot.looks.tables import CaseLook, Look
from bot.looks.taking import Server, take_look
from bot.retry import RetryLater
from bot.settings.config import App, Config
from bot.store.outbox import Task, Work, enqueue

_REUSE_SECONDS = 60
_CONFIRM_SECONDS = 60


def start_schedule(session: Session, config: Config, now: float) -> None:
    """The apps' first looks are spread over their interval, so that they do not all run at once ever after."""
    scheduled = [app for app in config.all_apps if app.look_seconds]
    for place, app in enumerate(scheduled):
        enqueue(session, Task.LOOK, app.name, now + (app.look_seconds or 0) * place / len(scheduled))


@dataclass(frozen=True)
class Looker:
    config: Config
    outlet: Outlet

    def __call__(self, work: Work) -> None:
        app = next((one for one in self.config.all_apps if one.name == work.job.subject and one.look), None)
        if not app:
            return _forget(work)
        look, waiting = _load(work, app)
        if look.results and (not look.light or _can_reuse(look, waiting, work.database.now())):
            self._hand_over(work, app, look)
        elif (due_at := _due_at(app, look, waiting)) is not None and due_at <= work.database.now():
            self._hand_over(work, app, _take(work, app, look))
        return _rest(work, app)

    def _hand_over(self, work: Work, app: App, look: Look) -> None:
        servers, memory = [Server(**result) for result in look.results], Memory(**look.memory)
        sight = Sight(app, servers, look.started_at, look.ended_at, self.config)
        assessment = sight.assessment
        may_be_news = bool(app.look_seconds and not look.light)
        channels = [one for one in app.channels if may_be_news and not self.outlet.is_shared(one)]
        if may_be_news and not channels:
            log("look_has_no_channel", logging.WARNING, app=app.name)
        with work.writing() as session:
            now = work.database.now()
            asked = give_to_waiting(session, self.config, sight, now)
            if channels:
                News(session, self.outlet, channels, sight, memory, now).spread(asked)
            saved = session.get_one(Look, app.name)
            saved.light, saved.memory = light_of(assessment).name, asdict(memory)
        log("looked", app=app.name, verdict=assessment.answer.verdict, is_whole=sight.is_whole)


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
    return now < look.ended_at + _REUSE_SECONDS and any(wish.looked_at != look.ended_at for wish in waiting)


def _due_at(app: App, look: Look, waiting: Sequence[CaseLook]) -> float | None:
    """A case that has had the latest look gets the next, when that one is a minute old."""
    times = [look.ended_at + _REUSE_SECONDS] if waiting else []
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
    if now < look.ended_at + _REUSE_SECONDS:
        raise RetryLater(look.ended_at + _REUSE_SECONDS - now)
    with work.writing() as session:
        if saved := session.get(Look, app.name):
            saved.results = []


def _forget(work: Work) -> None:
    """The app has left the settings."""
    with work.writing() as session:
        session.exec(delete(Look).where(col(Look.app) == work.job.subject))
        for wish in waiting_for(session, work.job.subject):
            stop_waiting(session, wish, work.database.now())
