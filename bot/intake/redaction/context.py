"""Finds the context of each log entry: the JSON after its message."""

import re
from collections.abc import Iterator

from bot.intake.redaction.json_values import IN_STRING, LONGEST, json_values
from bot.intake.redaction.spans import ROW_PREFIX, Span, row_end
from bot.intake.redaction.views import Views, anchored
from bot.lazy_regex import regex

_LEVEL = regex(r"\.(?:DEBUG|INFO|NOTICE|WARNING|ERROR|CRITICAL|ALERT|EMERGENCY): ")
# Most entries with a context have nothing in it but their exception, and are passed over here.
_AFTER_MESSAGE = [
    anchored(rf' \{{(?=(\\*+)")(?!"exception":"{IN_STRING}(?!",|"\}} [\[{{][^\]]))'),
    anchored(rf' \{{(?=\n{ROW_PREFIX}()")'),  # indented
    anchored(r' \[(?=(?:[][{}\d.,-]|null|true|false){0,2000}+(\\*+)"(?<!\]"))'),
    anchored(r" \[(?=()[\[\d.-]++,[][\d.,-]*+(?: \[\])? *+$)", re.MULTILINE),  # numbers alone
]
_JSON_ENTRY = [anchored(rf'{key}(\\*+)": ?[\[{{]') for key in ('"context', '"extra')]
_LONGEST_PREFIX = 400
_OTHER_JSON = regex(
    rf"""{ROW_PREFIX}(?:\[?\d{{4}}-\d\d-\d\d | (?<=\S[ ])\{{)  # a stamp, or a JSON record behind its prefix
       | {ROW_PREFIX}"[^"]*+":[ ][\[{{] | [^"]*+(?<=[\[{{])"[^"]*+"[,:][ ] | .*\{{$  # Monolog writes no such spaces""",
    re.VERBOSE,
)
"""A row that is no part of the entry above it."""


def context_values(views: Views) -> Iterator[Span]:
    text = views.text
    for pattern in views.possible([*_AFTER_MESSAGE, *_JSON_ENTRY]):
        entries, position = _Entries(text), 0
        while opening := pattern.search(text, position):
            position = opening.end()
            if pattern in _JSON_ENTRY or entries.hold(position):
                position = yield from json_values(text, position, len(opening[1]))


class _Entries:
    """Tells whether each of a rising series of positions is in a log entry, whose message may have several rows."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._row_stop = 0
        self._last_level = -LONGEST
        self._is_in_entry = False

    def hold(self, position: int) -> bool:
        if position > self._row_stop:
            text, searched = self._text, max(self._row_stop, position - LONGEST)
            row_start, self._row_stop = text.rfind("\n", 0, position) + 1, row_end(text, position)
            if own := _LEVEL.search(text, row_start, min(row_start + _LONGEST_PREFIX, self._row_stop)):
                self._last_level, self._is_in_entry = own.start(), True
            else:
                above = (level.start() for level in _LEVEL.finditer(text, searched, row_start))
                self._last_level = max(above, default=self._last_level)
                is_near = position - self._last_level < LONGEST
                self._is_in_entry = is_near and not _OTHER_JSON.match(text, row_start, self._row_stop)
        return self._is_in_entry
