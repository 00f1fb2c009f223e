"""One look at an app: each server's evidence, read as a pasted file is, or the reason why there is none."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot import collector
from bot.classifier import condense
from bot.classifier.skimming import skim
from bot.classifier.text.line import shorten
from bot.intake import Source, Unreadable, clean_text, read_file
from bot.looks.commands import Ran, run_all
from bot.settings.config import App

_FIRST_LINE = b"=== queue-triage collector ==="
_LAST_LINE = re.compile(rb"^=== end of collector\b.*===\s*$", re.MULTILINE)
_SERVER_LINE = re.compile(rb"^.*=== queue-triage server:.*$", re.MULTILINE)
_HOSTNAME = re.compile(r"^place host=([\w.-]{1,60})", re.MULTILINE)
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Server:
    """What one of an app's commands gave."""

    name: str
    text: str = ""
    problem: str = ""
    hostname: str = ""
    """What it calls itself. That helps people to find it, and decides nothing."""

    @property
    def evidence(self) -> Source | Unreadable:
        if self.problem:
            return Unreadable(self.name, f"The look failed. {self.problem}")
        label = f"{self.name} ({self.hostname})" if self.hostname else self.name
        return Source(label, self.text, False, len(self.text.encode()))


def take_look(app: App) -> list[Server]:
    ran = run_all(app.look, collector.script())
    return [_read(f"server-{number}", one) for number, one in enumerate(ran, start=1)]


def evidence_of(servers: Sequence[Server]) -> list[Source | Unreadable]:
    return [server.evidence for server in servers]


def _read(name: str, ran: Ran) -> Server:
    # A login script may print a greeting first.
    _, found, output = bytes(ran.output).partition(_FIRST_LINE)
    if ran.fault or not _LAST_LINE.search(output):
        return Server(name, problem=_problem(ran, has_started=bool(found)))
    marked = f"=== queue-triage server: {name} ===\n".encode() + found + _SERVER_LINE.sub(b"", output)
    [read] = read_file(name, io.BytesIO(marked), read_screenshot=lambda _: "", keep=condense, skim=skim)
    if isinstance(read, Unreadable):
        return Server(name, problem=read.reason)
    hostname = _HOSTNAME.search(read.text)
    return Server(name, read.text, hostname=hostname[1] if hostname else "")


def _problem(ran: Ran, *, has_started: bool) -> str:
    if ran.fault:
        what = ran.fault
    elif has_started:
        what = "The collector's output was cut short."
    else:
        printed = "something other than the collector's output" if ran.output.strip() else "nothing"
        what = f"It printed {printed}" + (f", and exited with {ran.exit_code}." if ran.exit_code else ".")
    # Redacted before it is cut, so that no secret loses the name that gives it away.
    said = ran.errors + (b"" if has_started else ran.output)
    last_words = " ".join(clean_text(said.decode(errors="replace")).strip().splitlines()[-2:])
    return f"{what} It said: {shorten(last_words, _LONGEST_ERROR)}" if last_words else what
