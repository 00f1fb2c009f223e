"""One program or replica on one host, with the causes found so far, and which line goes with which death, run or error.

Worker output names no process, so most of these links go by time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf

from bot.classifier.events.application import Error, Fault
from bot.classifier.events.processes import Exited, State
from bot.classifier.events.watch import Traffic
from bot.classifier.history.config import same_job
from bot.classifier.history.job_log import Run
from bot.classifier.history.jobs import ended_at, started_at
from bot.classifier.history.merged import History
from bot.classifier.history.processes import NOTICE_SECONDS, Death, Process
from bot.classifier.history.programs import Role
from bot.classifier.history.queue_looks import Looks
from bot.classifier.history.timeline import MOST_TRIED, Timeline
from bot.classifier.rules.cause import Cause
from bot.classifier.text.line import ANYONE, Line, Owner
from bot.classifier.text.stamps import DAY, NO_TIME
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict

_LOOK_TO_END = 30
"""The collector ends within this many seconds of its last count."""
_ENDINGS = dict.fromkeys(JOB_TIMEOUTS, "after a job timeout") | {
    Verdict.OOM_KILL: "killed for memory",
    Verdict.PHP_MEMORY_FATAL: "at PHP's memory_limit",
    Verdict.WORKER_MEMORY_LIMIT: "at the --memory limit",
}
_ROW_TO_ENTRY = 2
"""The seconds from a FAIL row to a log's entry about the same failure."""


@dataclass(eq=False)
class Workload(History):
    """What each rule gets. It holds no job, error or process that is known to be another's."""

    owner: Owner = ANYONE

    def __post_init__(self) -> None:
        super().__post_init__()
        self.causes: list[Cause] = []
        """Rules read these, and only `find_causes` adds to them."""
        self.explained: set[Run] = set()
        self._verdicts: dict[int, Verdict] = {}
        self._looping: set[Process | None] = set()
        # What no cause explains yet. The deaths are those of what may be a worker.
        of_workers = (death for death in self.deaths if self.role(death.program) is not Role.OTHER)
        self.free_deaths = Timeline(of_workers, lambda death: death.when)
        self.open_runs, self.failed_runs = Timeline(self.jobs.open, started_at), Timeline(self.jobs.failed, ended_at)

    @cached_property
    def looks(self) -> Looks:
        return Looks(self)

    def add(self, cause: Cause) -> None:
        if cause.follows:
            cause.follows.aftermath = cause
        else:
            self.causes.append(cause)
        self.explained.update(cause.runs)
        self._looping.add(cause.looping)
        for death in cause.deaths:
            self._verdicts.setdefault(id(death.exit), cause.verdict)
            self.free_deaths.discard(death)
        for run in cause.runs:
            (self.failed_runs if run.end else self.open_runs).discard(run)

    def verdict_of(self, death: Death) -> Verdict | None:
        """That of the first cause that explains it."""
        return self._verdicts.get(id(death.exit))

    def state_of(self, process: Process) -> State:
        return State.LOOPING if process in self._looping else process.state

    @property
    def machine(self) -> str:
        return self.host.place.machine if self.host else ""

    def owns(self, line: Line) -> bool:
        """Whether the line is shown to be this workload's, and so no other has it. A replica's program has it too."""
        is_shown = all(mine in ("", shown) for mine, shown in zip(self.owner, line.owner, strict=True))
        return is_shown and any(self.owner) and not self.owner.replica

    def unexplained(self) -> list[Death]:
        """Deaths of what may be a worker, for which no rule has given a cause."""
        return list(self.free_deaths)

    def how_it_ended(self, death: Death) -> str | None:
        """A few words for the exit that led to an outage."""
        verdict = self.verdict_of(death)
        if verdict is Verdict.WORKER_MEMORY_LIMIT and self.under_horizon:
            return "at horizon.memory_limit"
        return (verdict and _ENDINGS.get(verdict)) or death.exit.words

    @property
    def finishes_in_a_look(self) -> list[Traffic]:
        """The collector sees jobs finish with no log, though not in which of several workloads."""
        return [] if any(self.owner) else [one for one in self.events(Traffic) if one.finished]

    def has_worked_since(self, line: Line) -> bool:
        if self.jobs.finished_after(line):
            return True
        seen = self.finishes_in_a_look
        age = (self.ends_at or 0) - line.at if line.at else 0
        return any(one.line.source.arrival > line.source.arrival or age > one.seconds + _LOOK_TO_END for one in seen)

    def has_restarted_since(self, line: Line) -> bool:
        """Whether every worker was started after the line, and has lasted."""
        starts = [process.running_since(self.ends_at) for process in self.queue_processes]
        return bool(starts and line.at) and all(start and start > line.when for start in starts)

    def tie(self, cause: Cause, death: Death | None, *, with_job: bool = True) -> Cause:
        """Makes a cause explain a death, and the job that was lost with it."""
        if death:
            cause.deaths, cause.program = [death], death.program
            cause.lines.append(death.line)
            if with_job and (run := self.job_lost_with(death)) and same_job(cause.job, run.job):
                cause.lines, cause.job, cause.runs = [*run.lines, *cause.lines], run.job, [run]
        return cause

    def death_after(self, line: Line, within: float, fits: Callable[[Exited], bool]) -> Death | None:
        """The death that followed a line, preferably one without a cause yet.

        A line without a stamp takes the next death that fits, or else the last.
        """
        span = (line.at - 1, line.at + within) if line.at is not None else (line.near, inf)
        for deaths in (self.free_deaths, self.deaths):
            near = deaths.back_from(inf, NO_TIME) if span[0] == NO_TIME else deaths.between(*span)
            for death in near[:MOST_TRIED]:
                if fits(death.exit) and self.may_have_written(death, line):
                    return death
        return None

    def may_have_written(self, death: Death, line: Line) -> bool:
        if self.role(death.program) is Role.OTHER:
            return False
        if not death.process:
            return death.line.at is not None or line.source is not death.line.source or line.number <= death.line.number
        name, replica = death.process.name, line.owner.replica
        # Compose prints `worker-1` in the prefix, and `shop-worker-1` elsewhere.
        return not (name.manager.runs_containers and name.is_named and replica) or replica.endswith(name.name)

    def job_lost_with(self, death: Death) -> Run | None:
        """The job that the worker held: it began after the worker's start, and never ended. None if several fit."""
        born = death.start.when - 1 if death.start else death.when - DAY
        runs = self.open_runs.back_from(death.when, born)[:MOST_TRIED]
        held = (run for run in runs if self.may_have_written(death, run.lines[0]))
        latest = next(held, None)
        return latest if latest and all(same_job(run.job, latest.job) for run in held) else None

    def failure_at(self, line: Line, job: str | None) -> Run | None:
        """The FAIL row that a line about a failed job goes with: the nearest, preferably one without a cause yet."""
        span = (line.at + 1, line.at - _ROW_TO_ENTRY) if line.at else (inf, line.near - 1)
        near = (run for runs in (self.failed_runs, self.jobs.failed) for run in runs.back_from(*span)[:MOST_TRIED])
        own = (run for run in near if same_job(run.job, job))
        return (
            min(own, key=lambda run: abs(ended_at(run) - line.when // 1), default=None) if line.at else next(own, None)
        )

    def reason_for(self, run: Run) -> Error | None:
        """The ordinary error that was recorded for a FAIL row."""
        errors = self._job_errors.between(ended_at(run) - 1, ended_at(run) + 1)
        return next((error for error in errors if same_job(error.job, run.job)), None)

    @cached_property
    def _job_errors(self) -> Timeline[Error]:
        errors = self.errors(Fault.JOB_EXCEPTION, Fault.CLIENT_TIMEOUT, Fault.BACKEND, Fault.POLL, Fault.PROCESS_CLOCK)
        return Timeline(errors, lambda error: error.when)

    def all_lived_through(self, line: Line) -> bool:
        """Whether the process manager shows that no worker exited at that moment."""
        if line.at is None or self.under_horizon:
            return False
        return self._all_alive_since <= line.at < (self.manager_ends_at or 0) - NOTICE_SECONDS

    @cached_property
    def _all_alive_since(self) -> float:
        starts = [
            one.start.when if one.start and self.state_of(one) is State.RUNNING else inf for one in self.queue_processes
        ]
        return max(starts, default=inf) - 1
