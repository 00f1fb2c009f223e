"""The result of a query as SQL clients print it: a table in any style, one field a line, or JSON."""

import re
from typing import NamedTuple

from bot.classifier.formats.table import BORDER, row_text, split_cells
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

RECORD_START = r" *+(?:\*{3,}+ \d{1,9}\. row \*|-\[ RECORD \d{1,9} \])"
"""From `\\G` in mysql, and `\\x` in psql."""
_FIELD = regex(r" *+(\S.{0,300}?) *+(?:: |= |\| )([^\s|]{0,200}+(?: [\d:+.]{8,20})?)$")
_JSON_START = regex(r' *+\[(?:\{|$)| *+\{(?:"|$)')
_JSON_FIELD = regex(r'"([^"]{1,300}+)": ?"?([^",}]{0,200}+)')
_CLIENTS_WORDS = regex(
    r"Enter password|Password for user|Expanded display|(?:mysql|mariadb): (?:\[Warning\]|Deprecated)|Warning: Using a"
)
_FOOTER = regex(r" *+(?:\(\d+ rows?\)|\d+ rows? in set)")
_NO_ROWS = regex(r" *+(?:Empty set|\(0 rows\))")


class Row(NamedTuple):
    line: Line
    last: Line
    """The same line, unless each field has its own."""
    values: list[str]


class Result(NamedTuple):
    headings: list[str]
    rows: list[Row]
    """Each has a value for every column."""
    is_whole: bool
    """Nothing under the rows looks like one more."""


def result_in(output: list[Line], width: int | None = None) -> Result | None:
    """The result at the start of these lines, or None. Without the query's `width`, it must have headings."""
    lines = [line for line in output if not _CLIENTS_WORDS.match(line.message)]
    if not lines:
        return None
    first = lines[0].message[:2000]
    if _JSON_START.match(first):
        return _records(_json_fields(lines), width)
    if re.match(RECORD_START, first) or " = " in first.rpartition(")")[2]:
        return _records(_fields(lines), width)
    return _table([line for line in lines if not BORDER.fullmatch(line.message)], width)


def _table(lines: list[Line], width: int | None) -> Result | None:
    headings = _cells(row_text(lines[0]), width) if lines else []
    if width and (not lines or _NO_ROWS.match(lines[0].message) or _has_a_number(headings)):
        headings = []
    width = width or len(headings)
    rows: list[Row] = []
    for line in lines[bool(headings) :]:
        if _NO_ROWS.match(line.message) or _FOOTER.match(line.message):
            return Result(headings, rows, is_whole=True)
        row = row_text(line)[:2000] if line.at is None else ""
        values = _cells(row, width)
        if len(values) != width or not _has_a_number(values):
            # A screenshot may have lost a bar or a digit. A `?` right after a letter is a person's question.
            may_be_a_row = bool(re.search(r"[|│]|(?<![^\W\d])\?|^ *\S+[\s,]+\d", row))
            return Result(headings, rows, is_whole=not may_be_a_row) if rows else None
        rows.append(Row(line, line, values))
    return Result(headings, rows, is_whole=True) if rows else None


def _cells(row: str, width: int | None) -> list[str]:
    """Single spaces part the cells only if nothing else does, as a date or `count(*) as n` has them inside."""
    cells = split_cells(row, row)
    return row.split() if len(cells) != width and (len(row.split()) == width or len(cells) == 1) else cells


def _has_a_number(values: list[str]) -> bool:
    return any(re.fullmatch(r"[\d,]+", value) for value in values)


class _Field(NamedTuple):
    line: Line
    name: str
    value: str


def _fields(lines: list[Line]) -> list[_Field]:
    fields = []
    for line in lines:
        if re.match(RECORD_START, line.message):
            continue
        if not (field := _FIELD.match(row_text(line) + " " * line.message.endswith(("=", "|", ":")))):
            break
        fields.append(_Field(line, field[1], field[2]))
    return fields


def _json_fields(lines: list[Line]) -> list[_Field]:
    fields = []
    for line in lines:
        text = line.message[:100_000]
        fields += [_Field(line, name, value) for name, value in _JSON_FIELD.findall(text)]
        if text.endswith("]"):
            break
    return fields


def _records(fields: list[_Field], width: int | None) -> Result | None:
    if not fields:
        return None
    names = [field.name for field in fields]
    width = width or [*names, names[0]].index(names[0], 1)
    records = [fields[start : start + width] for start in range(0, len(fields), width)]
    whole = [record for record in records if len(record) == width and record[0].name == names[0]]
    rows = [Row(record[0].line, record[-1].line, [field.value for field in record]) for record in whole]
    return Result(names[:width], rows, is_whole=len(whole) == len(records)) if rows else None
