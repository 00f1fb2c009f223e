"""The table of usual causes. `templates/usual_causes.toml` explains its keys."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

FILE_NAME = "usual_causes.toml"
_PACKAGE = Path(__file__).parents[1]
_SHORTEST_WORDS = 4
"""Fewer letters than this stand in almost any line."""


@dataclass(frozen=True)
class KnownCause:
    cause: str
    check: str
    fix: str
    likely_if: Sequence[str] = ()
    likely_if_twice: Sequence[str] = ()
    only_if: Sequence[str] = ()
    ruled_out_by: Sequence[str] = ()

    @property
    def clues(self) -> tuple[str, ...]:
        return *self.likely_if, *self.likely_if_twice, *self.only_if, *self.ruled_out_by


@dataclass(frozen=True)
class Symptom:
    words: Sequence[str]
    sample: str
    causes: Sequence[KnownCause]
    error: str = ""
    means: str = ""
    is_consequence: bool = False

    def __post_init__(self) -> None:
        phrases = [*self.words, *(clue for cause in self.causes for clue in cause.clues)]
        if any(len(anchor.strip()) < _SHORTEST_WORDS for anchor in anchors(phrases)):
            raise ValueError(f"each phrase needs {_SHORTEST_WORDS} characters in a row")
        if not any(anchor in self.sample for anchor in anchors(self.words)):
            raise ValueError("its sample holds none of its words")


def expression(words: Sequence[str]) -> str:
    """Matches any of the phrases. A `*` in one stands for up to 200 characters."""
    return "|".join(".{0,200}?".join(map(re.escape, phrase.split("*"))) for phrase in words)


def anchors(words: Sequence[str]) -> list[str]:
    """The longest fixed part of each phrase."""
    return [max(phrase.split("*"), key=len) for phrase in words]


def read_symptoms(path: Path) -> tuple[Symptom, ...]:
    """A user's table. Raises ValueError, which says where each mistake is."""
    # It is slow to import, and most runs of `check` have no such table.
    from pydantic import TypeAdapter, ValidationError

    shape = TypeAdapter(dict[Literal["symptom"], tuple[Symptom, ...]], config={"extra": "forbid"})
    try:
        return shape.validate_python(_load(path)).get("symptom", ())
    except ValidationError as error:
        places = ([str(part + 1 if isinstance(part, int) else part) for part in one["loc"]] for one in error.errors())
        faults = (f"{' '.join(place)}: {one['msg']}" for place, one in zip(places, error.errors(), strict=True))
        raise ValueError("; ".join(faults)) from None


def _load(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


# The wheel holds the templates inside the package; a checkout has them beside it.
SHIPPED_TEMPLATES = next(path for path in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if path.is_dir())
SHIPPED = [
    Symptom(**entry | {"causes": [KnownCause(**one) for one in entry["causes"]]})
    for entry in _load(SHIPPED_TEMPLATES / FILE_NAME)["symptom"]
]
"""Not checked here: the tests do that."""
