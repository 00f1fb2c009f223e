"""What `queue:work` prints, from Laravel 5 to 13: text, `-v` and `--json`."""

import json
import re

from bot.classifier.events.application import JobRow, Step, WorkerStopped
from bot.classifier.events.processes import Exited
from bot.classifier.events.queues import Paused
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.errors import error_in_job
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp
from bot.lazy_regex import regex

FORMAT = Format()

STEPS = {
    **dict.fromkeys(("RUNNING", "Processing", "starting"), Step.STARTED),
    **dict.fromkeys(("DONE", "Processed", "success"), Step.DONE),
    **dict.fromkeys(("FAIL", "Failed", "failed"), Step.FAILED),
    **dict.fromkeys(("RELEASED", "released", "released_after_exception"), Step.RELEASED),
}
_STOP_REASONS = {
    "Job timed out": "timed_out",
    "Memory limit": "memory",
    "Lost connection": "lost_connection",
    "Received restart": "restart_signal",
    "Queue empty": "empty",
    "Maximum run time": "max_time",
    "Maximum jobs": "max_jobs",
    "Interrupted": "interrupted",
}

_MINUTE = r"(?P<minute>\d\d\d\d-\d\d-\d\d[ T]\d\d:\d\d):(?P<second>\d\d)"
_JOB = r"(?P<job>Closure \([^)\n]{1,200}\)|[A-Za-z_][\w\\@:-]{0,200}+)"
_TOOK = r"(?P<took>\d[\d.,]{0,14}+ ?(?:ms|[smh])(?: \d\d?[sm]){0,2})"
_VERBOSE = r"(?: ++(?P<id>\d{1,20}+|[\w-]{20,64}+)(?: [\w-]{1,60}+ [^\s.]\S{0,200}+)??)??"
_MEMORY = r"[\d.]{1,9}MB ++"
_STEP = r"(?P<step>RUNNING|DONE|FAIL|RELEASED)"
_ROW = rf"{_JOB}{_VERBOSE}[ .]++(?:{_TOOK} ++)?(?:{_MEMORY})?{_STEP}"
_OLD_ROW = rf"(?:\[(?P<id>[\w-]{{0,64}}+)\] ?)?(?P<step>Processing|Processed|Failed): ++{_JOB}(?P<took>)"
_UNITS = {
    "ms": r"ms",
    "s": r"s|se[ck]\w*|sn|dt|másodperc|giây|сек\w*|δευ|秒|초",
    "m": r"m|min\w*|mnt|dk|perc|phút|мин\w*|хв|λεπ|分\w?|분",
    "h": r"h|hours?",
}
"""As Laravel prints them in the application's language. With any other unit, the stamps give the duration."""
_AMOUNT = regex(r"(\d[\d,]{0,9}+(?:\.\d++)?) ?([^\s\d.,]*+)\.? *+")

PLAIN_ROWS = (
    r" *+(?P<minute>[\d-]{10} [\d:]{5}):(?P<second>\d\d) (?P<job>[\w\\]{1,200}+)(?P<id>) \.++ "
    r"(?P<took>[\d.,]{1,14}+m?s|) ?(?P<step>RUNNING|DONE|FAIL)\n",
    rf" *+{_MINUTE} {_ROW} *+\n",
    rf"\[{_MINUTE}\] ?{_OLD_ROW} *+\n",
    r'\{"level":"\w++","id":"?[\w-]*+"?,"uuid":"(?P<id>[\w-]{1,64}+)","connection":"[^"\n]*+","queue":"[^"\n]*+",'
    r'"job":"(?P<job>[\w\\]{1,200}+)","status":"(?P<step>starting|success)",(?:"result":"deleted",)?"attempts":\d++,'
    rf'"timestamp":"{_MINUTE}[^"\n]*+"(?:,"duration":(?P<took>\d{{1,9}}+(?:\.\d{{1,9}}+)?))?\}}\n',
)
"""Whole rows with no prefix, commonest first. A log may hold millions, so the reader takes these in bulk."""


@FORMAT.reads(
    rf"^ *+{_ROW}$", "RUNNING", "DONE", "FAIL", "RELEASED", samples={"App\\Jobs\\Ping ... RUNNING": Step.STARTED}
)
@FORMAT.reads(
    rf"^ *+{_OLD_ROW}(?: |$)",
    "Processing: ",
    "Processed: ",
    "Failed: ",
    samples={"Processing: App\\Jobs\\Export": Step.STARTED},
)
def row(line: Line, match: Match) -> Events:
    if line.app_clock or "\\" in match["job"]:
        yield JobRow(line, match["job"], STEPS[match["step"]], match["id"] or "", match["took"] or "")


@FORMAT.reads(
    r"^ *+(\w{1,60}\\[\w\\]{1,200}+)(?: [\w-]{1,64}){0,3}?[ .]*+"
    r"(?:$|(?P<killed>Killed$)|(?=\d{4}-\d\d-\d\d |PHP Fatal))",
    "\\",
    samples={"  2025-03-04 10:00:00 App\\Jobs\\Export ......": Step.UNFINISHED},
)
def unfinished_row(line: Line, match: Match) -> Events:
    """Laravel 9.21 to 9.40 ends a job's line only when the job ends; and later versions' writes can interleave."""
    if not line.app_clock:
        return
    yield JobRow(line, match[1], Step.UNFINISHED)
    for stamp, job in re.findall(r"(\d{4}-\d\d-\d\d [\d:]{8}) ([\w\\]{1,200})", match.string[:2000]):
        yield JobRow(line.stamped(find_stamp(stamp), app_clock=True), job, Step.SPLICED)
    if match["killed"]:
        yield Exited(Line(line.source, line.number, line.text), None, signal="SIGKILL")
    elif "PHP Fatal" in match.string:
        yield from error_in_job(Line(line.source, line.number, line.text), match[1], match.string)


@FORMAT.reads(
    rf"{_MINUTE} {_ROW}$",
    *("RUNNING", "DONE", "FAIL", "RELEASED"),
    samples={"sent 4 of 4  2025-03-04 10:00:00 App\\Jobs\\Mail ...... 12.00ms DONE": Step.DONE},
)
@FORMAT.reads(
    rf"\[{_MINUTE}\] ?{_OLD_ROW}$",
    *("Processing: ", "Processed: ", "Failed: "),
    samples={"okok[2025-03-04 10:00:00][7] Processed:  App\\Jobs\\Mail": Step.DONE},
)
def row_behind_output(line: Line, match: Match) -> Events:
    """A job that prints without a line break pushes the worker's row along.

    It cannot be a part of `row`: a line that may be a wrapped rest is not offered to the pattern that read its start.
    """
    if "\\" in match["job"]:
        line = line.stamped(find_stamp(match[0]), app_clock=True)
        yield JobRow(line, match["job"], STEPS[match["step"]], match["id"] or "", match["took"] or "")


@FORMAT.reads(
    rf"^ *+(?:(?P<words>[A-Z][a-z]++(?: [A-Za-z]++){{1,9}})(?=[ \d]{{1,22}}\.\.)|{_JOB})"
    rf"(?P<between>[^\\]{{1,600}}?)(?:{_MEMORY})?(?<![A-Z]){_STEP}$",
    *("RUNNING", "DONE", "FAIL", "RELEASED"),
    samples={
        "  2025-03-04 10:00:04 App\\Jobs\\Mail ...... 4 Sek. FAIL": Step.FAILED,
        "  2025-03-04 10:00:04 App\\Jobs\\Mail ...:.._44.12ms DONE": Step.DONE,
        "  2025-03-04 10:00:04 Send the invoice ...... RUNNING": Step.STARTED,
    },
)
def row_in_any_form(line: Line, match: Match) -> Events:
    """A stamp, a name and the last word, whatever lies between: another language's duration, or misread dots."""
    job, between = match["words"] or match["job"], match["between"]
    has_dots = ".." in between or "…" in between
    if not ("\\" in job and (line.app_clock or has_dots)) and not (line.app_clock and has_dots and "[" not in between):
        return
    job_id = re.match(r" ++(\d{1,20}+|[\w-]{20,64}+)(?= ++(?:\.|[\w-]++ \S++ [ .\d]))", between)
    took = _duration(re.split(r"[._…]{2}[\W_]*+| {2}(?=\S)", between[job_id.end() if job_id else 0 :])[-1].strip())
    yield JobRow(line, job, STEPS[match["step"]], job_id[1] if job_id else "", took)


def _duration(text: str) -> str:
    """From "1 Min. 35 Sek.", "1m 35s". Empty unless all of it is understood."""
    parts = [
        f"{amount}{short}"
        for amount, unit in _AMOUNT.findall(text)
        for short, spellings in _UNITS.items()
        if re.fullmatch(spellings, unit.lower())
    ]
    return " ".join(parts) if len(parts) == len(_AMOUNT.findall(text)) and not _AMOUNT.sub("", text) else ""


@FORMAT.reads(
    r'(?:^ *+\{|\{"level":"\w{1,9}","id":).{0,2000}?'
    r'"status": ?"(?:starting|success|failed|released\w{0,20}|stopped|paused|resumed)"',
    '"status":',
    samples={'{"level":"warning","status":"stopped","reason":"timed_out","exit_code":124}': WorkerStopped},
)
def json_row(line: Line, match: Match) -> Events:
    try:
        fields = json.loads(match.string[match.start() :])
    except (ValueError, RecursionError):
        return
    status, job, took = str(fields.get("status")), fields.get("job"), fields.get("duration")
    stamp = find_stamp(str(fields.get("timestamp")))
    line = line.stamped(stamp and stamp // 1, app_clock=True)
    if status == "stopped" and "reason" in fields:
        code = fields.get("exit_code")
        yield WorkerStopped(line, str(fields["reason"])[:40], code if isinstance(code, int) else None)
    elif status in ("paused", "resumed") and "queue" in fields:
        yield Paused(line, str(fields["queue"])[:80], status == "paused")
    elif isinstance(job, str) and status in STEPS:
        step = Step.RELEASED if fields.get("result") == "released" and "exception" not in fields else STEPS[status]
        seconds = f"{took:.3f}s" if isinstance(took, float | int) and 0 <= took < 1e9 else ""
        yield JobRow(line, job[:200], step, str(fields.get("uuid") or fields.get("id") or ""), seconds)
        if "exception" in fields:
            yield from error_in_job(line, job[:200], f"{fields['exception']}: {fields.get('message')}")


@FORMAT.reads(
    rf"Worker[ .]++STOPPED[ .]*+({'|'.join(_STOP_REASONS)})?",
    "Worker",
    samples={"Worker STOPPED Queue empty": WorkerStopped},
)
def worker_stopped(line: Line, match: Match) -> Events:
    if match[1] or line.at is not None:
        yield WorkerStopped(line, _STOP_REASONS.get(match[1], ""))


@FORMAT.reads(
    r"^ *+Queue ([^\s.]\S{0,80})[ .]++(PAUSED|RESUMED)$", "PAUSED", "RESUMED", samples={"Queue default PAUSED": Paused}
)
def queue_paused(line: Line, match: Match) -> Events:
    yield Paused(line, match[1], match[2] == "PAUSED")


@FORMAT.reads(
    r"^ *+(?:INFO ++)?Application is (?:now|already) (in maintenance mode|down|live|up)\.",
    "Application is ",
    samples={"INFO  Application is now live.": Paused},
)
def maintenance_mode(line: Line, match: Match) -> Events:
    yield Paused(line, None, match[1] not in ("live", "up"))


@FORMAT.reads(
    r"Processing jobs from the \[",
    "Processing jobs",
    samples={"   INFO  Processing jobs from the [default] queue.": Sign.WORKER_BOOTED},
)
def worker_booted(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.WORKER_BOOTED)


@FORMAT.reads(
    r"Broadcasting queue restart signal|Sending TERM [Ss]ignal [Tt]o [Pp]rocess",
    "restart signal",
    "Sending TERM",
    samples={"   INFO  Sending TERM signal to processes.": Sign.RESTART_SENT},
)
def restart_sent(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.RESTART_SENT)
