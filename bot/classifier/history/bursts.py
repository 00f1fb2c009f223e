"""One fault often leaves several errors in a row. The first is the cause, and the others follow from it."""

from collections.abc import Iterable

from bot.classifier.events.application import Error

_SECONDS = 5
_LINES = 40
"""Errors without a stamp are of one burst if they stand this close."""


def bursts(errors: Iterable[Error]) -> list[list[Error]]:
    """Each starts with the error that leads: the system's own, or else the first. Its repeat is another burst."""
    found: list[list[Error]] = []
    for error in errors:
        if found and _follows(error, found[-1][0]) and error.detail != found[-1][0].detail:
            found[-1].append(error)
        else:
            found.append([error])
    return [sorted(burst, key=lambda error: not error.is_systems) for burst in found]


def last_lead(errors: Iterable[Error]) -> Error | None:
    return next((burst[0] for burst in reversed(bursts(errors))), None)


def _follows(error: Error, first: Error) -> bool:
    if error.line.source is not first.line.source:
        return False
    if error.line.at and first.line.at:
        return 0 <= error.when - first.when <= _SECONDS
    return error.when == first.when and error.line.number - first.line.number <= _LINES
