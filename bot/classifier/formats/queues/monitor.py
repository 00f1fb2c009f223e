"""`queue:monitor` as a table (Laravel 8), a list (9 and later) or JSON; `queue:pause`, `queue:clear` and `about`."""

import re
from itertools import takewhile

from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import Paused, QueueCleared, QueueCount
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import count, is_prompt, json_fields
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import parse_duration
from bot.lazy_regex import regex

FORMAT = Format()

_CONNECTION = r"[\w.-]{1,80}+"
_QUEUE = r"[^\s|]{1,200}+"
_DETAIL = regex(r" *+(Pending jobs|Delayed jobs|Reserved jobs|Oldest pending job)[ .]++(.{1,60})$")
_LONGEST_JSON = 100_000
_MISUSE = regex(r'"queue:monitor" is not defined|Not enough arguments|Could not open input file|option does not')


@FORMAT.reads(
    r"artisan queue:monitor(?: --\S{1,40}){0,3} ['\"]?(\w[\w:,.{}-]{0,1000})",
    "queue:monitor",
    is_code=True,
    samples={"$ php artisan queue:monitor redis:default,redis:mail": QueueCount},
)
def command(line: Line, match: Match) -> Events:
    """Each queue that was asked for starts with no count, so an error or a cropped paste is not an empty queue."""
    if not is_prompt(line):
        return
    for below in line.following(2):
        # A mistyped command says nothing about the workers.
        below.taken = below.taken or bool(_MISUSE.search(below.message))
    for name in filter(None, match[1].split(",")):
        connection, _, queue = name.rpartition(":")
        yield QueueCount(line, queue, connection or None)


@FORMAT.reads(
    rf"^ *+(?:\[(?P<connection>{_CONNECTION})\] ?)?(?P<queue>{_QUEUE})[ .…]++"
    r"\[(?P<size>[^\]]{0,15})\](?: ?(?:OK|ALERT)\b|(?<=\d\])$)",
    *("] OK", "] ALERT", "]OK", "]ALERT", ". [", "… ["),
    samples={
        "  [redis] default ........ [0] OK": QueueCount,
        "[redis] default ........ [1200] ALERT  <- this one": QueueCount,
        "  [redis] default ……… [1200]": QueueCount,
        "  [database] mail ... [3] OK\n  Pending jobs ... 2\n  Oldest pending job ... 1 minute ago": QueueCount,
    },
)
def listed_queue(line: Line, match: Match) -> Events:
    # At the very start of a line, `[redis] ` has been taken for a container's label.
    connection = match["connection"] or (line.origin if f"[{line.origin}] " in line.text else None)
    if not connection:
        return
    rows = takewhile(bool, (_DETAIL.match(below.message) for below in line.following(4)))
    details = {row[1]: row[2] for row in rows if row}
    yield QueueCount(
        line,
        match["queue"].rstrip("."),
        connection,
        ready=count(details.get("Pending jobs")),
        size=count(match["size"]),
        reserved=count(details.get("Reserved jobs")),
        oldest=_age(details.get("Oldest pending job", "")),
    )


def _age(text: str) -> float | None:
    """The age is printed in the application's language. Only English is read."""
    return parse_duration(text) if re.fullmatch(r"\d{1,4} [a-z]{3,7} ago", text) else None


@FORMAT.reads(
    rf"^ *+\| *+({_CONNECTION}) *+\| *+({_QUEUE}) *+\| *+([^\s|]{{0,15}}+) *+\| *+(?:OK|ALERT)\b",
    " OK",
    "ALERT",
    samples={"| database   | default | 12   | OK     |": QueueCount},
)
def table_row(line: Line, match: Match) -> Events:
    yield QueueCount(line, match[2], match[1], size=count(match[3]))


@FORMAT.reads(
    r'^ *+\[?\{?(?="connection": ?")',
    '"connection"',
    samples={
        '[{"connection":"redis","queue":"a","size":0,"status":"OK"},'
        '{"connection":"redis","queue":"b","size":7,"pending":5,"reserved":2,"status":"OK"}]': QueueCount,
        '[\n  {\n    "connection": "redis",\n    "queue": "a",\n    "size": 0,\n    "status": "OK"\n  }\n]': QueueCount,
    },
)
def json_entry(line: Line, match: Match) -> Events:
    """The array, which may arrive whole, cut at each `},{`, or spread over lines by `jq`."""
    text = line.message[match.end() :][:_LONGEST_JSON]
    for below in line.following(8):
        if '"status"' in text:
            break
        text += below.message[:300]
    for entry in text.split("},{"):
        fields = dict(json_fields(entry))
        if fields.keys() >= {"connection", "queue", "size"} and fields.get("status") in ("OK", "ALERT"):
            ready, size, reserved = (count(fields.get(key)) for key in ("pending", "size", "reserved"))
            yield QueueCount(line, fields["queue"], fields["connection"], ready=ready, size=size, reserved=reserved)


@FORMAT.reads(
    rf"Job processing on queue \[({_CONNECTION}):([^\s\]]{{1,200}})\] has been (paused|resumed)",
    "Job processing on queue",
    samples={"   INFO  Job processing on queue [database:default] has been paused.": Paused},
)
def pause(line: Line, match: Match) -> Events:
    yield Paused(line, match[2], match[3] == "paused", match[1])


@FORMAT.reads(
    r"Cleared [1-9]\d{0,11} jobs? from the \[([^\s\]]{1,200})\] queue",
    "Cleared ",
    samples={"   INFO  Cleared 900 jobs from the [default] queue.": QueueCleared},
)
def cleared(line: Line, match: Match) -> Events:
    yield QueueCleared(line, match[1])


@FORMAT.reads(
    r"^ *+(Application Name|Environment|Maintenance Mode) \.{3,}+ (\S.{0,60})$",
    "Application Name ..",
    "Environment ..",
    "Maintenance Mode ..",
    samples={"  Maintenance Mode ........ ENABLED": Paused, "  Environment ........ production": Setting},
)
def about(line: Line, match: Match) -> Events:
    if match[1] == "Maintenance Mode":
        yield Paused(line, None, match[2] != "OFF")
    else:
        yield Setting(line, "environment" if match[1] == "Environment" else "app", match[2])
