"""Things in the order of time, for quick look-ups of a span."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_TRIED = 500
"""A line is linked to no death or run with more than this many others between them."""


class Timeline(Generic[T]):
    def __init__(self, items: Iterable[T], time_of: Callable[[T], float]) -> None:
        self.items, self._time_of = sorted(items, key=time_of), time_of
        self._times = list(map(time_of, self.items))

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def between(self, first: float, last: float) -> list[T]:
        """Earliest first."""
        return self.items[bisect_left(self._times, first) : bisect_right(self._times, last)]

    def back_from(self, last: float, first: float) -> list[T]:
        """Latest first."""
        return self.between(first, last)[::-1]

    def discard(self, item: T) -> None:
        at = self._time_of(item)
        first, end = bisect_left(self._times, at), bisect_right(self._times, at)
        if item in self.items[first:end]:
            place = self.items.index(item, first)
            del self.items[place], self._times[place]
