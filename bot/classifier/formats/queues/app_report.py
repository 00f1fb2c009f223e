"""The lines that the collector's PHP step prints from inside the application. Each is a word and `key=value` pairs."""

import re
from itertools import takewhile

from bot.classifier.events.application import Fault
from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import Clock, EveryQueueCounted, LookFailed, Paused, QueueConnection, QueueCount
from bot.classifier.events.watch import FailuresListed
from bot.classifier.formats.errors import error_in_job
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import count, fields_of
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import DAY, from_unix
from bot.lazy_regex import regex

FORMAT = Format()

_LISTED_WHOLE = ("database", "redis")
"""The drivers whose queues can be found without knowing their names."""
_REPORT_LINE = regex(r" *+(?:queue \S+:.* (?:ready|size)=|connection name=|app laravel=|failed_jobs shown=)")
_CUT_OFF = regex(r" *+\(failed: .{0,300}did not finish")
_YES_OR_NO = {"yes": True, "no": False}
_FAILED_ROWS = 200
_FAILED_ROW = regex(r"(?:(?P<job>[\w\\]{1,200}) )?(?P<error>[\w\\]{1,200}: .*)")
_APP_SETTINGS = {"laravel": "laravel_version", "name": "app", "env": "environment", "default": "default_connection"}


@FORMAT.reads(
    r"^ *+app laravel=",
    "app laravel=",
    samples={
        "app laravel=12.67.0 name=shop env=production timezone=UTC utc_offset=0 default=database now=1798700744": Clock
    },
)
def application(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    offset = fields.get("utc_offset", "")
    line.notes["utc offset"] = offset if re.fullmatch(r"-?[0-9]{1,5}", offset) else ""
    yield from _clock(line)
    yield from (Setting(line, name, fields[key]) for key, name in _APP_SETTINGS.items() if key in fields)
    # The 0.2.0 collector has no time limit on a count, and is cut off as a whole.
    if any(_CUT_OFF.match(below.message) for below in line.following(1)):
        yield LookFailed(line, fields.get("default"), "the count did not finish")


def _clock(line: Line) -> Events:
    now = fields_of(line).get("now", "")
    if re.fullmatch(r"[0-9]{10}", now):
        offset = line.notes.get("utc offset")
        wall = from_unix(int(now) + int(offset or 0))
        line.notes["now"] = str(wall)
        yield Clock(line, int(now), wall, of_app=bool(offset))


@FORMAT.reads(r"^ *+maintenance=(yes|no)\b", "maintenance=", samples={"maintenance=yes": Paused})
def maintenance(line: Line, match: Match) -> Events:
    line.notes["maintenance"] = match[1]
    yield Paused(line, None, _YES_OR_NO[match[1]])


@FORMAT.reads(
    r"^ *+connection name=([\w.-]{1,80}) ",
    "connection name=",
    samples={
        "connection name=database driver=database queue=default retry_after=90": QueueConnection,
        "connection name=redis error=RedisException": LookFailed,
    },
)
def connection(line: Line, match: Match) -> Events:
    name, fields = match[1], fields_of(line)
    if "error" in fields:
        yield LookFailed(line, name, fields["error"].rpartition("\\")[2][:80])
    elif "driver" in fields:
        yield QueueConnection(line, name, fields["driver"], fields.get("queue"))
        if "retry_after" in fields:
            yield Setting(line, "retry_after", fields["retry_after"], name)
        # A paste that ends at this line shows no queue, and that is not the same as empty queues.
        goes_on = any(_REPORT_LINE.match(below.message) for below in line.following(1))
        if fields["driver"] in _LISTED_WHOLE and goes_on and "truncated" not in fields:
            yield EveryQueueCounted(line, name)


@FORMAT.reads(
    r"^ *+queue ([\w.-]{1,80}):(\S.{0,200}?) (?:ready|size)=",
    " ready=",
    " size=",
    samples={
        "queue database:default ready=6 delayed=0 reserved=0 oldest_ready_s=68 max_attempts=0 moved=no": QueueCount
    },
)
def queue(line: Line, match: Match) -> Events:
    fields = fields_of(line)
    ready, delayed, reserved = (count(fields.get(key)) for key in ("ready", "delayed", "reserved"))
    yield QueueCount(
        line,
        match[2],
        match[1],
        ready=ready,
        size=count(fields.get("size")) if ready is None else ready + (delayed or 0) + (reserved or 0),
        reserved=reserved,
        oldest=count(fields.get("oldest_ready_s")),
        newest=count(fields.get("newest_s")),
        is_capped=fields.get("capped") == "yes",
        max_attempts=count(fields.get("max_attempts")),
        moved=_YES_OR_NO.get(fields.get("moved", "")),
    )
    yield Paused(line, match[2], fields.get("paused") == "yes", match[1], with_all="paused_all" in fields)


@FORMAT.reads(
    r"^ *+failed_jobs shown=",
    "failed_jobs shown=",
    samples={
        "failed_jobs shown=1\n2026-12-31 07:04:30 RuntimeException: No stock in app/Jobs/A.php:13": Fault.JOB_EXCEPTION
    },
)
def failed_jobs(line: Line, match: Match) -> Events:
    """The table keeps its rows until someone prunes it, and last month's failure is not today's incident."""
    since = float(line.notes.get("now", 0)) - DAY
    shown = min(count(fields_of(line).get("shown")) or 0, _FAILED_ROWS)
    rows = list(takewhile(lambda below: below.at is not None, line.following(shown)))
    yield FailuresListed(line, max((below.when for below in rows), default=None))
    for below in rows:
        below.taken = True
        if below.when >= since and (row := _FAILED_ROW.match(below.message)):
            path = re.search(r"app/(Jobs/[\w/]{1,200})\.php", row["error"])
            job = row["job"] or ("App\\" + path[1].replace("/", "\\") if path else None)
            yield from error_in_job(below, job, row["error"])


@FORMAT.reads(
    r"^ *+boot error=(\S{1,200})", "boot error=", samples={"boot error=ParseError at=services.php:38": LookFailed}
)
def boot_error(line: Line, match: Match) -> Events:
    place = fields_of(line).get("at")
    yield LookFailed(line, None, match[1].rpartition("\\")[2] + (f" in {place[:80]}" if place else ""))


@FORMAT.reads(
    r"^ *+horizon environments=(\S{0,1000})",
    "horizon environments=",
    samples={"horizon environments=production,local": Setting},
)
def horizon_environments(line: Line, match: Match) -> Events:
    yield Setting(line, "horizon_environments", match[1])
    # With no supervisor for this environment, only the default timeout is known.
    has_supervisors = any(below.message.startswith("horizon_supervisor") for below in line.following(1))
    if not has_supervisors and (timeout := fields_of(line).get("timeout")):
        yield Setting(line, "horizon_timeout", timeout)
