"""Posts last week's report each Monday, in the channels that ask for it."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlmodel import col, select

from bot.cases.incidents import DAY_SECONDS, REPORT_DAYS, recent_incidents
from bot.logs import log
from bot.retry import RetryLater
from bot.settings.config import Config
from bot.slack.api import Identity, SlackApi, SlackRefused
from bot.slack.blocks import Message
from bot.slack.overview import draw_report
from bot.slack.posting import Place, Poster, post_in
from bot.slack.tables import Post
from bot.store.outbox import Work

_SLOT = "digest %Y-%m-%d"
_HOUR_UTC = 6
_LATEST = timedelta(hours=18)
"""A bot that was not running at that hour still posts until Monday is over."""


@dataclass(frozen=True)
class Digest:
    slack: SlackApi
    me: Identity
    config: Config

    def __call__(self, work: Work) -> None:
        channel = work.job.subject
        if not ((section := self.config.channels.get(channel)) and section.digest):
            return
        now = datetime.fromtimestamp(work.database.now(), UTC)
        due = (now - timedelta(days=now.weekday())).replace(hour=_HOUR_UTC, minute=0, second=0, microsecond=0)
        if due <= now < due + _LATEST and _is_wanted(work, channel, due):
            _show(Poster(self.slack, self.me, work), channel, due)
        raise RetryLater(((due if now < due else due + timedelta(weeks=1)) - now).total_seconds())


def redraw_digests(poster: Poster, channel: str, since: float) -> None:
    """Those that may name what a case, first reported then, has lost."""
    with poster.work.database.reading() as session:
        posted = select(Post.slot).where(
            Post.case_id == channel, col(Post.slot).startswith("digest "), col(Post.ts).is_not(None)
        )
        slots = session.exec(posted.where(Post.slot >= f"{datetime.fromtimestamp(since, UTC):{_SLOT}}")).all()
    for slot in slots:
        _show(poster, channel, datetime.strptime(slot, _SLOT).replace(hour=_HOUR_UTC, tzinfo=UTC))


def _is_wanted(work: Work, channel: str, due: datetime) -> bool:
    """An empty week gets no digest."""
    with work.database.reading() as session:
        if post_in(session, channel, f"{due:{_SLOT}}").ts:
            return False
        since = due.timestamp() - REPORT_DAYS * DAY_SECONDS
        return bool(recent_incidents(session, [channel], since, 1, due.timestamp()).total)


def _show(poster: Poster, channel: str, due: datetime) -> None:
    with poster.work.database.reading() as session:
        drawn = draw_report(session, [channel], REPORT_DAYS, due.timestamp(), "this channel")
    try:
        poster.show(channel, f"{due:{_SLOT}}", Place(channel), Message("Last week's queue incidents", drawn))
    except SlackRefused as refusal:
        log("slack_refused", logging.WARNING, code=refusal.code)
