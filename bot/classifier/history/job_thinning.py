"""The job rows of a huge log: the runs that could matter become records, and the rest become a few figures."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from operator import attrgetter, itemgetter

from bot.classifier.events.application import Row, Step
from bot.classifier.events.places import Heading, Place
from bot.classifier.history.job_log import Ending, JobLog, Span, Track
from bot.classifier.history.record_selection import MOST_OF_A_KIND, Record
from bot.classifier.text.condensed import Excerpt, Kind, Marker
from bot.classifier.text.line import Source
from bot.classifier.text.stamps import NO_TIME, is_a_time

_LONG_RUN = 60
"""A run of this many seconds may have met a timeout or `retry_after`, so it is always a record."""
_QUICK_RUN = 1
"""A run of no more seconds is near no timeout."""
_NEAR_THE_LONGEST = 0.75
_MOST_SPANS = 600
_EXACT_SPANS = 200
"""The latest spans in which jobs finished are never joined."""
_MOST_JOB_CLASSES = 2000
_LATEST_STARTS = 2000
"""Shared between the job classes. By them, an excerpt of the log's end is known to be one."""
_ORIGIN = attrgetter("origin")
_MOST_HEADINGS = 5000
_MOST_WRITERS = 200
_ALL_OTHERS = "further writers"
"""Their finished jobs get no marker, which would credit them all to one."""
_OPEN = "open run"


class JobsByWriter:
    """Thins each container's and each file's rows apart, so that one's finished jobs stay its own."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._writers: dict[object, JobThinning] = {}
        self._headings: dict[type, tuple[str, list[Excerpt]]] = {}
        self._said = ""
        self._excerpts: list[Excerpt] = []

    def add_heading(self, event: Heading | Place, excerpts: list[Excerpt]) -> None:
        """The latest of each kind says whose rows follow."""
        self._headings[type(event)] = event.name if isinstance(event, Heading) else str(event.parts), excerpts
        self._said = " ".join(said for said, _ in self._headings.values())
        self._excerpts = [excerpt for _, own in self._headings.values() for excerpt in own]

    def add(self, rows: list[Row], host: str = "") -> None:
        origins = set(map(_ORIGIN, rows))
        for origin in sorted(origins):
            key: object = self._said, origin, host
            if key not in self._writers and len(self._writers) >= _MOST_WRITERS:
                key = _ALL_OTHERS
            writer = self._writers.get(key) or self._writers.setdefault(key, JobThinning(JobLog(self._source)))
            writer.add(rows if len(origins) == 1 else [row for row in rows if row.origin == origin], self._excerpts)

    def __iter__(self) -> Iterator["JobThinning"]:
        return iter(self._writers.values())

    def markers(self, kept: list[Record]) -> Iterator[Marker]:
        for key, one in self._writers.items():
            own = [record for record in kept if record.writer is one and key != _ALL_OTHERS]
            if own and len(self._writers) > 1:
                yield Marker(Kind.WRITER, (own[0].order[1],))
            yield from one.markers(own) if own else ()


class JobThinning:
    def __init__(self, job_log: JobLog) -> None:
        self.log = job_log
        self._headings: list[tuple[int, list[Excerpt]]] = [(0, [])]
        """The number of a row, and the headings that hold from there on."""
        self._longest: dict[str, Ending] = {}
        self._first_orphans: list[Ending] = []
        self._busy: list[Span] = []
        self._first_row: Marker | None = None

    def add(self, rows: list[Row], headings: list[Excerpt]) -> None:
        self.log.add(rows)
        if headings != self._headings[-1][1]:
            self._headings.append((rows[0].number, headings))

    def row_above(self, number: int) -> Marker | None:
        """The last row above a line of the current block."""
        index = bisect_right(self.log.row_numbers, number) - 1
        if index < 0 or self.log.row_times[index] == NO_TIME:
            return None
        return Marker(Kind.ROW, (self.log.row_numbers[index], int(self.log.row_times[index])))

    def take_ended_runs(self) -> list[Record]:
        """Empties the job log of what has come to its end."""
        log = self.log
        self._first_row = self._first_row or (self.row_above(log.row_numbers[0]) if log.row_numbers else None)
        self._first_orphans += log.orphans[: MOST_OF_A_KIND - len(self._first_orphans)]
        done_at = sorted(set(log.done_at) - {NO_TIME})
        self._busy += _bridged(zip(done_at, done_at, strict=True), 1)
        log.close_spliced_runs()
        records = [self._record(row.step, row.job, None, row) for row in log.unreadable]
        for ending in log.endings:
            end, seconds = ending.end, ending.seconds or 0
            if end.step is not Step.DONE or self._is_long(ending):
                # By length too, so that a flood of quick failures does not push out the one that met its timeout.
                records.append(self._record(end.step, (end.job, int(seconds).bit_length()), ending.start, end))
        log.endings, log.orphans, log.unreadable, log.done_at = [], [], [], []
        log.row_times, log.row_numbers = log.row_times[-1:], log.row_numbers[-1:]
        return records

    def _is_long(self, ending: Ending) -> bool:
        track, seconds = self.log.tracks[ending.end.job], ending.seconds or 0
        longest = self._longest.get(ending.end.job)
        if not longest or seconds >= (longest.seconds or 0):
            self._longest[ending.end.job] = ending
            track.worth_keeping_above = min(max(seconds * _NEAR_THE_LONGEST, _QUICK_RUN), _LONG_RUN)
        return seconds > track.worth_keeping_above

    @property
    def backlog(self) -> int:
        """How much is waiting for `forget`."""
        return len(self._busy) + len(self.log.started_ids) + sum(1 + len(one.open) for one in self.log.tracks.values())

    def replaceable_records(self) -> Iterator[Record]:
        """Those that later rows may still replace."""
        for job, track in self.log.tracks.items():
            yield from (self._record(_OPEN, job, row, None) for row in track.open)
            if track.last_end:
                yield self._record("latest run", job, track.last_start, track.last_end)
        for job, ending in self._longest.items():
            yield self._record("longest run", job, ending.start, ending.end)
        yield from (self._record("first ends", None, None, ending.end) for ending in self._first_orphans)
        if self.log.last_done:
            yield self._record("last to finish", None, self.log.last_done_start, self.log.last_done)

    def forget(self, kept: list[Record]) -> None:
        """Lets go of the open runs that were not kept, and of the oldest job classes if there are too many."""
        log = self.log
        still_open = {id(record.start) for record in kept if record.family == _OPEN}
        for track in log.tracks.values():
            track.open = [row for row in track.open if id(row) in still_open]
        if len(log.tracks) > _MOST_JOB_CLASSES:
            latest = set(list(log.tracks)[-_MOST_JOB_CLASSES:])
            log.tracks = {job: track for job, track in log.tracks.items() if track.open or job in latest}
            self._longest = {job: ending for job, ending in self._longest.items() if job in log.tracks}
        log.started_ids = {row.id for track in log.tracks.values() for row in track.open if row.id}
        self._busy = _joined(self._busy)
        del self._headings[1:-_MOST_HEADINGS]

    def markers(self, kept: list[Record]) -> Iterator[Marker]:
        last_row = self.row_above(self.log.row_numbers[-1]) if self.log.row_numbers else None
        yield from filter(None, (self._first_row, last_row))
        if self._busy:
            yield Marker(Kind.FINISHED, _steps(at for span in self._busy for at in span))
        starts: dict[str, list[float]] = defaultdict(list)
        for record in kept:
            if (row := record.start) and row.at != NO_TIME and row.job in self.log.tracks:
                starts[row.job].append(row.at)
        for job, times in sorted(starts.items()):
            around = _starts_around(self.log.tracks[job], times, _LATEST_STARTS // len(starts))
            yield Marker(Kind.STARTED, _steps(around), job)

    def _record(self, family: str, kind: object, start: Row | None, end: Row | None) -> Record:
        shown = [row for row in (start, end) if row]
        headings = self._headings[bisect_right(self._headings, shown[0].number, key=itemgetter(0)) - 1][1]
        excerpts = [*headings, *(Excerpt(row.number, row.text) for row in shown)]
        order, count = (shown[-1].at, shown[-1].number), int(family is Step.FAILED)
        return Record(family, (self, kind), order, excerpts, count, start, writer=self)


def restore(job_logs: list[JobLog], markers: list[Marker]) -> None:
    """Gives the job logs of a condensed log what its markers say about the rows that are left out."""
    job_log = max(job_logs, key=lambda one: len(one.row_numbers), default=None)
    for kind, numbers, name in markers if job_log else ():
        times = [float(at) for at in accumulate(numbers) if is_a_time(at)]
        if kind is Kind.WRITER:
            job_log = next((one for one in job_logs if set(numbers) & set(one.row_numbers)), None)
        elif job_log and kind is Kind.FINISHED:
            job_log.busy += map(Span, times[::2], times[1::2])
        elif job_log and kind is Kind.STARTED and name in job_log.tracks:
            shown = set(job_log.tracks[name].starts) - set(times)
            job_log.tracks[name].starts = array("d", sorted([*times, *shown]))
        elif job_log and kind is Kind.ROW and len(numbers) == 2 and is_a_time(numbers[1]):
            place = bisect_right(job_log.row_numbers, numbers[0])
            job_log.row_numbers.insert(place, numbers[0])
            job_log.row_times.insert(place, numbers[1])


def _joined(spans: list[Span]) -> list[Span]:
    """Bridges the shortest of the older pauses until few enough spans are left. The long pauses are the outages."""
    spans = _bridged(sorted(spans), 1)
    older, latest = spans[:-_EXACT_SPANS], spans[-_EXACT_SPANS:]
    if len(older) <= _MOST_SPANS:
        return spans
    pauses = sorted(after.first - before.last for before, after in pairwise(older))
    return _bridged(older, pauses[-_MOST_SPANS]) + latest


def _bridged(spans: Iterable[tuple[float, float]], longest_pause: float) -> list[Span]:
    firsts: list[float] = []
    lasts: list[float] = []
    for first, last in spans:
        if not lasts or first - lasts[-1] > longest_pause:
            firsts.append(first)
            lasts.append(last)
        elif last > lasts[-1]:
            lasts[-1] = last
    return list(map(Span, firsts, lasts))


def _starts_around(track: Track, times: list[float], latest: int) -> list[float]:
    """The starts at those times with their neighbours, which show whether the job is a rare one, and the latest."""
    starts = track.starts
    places = {place + step for at in times for place in [bisect_left(starts, at)] for step in (-1, 0, 1, 2)}
    places.update(range(len(starts) - latest, len(starts)))
    return sorted(starts[place] for place in places if 0 <= place < len(starts) and starts[place] != NO_TIME)


def _steps(times: Iterable[float]) -> tuple[int, ...]:
    return tuple(int(after - before) for before, after in pairwise([0, *times]))
