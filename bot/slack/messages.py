"""Listeners for mentions, direct messages and replies. They only save; the outbox does the rest."""

from dataclasses import asdict, dataclass, replace

from sqlmodel import Session, col, select

from bot.cases.reports import Incoming, Order
from bot.cases.view import CaseView, load_view
from bot.escalation.orders import Wish, give
from bot.filing.clauses import clauses
from bot.filing.questions import Question
from bot.filing.statement import Statement
from bot.slack import deletions, locked_out
from bot.slack.api import Identity, Json
from bot.slack.in_channel import incident_asked_about, only_incident, resolve_in_channel
from bot.slack.incoming import from_message, has_evidence, is_empty, without_chatter
from bot.slack.looking import Lookout
from bot.slack.private_messages import HELP, Reader, tell
from bot.slack.replies import ANSWERED, WISHES, as_answer, ask, order_in, with_question
from bot.slack.tables import ChangedMessage, Thread
from bot.slack.threads import find_thread, hand_in, new_thread, thread_with_message
from bot.slack.watching import Watcher
from bot.store.database import Database
from bot.store.outbox import Task, enqueue

_FROM_PEOPLE = frozenset({None, "file_share", "thread_broadcast", "me_message"})
_FOLLOW_UP_SECONDS = 3600
_WORDS_IN_A_GREETING = 4
_LISTS = {"status": Task.SHOW_STATUS, "report": Task.SHOW_REPORT}
_HOW_TO_RESOLVE = 'If this incident is over, press Resolve on its card, or mention me with "resolved".'
_WITH_NO_INCIDENT = {Question.THANKS: "You are welcome.", Question.CATCH_UP: "No incident is open in this channel."}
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

    @property
    def key(self) -> str:
        return f"{self.channel} {self.incoming.key}"

    @property
    def reader(self) -> Reader:
        return Reader(self.incoming.author, "", "" if self.is_direct else self.channel, self.thread_ts or "")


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
        incoming = from_message(message, self.me)
        heard = _Heard(with_question(incoming), channel, thread_ts, is_mention, is_direct, is_second_copy)
        if thread and view and not (is_mention and _word_of(incoming) == "help"):
            self._in_a_case(heard, thread, view, is_known=bool(holder))
        else:
            self._outside_a_case(heard)

    def _in_a_case(self, heard: _Heard, thread: Thread, view: CaseView, *, is_known: bool) -> None:
        incoming, said = _as_reply(heard, thread, view), heard.incoming
        wish = (
            WISHES.get(said.question or Question.UNCLEAR)
            if heard.is_addressed or said.question is Question.ON_IT
            else None
        )
        is_worth_keeping = (
            is_known or incoming.wants_reply or incoming.order or incoming.question or not is_empty(incoming)
        )
        # An owner who hands it on has not taken it up.
        hands_over = said.statement.owner and said.statement.owner.slack_id != said.author
        with self.database.writing() as session:
            now = self.database.now()
            if is_worth_keeping:
                ask(session, self.lookout, thread, incoming, now)
            if wish or (heard.thread_ts and not (said.edited_at or hands_over)):
                give(session, view.id, wish or Wish.REPLY, said.author, said.team, said.key, now, said.text)
            if order_in(said) is Order.RESOLVE and not (heard.is_addressed or view.has_ended):
                tell(session, heard.key, heard.reader, _HOW_TO_RESOLVE, now)

    def _outside_a_case(self, heard: _Heard) -> None:
        incoming = heard.incoming
        is_command = _is_command(incoming)
        # Any other message starts a case whatever it holds, and need not be scanned here.
        may_be_talk = (
            heard.is_direct or bool(heard.thread_ts) or is_command or incoming.question or incoming.statement.owner
        )
        is_only_words = bool(may_be_talk) and not has_evidence(incoming)
        with self.database.writing() as session:
            now = self.database.now()
            if is_only_words and is_command:
                self._run_command(session, heard)
                return
            if is_only_words and (self._took_direct_answer(session, heard) or self._took_question(session, heard)):
                return
            reads_thread = heard.is_mention and bool(heard.thread_ts) and is_only_words
            question = incoming.question if incoming.question in ANSWERED else None
            incoming = replace(incoming, reads_thread=reads_thread, question=question)
            thread = new_thread(heard.channel, heard.thread_ts or incoming.key, incoming, now)
            if hand_in(session, self.me, thread, incoming, now):
                self.lookout.look_for(session, thread, incoming, now)

    def _took_question(self, session: Session, heard: _Heard) -> bool:
        """A question about the channel's open incident starts no second case, and is answered where it was asked."""
        said, now = heard.incoming, self.database.now()
        question, is_bare = said.question, len(list(clauses(said.text))) <= 1
        # In another thread, "it" is whatever that thread is about.
        thread = thread_with_message(session, heard.channel, heard.thread_ts) if heard.thread_ts else None
        if heard.thread_ts and not thread:
            return False
        hands_over = said.statement.owner and not said.text.strip()
        if is_bare and (question in WISHES or hands_over):
            return self._pass_on_order(session, heard)
        if question and not thread and (view := incident_asked_about(session, self.lookout, heard.channel, said)):
            thread = session.get_one(Thread, view.id)
        if question and thread and question not in WISHES and not said.statement.claims_dead_pool:
            asked = replace(said.with_text(""), statement=Statement(), reply_to=heard.thread_ts or said.key)
            ask(session, self.lookout, thread, asked, now)
            return True
        if is_bare and question in _WITH_NO_INCIDENT and not heard.is_second_copy:
            tell(session, heard.key, heard.reader, _WITH_NO_INCIDENT[question], now)
        return is_bare and question in _WITH_NO_INCIDENT

    def _pass_on_order(self, session: Session, heard: _Heard) -> bool:
        said, now = heard.incoming, self.database.now()
        view, words = only_incident(session, heard.channel)
        if view and said.question in WISHES:
            give(session, view.id, WISHES[said.question], said.author, said.team, said.key, now, said.text)
        elif view:
            hand_in(session, self.me, session.get_one(Thread, view.id), replace(said, wants_reply=True), now)
        if not heard.is_second_copy:
            tell(session, heard.key, heard.reader, words, now)
        return True

    def _run_command(self, session: Session, heard: _Heard) -> None:
        if heard.is_second_copy:
            return
        incoming, now = heard.incoming, self.database.now()
        word, key, reader = _word_of(incoming), heard.key, heard.reader
        is_resolve = order_in(incoming) is Order.RESOLVE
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
            incoming = as_answer(incoming, view)
        else:
            thread = None
        is_follow_up = incoming.wants_reply or (incoming.question and not incoming.statement.claims_dead_pool)
        if thread and is_follow_up and incoming.question not in WISHES:
            ask(session, self.lookout, thread, replace(incoming, reply_to=incoming.key), now)
            return True
        if replace(incoming.statement, claims_dead_pool=None, reports_trouble=None, spoken_environment=None):
            if thread:
                hand_in(session, self.me, thread, without_chatter(incoming), now)
            return bool(thread)
        if incoming.statement or incoming.question or len(incoming.text.split()) > _WORDS_IN_A_GREETING:
            return False
        if not thread or heard.is_mention or "help" in incoming.text.lower():
            tell(session, heard.key, Reader(incoming.author), HELP, now)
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
    return _word_of(incoming) in {"help", *_LISTS} or order_in(incoming) is Order.RESOLVE


def _as_reply(heard: _Heard, thread: Thread, view: CaseView) -> Incoming:
    """What of a message in a case's thread goes to the case. People also talk to each other there."""
    incoming = as_answer(heard.incoming, view)
    is_heard = heard.is_addressed or incoming.question is Question.CANNOT_RUN
    if incoming.question in WISHES:
        return replace(without_chatter(incoming), question=None)
    if not is_heard:
        incoming = replace(incoming, question=None)
    if heard.is_addressed:
        incoming = replace(incoming, order=order_in(heard.incoming))
    if not (heard.is_mention and heard.thread_ts):
        return incoming if incoming.key == thread.anchor or incoming.wants_reply else without_chatter(incoming)
    is_understood = (
        incoming.statement or incoming.order or incoming.question or is_empty(incoming) or incoming.wants_reply
    )
    if not (is_understood or has_evidence(incoming)):
        incoming = replace(incoming, question=Question.UNCLEAR)
    return replace(
        incoming, reads_thread=is_empty(incoming), wants_reply=bool(incoming.statement or not incoming.question)
    )
