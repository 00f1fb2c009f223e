"""How the jobs on a queue are doing. A look that proves nothing gives `UNCLEAR`, and the answer then asks for more."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from math import inf
from typing import TypeVar

from bot.classifier.answer import QueueState, Status
from bot.classifier.events.configuration import Setting
from bot.classifier.events.event import Event
from bot.classifier.events.queues import Clock, QueueCount
from bot.classifier.events.watch import FailuresListed, HeldJob, Traffic
from bot.classifier.history.config import LATEST_ALARM, option
from bot.classifier.history.merged import RECENT, History
from bot.classifier.history.queue_looks import Looks, Queue
from bot.classifier.history.queue_routes import DEFAULT_SLEEP, Route, plain_name
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import DAY

E = TypeVar("E", Traffic, HeldJob)
Seen = TypeVar("Seen", bound=Event)

A_FEW = 10
"""So many jobs can arrive during one sleep of a healthy worker."""
MANY_ATTEMPTS = 10
LONG_WAIT = 300
_FRESH = 60
"""Jobs that have waited for longer are getting old."""
_PICKUP_SLACK = 7
"""Seconds, beyond its --sleep, within which a free worker takes a job."""
_SAME_MOMENT = 30
"""No free worker leaves a job for this many seconds, even across its own restart."""
_CLEAR_GROWTH = 3
_WEEK = 7 * DAY
_A_FEW_RELEASES = 3


ongoing = partial(Cause, status=Status.ONGOING)
"""What a look shows is the present."""


class Flow(StrEnum):
    """The worst first."""

    NOT_CONSUMED = "not_consumed"
    BACKLOG = "backlog"
    UNCLEAR = "unclear"
    ABANDONED = "abandoned"
    MOVING = "moving"
    EMPTY = "empty"

    @property
    def is_clear(self) -> bool:
        return self in (Flow.ABANDONED, Flow.MOVING, Flow.EMPTY)


def flows(history: Workload) -> list["QueueFlow"]:
    """One for each queue that was looked at, or is paused."""
    looks = history.looks
    return [QueueFlow(history, looks, one) for one in looks.queues if one.looks or one.paused or one.is_unread]


@dataclass
class QueueFlow:
    history: Workload
    looks: Looks
    queue: Queue

    @cached_property
    def flow(self) -> Flow:
        if self.queue.paused:
            return Flow.NOT_CONSUMED
        if not self.queue.looks:
            return Flow.UNCLEAR
        if self.waiting and not self.is_taken:
            if self._is_left_waiting():
                return Flow.ABANDONED if self._is_abandoned() else Flow.NOT_CONSUMED
        elif self.waiting and (self.has_grown or self.wait > LONG_WAIT):
            return Flow.BACKLOG
        if (
            self.queue.is_unread
            or (self.now.is_capped and not self.traffic)
            or self.comes_back
            or self.overdue
            or self.mostly_fails
        ):
            return Flow.UNCLEAR
        if self.has_finishes and (not self.waiting or self._keeps_up()):
            return Flow.MOVING
        # A reserved job of unknown age may be far past its timeout.
        is_empty = not self.waiting and (self.held or not self.now.reserved) and not self.queue.may_be_a_wrong_key
        return Flow.EMPTY if is_empty else Flow.UNCLEAR

    @property
    def state(self) -> QueueState:
        waiting = self.waiting if self.queue.looks else None
        return QueueState(self.queue.name or "*", self.queue.connection, waiting, self.flow.value)

    @property
    def now(self) -> QueueCount:
        return self.queue.latest.counted

    @cached_property
    def before(self) -> QueueCount | None:
        return previous.counted if (previous := self.queue.previous) else None

    def ever_seen(self, kind: type[E]) -> list[E]:
        """What any run of the collector saw of this queue."""
        key = self.queue.connection, self.queue.name
        return [one for one in self.history.events(kind) if (one.connection, plain_name(one.queue)) == key]

    def of_this_run(self, events: list[Seen]) -> list[Seen]:
        """Those from the run that gave the latest count."""
        return [one for one in events if self.queue.looks and one.line.run == self.now.line.run]

    @cached_property
    def traffic(self) -> Traffic | None:
        return next(iter(self.of_this_run(self.ever_seen(Traffic))), None)

    @cached_property
    def held(self) -> list[HeldJob]:
        return self.of_this_run(self.ever_seen(HeldJob))

    def timeout_of(self, held: HeldJob | None) -> int | None:
        """The job's own timeout, or else the longest of the workers that may hold it. 0 turns the alarm off."""
        if held and held.timeout is not None:
            return held.timeout
        beside = [route for route in self.routes if held and route.line.run == held.line.run]
        limits = [route.timeout for route in beside or self.routes if route.timeout is not None]
        limits = limits or [value.seconds or 0 for value in self.history.config.worker_timeouts()]
        return max(limits) if limits and all(limits) else None

    @cached_property
    def overdue(self) -> list[HeldJob]:
        return [held for held in self.held if held.age > (self.timeout_of(held) or inf) + LATEST_ALARM]

    @property
    def retry_after(self) -> int | None:
        settings = self.of_this_run(self.history.events(Setting))
        shown = [one for one in settings if (one.name, one.scope) == ("retry_after", self.queue.connection)]
        return int(shown[-1].value) if shown and shown[-1].value.isdecimal() else None

    @property
    def mostly_fails(self) -> bool:
        """Failures empty a queue too."""
        return self.traffic is not None and self.traffic.failed > (self.traffic.finished or 0)

    @property
    def is_in_use(self) -> bool:
        """Whether jobs were seen on the queue, or to pass through it."""
        counted = (look.counted for look in self.queue.looks[-2:] if self.flow is not Flow.ABANDONED)
        return self._was_worked_on or any(count.waiting or count.reserved for count in counted)

    @property
    def _was_worked_on(self) -> bool:
        return bool(
            self.traffic
            and (self.traffic.left or self.traffic.finished or self.traffic.failed or self.traffic.released)
        )

    @property
    def waiting(self) -> int:
        return (self.queue.looks and self.now.waiting) or 0

    @property
    def wait(self) -> float:
        """The seconds that the oldest job has waited, or that Horizon expects a new one to wait. 0 if not shown."""
        return max(self._age or 0, self.now.time_to_clear or 0)

    @property
    def _age(self) -> float | None:
        # In a bare total of a few, the oldest job may be a delayed one, or one that a worker holds.
        return None if self.now.ready is None and self.waiting <= A_FEW else self.now.oldest

    @cached_property
    def routes(self) -> list[Route]:
        return self.looks.routes.to(self.queue.connection, self.queue.name)

    @cached_property
    def is_served(self) -> bool | None:
        return self.looks.routes.serve(self.queue.connection, self.queue.name)

    @property
    def pickup(self) -> int:
        """The seconds within which a free worker takes a job. A sleep of many minutes is itself the fault."""
        sleeps = [route.sleep for route in self.routes if route.sleep <= LONG_WAIT]
        return max(sleeps, default=DEFAULT_SLEEP) + _PICKUP_SLACK

    @property
    def _waited_twice(self) -> bool:
        return bool(self.before and self.before.waiting) and (self.queue.interval or self.pickup) >= self.pickup

    @property
    def _growth(self) -> int:
        return self.waiting - (self.before.waiting or 0) if self.before and self._waited_twice else 0

    @property
    def has_grown(self) -> bool:
        """A batch that has only just been dispatched is no growth."""
        is_new = self._age is not None and self._age <= self.pickup
        # A bare total counts the jobs that the workers hold, too.
        is_bare = self.now.ready is None and self.now.reserved is None
        held = sum(process.workers for process in self.history.queue_processes) if is_bare else 0
        return self._growth >= _CLEAR_GROWTH and self.waiting - held > A_FEW and not is_new

    @property
    def is_draining(self) -> bool:
        return self.before is not None and (self.now.size or self.waiting) < (self.before.size or 0)

    @property
    def comes_back(self) -> bool:
        """Whether jobs are put back again and again. Rate-limited ones are too, but their queue drains."""
        if self.traffic and self.traffic.released > _A_FEW_RELEASES and self.traffic.finished == 0:
            return True
        if self.now.max_attempts is None:
            return bool(self.before and self.now.delayed >= max(A_FEW, self.before.delayed + _CLEAR_GROWTH))
        return self.now.max_attempts >= MANY_ATTEMPTS and bool(self.now.size) and not self.is_draining

    @property
    def casts_doubt(self) -> bool:
        """Whether the workers cannot be called up. One count of a few jobs is what a healthy pool mostly shows."""
        if self.flow is not Flow.UNCLEAR or not self.waiting or self.is_taken:
            return False
        stays = self.wait > _FRESH or (self._waited_twice and self.waiting >= _CLEAR_GROWTH)
        return self.waiting > A_FEW or stays or self.is_served is False or self.now.workers == 0

    @cached_property
    def silence(self) -> float | None:
        """Seconds from the last finished job to the look. Rows name no queue, so all workers must serve this one."""
        programs = {job_log.owner.program for job_log in self.history.jobs.job_logs}
        has_strangers = len(programs) > 1 and not programs <= {route.program for route in self.routes}
        if has_strangers or len(self.routes) < len(self.looks.routes.all):
            return None
        return seconds_since_a_finish(self.history, self.now.line)

    @property
    def has_finishes(self) -> bool:
        """Whether jobs were seen to finish in the last minutes. A released job prints DONE too."""
        if self.finished_in_the_look:
            return True
        if self.traffic and self.traffic.released:
            return False
        ages = (self.silence, self.traffic and self.traffic.last_finished)
        return any(isinstance(age, int | float) and abs(age) <= RECENT for age in ages)

    @cached_property
    def finished_in_the_look(self) -> bool:
        """Whether a job left the queue between the counts, with no failure recorded."""
        if self.traffic or not self.before:
            return bool(self.traffic and self.traffic.finished)
        now, began = self.now, self.queue.previous and self.queue.previous.clock
        lists = self.of_this_run(self.history.events(FailuresListed))
        none_failed = any(began and (one.latest or -inf) < began.wall for one in lists)
        none_came_back = (now.max_attempts or 0) <= 1 and now.delayed <= self.before.delayed
        return none_failed and (self.is_draining or bool(now.moved and none_came_back))

    @property
    def _works_at_the_look(self) -> bool:
        is_timed = self.queue.latest.clock is not None and self.now.moved is not False
        return is_timed and self.silence is not None and -LONG_WAIT <= self.silence <= _SAME_MOMENT

    @cached_property
    def ahead(self) -> list[QueueCount]:
        """The counts of the other queues that this one's workers are busy with."""
        counts = (one.latest.counted for one in self.looks.queues if one.looks and one.name in self._other_names)
        return [count for count in counts if count.reserved or count.moved]

    @property
    def _other_names(self) -> set[str]:
        return {name for route in self.routes for name in route.queues or () if name != self.queue.name}

    @property
    def is_taken(self) -> bool:
        """Whether this queue's workers are seen at work, on it or on another of their queues."""
        holds_jobs = self.now.reserved or (self.before and self.before.reserved and self.now.moved is None)
        works = self._works_at_the_look and self.is_served is not False
        is_seen = self.queue.has_shrunk or self._was_worked_on or holds_jobs
        return bool(is_seen or self.now.workers or self.ahead or works)

    def _keeps_up(self) -> bool:
        """Whether the jobs that wait are not getting old."""
        if self.is_draining:
            return True
        advances = self._works_at_the_look or (self.finished_in_the_look and self.now.moved is not False)
        if self._age is None:
            return advances and self.waiting <= A_FEW and self._growth < _CLEAR_GROWTH
        return self._age <= (_FRESH if advances or self.queue.has_shrunk else self.pickup)

    def _is_abandoned(self) -> bool:
        """Where the newest job's age is not shown, the oldest must be far older, and the queue must stand still."""
        if self.now.newest is not None:
            return self.is_served is False and self.now.newest > _WEEK
        return self.is_served is False and self._waited_twice and not self._growth and self.wait > 4 * _WEEK

    def _is_left_waiting(self) -> bool:
        """Whether a free worker would have taken one of the jobs by now."""
        now, is_many = self.now, self.waiting > A_FEW
        stays_first = now.moved is False and (self.queue.interval or 0) > self.pickup - _PICKUP_SLACK
        if self.is_served is False or now.workers == 0:
            return stays_first or ((is_many or self._waited_twice) if self._age is None else self._age > self.pickup)
        # A total may be of delayed jobs, and the workers may be busy on a queue that was not counted.
        counted = {one.name for one in self.looks.queues if one.looks}
        if now.ready is None or now.reserved is None or not self._other_names <= counted:
            return False
        if stays_first or any(option(command, "rest") for command in self.looks.routes.commands):
            return stays_first
        return (is_many and self._waited_twice) if self._age is None else self._age >= max(_SAME_MOMENT, self.pickup)


def seconds_since_a_finish(history: Workload, look: Line) -> float | None:
    """From the workers' last DONE row to a count, or else to the end of the evidence."""
    last, clock = history.jobs.last_done, history.looks.times.above(look)
    if not last or last.at is None:
        return None
    if not clock:
        return (history.ends_at or last.at) - last.at
    return time_of(history, clock) - last.at


def time_of(history: History, clock: Clock) -> float:
    return clock.wall + (history.jobs.shift if clock.of_app else 0)
