"""Finds which of several hundred fixed strings each line holds, without a search of every line for every string."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, compress, count, repeat
from operator import contains

from ahocorasick_rs import BytesAhoCorasick

_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_MOST_BYTES_REMEMBERED = 2_000_000


def shape_of(text: str) -> bytes:
    """The text with its numbers and hexadecimal ids made alike. It holds the shape of whatever the text holds."""
    return text.encode("ascii", "replace").translate(_HEX_TO_ZERO)


def shapes_of(text: str) -> list[bytes]:
    """The shape of each line."""
    return shape_of(text).split(b"\n")


class Anchors:
    def __init__(self, pairs: Iterable[tuple[str, int]]) -> None:
        """Each pair is an anchor and a key, such as the place of the pattern that waits for it."""
        keys: dict[bytes, list[int]] = {}
        self.number_like: list[tuple[str, int]] = []
        """Anchors such as "dead" and "137", whose shape any number has. They are looked for in the text itself."""
        for anchor, key in pairs:
            shape = shape_of(anchor)
            if b"0" in shape and not re.search(rb"[A-Za-z]", shape):
                self.number_like.append((anchor, key))
            else:
                keys.setdefault(shape, []).append(key)
        self._keys = list(keys.values())
        self._automaton = BytesAhoCorasick(keys)

    def search(self, shapes: list[bytes]) -> dict[bytes, tuple[int, ...]]:
        """For each shape, the sorted keys of the anchors that its line may hold."""
        starts = list(accumulate((len(shape) + 1 for shape in shapes), initial=0))
        found: dict[int, set[int]] = defaultdict(set)
        for anchor, start, _ in self._automaton.find_matches_as_indexes(b"\n" + b"\n".join(shapes), overlapping=True):
            found[bisect_right(starts, start) - 1].update(self._keys[anchor])
        return dict.fromkeys(shapes, ()) | {shapes[index]: tuple(sorted(keys)) for index, keys in found.items()}


class AnchorCache:
    """A log's lines differ mostly in their numbers and ids, so each shape of line is searched only once."""

    def __init__(self, anchors: Anchors) -> None:
        self._anchors = anchors
        self._known: dict[bytes, tuple[int, ...]] = {}
        self._known_size = 0

    def keys_in_texts(self, texts: list[str]) -> list[tuple[int, ...]]:
        """For each text, the sorted keys of the anchors that it may hold."""
        keys = self.keys_in(list(map(shape_of, texts)))
        lines = [f"\n{text}" for text in texts]
        whole = "".join(lines)
        for anchor, key in self._anchors.number_like:
            for index in compress(count(), map(contains, lines, repeat(anchor))) if anchor in whole else ():
                keys[index] = _with_key(keys[index], key)
        return keys

    def keys_in(self, shapes: list[bytes]) -> list[tuple[int, ...]]:
        """The same from shapes, and so without the anchors that look like numbers."""
        if self._known_size > _MOST_BYTES_REMEMBERED:
            self._known, self._known_size = {}, 0
        if new := list(set(shapes).difference(self._known)):
            self._known |= self._anchors.search(new)
            self._known_size += len(new) + sum(map(len, new))
        return list(map(self._known.__getitem__, shapes))


@lru_cache(maxsize=1024)
def _with_key(keys: tuple[int, ...], key: int) -> tuple[int, ...]:
    return tuple(sorted({*keys, key}))
