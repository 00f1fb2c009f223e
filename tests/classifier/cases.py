"""Loads the pastes in scenarios/, and the case folders in tests/cases.

A scenario starts with `#=== name: VERDICT pool`, then any of `fact=value`, `typed.fact=value`, `+WARNING`, `-WARNING`,
`says=pattern` and `clear`. Without `clear`, it must not get the all-clear.
A `---` line starts another source. All expected answers are model-labelled.
"""

import json
import os
import random
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from bot import classify

HERE = Path(__file__).parent


@dataclass
class Case:
    name: str
    sources: dict
    verdict: list
    pool: list
    given: dict = field(default_factory=dict)
    facts: dict = field(default_factory=dict)
    warnings: list = field(default_factory=list)
    no_warnings: list = field(default_factory=list)
    all_clear: bool | None = None
    first_paste: list = field(default_factory=list)
    says: str = ""

    def answer(self, sources=None):
        return classify(self.sources if sources is None else sources, **self.given)


def _value(text):
    return int(text) if text.isdigit() else text or None


def _scenario(topic, block):
    heading, _, body = block.partition("\n")
    name, _, labels = heading.partition(": ")
    verdict, pool, *rest = shlex.split(labels)
    texts = body.split("\n---\n")
    case = Case(
        f"{topic}/{name}", {f"paste-{n}": text for n, text in enumerate(texts)}, [verdict], [pool], all_clear=False
    )
    for label in rest:
        key, _, value = label.partition("=")
        if label[0] in "+-":
            (case.warnings if label[0] == "+" else case.no_warnings).append(label[1:])
        elif label == "clear":
            case.all_clear = True
        elif key == "says":
            case.says = value
        elif key.startswith("typed."):
            case.given[key.removeprefix("typed.")] = _value(value)
        else:
            case.facts[key] = _value(value)
    return case


def _folder(path):
    label = json.loads((path / "expected.json").read_text())
    files = {file.name: file.read_text() for file in sorted(path.iterdir()) if file.name != "expected.json"}
    expected = {key: value for key, value in label.items() if key not in ("story", "origin")}
    return Case(f"{path.parent.name}/{path.name}", files, **expected)


SCENARIOS = [
    _scenario(path.stem, block)
    for path in sorted((HERE / "scenarios").glob("*.txt"))
    for block in ("\n" + path.read_text(encoding="utf-8")).split("\n#=== ")[1:]
]
FOLDERS = [_folder(label.parent) for label in sorted((HERE.parent / "cases").rglob("expected.json"))]
CAPTURED = [case for case in FOLDERS if case.name.startswith("captured/")]
CASES = [*FOLDERS, *SCENARIOS]


def sampled(items, count=12, seed=""):
    """A few of the items, the same on every run. With TEST_EVERY_CASE=1, as in CI, all of them."""
    items = list(items)
    if os.environ.get("TEST_EVERY_CASE") == "1" or len(items) <= count:
        return items
    return [items[index] for index in sorted(random.Random(seed).sample(range(len(items)), count))]


def some_of(cases, count=12):
    """Runs a test on sampled cases. Each test gets another sample."""

    def parametrize(test):
        chosen = sampled(cases, count, seed=test.__name__)
        return pytest.mark.parametrize("case", chosen, ids=lambda case: case.name)(test)

    return parametrize
