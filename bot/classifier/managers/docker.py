"""Docker and Compose: `ps`, `inspect`, `events`, the daemon's log and the output of `up`."""

import re
from dataclasses import replace
from shlex import quote

from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    Exited,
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
from bot.classifier.formats.pattern import Events, Format, Match, Prefix, number
from bot.classifier.formats.places import LISTING, WHOLE, reads_places
from bot.classifier.formats.replies import reads_empty_answers, reads_prompts
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp, parse_duration


def commands(target: Target | None) -> Commands:
    listing = "docker ps -a --no-trunc"
    if not target:
        return Commands(listing, definition=listing)
    name = quote(target.name)
    return Commands(
        status=listing,
        exits="docker inspect --format '{{json .State}}' " + name,
        output=f"docker logs --timestamps --tail 100 {name}",
        definition=listing,
        shell=None if target.is_out else f"docker exec -i {name} sh",
        start=f"docker {'unpause' if target.is_paused else 'start'} {' '.join(map(quote, target.out)) or name}",
    )


MANAGER = Manager(
    "Docker",
    commands,
    services="docker|containerd",
    runs_containers=True,
    runs_managers=True,
    how_to_wait_longer="set `stop_grace_period` (or `--stop-timeout`) above {seconds} for `{program}`",
    how_to_always_restart="set `restart: unless-stopped` for `{program}`",
    how_to_start_at_boot="set `restart: unless-stopped` for `{program}`",
)
FORMAT = Format(
    prefixes=[
        # Compose's, which Foreman uses too. A table's row has a second bar, and `failed_jobs` is often printed as one.
        Prefix(
            r"[ \t]{0,40}+(?:\d\d:\d\d:\d\d )?(?!exception |failed_at |payload |PM2 )"
            r"(?P<origin>[A-Za-z][\w.@/-]{0,120}+) {1,60}\|(?: |$)(?![^|\[]{0,200}\|)",
            "queue-1  | ",
        )
    ]
)

_NAME = r"[A-Za-z0-9][\w.-]{0,120}+"
_AGE = r"(?:\d{1,4} (?:second|minute|hour|day|week|month|year)s?|About an? \w{4,6}|Less than a second)"
_UNHEALTHY = "the container runs, but fails its health check, which may be the web image's and mean nothing"
_STATES = {
    "running": State.RUNNING,
    "up": State.RUNNING,
    "restarting": State.LOOPING,
    "exited": State.EXITED,
    "exit": State.EXITED,
    "dead": State.EXITED,
    "paused": State.PAUSED,
}


def container(name: str | None) -> ProcessName:
    """Compose numbers its containers with `-1` or `_1`, and Swarm with `.1.<task>`."""
    if not name:
        return ProcessName(MANAGER, "the container", "the container", is_named=False)
    return ProcessName(MANAGER, name, re.sub(r"(?<=.)(?:[-_]\d{1,3}|\.\d{1,3}\.\w+)$", "", name))


def _snapshot(line: Line, process: ProcessName, state: State, code: int | None, uptime: float | None = None) -> Status:
    """A container that restarts after a clean exit may only be recycling its worker."""
    return Status(line, process, State.UNSURE if state is State.LOOPING and code == 0 else state, uptime=uptime)


@FORMAT.reads(
    rf"(?<=\s)(?:(?P<up>Up) (?P<age>{_AGE})(?P<health> \([\w: ]{{1,20}}\))?"
    r"|(?P<ended>Exited|Restarting|exited) \((?P<status>\d{0,3})\)"
    r"|(?<=  )(?P<bare>Up|Exit|Restarting|running|restarting|paused)(?: (?P<code>\d{1,3}))?(?=  |$))",
    "Up",
    "Exit",
    "exited (",
    "estarting",
    "running",
    "paused",
    samples={"shop-queue-1   shop   queue   2 days ago   Exited (137) 5 minutes ago": Exited},
)
def container_row(line: Line, match: Match) -> Events:
    """A row of `docker ps` or `docker compose ps`, found by its status column."""
    before = match.string[: match.start()][:2000]
    # Supervisor numbers its processes _00, and Compose never does.
    if not (name := _name_in_row(before, match)) or (match["bare"] and re.search(r"_0\d$", name)):
        return
    process, state = container(name), _state_in_row(match)
    if shown := re.search(r'"([^"]+)"', before):
        yield parse_command(line, process.program, shown[1])
    status = number(match["status"] or match["code"])
    if match["ended"] or status is not None:
        yield Exited(line, process, status, recap=True)
    row = _snapshot(line, process, state, status, parse_duration(match["age"] or "") or None)
    reason = _UNHEALTHY if match["health"] == " (unhealthy)" else ""
    yield replace(row, reason=reason, listed=line.notes.get(LISTING) == WHOLE)


def _name_in_row(before: str, match: Match) -> str | None:
    """`docker ps` has the name last, and Compose has it first."""
    words, after = before.split(), match.string[match.end() :][:2000].split()
    if not words or (match["bare"] and not re.search(r"[-_]\d+$", words[0])):
        return None
    has_id = re.fullmatch(r"[0-9a-f]{12,64}", words[0])
    is_table = has_id or re.search(r'\S(?:  |\t)|" ', before) or (len(words) == 1 and re.search("[-_]", words[0]))
    name = after[-1] if has_id and after and after[-1] != "ago" else words[0]
    return name if is_table and re.fullmatch(_NAME, name) else None


def _state_in_row(match: Match) -> State:
    if match["health"] and match["health"] != " (healthy)":
        return State.PAUSED if "Paused" in match["health"] else State.UNSURE
    if "Less than" in match[0]:
        return State.STARTING
    return _STATES[(match["up"] or match["ended"] or match["bare"]).lower()]


@FORMAT.reads(
    rf"docker (?:container )?inspect (?:.{{0,300}} )??({_NAME})(?: *+\||$| --?f)",
    "inspect ",
    samples={"$ docker inspect shop-queue-1": None},
)
def inspect_command(line: Line, match: Match) -> Events:
    line.notes["inspected"] = match[1]
    return ()


@FORMAT.reads(
    r'"?OOMKilled"?[:=] ?(true|false)',
    "OOMKilled",
    samples={'"Status": "exited",\n"OOMKilled": true,\n"ExitCode": 137,': MemoryKill},
)
def inspected_state(line: Line, match: Match) -> Events:
    lines = [*line.preceding(5), line]
    for below in line.following(300):
        if "OOMKilled" in below.message:
            break
        lines.append(below)

    def field(name: str, value: str) -> tuple[Line, str]:
        found = ((other, re.search(rf'\b{name}"?[:=] ?"?({value})', other.message)) for other in lines)
        return next(((other, value[1]) for other, value in found if value), (line, ""))

    process = container(field("Name", f"/{_NAME}")[1][1:] or line.notes.get("inspected"))
    status_line, shown = field("Status", "|".join(_STATES))
    code_line, code = field("ExitCode", r"\d{1,3}")
    finished = find_stamp(field("FinishedAt", r"[\w:.-]{1,40}")[1])
    state = _STATES.get(shown)
    if match[1] == "true":
        yield MemoryKill(line.stamped(finished), process)
    if code and state not in (State.RUNNING, State.PAUSED):
        yield Exited(code_line.stamped(finished), process, int(code), recap=True)
    if state:
        yield _snapshot(status_line, process, state, number(code))
    else:
        yield Remark(line, Sign.UNSETTLING)


@FORMAT.reads(
    rf"^ *+(?:\[[\w-]{{1,40}}\] )?({_NAME}) exited with code (\d{{1,3}})\b",
    "exited with code",
    samples={"shop-queue-1 exited with code 137": Exited},
)
def compose_exit(line: Line, match: Match) -> Events:
    yield Exited(line, container(match[1]), int(match[2]))


@FORMAT.reads(
    r"artisan (?:queue:\w{4,6}|horizon)\b.{0,400} exited with code (\d{1,3})$",
    "exited with code",
    samples={"php artisan queue:listen --tries=1 exited with code 1": Command},
)
def runner_exit(line: Line, match: Match) -> Events:
    """`composer run dev` and other runners name the command, not a container."""
    yield parse_command(line, None, match[0].rpartition(" exited")[0])
    yield Exited(line, None, int(match[1]))


@FORMAT.reads(
    rf"^[ ✔⠿]*+(?:Container ({_NAME}) ++Stopp(?:ing|ed)|Stopping ({_NAME}) ++\.\.\.)",
    "Container ",
    "Stopping ",
    samples={" Container shop-queue-1  Stopping": StopAsked},
)
def compose_stop(line: Line, match: Match) -> Events:
    yield StopAsked(line, container(match[1] or match[2]))


@FORMAT.reads(
    r"^container (start|die|kill|oom) \w{12,64} \((.{1,4000})\)",
    "container ",
    samples={"2026-03-04T10:00:00.1Z container die 0123456789ab (exitCode=137, name=shop-queue-1)": Exited},
)
def event(line: Line, match: Match) -> Events:
    attributes = dict(re.findall(r"(?:^|, )(name|exitCode|signal)=([\w.-]{1,120})", match[2]))
    process, code = container(attributes.get("name")), attributes.get("exitCode", "")
    if match[1] == "start":
        yield Started(line, process)
    elif match[1] == "die":
        yield Exited(line, process, int(code) if code.isdigit() else None)
    elif match[1] == "oom":
        yield MemoryKill(line, process)
    elif attributes.get("signal") in ("3", "15"):
        line.notes[f"stopping {process.name}"] = "yes"
        yield StopAsked(line, process)
    elif attributes.get("signal") == "9" and line.notes.pop(f"stopping {process.name}", None):
        yield StopDeadline(line, process)


@FORMAT.reads(
    r"OutOfMemoryError: [Cc]ontainer killed due to memory",
    "OutOfMemoryError",
    samples={"OutOfMemoryError: Container killed due to memory usage": MemoryKill},
)
def killed_by_ecs(line: Line, match: Match) -> Events:
    yield MemoryKill(line, container(None))


@FORMAT.reads(
    r"failed to exit within \d{1,5}\w{0,9}(?: seconds)? of signal \w{1,7} - using the force",
    "using the force",
    samples={"Container failed to exit within 10s of signal 15 - using the force": StopDeadline},
)
def stop_deadline(line: Line, match: Match) -> Events:
    yield StopDeadline(line if line.at else line.stamped(find_stamp(match.string[:200])), None)


@FORMAT.reads(
    r"""^\s*+stop_grace_period: ["']?(\d[\w ]{0,12})""",
    "stop_grace_period",
    samples={"    stop_grace_period: 1m30s": Setting},
)
def stop_wait(line: Line, match: Match) -> Events:
    yield Setting(line, "stop_grace_period", match[1] if match[1].isdecimal() else str(int(parse_duration(match[1]))))


reads_empty_answers(
    FORMAT,
    "Error response from daemon",
    "Error: No such",
    "Cannot connect to the Docker daemon",
    "permission denied while trying to connect to the",
    "Got permission denied while trying",
)
reads_places(
    FORMAT,
    "docker",
    "docker-compose",
    targets={
        "container": r"docker exec (?:-[uwe] \S++ |-\S++ )*+(?![0-9a-f]{12})([\w.-]{1,120}+)",
        "context": r"docker (?:--context|-c|-H)[ =](\S{1,200}+)",
    },
    # Without `-a`, a container that is not listed may have exited.
    lists_all=r"docker(?:[ -]compose| container)? (?:ps|ls)(?: --no-trunc)? (?:-a|--all)(?: --no-trunc)?",
)
reads_prompts(FORMAT, MANAGER, "docker")
