"""Drops what was sent twice, as by a screenshot and the log behind it, or by `systemctl status` and the journal."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bot.classifier.events.event import Event
from bot.classifier.events.places import Heading
from bot.classifier.events.processes import Status
from bot.classifier.events.replies import NoOutput
from bot.classifier.history.sources import Contents


def without_copies(readings: list[Contents]) -> list[Contents]:
    """Of sources that read the same, the last stays. So does every "it printed nothing": each answers another ask."""

    def said(reading: Contents) -> tuple[object, ...]:
        figures = (marker for marker in reading.markers if marker.numbers)
        return *(event.line.text for event in reading.events), *(row.text for row in reading.rows), *figures

    last = {said(reading): reading.source for reading in sorted(readings, key=lambda one: one.source.arrival)}
    kept = set(last.values())
    return [one for one in readings if one.source in kept or any(isinstance(end, NoOutput) for end in one.events[-1:])]


def without_repeats(events: list[Event]) -> list[Event]:
    """Equal events of one second are repeats, unless one excerpt has them both or they are from two hosts.

    The copy that stays is the one whose host is known, and then the one in the longest excerpt.
    """
    seen: dict[tuple[Event, float], Counter[str]] = defaultdict(Counter)
    repeats = set()
    excerpts = list(_excerpts(events))
    shared = Counter(second for excerpt in excerpts for second in {event.when // 1 for event in excerpt})
    for excerpt in sorted(excerpts, key=lambda one: (not one[0].line.owner.host, -len(one))):
        here: Counter[tuple[Event, float, str]] = Counter()
        for event in (event for event in excerpt if shared[event.when // 1] > 1):
            second, host = event.when // 1, event.line.owner.host
            here[event, second, host] += 1
            counts = seen[event, second]
            if here[event, second, host] <= (counts[host] if host else max(counts.values(), default=0)):
                repeats.add(id(event))
            else:
                counts[host] += 1
    return [event for event in events if id(event) not in repeats]


def _excerpts(events: list[Event]) -> Iterator[list[Event]]:
    """The dated events, cut at each source, heading and status, and wherever the time goes back."""
    excerpt: list[Event] = []
    for event in events:
        is_a_cut = isinstance(event, Heading | Status)
        if not is_a_cut and event.line.at is None:
            continue
        if excerpt and (is_a_cut or not _goes_on(excerpt[-1], event)):
            yield excerpt
            excerpt = []
        if not is_a_cut:
            excerpt.append(event)
    if excerpt:
        yield excerpt


def _goes_on(above: Event, below: Event) -> bool:
    is_one_clock = above.line.app_clock == below.line.app_clock
    return above.line.source is below.line.source and not (is_one_clock and below.when // 1 < above.when // 1)
