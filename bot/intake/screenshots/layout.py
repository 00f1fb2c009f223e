"""Puts the pieces in reading order: pane by pane, and row by row. A table's cells stay on their row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from bot.intake.screenshots.ink import Mask
from bot.intake.screenshots.picture import Pixels
from bot.intake.screenshots.recognise import Words

Row = list[Words]

# In letter heights.
_SAME_ROW = 0.6
_TABLE_ROW_HEIGHT = 2.7
"""A terminal's rows are closer together."""
_TALLEST_CELL = 7
_FAINTEST_RULE = 3
_UNBROKEN_RULE, _UNBROKEN_BORDER = 0.95, 0.8
"""A border may stop between two cards, or be drawn with characters."""


@dataclass(frozen=True)
class Line:
    text: str
    start: float
    end: float
    baseline: float
    """All three in widths of a character; `start` and `end` count from the pane's left margin."""


@dataclass(frozen=True)
class _Border:
    left: list[Words]
    right: list[Words]
    is_drawn: bool


def panes_of(pieces: list[Words], grey: Pixels) -> Iterator[list[Line]]:
    for pane in _split(pieces, grey):
        if rows := [row for row in _without_line_numbers(_rows(pane)) if any(words.text != "|" for words in row)]:
            margin, pitch = min(row[0].piece.left for row in rows), _usual_pitch(pane)
            yield [_line(row, margin, pitch) for row in rows]


def _split(pieces: list[Words], grey: Pixels) -> Iterator[list[Words]]:
    """Cuts at the rules that cross the whole, or else at one border between panes, and goes on with each part."""
    if not pieces:
        return
    bands = _between_rules(pieces, grey, min(w.piece.left for w in pieces), max(w.piece.right for w in pieces))
    if len(bands) > 1:
        for band in bands:
            is_table_row = len(bands) > 2 and _height(band) < _TALLEST_CELL
            yield from [_with_cells_joined(band)] if is_table_row else _split(band, grey)
        return
    # A border that is drawn, and then a long one, is the likeliest to be the window's main one.
    border = max(_borders(pieces, grey), key=lambda it: (it.is_drawn, len(it.left) + len(it.right)), default=None)
    if not border:
        yield pieces
        return
    beside = {*border.left, *border.right}
    top = min(words.piece.baseline for words in beside)
    above = [words for words in pieces if words not in beside and words.piece.baseline < top]
    below = [words for words in pieces if words not in beside and words.piece.baseline >= top]
    for part in (above, border.left, border.right, below):
        yield from _split(part, grey)


def _between_rules(pieces: list[Words], grey: Pixels, left: int, right: int) -> list[list[Words]]:
    """The pieces, parted wherever a line or a change of background runs from `left` to `right`."""
    ruled = _straight_edges(grey[:, max(left, 0) : right], _usual_size(pieces), _UNBROKEN_RULE)
    for piece in (words.piece for words in pieces):
        if piece.detected and piece.left < right and piece.right > left:
            ruled[piece.top : piece.bottom] = False
    rules_above, bands = np.cumsum(ruled), dict[int, list[Words]]()
    for words in sorted(pieces, key=lambda words: words.piece.baseline):
        bands.setdefault(int(rules_above[(words.piece.top + words.piece.baseline) // 2]), []).append(words)
    return list(bands.values())


def _straight_edges(grey: Pixels, size: float, share: float) -> Mask:
    """For each row of pixels, whether that share of it is lighter, or darker, than the row a little above."""
    reach = 2 + int(size / 10)
    if len(grey) <= reach or not grey.size:
        return np.zeros(len(grey), np.bool_)
    blocks = cv2.resize(grey, (int(grey.shape[1] / size) + 1, len(grey)), interpolation=cv2.INTER_AREA).astype(int)
    steps = np.pad(blocks[reach:] - blocks[:-reach], ((reach // 2, reach - reach // 2), (0, 0)))
    return np.asarray(np.maximum(*((sign * steps >= _FAINTEST_RULE).mean(axis=1) for sign in (1, -1))) >= share)


def _with_cells_joined(band: list[Words]) -> list[Words]:
    """A row of a table as one line, however many lines its cells have."""
    columns: list[list[Words]] = []
    for words in sorted(band, key=lambda words: words.piece.left):
        if columns and words.piece.left < max(other.piece.right for other in columns[-1]):
            columns[-1].append(words)
        else:
            columns.append([words])
    cells = [[words for row in _rows(column) for words in row] for column in columns]
    # Where a rule was too faint to find, each of the rows has a first cell with others level with it.
    rows = _rows(band)
    whole_rows = [row for row in rows if row[0] in cells[0] and row[-1] not in cells[0]]
    each_starts_a_line = len(rows) > 1 and all(row[0] in cells[0] for row in rows)  # Such as a title and a header.
    if len(cells) < 2 or len(whole_rows) > 1 or each_starts_a_line:
        return band
    baseline = band[0].piece.baseline
    return [
        replace(first, text=" ".join(w.text for w in (first, *rest)), piece=replace(first.piece, baseline=baseline))
        for first, *rest in cells
    ]


def _borders(pieces: list[Words], grey: Pixels) -> Iterator[_Border]:
    rows, size = _rows(pieces), _usual_size(pieces)
    for x in _possible_borders(pieces):
        for beside in _uncrossed(rows, x):
            left = [words for words in beside if words.piece.right <= x]
            right = [words for words in beside if words.piece.right > x]
            if not left or not right:
                continue
            start, end = max(words.piece.right for words in left), min(words.piece.left for words in right)
            top = max(min(words.piece.top for words in side) for side in (left, right))
            bottom = min(max(words.piece.bottom for words in side) for side in (left, right))
            # JPEG leaves faint edges close to letters.
            gutter = np.ascontiguousarray(grey[top:bottom, start + 2 : max(end - 2, 0)].T)
            border = _Border(left, right, bool(_straight_edges(gutter, size / 2, _UNBROKEN_BORDER).any()))
            is_ruled = len(_between_rules(beside, grey, start - round(3 * size), end + round(3 * size))) > 1
            if not is_ruled and _parts_panes(border, grey):
                yield border


def _possible_borders(pieces: list[Words]) -> list[int]:
    """Just left of where pieces start, one for each column."""
    borders: list[int] = []
    pitch = _usual_pitch(pieces)
    for left in sorted(words.piece.left for words in pieces):
        if not borders or left - borders[-1] > pitch:
            borders.append(left)
    return borders[1:]


def _uncrossed(rows: list[Row], x: int) -> Iterator[list[Words]]:
    """The pieces between one that crosses `x`, such as a title, and the next."""
    group: list[Words] = []
    for row in rows:
        if any(words.piece.left < x < words.piece.right for words in row):
            yield group
            group = []
        else:
            group += row
    yield group


def _parts_panes(border: _Border, grey: Pixels) -> bool:
    """Whether the two sides are panes, and not columns of one table."""
    left, right, both = _rows(border.left), _rows(border.right), _rows(border.left + border.right)
    if len(both) < 2 or any(row[0].piece.after_leader for row in right):
        return False
    left_only, right_only = len(both) - len(right), len(both) - len(left)
    if left_only + right_only <= 1 and _height(border.left + border.right) > _TABLE_ROW_HEIGHT * (len(both) - 1):
        return False
    are_lines = _is_prose([row[:1] for row in left]) and _is_prose([row[:1] for row in right])
    if border.is_drawn:
        is_sidebar = abs(_background(border.left, grey) - _background(border.right, grey)) >= _FAINTEST_RULE
        are_cells = not is_sidebar and not any(_is_prose(list(map(_longest, side))) for side in (left, right))
        most_unmatched = max(len(both) / 3, 1) if are_cells else 0  # A title, or a row with empty cells.
        return left_only + right_only > most_unmatched or (_is_prose(right) and (is_sidebar or _is_prose(left)))
    return min(len(left), len(right)) >= 3 and (are_lines or right_only > max(len(right) / 3, 2))


def _longest(row: Row) -> Row:
    return [max(row, key=lambda words: len(words.text))]


def _background(pieces: list[Words], grey: Pixels) -> float:
    return median(float(np.median(grey[words.piece.top, words.piece.left : words.piece.right])) for words in pieces)


def _is_prose(rows: list[Row]) -> bool:
    """Whether these are whole lines, and not the cells of a column."""
    lines = [" ".join(words.text for words in row) for row in rows]
    return sum(len(line) >= 30 and len(line.split()) >= 4 for line in lines) >= len(lines) / 2


def _without_line_numbers(rows: list[Row]) -> list[Row]:
    """An editor's margin would make every line start with a number. Under the title "ID", they are a table's."""
    if any(row[0].text.lower().split()[:1] == ["id"] for row in rows):
        return rows
    numbers = {int(row[0].text) for row in rows if row[0].text.isdecimal()}
    counted = {number + step for number in numbers if {number + 1, number + 2} <= numbers for step in range(3)}
    return [row[1:] if row[0].text.isdecimal() and int(row[0].text) in counted else row for row in rows]


def _rows(pieces: list[Words]) -> list[Row]:
    rows: list[Row] = []
    for words in sorted(pieces, key=lambda words: words.piece.baseline):
        if rows and words.piece.baseline - median(w.piece.baseline for w in rows[-1]) < _SAME_ROW * words.piece.size:
            rows[-1].append(words)
        else:
            rows.append([words])
    return [sorted(row, key=lambda words: words.piece.left) for row in rows]


def _usual_pitch(pieces: list[Words]) -> float:
    return median(words.pitch for words in pieces for _ in words.text)


def _usual_size(pieces: list[Words]) -> float:
    return median(words.piece.size for words in pieces)


def _height(pieces: list[Words]) -> float:
    """From the first baseline to the last, in letter heights."""
    return float(np.ptp([words.piece.baseline for words in pieces])) / _usual_size(pieces)


def _line(row: Row, margin: int, pitch: float) -> Line:
    start = (row[0].piece.left - margin) / pitch
    text = " " * round(start - 0.1) + row[0].text
    for before, words in pairwise(row):
        gap = max(round((words.piece.left - before.piece.right) / pitch - 0.3), 2)
        text += (f" {'.' * max(gap - 2, 2)} " if words.piece.after_leader else " " * gap) + words.text
    return Line(text, start, (row[-1].piece.right - margin) / pitch, row[0].piece.baseline / pitch)
