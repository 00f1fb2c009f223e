"""Listeners for mentions, direct messages and replies. They only save; the outbox does the rest."""

from dataclasses import asdict, dataclass, replace

from sqlmodel import Session, col, select

from bot.cases.reports import Incoming, Order
from bot.cases.view import CaseView, load_view
from bot.filing.orders import says_reopen, says_resolved
from bot.filing.owners import owner_in_answer
from bot.filing.statement import Statement
from bot.slack import deletions, locked_out
from bot.slack.api import Identity, Json
from bot.slack.incoming import from_message, has_evidence, is_empty, without_chatter
from bot.slack.looking import Lookout
from bot.slack.private_messages import HELP, Reader, tell
from bot.slack.resolving import resolve_in_channel
from bot.slack.tables import ChangedMessage, Thread
from bot.slack.threads import find_thread, hand_in, new_thread, thread_with_message
from bot.slack.watching import Watcher
from bot.store.database import Database
from bot.store.outbox import Task, enqueue
from bot.values import Owner

_FROM_PEOPLE = frozenset({None, "file_share", "thread_broadcast", "me_message"})
_FOLLOW_UP_SECONDS = 3600
_WORDS_IN_A_GREETING = 4
_LISTS = {"status": Task.SHOW_STATUS, "report": Task.SHOW_REPORT}
_HOW_TO_RESOLVE = 'If this incident is over, press Resolve on its card, or mention me with "resolved".'
_NO_INCIDENT_HERE = "This thread has no incident of mine, so I resolved nothing. Say it in the incident's own thread."


@dataclass(frozen=True)
class _Heard:
    """A person's message, and how it came."""

    incoming: Incoming
    channel: str
    thread_ts: str | None
    """None unless it is a reply."""
    is_mention: bool
    is_direct: bool
    is_second_copy: bool
    """A mention in a channel arrives as both `message` and `app_mention`. What stores nothing answers only one."""

    @property
    def is_addressed(self) -> bool:
        return self.is_mention or self.is_direct


@dataclass(frozen=True)
class MessageListeners:
    database: Database
    me: Identity
    watcher: Watcher
    lookout: Lookout

    def on_message(self, event: Json) -> None:
        if deleted_ts := deletions.deleted_in(event):
            with self.database.writing() as session:
                deletions.erase_message(session, event["channel"], deleted_ts, self.database.now())
            return
        if not (message := _content_of(event)) or self.me.wrote(message):
            return
        is_mention = event["type"] == "app_mention" or f"<@{self.me.user}" in (message.get("text") or "")
        message = self.watcher.as_written(message)
        if message.get("bot_id"):
            self.watcher.on_alert(event["channel"], message, is_mention=is_mention)
        elif message.get("user") and message.get("subtype") in _FROM_PEOPLE:
            self._on_persons_message(event, message, is_mention=is_mention)

    def on_file_deleted(self, event: Json) -> None:
        with self.database.writing() as session:
            deletions.erase_file(session, event["file_id"], self.database.now())

    def on_member_joined(self, event: Json) -> None:
        if event.get("user") == self.me.user:
            with self.database.writing() as session:
                locked_out.wake(session, event["channel"], self.database.now())

    def on_home_opened(self, event: Json) -> None:
        if event.get("tab") == "home":
            with self.database.writing() as session:
                enqueue(session, Task.SHOW_HOME, event["user"], self.database.now())

    def _on_persons_message(self, event: Json, message: Json, *, is_mention: bool) -> None:
        channel, ts, is_direct = event["channel"], message["ts"], event.get("channel_type") == "im"
        thread_ts = message.get("thread_ts") if message.get("thread_ts") != ts else None
        if edited := message.get("edited"):
            with self.database.writing() as session:
                deletions.note_change(session, ChangedMessage(channel=channel, ts=ts, changed_at=float(edited["ts"])))
        with self.database.reading() as session:
            holder = thread_with_message(session, channel, ts)
            thread = holder or find_thread(session, channel, thread_ts or ts)
            view = load_view(session, thread.case_id) if thread else None
        if not (thread or is_mention or is_direct):
            return
        is_second_copy = not is_direct and event["type"] != "app_mention"
        heard = _Heard(from_message(message, self.me), channel, thread_ts, is_mention, is_direct, is_second_copy)
        if thread and view and not (is_mention and _word_of(heard.incoming) == "help"):
            self._in_a_case(heard, thread, view, is_known=bool(holder))
        else:
            self._outside_a_case(heard)

    def _in_a_case(self, heard: _Heard, thread: Thread, view: CaseView, *, is_known: bool) -> None:
        incoming, order = _as_answer(heard.incoming, view), _order_in(heard.incoming)
        if heard.is_addressed:
            incoming = replace(incoming, order=order, wants_reply=heard.is_mention)
        if heard.is_mention and heard.thread_ts:
            incoming = replace(incoming, reads_thread=is_empty(incoming))
        elif incoming.key != thread.anchor:
            incoming = without_chatter(incoming)
        is_worth_keeping = is_known or heard.is_mention or incoming.order or not is_empty(incoming)
        needs_hint = order is Order.RESOLVE and not (heard.is_addressed or view.has_ended)
        if not (is_worth_keeping or needs_hint):
            return
        with self.database.writing() as session:
            now = self.database.now()
            if is_worth_keeping:
                hand_in(session, self.me, thread, incoming, now)
            if needs_hint:
                reader = Reader(incoming.author, channel=heard.channel, thread_ts=thread.ts or "")
                tell(session, f"{heard.channel} {incoming.key}", reader, _HOW_TO_RESOLVE, now)

    def _outside_a_case(self, heard: _Heard) -> None:
        incoming = heard.incoming
        is_command = _is_command(incoming)
        # Any other message starts a case whatever it holds, and need not be scanned here.
        may_be_talk = heard.is_direct or bool(heard.thread_ts) or is_command
        is_only_words = may_be_talk and not has_evidence(incoming)
        with self.database.writing() as session:
            now = self.database.now()
            if is_only_words and is_command:
                self._run_command(session, heard)
                return
            if is_only_words and self._took_direct_answer(session, heard):
                return
            incoming = replace(incoming, reads_thread=heard.is_mention and bool(heard.thread_ts) and is_only_words)
            thread = new_thread(heard.channel, heard.thread_ts or incoming.key, incoming, now)
            if hand_in(session, self.me, thread, incoming, now):
                self.lookout.look_for(session, thread, incoming, now)

    def _run_command(self, session: Session, heard: _Heard) -> None:
        if heard.is_second_copy:
            return
        incoming, now = heard.incoming, self.database.now()
        word, key = _word_of(incoming), f"{heard.channel} {incoming.key}"
        is_resolve = _order_in(incoming) is Order.RESOLVE
        reader = Reader(incoming.author, "", "" if heard.is_direct else heard.channel, heard.thread_ts or "")
        if is_resolve and heard.thread_ts:
            tell(session, key, reader, _NO_INCIDENT_HERE, now)
        elif is_resolve:
            resolve_in_channel(session, self.me, heard.channel, incoming, reader, now)
        elif word == "help":
            tell(session, key, reader, HELP, now)
        else:
            enqueue(session, _LISTS[word], key, now, **asdict(reader))

    def _took_direct_answer(self, session: Session, heard: _Heard) -> bool:
        """In direct messages people greet the bot, and answer it outside the thread."""
        if not heard.is_direct or (heard.is_mention and heard.thread_ts):
            return False
        now, incoming = self.database.now(), heard.incoming
        latest = select(Thread).where(Thread.channel == heard.channel).order_by(col(Thread.started_at).desc())
        thread = session.exec(latest).first()
        view = load_view(session, thread.case_id) if thread else None
        if thread and view and view.updated_at > now - _FOLLOW_UP_SECONDS:
            incoming = _as_answer(incoming, view)
        else:
            thread = None
        if replace(incoming.statement, claims_dead_pool=None, reports_trouble=None, spoken_environment=None):
            if thread:
                hand_in(session, self.me, thread, without_chatter(incoming), now)
            return bool(thread)
        if incoming.statement or len(incoming.text.split()) > _WORDS_IN_A_GREETING:
            return False
        if not thread or heard.is_mention or "help" in incoming.text.lower():
            tell(session, f"{heard.channel} {incoming.key}", Reader(incoming.author), HELP, now)
        return True


def _content_of(event: Json) -> Json | None:
    if event.get("subtype") != "message_changed":
        return event
    message = {"ts": event.get("previous_message", {}).get("ts"), **event["message"]}
    # Unfurled links and reply counts also change a message.
    return message if "edited" in message else None


def _word_of(incoming: Incoming) -> str:
    return incoming.text.strip(" ?.!").lower()


def _is_command(incoming: Incoming) -> bool:
    return _word_of(incoming) in {"help", *_LISTS} or _order_in(incoming) is Order.RESOLVE


def _order_in(incoming: Incoming) -> Order | None:
    if says_reopen(incoming.text):
        return Order.REOPEN
    return Order.RESOLVE if says_resolved(incoming.text) and not incoming.statement.claims_dead_pool else None


def _as_answer(incoming: Incoming, view: CaseView) -> Incoming:
    """Once the bot has asked who owns it, "me" or a lone name is an answer."""
    was_asked = view.assessment and "owner" in view.assessment.decision.missing and not view.has_ended
    is_needed = (
        was_asked and view.assessment and (view.assessment.decision.kind or view.assessment.said.claims_dead_pool)
    )
    if not is_needed or incoming.statement:
        return incoming
    named = owner_in_answer(incoming.text, Owner.in_slack(incoming.author))
    return replace(incoming.with_text(""), statement=Statement(owner=named)) if named else incoming
