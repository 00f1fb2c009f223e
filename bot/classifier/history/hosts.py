"""Which server each line is from. An environment, a namespace or a container with its own workers counts as one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby

from bot.classifier.events.event import Event, by_arrival
from bot.classifier.events.places import Heading, Place, lasting_name
from bot.classifier.events.processes import ProcessEvent, ProcessName, Started, State, Status
from bot.classifier.history.headings import Headings
from bot.classifier.text.line import Line

MOST_HOSTS = 50
"""Each is judged alone, which takes time."""


@dataclass(eq=False)
class Host:
    places: list[Place]
    """Every way in which the evidence names it."""
    where: str = ""
    """What tells it from the other hosts, as in "on web1". Empty for the only host."""

    @property
    def place(self) -> Place:
        return reduce(Place.completed_by, self.places)


class Hosts:
    def __init__(self, events: list[Event], lines: Iterable[Line]) -> None:
        """`lines` are all that may have a host in their prefix."""
        shown = [place for place in places_in(events) if not place.is_of_a_store] + _headings_of_servers(events)
        self._above = Headings(sorted(shown, key=by_arrival))
        lines = [line for line in lines if line.host]
        self._prefixes: dict[Place | None, set[str]] = defaultdict(set)
        for line in lines:
            self._prefixes[self._above.above(line)].add(line.host)
        self._pids: dict[Place | None, set[object]] = defaultdict(set)
        for event in events:
            if isinstance(event, Started | Status) and event.pid:
                self._pids[self.place_of(event.line)].add((event.process, event.pid))
        self.all: list[Host] = []
        self.left_out: Line | None = None
        """A line of a host, or of a replica in trouble, beyond `MOST_HOSTS`."""
        places = dict.fromkeys(filter(None, map(self.place_of, [*lines, *(place.line for place in self._above.all)])))
        self._hosts = {place: self._join(place) for place in sorted(places, key=lambda one: -len(one.parts))}
        for host in self.all if len(self.all) > 1 else ():
            host.where = host.place.where_among([other.place for other in self.all])

    def place_of(self, line: Line) -> Place | None:
        """A syslog prefix counts where the prompt names no machine, or where the log is of several."""
        above = self._above.above(line)
        if line.host and lasting_name(line.host) and (not above or not above.machine or len(self._prefixes[above]) > 1):
            return replace(above or Place(line), host=line.host, alias="")
        return above or None

    def of(self, line: Line) -> Host | None:
        """None if the line may be from any."""
        place = self.place_of(line)
        return self._hosts.get(place) if place else None

    def _join(self, place: Place) -> Host | None:
        if self.left_out:
            return None
        fitting = [host for host in self.all if all(self._may_be_one(place, other) for other in host.places)]
        if len(fitting) == 1:
            fitting[0].places.append(place)
            return fitting[0]
        if not fitting and len(self.all) < MOST_HOSTS:
            self.all.append(Host([place]))
            return self.all[-1]
        self.left_out = None if fitting else place.line
        return None

    def _may_be_one(self, place: Place, other: Place) -> bool:
        """`ssh prod` and the host ip-10-0-1-5 are taken for one only if they share a pid."""
        is_linked = not self._pids[place].isdisjoint(self._pids[other])
        return not place.may_differ_from(other) or (is_linked and not place.differs_from(other))

    def of_processes(self, events: list[ProcessEvent]) -> dict[int, list[Host]]:
        """By each event's id, its hosts. A status with no prompt is from the only host that runs its program.

        Where several do, it belongs to each that shows the program later. So it can end no trouble there.
        """
        last_shown: dict[str, dict[Host, tuple[int, int]]] = defaultdict(dict)
        own = {id(event): self._of_process(event) for event in events}
        for event in sorted(events, key=by_arrival):
            if event.process and (host := own[id(event)]):
                last_shown[event.process.program][host] = event.line.arrival

        def candidates(event: ProcessEvent) -> list[Host]:
            if not event.process:
                return self.all
            shown = last_shown[event.process.program]
            return [host for host, last in shown.items() if len(shown) == 1 or last > event.line.arrival]

        return {id(event): [host] if (host := own[id(event)]) else candidates(event) for event in events}

    def _of_process(self, event: ProcessEvent) -> Host | None:
        """Horizon reports on all the servers of an environment at once."""
        host = self.of(event.line)
        if host and event.process and event.process.manager.runs_as and host.place.targets:
            app = replace(host.place, host="", alias="")
            return next(other for other in self.all if other.place.targets and not app.may_differ_from(other.place))
        return host


def places_in(events: list[Event]) -> list[Place]:
    """One command may name several tools, as in `docker exec app supervisorctl status`."""
    on_each_line = groupby((event for event in events if isinstance(event, Place)), key=lambda place: place.line)
    return [_merged(list(places)) for _, places in on_each_line]


def _merged(places: list[Place]) -> Place:
    merged = reduce(Place.completed_by, places)
    return replace(merged, host="", alias="", folder="") if any(place.is_remote for place in places) else merged


def _headings_of_servers(events: list[Event]) -> list[Place]:
    """A typed heading may be any word. Those above different states of one process name servers.

    A process that has just been started shows no second server, as under "before" and "after".
    """
    headings = Headings(event for event in events if isinstance(event, Heading))
    above: dict[ProcessName | None, list[Heading]] = defaultdict(list)
    for status in (event for event in events if isinstance(event, Status)):
        heading = headings.above(status.line)
        if heading and heading.is_typed and not (status.state is State.RUNNING and status.is_just_started):
            above[status.process].append(heading)
    names = {heading.name for alike in above.values() if len(set(alike)) > 1 for heading in alike}
    return [Place(heading.line, alias=heading.name) for heading in headings.all if heading.name in names]
