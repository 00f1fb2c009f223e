"""`queue-triage check`: files in, the answer and the ticket out."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from bot.classifier import pipeline
from bot.cli.errors import NOT_FILED, Unusable
from bot.cli.printing import Outcome, print_report
from bot.cli.run import Run, read_run
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.evidence import named_apart, texts_of
from bot.filing.rules import Status
from bot.filing.statement import Statement
from bot.settings.config import load_config
from bot.settings.environment import read_environment
from bot.values import Owner, parse_last_exit, parse_scope_name, parse_seconds

_SECONDS = 'seconds, a time such as 2m, or "none"'


def _value(flag: str, parse: Callable[[str], object], expected: str, meaning: str) -> Callable[[Any], Any]:
    def convert(_context: click.Context, _option: click.Parameter, typed: str | None) -> object:
        if typed is None:
            return None
        if (value := parse(typed)) is None:
            raise click.BadParameter(f"it must be {expected}.")
        return value

    return click.option(flag, callback=convert, help=f"{meaning}: {expected}.")


@click.command()
@click.argument("files", nargs=-1)
@_value("--owner", Owner.parse, "one person's name", "QUEUE_WORK_OWNER")
@_value("--job-timeout", parse_seconds, _SECONDS, "The job's own timeout")
@_value("--worker-timeout", parse_seconds, _SECONDS, "The worker's --timeout")
@_value("--retry-after", parse_seconds, _SECONDS, "The connection's retry_after")
@_value("--last-exit", parse_last_exit, 'a signal, an exit status or "none"', "SUPERVISOR_LAST_EXIT")
@click.option("--program", help="The queue program's name, where the evidence does not make it plain.")
@_value("--app", parse_scope_name, "a short name", "The app that this is about")
@_value("--environment", parse_scope_name, "a name such as production", "Its environment")
@click.option("--message", default="", help="What you would have typed in Slack.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--explain", is_flag=True, help="Show which pattern, workload and rule gave each finding.")
@click.option("--open-ticket", is_flag=True, help="Open the ticket, if the filing rules allow it.")
@click.option("--file-anyway", is_flag=True, help="With --open-ticket: also where the evidence calls for none.")
@click.option("--timeline", type=click.Path(dir_okay=False, path_type=Path), help="Draw the timeline into this PNG.")
def check(
    files: tuple[str, ...],
    message: str,
    as_json: bool,
    explain: bool,
    open_ticket: bool,
    file_anyway: bool,
    timeline: Path | None,
    **given: Any,
) -> None:
    """Triage logs or screenshots. A FILE may be a folder, or - for standard input.

    Exits 0 with any answer, 2 on unusable input, and 3 if --open-ticket ends without a ticket.
    """
    from bot.tickets.render import Templates

    environment = read_environment()
    config = load_config(environment)
    templates = Templates(config.templates)
    run = read_run(files, Statement(**given, wants_ticket=file_anyway or None), message)
    if not run.sources and (files or not message.strip()):
        raise Unusable("There is nothing to triage." if files else "Name a FILE, or - for standard input.")
    assessment = run.assess(config)
    if timeline:
        _write_timeline(timeline, run, assessment)

    outcome = Outcome(wording.explain(assessment) or "Not filed: --open-ticket files it.")
    if open_ticket and assessment.decision.status is Status.FILE:
        from bot.cli.filing import file_ticket

        outcome = file_ticket(environment, config, run, assessment)
    title, body = templates.title(assessment), templates.ticket(assessment)
    if as_json:
        filing = {"status": assessment.decision.status, "missing": assessment.decision.missing, **asdict(outcome)}
        ticket, unreadable = {"title": title, "body": body}, [*map(asdict, run.unreadable)]
        extras = {"filing": filing, "ticket": ticket, "unreadable": unreadable, **asdict(assessment.scope)}
        explained = {"explanation": _explanation(run, assessment)} if explain else {}
        click.echo(json.dumps(assessment.answer.to_dict() | extras | explained, indent=2))
    else:
        print_report(assessment, outcome, title, body)
        if explain:
            click.echo(f"\n{_explanation(run, assessment)}")
    if open_ticket and not outcome.is_filed:
        raise SystemExit(NOT_FILED)


def _explanation(run: Run, assessment: Assessment) -> str:
    return pipeline.explain(texts_of(named_apart(run.pieces)), **assessment.known_values)


def _write_timeline(path: Path, run: Run, assessment: Assessment) -> None:
    from bot.timeline import draw_timeline

    if path.suffix.lower() != ".png":
        raise Unusable(f"--timeline writes a PNG, and {path} is not named as one. Nothing was written.")
    if not (picture := draw_timeline(texts_of(named_apart(run.pieces)), **assessment.known_values)):
        return click.echo("No timeline was drawn: the evidence has no dated jobs or exits.", err=True)
    try:
        path.write_bytes(picture.png)
    except OSError as error:
        raise Unusable(f"Cannot write {path}: {error.strerror}.") from error
    return None
