"""What a shell says about a worker that it ran."""

import re

from bot.classifier.events.configuration import Command
from bot.classifier.events.processes import Exited
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.commands import parse_command
from bot.classifier.formats.pattern import Events, Format, Match, number
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp

FORMAT = Format()

_SIGNALS = {"killed": "SIGKILL", "segmentation fault": "SIGSEGV", "bus error": "SIGBUS", "terminated": "SIGTERM"}
PROMPT = r"^(?:.{0,120}?[$#%>❯➜] {1,2})?"
"""A prompt, or none, before a command."""
BARE_PROMPT = r"(?:\[?[\w.-]{1,60}@[\w.-]{1,80}[: ].{0,120}?|[~/]\S{0,120} ?|(?:ba)?sh-[\d.]{1,6})?[$#%❯]"


@FORMAT.reads(
    r"^ *+(?:(?P<shell>\S{1,200}: line \d{1,9}:|\[\d{1,3}\](?: *+[+-])?|zsh:|-?bash:) ++(?:(?P<pid>\d{1,9}) )?)?"
    r"(?P<how>[Kk]illed|[Ss]egmentation fault|Bus error|Terminated)(?:: \d\d?)?"
    r"(?: ++\(core dumped\))?(?: ++(?P<command>\S.*))?$",
    "illed",
    "egmentation fault",
    "Bus error",
    "Terminated",
    samples={"Killed": Exited},
)
def died(line: Line, match: Match) -> Events:
    text = match["command"] or ""
    if not match["shell"] and (match["how"].islower() or (text and not re.match(r"\S*php\S* ", text))):
        return
    command = parse_command(line, None, text)
    above = next((other.message for other in line.preceding(1)), "")
    if command.kind:
        yield command
    elif re.search(r"\b(?:composer|npm|yarn|node|mysql\w*|artisan (?!queue:|horizon)\w)", (text or above)[:400]):
        yield Remark(line, Sign.NOT_A_WORKER)
        return
    yield Exited(line, None, signal=_SIGNALS[match["how"].lower()], pid=number(match["pid"]))


@FORMAT.reads(r'echo "?\$\?"?$', "$?", samples={"$ php artisan queue:work; echo $?": Command})
def status_asked(line: Line, match: Match) -> Events:
    """`echo $?`, on its own or behind the worker's command."""
    command = parse_command(line, None, match.string[: match.start()])
    about = match.string if ";" in match.string else " ".join(above.message for above in line.preceding(2))
    if command.kind or not re.search(r"horizon:status|supervisorctl|systemctl|composer", about):
        line.notes["status asked"] = "yes"
    if command.kind:
        yield command


@FORMAT.reads(r"^(\d{1,3})$", "\n0", "\n1", "\n2", samples={"$ echo $?\n137": Exited})
def status_printed(line: Line, match: Match) -> Events:
    if line.notes.pop("status asked", None):
        yield Exited(line, None, int(match[1]))


@FORMAT.reads(
    r"^\[\d{1,3}\][+-]? ++Exit (\d{1,3}) .{0,200}artisan|^ *+(?i:exit(?: code| status)?)[:=] *+(\d{1,3})$"
    r"|^command terminated with exit code (\d{1,3})$|^Command terminated by signal (?P<signal>9|11)$"
    r"|^make\S{0,5}: \*\*\* \[.{0,80}(?:queue|work|horizon).{0,80}\] Error (\d{1,3})$",
    *("Exit", "exit", "EXIT", "Command terminated", "] Error "),
    samples={"exit=137": Exited, "Command terminated by signal 9": Exited},
)
def labelled_status(line: Line, match: Match) -> Events:
    """From a shell's job control, a script, kubectl, time or make."""
    if match["signal"]:
        yield Exited(line, None, signal="SIGKILL" if match["signal"] == "9" else "SIGSEGV")
    else:
        yield Exited(line, None, int(next(filter(None, match.groups()))))


@FORMAT.reads(
    rf"{PROMPT}date(?: -u| [\"']\+%F %T(?: %z)?[\"'])?$",
    " date",
    samples={"$ date\nTue Mar  4 10:00:00 UTC 2025": Sign.CLOCK},
)
def date(line: Line, match: Match) -> Events:
    for below in line.following(1):
        if at := find_stamp(below.message[:80]):
            yield Remark(below.stamped(at), Sign.CLOCK)
