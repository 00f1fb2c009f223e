"""One fault often leaves several errors in a row. The first is the cause, and the others follow from it."""

from collections.abc import Iterable

from bot.classifier.events.application import Error

_SECONDS = 1
_LINES = 40
"""Errors without a stamp are of one burst if they stand this close."""


def lead_of_the_burst(latest_first: Iterable[Error]) -> Error | None:
    """Of the errors that came with the latest, the system's own, or else the first."""
    burst: dict[str, Error] = {}
    latest = None
    for error in latest_first:
        latest = latest or error
        # An error that comes again began another burst, as at the next start of a worker.
        if not are_together(error, latest) or (error.detail in burst and len(burst) > 1):
            break
        burst.setdefault(error.detail, error)
    return min(reversed(burst.values()), key=lambda error: not error.is_systems, default=None)


def are_together(earlier: Error, later: Error) -> bool:
    if earlier.line.at and later.line.at:
        return later.when - earlier.when <= _SECONDS
    return earlier.line.source is later.line.source and later.line.number - earlier.line.number <= _LINES
