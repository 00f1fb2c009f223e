"""What a picture of the incident shows: lanes of bars and marks. Nothing is on it without a dated line behind it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from bot.classifier.answer import Answer, Confidence
from bot.classifier.events.application import Step
from bot.classifier.events.processes import GaveUp, State
from bot.classifier.history.job_log import Run
from bot.classifier.history.processes import Death, Process
from bot.classifier.history.programs import Role
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_flow import Flow, flows
from bot.classifier.text.line import Source
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict

_MOST_EXITS = 12
"""Of one worker. More would run together."""
_LONGEST_WAIT_SHOWN = 3600
_MOST_REPEATS = 60
_QUIET_WINDOW_SECONDS = 300
_MARGIN_SHARE = 0.25
_SHORTEST_MARGIN_SECONDS = 5
_BRIEF_SHARE = 0.06
_SAME_ZONE_SECONDS = 900
"""A look at the queues that is further than this from the end of the logs may be on another clock."""
_ABOUT_WAITING = frozenset(
    {Verdict.QUEUE_NOT_CONSUMED, Verdict.MAINTENANCE_MODE, Verdict.QUEUE_BACKLOG, Verdict.WORKERS_STOPPED}
)


class Shape(Enum):
    """Each is drawn over those before it."""

    RUNNING = auto()
    OUT = auto()
    JOB_FINISHED = auto()
    JOB_FAILED = auto()
    """Or released, timed out, or lost with its worker."""
    JOB_WITHOUT_END = auto()
    WAITING = auto()


class Sign(Enum):
    EXIT = auto()
    CLEAN_EXIT = auto()
    START = auto()
    TIMEOUT = auto()
    FINISH = auto()


@dataclass(frozen=True)
class Bar:
    shape: Shape
    start: float
    end: float
    label: str = ""


@dataclass(frozen=True)
class Mark:
    sign: Sign
    at: float
    label: str = ""


@dataclass(frozen=True)
class Window:
    """In seconds on the logs' own clock."""

    start: float
    end: float

    def holds(self, at: float | None) -> bool:
        return at is not None and self.start <= at <= self.end

    def overlaps(self, bar: Bar) -> bool:
        return bar.start <= self.end and bar.end >= self.start


@dataclass
class Lane:
    name: str
    bars: list[Bar] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    note: str = ""
    """What happened here, in a few words. An uneventful lane has none."""
    undated: str = ""
    """What a status says of a worker for which nothing has a time."""

    def within(self, window: Window) -> "Lane":
        bars = [bar for bar in self.bars if window.overlaps(bar)]
        return Lane(self.name, bars, [mark for mark in self.marks if window.holds(mark.at)], self.note, self.undated)


@dataclass(frozen=True)
class Chart:
    window: Window
    workers: list[Lane]
    jobs: list[Lane]
    """One for each job class, with the runs that cannot be tied to a worker."""
    finishes: list[Mark]
    """One for each second in which any job finished."""
    waits: list[Bar]
    """For each queue on which jobs are held up, from the arrival of its oldest job to the look."""
    leaves_out_jobs: bool
    """Their log may be in another time zone, so they could stand beside the wrong exits."""


def chart(evidence: Evidence, answer: Answer) -> Chart | None:
    """The time from the first to the last repeat of the leading finding. None if nothing in it has a date."""
    if evidence.ends_at is None:
        return None
    processes, waits = _processes(evidence, answer.program), list(_waits(evidence))
    window = _window(evidence, answer, waits, evidence.ends_at)
    snapshots = {one.status.line.source: one.seen_at for one in evidence.processes if one.status and one.seen_at}
    workers = {one: _worker_lane(evidence, one, window, snapshots) for one in processes}
    shows_jobs = evidence.clocks_agree or not any(lane.note for lane in workers.values())
    jobs = _place_jobs(evidence, workers, window) if shows_jobs else []
    drawn = Chart(
        window,
        [lane.within(window) for lane in workers.values()],
        [lane for lane in (lane.within(window) for lane in jobs) if lane.bars or lane.marks],
        _finishes(evidence, window) if shows_jobs else [],
        [bar for bar in waits if window.overlaps(bar)],
        leaves_out_jobs=evidence.jobs.is_shown and not shows_jobs,
    )
    has_lanes = any(lane.bars or lane.marks for lane in drawn.workers + drawn.jobs)
    return drawn if has_lanes or len(drawn.finishes) > 1 or drawn.waits else None


def _waits(evidence: Evidence) -> Iterator[Bar]:
    for one in flows(evidence):
        dated = (look for look in reversed(one.queue.looks) if look.counted.oldest and look.counted.waiting)
        look = next((look for look in dated if look.clock), None)
        if one.flow in (Flow.NOT_CONSUMED, Flow.BACKLOG) and look and look.clock:
            at = look.clock.wall + (evidence.jobs.shift if look.clock.of_app else 0)
            if abs(at - (evidence.ends_at or at)) < _SAME_ZONE_SECONDS:
                label = f"{one.queue.label}: {one.waiting:,} waiting"
                yield Bar(Shape.WAITING, at - (look.counted.oldest or 0), at, label)


def _duration(seconds: float) -> str:
    if seconds < 180:
        return f"{seconds:.0f} s" if seconds >= 0.5 else "under 1 s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.0f} h"


def _processes(evidence: Evidence, program: str | None) -> list[Process]:
    """Those of the program that the answer is about, or else every queue worker."""
    named = (one for one in evidence.programs if one.name == program and one.role is not Role.OTHER)
    leading = min(named, key=lambda one: one.only_lists, default=None)
    # One that counts no worker only stands in for a program that has none.
    return [one for one in (leading.processes if leading else evidence.queue_processes) if one.workers]


def _window(evidence: Evidence, answer: Answer, waits: list[Bar], end: float) -> Window:
    alike = (one for one in evidence.causes if one.verdict is answer.verdict and one.program in (answer.program, None))
    times = [at for cause in sorted(alike, key=lambda one: one.when)[-_MOST_REPEATS:] for at in _times(cause, end)]
    if answer.verdict in _ABOUT_WAITING:
        times += [at for wait in waits for at in (max(wait.start, wait.end - _LONGEST_WAIT_SHOWN), wait.end)]
    if not times:
        return Window(min(max(end - _QUIET_WINDOW_SECONDS, _first_stamp(evidence, end)), end - 1), end)
    first, last = min(times), max(times)
    margin = max((last - first) * _MARGIN_SHARE, _SHORTEST_MARGIN_SECONDS)
    return Window(first - margin / 2, max(min(last + 2 * margin, end), last + margin / 4))


def _times(cause: Cause, evidence_ends: float) -> list[float]:
    """Those of a cause's lines and of its worker's return. Of a long loop, only the end."""
    deaths = sorted((death for death in cause.deaths if death.line.at), key=lambda death: death.when)
    shown = deaths[-_MOST_EXITS:]
    lines = [*cause.lines, *(death.line for death in shown), *(one.respawn.line for one in shown if one.respawn)]
    times = [line.at for line in lines if line.at and (shown == deaths or line.at >= shown[0].when)]
    is_still_running = not cause.deaths and cause.verdict is Verdict.JOB_STUCK
    return [*times, evidence_ends] if times and is_still_running else times


def _first_stamp(evidence: Evidence, default: float) -> float:
    logged = [event.line.at for process in evidence.queue_processes for event in process.log[:1]]
    return min(filter(None, [*logged, *(evidence.jobs.span or ())]), default=default)


def _worker_lane(evidence: Evidence, process: Process, window: Window, snapshots: dict[Source, float]) -> Lane:
    lane = Lane(process.name.name if process.name.is_named else "worker")
    deaths = [death for death in process.deaths if death.line.at]
    for death in deaths:
        if death.start and death.start.line.at:
            lane.bars.append(Bar(Shape.RUNNING, death.start.when, death.when))
        lane.marks.append(Mark(Sign.CLEAN_EXIT if _is_clean(death) else Sign.EXIT, death.when))
        if death.respawn and death.respawn.line.at:
            lane.bars.append(Bar(Shape.OUT, death.when, death.respawn.when))
            lane.marks.append(Mark(Sign.START, death.respawn.when))
    present = _present_state(evidence, process, window, snapshots)
    lane.bars.extend(filter(None, [present]))
    if not present and process.status and not deaths:
        lane.undated = f"{process.state.name.lower()}; the status gives no time"
    lane.note = _note(
        process, evidence.state_of(process), [death for death in deaths if window.holds(death.when)], present, window
    )
    return lane


def _is_clean(death: Death) -> bool:
    return death.exit.status == 0 or (death.asked and not death.exit.killed)


def _present_state(evidence: Evidence, process: Process, window: Window, snapshots: dict[Source, float]) -> Bar | None:
    """Since the last exit or start. A worker whose log merely ends at an exit gets no bar."""
    last = process.deaths[-1] if process.deaths else None
    if evidence.state_of(process).out:
        logged = (last.line.at if last and not last.respawn else None) or _gave_up_at(process)
        since = logged or (process.shown_by.line.at if process.shown_by else None)
        return Bar(Shape.OUT, since, max(since, window.end)) if since else None
    if process.state is State.UNSURE:
        return None
    start, status = process.start, process.status
    if start and start.line.at and not (status and status.pid and start.pid and status.pid != start.pid):
        return Bar(Shape.RUNNING, start.when, max(evidence.manager_ends_at or 0, start.when))
    # Status rows have no date, but one worker's logged start plus its uptime dates the whole table.
    seen_at = process.seen_at or (snapshots.get(status.line.source) if status else None)
    return Bar(Shape.RUNNING, seen_at - process.uptime, seen_at) if seen_at and process.uptime is not None else None


def _gave_up_at(process: Process) -> float | None:
    return next((event.line.at for event in reversed(process.log) if isinstance(event, GaveUp)), None)


def _note(process: Process, now: State, deaths: list[Death], present: Bar | None, window: Window) -> str:
    is_out = present is not None and present.shape is Shape.OUT and window.overlaps(present)
    state = "given up on" if process.state is State.FATAL else now.name.lower()
    if not deaths:
        return state if is_out else ""
    last = deaths[-1]
    what = "killed" if last.exit.killed else last.exit.signal or last.exit.words or "exited"
    what = what if len(deaths) == 1 else f"{len(deaths)} exits"
    if last.respawn and last.respawn.line.at:
        gap = _duration(last.respawn.when - last.when)
        if last.when <= (_gave_up_at(process) or 0) <= last.respawn.when:
            return f"{what}, given up on, restarted after {gap}"
        if len(deaths) > 1:
            return f"{what}, restarted each time"
        has_lasted = last is process.deaths[-1] and now is State.RUNNING
        return f"{what}, back in {gap}" if has_lasted else f"{what}, restarted after {gap}"
    return f"{what}, then {state if is_out and process.state is State.FATAL else 'no restart shown'}"


def _place_jobs(evidence: Evidence, workers: dict[Process, Lane], window: Window) -> list[Lane]:
    """Puts each run that a finding ties to an exit on that worker's lane, and gives lanes for the others."""
    cause_of = {run: cause for cause in evidence.causes for run in cause.runs}
    by_class: dict[str, Lane] = defaultdict(lambda: Lane(""))
    for run in evidence.jobs.runs:
        cause = cause_of.get(run)
        death = cause.deaths[0] if cause and len(cause.deaths) == len(cause.runs) == 1 else None
        bar = _job_bar(evidence, run, cause, death)
        if bar and window.overlaps(bar) and (cause or not _is_brief_and_harmless(bar, window)):
            worker = workers.get(death.process) if death and death.process and death.line.at else None
            lane = worker or by_class[run.job]
            lane.bars.append(bar)
            lane.marks.extend(_timeout_mark(evidence, bar, cause))
    for cause in evidence.causes:
        if cause.verdict in JOB_TIMEOUTS and not cause.runs and not cause.deaths and cause.lines[0].at:
            by_class[cause.job or "a job"].marks.append(Mark(Sign.TIMEOUT, cause.lines[0].when))
    lanes = [Lane(_short_name(job), lane.bars, lane.marks) for job, lane in by_class.items()]
    return sorted(lanes, key=lambda lane: (all(bar.shape is Shape.JOB_FINISHED for bar in lane.bars), lane.name))


def _is_brief_and_harmless(bar: Bar, window: Window) -> bool:
    """These get a tick at most: the job log keeps each finish, but the starts of only the longest."""
    return bar.shape is not Shape.JOB_FAILED and bar.end - bar.start < (window.end - window.start) * _BRIEF_SHARE


def _job_bar(evidence: Evidence, run: Run, cause: Cause | None, death: Death | None) -> Bar | None:
    name = _short_name(run.job)
    if cause and cause.verdict in JOB_TIMEOUTS:
        name += " timed out" if cause.confidence is Confidence.CONFIRMED else " likely timed out"
    start = run.start.at if run.start else None
    if run.end and run.end.at:
        if run.ends_late and not start:
            return None  # The one stamp may be the start's or the end's.
        shape = Shape.JOB_FINISHED if run.outcome is Step.DONE else Shape.JOB_FAILED
        return Bar(shape, start or run.end.at - (run.seconds or 0), run.end.at, name)
    if not start or run.end:
        return None
    if death and death.line.at:
        return Bar(Shape.JOB_FAILED, start, death.when, name)
    if not run.closes_on_error and (not cause or cause.verdict in (Verdict.ALL_JOBS_FAILING, Verdict.JOB_FAILED)):
        return None  # It may have failed at once, with no row to say so.
    return Bar(Shape.JOB_WITHOUT_END, start, max(start, evidence.ends_at or start), name)


def _timeout_mark(evidence: Evidence, bar: Bar, cause: Cause | None) -> Iterator[Mark]:
    """Where the job's time ran out, which a blocked job outlives."""
    if cause and cause.verdict in JOB_TIMEOUTS:
        limits = evidence.config.limits(cause.program, cause.job)
        if passed := [limit for limit in limits if bar.start + limit <= bar.end + 1]:
            yield Mark(Sign.TIMEOUT, min(bar.start + max(passed), bar.end), f"{max(passed)} s timeout")


def _finishes(evidence: Evidence, window: Window) -> list[Mark]:
    seconds = {at + job_log.shift for job_log in evidence.jobs.job_logs for at in job_log.done_at}
    return [Mark(Sign.FINISH, at) for at in sorted(seconds) if window.holds(at)]


def _short_name(job: str) -> str:
    return job.rpartition("\\")[2] or job
