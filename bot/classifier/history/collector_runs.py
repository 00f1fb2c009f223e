"""The runs of the collector: which of them still stand, and what those do not show."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from bot.classifier.events.collector import CollectorEnded, CollectorStarted, CollectorStep, CollectorStepFailed
from bot.classifier.events.event import Event
from bot.classifier.events.places import Place
from bot.classifier.history.headings import Headings
from bot.classifier.history.look_times import LookTimes
from bot.classifier.history.merged import History
from bot.classifier.text.line import Line

E = TypeVar("E", bound=Event)


class CollectorRuns:
    """A run that got as far as its clock replaces the earlier ones in its place, and none in another."""

    def __init__(self, history: History, times: LookTimes) -> None:
        self._starts = Headings(history.events(CollectorStarted))
        self._replaced: set[Line] = set()
        self.gaps: list[str] = []
        """What the standing runs do not show, as sentences. Any of them rules out the all-clear."""
        runs = {id(run[-1]): run for run in _runs_in(history)}
        standing: list[tuple[Place | None, Line]] = []
        for last in reversed(times.in_order(run[-1] for run in runs.values())):
            run = runs[id(last)]
            # The place is printed between the first line and the first step.
            start, place = run[0].line, history.places_of_looks.above(run[:2][-1].line)
            newer = next((line for other, line in standing if may_be_one(place, other)), None)
            if newer:
                self._replaced.add(start)
                # A status has no date, so the old run's would stand.
                if newer.arrival < start.arrival:
                    self.gaps.append("An older run of the collector came after a newer one. Run it again.")
                continue
            self.gaps[:0] = _gaps_in(run)
            if (clock := times.above(last.line)) and clock.line.arrival > start.arrival:
                standing.append((place, start))

    def current(self, events: Iterable[E]) -> list[E]:
        """Without those from a run that was replaced."""
        return [event for event in events if self._start_of(event.line) not in self._replaced]

    def are_one(self, one: Line, other: Line) -> bool:
        return one.source is other.source and self._start_of(one) is self._start_of(other)

    def _start_of(self, line: Line) -> Line | None:
        return start.line if (start := self._starts.above(line)) else None


def may_be_one(place: Place | None, other: Place | None) -> bool:
    """Output that shows no place may be from any."""
    return not (place and other and place.may_differ_from(other))


def _runs_in(history: History) -> list[list[Event]]:
    """Each run's own lines. A long paste may arrive as several messages."""
    kinds = (CollectorStarted, CollectorStep, CollectorStepFailed, CollectorEnded)
    runs: list[list[Event]] = []
    for event in sorted((one for kind in kinds for one in history.events(kind)), key=lambda one: one.line.arrival):
        if not runs or isinstance(event, CollectorStarted) or isinstance(runs[-1][-1], CollectorEnded):
            runs.append([])
        runs[-1].append(event)
    return runs


def _gaps_in(run: list[Event]) -> Iterator[str]:
    for event in run:
        if isinstance(event, CollectorStepFailed):
            yield f'The collector\'s step "{event.step}" failed: {event.reason.rstrip(".")}.'
    steps = {event.name for event in run if isinstance(event, CollectorStep)}
    first, last = run[0], run[-1]
    if not (isinstance(first, CollectorStarted) and isinstance(last, CollectorEnded) and len(steps) >= last.steps):
        yield "A part of the collector's output is missing. Send all of it, as a file."
