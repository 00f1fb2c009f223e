"""Puts every source on one clock: the process manager's."""

from itertools import islice
from typing import NamedTuple

from bot.classifier.events.application import Error, Fault, JobTimedOut, WorkerStopped
from bot.classifier.events.event import Event
from bot.classifier.events.processes import Exited, ProcessEvent, Started
from bot.classifier.events.queues import Clock
from bot.classifier.history.config import DEFAULT_TIMEOUT, Config
from bot.classifier.history.job_log import JobLog
from bot.classifier.history.jobs import Jobs, ended_at, started_at
from bot.classifier.history.timeline import Timeline
from bot.classifier.text.line import Line, Source
from bot.classifier.text.stamps import DAY, NO_TIME, from_unix, in_year_of, lacks_year
from bot.lazy_regex import regex

_HOUR = 3600
_PRINTED_OFFSET = regex(r"(\d\d):(\d\d):(\d\d)(?:[.,]\d{1,9})? ?(?:Z\b|UTC|([+-])([01]\d):?(\d\d))")
_MONTHS_BACK = 150 * DAY
"""The nearest year is chosen, so this leaves a stamp a month after the clock, and eleven before it."""
_STAMP_WITHIN = 600
_NEPAL = 5 * _HOUR + 45 * 60
_ZONE_GAPS = sorted({*range(-14 * _HOUR, 14 * _HOUR + 1, _HOUR // 2), -_NEPAL, _NEPAL}, key=lambda gap: (abs(gap), gap))
_DEADLY = (Fault.PHP_MEMORY, Fault.PROCESS_CLOCK, Fault.EXECUTION_TIME, Fault.HORIZON_MEMORY)
_EXITS_COMPARED = 50
"""The zone is estimated from the latest exits. More of them would only fit more zones by chance."""
_PREFIXES_COMPARED = 10
_SHIPPING_DELAY = 300
"""A log service may stamp a line this many seconds after it was written."""
_START_TO_FIRST_LINE = 15
_START_TO_FIRST_LINE_IF_SHIFTED = 10
"""The seconds from a worker's start to its first line. A shift of the clock needs a closer fit."""
_EXIT_AFTER_MARK, _EXIT_BEFORE_MARK = 3.5, 0.25
"""The seconds by which an exit may follow or precede the moment that predicts it."""
_EXIT_AFTER_TIMEOUT = 5
_SLOW_FAILURE = 2
_FAIL_AFTER_LIMIT = 2
_FEW_PREDICTIONS = 5
"""With more predicted exits than this, one may fit a wrong zone by chance."""


def supply_years(lines: list[Line], last_row: float, *, shows_now: bool) -> None:
    """Syslog prints none. Where the server's clock is shown, a stamp is from the past."""
    dated = [line for line in lines if line.at is not None]
    reference = max([last_row, 0, *(line.when for line in dated)])
    reference -= _MONTHS_BACK if shows_now else 0
    for line in dated:
        if lacks_year(line.when):
            line.at = in_year_of(line.when, reference)


def apply_offsets(lines: list[Line], clocks: set[Line]) -> None:
    """Moves each stamp that prints its UTC offset to its server's zone. `clocks` are the outputs of `date`."""
    stamps = ((line, line.outer_at or (None if line.app_clock else line.at)) for line in lines)
    offsets = {line: offset for line, at in stamps if at and (offset := _offset(line, at))}
    zones: dict[str, int] = {}
    # Docker and Kubernetes print a Z wherever they run, so a number is more likely the server's own.
    for line in sorted(offsets, key=lambda line: (line not in clocks, offsets[line].is_z)):
        line.utc_offset = zones.setdefault(line.owner.host, offsets[line].seconds)
        gap = line.utc_offset - offsets[line].seconds
        if line.outer_at:
            line.outer_at += gap
        else:
            line.at = line.when + gap


class _Offset(NamedTuple):
    seconds: int
    is_z: bool


def _offset(line: Line, at: float) -> _Offset | None:
    """What stands behind that stamp on the line."""
    for found in _PRINTED_OFFSET.finditer(line.text[:_STAMP_WITHIN]):
        hour, minute, second, sign, hours, minutes = found.groups()
        if int(hour) * _HOUR + int(minute) * 60 + int(second) == at % DAY // 1:
            seconds = int(f"{sign}1") * (int(hours) * _HOUR + int(minutes) * 60) if sign else 0
            return _Offset(seconds, found[0].endswith("Z"))
    return None


def settle(events: list[Event], job_logs: list[JobLog], config: Config) -> bool:
    """Puts the application's lines on the server's clock. Tells whether the evidence shows how the two relate."""
    lines = list(dict.fromkeys(event.line for event in events))
    # An error that is tied to no worker must not move the clocks.
    events = [event for event in events if event.is_evidence]
    dated = [line for line in dict.fromkeys(event.line for event in events) if line.at is not None]
    jobs = Jobs(job_logs, [])
    shift = _gap_between_clocks(events)
    if shift is None:
        shift = _gap_between_offsets(dated, jobs)
    if shift is None:
        shift = _gap_on_one_line(dated, jobs)
    if shift is None:
        shift = _gap_between_logs(events, jobs, config)
    for job_log in job_logs:
        job_log.shift = shift or 0
    for line in lines:
        if shift and line.at and line.app_clock:
            line.at += shift
    jobs = Jobs(job_logs, [])
    _carry_stamps(lines, jobs, {event.line for event in events if isinstance(event, Error)})
    return shift is not None


def _gap_between_offsets(dated: list[Line], jobs: Jobs) -> float | None:
    """Where the process manager and the application both print their offset, as JSON logs do."""
    server = next((line.utc_offset for line in dated if line.utc_offset is not None and not line.outer_at), None)
    written = [
        *(line for line in dated if line.app_clock),
        *(run.lines[0] for log in jobs.job_logs for run in islice(log.runs(), 1)),
    ]
    offsets = {_offset(line, line.when) for line in written}
    app = offsets.pop() if len(offsets) == 1 else None
    return None if server is None or app is None or any(line.outer_at for line in written) else server - app.seconds


def _carry_stamps(lines: list[Line], jobs: Jobs, errors: set[Line]) -> None:
    source, above = None, (0, NO_TIME)
    for line in lines:
        if line.source is not source:
            source, above = line.source, (0, NO_TIME)
        if line.at is None:
            number, at = max(above, jobs.stamp_above(line))
            # One log says nothing of when the next was written.
            line.near = at if number > line.heading or line not in errors else NO_TIME
        else:
            above = (line.number, line.at)


def _app_times(events: list[Event], jobs: Jobs) -> list[float]:
    return [*(event.when for event in events if event.line.at and event.line.app_clock), *(jobs.span or ())]


def _gap_between_clocks(events: list[Event]) -> float | None:
    """The collector prints the server's clock and the application's, each with its zone."""
    offsets: dict[Source, dict[bool, float]] = {}
    for clock in events:
        if isinstance(clock, Clock) and clock.epoch is not None:
            offsets.setdefault(clock.line.source, {})[clock.of_app] = clock.wall - from_unix(clock.epoch)
    return next((round(shown[False] - shown[True]) for shown in offsets.values() if {True, False} <= set(shown)), None)


def _gap_on_one_line(dated: list[Line], jobs: Jobs) -> float | None:
    """The gap between a line's own stamp and a log service's. Only the time of day counts, as syslog has no year."""
    gaps = [job_log.zone_gap for job_log in jobs.job_logs if job_log.zone_gap is not None]
    gaps += [line.outer_at - line.when for line in dated if line.app_clock and line.outer_at][:_PREFIXES_COMPARED]
    # Supervisor's own stamps may differ from the log service's too.
    own = next((line.outer_at - line.when for line in dated if not line.app_clock and line.outer_at), 0)
    fitting = (zone for gap in gaps for zone in _ZONE_GAPS if _within_a_day(gap - own - zone) < _SHIPPING_DELAY)
    return next(fitting, None)


def _within_a_day(difference: float) -> float:
    """How far apart two times of day are."""
    return abs((difference + DAY / 2) % DAY - DAY / 2)


def _gap_between_logs(events: list[Event], jobs: Jobs, config: Config) -> float | None:
    managed = [one for one in events if isinstance(one, ProcessEvent) and one.line.at and not one.line.app_clock]
    app_times = _app_times(events, jobs)
    if not managed or not app_times:
        return 0
    first, last = min(app_times), max(app_times)
    exits = sorted(one.when for one in managed if isinstance(one, Exited) and one.status != 0 and not one.asked)
    gap = _gap_from_exits(exits[-_EXITS_COMPARED:], events, Jobs.joined(jobs.job_logs), config) if exits else None
    if gap is not None:
        return gap
    # A log that begins as the workers start shows the gap too.
    starts = sorted(one.when for one in managed if isinstance(one, Started))
    if any(-1 <= first - start <= _START_TO_FIRST_LINE for start in starts):
        return 0
    overlaps = first <= max(one.when for one in managed) and last >= min(one.when for one in managed)
    if overlaps or not starts:
        return None
    return next(
        (zone for zone in _ZONE_GAPS if -1 <= first + zone - starts[0] <= _START_TO_FIRST_LINE_IF_SHIFTED), None
    )


def _gap_from_exits(exits: list[float], events: list[Event], jobs: Jobs, config: Config) -> float | None:
    """The zone gap under which the most exits come just when the application's lines predict one."""
    timeouts = config.all_timeouts or [DEFAULT_TIMEOUT]
    app_times = _app_times(events, jobs)
    first, last = min(app_times), max(app_times) + max(timeouts) + _EXIT_AFTER_TIMEOUT
    is_apart = not any(first <= at <= last for at in exits)
    slow_failures = [ended_at(run) for run in jobs.failed if is_apart and (run.seconds or 0) >= _SLOW_FAILURE]
    predicted = Timeline(_predicted_exits(events, jobs, timeouts) or slow_failures, float)

    def votes(zone: float) -> int:
        return sum(bool(predicted.between(at - zone - _EXIT_AFTER_MARK, at - zone + _EXIT_BEFORE_MARK)) for at in exits)

    best = max(_ZONE_GAPS, key=votes)
    if is_apart:
        return best if votes(best) else None
    # The logs make sense as they stand, and among sixty zones one may fit by chance, so a shift needs more support.
    is_chancy = len(predicted) > _FEW_PREDICTIONS or any(jobs.open.back_from(at, at - max(timeouts)) for at in exits)
    covered = sum(first <= at - best <= last for at in exits)
    if votes(best) >= max(2 if is_chancy else 1, covered / 2, votes(0) + 1):
        return best
    return 0 if votes(0) else None


def _predicted_exits(events: list[Event], jobs: Jobs, timeouts: list[int]) -> list[float]:
    times = [start + limit for start in {started_at(run) for run in jobs.open} for limit in timeouts]
    for run in jobs.failed:
        if any(-1 <= (run.seconds or 0) - limit <= _FAIL_AFTER_LIMIT for limit in timeouts):
            times.append(ended_at(run))
    return times + [event.when for event in events if event.line.app_clock and _ends_a_worker(event)]


def _ends_a_worker(event: Event) -> bool:
    return isinstance(event, JobTimedOut | WorkerStopped) or (isinstance(event, Error) and event.fault in _DEADLY)
