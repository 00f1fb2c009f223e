"""When the bot cannot post in a channel. The person is told, and the case waits for an invitation or moves to a DM."""

from contextlib import suppress

from sqlmodel import Session, col, select

from bot.cases.evidence import read_again
from bot.cases.reports import relocate
from bot.cases.view import CaseView
from bot.filing import wording
from bot.retry import RetryLater
from bot.slack.api import Identity, SlackApi, SlackRefused
from bot.slack.posting import post_in
from bot.slack.private_messages import Reader, direct_channel, tell
from bot.slack.tables import Post, Thread
from bot.slack.threads import origin_of
from bot.store.outbox import Task, Work, enqueue

_NOT_INVITED = frozenset({"not_in_channel", "channel_not_found"})
_CLOSED_TO_BOTS = ("is_archived", "is_inactive", "restricted_action")
_THREAD_IS_GONE = ("cannot_reply_to_message", "thread_not_found")
_LEFT_BEHIND = "left in "
_WAIT_FOR_INVITATION_SECONDS = 3600
_HOW_TO_INVITE = (
    "I am not in that channel, so I cannot answer there or open its files. Type /invite @queue-triage in it, and I "
    "will post at once. I have kept what you sent. If nobody invites me within an hour, I will answer in a direct "
    "message."
)


def handle(work: Work, slack: SlackApi, me: Identity, thread: Thread, view: CaseView, refusal: SlackRefused) -> None:
    code, now = refusal.code, work.database.now()
    if code not in _NOT_INVITED and not code.startswith(_CLOSED_TO_BOTS + _THREAD_IS_GONE):
        raise refusal
    # Nobody waits for news of a report that they deleted, or of an incident that is over.
    if view.has_ended or view.is_alert or (code in _THREAD_IS_GONE and (view.erasures or not view.assessment)):
        return None
    if code not in _NOT_INVITED or thread.is_direct or now - view.updated_at > _WAIT_FOR_INVITATION_SECONDS:
        return _move_to_direct_message(work, slack, me, thread, code)
    with work.writing() as session:
        if not thread.is_locked_out:
            session.get_one(Thread, view.id).is_locked_out = True
            enqueue(session, Task.SHOW_CASE, view.id, now, view.id)
        _tell_once(session, thread, "invitation", _HOW_TO_INVITE, now)
        if view.assessment and not view.reading:
            filing = view.ticket.sentence if view.ticket else wording.explain(view.assessment)
            _tell_once(session, thread, "answer", f"{wording.lead_sentences(view.assessment)} {filing}", now)
    raise RetryLater


def wake(session: Session, channel: str, now: float) -> None:
    for case_id in session.exec(
        select(Thread.case_id).where(Thread.channel == channel, col(Thread.is_locked_out))
    ).all():
        enqueue(session, Task.SHOW_CASE, case_id, now, case_id)


def let_in(session: Session, thread: Thread, now: float) -> None:
    """Files that Slack withheld from a bot outside the channel get another try."""
    if thread.is_locked_out:
        read_again(session, thread.case_id, now)
    thread.is_locked_out, thread.response_url = False, None


def delete_left_behind(slack: SlackApi, work: Work, case_id: str) -> None:
    """What the bot posted before the case moved is no longer kept up to date, and may show what was taken back."""
    with work.database.reading() as session:
        posts = session.exec(select(Post).where(Post.case_id == case_id, col(Post.slot).startswith(_LEFT_BEHIND))).all()
    for post in posts:
        with suppress(SlackRefused):
            slack.call("chat.delete", channel=post.slot.removeprefix(_LEFT_BEHIND).split()[0], ts=post.ts)


def _tell_once(session: Session, thread: Thread, what: str, words: str, now: float) -> None:
    post = post_in(session, thread.case_id, f"aside {what}")
    if post.id is None:
        session.add(post)
        tell(session, f"{thread.case_id} {what}", Reader(thread.started_by, thread.response_url or ""), words, now)


def _move_to_direct_message(work: Work, slack: SlackApi, me: Identity, thread: Thread, code: str) -> None:
    try:
        direct = direct_channel(slack, thread.started_by)
    except SlackRefused:
        return
    if direct == thread.channel:
        return
    with work.writing() as session:
        now = work.database.now()
        words = f"I cannot post there ({code}), so I am answering in our direct messages. I have kept what you sent."
        _tell_once(session, thread, "moved", words, now)
        moved = session.get_one(Thread, thread.case_id)
        moved.channel, moved.anchor, moved.ts = direct, moved.case_id, None
        moved.is_direct, moved.is_locked_out = True, False
        in_the_thread = select(Post).where(Post.case_id == moved.case_id, ~col(Post.slot).startswith("direct "))
        for post in session.exec(in_the_thread).all():
            if post.ts:
                session.add(Post(case_id=post.case_id, slot=f"{_LEFT_BEHIND}{thread.channel} {post.slot}", ts=post.ts))
            post.ts = post.digest = post.sent_at = None
        relocate(session, moved.case_id, origin_of(moved, me), now)
