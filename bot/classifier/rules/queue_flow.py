"""How the jobs on a queue are doing. A look that proves nothing gives `UNCLEAR`, and the answer then asks for more."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from math import inf

from bot.classifier.events.queues import Clock, QueueCount
from bot.classifier.history.config import has_flag, option
from bot.classifier.history.merged import History
from bot.classifier.history.queue_looks import Looks, Queue
from bot.classifier.history.queue_routes import DEFAULT_SLEEP, Route
from bot.classifier.history.recency import RECENT
from bot.classifier.text.line import Line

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
_SMALLEST_ZONE_GAP = 1800


class Flow(StrEnum):
    """The worst first."""

    NOT_CONSUMED = "not_consumed"
    BACKLOG = "backlog"
    UNCLEAR = "unclear"
    MOVING = "moving"
    EMPTY = "empty"

    @property
    def is_clear(self) -> bool:
        return self in (Flow.MOVING, Flow.EMPTY)


def flows(history: History, looks: Looks) -> list["QueueFlow"]:
    """One for each queue that was looked at, or is paused."""
    return [QueueFlow(history, looks, one) for one in looks.queues if one.looks or one.paused or one.is_unread]


@dataclass
class QueueFlow:
    history: History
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
                return Flow.NOT_CONSUMED
        elif self.waiting and (self.has_grown or self.wait > LONG_WAIT):
            return Flow.BACKLOG
        if self.queue.is_unread or self.comes_back:
            return Flow.UNCLEAR
        if self.has_finishes and (not self.waiting or self._keeps_up()):
            return Flow.MOVING
        # A reserved job of unknown age may be far past its timeout.
        is_empty = not self.waiting and not self.now.reserved and not self.queue.may_be_a_wrong_key
        return Flow.EMPTY if is_empty else Flow.UNCLEAR

    @property
    def now(self) -> QueueCount:
        return self.queue.latest.counted

    @cached_property
    def before(self) -> QueueCount | None:
        return previous.counted if (previous := self.queue.previous) else None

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
    def _pickup(self) -> int:
        """The seconds within which a free worker takes a job."""
        return max((route.sleep for route in self.routes), default=DEFAULT_SLEEP) + _PICKUP_SLACK

    @property
    def _waited_twice(self) -> bool:
        return bool(self.before and self.before.waiting) and (self.queue.interval or self._pickup) >= self._pickup

    @property
    def _growth(self) -> int:
        return self.waiting - (self.before.waiting or 0) if self.before and self._waited_twice else 0

    @property
    def has_grown(self) -> bool:
        """A batch that has only just been dispatched is no growth."""
        is_new = self._age is not None and self._age <= self._pickup
        # A bare total counts the jobs that the workers hold, too.
        held = sum(process.workers for process in self.history.queue_processes) if self._is_bare else 0
        return self._growth >= _CLEAR_GROWTH and self.waiting - held > A_FEW and not is_new

    @property
    def _is_bare(self) -> bool:
        return self.now.ready is None and self.now.reserved is None

    @property
    def is_draining(self) -> bool:
        return self.before is not None and (self.now.size or self.waiting) < (self.before.size or 0)

    @property
    def comes_back(self) -> bool:
        """Whether jobs are put back again and again. Rate-limited ones are too, but their queue drains."""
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
        if len(self.routes) < len(self.looks.routes.all):
            return None
        return seconds_since_a_finish(self.history, self.looks, self.now.line)

    @property
    def has_finishes(self) -> bool:
        return self.silence is not None and abs(self.silence) <= RECENT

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
        worked = self._is_bare and self._silence_at_the_status <= _SAME_MOMENT and abs(self.silence or 0) <= LONG_WAIT
        works = (self._works_at_the_look or worked) and self.is_served is not False
        return bool(self.queue.has_shrunk or holds_jobs or self.now.workers or self.ahead or works)

    def _keeps_up(self) -> bool:
        """Whether the jobs that wait are not getting old."""
        if self.is_draining:
            return True
        if self._age is None:
            return self._works_at_the_look and self.waiting <= A_FEW and self._growth < _CLEAR_GROWTH
        advances = self.queue.has_shrunk or self._works_at_the_look
        return self._age <= (_FRESH if advances else self._pickup)

    def _is_left_waiting(self) -> bool:
        """Whether a free worker would have taken one of the jobs by now."""
        now, is_many = self.now, self.waiting > A_FEW
        if self.is_served is False or now.workers == 0:
            return (is_many or self._waited_twice) if self._age is None else self._age > self._pickup
        if not self._other_names <= {one.name for one in self.looks.queues if one.looks}:
            return False
        if now.ready is None or now.reserved is None:
            # Only the workers' silence tells a growing total from one of delayed jobs.
            return self._growth >= _CLEAR_GROWTH and is_many and self._are_silent()
        if now.moved is False and (self.queue.interval or 0) > self._pickup - _PICKUP_SLACK:
            return True
        if any(option(command, "rest") for command in self.looks.routes.commands):
            return False
        return (is_many and self._waited_twice) if self._age is None else self._age >= max(_SAME_MOMENT, self._pickup)

    def _are_silent(self) -> bool:
        is_quiet = any(has_flag(one, flag) for one in self.looks.routes.commands for flag in ("quiet", "q", "silent"))
        longest = inf if self.history.clocks_agree else _SMALLEST_ZONE_GAP
        return _FRESH < self._silence_at_the_status < longest and not is_quiet

    @property
    def _silence_at_the_status(self) -> float:
        """A log that was copied some minutes before the count only seems silent. Infinite where it is not shown."""
        seen = [process.seen_at for process in self.history.queue_processes if process.seen_at]
        span = self.history.jobs.span
        return max(seen) - span[1] if seen and span and self.silence is not None else inf


def seconds_since_a_finish(history: History, looks: Looks, look: Line) -> float | None:
    """From the workers' last DONE row to a count, or else to the end of the evidence."""
    last, clock = history.jobs.last_done, looks.clock_above(look)
    if not last or last.at is None:
        return None
    if not clock:
        return (history.ends_at or last.at) - last.at
    return time_of(history, clock) - last.at


def time_of(history: History, clock: Clock) -> float:
    return clock.wall + (history.jobs.shift if clock.of_app else 0)
