"""PM2: `pm2 list`, `pm2 describe`, pm2.log, the prefixes of `pm2 logs`, and ecosystem files."""

import re
from shlex import quote

from bot.classifier.events.configuration import Command
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    Exited,
    GaveUp,
    ManagerRestarted,
    ManagerSeen,
    ProcessName,
    Started,
    State,
    Status,
    StopAsked,
    StopDeadline,
)
from bot.classifier.events.replies import NoOutput
from bot.classifier.formats.commands import parse_command
from bot.classifier.formats.pattern import Events, Format, Match, Prefix
from bot.classifier.formats.places import reads_places
from bot.classifier.formats.replies import reads_empty_answers, reads_prompts
from bot.classifier.formats.table import Row, Table, reads_table
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import DAY
from bot.lazy_regex import regex


def commands(target: Target | None) -> Commands:
    exits = "pm2 logs PM2 --nostream --lines 50"
    if not target:
        return Commands("pm2 list", exits)
    app = quote(target.program)
    return Commands(
        status="pm2 list",
        exits=exits,
        output=f"pm2 logs {app} --nostream --lines 50",
        definition=f"pm2 describe {app} | grep -E 'Describing|script (path|args)'",
        start=f"pm2 restart {app}",
    )


MANAGER = Manager(
    "PM2",
    commands,
    daemon="PM2",
    services=r"pm2(?:-[\w.-]+)?",
    logs_own_signals=True,
    how_to_wait_longer="set `kill_timeout`, which is in milliseconds, above {seconds} for `{program}`",
    how_to_always_restart="set `autorestart: true` for `{program}`",
    how_to_start_at_boot="run `pm2 startup` and `pm2 save`",
)

_STAMP = r"(?P<stamp>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.\d{3})?(?:Z| ?[+-]\d\d:?\d\d)?"
FORMAT = Format(
    prefixes=[
        Prefix(r"(?:\d{1,4}\|(?P<origin>[A-Za-z][\w.@-]{0,60}+) {0,60}+\||PM2 {1,60}+\|)(?: |$)", "0|laravel- | "),
        Prefix(rf"{_STAMP}: (?:PM2 (?:log|error): )?", "2026-03-04T10:00:00: PM2 log: "),
    ]
)

_APP = r"(?P<app>[\w.@ -]{1,120})"
_STATES = {
    "online": State.RUNNING,
    "launching": State.STARTING,
    "stopping": State.UNSURE,
    "waiting": State.UNSURE,
    "stopped": State.STOPPED,
    "errored": State.FATAL,
}
_UPTIME_UNITS = {"s": 1, "m": 60, "h": 3600, "D": DAY, "M": 30 * DAY, "Y": 365 * DAY}
_RESTLESS_RESTARTS = 3
_RESTLESS_UPTIME = 10
"""An app that was restarted this often and has run no longer than this is "online" only between two crashes."""
_CELL_BORDER = regex("[│|]")


def _process(app: str, number: str) -> ProcessName:
    return ProcessName(MANAGER, f"{app}:{number}", app)


@FORMAT.reads(
    rf"^App \[{_APP}:(?P<id>\d{{1,4}})\] (?:online|(?P<starting>starting in))",
    "App [",
    samples={"2026-03-04T10:00:00: PM2 log: App [queue:0] online": Started},
)
def started(line: Line, match: Match) -> Events:
    """PM2 says "online" as soon as the process exists."""
    yield ManagerSeen(line, MANAGER) if match["starting"] else Started(line, _process(match["app"], match["id"]))


@FORMAT.reads(
    rf"^App \[{_APP}:(?P<id>\d{{1,4}})\] exited with code \[(?P<code>\d{{1,3}})\]"
    r" via signal \[(?P<signal>SIG\w{2,6})\]",
    "App [",
    samples={"App [queue:0] exited with code [0] via signal [SIGKILL]": Exited},
)
def exited(line: Line, match: Match) -> Events:
    """PM2 prints SIGINT where there was no signal, and code 0 where there was one."""
    process = _process(match["app"], match["id"])
    if match["signal"] == "SIGINT":
        yield Exited(line, process, int(match["code"]))
    else:
        yield Exited(line, process, signal=match["signal"])


@FORMAT.reads(
    rf"^Stopping app:{_APP} id:(?P<id>\d{{1,4}})", "Stopping app:", samples={"Stopping app:queue id:0": StopAsked}
)
def stopping(line: Line, match: Match) -> Events:
    line.notes.update({"pm2 app": match["app"], "pm2 id": match["id"]})
    yield StopAsked(line, _process(match["app"], match["id"]))


@FORMAT.reads(
    r"^Process with pid \d{1,9} still alive after \d{1,9}ms, sending it SIGKILL",
    "still alive after",
    samples={
        "Stopping app:queue id:0\nProcess with pid 41 still alive after 1600ms, sending it SIGKILL now...": StopDeadline
    },
)
def stop_deadline(line: Line, match: Match) -> Events:
    yield StopDeadline(line, _last_stopped(line))


def _last_stopped(line: Line) -> ProcessName | None:
    return _process(line.notes["pm2 app"], line.notes["pm2 id"]) if "pm2 app" in line.notes else None


@FORMAT.reads(
    r"^Script \S{1,400} had too many unstable restarts",
    "unstable restarts",
    samples={
        "App [queue:0] exited with code [1] via signal [SIGINT]\n"
        'Script /srv/app/artisan had too many unstable restarts (16). Stopped. "errored"': GaveUp
    },
)
def gave_up(line: Line, match: Match) -> Events:
    """The line names the script, so the app is the one that has just exited."""
    for above in line.preceding(1):
        if app := re.match(rf"App \[{_APP}:(?P<id>\d{{1,4}})\] exited", above.message):
            yield GaveUp(line, _process(app["app"], app["id"]))


@FORMAT.reads(
    r"^(?:--- New PM2 Daemon started|PM2 successfully stopped)",
    "New PM2 Daemon",
    "PM2 successfully",
    samples={"--- New PM2 Daemon started ----": ManagerRestarted},
)
def daemon_restarted(line: Line, match: Match) -> Events:
    yield ManagerRestarted(line, MANAGER)


@reads_table(
    FORMAT,
    *({"name", "status", "mode"}, {"id", "name", "status", "restarts"}),
    samples={"│ id │ name  │ mode │ ↺ │ status  │\n│ 0  │ queue │ fork │ 2 │ stopped │": State.STOPPED},
)
def app_table(table: Table) -> Events:
    """`pm2 list` drops columns in a narrow terminal, so its header says which are there."""
    is_empty = any(below.message.lstrip().startswith("└") for below in table.header.following(1))
    return [NoOutput(table.header)] if is_empty else table.read(_row, (*_STATES, "waiting restart"))


def _cells(line: Line) -> list[str]:
    return [cell.strip() for cell in _CELL_BORDER.split(line.message)[1:-1]]


@FORMAT.reads(
    rf"^ *+[│|] *+\d{{1,4}} *+[│|].{{0,300}}[│|] *+(?:fork|cluster) *+[│|].{{0,80}}[│|] *+(?:{'|'.join(_STATES)})",
    "fork",
    "cluster",
    samples={"│ 0 │ queue │ default │ N/A │ fork │ 41 │ 2D │ 1 │ online │": State.RUNNING},
)
def row_without_header(line: Line, match: Match) -> Events:
    cells = _cells(line)
    is_narrow = cells[2] in ("fork", "cluster")
    between = ("mode",) if is_narrow else ("namespace", "version", "mode", "pid", "uptime")
    columns = ("id", "name", *between, "restarts", "status")
    yield from _row(Row(line, line.message, dict(zip(columns, cells, strict=False))))


def _row(row: Row) -> Events:
    state = _STATES.get(row("status").lower().partition(" ")[0].rstrip("…"))
    if not (state and row("name") and row("id")):
        return
    age = re.fullmatch(r"([0-9]{1,6})([smhDMY])", row("uptime"))
    uptime = int(age[1]) * _UPTIME_UNITS[age[2]] if age and state is State.RUNNING else None
    restarts = re.match(r"[0-9]{1,9}", row("restarts"))
    count = int(restarts[0]) if restarts else 0
    if uptime is not None and uptime <= _RESTLESS_UPTIME and count >= _RESTLESS_RESTARTS:
        state = State.LOOPING if _has_restarted_since(row, count) else State.UNSURE
    elif uptime == 0:
        state = State.STARTING
    pid = int(row("pid")) if re.fullmatch(r"[1-9][0-9]{0,8}", row("pid")) else None
    yield Status(row.line, _process(row("name")[:120], row("id")), state, pid, uptime)


def _has_restarted_since(row: Row, count: int) -> bool:
    """Whether a list further up showed it just started too, and several restarts earlier. That is a loop."""
    note = f"pm2 restarts of {row('name')}:{row('id')}"
    earlier, row.line.notes[note] = row.line.notes.get(note, count), str(count)
    return count - int(earlier) >= _RESTLESS_RESTARTS


@FORMAT.reads(
    rf"^ *+Describing process with id \d{{1,4}} - name {_APP}$",
    "Describing process",
    samples={"Describing process with id 0 - name queue": ManagerSeen},
)
def described(line: Line, match: Match) -> Events:
    line.notes["pm2 described"] = match["app"].strip()
    yield ManagerSeen(line, MANAGER)


@FORMAT.reads(
    r"^ *+[│|] script path *+[│|] *+([^│|\s]{1,400})",
    "script path",
    samples={"│ script path │ /srv/app/artisan │\n│ script args │ queue:work redis │": Command},
)
def described_command(line: Line, match: Match) -> Events:
    arguments = ""
    for below in line.following(1):
        if (cells := _cells(below))[:1] == ["script args"]:
            below.taken, arguments = True, " ".join(cells[1:])
    yield parse_command(line, line.notes.get("pm2 described"), f"{match[1]} {arguments}")


@FORMAT.reads(
    r"""^[\s"'{-]*+script["']? ?: *+["']?\S{0,200}artisan["']?,?$""",
    "script",
    is_code=True,
    samples={"  script: 'artisan',": ManagerSeen},
)
def ecosystem_file(line: Line, match: Match) -> Events:
    yield ManagerSeen(line, MANAGER)


reads_empty_answers(FORMAT, "[PM2][ERROR] Process or Namespace")
reads_places(FORMAT, "pm2")
reads_prompts(FORMAT, MANAGER, "pm2")
