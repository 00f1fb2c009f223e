"""The runs of the collector: which of them still stand, and what those do not show."""

from collections.abc import Iterator

from bot.classifier.events.collector import CollectorEnded, CollectorStarted, CollectorStep, CollectorStepFailed
from bot.classifier.events.event import Event, by_arrival
from bot.classifier.events.places import Place
from bot.classifier.events.processes import NotStartedAtBoot
from bot.classifier.events.queues import Clock, Hazard
from bot.classifier.events.watch import Blocked, NoScheduler, Turnover
from bot.classifier.history.headings import Headings
from bot.classifier.history.hosts import places_in
from bot.classifier.history.look_times import LookTimes
from bot.classifier.text.line import Line

_OF_THE_MOMENT = (Turnover, Blocked, NoScheduler, Hazard, NotStartedAtBoot)


def without_outdated_runs(events: list[Event]) -> tuple[list[Event], list[str]]:
    """Marks each line with its run, and drops what a replaced run said of how things stood.

    A run that got as far as its clock replaces the earlier ones in its place, and none in another. The second result
    is what the standing runs do not show, as sentences.
    """
    starts = Headings(event for event in events if isinstance(event, CollectorStarted))
    for event in events if starts.all else ():
        event.line.run_start = start.line.number if (start := starts.above(event.line)) else 0
    times, places = LookTimes(one for one in events if isinstance(one, Clock)), Headings(places_in(events))
    runs = {id(run[-1]): run for run in _runs_in(events)}
    standing: list[tuple[Place | None, Line]] = []
    replaced, gaps = set(), list[str]()
    for last in reversed(times.in_order(run[-1] for run in runs.values())):
        run = runs[id(last)]
        # The place is printed between the first line and the first step.
        first, place = run[0].line, places.above(run[:2][-1].line)
        if newer := next((line for other, line in standing if may_be_one(place, other)), None):
            replaced.add(first.run)
            # A status has no date, so the old run's would stand.
            if newer.arrival < first.arrival:
                gaps.append("An older run of the collector came after a newer one. Run it again.")
            continue
        gaps[:0] = _gaps_in(run)
        if (clock := times.above(last.line)) and clock.line.arrival > first.arrival:
            standing.append((place, first))
    clocks = {clock.line.run: clock.wall for clock in times.all if clock.line.run_start and not clock.of_app}
    for line in (event.line for event in events if event.line.run_start):
        line.printed_at, line.is_outdated = clocks.get(line.run), line.run in replaced
    return [one for one in events if not (one.line.is_outdated and isinstance(one, _OF_THE_MOMENT))], gaps


def may_be_one(place: Place | None, other: Place | None) -> bool:
    """Output that shows no place may be from any."""
    return not (place and other and place.may_differ_from(other))


def _runs_in(events: list[Event]) -> list[list[Event]]:
    """Each run's own lines. A long paste may arrive as several messages."""
    kinds = (CollectorStarted, CollectorStep, CollectorStepFailed, CollectorEnded)
    runs: list[list[Event]] = []
    for event in sorted((one for one in events if isinstance(one, kinds)), key=by_arrival):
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
