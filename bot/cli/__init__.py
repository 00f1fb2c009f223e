"""The `queue-triage` command. Each subcommand imports what it needs, so that `check` and `probe` start quickly."""

import atexit
import gc

import click

from bot.cli.check import check
from bot.cli.collector import collector
from bot.cli.errors import UsageGroup
from bot.cli.look import authorized_key, look
from bot.cli.probe import probe
from bot.cli.report import report

# Python's last collection of garbage would take a tenth of a short run.
atexit.register(gc.freeze)


@click.group(cls=UsageGroup)
@click.version_option(package_name="queue-triage")
def main() -> None:
    """Tell a Laravel job timeout from a queue outage, and file one ticket."""


main.add_command(check)
main.add_command(collector)
main.add_command(look)
main.add_command(authorized_key)
main.add_command(probe)
main.add_command(report)


@main.command()
def serve() -> None:
    """Run the Slack bot and its background work."""
    from bot import app
    from bot.logs import start_logging
    from bot.settings.config import load_config
    from bot.settings.environment import read_environment
    from bot.settings.variables import load_settings

    environment = read_environment()
    start_logging()
    app.serve(load_settings(environment), load_config(environment))


@main.command()
def doctor() -> None:
    """Check the settings against Slack, the tracker, the database, OCR and each look. It creates nothing."""
    from bot.cli.doctor import examine

    is_well = True
    for result in examine():
        mark = click.style("FAIL", fg="red") if result.fix else click.style("ok  ", fg="green")
        click.echo(f"{mark} {result.subject}: {result.found}")
        if result.fix:
            click.echo(f"     Fix: {result.fix}")
            is_well = False
    raise SystemExit(0 if is_well else 1)
