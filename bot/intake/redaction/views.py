"""One text in the forms that the finders search."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick

from bot.lazy_regex import regex

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_LEADING_LITERAL = regex(r"(?:(?:[\w :=%@`\"'-]|\\\W)(?![?*{]))*")
_DOUBLED_QUOTES = {
    '"': regex(r'""(?<!""")(?:\w|--)[^\n]*+'),
    # After a letter, it is an apostrophe inside an SQL string.
    "'": regex(r"''(?<![\w']'')(?:\w|--)[^\n]*+"),
}
# Each is as long as what it stands for. The finders take any number of backslashes before a quote.
_ENCODED = {
    "&quot;": r"\\\\\"",
    "&#34;": r'\\\\"',
    "\\x22": r"\\\"",  # nginx
    "&#039;": r"\\\\\'",
    "&#39;": r"\\\\'",
    "=&gt;": "=>   ",
    "%22%3A": r'\\":  ',
    "%22": r'\\"',
}

_STAMP = r"2[\d :-]{18}"
_JOB_ROW = (
    rf"(?:[\w.-]{{1,60}}+ ++\| )?+"
    rf"(?: *+{_STAMP} [\w\\]++(?: [\w-]{{1,40}}+)? \.++ (?:[\d.,]++m?s )?+(?:RUNNING|DONE|FAIL)"
    rf"|\[{_STAMP}\](?:\[[\w-]{{1,40}}+\])? (?:Processing|Processed|Failed): ++[\w\\]++)\n"
)
_RUN_OF_JOB_ROWS = regex(rf"\n({_JOB_ROW})((?:{_JOB_ROW}){{3,}}+)")
"""A worker's log is little else, and these rows hold no secret."""
_FILLER = regex(r"~~~~++")

_anchors: dict[re.Pattern[str], str] = {}


def anchored(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern that is tried only on a text which holds its leading literal. It may have no `|` outside brackets."""
    literal = _LEADING_LITERAL.findall(pattern)[0]
    _anchors[declared := regex(pattern, flags)] = re.sub(r"\\(.)", r"\1", re.sub(r"\d", "0", literal.lower()))
    return declared


class Views:
    """A position means the same in `text`, `lowered` and `zeroed`."""

    def __init__(self, original: str) -> None:
        self.text = _with_plain_quotes(_RUN_OF_JOB_ROWS.sub(_first_row_alone, original))
        narrow = self.text.encode("ascii", "replace")
        self.lowered = narrow.lower().decode()
        self.zeroed = narrow.translate(_DIGITS_TO_ZERO).decode()
        """With 0 for each digit, and ? for all but ASCII."""
        self.shapes = _FILLER.sub("~", "\n".join(set(self.zeroed.split("\n"))))
        """Each distinct line of `zeroed` once. A log's lines differ mostly in their numbers, so this is short."""
        automaton = _automaton(frozenset(_anchors.values()))
        self._found = set(automaton.find_matches_as_strings(self.shapes.lower(), overlapping=True))

    def possible(self, patterns: Iterable[re.Pattern[str]]) -> list[re.Pattern[str]]:
        """Of these `anchored` patterns, those whose leading literal is in the text."""
        return [pattern for pattern in patterns if _anchors[pattern] in self._found]

    def matches(self, view: str, *patterns: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """The matches of `anchored` patterns in `text`, `lowered` or `zeroed`."""
        return (found for pattern in self.possible(patterns) for found in pattern.finditer(view))


@cache
def _automaton(anchors: frozenset[str]) -> AhoCorasick:
    """Finds all the literals in one pass."""
    return AhoCorasick(anchors)


def _first_row_alone(run: re.Match[str]) -> str:
    """The others become one row of filler, which is quick to search."""
    return f"\n{run[1]}{'~' * (len(run[2]) - 1)}\n"


def _with_plain_quotes(text: str) -> str:
    """Quotes as CSV, YAML, SQL, HTML, nginx and URLs escape them become quotes as JSON escapes them."""
    for quote, doubled in _DOUBLED_QUOTES.items():
        text = doubled.sub(_with_backslashes, text) if quote in text else text
    for encoded, plain in _ENCODED.items():
        text = text.replace(encoded, plain) if encoded[0] in text else text
    return text


def _with_backslashes(rest_of_line: re.Match[str]) -> str:
    quote = rest_of_line[0][0]
    return rest_of_line[0].replace(quote * 2, f"\\{quote}")
