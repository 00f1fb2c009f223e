"""Counts that a person takes in Tinker: `Queue::size()`, `DB::table('jobs')->count()` and `Redis::llen()`."""

import re

from bot.classifier.events.queues import EveryQueueCounted, QueueCount
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()

_NAME = r"\\?['\"]([\w.{}-]{1,200})\\?['\"]"
_END = r"[;'\" ]{0,4}$"


def _reply(line: Line) -> int | None:
    """Tinker puts `=` or `=>` before a value. `--execute` prints what is echoed."""
    found = next((re.fullmatch(r"(?:=>? )?([0-9]{1,15})", below.message) for below in line.following(1)), None)
    return int(found[1]) if found else None


@FORMAT.reads(
    rf"Queue::(?:connection\({_NAME}\)->)?size\((?:{_NAME})?\){_END}",
    "Queue::",
    samples={"> Queue::size('mail')\n= 12": QueueCount, ">>> Queue::connection('redis')->size();\n=> 0": QueueCount},
)
def queue_size(line: Line, match: Match) -> Events:
    if (size := _reply(line)) is not None:
        yield QueueCount(line, match[2] or "default", match[1], size=size)


@FORMAT.reads(
    rf"DB::table\(\\?['\"]jobs\\?['\"]\)->(?:where\(\\?['\"]queue\\?['\"], ?{_NAME}\)->)?count\(\){_END}",
    "DB::table",
    samples={"> DB::table('jobs')->count()\n= 12": QueueCount},
)
def table_count(line: Line, match: Match) -> Events:
    size = _reply(line)
    if size == 0 and not match[1]:
        yield EveryQueueCounted(line, driver="database")
    elif size is not None:
        yield QueueCount(line, match[1], driver="database", size=size)


@FORMAT.reads(
    rf"Redis::(?:connection\([^)]{{0,80}}\)->)?l[lL]en\(\\?['\"]queues:([\w.{{}}-]{{1,200}})\\?['\"]\){_END}",
    "Redis::",
    samples={"> Redis::llen('queues:mail')\n= 12": QueueCount},
)
def list_length(line: Line, match: Match) -> Events:
    if (ready := _reply(line)) is not None:
        yield QueueCount(line, match[1], driver="redis", ready=ready)
