"""Reduces a log of any size to a few hundred kilobytes, in one pass and in bounded memory.

`classify` and `condense` both take a huge log through here, which is why they agree on it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from math import inf
from operator import attrgetter

from bot.classifier.events.application import Error, JobEvent, JobRow, StrayError
from bot.classifier.events.event import Event
from bot.classifier.events.places import Heading, Place
from bot.classifier.events.processes import Exited, Lasted, ProcessName, Started, StopAsked
from bot.classifier.history.job_log import as_row
from bot.classifier.history.job_thinning import JobsByWriter
from bot.classifier.history.record_selection import Record, keep_latest
from bot.classifier.scanner import Entry, Reading, Scanner
from bot.classifier.text.condensed import Condensed, Excerpt, Kind, Marker, is_condensed
from bot.classifier.text.line import Source
from bot.classifier.text.line_marks import take_marks, with_mark
from bot.classifier.text.passage import clean
from bot.lazy_regex import regex

WHOLE_UP_TO = 400_000
"""A log of no more characters than this is read whole."""
LONGEST_CONDENSED = 2 * WHOLE_UP_TO

_ROUTINE = (Started, Lasted, StopAsked, Exited)
_VARYING_FIELDS = {"line", "pid", "uptime", "lived", "detail"}
_THIN_AFTER_RECORDS = 20_000
_THIN_AFTER_BLOCKS = 40
_THIN_AFTER_MARKS = 100_000
_THIN_AFTER_CHARACTERS = 8_000_000
"""Each record has its own copy of its neighbours, so a block's records can be far larger than the block."""
_END_OF_A_LONG_ROW = 4000
_FIRST_FRAMES, _LAST_FRAMES = 50, 100
"""A recursion's trace is endless. Who threw stands at its start, and the job and the worker at its end."""
_MOST_CONTEXT = 60_000
_LONGEST_LIFE = 20
"""In lines. A process that is started over and over without an exit keeps only its latest starts."""
_FLOOD_AFTER = 200
"""Once this many entries are alike, most further ones are counted without being read."""
_CODE_NAMED = regex(r"[\\/:](?:[A-Z][a-z]\w*|index\.php|artisan|work|listen)")
"""The classes, files and commands in an entry, which say whose error it is."""
_MOST_SHAPES_COUNTED = 50_000
_LAST_BLOCKS_READ_WHOLE = 2


def is_huge(text: str) -> bool:
    return len(text) > (LONGEST_CONDENSED if is_condensed(text) else WHOLE_UP_TO)


def thin(blocks: Iterable[Excerpt]) -> Condensed:
    thinning = _Thinning()
    waiting: list[Excerpt] = []
    for block in blocks:
        waiting.append(block)
        if len(waiting) > _LAST_BLOCKS_READ_WHOLE:
            thinning.read(waiting.pop(0))
    thinning.scanner.samples_floods = False
    for block in waiting:
        thinning.read(block)
    return thinning.result()


class _FloodScanner(Scanner):
    """Of each flood, reads only the first and the last entry in a stretch.

    Entries are alike if only their numbers differ, or if their wording is not known and they name the same code.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.samples_floods = True
        self.unread_like: dict[int, int] = {}
        """For the number of an entry's line, how many like it were not read."""
        self._seen: Counter[int] = Counter()

    def choose(self, entries: list[Entry]) -> list[Entry]:
        if not self.samples_floods:
            return entries
        if len(self._seen) > _MOST_SHAPES_COUNTED:
            self._seen.clear()
        by_shape: dict[object, list[Entry]] = defaultdict(list)
        for entry in entries:
            by_shape[entry.shape or frozenset(_CODE_NAMED.findall(entry.text))].append(entry)
        for shape, alike in by_shape.items():
            if self._seen[hash(shape)] >= _FLOOD_AFTER and len(alike) > 2:
                self.unread_like[alike[0].number] = len(alike) - 2
                del alike[1:-1]
            self._seen[hash(shape)] += len(alike)
        return sorted(chain.from_iterable(by_shape.values()))


class _Thinning:
    def __init__(self) -> None:
        self.scanner = _FloodScanner(Source("", 0))
        self._jobs = JobsByWriter(self.scanner.source)
        self._records: list[Record] = []
        self._lives: dict[ProcessName, _Lives] = defaultdict(_Lives)
        self._last_stray: list[Record] = []
        self._last_dated: list[Excerpt] = []
        self._cited_as = self.scanner.source.cited_as
        self._counted = 0
        self._characters = 0
        self._blocks_since_thinning = 0

    def read(self, block: Excerpt) -> None:
        text, lines = take_marks(clean(block.text), block.number, self._cited_as), None
        for stretch in self.scanner.scan(text, block.number):
            self._jobs.add(stretch.rows)
            if stretch.readings:
                lines = lines or _Lines(block.number, text)
                lines.job_rows = {one.line.number for one in stretch.readings if _is_job_row(one)}
                for reading in stretch.readings:
                    self._add(reading, lines.of(reading))
        self.scanner.unread_like.clear()
        for record in (record for writer in self._jobs for record in writer.take_ended_runs()):
            self._keep(record)
        self._blocks_since_thinning += 1
        backlog = len(self._records) + len(self._lives) + sum(writer.backlog for writer in self._jobs)
        is_crowded = backlog > _THIN_AFTER_RECORDS
        if is_crowded or self._blocks_since_thinning > _THIN_AFTER_BLOCKS or len(self._cited_as) > _THIN_AFTER_MARKS:
            self._thin()

    def _add(self, reading: Reading, excerpts: list[Excerpt]) -> None:
        line, row_above = reading.line, None
        if line.at is None and reading.events:
            # A line without a stamp is dated by the last one above it.
            excerpts = [*excerpts, *self._last_dated]
            row_above = max(filter(None, (writer.row_above(line.number) for writer in self._jobs)), default=None)
        if not reading.events:
            self._keep(Record("heading", line.text, (inf, line.number), excerpts))
        for event in reading.events:
            order = (event.line.at or inf, event.line.number)
            if isinstance(event, _ROUTINE) and event.process:
                self._counted += isinstance(event, Exited)
                self._records += self._lives[event.process].add(event, order, excerpts)
            elif isinstance(event, JobRow):
                text = excerpts[0].text if excerpts[0].number == line.number else line.text
                self._jobs.add([as_row(event, _without_its_middle(text))], line.host)
            elif isinstance(event, Heading | Place):
                self._jobs.add_heading(event, excerpts)
                self._keep(Record(type(event), _kind_of(event), order, excerpts))
            elif isinstance(event, StrayError):
                self._last_stray = [Record("stray error", None, order, excerpts)]
            else:
                count = 1 + self.scanner.unread_like.get(line.number, 0) if isinstance(event, JobEvent | Exited) else 0
                family = event.fault if isinstance(event, Error) else type(event)
                self._keep(Record(family, _kind_of(event), order, excerpts, count, row_above=row_above))
        if line.at is not None and reading.events and reading.events[0].is_evidence and not _is_job_row(reading):
            self._last_dated = excerpts

    def _keep(self, record: Record) -> None:
        self._records.append(record)
        self._counted += record.count
        self._characters += record.size
        if self._characters > _THIN_AFTER_CHARACTERS:
            self._records, self._characters = keep_latest(self._records), 0

    def _thin(self) -> list[Record]:
        """Gives what would be kept if the log ended here."""
        present_lives = {name: lives.present(name) for name, lives in self._lives.items()}
        of_jobs = (record for writer in self._jobs for record in writer.replaceable_records())
        replaceable = {*of_jobs, *present_lives.values(), *self._last_stray}
        kept = keep_latest([*self._records, *sorted(replaceable, key=lambda one: (one.order, str(one.family)))])
        self._records = [record for record in kept if record not in replaceable]
        for name in present_lives.keys() - {record.kind for record in kept if record in replaceable}:
            del self._lives[name]
        for writer in self._jobs:
            writer.forget(kept)
        self._forget_marks([*kept, *replaceable])
        self._blocks_since_thinning = 0
        if len(self.scanner.source.notes) > _THIN_AFTER_RECORDS:
            self.scanner.source.notes.clear()
        return kept

    def _forget_marks(self, records: list[Record]) -> None:
        """All but those of lines that may still be kept."""
        if self._cited_as:
            excerpts = chain(self._last_dated, *(record.excerpts for record in records))
            numbers = (one.number + offset for one in excerpts for offset in range(one.text.count("\n") + 1))
            for number in self._cited_as.keys() - numbers:
                del self._cited_as[number]

    def result(self) -> Condensed:
        kept = self._thin()
        markers = [*self._jobs.markers(kept), *_record_markers(kept)]
        if left_out := self._counted - sum(record.count > 0 for record in kept):
            markers.append(Marker(Kind.LEFT_OUT, (left_out,)))
        lines = ((number, with_mark(text, self._cited_as.get(number))) for number, text in _numbered_lines(kept))
        return Condensed.of_lines(lines, list(dict.fromkeys(markers)))


class _Lives:
    """Cuts one process's starts and exits into lives, each of which ends with an exit."""

    def __init__(self) -> None:
        self._ended: Record | None = None
        self._excerpts: list[Excerpt] = []
        self._order = (inf, 0)

    def add(self, event: Event, order: tuple[float, int], excerpts: list[Excerpt]) -> list[Record]:
        self._excerpts, self._order = self._excerpts[-_LONGEST_LIFE:] + excerpts, order
        if not isinstance(event, Exited):
            return []
        # The life after a kept one stays too, so that exits that were far apart do not seem to come in a row.
        if self._ended:
            self._ended.excerpts = self._ended.excerpts + self._excerpts
        self._ended = Record(Exited, (event.process, event.words, event.asked), order, self._excerpts, 1)
        self._excerpts = []
        return [self._ended]

    def present(self, name: ProcessName) -> Record:
        return Record("present life", name, self._order, self._excerpts)


class _Lines:
    """A block's lines, from which each reading's are cut."""

    def __init__(self, first_number: int, text: str) -> None:
        self._first_number, self._lines = first_number, text.split("\n")
        self.job_rows: set[int] = set()

    def of(self, reading: Reading) -> list[Excerpt]:
        line = reading.line
        own = self._lines[line.number - self._first_number]
        if "\r" in own:
            return [Excerpt(line.number, line.text)]
        if reading.first == reading.last:
            return [Excerpt(line.number, own)]
        above = self._context(reading.first, line.number - 1)
        below = self._context(line.number + 1, reading.last)
        if line.last_number - line.number > _FIRST_FRAMES + _LAST_FRAMES:
            del below[_FIRST_FRAMES : line.last_number - line.number - _LAST_FRAMES]
        longest = _MOST_CONTEXT // (len(above) + len(below))
        lines = [*(text[:longest] for text in above), own, *(text[:longest] for text in below)]
        return [Excerpt(line.number - len(above), "\n".join(lines))]

    def _context(self, first: int, last: int) -> list[str]:
        """A job's row is blanked: without its other row, it would be a run that never ended."""
        lines = self._lines[first - self._first_number : last + 1 - self._first_number]
        if not self.job_rows:
            return lines
        return ["" if number in self.job_rows else text for number, text in enumerate(lines, first)]


def _without_its_middle(row: str) -> str:
    """A row stands at the start or the end of its line. The rest is what a job printed, which may be huge."""
    return row if len(row) <= 2 * _END_OF_A_LONG_ROW else f"{row[:_END_OF_A_LONG_ROW]} {row[-_END_OF_A_LONG_ROW:]}"


def _is_job_row(reading: Reading) -> bool:
    return bool(reading.events) and isinstance(reading.events[0], JobRow)


def _kind_of(event: Event) -> object:
    """All that the event says, but for what varies between repeats."""
    return type(event), *(getattr(event, name) for name in event.__dataclass_fields__ if name not in _VARYING_FIELDS)


def _record_markers(kept: list[Record]) -> Iterator[Marker]:
    yield from (record.row_above for record in kept if record.row_above)
    for (family, _), group in groupby(kept, key=attrgetter("family", "kind")):
        alike = list(group)
        # Exits that look alike may have different causes, so their total says nothing about any one cause.
        if alike[-1].count > 1 and family is not Exited:
            yield Marker(Kind.ALIKE, (alike[0].order[1], sum(record.count for record in alike)))


def _numbered_lines(kept: list[Record]) -> Iterator[tuple[int, str]]:
    """Several records may hold one line: whole, cut short, or each a part. The scanner splits at a lone CR."""
    versions: dict[int, dict[str, None]] = defaultdict(dict)
    for excerpt in dict.fromkeys(
        excerpt for record in sorted(kept, key=attrgetter("order")) for excerpt in record.excerpts
    ):
        for number, text in enumerate(excerpt.text.removesuffix("\n").split("\n"), excerpt.number):
            versions[number][text] = None
    for number, texts in sorted(versions.items()):
        longest = max(texts, key=len)
        yield number, "\r".join(text for text in texts if text is longest or text not in longest)
