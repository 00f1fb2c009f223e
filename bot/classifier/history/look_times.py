"""When each look was taken: at the time of the clock above it."""

from collections.abc import Iterable
from typing import TypeVar

from bot.classifier.events.event import Event, by_arrival
from bot.classifier.events.queues import Clock
from bot.classifier.history.headings import Headings
from bot.classifier.text.line import Line

E = TypeVar("E", bound=Event)


class LookTimes(Headings[Clock]):
    def in_order(self, events: Iterable[E]) -> list[E]:
        """In the order of arrival, except that those with a time are in the order of their times."""
        arrived = sorted(events, key=by_arrival)
        times = [self._time_of(event.line) for event in arrived]
        by_time = iter(sorted((time, place) for place, time in enumerate(times) if time is not None))
        return [
            event if time is None else arrived[next(by_time)[1]] for event, time in zip(arrived, times, strict=True)
        ]

    def _time_of(self, line: Line) -> float | None:
        clock = self.above(line)
        return line.at or (clock.moment if clock else None)
