"""Heroku: `heroku logs` and `heroku ps`."""

import re
from shlex import quote

from bot.classifier.events.configuration import Command
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    Exited,
    Lasted,
    MemoryKill,
    ProcessName,
    Started,
    State,
    Status,
    StopAsked,
    StopDeadline,
)
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.commands import parse_command
from bot.classifier.formats.pattern import Events, Format, Match, Prefix
from bot.classifier.formats.places import reads_places
from bot.classifier.formats.replies import reads_empty_answers, reads_prompts
from bot.classifier.text.line import Line

_ONE_OFF_DYNO = "heroku run --no-tty -- sh"


def commands(target: Target | None) -> Commands:
    if not target:
        return Commands("heroku ps", definition="heroku ps", shell=_ONE_OFF_DYNO)
    logs = f"heroku logs --dyno {quote(target.name)} -n 200"
    return Commands(
        "heroku ps", logs, logs, "heroku ps", _ONE_OFF_DYNO, start=f"heroku ps:restart {quote(target.program)}"
    )


MANAGER = Manager(
    "Heroku",
    commands,
    runs_containers=True,
    how_to_wait_longer="split long jobs so that each part ends within the 30 s that Heroku allows a stop",
)
FORMAT = Format(
    prefixes=[
        Prefix(
            r"(?:[\w.-]{1,80}+ )?(?:heroku|app)[\[/](?P<origin>[a-z][\w-]{0,60}\.\d{1,5}|api|router)\]?:? ",
            "heroku[worker.1]: ",
        )
    ]
)

_STATES = {"up": State.RUNNING, "crashed": State.EXITED, "down": State.STOPPED, "idle": State.STOPPED}


def _dyno(name: str) -> ProcessName | None:
    found = re.fullmatch(r"([\w-]+)\.\d+", name)
    return ProcessName(MANAGER, name, found[1]) if found else None


@FORMAT.reads(
    r"^Starting process with command `?([^`]{1,2000})",
    "Starting process with",
    samples={"heroku[worker.1]: Starting process with command `php artisan queue:work`": Started},
)
def starting(line: Line, match: Match) -> Events:
    dyno = _dyno(line.origin)
    yield Started(line, dyno)
    yield parse_command(line, dyno.program if dyno else None, match[1])


@FORMAT.reads(
    r"^State changed from (\w{1,12}) to (up|down|starting|crashed|complete)$",
    "State changed",
    samples={"heroku[worker.1]: State changed from up to crashed": Exited},
)
def state_changed(line: Line, match: Match) -> Events:
    dyno = _dyno(line.origin)
    if match[2] == "up":
        yield Lasted(line, dyno)
    elif match[2] == "crashed":
        yield Exited(line, dyno, failed=True, recap=True)
    elif match[1] == "up":
        yield StopAsked(line, dyno)
    else:
        yield Remark(line, Sign.UNSETTLING)


@FORMAT.reads(
    r"^Process exited with status (\d{1,3})$",
    "Process exited",
    samples={"heroku[worker.1]: Process exited with status 137": Exited},
)
def exited(line: Line, match: Match) -> Events:
    yield Exited(line, _dyno(line.origin), int(match[1]))


@FORMAT.reads(
    r"Error R(12|14|15) \((?:Exit timeout|Memory quota)",
    "Error R1",
    samples={"heroku[worker.1]: Error R15 (Memory quota vastly exceeded)": MemoryKill},
)
def platform_error(line: Line, match: Match) -> Events:
    if match[1] == "12":
        yield StopDeadline(line, _dyno(line.origin))
    elif match[1] == "15":
        yield MemoryKill(line, _dyno(line.origin))
    else:
        yield Remark(line, Sign.UNSETTLING)


@FORMAT.reads(
    r"^=== ([\w-]{1,60}) \([\w -]{1,40}\): (.{1,2000})",
    "=== ",
    samples={"=== worker (Basic): php artisan queue:work (1)": Command},
)
def formation(line: Line, match: Match) -> Events:
    yield parse_command(line, match[1], match[2])


@FORMAT.reads(
    r"^ *+([\w-]{1,60}\.\d{1,5})(?: \([\w-]{1,40}\))?: (up|crashed|down|idle|starting|restarting) \d{4}/",
    *(f": {state} " for state in ("up", "crashed", "down", "idle", "starting", "restarting")),
    samples={"worker.1: crashed 2026/03/04 10:00:00 +0000 (~ 5m ago)": State.EXITED},
)
def dyno_row(line: Line, match: Match) -> Events:
    yield Status(line, _dyno(match[1]), _STATES.get(match[2], State.STARTING))


@FORMAT.reads(
    r"^Stopping all processes with SIGTERM|^Scaled to .{0,400}?\b([\w-]{0,40}(?:worker|queue|horizon)[\w-]{0,40})@0:",
    *("Stopping all", "Scaled to "),
    samples={
        "heroku[worker.1]: Stopping all processes with SIGTERM": StopAsked,
        "app[api]: Scaled to web@1:Basic worker@0:Basic by user dana@example.com": StopAsked,
    },
)
def stopping(line: Line, match: Match) -> Events:
    yield StopAsked(line, _dyno(f"{match[1]}.1" if match[1] else line.origin))


reads_empty_answers(
    FORMAT,
    "No dynos on",
    "Error: Missing required flag",
    "Error: The following error occurred",
    "Error: Couldn't find that app",
)
reads_places(FORMAT, "heroku", targets={"app": r" (?:-a|--app)[ =]([\w-]{1,60}+)"}, is_remote=True)
reads_prompts(FORMAT, MANAGER, "heroku")
