"""Errors by their wording, wherever they stand: laravel.log as lines or JSON, the console, failed_jobs, a tracker."""

import re
from dataclasses import replace

from bot.classifier.events.application import AttemptsUsedUp, Error, Fault, JobTimedOut, SlowJob
from bot.classifier.events.configuration import Setting
from bot.classifier.events.event import Event
from bot.classifier.events.processes import Exited
from bot.classifier.formats import backends, symptoms
from bot.classifier.formats.alarm import ALARM_HANDLER, waited_in
from bot.classifier.formats.entries import (
    CLASS,
    HEAD,
    dated,
    error,
    gist,
    in_worker,
    is_entry,
    job_named,
    single_slashes,
)
from bot.classifier.formats.pattern import NOT_IN_CODE, Events, Format, Match, number
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import parse_duration

FORMAT = Format(in_entries=True)

_CAMEL_CASE = r"(?<![\w\\])[A-Z][a-z0-9]{1,40}+(?:[A-Z][a-z0-9]{0,40}+){1,12}"
_JOB = rf"({CLASS}|{_CAMEL_CASE}|Closure \([^)]{{1,200}}\)|A queued job)"
_SIGNALS = {"6": "SIGABRT", "7": "SIGBUS", "9": "SIGKILL", "11": "SIGSEGV"}


def known_error(line: Line) -> list[Event]:
    patterns = (*symptoms.ERRORS.patterns, *backends.FORMAT.patterns, *FORMAT.patterns)
    return next((events for pattern in patterns if (events := pattern.read(line))), [])


def error_in_job(line: Line, job: str | None, message: str) -> list[Event]:
    """Reads an error that another format found inside its own line."""
    inner = Line(line.source, line.number, line.text, message, line.at, line.app_clock, origin=line.origin)
    return job_failure(inner, job)


def job_failure(line: Line, job: str | None) -> list[Event]:
    """Reads a message that is known to be the reason why a job failed."""
    events = known_error(line) or [error(line, Fault.JOB_EXCEPTION, gist(line.message))]
    return [replace(one, job=job or one.job, in_worker=True) if isinstance(one, Error) else one for one in events]


def _job_in(match: Match) -> str | None:
    return None if match[1] == "A queued job" else single_slashes(match[1])


def _payload_timeout(line: Line, job: str | None) -> Events:
    if "displayName" in line.message and (found := re.search(r'"timeout\\?"{1,2}: ?(null|\d{1,9})', line.message)):
        yield Setting(line, "job_timeout", found[1].replace("null", "none"), job)


@FORMAT.reads(
    rf"{_JOB} has timed out",
    "has timed out",
    samples={"production.ERROR: App\\Jobs\\Export has timed out.": JobTimedOut},
)
def timed_out(line: Line, match: Match) -> Events:
    # A person may write "SendMail has timed out again".
    if "\\" in match[1] or "Exception" in match.string or match.string.startswith(".", match.end()):
        yield JobTimedOut(dated(line), _job_in(match), waited_in=waited_in(line.trace))
        yield from _payload_timeout(line, _job_in(match))


@FORMAT.reads(
    rf"{_JOB} has been attempted too many times",
    "too many times",
    samples={"production.ERROR: App\\Jobs\\Export has been attempted too many times.": AttemptsUsedUp},
)
def attempts_used_up(line: Line, match: Match) -> Events:
    # Old versions give a timeout this message too, but then the trace shows the alarm's handler.
    if ALARM_HANDLER.search(line.trace[:HEAD]):
        yield JobTimedOut(dated(line), _job_in(match), waited_in=waited_in(line.trace))
    else:
        is_old = re.search("run too long|may have previously", " ".join([line.message, *line.rejoined]))
        yield AttemptsUsedUp(dated(line), _job_in(match), or_timed_out=bool(is_old))
    yield from _payload_timeout(line, _job_in(match))


@FORMAT.reads(
    r"Allowed memory size of (\d{1,15})? ?bytes exhausted",
    "Allowed memory",
    samples={"Allowed memory size of 134217728 bytes exhausted (tried to allocate 1126400 bytes)": Fault.PHP_MEMORY},
)
def php_memory(line: Line, match: Match) -> Events:
    yield error(line, Fault.PHP_MEMORY, f"{int(match[1]) // 2**20} MB" if match[1] else "")
    if match[1] and in_worker(line) is not False:
        yield Setting(line, "memory_limit", match[1])


@FORMAT.reads(
    r"Maximum execution time of (\d{1,9})?",
    "Maximum execution",
    samples={"  Maximum execution time of 300 seconds exceeded": Fault.EXECUTION_TIME},
)
def execution_time(line: Line, match: Match) -> Events:
    yield error(line, Fault.EXECUTION_TIME, f"{match[1]} s" if match[1] else "")


@FORMAT.reads(
    r"exceeded the (?:idle )?timeout of (\d{1,9})(?:\.\d{1,6})? seconds",
    "timeout of ",
    samples={'The process "zip a" exceeded the timeout of 300 seconds.': Fault.PROCESS_CLOCK},
)
def process_clock(line: Line, match: Match) -> Events:
    yield error(line, Fault.PROCESS_CLOCK, f"{match[1]} s")
    if "queue:work" in match.string and "--once" in match.string:
        yield Setting(line, "listen_timeout", match[1])


@FORMAT.reads(
    rf"(?:Queue\\{{1,4}}(Timeout|MaxAttempts)Exceeded|ProcessTimedOut)Exception{NOT_IN_CODE}"
    r'|queue:work.{0,400}" exceeded the',
    *("ExceededException", "ProcessTimedOut", '" exceeded the'),
    is_code=True,
    samples={
        "Illuminate\\Queue\\MaxAttemptsExceededException": AttemptsUsedUp,
        "   Symfony\\Component\\Process\\Exception\\ProcessTimedOutException": Fault.PROCESS_CLOCK,
    },
)
def cut_short(line: Line, match: Match) -> Events:
    """The class or the start of one of the errors above, as in a narrow table; unless its message follows."""
    below = " ".join(text for other in line.following(2) for text in (other.message, *other.rejoined))
    if re.search("timed out|too many times" if match[1] else "timeout of", below):
        return
    kind = JobTimedOut if match[1] == "Timeout" else AttemptsUsedUp
    yield kind(dated(line), job_named(line.message)) if match[1] else error(line, Fault.PROCESS_CLOCK)


@FORMAT.reads(
    r'has been signaled with signal \\?"?(\d{1,2})',
    "signaled",
    samples={'The process has been signaled with signal "9".': Exited},
)
def child_signaled(line: Line, match: Match) -> Events:
    if match[1] in _SIGNALS and in_worker(line) is not False:
        yield Exited(dated(line), None, signal=_SIGNALS[match[1]])


@FORMAT.reads(
    r"cURL error 28|Idle timeout reached for|Error Fetching http headers|Connection to \S{1,200} [Tt]imed [Oo]ut"
    r"|(?:Operation|Connection|Resolving|SSL connection) timed out(?: after \d|\)| in /|\\?\"| #110| \{)",
    "cURL error 28",
    "timed out",
    "Timed Out",
    "Idle timeout",
    "Error Fetching",
    samples={"cURL error 28: Operation timed out after 30001 milliseconds": Fault.CLIENT_TIMEOUT},
)
def client_timeout(line: Line, match: Match) -> Events:
    yield error(line, Fault.CLIENT_TIMEOUT)


@FORMAT.reads(
    rf"JobTimedOut{NOT_IN_CODE}|(?i:\bjob[ ._](?:\[?[\w\\]{{1,200}}+\]? )?(?:has )?timed[ _]out)"
    r"|[Tt]imed out job\b|\\Jobs\\[\w\\]{1,200}+\]? timed out",
    "TimedOut",
    "imed out",
    "imed Out",
    "timed_out",
    is_code=True,
    samples={"production.ERROR: Timed out job App\\Jobs\\Export": JobTimedOut},
)
def timeout_listener(line: Line, match: Match) -> Events:
    """What an application's own JobTimedOut listener writes."""
    text = match.string[:HEAD]
    job = job_named(text)
    is_logged = is_entry(text) or (job and match.start() < 40)
    if is_logged and not re.search(r"Log::|logger\(|Registered|listen", text):
        seconds = re.search(r'(?:after |(?:timeout|[Ss]econds)"?[:=] ?)(\d{1,9})(?![\d.]| ?(?:m|att|tr))', text)
        yield JobTimedOut(dated(line), job, number(seconds[1]) if seconds else None)


@FORMAT.reads(
    r' took (\d[\d,]{0,11}(?:\.\d{1,9})? ?(?:ms|milli|s|min))|Slow job.{0,400}?(?:_ms|"ms)": ?(\d{1,12})',
    " took ",
    "Slow job",
    samples={"production.WARNING: Slow job: App\\Jobs\\Export took 51009.45ms": SlowJob},
)
def slow_job(line: Line, match: Match) -> Events:
    job = job_named(match.string)
    if re.search(r"(?i:\bjob\b)|\\Jobs\\", match.string[:HEAD]) and (job or is_entry(match.string)):
        yield SlowJob(dated(line), job, parse_duration(match[1] or f"{match[2]}ms"))


@FORMAT.reads(
    r"undefined function [\w\\]{0,40}pcntl_|\bext-pcntl\b.{0,80}missing|pcntl_\w{1,30}\(\) has been disabled",
    "pcntl",
    samples={"  Call to undefined function Illuminate\\Queue\\pcntl_async_signals()": Setting},
)
def no_pcntl(line: Line, match: Match) -> Events:
    yield Setting(line, "pcntl", "missing")
    yield error(line, Fault.FATAL_ERROR, "the pcntl functions are not available")


@FORMAT.reads(
    r"Scheduled command \[.{0,400}?queue:(?:work|listen).{0,400}?\] failed with exit code \[(\d{1,3})\]",
    "Scheduled command",
    samples={"Scheduled command ['php' 'artisan' queue:work --stop-when-empty] failed with exit code [12].": Exited},
)
def scheduled_worker_failed(line: Line, match: Match) -> Events:
    yield Exited(dated(line), None, int(match[1]))
