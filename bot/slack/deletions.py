"""Deleting a message is what people do after pasting a secret."""

from sqlmodel import Session, col, delete

from bot.cases.erasing import erase_file as erase_file
from bot.cases.erasing import erase_report
from bot.cases.reports import cases_with_report
from bot.slack.api import Json
from bot.slack.tables import ChangedMessage
from bot.slack.threads import find_thread

# Slack gives up on a delivery within a day.
_REMEMBER_SECONDS = 2 * 24 * 3600


def deleted_in(event: Json) -> str | None:
    """The ts of the message that the event deletes. One that has replies turns into a tombstone."""
    if event.get("subtype") == "message_deleted":
        return str(event["deleted_ts"])
    is_tombstone = event.get("subtype") == "message_changed" and event["message"].get("subtype") == "tombstone"
    return str(event["message"]["ts"]) if is_tombstone else None


def note_change(session: Session, change: ChangedMessage) -> None:
    known = session.get(ChangedMessage, (change.channel, change.ts))
    if not known or change.is_deleted or (not known.is_deleted and change.changed_at > known.changed_at):
        session.merge(change)
    session.exec(delete(ChangedMessage).where(col(ChangedMessage.changed_at) < change.changed_at - _REMEMBER_SECONDS))


def erase_message(session: Session, channel: str, ts: str, now: float) -> None:
    note_change(session, ChangedMessage(channel=channel, ts=ts, changed_at=now, is_deleted=True))
    for case_id in cases_with_report(session, channel, ts):
        erase_report(session, case_id, ts, now)
    # A command or form leaves no message of the person's. The bot's root message stands for it.
    if (thread := find_thread(session, channel, ts)) and thread.anchor != ts:
        erase_report(session, thread.case_id, thread.anchor, now)
