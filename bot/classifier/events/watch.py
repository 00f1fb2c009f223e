"""What the collector sees while it watches the queues. A later run in the same place replaces all of it."""

from enum import StrEnum

from bot.classifier.events.event import Event, event_class
from bot.classifier.events.queues import QueueEvent


@event_class
class Traffic(QueueEvent):
    """What became of a queue's jobs between the two counts. Each number is a lower bound."""

    connection: str
    queue: str
    seconds: int
    arrived: int
    left: int
    finished: int | None
    """None where failures are not recorded, so that a job that left may have failed."""
    failed: int
    released: int
    retaken: int
    """Jobs that were handed out again because `retry_after` ran out."""
    last_finished: int | None
    """The seconds since Horizon recorded a finish."""


@event_class
class HeldJob(QueueEvent):
    connection: str
    queue: str
    job: str | None
    age: int
    since: int
    """When it was reserved, in seconds since the epoch."""
    attempts: int
    timeout: int | None
    """The job's own."""


@event_class
class FailuresListed(QueueEvent):
    """The collector read `failed_jobs`, so a job that left its queue and is not listed has finished."""

    latest: float | None


@event_class
class WatchedWorker(Event):
    """A process that takes jobs."""

    started: int
    woke: int | None
    """How often it woke during the look. A free worker wakes at each poll."""


@event_class
class Turnover(Event):
    seconds: int
    started: int
    ended: int
    short_lived: int
    """The workers that started and ended within seconds."""


@event_class
class NoScheduler(Event):
    tasks: int


class Barrier(StrEnum):
    """What keeps running workers from jobs, the surest first. Each is a kind of QUEUE_NOT_CONSUMED."""

    LOCKED = "locked"
    ELSEWHERE = "elsewhere"
    OLD_SETTINGS = "old_settings"


@event_class
class Blocked(QueueEvent):
    barrier: Barrier
    reason: str
    """A clause, as in "an open transaction has locked their rows"."""
    connection: str | None = None
