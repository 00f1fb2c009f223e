"""`check`'s report: in colour on a terminal, and plain text when piped."""

import sys
from dataclasses import dataclass

import click

from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.rules import Status
from bot.filing.wording import Light

_COLOURS = {
    Light.ALL_CLEAR: "green",
    Light.RUNNING: "blue",
    Light.UNKNOWN: "yellow",
    Light.TROUBLE: "red",
    Light.DOWN: "red",
}


@dataclass(frozen=True)
class Outcome:
    message: str
    is_filed: bool = False
    url: str | None = None


def print_report(assessment: Assessment, outcome: Outcome, title: str, body: str) -> None:
    answer = assessment.answer
    click.secho(wording.lead_sentences(assessment), fg=_COLOURS[wording.light_of(assessment)], bold=True)
    all_clear = "all clear" if answer.all_clear else "no all-clear"
    click.secho(f"{answer.verdict}, pool {answer.pool}, confidence {answer.confidence}, {all_clear}", dim=True)
    if claim := wording.answer_to_claim(assessment):
        click.echo(claim)
    _section("The lines that show it", *wording.cited_lines(answer))
    _section("Lines that I do not recognise", *(f"{one.source}:{one.line}: {one.text}" for one in answer.unread))
    causes = (f"{one.cause}\n    Check: {one.check}\n    Fix: {one.fix}" for one in answer.usual_causes)
    _section("Usual causes", *causes)
    _section("Warnings", *(warning.message for warning in answer.warnings))
    if step := answer.next_step:
        _section("Next", step.ask, *([f"$ {step.command}"] if step.command else []))
    _section("Filing", " ".join(filter(None, [outcome.message, outcome.url])))
    if assessment.decision.status == Status.REFUSED:
        gaps = [line for line in wording.checklist(assessment).values() if line.value is None]
        _section("Give these with --message", *wording.lines_to_copy(assessment).splitlines())
        _section("Where to find them", *(f"{line.name}: {line.note}" for line in gaps))
    click.secho(f"\n{'Ticket' if outcome.is_filed else 'Ticket (not filed)'}: {title}\n", bold=True)
    if sys.stdout.isatty():
        _show_markdown(body)
    else:
        click.echo(body, nl=False)


def _section(title: str, *lines: str) -> None:
    if lines:
        click.secho(f"\n{title}", bold=True)
        click.echo("\n".join(f"  {line}" for line in lines))


def _show_markdown(body: str) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(body))
