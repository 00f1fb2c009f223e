"""Starts from each single file of every real run, and answers the asks as a person on that server would."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from benchmarks.figure import Figure
from bot import classify
from bot.classifier.answer import Answer, NextStep

CASES = Path(__file__).parents[1] / "tests" / "cases"
ROUNDS_ALLOWED = 2
LEAST_SHARE_SETTLED = 0.95
_MOST_ROUNDS = 6

_FILES_PRINTED_BY = {
    r"supervisorctl status|pm2 list|sv status": ("status.txt",),
    r"supervisorctl tail|pm2 logs": ("worker.log", "worker-error.log", "horizon.log"),
    r"/etc/supervisor": ("supervisor.conf",),
    r"horizon:status": ("horizon-status.txt", "x-horizon.txt"),
    r"^ps ": ("x-ps.txt",),
}


@dataclass(frozen=True)
class Conversation:
    name: str
    label: dict[str, Any]
    answers: list[Answer]
    """The answer to the first file, and then to each reply."""

    @property
    def is_settled(self) -> bool:
        """Whether the last answer within the allowed rounds has the labelled verdict."""
        return self.answers[: ROUNDS_ALLOWED + 1][-1].verdict in self.label["verdict"]

    @property
    def loops(self) -> bool:
        asked = [answer.next_step.command for answer in self.answers if answer.next_step and answer.next_step.command]
        return len(set(asked)) < len(asked) or len(asked) > _MOST_ROUNDS

    @property
    def is_green_over_an_outage(self) -> bool:
        is_outage = self.label.get("all_clear") is False or "up" not in self.label["pool"]
        return is_outage and any(answer.all_clear for answer in self.answers)


RUNS = sorted(path for group in ("captured", "silent") for path in (CASES / group).iterdir())


def conversations(runs: list[Path] = RUNS) -> Iterator[Conversation]:
    for case in runs:
        files = {path.name: path.read_text(encoding="utf-8") for path in sorted(case.iterdir())}
        label = json.loads(files.pop("expected.json"))
        for first in files:
            yield Conversation(f"{case.name}/{first}", label, _follow(first, files, label.get("given", {})))


def _follow(first: str, files: dict[str, str], given: dict[str, Any]) -> list[Answer]:
    sources = {first: files[first]}
    answers = [classify(sources, **given)]
    while (step := answers[-1].next_step) and step.command and len(answers) <= _MOST_ROUNDS:
        sources[f"reply {len(answers)}"] = _reply(step, files)
        answers.append(classify(sources, **given))
    return answers


def _reply(step: NextStep, files: dict[str, str]) -> str:
    """The run's file that the command would print. The whole folder stands for the collector's output."""
    if step.is_collector:
        # The prompt after each file shows that its last command has ended.
        steps = "".join(f"=== step: file {ascii_lowercase[n]}\n{text}\n$\n" for n, text in enumerate(files.values()))
        return f"=== queue-triage collector ===\n{steps}=== end of collector, {len(files)} steps ==="
    names = next((names for command, names in _FILES_PRINTED_BY.items() if re.search(command, step.command)), ())
    text = "\n".join(files[name] for name in names if name in files)
    if "supervisor.conf" in names:
        wanted = step.command.split("'")[1]
        text = "\n".join(line for line in text.split("\n") if re.search(wanted, line))
    return text.strip() or "no output"


def run(runs: list[Path] = RUNS) -> list[Figure]:
    held = list(conversations(runs))
    settled = sum(one.is_settled for one in held)
    at_once = sum(one.answers[0].verdict in one.label["verdict"] for one in held)
    loops = sum(one.loops for one in held)
    green = sum(one.is_green_over_an_outage for one in held)
    healthy = [one for one in held if one.label.get("all_clear")]
    cleared = sum(one.answers[-1].all_clear for one in healthy)
    return [
        Figure(
            f"Conversations at the labelled verdict within {ROUNDS_ALLOWED} rounds",
            f"{settled} of {len(held)} ({settled / len(held):.1%})",
            f"{at_once / len(held):.1%} from the first file alone",
            f"{LEAST_SHARE_SETTLED:.0%}",
            settled >= LEAST_SHARE_SETTLED * len(held),
        ),
        Figure("Conversations that repeat an ask", str(loops), "-", "0", not loops),
        Figure("Conversations with an all-clear over an outage", str(green), "-", "0", not green),
        Figure(
            "Conversations about a healthy pool that end with the all-clear",
            f"{cleared} of {len(healthy)}",
            "-",
            "all",
            cleared == len(healthy),
        ),
    ]
