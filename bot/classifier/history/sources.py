"""Reads each source into its events and its job log."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bot.classifier.events.application import JobEvent, JobRow, Row, StrayError
from bot.classifier.events.event import Event
from bot.classifier.history.job_log import as_row
from bot.classifier.history.thinning import is_huge, thin
from bot.classifier.scanner import Scanner, Searched, Stretch
from bot.classifier.text.blocks import blocks
from bot.classifier.text.condensed import Condensed, Kind, Marker, is_condensed
from bot.classifier.text.line import Line, Source
from bot.classifier.text.line_marks import take_marks
from bot.classifier.text.passage import clean
from bot.lazy_regex import regex

_MARK_OF_A_PROGRAM = regex(r"\w[/\\=]\S{0,80}[/\\=]|[\[\]{}|│]|\d:\d\d:\d\d|\S {3}")
_SAMPLED_CHARACTERS = 2000


class Contents(NamedTuple):
    source: Source
    events: list[Event]
    """In the order of their lines, as are the rows."""
    rows: list[Row]
    row_lines: dict[int, Line]
    """By number, the lines of the rows that were not read in bulk. Only those can have a stamp or pid before them."""
    markers: list[Marker]

    @property
    def is_evidence(self) -> bool:
        return bool(self.rows) or any(event.is_evidence for event in self.events)

    def lines_of_rows(self) -> list[Line]:
        known, source = self.row_lines, self.source
        return [known.get(row.number) or Line(source, row.number, row.text, origin=row.origin) for row in self.rows]


def looks_like_output(text: str) -> bool:
    """Whether a program printed the text, to judge by its paths, brackets, stamps and columns. Talk has few."""
    if is_condensed(text):
        return str(Marker(Kind.OUTPUT)) in text
    lines = [line for line in text[:_SAMPLED_CHARACTERS].split("\n") if line.strip() and "://" not in line]
    marks = [len(_MARK_OF_A_PROGRAM.findall(line)) for line in lines]
    return sum(marks) > 1 and 2 * sum(map(bool, marks)) > len(lines)


def read_all(sources: Mapping[str, str]) -> list[Contents]:
    """Sorted by what was read, so that no name, order of arrival or unrelated line can sway a tie."""
    searched = Searched.nothing_yet()
    contents = [read(Source(name, arrival), text, searched) for arrival, (name, text) in enumerate(sources.items())]
    return sorted(contents, key=_what_was_read)


def _what_was_read(contents: Contents) -> tuple[list[str], list[float]]:
    return [one.line.text for one in contents.events if one.is_evidence], [row.at for row in contents.rows]


def unrecognised_replies(texts: list[str], readings: list[Contents]) -> list[Source]:
    """Output that was pasted after the first evidence, and in which no format found any. It may be an empty file."""
    first = min((one.source.arrival for one in readings if one.is_evidence), default=len(texts))
    unread = (one.source for one in readings if not one.is_evidence)
    later = ((source, texts[source.arrival]) for source in unread if source.arrival > first)
    return [source for source, text in later if not text or text.isspace() or looks_like_output(text)]


def read(source: Source, text: str, searched: Searched | None = None) -> Contents:
    log = as_condensed(text)
    source.repeats_left_out = sum(sum(one.numbers) for one in log.markers if one.kind is Kind.LEFT_OUT)
    source.totals = {one.numbers[0]: one.numbers[-1] for one in log.markers if one.kind is Kind.ALIKE and one.numbers}
    return collect(source, scan(source, log, searched))._replace(markers=log.markers)


def as_condensed(text: str) -> Condensed:
    return thin(blocks([text])) if is_huge(text) else Condensed.parse(text)


def scan(source: Source, log: Condensed, searched: Searched | None = None) -> Iterator[Stretch]:
    """No line of one excerpt is a neighbour of a line of another."""
    scanner = Scanner(source, searched)
    for excerpt in log.excerpts:
        yield from scanner.scan(take_marks(clean(excerpt.text), excerpt.number, source.cited_as), excerpt.number)


def collect(source: Source, stretches: Iterable[Stretch]) -> Contents:
    events: list[Event] = []
    rows: list[Row] = []
    row_lines = {}
    for stretch in stretches:
        rows += stretch.rows
        for event in (event for reading in stretch.readings for event in reading.events):
            if isinstance(event, JobRow):
                # With its line end, as a row that is matched in bulk has it.
                rows.append(as_row(event, f"{event.line.text}\n"))
                row_lines[event.line.number] = event.line
            else:
                events.append(event)
    return Contents(source, _without_older_strays(events), rows, row_lines, [])


def _without_older_strays(events: list[Event]) -> list[Event]:
    """A stray error is worth quoting only if it is the source's last error."""
    last = next((event for event in reversed(events) if isinstance(event, StrayError | JobEvent)), None)
    return [event for event in events if event is last or not isinstance(event, StrayError)]
