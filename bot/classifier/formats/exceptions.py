"""A PHP exception by its shape: a log entry, a bare trace, named fields, or the console's or a tracker's report.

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
_WORDS_AND_PLACE = r".{1,2000} in \S{1,300}\.php:\d"
_ERROR_ENTRY = (
    r'^ *+[\w-]{1,40}\.(?:ERROR|CRITICAL|ALERT|EMERGENCY): |"level_name": ?"(?:ERROR|CRITICAL|ALERT|EMERGENCY)"'
)
_FRAME_OR_CODE = regex(r"\.php\b|\w(?:::|->)\w|^\W*+\d{1,5}+\s*+[|▕│]|^\W*+\+\d+ vendor|artisan|\w\\+Jobs\\")
_NEXT_REPORT = regex(
    rf" *+(?:\*\*)?{THROWN}(?:$| *:|\*\*)| *+In \S+ line \d+:$|\S*[$#] |PHP [A-Z]|\{{$| *+\"message\":"
)
_OF_A_JOB_OR_COMMAND = ("Jobs/", "Jobs\\", "Queued", "/artisan", "Command.php", "queue:", "is incomplete")
_CANNOT_BE_CAUGHT = regex(r"FatalError(?:Exception)?\b")
_JSON_MESSAGE = r'"message": ?(?P<json>"(?:[^"\\]|\\.){0,4000}+")'
_LONGEST_REPORT = 200
_MOST_LINES_WITHOUT_A_FRAME = 6
"""A tracker puts tags and headings between the message and its frames."""
_FIELDS_AROUND = 4
_OTHER_FIELD = regex(r'[ *]*+(?:"(?:file|trace|exception)"|File|(?:Stack ?)?[Tt]race|Exception|Job)\*{0,2}:')
_LINES_TO_THE_PLACE = 12
"""Collision prints `at FILE:LINE` under the message, which may have several lines."""


def read_report(line: Line, *, ended_a_command: bool = False) -> list[Event]:
    """Reads the line that holds an exception's message, with the frames under it in whichever style they are."""
    line.taken = True
    # JSON may escape the slashes of a path.
    line.trace = "\n".join([line.trace, *_frames_under(line)]).replace("\\/", "/")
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
    r"^[ \"]*+(?:Uncaught |\[object\] \()?"
    rf"(?:{THROWN}(?:\(code: \w{{1,9}}\)| \(\w{{1,12}}\)|(?P<old_collision> +))?: \S"
    rf"|{_NAMESPACED}: {_WORDS_AND_PLACE}|exception '[\w\\]{{1,200}}' with message ')"
    rf"|^(?P<other_words>.{{1,120}}?)(?<![\w\\]){THROWN}: {_WORDS_AND_PLACE}",
    *("Exception", "Error", ".php:"),
    samples={
        "DomainException: No such parcel in /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION,
        'TypeError: Bad weight\n  File "/app/Jobs/Ship.php", line 14, in App\\Jobs\\Ship::handle': Fault.JOB_EXCEPTION,
        "exception 'ErrorException' with message 'Bad weight' in /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION,
        "   ErrorException  : Undefined index: key\n\n  at /srv/app/config/app.php:12": Fault.FATAL_ERROR,
        "we get this: DomainException: No such parcel in /srv/app/app/Jobs/Ship.php:14": Fault.JOB_EXCEPTION,
    },
)
def class_and_message(line: Line, match: Match) -> Events:
    """As PHP turns an exception into text, and as failed_jobs, Horizon and Sentry show it."""
    is_a_label = re.fullmatch(rf"\W*+Exception: +{THROWN}", line.message[:HEAD])
    if is_a_label or (line.continues and is_entry(line.continues.message)):
        return
    if match["other_words"]:
        if match.string is not line.message:
            return
        line.message, line.rejoined = line.message[match.end("other_words") :], ()
    yield from read_report(line, ended_a_command=bool(match["old_collision"]))


@FORMAT.reads(
    rf"^ *+(?:\[[\w -]{{1,60}}\] )?(?:\*\*|\*)?{THROWN}(?:\*\*|\*)?(?: in (?P<context>\S.{{0,300}})| \(\w{{1,12}}\))?$",
    *("Exception", "Error"),
    samples={
        '   Error \n\n  Class "Ledger" not found\n\n  at app/Providers/AppServiceProvider.php:31': Fault.FATAL_ERROR,
        "**ErrorException** in **App\\Jobs\\Ship**\nBad weight\napp/Scale.php:9 - weigh": Fault.JOB_EXCEPTION,
        "ErrorException\n/app/Jobs/Ship.php in App\\Jobs\\Ship::handle\nBad weight": Fault.JOB_EXCEPTION,
    },
)
def class_above_message(line: Line, match: Match) -> Events:
    """Collision's heading or a tracker's. Bugsnag adds the job, command or route, and Sentry puts a culprit below."""
    context = (match["context"] or "").strip("*")
    if not context and any(re.match(r" *+at \S+:\d", below.message) for below in line.following(_LINES_TO_THE_PLACE)):
        yield from read_report(next(line.following(1)), ended_a_command=True)
        return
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
    rf"^[ *]*+(?:{_JSON_MESSAGE}|(?:Error |Exception )?[Mm]essage\*{{0,2}}:[ *]++(?P<text>.+))",
    *('"message":', "essage:", "essage*"),
    samples={
        '{\n "message": "Bad weight",\n "file": "\\/srv\\/app\\/Jobs\\/Ship.php:14"\n}': Fault.JOB_EXCEPTION,
        "Message: Bad weight\nFile: /srv/app/app/Jobs/Ship.php\nLine: 14": Fault.JOB_EXCEPTION,
    },
)
def message_field(line: Line, match: Match) -> Events:
    """In indented JSON, or as an application's own alert mail or chat message lists an exception."""
    beside = (*line.preceding(_FIELDS_AROUND), *line.following(_FIELDS_AROUND))
    if fields := [other.message[:HEAD] for other in beside if _OTHER_FIELD.match(other.message)]:
        line.message, line.rejoined = match["text"] or _decoded(match["json"]), ()
        line.trace += "\n".join(["", *fields])
        yield from read_report(line)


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
    line.message, line.rejoined, line.trace = _decoded(match["json"]), (), line.trace + match.string
    return read_report(line)


def _decoded(json_string: str) -> str:
    try:
        return " ".join(json.loads(json_string, strict=False).split())
    except ValueError:
        return json_string.strip('"')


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
