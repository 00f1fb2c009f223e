"""Cuts short the chatter of a huge laravel.log, which nothing will store. What is cut need not be redacted."""

from collections.abc import Iterable, Iterator
from itertools import compress, count
from operator import getitem

from bot.classifier.scanner import Scanner
from bot.classifier.text.anchors import shapes_of
from bot.classifier.text.line import Source
from bot.lazy_regex import regex

_HEADING = regex(rb"\[0[0 :T.+-]{18,31}+\] [\w-]++\.(?:(?P<chatter>DEBUG|INFO|NOTICE)|[A-Z]++): ")
"""For the shape of a line, in which every digit is 0."""
_WHOLE = slice(None)


def skim(pieces: Iterable[str]) -> Iterator[str]:
    """Of each INFO, DEBUG or NOTICE entry that no format reads, leaves the stamp and the level.

    The first piece stays whole, so a log of ordinary size is not touched.
    """
    scanner = Scanner(Source("", 0))
    for index, piece in enumerate(pieces):
        yield _skimmed(piece, scanner) if index and (".INFO: " in piece or ".DEBUG: " in piece) else piece


def _skimmed(text: str, scanner: Scanner) -> str:
    shapes = shapes_of(text)
    headings = {shape: _HEADING.match(shape) for shape in set(shapes)}
    chatter = {shape: slice(found.end()) for shape, found in headings.items() if found and found["chatter"]}
    for shape in scanner.worth_reading(list(chatter)):
        del chatter[shape]
    cuts = list(map((dict.fromkeys(headings, _WHOLE) | chatter).__getitem__, shapes))
    # An entry of several lines stays whole: its first line may show that the next holds a secret.
    continuations = {shape for shape, found in headings.items() if not found}
    for place in compress(count(), map(continuations.__contains__, shapes)):
        cuts[place - 1] = _WHOLE
    cuts[-1] = _WHOLE
    return "\n".join(map(getitem, text.split("\n"), cuts))
