"""One look at an app: each server's evidence, read as a pasted file is, or the reason why there is none."""

import re
from dataclasses import dataclass

from bot import collector
from bot.classifier import condense
from bot.classifier.text.line import shorten
from bot.intake import Source, Unreadable, clean_text
from bot.looks.commands import Ran, run_all
from bot.settings.config import App

_FIRST_LINE = "=== queue-triage collector ==="
_SERVER_LINE = re.compile(r"^.*=== queue-triage server:.*$", re.MULTILINE)
_HOSTNAME = re.compile(r"^place host=([\w.-]{1,60})", re.MULTILINE)
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Server:
    """What one of an app's commands gave."""

    name: str
    text: str = ""
    problem: str = ""
    collector_version: str | None = None

    @property
    def evidence(self) -> Source | Unreadable:
        if self.problem:
            return Unreadable(self.name, f"The look failed. {self.problem}")
        # What the server calls itself helps people to find it, and decides nothing.
        hostname = _HOSTNAME.search(self.text)
        label = f"{self.name} ({hostname[1]})" if hostname else self.name
        return Source(label, self.text, False, len(self.text.encode()))


def take_look(app: App) -> list[Server]:
    ran = run_all(app.look, collector.script())
    return [_read(f"server-{number}", one) for number, one in enumerate(ran, start=1)]


def _read(name: str, ran: Ran) -> Server:
    # A login script may print a greeting first.
    _, first_line, rest = ran.output.decode(errors="replace").partition(_FIRST_LINE)
    if ran.fault or not collector.is_whole(first_line + rest):
        return Server(name, problem=_problem(ran, has_started=bool(first_line)))
    marked = f"=== queue-triage server: {name} ===\n{first_line}{_SERVER_LINE.sub('', rest)}"
    return Server(name, condense([clean_text(marked)]), collector_version=collector.version_in(rest))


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
