"""The thread that each case lives in."""

from sqlmodel import Session, col, select

from bot.cases.reports import Incoming, Origin, cases_with_report, submit
from bot.slack.api import Identity
from bot.slack.tables import ChangedMessage, Thread


def new_thread(channel: str, ts: str | None, incoming: Incoming, now: float) -> Thread:
    """It has no case until something is handed in."""
    anchor, is_direct = ts or incoming.key, channel.startswith("D")
    return Thread(
        case_id="",
        channel=channel,
        anchor=anchor,
        ts=ts,
        started_by=incoming.author,
        started_at=now,
        is_direct=is_direct,
    )


def find_thread(session: Session, channel: str, anchor: str) -> Thread | None:
    is_that_one = (col(Thread.anchor) == anchor) | (col(Thread.ts) == anchor)
    return session.exec(select(Thread).where(Thread.channel == channel, is_that_one)).first()


def thread_with_message(session: Session, channel: str, ts: str) -> Thread | None:
    """An alert, or an answer in a direct message, may belong to a thread that it is not in."""
    return next((session.get(Thread, case_id) for case_id in cases_with_report(session, channel, ts)), None)


def origin_of(thread: Thread, me: Identity) -> Origin:
    link = me.link(thread.channel, thread.ts)
    return Origin(thread.channel, thread.anchor, link, thread.is_direct, is_alert=bool(thread.alert_key))


def hand_in(session: Session, me: Identity, thread: Thread, incoming: Incoming, now: float) -> bool:
    """Whether the report held anything new. A version that has since been edited or deleted is dropped."""
    changed = session.get(ChangedMessage, (thread.channel, incoming.key))
    if changed and (changed.is_deleted or incoming.edited_at < changed.changed_at):
        return False
    known = (
        session.get(Thread, thread.case_id) if thread.case_id else find_thread(session, thread.channel, thread.anchor)
    )
    receipt = submit(session, origin_of(known or thread, me), incoming, now)
    if not known:
        thread.case_id = receipt.case_id
        session.add(thread)
    return receipt.is_news
