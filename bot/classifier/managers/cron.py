"""Cron and Laravel's scheduler, which start workers on a shared host. Neither keeps a status, or logs an exit."""

from dataclasses import replace

from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import ManagerSeen
from bot.classifier.formats.commands import command_on
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line


def commands(target: Target | None) -> Commands:
    return Commands(definition="crontab -l | grep artisan")


MANAGER = Manager("cron", commands, services="crond?")
FORMAT = Format()


@FORMAT.reads(
    r"^ *+(?:(?:[\d*/,-]{1,40}+[ \t]++){5}|@reboot )(?=.{0,400}artisan['\"]? queue:(?:work|listen))",
    "queue:",
    is_code=True,
    samples={"* * * * * cd /srv/app && php artisan queue:work --stop-when-empty": ManagerSeen},
)
@FORMAT.reads(
    r"""(?:Schedule::|schedule->)command\(['"](?=queue:(?:work|listen))""",
    "command(",
    is_code=True,
    samples={"Schedule::command('queue:work --stop-when-empty')->everyMinute();": ManagerSeen},
)
def scheduled_worker(line: Line, match: Match) -> Events:
    """In a crontab, or in the app's schedule."""
    yield ManagerSeen(line, MANAGER)
    yield replace(command_on(line, None, match.end()), is_scheduled=True)
