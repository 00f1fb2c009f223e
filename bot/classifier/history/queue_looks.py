"""Sorts the counts of every source by place and queue, and puts each queue's in order."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bot.classifier.events.event import Event
from bot.classifier.events.places import Place
from bot.classifier.events.queues import Clock, EveryQueueCounted, LookFailed, Paused, QueueCount
from bot.classifier.history.collector_runs import may_be_one
from bot.classifier.history.headings import Headings
from bot.classifier.history.hosts import places_in
from bot.classifier.history.look_times import LookTimes
from bot.classifier.history.merged import RECENT, History
from bot.classifier.history.queue_routes import HOLDS_NO_JOBS, Routes, plain_name
from bot.classifier.text.line import Line

_DRIFT = 0.2
"""The share by which the ready jobs may change between two commands of one sitting."""


class Look(NamedTuple):
    counted: QueueCount
    clock: Clock | None


@dataclass(eq=False)
class Queue:
    name: str | None
    """None for a count that names no queue."""
    connection: str | None
    looks: list[Look] = field(default_factory=list)
    """The readable ones, oldest first."""
    is_unread: bool = False
    """The latest try at a count gave no number."""
    paused: Paused | None = None
    where: str = ""
    """As in "on web1", if queues were looked at in several places."""

    @property
    def latest(self) -> Look:
        """The latest look, unless it is a bare total that an earlier look splits into ready and delayed jobs."""
        last = self.looks[-1]
        if last.counted.ready is not None or not last.counted.size:
            return last
        split = next((look for look in reversed(self.looks) if look.counted.ready is not None), None)
        if not split or split.counted.size is None:
            return last
        return split if abs(last.counted.size - split.counted.size) <= _DRIFT * (split.counted.ready or 0) else last

    @property
    def previous(self) -> Look | None:
        """The look before the latest, by the same means. Different commands of one sitting come in any order."""
        latest = self.latest
        alike = [look for look in self.looks if _shape(look.counted) == _shape(latest.counted)]
        return alike[-2] if len(alike) > 1 else None

    @property
    def may_be_a_wrong_key(self) -> bool:
        """Laravel puts a prefix before its Redis keys, and the only looks are zeros for a key without one."""
        return bool(self.looks) and all(one.counted.key_prefix == "" and not one.counted.ready for one in self.looks)

    @property
    def has_shrunk(self) -> bool:
        """Whether those two looks show that a job was taken between them."""
        now, before = self.latest.counted, self.previous
        return bool(now.moved) or (before is not None and (now.waiting or 0) < (before.counted.waiting or 0))

    @property
    def interval(self) -> float | None:
        """The seconds between those two looks, if each has its own time."""
        first, second = self.previous and self.previous.clock, self.latest.clock
        return second.moment - first.moment if first and second and first is not second else None

    @property
    def label(self) -> str:
        if self.name is None:
            return "an SQS queue" if "sqs" in (self.connection or "") else "the jobs table"
        return f"{self.connection}:{self.name}" if self.connection else self.name


class Site:
    """What the looks in one place show. A later look replaces an earlier one only here: staging is not production."""

    def __init__(self, routes: Routes, clocks: LookTimes) -> None:
        self._routes, self._clocks = routes, clocks
        self.place: Place | None = None
        self.queues: dict[tuple[str | None, str | None], Queue] = {}
        self.whole_stores: dict[str | None, EveryQueueCounted] = {}
        """The connections on which a queue that is not listed is known to be empty."""
        self.failures: dict[str | None, LookFailed] = {}
        """By connection, the failed looks that no later count makes up for."""
        self.maintenance: Paused | None = None

    def add(self, event: Event) -> None:
        if isinstance(event, QueueCount):
            self._add_count(event)
        elif isinstance(event, EveryQueueCounted):
            self._add_whole_store(event)
        elif isinstance(event, LookFailed):
            self._add_failure(event)
        elif isinstance(event, Paused) and event.queue is None:
            self.maintenance = event if event.paused else None
        elif isinstance(event, Paused):
            self._queue(event.queue, event.connection).paused = event if event.paused else None

    def _add_count(self, count: QueueCount) -> None:
        queue = self._queue(count.queue, count.connection or self._routes.connection_on(count.driver))
        if count.key_prefix is not None and not count.ready and queue.looks and _adds_nothing(count, queue.looks):
            return
        queue.is_unread = count.waiting is None
        if queue.is_unread:
            return
        self._forget_failures(queue.connection)
        look = Look(count, self._clocks.above(count.line))
        if queue.looks and queue.looks[-1].counted.line is self._emptied_by(queue):
            queue.looks.pop()
        if not queue.looks or not _is_sent_again(look, queue.looks[-1]):
            queue.looks.append(look)

    def _emptied_by(self, queue: Queue) -> Line | None:
        """A count of a whole store takes each of its queues for empty, until that queue's own row comes."""
        whole = self.whole_stores.get(queue.connection)
        return whole.line if whole else None

    def _add_whole_store(self, event: EveryQueueCounted) -> None:
        connection = event.connection or self._routes.connection_on(event.driver)
        self.whole_stores[connection] = event
        self._forget_failures(connection)
        if event.connection:
            self.failures.pop(connection, None)
            # The application has named its own queues, so an earlier try at one that may not exist is moot.
            self.queues = {key: queue for key, queue in self.queues.items() if queue.looks or queue.paused}
        for queue in self.queues.values():
            if queue.connection == connection:
                empty = QueueCount(event.line, queue.name, connection, size=0)
                queue.looks.append(Look(empty, self._clocks.above(event.line)))
                queue.is_unread = False

    def _add_failure(self, event: LookFailed) -> None:
        known = self.failures.get(event.connection)
        if not (known and known.is_locked and known.line.source is event.line.source):
            self.failures[event.connection] = event
        self.whole_stores = {
            name: one for name, one in self.whole_stores.items() if event.connection not in (name, None)
        }
        for queue in self.queues.values():
            queue.is_unread = queue.is_unread or event.connection in (queue.connection, None)

    def _forget_failures(self, connection: str | None) -> None:
        """A store that refuses writes can still be counted."""
        self.failures = {
            name: one for name, one in self.failures.items() if name not in (connection, None) or one.allows_counts
        }

    def _queue(self, name: str | None, connection: str | None) -> Queue:
        """A name without a connection means the default connection, which may be shown only by a later line."""
        plain = name and plain_name(name)
        connection = connection or self._routes.default_connection
        if connection is None:
            connection = next((known for known, other in self.queues if other == plain), None)
        elif unplaced := self.queues.pop((None, plain), None):
            unplaced.connection = connection
            self.queues[connection, plain] = unplaced
        return self.queues.setdefault((connection, plain), Queue(plain, connection))


class Looks:
    def __init__(self, history: History) -> None:
        self.routes = Routes(history)
        self.times = LookTimes(history.events(Clock))
        self._sites: list[Site] = []
        places = Headings(places_in(history.all_events))
        kinds = (EveryQueueCounted, QueueCount, LookFailed, Paused)
        for event in self.times.in_order(event for kind in kinds for event in history.events(kind)):
            if not self._pause_has_ended(history, event):
                self._site_at(places.above(event.line)).add(event)
        self.whole_stores = {name: one for site in self._sites for name, one in site.whole_stores.items()}
        self.failures = {name: one for site in self._sites for name, one in site.failures.items()}
        self.maintenance = {self._where(site): site.maintenance for site in self._sites if site.maintenance}
        """By place, as in "on web1", the word that the application is down."""
        self.queues: list[Queue] = []
        for site in self._sites:
            for queue in site.queues.values():
                queue.where = self._where(site)
                if self.routes.driver(queue.connection) not in HOLDS_NO_JOBS:
                    self.queues.append(queue)

    @property
    def failures_in_use(self) -> list[LookFailed]:
        used = {None, self.routes.default_connection, *(route.connection for route in self.routes.all)}
        return [failure for failure in self.failures.values() if failure.connection in used]

    def on_the_server(self, epoch: float, line: Line) -> float | None:
        """A Unix time on the clock of the server's logs, by the `date` that was run beside the line."""
        for clock in self.times.all:
            if clock.epoch and not clock.of_app and clock.line.run == line.run:
                return clock.wall + epoch - clock.epoch
        return None

    def _where(self, site: Site) -> str:
        other = next((one.place for one in self._sites if one is not site), None)
        return site.place.where_beside(other) if site.place and other else ""

    def _site_at(self, place: Place | None) -> Site:
        """The latest site that may be this place. Output under no prompt goes on from the output before it."""
        fitting = (one for one in reversed(self._sites) if may_be_one(place, one.place))
        site = next(fitting, None) or Site(self.routes, self.times)
        site.place = place or site.place
        self._sites = [*(one for one in self._sites if one is not site), site]
        return site

    def _pause_has_ended(self, history: History, event: Event) -> bool:
        """A worker that is started after a pause was lifted prints no RESUMED, and simply finishes jobs."""
        if not isinstance(event, Paused) or not event.paused or not event.queue or not event.line.at:
            return False
        is_the_only_queue = {route.queues for route in self.routes.all} == {(event.queue,)}
        own = history.jobs.only(lambda owner: owner.program in ("", event.line.owner.program))
        return is_the_only_queue and own.finished_between(event.line.at + RECENT)


def _adds_nothing(key: QueueCount, looks: list[Look]) -> bool:
    """Whether a listed key was counted already, or a 0 is for another key than the one that held jobs."""
    if key.ready is None:
        return bool(looks[-1].counted.waiting)
    prefixes = {look.counted.key_prefix for look in looks if look.counted.waiting} - {None}
    if prefixes:
        return key.key_prefix not in prefixes
    return not key.key_prefix and any(look.counted.key_prefix != "" for look in looks)


def _is_sent_again(look: Look, last: Look) -> bool:
    return look == last and look.counted.line.source is not last.counted.line.source


def _shape(count: QueueCount) -> tuple[bool, bool]:
    return count.ready is None, count.reserved is None
