"""Listeners for mentions, direct messages and replies. They only save; the outbox does the rest."""

from dataclasses import dataclass, replace

from bot.slack import deletions, locked_out
from bot.slack.api import Identity, Json
from bot.slack.conversation import Conversation, Heard
from bot.slack.incoming import from_message, has_evidence
from bot.slack.looking import Lookout
from bot.slack.replies import understood
from bot.slack.tables import ChangedMessage
from bot.slack.threads import find_thread, hand_in, new_thread, thread_with_message
from bot.slack.watching import Watcher
from bot.store.database import Database
from bot.store.outbox import Task, enqueue

_FROM_PEOPLE = frozenset({None, "file_share", "thread_broadcast", "me_message"})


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
        if not (thread or is_mention or is_direct):
            return
        is_second_copy = is_mention and not is_direct and event["type"] != "app_mention"
        heard = Heard(understood(from_message(message, self.me)), channel, thread_ts, is_mention, is_second_copy)
        is_only_words = not (thread or has_evidence(heard.said))
        first_report = heard.as_first_report(self.lookout.config, is_only_words=is_only_words)
        with self.database.writing() as session:
            now = self.database.now()
            conversation = Conversation(session, self.lookout, heard, now)
            if thread and not (is_mention and heard.word == "help"):
                conversation.in_case(thread.case_id, is_known=bool(holder))
            elif not ((thread or is_only_words) and conversation.outside_a_case()):
                reads_thread = is_mention and bool(thread_ts) and is_only_words
                incoming = replace(first_report, reads_thread=reads_thread)
                thread = new_thread(channel, thread_ts or ts, incoming, now)
                if hand_in(session, self.me, thread, incoming, now):
                    self.lookout.look_for(session, thread, incoming, now)


def _content_of(event: Json) -> Json | None:
    if event.get("subtype") != "message_changed":
        return event
    message = {"ts": event.get("previous_message", {}).get("ts"), **event["message"]}
    # Unfurled links and reply counts also change a message.
    return message if "edited" in message else None
