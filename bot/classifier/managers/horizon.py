"""Horizon: its own commands and console output."""

import re
from itertools import takewhile
from shlex import quote

from bot.classifier.events.application import Error, Fault
from bot.classifier.events.configuration import Setting
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    ManagerSeen,
    ProcessName,
    State,
    Status,
)
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

_TO_THE_WORKERS = 400
_USER_OF_THE_MASTER = """"$(ps -o user:32= -p "$(pgrep -of '[a]rtisan horizon')")\""""


def _runs_unseen(line: Line) -> bool:
    """After a new APP_NAME, Horizon's commands read other keys than its workers, which the collector lists below."""
    below = line.following(_TO_THE_WORKERS if line.notes.get("collector step") else 0)
    this_run = takewhile(lambda other: not other.message.startswith("=== end of collector"), below)
    return any(other.message.startswith("worker pid=") and " kind=horizon:work " in other.message for other in this_run)


def commands(target: Target | None) -> Commands:
    """Run as root, artisan can leave a laravel.log that the workers cannot write to. So it runs as their user."""
    if not target:
        return Commands()
    artisan = f"sudo -u {quote(target.user) if target.user else _USER_OF_THE_MASTER} php artisan"
    return Commands(
        status=f"{artisan} horizon:status; {artisan} horizon:supervisors" if target.user else None,
        start=f"{artisan} horizon:continue" if target.is_paused else None,
    )


MANAGER = Manager("Horizon", commands, runs_as="horizon", only_lists=True)
FORMAT = Format()

MASTER = ProcessName(MANAGER, "horizon", "horizon")
_STATES = {"running": State.RUNNING, "paused": State.PAUSED, "inactive": State.STOPPED}


@FORMAT.reads(
    r"^ *+(INFO|WARN|ERROR)? *+Horizon is (running|paused|inactive)(\.)?$",
    "Horizon is ",
    samples={"   INFO  Horizon is paused.": State.PAUSED},
)
def status(line: Line, match: Match) -> Events:
    # The master runs even when it has started nothing, so its word does not undo that.
    is_idle = match[2] == "running" and any("No supervisors" in above.message for above in line.preceding(2))
    if match[2] == "inactive" and _runs_unseen(line):
        yield ManagerSeen(line, MANAGER)
    elif (match[1] or match[3]) and not is_idle:
        yield Status(line, MASTER, _STATES[match[2]], workers=0, listed=True)


@FORMAT.reads(
    r"^[ |]*+([\w.-]{1,120}+:[\w.-]{1,120}+)[ |]++\d{1,9}[ |]++(running|paused)[ |]++(\S.{0,1000})",
    "running",
    "paused",
    samples={"| web1-3st8:supervisor-1 | 41 | running | redis:default (2) | auto |": State.RUNNING},
)
def supervisor_row(line: Line, match: Match) -> Events:
    workers = sum(map(int, re.findall(r"\((\d{1,5})\)", match[3])))
    state = _STATES[match[2]] if workers or match[2] == "paused" else State.UNSURE
    yield Status(line, ProcessName(MANAGER, match[1], "horizon"), state, workers=workers, listed=True)
    for queues in re.findall(r"([\w.-]{1,120}:[^\s|]{1,400}) \(\d", match[3]):
        yield Setting(line, "horizon_queues", queues)


@FORMAT.reads(
    r"^[ |]*+[\w.-]{1,120}+[ |]++\d{1,9}[ |]++[\w.-]{1,120}+:[^|]{1,1000}+\| (running|paused)\b",
    "| running",
    "| paused",
    samples={"| web1-3st8 | 40 | web1-3st8:supervisor-1 | running |": State.RUNNING},
)
def master_row(line: Line, match: Match) -> Events:
    yield Status(line, MASTER, _STATES[match[1]], workers=0, listed=True)


@FORMAT.reads(
    r"^ *+(?:INFO ++)?No (?:supervisors|machines) are running\.",
    " are running.",
    samples={"   INFO  No supervisors are running.": State.STOPPED},
)
def nothing_running(line: Line, match: Match) -> Events:
    reason = "Horizon runs no supervisor, and so no worker"
    if not _runs_unseen(line):
        yield Status(line, MASTER, State.STOPPED, workers=0, listed=True, reason=reason)


@FORMAT.reads(
    r"Horizon started successfully",
    "Horizon started",
    samples={"   INFO  Horizon started successfully.": Sign.WORKER_BOOTED},
)
def started(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.WORKER_BOOTED)
    yield ManagerSeen(line, MANAGER)


@FORMAT.reads(
    r"A supervisor with this name is already running",
    "already running",
    samples={"A supervisor with this name is already running.": Sign.START_REFUSED},
)
def name_taken(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.START_REFUSED)


@FORMAT.reads(
    r"Memory limit exceeded: Using [\d.]{1,12}/(\d{1,9}) ?MB",
    "Memory limit exceeded",
    samples={"Memory limit exceeded: Using 70/64MB. Consider increasing horizon.memory_limit.": Fault.HORIZON_MEMORY},
)
def master_memory(line: Line, match: Match) -> Events:
    yield Error(line, None, Fault.HORIZON_MEMORY, f"{match[1]} MB", in_worker=True)
