"""Supervisor: supervisord.log, `supervisorctl`, the table of its web page, and `[program:x]` sections."""

import re
from functools import lru_cache
from shlex import quote

from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    Exited,
    GaveUp,
    Lasted,
    ManagerRestarted,
    ManagerSeen,
    ManagerUnreachable,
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
from bot.classifier.formats.commands import command_on
from bot.classifier.formats.pattern import Events, Format, Match, number
from bot.classifier.formats.places import reads_places
from bot.classifier.formats.replies import reads_empty_answers, reads_prompts
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import DAY, find_stamp


def commands(target: Target | None) -> Commands:
    status = "sudo supervisorctl status"
    # A section that is shown without autorestart or stopwaitsecs is taken to have their defaults.
    definition = r"sudo grep -rhE '^(\[[a-z]+:|(command|autorestart|stopwaitsecs) *=)' /etc/supervisor*"
    wanted = f"-F {quote(target.program)}" if target else "-E 'exited:|stopped:|spawned:|gave up:|killing'"
    exits = f"sudo grep {wanted} /var/log/supervisor/supervisord.log | tail -n 50"
    if not target:
        return Commands(status, exits, definition=definition)
    address = quote(f"{target.group}:{target.name}" if target.group else target.name)
    # Only a status row shows the group, and under `[group:]` no other name works.
    output = f"sudo supervisorctl tail -9000 {address}; sudo supervisorctl tail {address} stderr"
    start = f"sudo supervisorctl start {quote(f'{target.group or target.program}:*')}"
    return Commands(status, exits, output if target.is_listed else None, definition, start=start)


MANAGER = Manager(
    "Supervisor",
    commands,
    daemon="supervisord",
    services="supervisord?",
    start_itself="sudo systemctl start supervisor",
    count_setting="numprocs",
    logs_own_signals=True,
    waits_before_running=True,
    how_to_wait_longer="set `stopwaitsecs` above {seconds} in `[program:{program}]`",
    how_to_always_restart="set `autorestart=true` in `[program:{program}]`",
    how_to_start_at_boot="set `autostart=true` in `[program:{program}]`",
)
FORMAT = Format()

NAME = r"[\w.@:-]{1,120}+"


@lru_cache(maxsize=256)
def process_name(shown: str) -> ProcessName:
    """From the `name` of the log, or the `group:name` of a status row."""
    group, _, name = shown.rpartition(":")
    if group and name.isdigit():
        return ProcessName(MANAGER, shown, group)
    if group and re.fullmatch(r"[-_.]?\d+", name.removeprefix(group)):
        return ProcessName(MANAGER, name, group, group)
    return ProcessName(MANAGER, name, re.sub(r"(?<=.)(?:_\d{1,3}|-0\d)$", "", name), group)


@FORMAT.reads(
    rf"spawned: '({NAME})' with pid(?: (\d{{1,9}}))?",
    "spawned: ",
    samples={"spawned: 'queue_00' with pid 41": Started},
)
def spawned(line: Line, match: Match) -> Events:
    yield Started(line, process_name(match[1]), number(match[2]))


@FORMAT.reads(
    rf"success: ({NAME}) entered RUNNING",
    "success: ",
    samples={"success: queue_00 entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)": Lasted},
)
def success(line: Line, match: Match) -> Events:
    yield Lasted(line, process_name(match[1]))


@FORMAT.reads(
    rf"(exited|stopped): ({NAME}) \((?:exit status (\d{{1,3}})(?=[;:,)]| not| exp)"
    r"|terminated by (SIG[A-Z0-9]{2,6}(?=[;:,) ])|SIGKILL|SIGSEGV|SIGTERM)|exit|term)",
    *("exited: ", "stopped: "),
    samples={
        "exited: queue_00 (terminated by SIGKILL; not expected)": Exited,
        "exited: queue_00 (terminated by SI": Exited,
    },
)
def exited(line: Line, match: Match) -> Events:
    """A code or signal that is cut short is not read. The rest may have been wrapped onto the next line."""
    match = match if match[3] or match[4] else next(filter(None, map(match.re.search, line.rejoined)), match)
    yield Exited(line, process_name(match[2]), number(match[3]), match[4], asked=match[1] == "stopped")


@FORMAT.reads(
    rf"gave up: ({NAME}) entered\b",
    "gave up: ",
    samples={"gave up: queue_00 entered FATAL state, too many start retries too quickly": GaveUp},
)
def gave_up(line: Line, match: Match) -> Events:
    yield GaveUp(line, process_name(match[1]))


@FORMAT.reads(r"spawnerr: (.{1,200})", "spawnerr: ", samples={"spawnerr: can't find command 'php8.1'": SpawnFailed})
def spawn_error(line: Line, match: Match) -> Events:
    named = re.search(rf"(?:dispatchers for|pipes for|to spawn|fork for|process) '({NAME})'", match[1])
    yield SpawnFailed(line, process_name(named[1]) if named else None, match[1])


@FORMAT.reads(
    rf"killing '({NAME})' \(\d{{0,9}}\) with SIGKILL",
    "killing '",
    samples={"killing 'queue_00' (41) with SIGKILL": StopDeadline},
)
def stop_deadline(line: Line, match: Match) -> Events:
    yield StopDeadline(line, process_name(match[1]))


@FORMAT.reads(
    rf"(?:^|INFO )waiting for ((?:{NAME}, ){{0,200}}{NAME}) to (?:stop|die)$|DEBG killing ({NAME}) \(pid ",
    "waiting for ",
    "DEBG killing ",
    samples={"INFO waiting for queue_00 to stop": StopAsked},
)
def stop_asked(line: Line, match: Match) -> Events:
    if match[0].startswith(("INFO", "DEBG")) or line.at is not None:
        for name in (match[1] or match[2]).split(", "):
            yield StopAsked(line, process_name(name))


@FORMAT.reads(
    r"supervisord started with pid|received SIG\w{3,4} indicating (?:exit|restart) request",
    "supervisord started",
    " indicating ",
    samples={"supervisord started with pid 40": ManagerRestarted},
)
def supervisord_restarted(line: Line, match: Match) -> Events:
    yield ManagerRestarted(line, MANAGER, is_stop="received" in match[0])


_STATES = {
    "RUNNING": State.RUNNING,
    "STARTING": State.STARTING,
    "BACKOFF": State.LOOPING,
    "FATAL": State.FATAL,
    "STOPPED": State.STOPPED,
    "EXITED": State.EXITED,
    "STOPPING": State.UNSURE,
    "UNKNOWN": State.UNSURE,
}
_STATE = "|".join(_STATES)
_UPTIME = (
    r"pid ?(?:(?P<pid>\d{1,9})|[\d?]{1,9})?,? uptime(?: (?:(?P<days>\d{1,5}) days?, )?(?P<clock>\d{1,2}:\d\d:\d\d))?"
)
_SINCE = r"(?:(?P<day>[A-Z][a-z]{2} \d\d?) (?P<hour>\d\d):(?P<minute>\d\d)|[A-Z][a-z]{2} [\d?: ]{3,8}) (?P<half>[AP])M"
_SPAWN_ERROR = (
    r"(?P<error>(?:can't find command|command at|no permission to run|unknown error making|couldn't \w{1,20}"
    r"|too many open files)(?:(?!  )[^\t|]){0,160})"
)
_DETAIL = rf"{_UPTIME}|{_SINCE}|{_SPAWN_ERROR}|Exited too quickly(?: \([a-z ]{{0,40}}\)?)?|(?P<never>Not started)"
_GAP = r"[ \t|]{1,200}+"


@FORMAT.reads(
    rf"^[ \t|]*+(?:\S{{1,20}} ){{0,2}}?(?P<name>{NAME}){_GAP}(?P<state>{_STATE})(?:{_GAP}(?:{_DETAIL})|[ \t|]*+$)",
    *_STATES,
    samples={"queue:queue_00   RUNNING   pid 41, uptime 2 days, 0:04:04": State.RUNNING},
)
def status_row(line: Line, match: Match) -> Events:
    # A row still matches with its uptime wrapped off.
    if not match["clock"]:
        rejoined = filter(None, map(match.re.search, line.rejoined))
        # A spawn error has no fixed end, so it would take in whatever the next line says.
        match = match if match["error"] else next(rejoined, match)
    # Without a detail, "everything STOPPED" or "job RUNNING" is more likely a person's words than a row.
    has_detail = match.lastgroup != "state" or "Exited" in match[0]
    stands_alone = not match.string[: match.start("name")].strip(" \t|")
    looks_like_a_row = re.search(r"\w:\w|_\d", match["name"]) or re.search(r"\w(?:  |\t)", match[0])
    if has_detail or (stands_alone and (looks_like_a_row or match["state"] in ("STARTING", "STOPPING"))):
        yield from _status(line, match["name"], match["state"], match)


@FORMAT.reads(
    rf"(?<![\w.@:-])(?P<name>{NAME})(?<=[_:]\d\d){_GAP}(?P<state>{_STATE})\b(?:{_GAP}(?:{_DETAIL}))?",
    *_STATES,
    only_if=lambda message: re.search(r"[_:]\d\d[ \t|]", message),
    samples={"and then it says that queue:queue_00 FATAL (no idea why)": State.FATAL},
)
def numbered_row(line: Line, match: Match) -> Events:
    """A process number makes a row plain, whatever stands before it and whatever its detail says."""
    if match["pid"] or match["state"] != "RUNNING":
        yield from _status(line, match["name"], match["state"], match)


@FORMAT.reads(
    rf"^[ \t|]*+(?P<state>(?i:{_STATE}))(?:{_GAP}(?:{_DETAIL}))?"
    rf"{_GAP}(?=[A-Za-z])(?P<name>{NAME})(?:(?P<actions>{_GAP}(?:Res|S)tart\b)|(?=[\t|]| [ |]|$))",
    "uptime",
    "Clear Log",
    "Exited too",
    "Not started",
    " AM",
    " PM",
    samples={"running\tpid 41, uptime 0:04:04\tqueue:queue_00\tRestart Stop Clear Log": State.RUNNING},
)
def web_table_row(line: Line, match: Match) -> Events:
    if match["actions"] or match.start("name") - match.end("state") > len("Not started"):
        yield from _status(line, match["name"], match["state"].upper(), match)


@FORMAT.reads(
    rf"^ *+({_STATE.lower()})$",
    *(f"\n{state.lower()}" for state in _STATES),
    samples={"running\npid 41, uptime 0:04:04\nqueue:queue_00": State.RUNNING},
)
def web_table_cells(line: Line, match: Match) -> Events:
    """Some browsers copy the table with each cell on its own line."""
    cells = "\t".join(cell.message[:200].strip() for cell in line.following(2))
    if row := re.fullmatch(rf"(?:{_DETAIL})\t(?P<name>{NAME})", cells):
        yield from _status(line, row["name"], match[1].upper(), row)


def _status(line: Line, name: str, shown: str, match: Match) -> Events:
    process, state = process_name(name), _STATES[shown]
    if match["error"]:
        yield SpawnFailed(line, process, match["error"].strip())
        state = State.FATAL
    uptime = None
    if match["clock"]:
        hours, minutes, seconds = map(int, match["clock"].split(":"))
        uptime = int(match["days"] or 0) * DAY + hours * 3600 + minutes * 60 + seconds
    # With startsecs=0, a worker that dies at every boot is always RUNNING, and never for a second.
    state = State.STARTING if uptime == 0 else state
    if match["day"]:
        hour = int(match["hour"]) % 12 + (12 if match["half"] == "P" else 0)
        line = line.stamped(find_stamp(f"{match['day']} {hour:02}:{match['minute']}:00"))
    yield Status(line, process, state, number(match["pid"]), uptime, never_started=bool(match["never"]))


@FORMAT.reads(
    r"^ *+([\w.@-]{1,120}+(?::[\w.@-]{1,120}+)?): (started|stopped)$",
    ": started",
    ": stopped",
    samples={"queue:queue_00: started": State.RUNNING},
)
def control_reply(line: Line, match: Match) -> Events:
    # A person may write "update: started" too.
    asked = any(re.search("supervisorctl|: st(?:opp|art)ed$", above.message) for above in line.preceding(1))
    if not asked and not re.search(r"[\d_:-]", match[1]):
        return
    process = process_name(match[1])
    if match[2] == "stopped":
        yield Exited(line, process, asked=True, recap=True)
    yield Status(line, process, State.STOPPED if match[2] == "stopped" else State.RUNNING, reply=True)


@FORMAT.reads(
    r"^ *+([\w.@-]{1,120}+(?::[\w.@*-]{1,120}+)?): ERROR \(([a-z ]{1,40})\)",
    ": ERROR (",
    samples={"queue:queue_00: ERROR (spawn error)": SpawnFailed},
)
def control_error(line: Line, match: Match) -> Events:
    process, reason = process_name(match[1]), match[2]
    if reason in ("spawn error", "no such file", "file is not executable", "abnormal termination"):
        yield SpawnFailed(line, process, reason)
        yield Status(line, process, State.FATAL, reply=True)
    else:
        yield Remark(line, Sign.UNSETTLING)
        if reason in ("no log file", "no such process name"):
            yield NoOutput(line)


@FORMAT.reads(
    r"supervisor\w{0,2}\.sock (?:no such file|refused connection)|:9001 refused connection"
    r"|^manager name=supervisord running=no\b",
    ".sock no such",
    "refused connection",
    "manager name=",
    samples=dict.fromkeys(
        ["unix:///var/run/supervisor.sock no such file", "manager name=supervisord running=no"], ManagerUnreachable
    ),
)
def supervisord_unreachable(line: Line, match: Match) -> Events:
    yield ManagerUnreachable(line, MANAGER)


@FORMAT.reads(
    r"^\s*+\[(program|group|eventlistener|fcgi-program):([\w.@-]{1,120})\]",
    "program:",
    "[group:",
    "listener:",
    samples={"[program:queue]": Setting},
)
def section(line: Line, match: Match) -> Events:
    line.notes["section"] = process_name(match[2]).program
    if match[1] == "program":
        yield Setting(line, "section", "program", line.notes["section"])
        yield ManagerSeen(line, MANAGER)


@FORMAT.reads(
    r"^\s*+command ?= ?(?=\S)", "command=", "command =", samples={"command=php /srv/app/artisan queue:work": Command}
)
def command(line: Line, match: Match) -> Events:
    yield command_on(line, line.notes.get("section"), match.end())


@FORMAT.reads(
    r"^\s*+(?:(autorestart) ?= ?(\w{1,12})|(stopwaitsecs|numprocs) ?= ?([\w%]{0,9}))",
    "autorestart",
    "stopwaitsecs",
    "numprocs",
    samples={"stopwaitsecs=3600": Setting},
)
def option(line: Line, match: Match) -> Events:
    yield Setting(line, match[1] or match[3], (match[2] or match[4]).lower(), line.notes.get("section"))


@FORMAT.reads(
    r"^\s*+std(?:out|err)_logfile ?= ?(\S{1,400}\.\w{3})$",
    "_logfile",
    samples={"[program:queue]\nstdout_logfile=/var/log/queue.log": Setting},
)
def log_file(line: Line, match: Match) -> Events:
    if "section" in line.notes:
        yield Setting(line, "logfile", match[1], line.notes["section"])


@FORMAT.reads(r"^\s*+autostart ?= ?(?i:false|no|off|0)\b", "autostart", samples={"autostart=false": NotStartedAtBoot})
def no_autostart(line: Line, match: Match) -> Events:
    yield NotStartedAtBoot(line, line.notes.get("section"))


@FORMAT.reads(
    r"^\s*+user ?= ?([a-z_][\w.-]{0,31})\s*+(?:;|$)",
    "user=",
    "user =",
    samples={"[program:queue]\nuser=www-data": Setting},
)
def user(line: Line, match: Match) -> Events:
    if "section" in line.notes:
        yield Setting(line, "user", match[1], line.notes["section"])


@FORMAT.reads(
    r"^\s*+programs ?= ?([\w.@, -]{1,2000})", "programs", samples={"[group:shop]\nprograms=queue,mail": Setting}
)
def group_members(line: Line, match: Match) -> Events:
    if "section" in line.notes:
        for member in match[1].split(","):
            yield Setting(line, "group", line.notes["section"], member.strip())


reads_empty_answers(
    FORMAT,
    "error: <class",
    "Error: .ini file does not",
    "Error: could not find config file",
    "Server requires authentication",
)
reads_places(FORMAT, "supervisorctl")
reads_prompts(FORMAT, MANAGER, "supervisorctl")
