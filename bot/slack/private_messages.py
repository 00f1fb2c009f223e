"""Words that only one person sees."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from sqlmodel import Session

from bot.slack import blocks
from bot.slack.api import SlackApi, SlackRefused
from bot.store.outbox import Task, Work, enqueue

HELP = """\
I tell a Laravel job timeout from a real queue outage, file one ticket for it, and follow it to its end.

• Mention me, or message me, with a screenshot, a log or pasted lines. I answer in the thread.
• /queue-triage opens a form. With text after it, I triage that text.
• "Triage this message", in any message's menu, reads an alert. A bare mention in a thread reads the thread.
• Ask me "is it down?", "how do I fix it?", "catch me up" or "has this happened before?".
• In an incident's thread: "hand over to @name", "escalate", or "snooze for a week".
• When it is over, press Resolve, or mention me with "fixed:" and what you did.
• /queue-triage status lists the open incidents, and /queue-triage report those of the last week.

In an app's own channel I look at the servers myself. Elsewhere, press Get the collector, and send its output.
A ticket needs QUEUE_WORK_OWNER. A dead pool also needs JOB_TIMEOUT, WORKER_TIMEOUT and SUPERVISOR_LAST_EXIT."""


@dataclass(frozen=True)
class Reader:
    """A person, and where they are looking. What is not known is empty."""

    member: str
    response_url: str = ""
    channel: str = ""
    thread_ts: str = ""


def tell(session: Session, key: str, reader: Reader, words: str, now: float) -> None:
    enqueue(session, Task.TELL, key, now, text=words, **asdict(reader))


def reader_of(work: Work) -> Reader:
    return Reader(**{name: value for name, value in work.job.details.items() if name in Reader.__annotations__})


def deliver(slack: SlackApi, work: Work) -> None:
    send(slack, reader_of(work), blocks.simple(work.job.details["text"]))


def send(slack: SlackApi, reader: Reader, message: blocks.Message) -> None:
    """A response URL answers in the channel, so a thread gets an ephemeral message. The last resort is a direct one."""
    arguments = message.arguments()
    if reader.channel:
        with suppress(SlackRefused):
            where = {"channel": reader.channel, "thread_ts": reader.thread_ts or None}
            slack.call("chat.postEphemeral", user=reader.member, **where, **arguments)
            return
    if reader.response_url:
        with suppress(SlackRefused):
            slack.respond(reader.response_url, arguments)
            return
    with suppress(SlackRefused):
        direct = direct_channel(slack, reader.member)
        slack.call("chat.postMessage", channel=direct, unfurl_links=False, unfurl_media=False, **arguments)


def direct_channel(slack: SlackApi, member: str) -> str:
    return str(slack.call("conversations.open", users=member)["channel"]["id"])
