"""Events that hold for the lines under them, such as a clock or a prompt."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from bot.classifier.events.event import Event
from bot.classifier.text.line import Line, Source

E = TypeVar("E", bound=Event)


class Headings(Generic[E]):
    def __init__(self, events: Iterable[E]) -> None:
        """Each source's events come in the order of their lines."""
        self.all = list(events)
        self._by_source: dict[Source, list[E]] = defaultdict(list)
        for event in self.all:
            self._by_source[event.line.source].append(event)

    def above(self, line: Line) -> E | None:
        if not (events := self._by_source.get(line.source)):
            return None
        index = bisect_right(events, line.number, key=lambda event: event.line.number)
        return events[index - 1] if index else None
