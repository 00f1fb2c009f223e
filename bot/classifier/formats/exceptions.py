"""A PHP exception by its shape: a log entry, a bare trace, indented JSON, or the text of an error tracker.

Its wording is tried first. If that is not known, its frames say whether it came from a job, a worker or neither.
"""

import json
import re

from bot.classifier.events.application import Fault, StrayError
from bot.classifier.events.event import Event
from bot.classifier.formats.entries import HEAD, dated, error, gist, in_job, in_worker, is_entry
from bot.classifier.formats.errors import known_error
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format()

THROWN = r"\\{0,2}(?:\w{1,80}+\\{1,2}){0,12}+(?:[A-Z]\w{0,80})?(?:Exception|Error)"
"""The class of an exception."""

_NAMESPACED = r"(?:[A-Z]\w{0,80}+\\{1,2}){1,12}+\w{1,80}+"
_ERROR_ENTRY = (
    r'^ *+[\w-]{1,40}\.(?:ERROR|CRITICAL|ALERT|EMERGENCY): |"level_name": ?"(?:ERROR|CRITICAL|ALERT|EMERGENCY)"'
)
_FRAME_OR_CODE = regex(r"\.php\b|\w(?:::|->)\w|^\W*+\d{1,5}+\s*+[|▕│]|^\W*+\+\d+ vendor|artisan|\w\\+Jobs\\")
_NEXT_REPORT = regex(
    rf" *+(?:\*\*)?{THROWN}(?:$| *:|\*\*)| *+In \S+ line \d+:$|\S*[$#] |PHP [A-Z]|\{{$| *+\"message\":"
)
_OF_A_JOB_OR_COMMAND = ("Jobs/", "Jobs\\", "Queued", "/artisan", "Command.php", "queue:", "is incomplete")
_CANNOT_BE_CAUGHT = regex(r"FatalError(?:Exception)?\b")
_JSON_MESSAGE = r'"message": ?("(?:[^"\\]|\\.){0,4000}+")'
_LONGEST_REPORT = 200
_MOST_LINES_WITHOUT_A_FRAME = 6
"""A tracker puts tags and headings between the message and its frames."""
_FIELDS_AROUND = 4


def read_report(line: Line, *, ended_a_command: bool = False) -> list[Event]:
    """Reads the line that holds an exception's message, with the frames under it in whichever style they are."""
    line.taken = True
    line.trace += "\n" + "\n".join(_frames_under(line))
    return known_error(line) or [_by_its_frames(line, ended_a_command)]


def _frames_under(line: Line) -> list[str]:
    frames, others = [], 0
    for below in line.following(0 if "#" in line.trace else _LONGEST_REPORT):
        if below.at is not None or _NEXT_REPORT.match(below.message) or others > _MOST_LINES_WITHOUT_A_FRAME:
            break
        if below.trace or _FRAME_OR_CODE.search(below.message[:HEAD]):
            frames.append(f"{below.message[:HEAD]}\n{below.trace}")
            others = 0
        else:
            others += 1
    return frames


def _by_its_frames(line: Line, ended_a_command: bool) -> Event:
    by_a_worker, words = in_worker(line), gist(line.message)
    text = line.message + line.trace
    if ended_a_command or (by_a_worker and _CANNOT_BE_CAUGHT.search(text)):
        return error(line, Fault.FATAL_ERROR, words)
    if by_a_worker and in_job(line):
        return error(line, Fault.JOB_EXCEPTION, words)
    # A worker catches what a job or a poll throws. Anything else ends it.
    if by_a_worker and re.search(
        r"(?:Work|Listen|Horizon)Command|(?:artisan |\")(?:queue:(?:work|listen)|horizon)", text
    ):
        return error(line, Fault.FATAL_ERROR, words)
    if by_a_worker is not False and "/artisan" in text:
        return error(line, Fault.CONSOLE_ERROR, words)
    if by_a_worker and not is_entry(line.message):
        return error(line, Fault.JOB_EXCEPTION, words)
    return StrayError(dated(line), words, in_web_request=by_a_worker is False)


@FORMAT.reads(
    _ERROR_ENTRY,
    *_OF_A_JOB_OR_COMMAND,
    in_entries=True,
    errors_only=True,
    samples={
        "[2025-03-04 10:00:00] production.ERROR: No address at /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION
    },
)
def logged_error(line: Line, match: Match) -> Events:
    if not isinstance(event := _by_its_frames(line, ended_a_command=False), StrayError):
        yield event


@FORMAT.reads(
    _ERROR_ENTRY,
    *(".ERROR: ", ".CRITICAL: ", ".ALERT: ", ".EMERGENCY: ", '"ERROR"', '"CRITICAL"'),
    in_entries=True,
    latest_only=True,
    samples={"[2025-03-04 10:00:00] production.ERROR: Undefined variable $total": StrayError},
)
def other_logged_error(line: Line, match: Match) -> Events:
    yield StrayError(dated(line), gist(line.message), in_web_request=in_worker(line) is False)


@FORMAT.reads(
    rf"^[ \"]*+(?:Uncaught |\[object\] \()?(?:{THROWN}(?:\(code: \w{{1,9}}\)| \(\w{{1,12}}\))?: \S"
    rf"|{_NAMESPACED}: .{{1,2000}} in \S{{1,300}}\.php:\d|exception '[\w\\]{{1,200}}' with message ')",
    *("Exception", "Error", ".php:"),
    samples={
        "DomainException: No such parcel in /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION,
        'TypeError: Bad weight\n  File "/app/Jobs/Ship.php", line 14, in App\\Jobs\\Ship::handle': Fault.JOB_EXCEPTION,
        "exception 'ErrorException' with message 'Bad weight' in /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION,
    },
)
def bare_exception(line: Line, match: Match) -> Events:
    """As PHP turns one into text, and as failed_jobs, Horizon and Sentry show it."""
    is_a_label = re.fullmatch(rf"\W*+Exception: +{THROWN}", line.message[:HEAD])
    if not is_a_label and not (line.continues and is_entry(line.continues.message)):
        yield from read_report(line)


@FORMAT.reads(
    rf"^.{{1,120}}?(?<![\w\\])(?P<report>{THROWN}: .{{1,2000}} in \S{{1,300}}\.php:\d)",
    ".php:",
    samples={"we get this: DomainException: No such parcel in /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION},
)
def exception_behind_other_words(line: Line, match: Match) -> Events:
    is_wrapped_entry = line.continues and is_entry(line.continues.message)
    if not is_wrapped_entry and match.string is line.message:
        line.message, line.rejoined = line.message[match.start("report") :], ()
        yield from read_report(line)


@FORMAT.reads(
    rf"^ *+(?:\[[\w -]{{1,60}}\] )?(?:\*\*|\*)?{THROWN}(?:\*\*|\*)?(?: in (?P<context>\S.{{0,300}})| \(\w{{1,12}}\))?$",
    *("Exception", "Error"),
    samples={
        "**ErrorException** in **App\\Jobs\\Ship**\nBad weight\napp/Scale.php:9 - weigh": Fault.JOB_EXCEPTION,
        "ErrorException\n/app/Jobs/Ship.php in App\\Jobs\\Ship::handle\nBad weight": Fault.JOB_EXCEPTION,
    },
)
def tracker_heading(line: Line, match: Match) -> Events:
    """The class on a line of its own. Bugsnag adds the job, command or route, and Sentry puts a culprit below."""
    context = (match["context"] or "").strip("*")
    for below in line.following(2):
        if below.at is not None:
            return
        if re.fullmatch(r"\S*[/\\]\S+(?: in \S+)?(?: at line \d+)?", below.message.strip()):
            context += f"\n{below.message}"
            continue
        is_web = re.match(r"(?:GET|POST|PUT|PATCH|DELETE) /", context)
        below.trace += f"\n{line.message}\n{context}" + ("\npublic/index.php" if is_web else "")
        # A lone word such as "Error" may be anything.
        if context or "Exception" in line.message or _frames_under(below):
            yield from read_report(below)
        return


@FORMAT.reads(
    rf"^ *+{_JSON_MESSAGE}",
    '"message":',
    samples={'{\n "message": "Bad weight",\n "file": "\\/srv\\/app\\/Jobs\\/Ship.php:14"\n}': Fault.JOB_EXCEPTION},
)
def indented_json(line: Line, match: Match) -> Events:
    if _fields_beside(line, r' *+"(?:file|trace|exception)": '):
        yield from _read_json(line, match[1], "\n".join(_frames_under(line)))


@FORMAT.reads(
    rf'^ *+\{{(?!.{{0,{HEAD}}}"level(?:_name)?":)(?=.{{0,{HEAD}}}"(?:file|trace)":).{{0,400}}?{_JSON_MESSAGE}',
    *_OF_A_JOB_OR_COMMAND,
    in_entries=True,
    errors_only=True,
    samples={
        '{"message":"Bad weight","exception":"TypeError","file":"/srv/app/app/Jobs/Ship.php"}': Fault.JOB_EXCEPTION
    },
)
def json_on_one_line(line: Line, match: Match) -> Events:
    line = dated(line)
    yield from _read_json(line, match[1], match.string)


def _read_json(line: Line, message: str, frames: str) -> list[Event]:
    try:
        line.message = " ".join(json.loads(message, strict=False).split())
    except ValueError:
        line.message = message.strip('"')
    line.rejoined = ()
    line.trace += frames.replace("\\/", "/")
    return read_report(line)


@FORMAT.reads(
    r"^[ *]*+(?:Error |Exception )?[Mm]essage\*{0,2}:[ *]++(.+)",
    "essage:",
    "essage*",
    samples={"Message: Bad weight\nFile: /srv/app/app/Jobs/Ship.php\nLine: 14": Fault.JOB_EXCEPTION},
)
def labelled_fields(line: Line, match: Match) -> Events:
    """As an application's own alert mail or chat message lists an exception."""
    if fields := _fields_beside(line, r"[ *]*+(?:File|(?:Stack ?)?[Tt]race|Exception|Job)\*{0,2}:"):
        line.message, line.rejoined = match[1], ()
        line.trace += "\n".join(["", *fields])
        yield from read_report(line)


def _fields_beside(line: Line, label: str) -> list[str]:
    beside = (*line.preceding(_FIELDS_AROUND), *line.following(_FIELDS_AROUND))
    return [other.message[:HEAD] for other in beside if re.match(label, other.message)]


@FORMAT.reads(
    r"^",
    *_OF_A_JOB_OR_COMMAND,
    in_entries=True,
    errors_only=True,
    samples={
        "Bad weight\n#0 /srv/app/app/Jobs/Ship.php(14): weigh()": Fault.JOB_EXCEPTION,
        "#7 /srv/app/app/Jobs/Ship.php(14): weigh()": Fault.CUT_TRACE,
    },
)
def line_above_frames(line: Line, match: Match) -> Events:
    """Whatever stands above the first frame is the message. Above a later one, the message was cut off."""
    frame = re.search(r"#(\d{1,4}) \S{1,300}\.php\(\d", line.trace) or re.match(r" *+#(\d{1,4}) \S", line.message)
    if not frame or is_entry(line.message):
        return
    if frame[1] == "0" and not re.search(r"^ *+(?:#\d|\[stacktrace)|[:?]$", line.message[:HEAD]):
        yield from read_report(line)
    elif in_worker(line) and in_job(line):
        yield error(line, Fault.CUT_TRACE)
