"""The jobs that several logs show together."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, chain
from math import inf

from bot.classifier.events.application import Step
from bot.classifier.history.job_log import CROSSWISE_SLACK, Ending, JobLog, Run, Span
from bot.classifier.history.timeline import Timeline
from bot.classifier.text.line import Line, Owner, Source
from bot.classifier.text.stamps import NO_TIME


class Jobs:
    def __init__(self, job_logs: list[JobLog], runs: list[Run]) -> None:
        self.job_logs, self.runs = job_logs, runs
        self.open = Timeline((run for run in runs if not run.end), started_at)
        self.failed = Timeline((run for run in runs if run.outcome is Step.FAILED), ended_at)
        self.released = Timeline((run for run in runs if run.outcome is Step.RELEASED), ended_at)

    @classmethod
    def joined(cls, job_logs: list[JobLog]) -> "Jobs":
        return cls(job_logs, _join(job_logs))

    def only(self, is_own: Callable[[Owner], bool]) -> "Jobs":
        job_logs = [job_log for job_log in self.job_logs if is_own(job_log.owner)]
        if job_logs == self.job_logs:
            return self
        return Jobs(job_logs, [run for run in self.runs if is_own(run.lines[0].owner)])

    @property
    def is_shown(self) -> bool:
        return bool(self.job_logs)

    @property
    def shift(self) -> float:
        """The seconds that were added to the application's stamps, to put them on the process manager's clock."""
        return self.job_logs[0].shift if self.job_logs else 0

    @cached_property
    def span(self) -> Span | None:
        """The first and last stamp of the rows."""
        dated = [at + log.shift for log in self.job_logs for at in log.row_times if at != NO_TIME]
        return Span(min(dated), max(dated)) if dated else None

    @cached_property
    def _busy(self) -> tuple[list[float], list[float]]:
        """When each span of finishing jobs begins, in order, and the latest end of any span up to it."""
        spans = sorted(
            (first + log.shift, last + log.shift)
            for log in self.job_logs
            for first, last in chain(log.busy, zip(log.done_at, log.done_at, strict=True))
        )
        return [first for first, _ in spans], list(accumulate((last for _, last in spans), max))

    def finished_between(self, first: float, last: float = inf) -> bool:
        """Whether a job finished in that span. Rows are stamped in whole seconds."""
        begins, ends = self._busy
        index = bisect_right(begins, last)
        return index > 0 and first // 1 <= last and ends[index - 1] >= first // 1

    def finished_after(self, line: Line) -> bool:
        if line.at is not None:
            return self.finished_between(line.at + 1)
        last = self.last_done
        return last is not None and last.source is line.source and last.number > line.number

    def count_finished(self, since: float = NO_TIME) -> int | None:
        """None for a long log, of whose finished jobs only the times are kept."""
        if any(job_log.busy for job_log in self.job_logs):
            return None
        return self._total(lambda log: sum(at + log.shift >= since for at in log.done_at))

    def _total(self, count_in: Callable[[JobLog], int]) -> int:
        """Two logs of one owner may repeat each other, so only the fuller counts."""
        counts: dict[Owner, int] = defaultdict(int)
        for log in self.job_logs:
            counts[log.owner] = max(counts[log.owner], count_in(log))
        return sum(counts.values())

    @cached_property
    def last_done(self) -> Line | None:
        lines = [job_log.line(job_log.last_done) for job_log in self.job_logs if job_log.last_done]
        return max(lines, key=lambda line: line.when, default=None)

    def starts_between(self, job: str, first: float, last: float) -> int:
        def count_in(log: JobLog) -> int:
            starts = log.tracks[job].starts if job in log.tracks else ()
            return bisect_right(starts, last - log.shift) - bisect_left(starts, first - log.shift)

        return self._total(count_in)

    def ran_again(self, run: Run) -> bool:
        """Whether a later run of the same job class came to its end."""
        tracks = ((log.tracks.get(run.job), log.shift) for log in self.job_logs)
        return any(one and one.last_start and one.last_start.at + shift > started_at(run) for one, shift in tracks)

    def stamp_above(self, line: Line) -> tuple[int, float]:
        """The number and time of the last row above a line."""
        rows = self._rows.get(line.source, [])
        index = bisect_right(rows, (line.number, inf))
        return rows[index - 1] if index else (0, NO_TIME)

    @cached_property
    def _rows(self) -> dict[Source, list[tuple[int, float]]]:
        rows: dict[Source, list[tuple[int, float]]] = defaultdict(list)
        for log in self.job_logs:
            rows[log.source] += [
                (n, at + log.shift) for n, at in zip(log.row_numbers, log.row_times, strict=True) if at > 0
            ]
        return {source: sorted(own) for source, own in rows.items()}

    def next_finish(self, line: Line) -> float | None:
        """When the first job under a line without a stamp finished. The line is no later than that."""
        begins, ends = self._busy
        index = bisect_right(ends, line.near)
        return max(begins[index], line.near) if self.finished_after(line) and index < len(begins) else None


def started_at(run: Run) -> float:
    return run.start.when if run.start else ended_at(run) - (run.seconds or 0)


def ended_at(run: Run) -> float:
    return run.end.when if run.end else inf


def _join(job_logs: list[JobLog]) -> list[Run]:
    """An excerpt may repeat part of a longer log, and then shares its owner. Or it ends where another file goes on."""
    if len(job_logs) == 1:
        return list(job_logs[0].runs())
    job_logs = sorted(job_logs, key=lambda job_log: (-job_log.row_times[-1], -len(job_log.row_times)))
    starts: dict[tuple[str, float], list[JobLog]] = defaultdict(list)
    copies = {}
    for log in job_logs:
        latest = [starts[job, track.starts[-1]] for job, track in log.tracks.items() if track.starts]
        holders = (one for one in chain(*latest[:1]) if all(one in others for others in latest[1:]))
        copies[log] = original = next((one for one in holders if one.owner.may_be(log.owner)), None)
        if original:
            log.owner = original.owner = original.owner.completed_by(log.owner)
        for start in {(job, at) for job, track in log.tracks.items() for at in track.starts}:
            starts[start].append(log)
    runs: list[Run] = []
    with_orphans: list[JobLog] = []
    for log in job_logs:
        later = (one for one in with_orphans if one is not copies[log] and one.owner.may_be(log.owner))
        has_open_runs = any(track.open for track in log.tracks.values())
        later_ends = _by_job([end for one in later for end in one.orphans] if has_open_runs else [], log.row_times[-1])
        for run in log.runs():
            if run.start and copies[log] in starts[run.job, run.start.when - log.shift]:
                continue
            if not run.end and later_ends[run.job]:
                later_ends[run.job].pop()
            else:
                runs.append(run)
        with_orphans += [log] if log.orphans else []
    return _without_bare_ends(runs)


def _without_bare_ends(runs: list[Run]) -> list[Run]:
    """`grep FAIL` repeats the ends of a log's runs without their starts."""
    first: dict[tuple[str, float, float | None], Line] = {}
    repeats = set()
    for run in sorted(runs, key=lambda run: not run.start):
        if run.end and run.end.at:
            line = first.setdefault((run.job, run.end.at, run.seconds), run.end)
            if not run.start and line.output != run.end.output and line.owner.may_be(run.end.owner):
                repeats.add(run)
    return [run for run in runs if run not in repeats]


def _by_job(endings: list[Ending], after: float) -> dict[str, list[Ending]]:
    """Those that may close a run of a log that stops at that time: they end after it, and did not begin after it."""
    by_job = defaultdict(list)
    for ending in endings:
        began = after if ending.seconds is None else ending.end.at - ending.seconds
        if ending.end.at >= after and began <= after + CROSSWISE_SLACK:
            by_job[ending.end.job].append(ending)
    return by_job
