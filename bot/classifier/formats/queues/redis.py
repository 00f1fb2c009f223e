"""Redis queues: `LLEN`, Horizon's "Current Workload" table, and its "Long Wait Detected" alert."""

import re

from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import LongWait, QueueCount
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import count, is_prompt
from bot.classifier.formats.table import Row, Table, reads_table
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import parse_duration
from bot.lazy_regex import regex

FORMAT = Format()

_DRIVER = "redis"
_CLIENT_ERRORS = ("(error) ", "NOAUTH", "WRONG", "Could not connect")
"""These are about the person's own client, which may lack the password or the address that the workers have."""
_ENDS_WITH_A_WAIT = regex(r"(?i)(?:second|minute|hour|day|month)s?[ |]*$")


@FORMAT.reads(
    r"(?i)(?<!\w)llen ['\"]?([\w.:{}-]{0,120}?)queues:([\w.{}-]{1,200}+)['\"]?$",
    "queues:",
    samples={
        "127.0.0.1:6379> LLEN shop_database_queues:default\n(integer) 12": QueueCount,
        "$ redis-cli llen queues:mail\n0": QueueCount,
    },
)
def list_length(line: Line, match: Match) -> Events:
    replies = (below for below in line.following(2) if not below.message.startswith("Warning: Using a password"))
    reply = next(replies, None)
    length = count(reply.message.strip().removeprefix("(integer) ")) if reply else None
    if reply and (length is not None or reply.message.startswith(_CLIENT_ERRORS)):
        reply.taken = True
        yield QueueCount(reply, match[2], driver=_DRIVER, ready=length, key_prefix=match[1])
    elif is_prompt(line):
        yield QueueCount(line, match[2], driver=_DRIVER)


@FORMAT.reads(
    r'^ *+(?:\d{1,6}\) )?+"?([\w.:{}-]{0,120}?)queues:([\w.{}-]{1,200}+)"?$',
    "queues:",
    samples={'1) "shop_database_queues:mail"': QueueCount},
)
def listed_key(line: Line, match: Match) -> Events:
    """From `KEYS` or `SCAN`. Redis deletes an empty list, so this queue holds jobs."""
    yield QueueCount(line, match[2], driver=_DRIVER, key_prefix=match[1])


@reads_table(
    FORMAT,
    {"queue", "jobs", "processes"},
    samples={
        "Queue\tJobs\tProcesses\tWait\ndefault\t1,204\t3\t5 minutes": QueueCount,
        "Queue Processes Jobs Wait\nmail 1 0 -": QueueCount,
    },
)
def workload(table: Table) -> Events:
    counts = table.read(_workload_row)
    # Under a row for several queues, each has one of its own with a dash for its processes.
    yield from (one for one in counts if not (isinstance(one, Remark) and one.sign is Sign.UNSETTLING))
    for below in table.header.following((counts[-1].line.index - table.header.index if counts else 0) + 2):
        if not below.taken and _ENDS_WITH_A_WAIT.search(below.message[-40:]):
            yield Remark(below, Sign.ILLEGIBLE)


def _workload_row(row: Row) -> Events:
    if not (re.search("[A-Za-z]", row("queue")) and row.cells.get("jobs") and row.cells.get("processes")):
        return
    if not row("processes"):
        yield Remark(row.line, Sign.UNSETTLING)
        return
    yield QueueCount(
        row.line,
        row("queue").replace(" ", ""),
        driver=_DRIVER,
        ready=count(re.sub(r"[,.'’\s]", "", row("jobs"))),
        workers=count(row("processes")),
        time_to_clear=_humanised(row("wait")),
    )


def _humanised(wait: str) -> float | None:
    """Seconds, from "A few seconds", "An hour" or "5 minutes"."""
    return parse_duration(re.sub(r"^an? (?:few )?", "1 ", wait.lower())) or None


@FORMAT.reads(
    r'The \\?"([^"\\]{1,200})\\?" queue on the \\?"([^"\\]{1,80})\\?" connection has a wait time of (\d{1,9})',
    " queue on the ",
    samples={'[Shop] The "default" queue on the "redis" connection has a wait time of 312 seconds.': LongWait},
)
def long_wait(line: Line, match: Match) -> Events:
    yield LongWait(line, match[1], match[2], int(match[3]))
    # A lower-case name at the start of the line has been taken for a container's label, so the text is searched.
    if app := re.search(r"\[([^\[\]]{1,60})\] The ", line.text[:400]):
        yield Setting(line, "app", app[1])
