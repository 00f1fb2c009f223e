"""Lines that bear on the workers and are about no one process or job."""

from enum import Enum, auto

from bot.classifier.events.event import Event, event_class


class Sign(Enum):
    WORKER_BOOTED = auto()
    START_REFUSED = auto()
    """A group of workers did not start, because one of its name seems to be running."""
    RESTART_SENT = auto()
    NOT_A_WORKER = auto()
    ILLEGIBLE = auto()
    UNSETTLING = auto()
    """It bears on the workers, and proves nothing."""
    CLOCK = auto()
    """The output of `date`."""


@event_class
class Remark(Event):
    sign: Sign


class Resembles(Enum):
    """What an unread line looks like, the most telling first."""

    JOB_ROW = auto()
    STATUS = auto()
    ERROR = auto()
    GARBLED = auto()
    """A row of a known table that could not be parsed, or a spot in a picture."""


@event_class
class Unread(Event):
    """A line that looks like trouble, and that no format understands."""

    resembles: Resembles

    is_evidence = False
    is_shared = True


@event_class
class FailedJobsCounted(Event):
    count: int
    period: str = ""
    """As a dashboard gives it, such as "past 7 days". A list has none."""
