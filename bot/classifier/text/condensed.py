"""The text form of a condensed log: runs of its lines under their own numbers, then figures about the rest.

[condensed log]
[condensed: line 120]
the log's lines 120, 121, ...
[condensed: left out 1300]
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from bot.lazy_regex import regex

_HEADING = "[condensed log]\n"


class Kind(StrEnum):
    LINE = "line"
    """The number of the next line."""
    LEFT_OUT = "left out"
    """How many older repeats of exits and errors were only counted."""
    ALIKE = "alike"
    """A line's number, and how many lines of its kind the log had."""
    FINISHED = "finished"
    """The starts and ends of the spans in which jobs finished, each in seconds after the one before."""
    STARTED = "started"
    """Times at which the named job started, each in seconds after the one before."""
    ROW = "row"
    """The line number and time of a job row."""
    CONTAINER = "container"
    """Release 0.2.0 wrote it, and nothing needs it now."""
    WRITER = "writer"
    """The number of a job row. The markers below are about the container or file that it is from."""
    OUTPUT = "output"
    """A program printed the log, which answers an ask though no format found evidence in it."""
    TYPED = "typed"
    """The lines below are copies for the filing rules, and are not scanned."""


_MARKER = regex(rf"^\[condensed: ({'|'.join(Kind)})((?: \d{{1,12}}+)*+)(?: of (.{{1,300}}))?\]$\n?", re.MULTILINE)


class Marker(NamedTuple):
    kind: Kind
    numbers: tuple[int, ...] = ()
    name: str = ""

    def __str__(self) -> str:
        words = [self.kind, *map(str, self.numbers), *(["of", self.name] if self.name else [])]
        return f"[condensed: {' '.join(words)}]\n"


class Excerpt(NamedTuple):
    number: int
    """That of its first line."""
    text: str


@dataclass
class Condensed:
    excerpts: list[Excerpt] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str) -> "Condensed":
        """Any other text is one excerpt."""
        if not is_condensed(text):
            return cls([Excerpt(1, text)])
        log = cls()
        parts = _MARKER.split(text)
        for kind, numbers, name, below in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
            marker = Marker(Kind(kind), tuple(map(int, numbers.split())), name or "")
            if marker.kind is Kind.LINE and marker.numbers:
                log.excerpts.append(Excerpt(marker.numbers[0], below))
            elif marker.kind is not Kind.TYPED:
                log.markers.append(marker)
        return log

    @classmethod
    def of_lines(cls, lines: Iterable[tuple[int, str]], markers: list[Marker]) -> "Condensed":
        """From numbered lines in their order."""
        runs: list[tuple[int, list[str]]] = []
        for number, line in lines:
            if not runs or number != runs[-1][0] + len(runs[-1][1]):
                runs.append((number, []))
            runs[-1][1].append(f"{line}\n")
        return cls([Excerpt(number, "".join(run)) for number, run in runs], markers)

    def lines(self) -> list[tuple[int, str]]:
        return [
            pair for one in self.excerpts for pair in enumerate(one.text.removesuffix("\n").split("\n"), one.number)
        ]

    def __str__(self) -> str:
        # A line of the log's own that looks like a marker is indented, so that it is not taken for one.
        texts = (f"{Marker(Kind.LINE, (one.number,))}" + _MARKER.sub(r" \g<0>", one.text) for one in self.excerpts)
        return "".join([_HEADING, *texts, *map(str, self.markers)])


def is_condensed(text: str) -> bool:
    """It has the heading and then a marker. Mere talk condenses to an empty text."""
    return text.startswith(_HEADING) and _MARKER.match(text, len(_HEADING)) is not None
