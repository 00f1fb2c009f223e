"""The result of a query as SQL clients print it: a table in any style, one field a line, or JSON."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.classifier.formats.queues.terminal import json_fields
from bot.classifier.formats.table import BORDER, row_text, split_cells
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

RECORD_START = r" *+(?:\*{3,}+ \d{1,9}\. row \*|-\[ RECORD \d{1,9} \])"
"""From `\\G` in mysql, and `\\x` in psql."""
_RECORDS = regex(rf'{RECORD_START}| *+(?:\[(?:\{{|$)|\{{(?:"|$))|.* = [^)]*$')
_FIELD = regex(r"^ *+(\S.{0,300}?) *+(?::|=|\|)(?: |$)([^\s|]{0,200}+(?: [\d:+.]{8,20})?)$")
_CLIENTS_WORDS = regex(
    r"Enter password|Password for user|Expanded display|(?:mysql|mariadb): (?:\[Warning\]|Deprecated)|Warning: Using a"
)
_FOOTER = regex(r" *+(?:\(\d+ rows?\)|\d+ rows? in set|Empty set)")
_MAY_BE_A_ROW = regex(r"[|│]|(?<![^\W\d])\?|^ *\S+[\s,]+\d")
"""A screenshot may have lost a bar or a digit. A `?` right after a letter is a person's question."""


class Row(NamedTuple):
    line: Line
    """Its last, if each field has its own."""
    values: list[str]


class Result(NamedTuple):
    headings: list[str]
    rows: list[Row]
    """Each has a value for every column."""
    is_whole: bool
    """Nothing under the rows looks like one more."""


def result_in(output: list[Line], width: int | None = None) -> Result | None:
    """The result at the start of these lines, or None. Without the query's `width`, it must have headings."""
    lines = [line for line in output if not _CLIENTS_WORDS.match(line.message) and not BORDER.fullmatch(line.message)]
    if not lines:
        return None
    if _RECORDS.match(lines[0].message[:2000]):
        return _records(lines, width)
    headings = _cells(lines[0], width)
    if width and (_FOOTER.match(lines[0].message) or _has_a_number(headings)):
        headings = []
    width = width or len(headings)
    rows: list[Row] = []
    for line in lines[bool(headings) :]:
        if _FOOTER.match(line.message):
            return Result(headings, rows, is_whole=True)
        values = _cells(line, width)
        if len(values) != width or not _has_a_number(values):
            may_be_a_row = line.at is None and _MAY_BE_A_ROW.search(row_text(line)[:2000])
            return Result(headings, rows, is_whole=not may_be_a_row) if rows else None
        rows.append(Row(line, values))
    return Result(headings, rows, is_whole=True) if rows else None


def _cells(line: Line, width: int | None) -> list[str]:
    """Single spaces part the cells only if nothing else does, as a date or `count(*) as n` has them inside."""
    row = row_text(line)[:2000] if line.at is None else ""
    cells = split_cells(row, row) if row else []
    return row.split() if len(cells) != width and (len(row.split()) == width or len(cells) == 1) else cells


def _has_a_number(values: list[str]) -> bool:
    return any(re.fullmatch(r"[\d,]+", value) for value in values)


def _records(lines: list[Line], width: int | None) -> Result | None:
    """A record starts where the first field's name comes again."""
    names: list[str] = []
    records: list[Row] = []
    for line, name, value in _fields(lines):
        earlier = records.pop().values if records and name != names[0] else []
        records.append(Row(line, [*earlier, value]))
        if len(records) == 1:
            names.append(name)
    rows = [record for record in records if len(record.values) == (width or len(names))]
    return Result(names, rows, is_whole=len(rows) == len(records)) if rows else None


def _fields(lines: list[Line]) -> Iterator[tuple[Line, str, str]]:
    for line in lines:
        if not re.match(rf"{RECORD_START}|[][{{}}, ]++$", line.message):
            fields = json_fields(line.message) or _FIELD.findall(row_text(line))
            if not fields:
                return
            yield from ((line, name, value) for name, value in fields)
