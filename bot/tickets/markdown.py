"""Reads a ticket's Markdown, and shortens its evidence to fit a size limit."""

import html
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from bot.lazy_regex import regex
from bot.tickets.tracker import EVIDENCE_FENCE, Refused

_MORE_THAN_ANY_LIMIT = 70_000
_CHARACTERS_PER_TRY = 16
_DETAILS_TAG = regex(
    r"<details(?: open)?>(?:\s*<summary>(?P<summary>[^\n]*?)</summary>)?|(?P<close></details>)", re.IGNORECASE
)


def parse(body: str) -> SyntaxTreeNode:
    """CommonMark with tables and strikethrough.

    A top-level `<details>` block becomes a node of type `details`. Its children are its blocks,
    and `meta["summary"]` is its title as plain text.
    """
    return SyntaxTreeNode(list(_with_details(_parser().parse(body))))


def fit(body: str, fits: Callable[[str], bool]) -> str:
    """The body, with the middle of its longest evidence blocks cut until `fits` accepts it."""
    if fits(body):
        return body
    parts = list(_split_at_evidence(body))

    def keeping(characters: int) -> str:
        return "\n".join(part if isinstance(part, str) else part.keeping(characters) for part in parts)

    if not fits(keeping(0)):
        raise Refused("The ticket is too long even without its evidence. Shorten the ticket's templates.")
    sizes = range(0, min(len(body), _MORE_THAN_ANY_LIMIT), _CHARACTERS_PER_TRY)
    return keeping(sizes[bisect_left(sizes, True, lo=1, key=lambda size: not fits(keeping(size))) - 1])


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _with_details(tokens: list[Token]) -> Iterator[Token]:
    depth = 0
    for token in tokens:
        if token.type != "html_block" or token.level or not _DETAILS_TAG.match(token.content.lstrip()):
            yield token
            continue
        position = 0
        for tag in _DETAILS_TAG.finditer(token.content):
            yield from _parser().parse(token.content[position : tag.start()])
            position = tag.end()
            if not tag["close"]:
                depth += 1
                summary = html.unescape(re.sub(r"</?\w+>", "", tag["summary"] or "Details"))
                yield Token("details_open", "details", 1, meta={"summary": summary.strip()}, block=True)
            elif depth:
                depth -= 1
                yield Token("details_close", "details", -1, block=True)
        yield from _parser().parse(token.content[position:])
    for _ in range(depth):
        yield Token("details_close", "details", -1, block=True)


@dataclass(frozen=True)
class _Evidence:
    opening_line: str
    fence: str
    text: str

    def keeping(self, characters: int) -> str:
        """The note of a cut can be longer than what it replaces. Each line's margin counts in that."""
        return min(self._around(self.text), self._around(_without_middle(self.text, characters)), key=len)

    def _around(self, text: str) -> str:
        return "\n".join([self.opening_line, text, self.fence]).replace("\n", f"\n{self._margin()}")

    def _margin(self) -> str:
        """What keeps a line inside the lists and quotes that hold the block."""
        margin = re.sub(r"[^>\t]", " ", self.opening_line.partition(self.fence)[0])
        return f"{margin} " if margin.endswith(">") else margin


def _split_at_evidence(body: str) -> Iterator[str | _Evidence]:
    lines = re.split(r"\r\n?|\n", body)
    position = 0
    for token in _parser().parse(body):
        if token.type == "fence" and token.info.strip() == EVIDENCE_FENCE and token.map:
            start, end = token.map
            yield from lines[position:start]
            yield _Evidence(lines[start], token.markup, token.content.removesuffix("\n"))
            position = end
    yield from lines[position:]


def _without_middle(text: str, characters: int) -> str:
    """Keeps both ends, since a log's start holds the cause and its end the outcome. Lines stay whole if they can."""
    if len(text) <= characters:
        return text
    head, tail = text[: characters // 2], text[len(text) - characters // 2 :]
    head = head.rpartition("\n")[0] or (head and f"{head}…")
    tail = tail.partition("\n")[2] or (tail and f"…{tail}")
    cut = len(text) - len(head.removesuffix("…")) - len(tail.removeprefix("…"))
    note = f"[… {cut:,} characters of evidence cut to fit the size limit …]"
    return "\n".join(filter(None, [head, note, tail]))
