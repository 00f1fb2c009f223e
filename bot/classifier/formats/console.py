"""What PHP, the shell and Symfony's console print as an error ends a command, and which command it was."""

import re

from bot.classifier.events.application import Fault
from bot.classifier.formats.entries import ARTISAN_COMMAND, WORKER_NAME, WORKERS_OUTPUT, error, gist, in_worker
from bot.classifier.formats.exceptions import THROWN, read_report
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()

_PROMPT = r"(?:[^\s$#]{1,120}+(?: [^\s$#]{1,120}+){0,2}?)? ?[$#%❯] "
_PRINTS_A_LOG = r"\b(?:tail|cat|less|head|grep|logs|journalctl)\b"
_RUNS_A_WORKER = r"artisan (?:queue:(?:work|listen)|horizon(?::work)?)(?![\w:])"


@FORMAT.reads(
    rf"^(?:{_PROMPT}|==> |(?=(?:sudo|tail|cat|php|docker|kubectl|journalctl|supervisorctl) ))"
    r"(?P<command>[\w./].{0,400})",
    *("$ ", "# ", "% ", "❯ ", "==> ", "\nsudo ", "\ntail ", "\ncat ", "\nphp ", "\ndocker ", "ctl "),
    shares_line=True,
    samples={"deploy@web1:~/shop$ tail -n 20 storage/logs/worker.log": None, "==> /var/log/shop-queue.err <==": None},
)
def command_above(line: Line, match: Match) -> Events:
    """Notes whether the lines below are a worker's output, or that of another artisan command."""
    command = match["command"]
    is_log = line.message.startswith("==>") or re.search(_PRINTS_A_LOG, command)
    # The name must be the log's own, and not that of a folder or of what is searched for.
    names = [word.rpartition("/")[2] for word in command.partition("|")[0].split()]
    names = names[-1:] if "grep" in names else names
    is_workers = re.search(_RUNS_A_WORKER, command) or (is_log and re.search(WORKER_NAME, " ".join(names)))
    line.notes[WORKERS_OUTPUT] = "yes" if is_workers else ""
    artisan = None if is_workers else re.search(r"\bartisan ([a-z][\w:-]{1,60})", command)
    line.notes[ARTISAN_COMMAND + line.origin] = artisan[1] if artisan else ""
    return ()


@FORMAT.reads(
    r"^ *+(?:PHP )?(?:Fatal|Parse) error: ++(.{1,2000})",
    *("Fatal error: ", "Parse error: "),
    samples={
        'PHP Fatal error:  Uncaught Error: Class "Redis" not found in /srv/app/bootstrap/app.php:9': Fault.FATAL_ERROR
    },
)
def php_fatal(line: Line, match: Match) -> Events:
    incomplete = re.search(r'incomplete object\. .{0,60}?"([\w\\]{1,200})"', match[1])
    words = f"it does not know the class {incomplete[1]}" if incomplete else gist(match[1])
    yield error(line, Fault.FATAL_ERROR, words)


@FORMAT.reads(
    r"""^ *+(?:ERROR {2,}+(?=\S.{0,2000}\.$)|(?=The "--?[\w-]{1,40}" option |supervisor: couldn't ))(.{1,2000})"""
    r"|^(?:.{0,200}[ /'])?php[\d.]{0,4}'?: (?:(?:command )?not found|No such file|Permission denied|error while load)"
    r"|^ *+(?:The provided cwd \S{1,300} does not exist|exec \S{1,300}: (?:no such file|exec format|permission denied))"
    r"|^(?:PHP )?Warning: +(require(?:_once)?\(.{1,400})",
    *("ERROR  ", '" option ', "supervisor: couldn't"),
    *("not found", "No such file", "Permission denied", "error while load"),
    *("provided cwd", "\nexec ", " require(", " require_once("),
    samples={
        "$ php artisan queue:work x\n   ERROR  The [x] queue connection is not configured.": Fault.FATAL_ERROR,
        "$ tail worker.log\n/bin/sh: 1: php8.1: not found": Fault.FATAL_ERROR,
    },
)
def worker_did_not_start(line: Line, match: Match) -> Events:
    """Any command may print these, so they count only in a worker's output."""
    # The shell's error must stand on this line, or the prompt above it would be read as its wrapped start.
    words = match[1] or match[2] or (line.message if match.string is line.message else "")
    if words and in_worker(line):
        yield error(line, Fault.FATAL_ERROR, gist(words))


@FORMAT.reads(
    rf"^ *+(?:In \S{{1,200}} line \d{{1,9}}:|\[{THROWN}(?: \(\w{{1,9}}\))?\])$",
    *(".php line ", "Exception", "Error]"),
    samples={
        "In Signer.php line 27:\n\n  The key is missing": Fault.FATAL_ERROR,
        "  [InvalidArgumentException]\n  No connector for []": Fault.FATAL_ERROR,
    },
)
def symfony_box(line: Line, match: Match) -> Events:
    for below in line.following(1):
        # With -v, the box has both headings.
        if not match.re.match(below.message):
            yield from read_report(below, ended_a_command=True)
