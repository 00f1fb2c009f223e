"""What is known of the queues themselves, and of what keeps workers from them."""

from enum import Enum, auto

from bot.classifier.events.event import Event, event_class
from bot.classifier.text.stamps import from_unix


@event_class
class QueueEvent(Event):
    is_shared = True


@event_class
class Paused(QueueEvent):
    queue: str | None
    """None for maintenance mode, which pauses every queue."""
    paused: bool
    connection: str | None = None
    with_all: bool = False
    """By `queue:pause --all`, which only `queue:resume --all` ends."""


@event_class
class QueueCount(QueueEvent):
    """One look at one queue. A field is None where the look does not show it."""

    queue: str | None
    """None for a count that names no queue, as of the whole `jobs` table."""
    connection: str | None = None
    driver: str | None = None
    """`database`, `redis` or `sqs`, where the look went to the store and so knows no connection's name."""
    ready: int | None = None
    size: int | None = None
    """Every job: ready, delayed and reserved."""
    reserved: int | None = None
    oldest: float | None = None
    """The age in seconds of the oldest job that `ready`, or else `size`, counts."""
    newest: float | None = None
    is_capped: bool = False
    """Only so many rows were counted or shown, and there may be more."""
    max_attempts: int | None = None
    moved: bool | None = None
    """Whether the job that was first in line at the previous count has been taken."""
    workers: int | None = None
    """The processes that Horizon has on the queue."""
    time_to_clear: float | None = None
    """Horizon's "Wait", in seconds."""
    key_prefix: str | None = None
    """For `LLEN`, what the person typed before `queues:`. Redis answers 0 for a key that does not exist."""

    @property
    def waiting(self) -> int | None:
        """The jobs that no worker holds. Without `ready`, delayed jobs are among them."""
        if self.ready is not None or self.size is None:
            return self.ready
        return max(self.size - (self.reserved or 0), 0)

    @property
    def delayed(self) -> int:
        """0 where the look does not tell them apart."""
        return 0 if self.ready is None or self.size is None else self.size - self.ready - (self.reserved or 0)


@event_class
class EveryQueueCounted(QueueEvent):
    """The counts under this line cover a whole connection or store, so a queue without a row there is empty."""

    connection: str | None = None
    driver: str | None = None


@event_class
class QueueCleared(QueueEvent):
    """A person deleted the waiting jobs, so the queue is empty whether or not a worker takes from it."""

    queue: str


@event_class
class QueueConnection(QueueEvent):
    """An entry of config/queue.php, as the running application sees it."""

    name: str
    driver: str
    default_queue: str | None


@event_class
class LookFailed(QueueEvent):
    """A look at the queues gave an error in place of its counts."""

    connection: str | None
    """None if the application did not boot."""
    reason: str
    is_locked: bool = False
    """Another session has locked the table."""
    allows_counts: bool = False
    """The store refuses only writes, so only the collector can show that this is over."""


@event_class
class LongWait(QueueEvent):
    """Horizon's alert."""

    queue: str
    connection: str
    seconds: int


@event_class
class Clock(Event):
    """The server's time, which dates the looks under it."""

    epoch: float | None
    """None where the zone is not shown."""
    wall: float
    """The time on the clock face, on the scale of `text/stamps.py`."""
    of_app: bool = False
    """It is in the application's zone, which may not be the server's."""

    @property
    def moment(self) -> float:
        """The time in UTC, where the zone is shown."""
        return self.wall if self.epoch is None else from_unix(self.epoch)


@event_class
class DiskUse(Event):
    mount: str
    of_inodes: bool
    is_full: bool


@event_class
class LogFile(Event):
    """A row of `ls -l` for Laravel's own log."""

    name: str
    owner: str
    only_owner_writes: bool


class Danger(Enum):
    """Each raises the warning of the same name."""

    DISK_FULL = auto()
    LOG_NOT_WRITABLE = auto()
    WORKER_RUNS_OLD_CODE = auto()
    REDIS_EVICTS_KEYS = auto()
    QUEUE_SHARED_WITH_ANOTHER_APP = auto()
    STALE_JOB_LOCK = auto()


@event_class
class Hazard(Event):
    """A line that shows a danger to the work by itself."""

    danger: Danger
    subject: str = ""
    """The file, mount point, class, folder or unit that the line names, or what it says of them."""
    is_state: bool = False
    """It shows how things stand, so no finished job ends it, as one ends an old error in a log."""
