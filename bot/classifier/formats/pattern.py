"""How a format declares the lines that it reads."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from bot.classifier.events.event import Event
from bot.classifier.text.line import Line
from bot.classifier.text.prefixes import Prefix
from bot.lazy_regex import regex

__all__ = ["NOT_IN_CODE", "Events", "Format", "Match", "Pattern", "Prefix", "number"]

Match = re.Match[str]
Events = Iterable[Event]
Builder = Callable[[Line, Match], Events]
Samples = Mapping[str, type[Event] | Enum | None]

NOT_IN_CODE = r"(?![\w;]|::| \$)"
"""After a class name, rules out an import, a constant and a type hint."""


@dataclass(eq=False)
class Pattern:
    regex: re.Pattern[str]
    anchors: tuple[str, ...]
    build: Builder
    samples: Samples
    is_code: bool = False
    """It is not read where it is commented out."""
    in_entries: bool = False
    """It also reads entries of laravel.log, where an anchor may stand in the trace. One with no anchor is skipped."""
    errors_only: bool = False
    """Of those entries, it skips the ones below ERROR."""
    latest_only: bool = False
    """Of those entries, it may skip all but the last with an anchor."""
    shares_line: bool = False
    """It reads a line as well as the pattern that wins it."""
    needs_stamp: bool = False
    only_if: Callable[[str], object] | None = None
    """A quick test that spares a slow expression most messages."""

    @cached_property
    def name(self) -> str:
        """Its module and function, such as `supervisor.exited`."""
        return f"{self.build.__module__.rpartition('.')[2]}.{self.build.__name__}"

    def may_read(self, message: str, has_prefix: bool) -> bool:
        is_offered = (has_prefix or not self.needs_stamp) and (not self.only_if or self.only_if(message))
        return bool(is_offered and self.regex.search(message))

    def read(self, line: Line) -> list[Event]:
        if self.needs_stamp and line.at is None:
            return []
        if self.only_if and not (line.rejoined or self.only_if(line.message)):
            return []
        match = self.regex.search(line.message)
        for reading in line.rejoined:
            if not match and (found := self.regex.search(reading)) and found.start() < len(line.message):
                match = found
        if not match or (self.is_code and (line.commented or " // " in line.message[: match.start() + 1])):
            return []
        return list(self.build(line, match))


@dataclass
class Format:
    prefixes: list[Prefix] = field(default_factory=list)
    """What this reporter puts in front of the lines that pass through it."""
    in_entries: bool = False
    shares_lines: bool = False
    """These two set that option for all its patterns."""
    patterns: list[Pattern] = field(default_factory=list)

    def reads(self, expression: str, *anchors: str, samples: Samples, **options: Any) -> Callable[[Builder], Builder]:
        """Offers the decorated function each message that holds one of the anchors and matches the expression.

        The expression must take linear time: start it with `^`, a literal or a look-behind, and bound its repeats.
        An anchor that begins with a line break must begin the message. The options are the last fields of `Pattern`.

        `samples` maps a text of one or more lines to what this pattern must give for it, and the tests scan each.
        That is an event's class, such as `Exited`; or a value that the event holds, such as `State.FATAL`; or None,
        if the pattern only leaves a note for the lines below.
        """

        options = {"in_entries": self.in_entries, "shares_line": self.shares_lines, **options}

        def register(build: Builder) -> Builder:
            self.patterns.append(Pattern(regex(expression), anchors, build, samples, **options))
            return build

        return register


def number(text: str | None) -> int | None:
    return int(text) if text else None
