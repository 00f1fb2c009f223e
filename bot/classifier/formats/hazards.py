"""Errors that put all work at risk, whoever met them: a log that cannot be written, a full disk, and old code."""

import re

from bot.classifier.events.queues import Danger, Hazard
from bot.classifier.formats.entries import HEAD, WORKERS_OUTPUT, dated, in_worker, is_source_code, single_slashes
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format(in_entries=True, shares_lines=True)

_NO_SPACE = (
    r"No space left on device|Disk quota exceeded|database or disk is full|Disk full \(|Disk full: "
    r"|possibly out of free disk space|Got error 28 "
)
_QUOTE = r"""\\?["']"""
_PATH = r"""[^\s"'()\\]{1,300}+"""


@FORMAT.reads(
    _NO_SPACE,
    "No space left",
    "Disk ",
    "disk is full",
    "free disk space",
    "Got error 28",
    samples={"file_put_contents(): Write of 8192 bytes failed with errno=28 No space left on device": Danger.DISK_FULL},
)
def disk_full(line: Line, match: Match) -> Events:
    # The kernel gives the same error when it runs out of file watchers.
    if not re.search(r"inotify|watch", match.string[:HEAD]):
        yield Hazard(dated(line), Danger.DISK_FULL)


@FORMAT.reads(
    rf"stream or file {_QUOTE}([^\"']{{1,300}}?){_QUOTE} could not be opened"
    rf"|no existing directory at {_QUOTE}([^\"']{{1,300}}?){_QUOTE} and it|Writing to the log file failed",
    "stream or file",
    "no existing directory",
    "log file failed",
    samples={
        'The stream or file "/srv/a.log" could not be opened: Permission denied': Danger.LOG_NOT_WRITABLE,
        'There is no existing directory at "/srv/logs" and it could not be created': Danger.LOG_NOT_WRITABLE,
    },
)
def log_not_writable(line: Line, match: Match) -> Events:
    # The console's report also quotes the line of Monolog's source that threw, with %s for the path.
    if not re.search(_NO_SPACE, match.string[:HEAD]) and not is_source_code(line):
        yield Hazard(dated(line), Danger.LOG_NOT_WRITABLE, match[1] or match[2] or "")


@FORMAT.reads(
    r"Job is incomplete class|incomplete object\. Please|__PHP_Incomplete_Class(?:_Name| given| returned| to property)",
    "ncomplete",
    samples={
        'Job is incomplete class: {"__PHP_Incomplete_Class_Name":"App\\\\Jobs\\\\Export"}': Danger.WORKER_RUNS_OLD_CODE
    },
    is_code=True,
)
def class_not_known(line: Line, match: Match) -> Events:
    """A job was queued by newer code than the worker has loaded. In a web request it is a session's object."""
    if in_worker(line) is not False:
        named = re.search(r"(?:Class_Name\W{3,8}|class definition \W{1,3})(\w[\w\\]{0,200}\w)", match.string[:HEAD])
        yield Hazard(dated(line), Danger.WORKER_RUNS_OLD_CODE, single_slashes(named[1]) if named else "")


@FORMAT.reads(
    rf"(?:include|require)(?:_once)?\(({_PATH})\): [Ff]ailed to open stream: No such"
    rf"|(?:Failed opening (?:required )?'|Could not open input file: |provided cwd {_QUOTE}|can't cd to )({_PATH})",
    "/releases/",
    samples={"include(/srv/releases/41/Tax.php): Failed to open stream: No such file": Danger.WORKER_RUNS_OLD_CODE},
)
def file_of_a_removed_release(line: Line, match: Match) -> Events:
    release = re.match(r".*?/releases/[^/]+", match[1] or match[2])
    if release and in_worker(line) is not False:
        yield Hazard(dated(line), Danger.WORKER_RUNS_OLD_CODE, release[0])


@FORMAT.reads(
    r"getcwd: cannot access parent directories|getcwd\(\) failed: No such file",
    "getcwd",
    samples={"$ tail worker.log\nsh: 0: getcwd() failed: No such file or directory": Danger.WORKER_RUNS_OLD_CODE},
)
def working_folder_deleted(line: Line, match: Match) -> Events:
    """A person's own shell says this too after a deploy, under a command that is no worker's."""
    is_a_persons = WORKERS_OUTPUT in line.source.notes and not in_worker(line)
    if not is_a_persons:
        yield Hazard(dated(line), Danger.WORKER_RUNS_OLD_CODE)
