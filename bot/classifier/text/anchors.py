"""Finds which of several hundred fixed strings each line holds, without a search of every line for every string."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, Implementation

Keys = tuple[int, ...]

_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_MOST_BYTES_REMEMBERED = 2_000_000


def shape_of(text: str) -> bytes:
    """The text with its numbers and hexadecimal ids made alike. It holds the shape of whatever the text holds."""
    return text.encode("ascii", "replace").translate(_HEX_TO_ZERO)


def shapes_of(text: str) -> list[bytes]:
    """The shape of each line."""
    return shape_of(text).split(b"\n")


class _Search:
    def __init__(self, pairs: Iterable[tuple[bytes, int]]) -> None:
        keys: dict[bytes, list[int]] = defaultdict(list)
        for anchor, key in pairs:
            keys[anchor].append(key)
        self._keys = list(map(tuple, keys.values()))
        self._automaton = BytesAhoCorasick(keys, implementation=Implementation.DFA)

    def add_keys(self, lines: list[bytes], keys: list[Keys]) -> list[Keys]:
        """Each line's keys, with those of the anchors that it holds. One pass reads all the lines."""
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        for anchor, start, _ in self._automaton.find_matches_as_indexes(b"\n" + b"\n".join(lines), overlapping=True):
            index = bisect_right(starts, start) - 1
            keys[index] = _union(keys[index], self._keys[anchor])
        return keys


class Anchors:
    def __init__(self, pairs: Iterable[tuple[str, int]]) -> None:
        """Each pair is an anchor and a key, such as the place of the pattern that waits for it."""
        every = set(pairs)
        self.number_like = [pair for pair in every if re.fullmatch(rb"[^A-Za-z]*0[^A-Za-z]*", shape_of(pair[0]))]
        """Anchors such as "dead" and "137", whose shape any number has. They are looked for in the text itself."""
        self.in_text = _Search((anchor.encode("ascii", "replace"), key) for anchor, key in self.number_like)
        self.in_shapes = _Search((shape_of(anchor), key) for anchor, key in every.difference(self.number_like))


class AnchorCache:
    """A log's lines differ mostly in their numbers and ids, so each shape of line is searched only once."""

    def __init__(self, anchors: Anchors) -> None:
        self._anchors = anchors
        self._known: dict[bytes, Keys] = {}
        self._known_size = 0

    def keys_in_texts(self, texts: list[str]) -> list[Keys]:
        """For each text, the sorted keys of the anchors that it may hold."""
        lines = [text.encode("ascii", "replace") for text in texts]
        return self._anchors.in_text.add_keys(lines, self.keys_in([line.translate(_HEX_TO_ZERO) for line in lines]))

    def keys_in(self, shapes: list[bytes]) -> list[Keys]:
        """The same from shapes, and so without the anchors that look like numbers."""
        if self._known_size > _MOST_BYTES_REMEMBERED:
            self._known, self._known_size = {}, 0
        if new := list(set(shapes).difference(self._known)):
            self._known.update(zip(new, self._anchors.in_shapes.add_keys(new, [()] * len(new)), strict=True))
            self._known_size += len(new) + sum(map(len, new))
        return list(map(self._known.__getitem__, shapes))


@lru_cache(maxsize=4096)
def _union(keys: Keys, more: Keys) -> Keys:
    return tuple(sorted({*keys, *more}))
