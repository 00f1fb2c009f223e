"""Other bots' alerts: in a watched channel, or with a mention anywhere."""

import hashlib
import re
from dataclasses import replace

from sqlmodel import Session, col, select

from bot.cases.reports import Incoming
from bot.cases.view import CaseState, CaseView, TicketState, load_view
from bot.classifier.text.line import shorten
from bot.filing.assessment import Assessment
from bot.filing.evidence import Piece
from bot.filing.repeats import trouble_of
from bot.filing.triage import Background, triage
from bot.intake import clean_text
from bot.settings.config import Config
from bot.slack.alerts import is_queue_alert, may_be_about_a_queue, read_alert
from bot.slack.api import Identity, Json, SlackApi
from bot.slack.channels import Channels
from bot.slack.incoming import from_message
from bot.slack.looking import Lookout
from bot.slack.people import People
from bot.slack.tables import Thread
from bot.slack.threads import find_thread, hand_in, new_thread, thread_with_message
from bot.store.database import Database
from bot.store.marks import read_mark, write_mark
from bot.values import Owner

_ONE_CARD_SECONDS = 3600
# Enough to show that every job fails. Alerts that go on saying the same are only counted.
_TIMES_TO_READ = 20
_LONGEST_WORDS = 500
_UNKNOWN_TEAM = "unknown"
# Times, counts and ids, which differ between two alerts that say the same. The 01 of worker_01 is none of them.
_FIGURES = re.compile(r"\b[\da-f]*\d[\da-f]*(?:-[\da-f]+)*\b|(?<!\w)\d[\w.:+-]*")


class Watcher:
    def __init__(self, database: Database, me: Identity, config: Config, slack: SlackApi) -> None:
        self._database = database
        self._me = me
        self._config = config
        self._people = People(slack, me, allow_external=True)
        self._channels = Channels(slack)
        self._lookout = Lookout(database, me, config)

    def as_written(self, message: Json) -> Json:
        """A person's post through an app carries the app's `bot_id`, and is still that person's."""
        author = message.get("bot_id") and message.get("user") and self._people.look_up(Owner.in_slack(message["user"]))
        # Where Slack will not say who it is, the id stands in for the name.
        if author and author.name != author.slack_id:
            return {name: value for name, value in message.items() if name != "bot_id"}
        return message

    def on_alert(self, channel: str, message: Json, *, is_mention: bool) -> None:
        section = self._config.channels.get(channel)
        if not (is_mention or (section and section.watch)):
            return
        alert = read_alert(message)
        with self._database.reading() as session:
            is_known = bool(thread_with_message(session, channel, message["ts"]))
        # Tools redraw their old alerts, as when someone resolves one.
        if not (is_mention or is_known or ("edited" not in message and may_be_about_a_queue(alert))):
            return
        if alert.is_no_alert and not is_mention:
            return
        words = shorten(" ".join(clean_text(alert.monitor_says).split()), _LONGEST_WORDS)
        incoming = replace(from_message(message, self._me), words=words)
        alone = triage([Piece("alert", incoming.text)], [incoming.statement], self._config, Background(channel))
        if is_mention or is_known or is_queue_alert(alert, alone.answer):
            incoming = replace(incoming, team=incoming.team or self._team_of(channel, message))
            with self._database.writing() as session:
                self._hand_in(session, channel, message.get("thread_ts") or incoming.key, incoming, alone)

    def _team_of(self, channel: str, message: Json) -> str | None:
        """In a shared channel, a webhook that names no workspace may be the other organisation's."""
        named: str | None = message.get("source_team") or message.get("bot_profile", {}).get("team_id")
        return named or (_UNKNOWN_TEAM if not message.get("user") and self._channels.is_shared(channel) else None)

    def _hand_in(self, session: Session, channel: str, root: str, incoming: Incoming, alone: Assessment) -> None:
        now, key = self._database.now(), _alert_key(channel, incoming, alone)
        if thread := thread_with_message(session, channel, incoming.key):
            hand_in(session, self._me, thread, incoming, now)
            return
        times_said = 0
        thread = find_thread(session, channel, root)
        if not thread and (storm := _storm(session, key, now)):
            thread, view = storm
            times_said = _count(session, view, incoming, alone)
            # What a file shows is not known yet, so it must be read and not just counted.
            is_said_enough = times_said >= _TIMES_TO_READ and not incoming.files
            incoming = replace(incoming, is_repeat=not incoming.files, is_only_counted=is_said_enough)
        if not thread:
            thread = new_thread(channel, root, incoming, now)
            thread.alert_key = key
        if hand_in(session, self._me, thread, incoming, now) and not times_said:
            self._lookout.look_for(session, thread, incoming, now)


def _alert_key(channel: str, incoming: Incoming, alone: Assessment) -> str:
    trouble = trouble_of(alone)
    # Alerts that call for no ticket share one card, whichever jobs they name.
    about = trouble.key if alone.decision.kind else trouble.cause
    return _digest(channel, about, alone.scope, incoming.team, _FIGURES.sub("", incoming.words))


def _storm(session: Session, key: str, now: float) -> tuple[Thread, CaseView] | None:
    """An alert after a recovery or an end is news, and gets a card of its own."""
    recent = select(Thread).where(Thread.alert_key == key, Thread.started_at > now - _ONE_CARD_SECONDS)
    if not (thread := session.exec(recent.order_by(col(Thread.started_at).desc())).first()):
        return None
    view = load_view(session, thread.case_id)
    is_over = view.has_ended or (view.ticket and view.ticket.state is TicketState.RECOVERED)
    return None if is_over else (thread, view)


def _count(session: Session, view: CaseView, incoming: Incoming, alone: Assessment) -> int:
    """How often the storm has said this, this time included. After a withdrawal, the count starts again."""
    answer = alone.answer
    cited = sorted({_FIGURES.sub("", one.text) for one in [*answer.evidence, *answer.unread]})
    gist = _digest(answer.verdict, answer.pool, answer.job, cited, view.state is CaseState.WITHDRAWN)
    name = f"alerts {view.id} {gist}"
    times = int(read_mark(session, name) or 0) + 1
    if times <= _TIMES_TO_READ:
        write_mark(session, name, str(times))
    return times


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()
