"""Reduces a log to what is worth storing: `classify` gives the result the answer that it gives the log.

A huge log is first thinned, as `classify` itself would thin it. Then the lines that no format reads are dropped.
Formats look at a line's neighbours, so each drop is checked by scanning what is left.
"""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain

from bot.classifier.history.sources import Contents, collect, looks_like_output, scan
from bot.classifier.history.thinning import LONGEST_CONDENSED, is_huge, thin
from bot.classifier.scanner import Searched, Stretch
from bot.classifier.text.blocks import blocks
from bot.classifier.text.condensed import Condensed, Excerpt, Kind, Marker, is_condensed
from bot.classifier.text.line import Source
from bot.classifier.text.passage import clean

_TYPED_NAMES = ("QUEUE_WORK_OWNER", "JOB_TIMEOUT", "WORKER_TIMEOUT", "SUPERVISOR_LAST_EXIT", "retry_after")
_LONGEST_TYPED_LINE = 400
_MOST_SCANS = 60
_MOST_CHARACTERS_SCANNED = 1_500_000
"""When either is spent, the neighbours that have not been tried stay."""


def condense(pieces: Iterable[str]) -> str:
    """The text to store for one log, which comes in pieces of any size. It is empty for mere talk.

    Store it and pass it to `classify` unchanged, as a source of its own.
    """
    typed: dict[str, str] = {}
    stream = _noting_typed_lines(blocks(pieces), typed)
    start = _take(stream, LONGEST_CONDENSED)
    text = "".join(block.text for block in start)
    log, contents = _without_unread_lines(thin(chain(start, stream)) if is_huge(text) else Condensed.parse(text))
    if not (contents.is_evidence or is_condensed(text)) and looks_like_output(text):
        log.markers.append(Marker(Kind.OUTPUT))
    if typed:
        return f"{log}{Marker(Kind.TYPED)}" + "".join(f"{line}\n" for line in typed.values())
    return str(log) if log.excerpts or log.markers else ""


def _take(stream: Iterator[Excerpt], size: int) -> list[Excerpt]:
    """Blocks until they hold more than that many characters."""
    taken = []
    while size >= 0 and (block := next(stream, None)):
        taken.append(block)
        size -= len(block.text)
    return taken


def _noting_typed_lines(stream: Iterable[Excerpt], typed: dict[str, str]) -> Iterator[Excerpt]:
    """The filing rules read the last `JOB_TIMEOUT=` line of a file, and its kin."""
    for block in stream:
        text = "\n" + block.text
        for name in _TYPED_NAMES:
            if start := text.rfind(f"\n{name}=") + 1:
                typed[name] = text[start : start + _LONGEST_TYPED_LINE].partition("\n")[0]
        yield block


def _without_unread_lines(log: Condensed) -> tuple[Condensed, Contents]:
    """What is left, and what the formats read in it."""
    searched = Searched.nothing_yet()
    stretches, contents = _scanned(log, searched)
    expected = _meaning(contents)
    read, looked_at = _lines_used(stretches, contents)
    lines = log.lines()
    unread = [number for number, _ in lines if number not in read]
    # All at once is enough for most logs. If not, the halves are tried, and those of a half that is needed.
    groups = [unread]
    scans, scanned = 0, 0
    while groups and scans < _MOST_SCANS and scanned < _MOST_CHARACTERS_SCANNED:
        group = groups.pop(0)
        dropped = set(group)
        left = [(number, text) for number, text in lines if number not in dropped]
        if len(left) == len(lines) or _meaning(_scanned(Condensed.of_lines(left, []), searched)[1]) == expected:
            lines = left
        elif len(group) > 1:
            groups += _halves(group, looked_at)
        scans, scanned = scans + 1, scanned + sum(len(text) for _, text in left)
    return Condensed.of_lines(((number, clean(text)) for number, text in lines), log.markers), contents


def _halves(group: list[int], looked_at: set[int]) -> list[list[int]]:
    """The lines that no format looked at are the likeliest to go, so they are set apart first."""
    unseen = [number for number in group if number not in looked_at]
    if 0 < len(unseen) < len(group):
        return [unseen, [number for number in group if number in looked_at]]
    return [group[len(group) // 2 :], group[: len(group) // 2]]


def _scanned(log: Condensed, searched: Searched) -> tuple[list[Stretch], Contents]:
    source = Source("", 0)
    stretches = list(scan(source, log, searched))
    return stretches, collect(source, stretches)


def _lines_used(stretches: list[Stretch], contents: Contents) -> tuple[set[int], set[int]]:
    """The numbers of the lines that were read, with their traces, and of those that were looked at."""
    read = {row.number for row in contents.rows}
    looked_at: set[int] = set()
    counted = set(map(id, contents.events))
    for reading in (reading for stretch in stretches for reading in stretch.readings):
        looked_at.update(range(reading.first, reading.last + 1))
        for event in reading.events:
            for line in (reading.line, event.line) if id(event) in counted else ():
                read.update(range(line.number, max(line.number, line.last_number) + 1))
    return read, looked_at


def _meaning(contents: Contents) -> tuple[object, ...]:
    """All that the later steps can learn from a scan."""
    # Events compare without some of their fields, such as a process's group.
    events = [
        (type(event), [repr(getattr(event, field.name)) for field in fields(event) if field.name != "line"])
        for event in contents.events
    ]
    lines = [
        (line.number, line.text, line.at, line.app_clock, line.outer_at, line.origin, line.pid)
        for line in (event.line for event in contents.events)
    ]
    prefixes = [(line.outer_at, line.pid, line.host) for line in contents.row_lines.values()]
    prefixes = [prefix for prefix in prefixes if any(prefix)]
    return events, lines, contents.rows, prefixes
