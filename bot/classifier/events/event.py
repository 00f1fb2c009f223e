"""What every event has."""

from dataclasses import dataclass, fields
from typing import TypeVar, dataclass_transform

from bot.classifier.text.line import Line

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def event_class(kind: type[T]) -> type[T]:
    """Declares a kind of event: a dataclass that mypy holds frozen, with `Event`'s own comparing and printing.

    A real frozen dataclass takes four times as long to declare and three times as long to build.
    """
    return dataclass(slots=True, eq=False, repr=False)(kind)


@event_class
class Event:
    """Events are equal if they say the same, on whichever line."""

    line: Line

    is_evidence = True
    """False for a kind of event that tells nothing of the workers when it stands alone."""
    is_shared = False
    """True for a kind that holds for every workload, wherever it was printed, as a count of a queue does."""

    @property
    def when(self) -> float:
        return self.line.when

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and self._what_it_says == other._what_it_says

    def __hash__(self) -> int:
        return hash(self._what_it_says)

    def __repr__(self) -> str:
        values = ", ".join(f"{one.name}={getattr(self, one.name)!r}" for one in fields(self))
        return f"{type(self).__name__}({values})"

    @property
    def _what_it_says(self) -> tuple[object, ...]:
        return type(self), *[getattr(self, name) for name in self.__dataclass_fields__ if name != "line"]


def by_arrival(event: Event) -> tuple[int, int]:
    return event.line.arrival
