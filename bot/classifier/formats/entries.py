"""What the error formats share: when an error was written, by whom, about which job, and in which words."""

import re

from bot.classifier.events.application import Error, Fault
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp
from bot.lazy_regex import regex

CLASS = r"(?<![\w\\])[A-Z]\w{0,80}+(?:\\{1,4}\w{1,80}+){1,12}"
HEAD = 4000
"""How much of a message can be the error's own words."""
WORKERS_OUTPUT = "output of a worker"
"""The note that the command above a line runs a worker, or prints a worker's log."""
ARTISAN_COMMAND = "artisan command of "
"""With a line's prefix added, the note that names the artisan command above it."""
WORKER_NAME = r"(?i:(?<!k)(?<!service-)worker|queue|horizon)"

_FRAMEWORK_CLASS = (
    r"(?:Illuminate\\(?:Queue|Database|Http|Redis|Foundation)|Symfony|GuzzleHttp|Predis)\\|.*(?:Exception|Error)$"
)
# Each alternative starts with a literal, as a trace may be long.
_NO_WORKER = regex(
    r"public[/\\]{1,2}index\.php|Http[/\\]{1,2}(?:Kernel|Controllers)|FastCGI|PHP message:|phar://\S{0,200}composer"
)
_IN_JOB = regex(
    r"Jobs(?<=[/\\]Jobs)[/\\]|CallQueued(?:Handler|Listener|Closure)|SendQueued(?:Mailable|Notifications)"
    r"|Worker(?:->|::)(?:process|runJob)\b|Job is incomplete class"
)
_IN_WORKER = regex(
    r"Queue[/\\]{1,2}(?:Worker|Listener|Events[/\\]{1,2}(?:Worker|Looping)|Console[/\\]{1,2}(?:Work|Listen)Command)"
    r"|queue:(?:work|listen)|Horizon[/\\]{1,2}(?:Console[/\\]{1,2}(?:Work|Horizon|Supervisor)Command|MasterSupervisor|Supervisor\b)"
    r"|horizon(?::work|:supervisor\b|/src/(?:Master)?Supervisor\.php)|artisan horizon(?![\w:])"
)
_COMMAND_FRAME = regex(r"/(?:(horizon/src/Console)|app/Console/Commands)/(\w{1,60}?)(?:Command)?\.php\(")
_BEFORE_THE_WORDS = regex(
    r'^ *(?:(?:(?:\S+ )?\S+: +)??[\w-]+\.[A-Z]{4,9}: |ERROR: |\{"message":")?'
    r"(?:Uncaught |Next )?(?:(?:\w+\\+)+(?=\w+ *: ))?"
)
_AFTER_THE_WORDS = regex(
    r' \{"|","| \| | \((?:Connection|SQL): | Stack trace:|,? (?:called )?(?:in|at) (?:/|[A-Z]:\\|phar:)\S*\.php'
    r"| in \S+\.php(?::| on line )\d| in \w+\\\S+$| \(include_path="
)
_FOLDERS = regex(r"(?<![\w:/])(?:/[\w.@-]+){2,}(?=/[\w.@-]+/?)")
_LONGEST_WORDS = 150
_WORDS_AT_THE_END = 60


def is_entry(message: str) -> bool:
    """Whether a logger wrote this, as a line or as JSON."""
    return bool(re.match(r' *+(?:[\w-]{1,40}\.[A-Z]{4,9}: |\{.{0,40}")', message))


def is_source_code(line: Line) -> bool:
    """Whether this is one of the numbered lines of code that the console shows under an error."""
    return bool(re.match(r"\W*+\d{1,5}+ ?[▕│|] ", line.text))


def dated(line: Line) -> Line:
    """A JSON entry or a failed_jobs row has its time among its fields, which may run on below the line."""
    if line.at is not None:
        return line
    text = line.rejoined[0] if line.rejoined else line.message
    field = re.search(r'"(?:datetime|@?timestamp|time|failed_at)": ?(.{10,60})', text)
    at = find_stamp(field[1] if field else f"{text[:200]} {line.message[-200:]} {text[-200:]} {line.trace[-200:]}")
    if at is None and re.match(r'[ "]*+exception\b', line.message):
        beside = [*line.following(3), *line.preceding(2)]
        at = next((find_stamp(other.message[:200]) for other in beside if "failed_at" in other.message[:40]), None)
    if at is None and line.continues:
        head = dated(line.continues)
        at = head.at if is_entry(head.message) or line.continues.at is None else None
    return line.stamped(at, app_clock=True)


def single_slashes(name: str) -> str:
    return re.sub(r"\\+", r"\\", name)


def job_named(text: str) -> str | None:
    """The first class in the text that is not the framework's."""
    names = map(single_slashes, re.findall(CLASS, text[:HEAD]))
    return next((name for name in names if not re.match(_FRAMEWORK_CLASS, name)), None)


def job_behind(line: Line) -> str | None:
    """The job in whose `handle()` an error was thrown, or that its message or trace names."""
    text = line.message + line.trace
    found = (
        re.search(r"displayName\W{3,6}([\w\\]{1,200})", text)
        or re.search(r"\): (App\\(?!\\?(?:Http|Console|Jobs\\+Middleware))[\w\\]{1,200}+)(?:->|::)handle\(", text)
        or re.search(r"(App\\+Jobs\\+(?!Middleware)[\w\\]{0,200}\w)", text)
    )
    if found:
        return single_slashes(found[1])
    path = re.search(r"app[/\\](Jobs[/\\][\w/\\]{1,200})\.php", text)
    return single_slashes("App\\" + path[1].replace("/", "\\")) if path else None


def in_job(line: Line) -> bool:
    return bool(_IN_JOB.search(line.message) or _IN_JOB.search(line.trace))


def in_worker(line: Line) -> bool | None:
    """False for a web request or Composer, and None where nothing shows who wrote the line."""
    text = line.message + line.trace
    if _NO_WORKER.search(text):
        return False
    if in_job(line) or _IN_WORKER.search(text) or (line.origin and re.search(WORKER_NAME, line.origin)):
        return True
    # Entries of laravel.log are often pasted under a worker's output, with no command of their own.
    return True if line.source.notes.get(WORKERS_OUTPUT) and not is_entry(line.message) else None


def other_command(line: Line) -> str:
    """The artisan command that an error's frames or the command above it show, such as `horizon:snapshot`."""
    if frame := _COMMAND_FRAME.search(line.message + line.trace):
        return f"horizon:{frame[2].lower()}" if frame[1] else frame[2]
    commands = {key: name for key, name in line.source.notes.items() if key.startswith(ARTISAN_COMMAND) and name}
    # In a group of processes, only the first line of a report may have its prefix. Its package then tells.
    by_package = (name for name in commands.values() if f"/{name}/src/" in line.trace.replace("\\", "/"))
    return "" if is_entry(line.message) else commands.get(ARTISAN_COMMAND + line.origin) or next(by_package, "")


def error(line: Line, fault: Fault, detail: str = "", about: str = "", kind: str = "") -> Error:
    by_a_worker = in_worker(line)
    command = other_command(line) if by_a_worker is None else ""
    return Error(dated(line), job_behind(line), fault, detail, by_a_worker, about, kind, command=command)


def gist(message: str) -> str:
    """An error's own words, without its log level, context and place in the code."""
    text = _BEFORE_THE_WORDS.sub("", message[:HEAD], count=1)
    text = " ".join(_AFTER_THE_WORDS.split(text, maxsplit=1)[0].strip(" .|:").split())
    if len(text) > _LONGEST_WORDS:
        text = _FOLDERS.sub("…", text)
    if len(text) <= _LONGEST_WORDS:
        return text
    # The reason often comes last, as in "... could not be opened: Permission denied".
    start, end = text[: _LONGEST_WORDS - _WORDS_AT_THE_END], text[-_WORDS_AT_THE_END:]
    return f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"


def reason(message: str) -> str:
    """The gist, without a database's SQLSTATE."""
    return gist(re.sub(r"SQLSTATE\[\w{5}\]:? ", "", message[:HEAD]))
