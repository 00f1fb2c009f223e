"""Pairs each job's start with its end as the rows go by."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from bot.classifier.events.application import WRITER, JobRow, Row, Step
from bot.classifier.text.line import ANYONE, Line, Owner, Source
from bot.classifier.text.stamps import NO_TIME, lacks_year, parse_duration

SLACK = 5
"""How far a start may lie from its end less its duration. Stamps and durations are both cut to whole seconds."""
CROSSWISE_SLACK = 3 * SLACK
"""Near-ties can be paired crosswise several times over, which leaves an end further from its start."""
_LONGEST_SPLICED_RUN = 30


@dataclass(slots=True, eq=False)
class Run:
    """One attempt at a job. Either end of it may be missing from the evidence."""

    job: str
    start: Line | None
    end: Line | None = None
    outcome: Step | None = None
    seconds: float | None = None
    id: str | None = None
    closes_on_error: bool = True
    """Laravel 8 prints no closing row for an exception with tries left."""
    ends_late: bool = False
    """The end may be stamped with the start's time, as Laravel 9.21 to 9.40 does."""

    @property
    def lines(self) -> list[Line]:
        return [line for line in (self.start, self.end) if line]


class Ending(NamedTuple):
    end: Row
    start: Row | None
    seconds: float | None


class Span(NamedTuple):
    first: float
    last: float


@dataclass(slots=True)
class Track:
    """What is known of one job class."""

    open: list[Row] = field(default_factory=list)
    starts: "array[float]" = field(default_factory=lambda: array("d"))
    last_start: Row | None = None
    last_end: Row | None = None
    """With `last_start`, the latest run that shows both its rows."""
    worth_keeping_above: float = 0
    """A run that finished in no more seconds than this is only counted."""


@dataclass(slots=True, eq=False)
class JobLog:
    source: Source
    owner: Owner = ANYONE
    heading: int = 0
    tracks: dict[str, Track] = field(default_factory=dict)
    endings: list[Ending] = field(default_factory=list)
    orphans: list[Ending] = field(default_factory=list)
    """Ends whose start is not in this source."""
    unreadable: list[Row] = field(default_factory=list)
    done_at: list[float] = field(default_factory=list)
    busy: list[Span] = field(default_factory=list)
    """In a condensed log, when the jobs finished whose rows are left out."""
    row_times: list[float] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)
    last_done: Row | None = None
    last_done_start: Row | None = None
    started_ids: set[str] = field(default_factory=set)
    zone_gap: float | None = None
    """The seconds from a row's own stamp to the one that a log service put before it."""
    shift: float = 0
    """The seconds to add to every time above, which are as the rows print them."""

    @classmethod
    def of(cls, source: Source, owner: Owner, heading: int, rows: list[Row], zone_gap: float | None) -> "JobLog":
        job_log = cls(source, owner, heading, zone_gap=zone_gap)
        job_log.add(rows)
        job_log.close_spliced_runs()
        return job_log

    @property
    def shows_starts(self) -> bool:
        return any(track.starts for track in self.tracks.values())

    def add(self, rows: list[Row]) -> None:
        """Runs for each of a million rows, so it is one loop."""
        tracks, started, done = self.tracks, Step.STARTED, Step.DONE
        for row in rows:
            at, number, job, job_id, took, step, _, _ = row
            self.row_times.append(at)
            self.row_numbers.append(number)
            track = tracks.get(job) or tracks.setdefault(job, Track())
            if step is started:
                track.open.append(row)
                track.starts.append(at)
                if job_id:
                    self.started_ids.add(job_id)
                continue
            if step is not done and step in (Step.UNFINISHED, Step.SPLICED, Step.UNREAD):
                self.unreadable.append(row)
                continue
            seconds = _seconds(took) if took else None
            start = self._take_start(track.open, row, seconds) if track.open else None
            if start:
                track.last_start, track.last_end = start, row
                seconds = at - start.at if seconds is None else seconds
            else:
                self.orphans.append(Ending(row, None, seconds))
            if step is done:
                self.done_at.append(at)
                self.last_done, self.last_done_start = row, start
            if step is not done or (seconds and seconds > track.worth_keeping_above):
                self.endings.append(Ending(row, start, seconds))

    def _take_start(self, open_rows: list[Row], end: Row, seconds: float | None) -> Row | None:
        """Rows carry no pid, so an end belongs to the start with its id, or else to the one its duration points at."""
        if end.id in self.started_ids:
            for index in range(len(open_rows) - 1, -1, -1):
                start = open_rows[index]
                # A job that was handed out twice has one id and two starts.
                if start.id == end.id and (seconds is None or end.at - start.at > seconds - SLACK or not index):
                    return open_rows.pop(index)
        if seconds is None or end.at == NO_TIME:
            return None if end.id and open_rows[-1].id else open_rows.pop()
        expected = end.at - seconds // 1
        if 0 <= expected - open_rows[-1].at <= SLACK:
            return open_rows.pop()
        index = bisect_right(open_rows, (expected, inf))
        if index and expected - open_rows[index - 1].at <= SLACK + seconds / 60:
            return open_rows.pop(index - 1)
        if index < len(open_rows) and open_rows[index].at - expected <= SLACK:
            return open_rows.pop(index)
        return open_rows.pop(index - 1) if index and expected - open_rows[index - 1].at <= CROSSWISE_SLACK else None

    def close_spliced_runs(self) -> None:
        """A row that two workers wrote at once was this job's start or its end. Its end claims the least."""
        for row in self.unreadable:
            open_rows = self.tracks[row.job].open if row.job in self.tracks else []
            index = bisect_right(open_rows, (row.at, inf))
            if index and (row.step is Step.UNREAD or row.at - open_rows[index - 1].at < _LONGEST_SPLICED_RUN):
                del open_rows[index - 1]

    def line(self, row: Row) -> Line:
        at = None if row.at == NO_TIME else row.at + self.shift
        line = Line(self.source, row.number, row.text, at=at, app_clock=True, origin=row.origin)
        line.owner, line.heading, line.read_by = self.owner, self.heading, "worker_output.row"
        return line

    def runs(self) -> Iterable[Run]:
        """Every run but those that finished in no time."""
        shows_starts = self.shows_starts
        unfinished = [] if shows_starts else [row for row in self.unreadable if row.step is Step.UNFINISHED]
        for row in (*unfinished, *(row for track in self.tracks.values() for row in track.open)):
            yield Run(row.job, self.line(row), id=_job_id(row), closes_on_error="Processing:" not in row.text)
        for end, start, seconds in self.endings:
            ends_late = not shows_starts and end.took.endswith("ms")
            first = self.line(start) if start else None
            yield Run(end.job, first, self.line(end), end.step, seconds, _job_id(end), ends_late=ends_late)


def as_row(event: JobRow, text: str) -> Row:
    line = event.line
    at = NO_TIME if line.at is None or lacks_year(line.at) else line.at // 1
    writer = f"{WRITER}{line.pid or line.origin}" if line.origin else ""
    return Row(at, line.number, event.job, event.id or writer, event.took, event.step, line.origin, text)


def _job_id(row: Row) -> str | None:
    return row.id if row.id and not row.id.startswith(WRITER) else None


def _seconds(took: str) -> float:
    try:
        return float(took[:-2]) / 1000 if took[-2:] == "ms" else float(took.removesuffix("s"))
    except ValueError:
        return parse_duration(took)
