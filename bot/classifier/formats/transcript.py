"""Text that could not be read, and rows of a status table that could not be parsed. Either may be the FATAL one."""

from collections.abc import Container, Iterable

from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format()

_GAP = r"(?: ?[\t|│] ?| {2})"
_STATE = regex(
    r"(?i)(?<![\w-])(?:running|starting|backoff|fatal|stopped|exited|paused|online|active|errored|failed|error"
    r"|crashloopbackoff)(?![\w:.-])"
)
_WORD = regex(r"[A-Za-z]{4,}")
_NUMBERED_NAME = regex(r"(?<![^\s|│])([A-Za-z][\w.:@/-]{4,240}[_:-])[\d?]{1,3}(?![^\s|│])")
_NAME_ALONE = regex(r" *+[A-Za-z]++(?:[-_:][A-Za-z\d]++)++")
_TWO_CELLS = regex(rf"[^\s|│:]{_GAP}[ \t|│]*+[^\s|│]")
_NAME_THEN_CELL = regex(rf"[ \t|│]*+[\w?][\w.:@/?-]{{0,240}}+(?<!:)(?: [\d?]{{1,2}})?{_GAP}[ \t|│]*+[^\s|│]")
_HEADER = regex(rf"(?i)(?:^ *+|{_GAP})(?:name|state|status|process|program|pid|load)(?:$|{_GAP})")
_LONGEST_ROW = 400
_MOST_ROWS_APART = 2
"""A paste may have a blank line after each row."""


@FORMAT.reads(r"\(illegible\)", "(illegible)", samples={"(illegible)": Sign.ILLEGIBLE})
def illegible(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.ILLEGIBLE)


def unparsed_rows(status_rows: Iterable[Line], understood: Container[Line | None]) -> Events:
    """Marks each line that stands beside a status row, looks like one, and was read by no format."""
    marked: set[Line] = set()
    for row in status_rows:
        for line in (*row.preceding(1), *row.following(1)):
            if line in understood or line in marked or line.taken or abs(line.number - row.number) > _MOST_ROWS_APART:
                continue
            if line.at is None and _STATE.search(row.message[:_LONGEST_ROW]) and _looks_like(row.message, line.message):
                marked.add(line)
                yield Remark(line, Sign.ILLEGIBLE)


def _looks_like(row: str, other: str) -> bool:
    """Whether the other line has cells like the row's, or is what is left of such a row."""
    row, other = row[:_LONGEST_ROW], other[:_LONGEST_ROW]
    if _HEADER.search(other):
        return False
    if _NAME_THEN_CELL.match(row) and _NAME_THEN_CELL.match(other):
        return True
    if _TWO_CELLS.search(row) and _NAME_ALONE.fullmatch(other):
        return True
    shared = _WORD if _TWO_CELLS.search(row) and _TWO_CELLS.search(other) else _NUMBERED_NAME
    return not {*shared.findall(row)}.isdisjoint(shared.findall(other))
