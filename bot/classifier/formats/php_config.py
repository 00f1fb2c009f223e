"""Job classes, config/queue.php, config/horizon.php, service providers, .env, php.ini, and other one-line settings."""

import re
from itertools import chain

from bot.classifier.events.configuration import Setting
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()

_PRODUCT = r"\d[\d_]{0,9}+(?: ?\* ?\d{1,6}+){0,3}+(?![.\d]| ?[-+/*])"
_VALUE = rf"""(?:\(int\) ?)?(?:env\(['"](?P<variable>\w{{1,80}})['"](?:, ?|(?=\))))?['"]?(?P<value>{_PRODUCT})?"""
_VERSION = r"(\d{1,2}\.\d{1,3}\.\d{1,3})"
_ARRAY_LINES = 400
_UNKNOWN_KEYS = r"\.\.\.|…|(?:\)|\$\w{1,60}) ?=>"
"""Entries that are left out, or whose keys are computed."""
_UNIT_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600}


def _multiplied(text: str | None) -> str:
    result = 1
    for factor in (text or "").split("*"):
        result *= int(factor.replace("_", "") or 0)
    return str(result) if text else ""


def _enclosing_keys(line: Line, match: Match) -> list[str]:
    """The keys of the PHP arrays around a match, innermost first."""
    keys, depth = [], 0
    texts = [
        match.string[: match.start()][-400:],
        *(other.message[:400] for other in line.preceding(40) if not other.commented),
    ]
    for text in texts:
        if "[" not in text and "]" not in text:
            continue
        for key, bracket in reversed(re.findall(r"""(?:['"]([\w.-]{1,80})['"] ?=> ?)?([\[\]])""", text)):
            depth += 1 if bracket == "]" else -1
            if depth < 0:
                keys.append(key)
                depth = 0
    return keys


@FORMAT.reads(
    r"^\s*+(?:final |readonly ){0,2}class (\w{1,120})(.{0,200})",
    "class ",
    is_code=True,
    samples={"class Export implements ShouldQueue\n{\n  public function handle() {}\n}": Setting},
)
def job_class(line: Line, match: Match) -> Events:
    line.notes["class"] = match[1]
    if "ShouldQueue" not in match[2] or "extends" in match[2]:
        return
    # A job has no timeout of its own only if the class is shown to its end, and none is in it.
    body = [above.message for above in line.preceding(6) if not above.commented]
    for below in line.following(400):
        if re.match(r"\s*(?:final )?class ", below.message):
            return
        body.append(below.message if not below.commented or "..." in below.message else "")
        if below.message == "}":
            text = "\n".join(body)
            if "function handle" in text and not re.search(
                r"\$timeout|this->timeout|Timeout\(\w+\)\]|function timeout|\.\.\.|…", text
            ):
                yield Setting(line, "job_timeout", "none", match[1])
            return


@FORMAT.reads(
    rf"(?:#\[|, )(?:[\w\\]{{1,60}}\\)?Timeout\((?:\w{{1,12}}: ?)?({_PRODUCT})\)[\],]",
    "Timeout(",
    is_code=True,
    samples={"#[Timeout(120)]": Setting},
)
def timeout_attribute(line: Line, match: Match) -> Events:
    classes = (re.search(r"\bclass (\w{1,120})", other.message) for other in (line, *line.following(8)))
    yield Setting(line, "job_timeout", _multiplied(match[1]), next((found[1] for found in classes if found), None))


@FORMAT.reads(
    rf"(?:public (?:\??int )?\$|(?:^\s*+|\{{ )\$this->)timeout ?= ?({_PRODUCT})",
    "timeout",
    is_code=True,
    samples={"public $timeout = 0;": Setting},
)
def timeout_property(line: Line, match: Match) -> Events:
    inline = re.search(r"\bclass (\w{1,120})", match.string)
    yield Setting(line, "job_timeout", _multiplied(match[1]), inline[1] if inline else line.notes.get("class"))


@FORMAT.reads(
    rf"""(?<![\w$])['"]?retry_after['"]? ?(?:=>|[=:]|\.{{2,200}}+) ?{_VALUE}""",
    "retry_after",
    is_code=True,
    samples={"retry_after=90": Setting},
)
def retry_after(line: Line, match: Match) -> Events:
    # HTTP APIs send a retry_after too, and it ends up in log entries.
    if (match["value"] or match["variable"]) and line.at is None and not match[0].startswith('"retry_after":'):
        dotted = re.search(r"(\w{1,80})(?:\.| ⇁ )$", match.string[: match.start()][-100:])
        connection = dotted[1] if dotted else next(iter(_enclosing_keys(line, match)), None)
        yield Setting(line, "retry_after", _multiplied(match["value"]), connection, match["variable"])


@FORMAT.reads(
    rf"""['"]timeout['"] ?=> ?{_VALUE}""",
    "timeout'",
    'timeout"',
    is_code=True,
    samples={"'supervisor-1' => ['timeout' => 90]": Setting},
)
def horizon_timeout(line: Line, match: Match) -> Events:
    keys = _enclosing_keys(line, match)
    beside = "".join(other.message[:400] for other in (line, *line.preceding(6), *line.following(4)))
    if any("supervisor" in key for key in keys) or re.search(
        r"""['"](?:balance|maxProcesses|processes|nice)['"]""", beside
    ):
        if len(keys) > 1 and keys[1] in ("local", "staging", "testing", "development", "dev"):
            return
        name = "horizon_override" if len(keys) > 1 and keys[1] != "defaults" else "horizon_timeout"
        yield Setting(line, name, _multiplied(match["value"]), keys[0] if keys else None, match["variable"])


@FORMAT.reads(
    r"^\s*+(?:export |- )?(APP_ENV|APP_NAME|LOG_CHANNEL|(?:DB|REDIS|SQS)_QUEUE"
    r"|[A-Z_]{0,40}(?:RETRY_AFTER|_TIMEOUT|QUEUE_CONNECTION|QUEUE_DRIVER)[A-Z_]{0,40})"
    r"""(?:=|: ++)["']?([\w{-][\w .{}-]{0,60}?)["']?(?: *+#|$)""",
    *("APP_ENV", "APP_NAME", "LOG_CHANNEL", "_QUEUE", "RETRY_AFTER", "_TIMEOUT", "QUEUE_"),
    samples=dict.fromkeys(
        ["QUEUE_CONNECTION=null", 'APP_NAME="Acme Shop"', "      - APP_ENV=staging", "REDIS_QUEUE={default}"], Setting
    ),
)
def environment_variable(line: Line, match: Match) -> Events:
    # These are the lines that a person types for a filing, which count as typed and never as evidence.
    if match[1] not in ("JOB_TIMEOUT", "WORKER_TIMEOUT", "RETRY_AFTER"):
        yield Setting(line, "env", match[2], match[1])


@FORMAT.reads(
    r"""['"]environments['"] ?=> ?\[""",
    "environments",
    is_code=True,
    samples={"'environments' => [\n    'production' => ['main' => ['maxProcesses' => 6]],\n],": Setting},
)
def horizon_environments(line: Line, match: Match) -> Events:
    """The keys of the array, if it is shown to its end with nothing left out."""
    below = (other for other in line.following(_ARRAY_LINES) if not other.commented or "..." in other.message)
    keys: list[str] = []
    depth, is_horizons = 1, False
    for text in chain([match.string[match.end() :][:2000]], (other.message[:400] for other in below)):
        if depth == 1 and re.search(_UNKNOWN_KEYS, text):
            return
        is_horizons = is_horizons or bool(re.search(r"(?i)processes|supervisor|balance", text))
        for key, bracket in re.findall(r"""['"]([\w.*-]{1,80})['"] ?=>|([\[\]])""", text):
            if key and depth == 1:
                keys.append(key)
            depth += (bracket == "[") - (bracket == "]")
            if not depth:
                if keys and is_horizons:
                    yield Setting(line, "horizon_environments", ",".join(keys))
                return


@FORMAT.reads(
    r"when(Job|Task)RunsLongerThan\(\s*+(.{0,200})",
    "RunsLongerThan(",
    is_code=True,
    samples={"Queue::whenJobRunsLongerThan(": Setting},
)
def slow_alert(line: Line, match: Match) -> Events:
    argument = re.sub(r"^\w+: ", "", match[2] or "".join(below.message[:200].strip() for below in line.following(1)))
    if match[1] == "Task":
        yield Setting(line, "task_alert", "true")
    elif plain := re.match(_PRODUCT, argument):
        yield Setting(line, "slow_alert", _multiplied(plain[0]), "plain")
    else:
        interval = re.match(rf"[\w\\:]*?({'|'.join(_UNIT_SECONDS)})s?\((\d{{1,9}})?\)", argument)
        milliseconds = round(_UNIT_SECONDS[interval[1]] * int(interval[2] or 1) * 1000) if interval else ""
        yield Setting(line, "slow_alert", str(milliseconds))


def _reads(name: str, expression: str, anchor: str, sample: str) -> None:
    """A setting that one line gives. Its value is the expression's group, or "true" if there is none."""

    @FORMAT.reads(expression, anchor, is_code=True, samples={sample: Setting})
    def plain_setting(line: Line, match: Match) -> Events:
        yield Setting(line, name, match[1] if match.groups() else "true")


_reads("killOnTimeout", r"Worker::\$killOnTimeout ?= ?(\w{1,20})", "Worker::", "Worker::$killOnTimeout = false;")
_reads("timedOutExitCode", r"Worker::\$timedOutExitCode ?= ?(\w{1,20})", "Worker::", "Worker::$timedOutExitCode = 124;")
_reads("killUsing", r"Worker::killUsing\(", "Worker::", "Worker::killUsing($exit);")
_reads("timeout_listener", r"JobTimedOut(?:::class| \$)", "JobTimedOut", "function (JobTimedOut $event) {")
_reads("background_task", r"^(?!.*queue:work).*->runInBackground\(", "runInBackground", "$task->runInBackground();")
_reads("memory_limit", r"^\s*+memory_limit ?=>? ?(-1|\d{1,15}[KMGkmg]?)\b", "memory_limit", "memory_limit = 256M")
_reads("pcntl", r"^\s*+disable_functions ?=.*?pcntl_(?:alarm|signal|async)", "pcntl", "disable_functions = pcntl_alarm")
_reads("namespace", r"^(?:Namespace:\s++|  namespace: )([a-z0-9][a-z0-9-]{0,62})$", "amespace:", "Namespace:  shop")
_reads("laravel_version", rf"Laravel (?:Framework |Version[ .]++){_VERSION}", "Laravel ", "Laravel Framework 13.33.0")
_reads("laravel_version", rf"^\s*+const VERSION = '{_VERSION}';", "const VERSION", "const VERSION = '12.67.0';")
_reads("collector_version", r"^collector version=(\w{1,40})", "collector version=", "collector version=4a41a39c")
_reads(
    "connection",
    r"""['"]default['"] ?=> ?env\(['"]QUEUE_\w{1,20}['"], ?['"]([\w-]{1,60})""",
    "QUEUE_",
    "'default' => env('QUEUE_CONNECTION', 'database'),",
)
