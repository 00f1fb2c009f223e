"""systemd: the journal in any of journalctl's output modes, `systemctl status` and `list-units`, and unit files."""

import re
from shlex import quote

from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    Exited,
    GaveUp,
    ListedProcess,
    MemoryKill,
    NotStartedAtBoot,
    ProcessName,
    SpawnFailed,
    Started,
    State,
    Status,
    StopAsked,
    StopDeadline,
)
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.events.replies import NoOutput
from bot.classifier.formats.commands import artisan_process, command_on, parse_command
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.places import reads_places
from bot.classifier.formats.replies import reads_empty_answers, reads_prompts
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp, parse_duration


def commands(target: Target | None) -> Commands:
    if not target:
        return Commands("systemctl list-units --type=service --all --no-pager")
    unit = quote(target.name)
    out = " ".join(map(quote, target.out)) or unit
    journal = f"sudo journalctl -u {unit} -n 200 --no-pager"
    return Commands(
        status=f"systemctl status {unit} --no-pager -l",
        exits=journal,
        output=journal,
        earlier_runs=journal,
        definition=f"systemctl cat {unit} | grep -E '^(# /|(ExecStart|Restart|TimeoutStopSec)=)'",
        # A unit that hit its start limit refuses to start until that is reset.
        start=f"sudo systemctl reset-failed {out}; sudo systemctl start {out}",
    )


MANAGER = Manager(
    "systemd",
    commands,
    runs_managers=True,
    how_to_wait_longer="set `TimeoutStopSec` above {seconds} in the unit of `{program}`",
    how_to_always_restart="set `Restart=always` in the unit of `{program}`",
    how_to_start_at_boot="enable the unit of `{program}` with `systemctl enable`",
)
FORMAT = Format()

UNIT = r"([\w@.:\\-]{1,120}?)\.service"
ENDING = (
    r"code=(?P<code>exited|killed|dumped), (?:status|signal)="
    r"(?:(?P<number>\d{1,3})(?=[/)]|$))?/?(?P<name>[A-Z0-9]{0,12})"
)
_ABOUT_UNIT = rf"^ *+(?:MESSAGE=)?{UNIT}:? "


def unit_name(unit: str, description: str = "") -> ProcessName:
    return ProcessName(MANAGER, unit, re.sub(r"@\d*$", "", unit), description)


def ending(line: Line, process: ProcessName, match: Match, *, recap: bool = False, pid: int | None = None) -> Exited:
    if match["code"] == "exited":
        return Exited(line, process, int(match["number"]) if match["number"] else None, recap=recap, pid=pid)
    name = match["name"] or {"9": "KILL", "11": "SEGV", "15": "TERM"}.get(match["number"], "")
    return Exited(line, process, signal=f"SIG{name.removeprefix('SIG')}" if name else None, recap=recap, pid=pid)


def _unit(line: Line, match: Match) -> ProcessName:
    line.notes["last unit"] = unit = match[1] or match[2]
    return unit_name(unit)


@FORMAT.reads(
    rf"{_ABOUT_UNIT}[Mm]ain process exited, {ENDING}",
    "ain process exited",
    samples={"queue.service: Main process exited, code=killed, status=9/KILL": Exited},
)
def exited(line: Line, match: Match) -> Events:
    yield ending(line, _unit(line, match), match)


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(?:Deactivated successfully|Succeeded)\.",
    "Deactivated",
    "Succeeded.",
    samples={"queue.service: Deactivated successfully.": Exited},
)
def exited_cleanly(line: Line, match: Match) -> Events:
    yield Exited(line, _unit(line, match), 0)


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(?:[Ss]tart request repeated too quickly|Failed with result 'start-limit)"
    rf"|^start request repeated too quickly for {UNIT}",
    "too quickly",
    "start-limit",
    samples={
        "queue.service: Start request repeated too quickly.": GaveUp,
        "start request repeated too quickly for queue.service": GaveUp,
    },
)
def gave_up(line: Line, match: Match) -> Events:
    yield GaveUp(line, _unit(line, match))


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(?:State '(?:stop|final)[\w-]{{0,12}}' timed out|stop\S{{0,9}} timed out)\. Killing",
    "timed out. Killing",
    samples={"queue.service: State 'stop-sigterm' timed out. Killing.": StopDeadline},
)
def stop_deadline(line: Line, match: Match) -> Events:
    yield StopDeadline(line, _unit(line, match))


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(?:A process .{{0,40}}by the OOM killer|Failed with result 'oom-kill|systemd-oomd killed)",
    "OOM killer",
    "oom-kill",
    "oomd killed",
    samples={"queue.service: Failed with result 'oom-kill'.": MemoryKill},
)
def killed_for_memory(line: Line, match: Match) -> Events:
    yield MemoryKill(line, _unit(line, match))


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(Failed (?:at step|to locate executable|to execute) .{{1,160}})",
    "Failed at step",
    "Failed to ",
    samples={"queue.service: Failed at step CHDIR spawning /usr/bin/php: No such file or directory": SpawnFailed},
)
def spawn_error(line: Line, match: Match) -> Events:
    yield SpawnFailed(line, _unit(line, match), match[2])


@FORMAT.reads(
    rf"{_ABOUT_UNIT}Failed with result '(?:exit-code|signal|core-dump)'",
    "Failed with result",
    samples={"queue.service: Failed with result 'exit-code'.": Exited},
)
def failed(line: Line, match: Match) -> Events:
    yield Exited(line, _unit(line, match), failed=True, recap=True)


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(?:(Service reached runtime time limit)|Killing process \d)",
    "time limit",
    "Killing process",
    samples={"queue.service: Killing process 41 (php) with signal SIGKILL.": StopAsked},
)
def stop_under_way(line: Line, match: Match) -> Events:
    yield StopAsked(line, _unit(line, match))
    if match[2]:
        yield Remark(line, Sign.RESTART_SENT)


@FORMAT.reads(
    rf"{_ABOUT_UNIT}(?:Scheduled restart job|(?:Service )?(?:hold-?off time over|RestartSec=))",
    "restart",
    samples={"queue.service: Scheduled restart job, restart counter is at 3.": Sign.UNSETTLING},
)
def restart_scheduled(line: Line, match: Match) -> Events:
    line.notes["restarting"] = _unit(line, match).name
    yield Remark(line, Sign.UNSETTLING)


@FORMAT.reads(
    rf"^(Started|Stopping|Stopped) (?:{UNIT}(?: - |\.{{1,3}}$))?(.{{0,200}}?)\.{{0,3}}$",
    "Started ",
    "Stopp",
    samples={"Mar 04 10:00:00 web1 systemd[1]: Started queue.service - Queue worker.": Started},
)
def started_or_stopping(line: Line, match: Match) -> Events:
    is_systemd = (
        line.origin == "systemd"
        or match[2]
        or (not line.origin and match.string.endswith(".") and "last unit" in line.notes)
    )
    unit = is_systemd and (match[2] or _unit_described(line, match[3]))
    if not unit:
        return
    if match[1] == "Started":
        line.notes.pop("restarting", None)
        yield Started(line, unit_name(unit, match[3]))
    elif match[1] == "Stopping":
        yield StopAsked(line, unit_name(unit, match[3]))


def _unit_described(line: Line, description: str) -> str | None:
    """Before version 250, systemd names a unit by its description in these lines, and by its name in the others."""
    key = f"unit of {description}"
    if key not in line.notes:
        if not re.search("(?i)queue|worker|horizon|job", description):
            return line.notes.get("restarting")
        below = (re.match(_ABOUT_UNIT, other.message) for other in line.following(12))
        unit = line.notes.get("restarting") or next((found[1] for found in below if found), line.notes.get("last unit"))
        if not unit:
            return description
        line.notes[key] = unit
    return line.notes[key]


def _shown_unit(line: Line) -> ProcessName:
    if "unit" not in line.notes:
        return ProcessName(MANAGER, "the service", "the service", is_named=False)
    return unit_name(line.notes["unit"], line.notes.get("description", ""))


def _state(active: str, detail: str) -> State:
    if active == "active":
        return State.RUNNING if detail == "running" else State.UNSURE
    if active == "failed":
        return State.FATAL if "start-limit" in detail else State.EXITED
    return State.STOPPED if active == "inactive" else State.UNSURE


@FORMAT.reads(
    rf"^ *+(?:\S )?{UNIT} ++loaded ++(\w{{1,12}}) ++([\w-]{{1,20}}) *+(.{{0,200}})",
    " loaded ",
    samples={"  queue.service  loaded failed failed Queue worker": State.EXITED},
)
def unit_row(line: Line, match: Match) -> Events:
    yield Status(line, unit_name(match[1], match[4]), _state(match[2], match[3]))


@FORMAT.reads(
    rf"^ *+(?:[^\w\s] |x )?{UNIT}(?: - (.{{1,200}}))?$",
    ".service",
    samples={"● queue.service - Queue worker": None, "x queue.service": None},
)
def heading(line: Line, match: Match) -> Events:
    line.notes.update({"unit": match[1], "description": match[2] or "", f"unit of {match[2]}": match[1]})
    return ()


@FORMAT.reads(
    rf"^ *+Loaded: loaded \(\S{{0,200}}/{UNIT}(; disabled)?",
    "Loaded: ",
    samples={"Loaded: loaded (/etc/systemd/system/queue.service; disabled; preset: enabled)": NotStartedAtBoot},
)
def loaded(line: Line, match: Match) -> Events:
    # `worker@.service` is the template of several units, and no unit itself.
    if not match[1].endswith("@"):
        line.notes.setdefault("unit", match[1])
    if match[2]:
        yield NotStartedAtBoot(line, _shown_unit(line).program)


@FORMAT.reads(rf"^# /\S{{0,200}}/{UNIT}$", ".service", samples={"# /etc/systemd/system/queue.service": None})
def unit_file(line: Line, match: Match) -> Events:
    """`systemctl cat` names the file above its text."""
    line.notes["unit file"] = unit_name(match[1]).program
    return ()


@FORMAT.reads(
    r"^ *+Active: (\w{1,12})(?: \(([^)]{1,40})\))?(.{0,200})",
    "Active: ",
    samples={"Active: active (running) since Wed 2026-03-04 10:00:00 UTC; 41s ago": State.RUNNING},
)
def active(line: Line, match: Match) -> Events:
    unit, state = _shown_unit(line), _state(match[1], match[2] or "")
    if not match[2] and match[1] != "failed":
        return
    line = line.stamped(find_stamp(match[3]))
    line.notes["since"] = "" if state is State.RUNNING else match[3]
    if "oom-kill" in match[0]:
        yield MemoryKill(line, unit)
    elif "Result: timeout" in match[0]:
        yield StopDeadline(line, unit)
    ago = re.search(r"; (.+) ago", match[3])
    yield Status(line, unit, state, uptime=parse_duration(ago[1]) if ago and state is State.RUNNING else None)


@FORMAT.reads(
    r"^ *+(?:Main PID: (?P<main>\d{1,9}) |Process: (?P<pid>\d{1,9}) ExecStart=(?P<command>.{1,2000}))",
    "Main PID: ",
    "Process: ",
    samples={"Main PID: 41 (code=exited, status=1/FAILURE)": Exited},
)
def main_process(line: Line, match: Match) -> Events:
    unit = _shown_unit(line)
    if match["command"]:
        yield parse_command(line, unit.program, re.split(r" \(code=", match["command"])[0])
    # Under an active unit, an ended ExecStart is a launcher that forked.
    if (ended := re.search(ENDING, match.string)) and line.notes.get("since") != "":
        at = find_stamp(line.notes.get("since", ""))
        yield ending(line.stamped(at), unit, ended, recap=True, pid=int(match["main"] or match["pid"]))


@FORMAT.reads(
    r"^[ │|]*+(?:[├└]─|[|`]-) *+(\d{1,9}) (.{0,300}artisan.*)",
    "artisan",
    samples={"└─41 /usr/bin/php /srv/app/artisan queue:work": ListedProcess},
)
def control_group_row(line: Line, match: Match) -> Events:
    service = _shown_unit(line).program if "unit" in line.notes else None
    command = parse_command(line, None, match[2]) if service else artisan_process(line, match[2])
    yield ListedProcess(line, int(match[1]), match[2], command, service=service)


@FORMAT.reads(r"^\s*+ExecStart=", "ExecStart=", samples={"ExecStart=/usr/bin/php /srv/app/artisan queue:work": Command})
def exec_start(line: Line, match: Match) -> Events:
    yield command_on(line, line.notes.get("unit file"), match.end())


@FORMAT.reads(r"^\s*+Restart=([\w-]{1,20})$", "Restart=", samples={"Restart=on-failure": Setting})
def restart_policy(line: Line, match: Match) -> Events:
    yield Setting(line, "Restart", match[1])


@FORMAT.reads(
    r"systemctl is-enabled ([\w@.-]{1,120}?)(?:\.service)?$",
    "is-enabled ",
    samples={"$ systemctl is-enabled queue\ndisabled": NotStartedAtBoot},
)
def is_enabled(line: Line, match: Match) -> Events:
    for below in line.following(1):
        if below.message == "disabled":
            yield NotStartedAtBoot(below, unit_name(match[1]).program)


@FORMAT.reads(
    r"systemctl is-active ([\w@.-]{1,120}?)(?:\.service)?$",
    "is-active ",
    samples={"$ systemctl is-active queue\nfailed": State.EXITED},
)
def is_active(line: Line, match: Match) -> Events:
    for below in line.following(1):
        if below.message in ("active", "inactive", "failed"):
            yield Status(below, unit_name(match[1]), _state(below.message, "running"))


@FORMAT.reads(r"^\s*+TimeoutStopSec=(\d[\w ]{0,12})", "TimeoutStopSec", samples={"TimeoutStopSec=2min": Setting})
def stop_wait(line: Line, match: Match) -> Events:
    yield Setting(line, "TimeoutStopSec", match[1] if match[1].isdecimal() else str(int(parse_duration(match[1]))))


@FORMAT.reads(
    rf"^Unit {UNIT} could not be found",
    "could not be found",
    samples={"Unit queue.service could not be found.": NoOutput},
)
def unknown_unit(line: Line, match: Match) -> Events:
    yield NoOutput(line)


reads_empty_answers(
    FORMAT,
    "-- No entries --",
    "No journal files were found",
    "System has not been booted with systemd",
    "Failed to connect to bus",
    "No files found for",
)
reads_places(FORMAT, "systemctl")
reads_prompts(FORMAT, MANAGER, "systemctl")
