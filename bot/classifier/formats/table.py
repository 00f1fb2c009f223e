"""Reads a table by the names of its columns: in any case and order, with or without borders.

Bars, tabs, commas or gaps part the cells. Without borders an empty cell leaves no trace, and a screenshot may join
two. So where a row's cells do not fit the header, each column takes the next text that has its shape.
"""

import csv
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from itertools import takewhile
from typing import NamedTuple

from bot.classifier.events.event import Event
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match, Samples
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

GAP = r"(?:\t| {2}| ?[|│] )"
_ICON = r"(?:[^A-Za-z\s]{1,2} ?|(?!(?i:in|no|un))\w{1,2} )?"
"""An icon in front of a word is read as a character or two. "In active" is no icon."""

_WORD = r"[\w{][\w.:@/{}-]*+"
_NOTHING = r"[-–—]|NULL|null|\[NULL\]|\\N|N/A"
_COUNT = rf"[\d?]{{1,3}}(?:[,.'’ ][\d?]{{3}}(?!\d))++|[\d?]++|{_NOTHING}"
_TIME = rf"\d{{10}}|[\d?]{{1,4}}[-./][\d?]{{1,2}}[-./][\d?]{{1,4}},?[ T][\d?:.]{{4,15}}+Z?|{_NOTHING}"
EXCEPTION = r"(?<![\w\\])[\w\\]{1,200}+(?:(?<=Exception)|(?<=Error)).*?(?=\t| {2}| \| |$)"
_COLUMNS = {
    # Each column's titles, and the shape of its cells.
    "id": ("id|job id", r"#?[\da-f?-]++"),
    "uuid": ("uuid", r"[\w-]{8,}+\S*+"),
    "name": ("name|(?:app|pod|process|program|worker|service|daemon)(?: ?name)?", r"[A-Za-z][^\s|│]++(?: \d\d\b)?"),
    "job": ("job(?: ?name| ?class)?|class", r"[A-Za-z][^\s|│]++"),
    "host": ("host(?:name)?|server|node|machine", _WORD),
    "namespace": ("namespace", _WORD),
    "connection": ("connection", _WORD),
    "queue": ("queue", rf"{_WORD}(?:, ?{_WORD})*+"),
    "status": ("status|state", ""),
    "mode": ("mode", "fork|cluster"),
    "pid": ("pid", _COUNT),
    "uptime": ("uptime", r"[\d?]++[smhDMY]?"),
    "ready": ("ready", r"\d++/\d++"),
    "restarts": (r"restarts?|↺|\?", r"[\d?]++…?(?: \(\w++ ago\))?"),
    "attempts": ("attempts?", _COUNT),
    "jobs": ("jobs", _COUNT),
    "processes": ("processes", _COUNT),
    "wait": ("wait", r"\S[^|│\t]*+"),
    "payload": ("payload", r'"?\{.*?(?=\t| {2}| \| |$)'),
    "exception": ("exception|error", EXCEPTION),
    "failed at": ("failed(?: ?at)?", _TIME),
    "reserved at": ("reserved ?at", _TIME),
    "available at": ("available ?at", _TIME),
    "created at": ("created ?at", _TIME),
}
_TITLE = "|".join(titles for titles, _ in _COLUMNS.values())
_KEY_TITLE = "status|state|queue|exception"
_KEY_CELL = regex(rf"(?i)(?:^|[\t|│,;]|  )[ \"]?(?:\w++ ){{0,3}}(?:{_KEY_TITLE})\b")
_TITLES_IN_A_ROW = regex(rf"(?i) *+(?:(?:{_TITLE})\b ?(?:\S++ )?){{3}}")
_TITLES_IN_A_CELL = regex(r"\w++ at\b|\w++ name\b|\S{3,}+|id\b|[↺?]")
BORDER = regex(r"[\s+|:=─-╿-]*+")
_PROMPT = regex(r"\S{0,120}?[$#>❯➜](?: [a-z]|$)")
_SEPARATOR = regex(r"[\t|│]|  |^[^\s,;]++[,;]|[,;]\S")
_GAP = regex(GAP)
_LONGEST_HEADER, _LONGEST_ROW, _LONGEST_LONE_CELL = 600, 20_000, 40
_MOST_ROWS = 500
_MOST_WORDS_OF_A_BADGE = 2
_MOST_LINES_OF_A_ROW = 3
"""A browser may copy a badge or a name on a line of its own. After this many lines with no row, the table has ended."""


class Row(NamedTuple):
    line: Line
    text: str
    cells: dict[str, str]
    """By the column's name in `_COLUMNS`."""

    def __call__(self, column: str) -> str:
        """The cell, or "" if it is empty, a dash or not there."""
        text = self.cells.get(column, "")
        return "" if re.fullmatch(_NOTHING, text) else text


class Table(NamedTuple):
    header: Line
    columns: tuple[str, ...]
    """A column that is not known has its own title, in lower case."""

    def read(self, read_row: Callable[[Row], Events], states: Iterable[str] = ()) -> list[Event]:
        """The events of each row. `states` are the words that its status may be.

        A line that gives none is left to other formats. If it has a cell for each column, it is marked as illegible.
        """
        state = f"(?P<state>(?i:{'|'.join(states)}))"
        events: list[Event] = []
        seen: list[Line] = []
        unused: list[Line] = []
        for line in self.header.following(_MOST_ROWS):
            if len(unused) > _MOST_LINES_OF_A_ROW or _PROMPT.match(line.message) or self._is_next_header(line):
                break
            if BORDER.fullmatch(line.message):
                continue
            seen.append(line)
            unused.append(line)
            for lines in (unused[-count:] for count in range(1, min(len(unused), _MOST_LINES_OF_A_ROW) + 1)):
                text = "  ".join(map(row_text, lines))
                if sum(len(one.message.split()) > _MOST_WORDS_OF_A_BADGE for one in lines) > 1:
                    break
                if found := list(read_row(Row(line, text, self._cells(text, state)))):
                    for used in lines:
                        used.taken = True
                    events, unused = events + found, []
                    break
        lost = [line for line in takewhile(self._is_a_row, seen) if not line.taken]
        return events and [*events, *(Remark(line, Sign.ILLEGIBLE) for line in lost)]

    def _is_a_row(self, line: Line) -> bool:
        cells = split_cells(row_text(line), self.header.message)
        return line.taken or (len(cells) == len(self.columns) and not are_titles(cells))

    def _is_next_header(self, line: Line) -> bool:
        has_numbers = re.search(r"\d", line.message)
        return not has_numbers and _may_be_a_header(line.message) and len(_COLUMNS.keys() & _columns(line)) > 1

    def _cells(self, text: str, state: str) -> dict[str, str]:
        for parts in (split_cells(text, self.header.message), text.split()):
            if len(parts) == len(self.columns) and (cells := _fitted(self.columns, parts, state)):
                return cells
        if not _GAP.search(text) and not re.fullmatch(r"\w++(?: \S++)++", self.header.message.strip()):
            return {}
        cells, position = {}, 0
        for column, after in zip(self.columns, [*self.columns[1:], ""], strict=True):
            if column == "status":
                shape = cell(state)
            elif column in _COLUMNS:
                shape = rf"(?<![^\s|│,\"])(?:{_COLUMNS[column][1]})(?![^\s|│,\"])"
            else:
                # Any word could be a name, so the cell before one is stepped over.
                shape = rf"[^\s|│].{{0,300}}?(?={GAP})" if after in ("name", "job", "host", "queue") else ""
            if found := re.compile(shape).search(text, position):
                cells[column], position = found["state" if column == "status" else 0].strip(), found.end()
        return cells


def _fitted(columns: tuple[str, ...], parts: list[str], state: str) -> dict[str, str] | None:
    """The cells by their place, if those with a strict shape have it."""
    cells = dict(zip(columns, parts, strict=True))
    for column in cells.keys() & {"mode", "ready", "attempts", "jobs", "processes", "reserved at"}:
        if cells[column] and not re.fullmatch(_COLUMNS[column][1], cells[column]):
            return None
    if "status" in cells:
        found = re.match(cell(state), cells["status"])
        return {**cells, "status": found["state"]} if found else None
    return cells


def split_cells(row: str, header: str) -> list[str]:
    """The cells. Bars, tabs and commas keep an empty one."""
    if comma := re.match(r"(?:(?!  )[^\t|│,;])*+([,;])", header):
        parts = next(csv.reader([row.replace("\r", " ")], delimiter=comma[1], skipinitialspace=True))
    elif "\t" in row:
        parts = row.split("\t")
    elif re.search("[|│]", row):
        parts = re.split("[|│]", row[1:].rstrip("|│") if row[0] in "|│" else row)
    else:
        parts = re.split(" {2,}", row)
    return [part.strip(" \"'") for part in parts]


def row_text(line: Line) -> str:
    """Not its message: a first cell may have been taken for a stamp or a container's name."""
    return line.text[:_LONGEST_ROW].removeprefix("> ").strip("` ")


@lru_cache(maxsize=1)
def _may_be_a_header(message: str) -> bool:
    """Each kind of table asks this of the same line in turn."""
    shape = _KEY_CELL.search if _SEPARATOR.search(message.strip()) else _TITLES_IN_A_ROW.match
    return len(message) <= _LONGEST_HEADER and bool(shape(message))


def _columns(header: Line) -> tuple[str, ...]:
    return _columns_in(row_text(header)[:_LONGEST_HEADER].lower().replace("_", " "))


@lru_cache(maxsize=64)
def _columns_in(header: str) -> tuple[str, ...]:
    columns: list[str] = []
    for text in (text for part in split_cells(header, header) for text in re.split(" {2,}", part)):
        # A cell may hold an icon, or several titles that a screenshot has joined.
        words = _TITLES_IN_A_CELL.findall(re.sub(r"[^\w\s↺?]", "", text))
        known = [word for word in words if re.fullmatch(_TITLE, word)]
        is_joined = 2 * len(known) > len(words) or text == header or any(word.endswith(" at") for word in known)
        for title in words if is_joined and not re.fullmatch(_TITLE, text) else [text]:
            column = next((name for name, (titles, _) in _COLUMNS.items() if re.fullmatch(titles, title)), title)
            columns.append(f"another {column}" if column in columns else column)
    return tuple(columns)


def reads_table(
    format_: Format, *column_sets: set[str], samples: Samples
) -> Callable[[Callable[[Table], Events]], Callable[[Table], Events]]:
    """Offers the decorated function each table whose header has one of these sets of columns."""

    def register(build: Callable[[Table], Events]) -> Callable[[Table], Events]:
        @format_.reads("^", *in_each_case(_KEY_TITLE.split("|")), only_if=_may_be_a_header, samples=samples)
        @wraps(build)
        def header(line: Line, match: Match) -> Events:
            columns = _columns(line) if _may_be_a_header(line.message) else ()
            return build(Table(line, columns)) if any(wanted <= {*columns} for wanted in column_sets) else ()

        return build

    return register


def cell(expression: str) -> str:
    """An expression that matches a whole cell. A badge's outline is read as brackets."""
    return rf"(?:^[ |]?|{GAP}) *+{_ICON}(?:{expression})[)\]…]?(?= *+[|│]?$| *{GAP})"


def may_have_cells(message: str) -> bool:
    """Whether it has a gap, or is short enough to be one cell."""
    row = message[:_LONGEST_HEADER]
    return "  " in row or "\t" in row or "| " in row or len(row) <= _LONGEST_LONE_CELL


def cells_of(text: str) -> list[str]:
    """The cells that are not empty, of a row with no header."""
    return [cell for part in _GAP.split(text[:_LONGEST_HEADER]) if (cell := part.strip(" |│"))]


def are_titles(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\W*+[A-Z][A-Za-z ]*+", text) for text in cells)


def in_each_case(words: Iterable[str]) -> list[str]:
    return [spelled for word in words for spelled in (word.lower(), word.upper(), word.title())]
