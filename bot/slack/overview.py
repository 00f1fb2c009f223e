"""Lists of incidents: `/queue-triage status`, the Home tab, `/queue-triage report` and Monday's digest."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlmodel import Session, col, select

from bot.cases.incidents import DAY_SECONDS, REPORT_DAYS, IncidentRow, open_incidents, recent_incidents
from bot.cases.view import TicketState
from bot.classifier.answer import Pool
from bot.classifier.text.line import shorten
from bot.filing.wording import Light
from bot.looks.lights import lights_of
from bot.settings.config import Config
from bot.slack import blocks
from bot.slack.api import Identity, Json, SlackApi, SlackRefused
from bot.slack.blocks import Message, emoji, paragraph, rich, small, text
from bot.slack.card import LIGHTS, light
from bot.slack.card_text import waits_for
from bot.slack.private_messages import HELP, reader_of, send
from bot.slack.tables import Thread
from bot.store.marks import Mark, write_mark
from bot.store.outbox import Task, Work, enqueue

_HAS_HOME = "home "
_STATUS_DAYS = 14
_MOST_ROWS = 15
_LONGEST_NAME = 150
_LONGEST_LINE = 250
_OUT = {Pool.DOWN: Light.DOWN, Pool.DEGRADED: Light.TROUBLE}

_Draw = Callable[[Session, list[str]], list[Json]]


@dataclass(frozen=True)
class Overview:
    slack: SlackApi
    me: Identity
    config: Config

    def show_status(self, work: Work) -> None:
        reader = reader_of(work)
        send(self.slack, reader, Message("Open queue incidents", self._status(work, reader.member)))

    def show_home(self, work: Work) -> None:
        with work.writing() as session:
            write_mark(session, f"{_HAS_HOME}{work.job.subject}", "")
        drawn = [*self._status(work, work.job.subject), {"type": "divider"}, *blocks.simple(HELP).blocks]
        self.slack.call("views.publish", user_id=work.job.subject, view={"type": "home", "blocks": drawn})

    def redraw_homes(self, work: Work) -> None:
        """Slack keeps each person's Home as it was last drawn, with any text that has been taken back since."""
        with work.writing() as session:
            for name in session.exec(select(Mark.name).where(col(Mark.name).startswith(_HAS_HOME))).all():
                enqueue(session, Task.SHOW_HOME, name.removeprefix(_HAS_HOME), work.database.now())

    def show_report(self, work: Work) -> None:
        reader, days, now = reader_of(work), int(work.job.details.get("days", REPORT_DAYS)), work.database.now()
        drawn = self._for(
            work, reader.member, lambda session, seen: draw_report(session, seen, days, now, "your channels")
        )
        send(self.slack, reader, Message("Queue incidents", drawn))

    def _status(self, work: Work, member: str) -> list[Json]:
        def draw(session: Session, seen: list[str]) -> list[Json]:
            apps = [app for app in self.config.all_apps if app.look and not set(app.channels).isdisjoint(seen)]
            now = work.database.now()
            return [*_draw_apps(lights_of(session, apps, now)), *_draw_status(session, seen, now)]

        return self._for(work, member, draw)

    def _for(self, work: Work, member: str, draw: _Draw) -> list[Json]:
        """Everyone sees only their own channels' cases."""
        try:
            listed = self.slack.pages(
                "users.conversations", "channels", user=member, types="public_channel,private_channel,mpim"
            )
            channels = [one["id"] for one in listed]
        except SlackRefused as refusal:
            return [small(f"Slack will not tell me which channels you are in ({refusal.code}), so I show no cases.")]
        direct = select(Thread.channel).where(Thread.started_by == member, col(Thread.is_direct)).distinct()
        with work.database.reading() as session:
            return draw(session, [*channels, *session.exec(direct)])


def draw_report(session: Session, channels: list[str], days: int, now: float, where: str) -> list[Json]:
    found = recent_incidents(session, channels, now - days * DAY_SECONDS, _MOST_ROWS, until=now)
    heading = _heading(f"Incidents of the last {days} days in {where}", found.total)
    return [heading, *(_row(row, [], row.history()) for row in found.rows)]


def _draw_apps(lights: list[tuple[Light, str]]) -> list[Json]:
    rows = [paragraph(emoji(LIGHTS[one]), text(f" {line}")) for one, line in lights[:_MOST_ROWS]]
    more = [small(f"{len(lights) - _MOST_ROWS} more apps stand no worse.")] if len(lights) > _MOST_ROWS else []
    return [rich(*rows), *more] if rows else []


def _draw_status(session: Session, channels: list[str], now: float) -> list[Json]:
    found = open_incidents(session, channels, now - _STATUS_DAYS * DAY_SECONDS, _MOST_ROWS)
    rows = (_row(row, [emoji(_light(row)), text(" ")], _state(row)) for row in found.rows)
    return [_heading("Open incidents in your channels", found.total), *rows]


def _heading(title: str, total: int) -> Json:
    return small(f"{title}: {total}." + (f" These are the first {_MOST_ROWS}." if total > _MOST_ROWS else ""))


def _row(row: IncidentRow, mark: list[Json], line: str) -> Json:
    name = shorten(row.what, _LONGEST_NAME)
    ticket = [text(" "), blocks.link(row.ticket_url, "Open the ticket")] if row.ticket_url else []
    title = blocks.link(row.thread_url, name) if row.thread_url else text(name)
    return rich(paragraph(*mark, title, text(f"\n{shorten(line, _LONGEST_LINE)}"), *ticket))


def _light(row: IncidentRow) -> str:
    if row.pool in _OUT:
        return LIGHTS[_OUT[row.pool]]
    return light(row.latest) if row.latest else LIGHTS[Light.UNKNOWN]


def _state(row: IncidentRow) -> str:
    wait = waits_for(row.latest) if row.latest else None
    sentences = [
        f"Waits for {wait}." if wait else "",
        "Recovered, and waits for Resolve." if row.state == TicketState.RECOVERED else "",
        f"Ticket {row.ticket}." if row.ticket else "",
        f"Owner: {row.owner}." if row.owner else "",
        f"{row.count} reports." if row.count > 1 else "",
    ]
    return " ".join(filter(None, sentences))
