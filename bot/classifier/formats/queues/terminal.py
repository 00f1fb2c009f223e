"""What these formats share: prompts, listings, the cells of a table, and counts."""

import csv
import re

from bot.classifier.text.line import Line
from bot.lazy_regex import regex

LS_ROW = r"^ *+(?P<mode>-[rwxsSt-]{9})(?P<acl>\+?)[.@]? ++\d{1,4} ++(?P<owner>\S{1,40}) ++(?P<group>\S{1,40}) .{10,60} "
"""A file in `ls -l`, up to its name."""
_PROMPT = regex(r"\s*+(?:\(\S{1,40}\) )?(?:\[[^\]]{1,120}\]|\S{0,120}?|MariaDB \S{1,80}?|/\S{0,120} )[$#%>❯➜](?: |$)")
_RULE = regex(r"[\s+|=─-╿-]*+")
_BARS = regex(r"[|│┃]")
_COUNT = regex(r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}")


def is_prompt(line: Line) -> bool:
    """Whether the line starts with the prompt of a shell or a database client."""
    return bool(_PROMPT.match(line.message))


def is_rule(line: Line) -> bool:
    """Whether the line is only a table's border."""
    return bool(_RULE.fullmatch(line.message))


def whole_row(line: Line) -> str:
    """The message, with a first cell put back that was taken for Compose's `name | ` prefix."""
    row = line.message[:2000]
    return f"{line.origin} | {row}" if line.origin and _is_first_cell(line) else row


def _is_first_cell(line: Line) -> bool:
    return "|" not in line.message and bool(re.search(rf"{re.escape(line.origin)} +\|", line.text[:400]))


def cells(row: str, width: int | None = None) -> list[str]:
    """The cells of a row that bars, tabs, spaces or commas divide. `width` is how many there should be, if known."""
    row = row.strip(" ")
    if _BARS.search(row):
        is_boxed = _BARS.match(row)
        parts = _BARS.split(row.strip("|│┃") if is_boxed else row)
    elif "\t" in row:
        parts = row.split("\t")
    elif "," in row.partition(" ")[0] and "  " not in row and width != 1:
        parts = next(csv.reader([row.replace("\r", " ")]))
    else:
        # A date, or a heading such as `count(*) as n`, has single spaces inside it.
        parts = re.split(r" {2,}", row)
        if len(row.split()) == width or (width is None and len(parts) == 1):
            parts = row.split()
    return [part.strip(" \"'") for part in parts]


def fields_of(line: Line) -> dict[str, str]:
    """The `key=value` pairs of one of the collector's rows, without those whose value is not known."""
    pairs = re.findall(r'(?<!\S)(\w{1,40})=("[^"]*"|\S*)', line.message[:2000])
    return {key: value.strip('"') for key, value in pairs if value not in ("", "-")}


def count(text: str | None) -> int | None:
    """A whole number, perhaps with commas for its thousands. None for anything else, such as `N/A` or `-`."""
    return int(text.replace(",", "")) if text and text.isascii() and _COUNT.fullmatch(text) else None
