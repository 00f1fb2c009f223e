"""Slack's part in a look: what starts one, what a card says of it, and where the schedule's news goes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import slack_bolt
from sqlmodel import Session

from bot.cases.reports import Incoming
from bot.cases.view import CaseView
from bot.filing.scope import Scope
from bot.filing.statement import Statement
from bot.filing.times import moment
from bot.logs import log
from bot.looks.asking import ask_for_look
from bot.looks.lights import still_seen_at
from bot.looks.tables import CaseLook
from bot.settings.config import App, Config
from bot.slack import blocks
from bot.slack.api import Identity, Json, SlackApi, SlackRefused
from bot.slack.blocks import paragraph, rich, small, text
from bot.slack.channels import Channels
from bot.slack.posting import Place, Poster
from bot.slack.tables import Thread
from bot.slack.threads import find_thread, hand_in, new_thread
from bot.store.database import Database
from bot.store.outbox import Task, Work, enqueue

_LOOK_AGAIN = "LOOK_AGAIN"
_CHOOSE_APP = "CHOOSE_APP"
_MOST_BUTTONS = 25
_MOST_PLACES = 5
_LONGEST_LABEL = 75


@dataclass(frozen=True)
class Lookout:
    database: Database
    me: Identity
    config: Config

    def can_look(self, channel: str) -> bool:
        return any(app.look for app in self.config.apps_in(channel))

    def look_for(self, session: Session, thread: Thread, incoming: Incoming, now: float) -> bool:
        """For a report that has just been handed in. False where no app that has a `look` lists the channel."""
        saved = find_thread(session, thread.channel, thread.anchor) if self.can_look(thread.channel) else None
        if saved:
            ask_for_look(session, saved.case_id, now, wants_reply=incoming.wants_reply)
        return bool(saved)

    def listen(self, bolt: slack_bolt.App) -> None:
        bolt.action(re.compile(f"{_LOOK_AGAIN}|{_CHOOSE_APP}"))(self.on_button)

    def on_button(self, ack: slack_bolt.Ack, body: Json) -> None:
        action, user, channel = body["actions"][0], body["user"], body["channel"]["id"]
        chosen = next((app for app in self.config.apps_in(channel) if _action_for(app) == action["action_id"]), None)
        statement = Statement(app=chosen.app, environment=chosen.environment) if chosen else Statement()
        with self.database.writing() as session:
            thread, now = session.get(Thread, action["block_id"].removeprefix("look ")), self.database.now()
            if thread and thread.channel == channel:
                press = Incoming(body["trigger_id"], user["id"], now, statement, user.get("team_id"))
                if hand_in(session, self.me, thread, press, now):
                    self.look_for(session, thread, replace(press, wants_reply=not chosen), now)
        ack()


@dataclass(frozen=True)
class Looking:
    """What a card says of looks."""

    blocks: Sequence[Json] = ()
    is_under_way: bool = False
    replaces_collector: bool = False
    sentence: str = ""
    unchanged_at: float = 0
    """When the schedule last saw the trouble that the case shows."""


NOT_LOOKING = Looking()


def looking_of(session: Session, config: Config, thread: Thread, view: CaseView) -> Looking:
    if view.has_ended or not config.apps:
        return NOT_LOOKING
    scope = view.assessment.scope if view.assessment else Scope()
    apps = config.apps_in(thread.channel, scope.app, scope.environment)
    wish = session.get(CaseLook, view.id) or CaseLook(case_id=view.id)
    if wish.is_waiting:
        sentence = f"Looking at {wish.app or (apps[0].name if len(apps) == 1 else 'the servers')}…"
        unchanged_at = still_seen_at(session, apps[0].name, wish.showed) if apps else 0
        return Looking([rich(paragraph(blocks.emoji("mag"), text(f" {sentence}")))], True, True, sentence, unchanged_at)
    if len(apps) > 1:
        choices = {_action_for(app): app.name for app in apps[:_MOST_BUTTONS]}
        question = rich(paragraph(text("Which app is this about?", bold=True)))
        can_look = all(app.look for app in apps) and not wish.is_refused
        return Looking([question, _buttons(view, choices)], replaces_collector=can_look)
    if not (apps and apps[0].look) or wish.is_refused:
        return Looking(_where_to_ask(config, thread.channel, scope, is_shared=wish.is_refused))
    looked = [small(f"I looked at {apps[0].name} at {moment(wish.looked_at)}.")] if wish.looked_at else []
    # After a failed look, running the collector by hand is still the way on.
    return Looking([*looked, _buttons(view, {_LOOK_AGAIN: "Look again"})], replaces_collector=not view.unreadable)


def _where_to_ask(config: Config, channel: str, scope: Scope, *, is_shared: bool) -> list[Json]:
    apps = [app for app in config.apps_matching(scope.app, scope.environment) if app.look]
    places = list(dict.fromkeys(one for app in apps for one in app.channels[:2] if one != channel))[:_MOST_PLACES]
    links = [part for one in places for part in (text(" "), {"type": "channel", "channel_id": one})]
    why = "I do not look at servers from a channel that another organisation reads. " if is_shared else ""
    where = "To have me look at the servers myself, ask in" if places else ""
    return [rich(paragraph(text(f"{why}{where}".strip()), *links))] if why or where else []


def _action_for(app: App) -> str:
    return f"{_CHOOSE_APP} {app.name}"


def _buttons(view: CaseView, labels: dict[str, str]) -> Json:
    buttons = [
        {"type": "button", "action_id": action, "text": blocks.plain(label[:_LONGEST_LABEL])}
        for action, label in labels.items()
    ]
    return {"type": "actions", "block_id": f"look {view.id}", "elements": buttons}


@dataclass(frozen=True)
class SlackOutlet:
    slack: SlackApi
    me: Identity
    channels: Channels

    def is_shared(self, channel: str) -> bool:
        return self.channels.is_shared(channel)

    def open_case(self, session: Session, channel: str, key: str, report: Incoming, now: float) -> str:
        thread = new_thread(channel, None, report, now)
        thread.anchor = thread.alert_key = key
        hand_in(session, self.me, thread, report, now)
        return thread.case_id

    def tell(self, session: Session, channel: str, key: str, words: str, now: float) -> None:
        enqueue(session, Task.TELL_OF_SERVER, key, now, channel=channel, text=words)

    def post(self, work: Work) -> None:
        channel, message = work.job.details["channel"], blocks.simple(work.job.details["text"])
        try:
            Poster(self.slack, self.me, work).show(channel, work.job.subject, Place(channel), message)
        except SlackRefused as refusal:
            log("slack_refused", logging.WARNING, code=refusal.code)
