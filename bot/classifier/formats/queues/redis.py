"""Redis queues: `LLEN`, Horizon's "Current Workload" table, and its "Long Wait Detected" alert."""

import re
from collections.abc import Sequence

from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import LongWait, QueueCount
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import cells, count, is_prompt, is_rule
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import parse_duration
from bot.lazy_regex import regex

FORMAT = Format()

_DRIVER = "redis"
_CLIENT_ERRORS = ("(error) ", "NOAUTH", "WRONG", "Could not connect")
"""These are about the person's own client, which may lack the password or the address that the workers have."""
_WORKLOAD_ROWS = 200
_WORKLOAD_COLUMNS = 4
_COLUMN = r"[ |\t]++(?:Jobs|Processes|Wait)"
_NAMES = r"[\w.{}-]{1,200}+(?:, ?[\w.{}-]{1,200}+){0,40}+"
_NUMBER = r"[\d?]{1,3}(?:[,.'’\s][\d?]{3}){1,4}|[\d?]{1,15}|[-–]"
"""The dashboard groups thousands as the browser's language does."""
_SPACED_ROW = regex(rf"\s*+({_NAMES})\s++({_NUMBER})\s++({_NUMBER})\s++(\S.{{0,40}})$")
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


@FORMAT.reads(
    rf"^[ |\t]*+Queue(?:{_COLUMN}){{3}}[ |]*+$",
    "Processes",
    samples={
        "Queue\tJobs\tProcesses\tWait\ndefault\t1,204\t3\t5 minutes": QueueCount,
        "Queue Processes Jobs Wait\nmail 1 0 -": QueueCount,
    },
)
def workload(line: Line, match: Match) -> Events:
    headings = re.findall(r"\w+", line.message)
    text = ""
    for below in line.following(_WORKLOAD_ROWS):
        if is_rule(below):
            continue
        # Copied from a browser, a queue's name may stand on a line of its own.
        text = f"{text}\t{below.message[:2000].strip()}" if text else below.message[:2000]
        if re.fullmatch(_NAMES, text.strip()):
            continue
        row, text = dict(zip(headings, _workload_cells(text), strict=False)), ""
        if not all(re.fullmatch(_NUMBER, row.get(column, "")) for column in ("Jobs", "Processes")):
            if not _ENDS_WITH_A_WAIT.search(below.message[-40:]):
                return
            yield Remark(below, Sign.ILLEGIBLE)
        # Under a row for several queues, each has one of its own with a dash for its processes.
        elif row["Processes"] not in "-–":
            yield QueueCount(
                below,
                row["Queue"].replace(" ", ""),
                driver=_DRIVER,
                ready=count(re.sub(r"[,.'’\s]", "", row["Jobs"])),
                workers=count(row["Processes"]),
                time_to_clear=_humanised(row.get("Wait", "")),
            )
        below.taken = True


def _workload_cells(text: str) -> Sequence[str]:
    divided = cells(text)
    spaced = _SPACED_ROW.match(text) if len(divided) != _WORKLOAD_COLUMNS or not re.search(r"\t|  |\|", text) else None
    return spaced.groups() if spaced else divided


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
