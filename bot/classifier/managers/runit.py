"""runit: `sv status`, and the stamps of svlogd. It logs no exits, and starts a dead worker again every second."""

from shlex import quote

from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import (
    ManagerUnreachable,
    NotStartedAtBoot,
    ProcessName,
    ServiceSeen,
    State,
    Status,
)
from bot.classifier.formats.pattern import Events, Format, Match, Prefix, number
from bot.classifier.formats.places import reads_places
from bot.classifier.formats.replies import reads_prompts
from bot.classifier.text.line import Line


def commands(target: Target | None) -> Commands:
    if not target:
        return Commands()
    service = quote(target.name)
    return Commands(
        status=f"sudo sv status {service}",
        definition=f"grep -h artisan {service}/run" if target.name.startswith("/") else None,
        start=f"sudo sv {'cont' if target.is_paused else 'up'} {service}",
    )


MANAGER = Manager(
    "runit",
    commands,
    daemon="runsv",
    services="runit|runsvdir",
    how_to_wait_longer="stop `{program}` with `sv -w` and a wait above {seconds}",
)
FORMAT = Format(
    prefixes=[
        Prefix(r"@4000000[0-9a-f]{17} ", "@4000000065e59b2a1dcd6500 "),
        Prefix(r"\d{4}-\d\d-\d\d_\d\d:\d\d:\d\d\.\d{5} ", "2026-03-04_10:00:00.12345 "),
    ]
)

_SERVICE = r"(?P<service>[\w./@-]{1,200}+)"
_BOOT_SECONDS = 3
"""A worker that dies at every boot is "run" nearly all the time, but never for longer than this."""


def _service(match: Match) -> ProcessName:
    path = match["service"].rstrip("/")
    return ProcessName(MANAGER, path, path.rpartition("/")[2])


@FORMAT.reads(
    rf"^ *+(?:(?:ok|timeout|kill): )?(?P<state>run|down|finish): {_SERVICE}: (?:\(pid (?P<pid>\d{{1,9}})\) )?"
    r"(?P<seconds>\d{1,9})s(?P<notes>[^;]{0,80})",
    "run: ",
    "down: ",
    "finish: ",
    samples={
        "run: /etc/service/queue: (pid 41) 900s; run: log: (pid 40) 900s": State.RUNNING,
        "down: queue: 12s, normally up": State.STOPPED,
    },
)
def status(line: Line, match: Match) -> Events:
    process, seconds, notes = _service(match), int(match["seconds"]), match["notes"]
    if match["state"] == "run":
        state = State.PAUSED if "paused" in notes else State.RUNNING if seconds > _BOOT_SECONDS else State.STARTING
        yield Status(line, process, State.UNSURE if "want down" in notes else state, number(match["pid"]), seconds)
    elif match["state"] == "finish" or ("want up" in notes and seconds <= _BOOT_SECONDS):
        yield Status(line, process, State.UNSURE)
    else:
        yield Status(line, process, State.STOPPED)
    if "normally down" in notes:
        yield NotStartedAtBoot(line, process.program)


@FORMAT.reads(
    rf"^ *+(?:fail|warning): {_SERVICE}: (?:runsv not running|unable to open supervise/ok: file does not exist)",
    "runsv not running",
    "supervise/ok",
    samples={"fail: /etc/service/queue: runsv not running": ManagerUnreachable},
)
def runsv_gone(line: Line, match: Match) -> Events:
    yield ManagerUnreachable(line, MANAGER)


@FORMAT.reads(
    rf"^manager name=runit running=yes service={_SERVICE}",
    "manager name=",
    samples={"manager name=runit running=yes service=/etc/service/queue": ServiceSeen},
)
def found_by_the_collector(line: Line, match: Match) -> Events:
    """Only root may ask `sv`."""
    yield ServiceSeen(line, _service(match))


reads_places(FORMAT, "sv")
reads_prompts(FORMAT, MANAGER, "sv")
