"""From sources to a PNG."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.classifier.answer import Answer
from bot.classifier.pipeline import answer_for, investigate
from bot.classifier.report.timeline import Chart, chart
from bot.classifier.text.line import shorten
from bot.classifier.text.stamps import spoken
from bot.timeline.canvas import FAINT_INK, INK, LARGE, NORMAL, SMALL, Canvas
from bot.timeline.lanes import Layout

_LONGEST_ALT_TEXT = 1000
"""Slack's limit for an upload."""


@dataclass(frozen=True)
class Picture:
    png: bytes
    alt_text: str


def draw_timeline(sources: Mapping[str, str], **typed: Any) -> Picture | None:
    """Takes what `classify` takes. None if the evidence holds nothing dated that can be drawn."""
    evidence = investigate(sources, **typed)
    answer = answer_for(evidence)
    shown = chart(evidence, answer)
    if shown is None:
        return None
    canvas = Canvas()
    # The last line gives the time, which would crowd the heading.
    canvas.paragraph(answer.pool_summary.replace(f" as of {answer.ends_at}", ""), LARGE, INK, most_lines=3)
    canvas.y += 8
    canvas.paragraph(answer.summary, NORMAL, FAINT_INK, most_lines=3)
    Layout(canvas, shown).draw(answer.program)
    ending = spoken(max([evidence.ends_at or shown.window.end, *(wait.end for wait in shown.waits)]))
    canvas.paragraph(f"The evidence ends at {ending}, on the logs' own clock.", SMALL, FAINT_INK, most_lines=1)
    return Picture(canvas.png(), _alt_text(answer, shown))


def _alt_text(answer: Answer, shown: Chart) -> str:
    span = f"Timeline from {spoken(shown.window.start)} to {spoken(shown.window.end)}."
    notes = [f"{lane.name}: {lane.note}." for lane in shown.workers if lane.note]
    return shorten(" ".join([span, answer.pool_summary, answer.summary, *notes]), _LONGEST_ALT_TEXT)
