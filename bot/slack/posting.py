"""Posts a message once, and edits it in place from then on."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlmodel import Session, select

from bot.logs import log
from bot.retry import RetryLater
from bot.slack import blocks
from bot.slack.api import Identity, Json, SlackApi, SlackRefused, SlackUnavailable
from bot.slack.blocks import Message
from bot.slack.tables import Post
from bot.store.outbox import Work

_CANNOT_EDIT = frozenset({"message_not_found", "cant_update_message", "edit_window_closed"})
_LAYOUT_REFUSED = frozenset({"invalid_blocks", "msg_blocks_too_long", "msg_too_long"})
_CLOCK_SKEW_SECONDS = 300


@dataclass(frozen=True)
class Place:
    channel: str
    thread_ts: str | None = None


def post_in(session: Session, case_id: str, slot: str) -> Post:
    """The saved post, or a new one."""
    saved = session.exec(select(Post).where(Post.case_id == case_id, Post.slot == slot)).first()
    return saved or Post(case_id=case_id, slot=slot)


@dataclass(frozen=True)
class Poster:
    slack: SlackApi
    me: Identity
    work: Work

    def show(self, case_id: str, slot: str, place: Place, message: Message, *, replaces_deleted: bool = False) -> str:
        """Returns the message's ts."""
        with self.work.database.reading() as session:
            post = post_in(session, case_id, slot)
        try:
            return self._show(post, place, message, replaces_deleted)
        except SlackRefused as refusal:
            if refusal.code not in _LAYOUT_REFUSED:
                raise
            # Slack does not document all its limits, and an old card must not stay up.
            log("slack_refused", logging.WARNING, case=case_id, code=refusal.code)
            return self._show(post, place, blocks.simple(message.summary, message.mention), replaces_deleted)

    def own_messages_since(self, place: Place, sent_at: float) -> list[Json]:
        method = "conversations.replies" if place.thread_ts else "conversations.history"
        since = {"oldest": f"{sent_at - _CLOCK_SKEW_SECONDS:.6f}", "include_all_metadata": True}
        try:
            recent = self.slack.pages(method, "messages", channel=place.channel, ts=place.thread_ts, **since)
            return [message for message in recent if self.me.wrote(message)]
        except SlackRefused:
            # A reply too many is better than none.
            return []

    def save(self, post: Post, **values: object) -> None:
        with self.work.writing() as session:
            saved = session.merge(post.sqlmodel_update(values))
        post.id = saved.id

    @contextmanager
    def sending(self, post: Post) -> Iterator[None]:
        """The post stays marked as sent, and is looked for before the next try, unless Slack surely did not take it."""
        self.save(post, ts=None, sent_at=self.work.database.now())
        try:
            yield
        except SlackUnavailable:
            raise
        except (RetryLater, SlackRefused):
            self.save(post, sent_at=None)
            raise

    def _show(self, post: Post, place: Place, message: Message, replaces_deleted: bool) -> str:
        arguments = message.arguments()
        digest = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()
        if post.ts and post.digest == digest:
            return post.ts
        ts = post.ts or self._find(post, place)
        if not ts or (not self._edit(place, ts, arguments) and replaces_deleted):
            ts = self._post(post, place, arguments)
        self.save(post, ts=ts, digest=digest, sent_at=None)
        return ts

    def _edit(self, place: Place, ts: str, arguments: Json) -> bool:
        try:
            self.slack.call("chat.update", channel=place.channel, ts=ts, parse="none", **arguments)
        except SlackRefused as refusal:
            if refusal.code in _CANNOT_EDIT:
                return False
            raise
        return True

    def _post(self, post: Post, place: Place, arguments: Json) -> str:
        where = {"channel": place.channel, "thread_ts": place.thread_ts, "unfurl_links": False, "unfurl_media": False}
        with self.sending(post):
            return str(self.slack.call("chat.postMessage", metadata=_metadata(post), **where, **arguments)["ts"])

    def _find(self, post: Post, place: Place) -> str | None:
        recent = self.own_messages_since(place, post.sent_at) if post.sent_at else []
        return next((message["ts"] for message in recent if message.get("metadata") == _metadata(post)), None)


def _metadata(post: Post) -> Json:
    return {"event_type": "queue_triage_post", "event_payload": {"case": post.case_id, "slot": post.slot}}
