"""`queue-triage look`, and the line that lets a key take looks and do nothing else."""

import re
from shlex import quote
from typing import IO, Any

import click

from bot.cli.check import check
from bot.cli.errors import Unusable
from bot.settings.config import App, Config, load_config
from bot.settings.environment import read_environment
from bot.values import parse_scope_name

_INSTALLED_COLLECTOR = "/usr/local/lib/queue-triage-collector.sh"


@click.command()
@click.argument("app")
@click.argument("environment", required=False)
@click.pass_context
def look(context: click.Context, /, app: str, environment: str | None, **options: Any) -> None:
    """Run an app's `look` commands now, and answer as `check` does.

    Exits 0 with any answer, 2 if no server answered, and 3 if --open-ticket ends without a ticket.
    """
    from bot.looks.taking import take_look

    section = _section(load_config(read_environment()), app, environment)
    files = [server.evidence for server in take_look(section)]
    context.invoke(check, files=files, app=section.app, environment=section.environment, **options)


look.params += [option for option in check.params if option.name not in {"files", "app", "environment"}]


def _section(config: Config, app: str, environment: str | None) -> App:
    with_look = [one for one in config.all_apps if one.look]
    matching = [one for one in config.apps_matching(app, environment) if one.look and parse_scope_name(app)]
    if len(matching) == 1:
        return matching[0]
    if not with_look:
        raise Unusable("No app has a `look`. Give one to [apps.NAME.ENVIRONMENT] in the file of QUEUE_TRIAGE_CONFIG.")
    raise Unusable(f"Name one of these: {', '.join(one.name for one in matching or with_look)}.")


@click.command()
@click.argument("public_key", type=click.File(encoding="utf-8-sig", errors="replace"))
@click.argument("folder")
@click.option("--collector", default=_INSTALLED_COLLECTOR, show_default=True, help="The server's root-owned copy.")
def authorized_key(public_key: IO[str], folder: str, collector: str) -> None:
    """Print the authorized_keys line that lets PUBLIC_KEY run the collector in the app's FOLDER, and nothing else."""
    key = re.fullmatch(r"((?:ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/]+=*)(?: .*)?", public_key.read(2**14).strip())
    if not key:
        raise Unusable(f"{public_key.name} does not hold one public key. Give the file whose name ends in .pub.")
    for path in (folder, collector):
        if not re.fullmatch(r'/[^"\\\x00-\x1f]*', path):
            raise Unusable(f"{path} must be a full path on the server, with no double quote or backslash.")
    command = f"cd {quote(folder)} && sh {quote(collector)}".replace('"', '\\"')
    click.echo(f'restrict,command="{command}" {key[1]} queue-triage')
