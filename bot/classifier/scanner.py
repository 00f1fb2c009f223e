"""Offers a text's lines to the formats.

Logs are large and mostly of three kinds, so the text is taken in stretches, and three kinds have a shortcut. Plain
worker rows are matched in bulk. Entries of laravel.log that hold no pattern's anchor are skipped. Supervisor's own
lines have nothing to peel or rejoin. What is left takes the long way through `text/`. If that is thousands of lines,
only those go that stand near a line which some pattern matches.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cache, lru_cache
from itertools import compress, count, repeat, takewhile
from operator import add, gt, itemgetter
from typing import Any, NamedTuple

from bot.classifier.all_formats import FORMATS
from bot.classifier.events.application import WRITER, Row
from bot.classifier.events.event import Event
from bot.classifier.events.processes import Status
from bot.classifier.formats.pattern import Pattern
from bot.classifier.formats.transcript import unparsed_rows
from bot.classifier.formats.worker_output import PLAIN_ROWS, STEPS
from bot.classifier.text.anchors import AnchorCache, Anchors, shape_of, shapes_of
from bot.classifier.text.line import Line, Source
from bot.classifier.text.passage import split
from bot.classifier.text.prefixes import Prefixes
from bot.classifier.text.stamps import find_stamp
from bot.classifier.text.wrapping import MOST_PIECES
from bot.lazy_regex import regex

_LEVEL = r'(?:[\w-]++\.[A-Z]++: |\{"message":")'
_ENTRY_MESSAGE = regex(_LEVEL)
_HEAD = r'(?:\[2[\d :T.+-]{18,31}+\] [\w-]++\.[A-Z]++: |\{"message":")'
_BELOW_ERROR = regex(rb"\[[^\]]++\] [\w-]++\.(?:DEBUG|INFO|NOTICE|WARNING): ")
_HEAD_STARTS = ("[2", '{"m')
_HEAD_SHAPES = tuple(map(shape_of, _HEAD_STARTS))
_FRAME = r'(?:(?:#\d|\[stacktrace|\[previous|"\}).*+)?\n'
_APP_LOG = regex(rf"(?:{_HEAD}.*+\n(?:{_FRAME})*+){{1,2000}}+")
_COMPOSE = r"(?P<origin>[A-Za-z][\w.-]{0,120}+) {1,60}+\| "
_BULK_ROW = (
    r' *+[\d-]{10} [\d:]{8} \w++\\.*+(?<=NING|DONE)\n|\[[\d: -]{19}\](?:\[[\w-]*+\])? Process|\{"level":"info","id"'
)
_OTHER = regex(rf".*+\n(?:(?!{_HEAD}|(?:{_COMPOSE})?(?:{_BULK_ROW})).*+\n){{0,5000}}+")
_SUPERVISOR_STAMP = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} [A-Z]{4} "
# A line is whole if the next one has a stamp too, and it is too short to hold several records.
_SUPERVISOR_LOG = regex(rf"(?:{_SUPERVISOR_STAMP}[ -~]{{1,200}}+\n(?={_SUPERVISOR_STAMP})){{100,5000}}+")
_ROW_FIELDS = ("minute", "second", "job", "id", "took", "step", "text", "origin")
_ROW_BATCH = 16_000
"""Characters of worker output that are matched at once."""
_MOSTLY_UNRELATED_FROM = 500
_NEIGHBOURS = 60
_HIDES_ITS_MESSAGE = regex(r'\r|\[\d[\d;]{0,19}+m|\{ ?"(?:log"|[_A-Z])|\[\{"|#\d++ ')
"""Records on one line, colours, a JSON envelope or a trace. Only the long way finds the message in these."""
_SECONDS = {f"{second:02}": second for second in range(100)}


class Reading(NamedTuple):
    """What a pattern made of a line. There may be no event, if it only left a note for the lines below."""

    line: Line
    events: list[Event]
    first: int
    last: int
    """The numbers of the first and the last line that it may depend on: its trace, wrapped rest and neighbours."""


class Entry(NamedTuple):
    """An entry of laravel.log with its trace."""

    number: int
    text: str
    shape: bytes | None
    """None if no pattern knows its wording, so that only its frames can matter."""


class _Worth(IntEnum):
    """Why a line of laravel.log is worth reading."""

    NOTHING = auto()
    IF_LATEST = auto()
    FOR_ITS_FRAMES = auto()
    FOR_ITS_WORDS = auto()


@dataclass
class Stretch:
    rows: list[Row] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


class Searched(NamedTuple):
    """The shapes of line that have been searched. A case's sources have many in common, and share this."""

    lines: AnchorCache
    entries: AnchorCache

    @classmethod
    def nothing_yet(cls) -> "Searched":
        return cls(AnchorCache(_anchors(for_entries=False)), AnchorCache(_anchors(for_entries=True)))


class Scanner:
    """Reads one source, whole or block by block."""

    def __init__(self, source: Source, searched: Searched | None = None) -> None:
        self.source = source
        self._anchors, self._entry_anchors = searched or Searched.nothing_yet()

    def scan(self, text: str, number: int = 1) -> Iterator[Stretch]:
        """The text has been through `clean` and `take_marks`, and `number` is that of its first line."""
        text = text if text.endswith("\n") else text + "\n"
        position = 0
        while position < len(text):
            end, rows = _plain_rows(text, position, number)
            if rows:
                yield Stretch(rows=rows)
                position, number = end, number + len(rows)
            else:
                end, readings = self._read_next(text, position, number)
                yield Stretch(readings=readings)
                position, number = end, number + text.count("\n", position, end)

    def scan_without_shortcuts(self, text: str) -> Stretch:
        """The measure for the shortcuts: they must read what this reads."""
        return Stretch(readings=self._read(split(self.source, [(1, text)], _prefixes())))

    def choose(self, entries: list[Entry]) -> list[Entry]:
        """Of the entries that hold an anchor, those to read."""
        return entries

    def worth_reading(self, shapes: list[bytes]) -> set[bytes]:
        """Of these shapes of lines of laravel.log, those that some pattern would be offered."""
        return set().union(*(found for worth, found in self._by_worth(shapes).items() if worth is not _Worth.NOTHING))

    def _read_next(self, text: str, position: int, number: int) -> tuple[int, list[Reading]]:
        """Reads the stretch that starts here, and tells where it ends."""
        if (end := _end_of_app_log(text, position)) > position:
            entries = self.choose(self._telling_entries(text[position : end - 1], number))
            readings = self._read(split(self.source, [(one.number, one.text) for one in entries], _prefixes()))
            # Each log entry is read alone.
            return end, [_alone(reading.line, reading.events) for reading in readings]
        if (end := _end_of(_SUPERVISOR_LOG, text, position)) > position:
            return end, self._read(_supervisor_lines(self.source, text[position:end], number))
        end = _end_of(_OTHER, text, position)
        parts = self._parts_to_read(text[position:end], number)
        return end, self._read(split(self.source, parts, _prefixes()))

    def _parts_to_read(self, text: str, first_number: int) -> list[tuple[int, str]]:
        """A short text whole, or the lines around each match in a long one. Each part has its first number."""
        if text.count("\n") < _MOSTLY_UNRELATED_FROM:
            return [(first_number, text)]
        if text.isspace():
            return []
        lines, patterns = text.split("\n")[:-1], _patterns()
        messages = _prefixes().messages(lines)
        has_prefix = [line[:8] != message[:8] for line, message in zip(lines, messages, strict=True)]
        matched = {
            index
            for index, places in enumerate(self._anchors.keys_in_texts(messages))
            for place in places
            if patterns[place].may_read(messages[index], has_prefix[index])
        }
        matched.update(compress(count(), map(_HIDES_ITS_MESSAGE.search, lines)))
        # A bare line under one with a prefix may be its trace or its wrapped rest.
        matched.update(compress(count(), map(gt, has_prefix, has_prefix[1:])))
        spans = _spans_around(sorted(matched))
        return [(first_number + start, "\n".join(lines[start:end])) for start, end in spans]

    def _telling_entries(self, text: str, first_number: int) -> list[Entry]:
        """The entries with an anchor in their message or their trace."""
        shapes = shapes_of(text)
        by_worth = self._by_worth(list(set(shapes)))
        worded, if_latest = by_worth[_Worth.FOR_ITS_WORDS], by_worth[_Worth.IF_LATEST]
        places = list(compress(count(), map((worded | by_worth[_Worth.FOR_ITS_FRAMES]).__contains__, shapes)))
        if if_latest:
            places.append(next(place for place in reversed(range(len(shapes))) if shapes[place] in if_latest))
        entries: list[Entry] = []
        # A line's shape is as long as the line, so the text need not be split as well.
        done = position = 0
        for start, end in _entries_around(sorted(places), shapes):
            own = shapes[start:end]
            shape = b"\n".join(own)
            if start > done:
                position += sum(map(len, shapes[done:start])) + start - done
            entry = text[position : position + len(shape)]
            entries.append(Entry(first_number + start, entry, None if worded.isdisjoint(own) else shape))
            done, position = end, position + len(shape) + 1
        return entries

    def _by_worth(self, shapes: list[bytes]) -> dict[_Worth, set[bytes]]:
        by_worth: dict[_Worth, set[bytes]] = {worth: set() for worth in _Worth}
        for shape, places in zip(shapes, self._entry_anchors.keys_in(shapes), strict=True):
            if places:
                by_worth[_worth_of(places, bool(_BELOW_ERROR.match(shape)))].add(shape)
        return by_worth

    def _read(self, lines: list[Line]) -> list[Reading]:
        readings = []
        won_by: dict[Line | None, int] = {}
        texts = [" ".join(line.rejoined) if line.rejoined else line.message for line in lines]
        for line, places in zip(lines, self._anchors.keys_in_texts(texts), strict=True):
            if line.trace:
                places = tuple(sorted(set(places).union(*self._entry_anchors.keys_in(shapes_of(line.trace)))))
            # A wrapped entry repeats its message in its context.
            if line.continues and line.continues.at is not None:
                places = tuple(place for place in places if place != won_by.get(line.continues))
            if places and (reading := _read_line(line, places, won_by)):
                readings.append(reading)
        if unparsed := _unparsed_rows(readings, won_by):
            readings = sorted(readings + unparsed, key=lambda reading: reading.line.index)
        # Events keep their lines alive, and need only the text to cite.
        for line in lines:
            line.message, line.trace, line.rejoined, line.continues = "", "", (), None
        lines.clear()
        return readings


def _spans_around(indexes: list[int]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for index in indexes:
        start = spans.pop()[0] if spans and index - _NEIGHBOURS <= spans[-1][1] else max(index - _NEIGHBOURS, 0)
        spans.append((start, index + _NEIGHBOURS + 1))
    return spans


def _entries_around(places: list[int], shapes: list[bytes]) -> Iterator[tuple[int, int]]:
    """The first line of each entry that holds one of the places, and the line after its last."""
    end = 0
    for place in places:
        if place >= end:
            start, end = place, place + 1
            while not shapes[start].startswith(_HEAD_SHAPES):
                start -= 1
            while end < len(shapes) and not shapes[end].startswith(_HEAD_SHAPES):
                end += 1
            yield start, end


@lru_cache(maxsize=1024)
def _worth_of(places: tuple[int, ...], is_below_error: bool) -> _Worth:
    """By the patterns whose anchors the line holds."""
    patterns = [_patterns()[place] for place in places]
    if any(not pattern.errors_only and not pattern.latest_only for pattern in patterns):
        return _Worth.FOR_ITS_WORDS
    if not is_below_error and any(pattern.errors_only for pattern in patterns):
        return _Worth.FOR_ITS_FRAMES
    return _Worth.IF_LATEST if any(pattern.latest_only for pattern in patterns) else _Worth.NOTHING


def _supervisor_lines(source: Source, text: str, first_number: int) -> list[Line]:
    lines: list[Line] = []
    for index, raw in enumerate(text.split("\n")[:-1]):
        minute, second, message = _minute_at(raw[:16]), float(raw[17:23].replace(",", ".")), raw[24:].rstrip()
        line = Line(source, first_number + index, raw, message, minute and minute + second, passage=lines, index=index)
        lines.append(line)
    return lines


def _end_of(stretch: re.Pattern[str], text: str, position: int) -> int:
    match = stretch.match(text, position)
    return match.end() if match else position


@cache
def _row_styles() -> list[re.Pattern[str]]:
    """Each gives one row a match, until the first other line takes all the rest."""
    return [re.compile(f"(?P<text>(?:{_COMPOSE}|){style})|(?s:.+)", re.ASCII) for style in PLAIN_ROWS]


@cache
def _row_fields_in(style: re.Pattern[str]) -> "itemgetter[Any]":
    return itemgetter(*(style.groupindex[name] - 1 for name in _ROW_FIELDS))


@lru_cache(maxsize=4096)
def _minute_at(minute: str) -> float | None:
    return find_stamp(f"{minute}:00")


def _plain_rows(text: str, position: int, first_number: int) -> tuple[int, list[Row]]:
    """The rows that start here, if any, and where they end."""
    for style in _row_styles():
        found = style.findall(text, position, position + _ROW_BATCH)
        if found[0][0]:
            break
    else:
        return position, []
    # Column by column, so that no Python code runs for each of a million rows.
    columns = list(zip(*(found if found[-1][0] else found[:-1]), strict=True))
    minutes, seconds, jobs, ids, took, steps, texts, origins = _row_fields_in(style)(columns)
    times = map(add, takewhile(bool, map(_minute_at, minutes)), map(_SECONDS.__getitem__, seconds))
    if "\\\\" in " ".join(jobs):
        jobs = [job.replace("\\\\", "\\") for job in jobs]
    if any(origins):
        writers = {origin: origin and WRITER + origin for origin in set(origins)}
        ids = tuple([job_id or writers[origin] for job_id, origin in zip(ids, origins, strict=True)])
    fields = zip(times, count(first_number), jobs, ids, took, map(STEPS.get, steps), origins, texts)
    rows = list(map(tuple.__new__, repeat(Row), fields))
    return position + len("".join(texts[: len(rows)])), rows


def _end_of_app_log(text: str, start: int) -> int:
    """Where the entries end. The last is left out if other text follows, which may be its wrapped rest."""
    end = _end_of(_APP_LOG, text, start)
    if end in (start, len(text)):
        return end
    inside = end - 1
    while (inside := text.rfind("\n", start, inside)) >= 0:
        if text.startswith(_HEAD_STARTS, inside + 1):
            return inside + 1
    return start


@cache
def _patterns() -> list[Pattern]:
    return [pattern for format_ in FORMATS for pattern in format_.patterns]


@cache
def _prefixes() -> Prefixes:
    return Prefixes([prefix for format_ in FORMATS for prefix in format_.prefixes])


@cache
def _anchors(*, for_entries: bool) -> Anchors:
    """Each anchor leads to places in `_patterns()`."""
    wanted = ((place, one) for place, one in enumerate(_patterns()) if one.in_entries or not for_entries)
    return Anchors((anchor, place) for place, one in wanted for anchor in one.anchors)


def _read_line(line: Line, places: tuple[int, ...], won_by: dict[Line | None, int]) -> Reading | None:
    """The first pattern that makes an event of the line wins it."""
    patterns, is_entry = _patterns(), _ENTRY_MESSAGE.match(line.message)
    found: list[Event] = []
    line.source.looked_at = []
    is_taken = line.taken
    for place in places:
        pattern = patterns[place]
        if (is_entry and not pattern.in_entries) or (is_taken and not pattern.shares_line):
            continue
        events = pattern.read(line)
        found += events
        for event in events:
            # A pattern that shares a line is named only if no other wins it.
            if not (pattern.shares_line and event.line.read_by):
                event.line.read_by = pattern.name
        if events and not pattern.shares_line:
            won_by[line], is_taken = place, True
    return _with_context(line, found, line.source.looked_at) if found or line in line.source.looked_at else None


def _alone(line: Line, events: list[Event]) -> Reading:
    return Reading(line, events, line.number, line.last_number or line.number)


def _with_context(line: Line, events: list[Event], looked_at: list[Line]) -> Reading:
    if not (looked_at or line.rejoined or line.continues):
        return _alone(line, events)
    lines = [line.continues or line, line, *looked_at]
    below = max(other.index for other in lines) + 1
    lines += takewhile(lambda other: other.continues, line.passage[below : below + MOST_PIECES])
    first, last = min(other.number for other in lines), max(other.last_number or other.number for other in lines)
    return Reading(line, events, first, last)


def _unparsed_rows(readings: list[Reading], understood: Container[Line | None]) -> list[Reading]:
    rows = [event.line for one in readings for event in one.events if isinstance(event, Status) and not event.reply]
    remarks = unparsed_rows(rows, understood)
    return [_with_context(one.line, [one], [*one.line.preceding(1), *one.line.following(1)]) for one in remarks]
