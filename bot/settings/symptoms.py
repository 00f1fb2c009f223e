"""The table of usual causes. `templates/usual_causes.toml` explains its keys."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FILE_NAME = "usual_causes.toml"
_PACKAGE = Path(__file__).parents[1]
_SHORTEST_WORDS = 4
"""Fewer letters than this stand in almost any line."""


@dataclass(frozen=True)
class KnownCause:
    cause: str
    check: str
    fix: str
    likely_if: tuple[str, ...] = ()
    likely_if_twice: tuple[str, ...] = ()
    only_if: tuple[str, ...] = ()
    ruled_out_by: tuple[str, ...] = ()

    @property
    def clues(self) -> tuple[str, ...]:
        return *self.likely_if, *self.likely_if_twice, *self.only_if, *self.ruled_out_by


@dataclass(frozen=True)
class Symptom:
    words: tuple[str, ...]
    sample: str
    causes: tuple[KnownCause, ...]
    error: str = ""
    means: str = ""
    is_consequence: bool = False


def expression(words: tuple[str, ...]) -> str:
    """Matches any of the phrases. A `*` in one stands for up to 200 characters."""
    return "|".join(".{0,200}?".join(map(re.escape, phrase.split("*"))) for phrase in words)


def anchors(words: tuple[str, ...]) -> list[str]:
    """The longest fixed part of each phrase."""
    return [max(phrase.split("*"), key=len) for phrase in words]


def read_symptoms(path: Path) -> tuple[Symptom, ...]:
    """Raises ValueError, with the number of the symptom that is wrong."""
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if table.keys() - {"symptom"} or not isinstance(table.get("symptom", []), list):
        raise ValueError("each entry must start with [[symptom]]")
    symptoms = []
    for number, entry in enumerate(table.get("symptom", []), start=1):
        try:
            symptoms.append(_symptom(entry))
        except (TypeError, ValueError) as error:
            raise ValueError(f"symptom {number}: {str(error).rpartition('__init__() ')[2]}") from None
    return tuple(symptoms)


def _symptom(entry: object) -> Symptom:
    if not isinstance(entry, dict) or not entry.get("causes") or not isinstance(entry["causes"], list):
        raise ValueError("it needs a [[symptom.causes]] entry")
    causes = tuple(KnownCause(**_checked(one, KnownCause)) for one in entry["causes"])
    values = _checked({key: value for key, value in entry.items() if key != "causes"}, Symptom)
    symptom = Symptom(**values, causes=causes)
    if not symptom.words or not re.search(expression(symptom.words), symptom.sample):
        raise ValueError("its sample holds none of its words")
    return symptom


def _checked(entry: dict[str, Any], kind: type) -> dict[str, Any]:
    """The entry's values, with each list as a tuple."""
    values = dict(entry)
    for key, value in values.items():
        wanted = kind.__annotations__.get(key)
        if wanted is None:
            raise ValueError(f"{key} is not a known key")
        if wanted in (str, bool):
            if not isinstance(value, wanted):
                raise ValueError(f"{key} must be {'text' if wanted is str else 'true or false'}")
        elif not isinstance(value, list) or not all(isinstance(phrase, str) for phrase in value):
            raise ValueError(f'{key} must be a list of phrases, as in ["one", "another"]')
        elif any(len(anchor.strip()) < _SHORTEST_WORDS for anchor in anchors(tuple(value))):
            raise ValueError(f"{key}: each phrase needs {_SHORTEST_WORDS} characters in a row")
        else:
            values[key] = tuple(value)
    return values


# The wheel holds the templates inside the package; a checkout has them beside it.
SHIPPED_TEMPLATES = next(path for path in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if path.is_dir())
SHIPPED = read_symptoms(SHIPPED_TEMPLATES / FILE_NAME)
