"""Peels off what quoting, grep, syslog, the loggers and the process managers put in front of a message."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp, from_unix
from bot.lazy_regex import regex

_CLOCK = r"\d\d:\d\d:\d\d"
_DATE = r"\d{4}-\d\d-\d\d"
_ISO = rf"{_DATE}(?:T| {{1,4}}){_CLOCK}(?:[.,]\d{{1,9}})?(?:Z|[+-]\d\d:?\d\d)?"
_SYSLOG = rf"[A-Z][a-z]{{2}} {{1,2}}\d\d? {_CLOCK}(?:\.\d{{1,9}})?"
_NAME = r"[A-Za-z][\w.@/-]{0,120}+"
_CODE = (
    r"\[(?:program|group|Unit|Service|Install)|[A-Za-z_]{3,60}+ ?=|['\"][\w.-]{1,60}+['\"] *+=>|[\]})][,;]?$|;|//|/?\*"
    r"|#[\[ A-Za-z]|(?:public|protected|class|use|return) "
)
"""How a line of a worker's configuration or of a job's class begins."""

_INDENT = r"[ \t]{0,40}+"
_STAMPS = (
    rf"[A-Z][a-z]{{2}} (?P<full>{_ISO}) [A-Z+-][\w:]{{1,5}}|(?P<stamp>{_ISO}|{_SYSLOG})"
    r"|(?P<unix>\d{10}\.\d{6})|\[ {0,8}\d{1,9}\.\d{3,6}\]"
)
_TAGS = rf"\(?(?P<tag>{_NAME})\)?\[(?P<pid>\d{{1,9}})\]:|(?P<daemon>kernel|systemd|supervisord|php):"
_PREFIXES = {
    "quote": r" {0,8}(?:>|&gt;) ?|[-*•] (?=`)|`{1,3}",
    "grep and cat -n": r"(?P<file>[\w./-]{1,200}\.(?:log|txt|out))(?:\.\d{1,3})?[:-]"
    rf"(?:(?!{_DATE})\d{{1,9}}[:-])?(?: (?! ))?"
    r"| {0,8}\d{1,9}[:\t](?= {0,2}\[?\d{4}-)",
    "an editor's line number": rf" {{0,8}}\d{{1,6}}(?: {{1,4}}│)?(?:[:\t]| (?! *+\d\d?:))"
    rf"(?=[ \t]*+(?:{_CODE}|\[?{_DATE} {_CLOCK}[],]))",
    "Laravel": rf"{_INDENT}\[(?P<app>{_ISO})\] ?",
    "dmesg -T and PHP": rf"{_INDENT}\[(?P<bracketed>[A-Z][a-z]{{2}} {_SYSLOG} \d{{4}}"
    rf"|\d\d-[A-Z][a-z]{{2}}-\d{{4}} {_CLOCK})(?: [\w/]{{1,40}})?\] ",
    "a stamp, perhaps with a host and a tag": rf"{_INDENT}(?:{_STAMPS})[ \t]"
    rf"(?:std(?:out|err) [FP] |(?:(?P<host>[\w.-]{{1,80}}+) )?(?:{_TAGS}) )?",
    "a stamp with a digit that a screenshot did not show": rf"{_INDENT}\[?[\d?]{{1,4}}-[\d?]{{1,2}}-[\d?]{{1,2}} "
    r"[\d?]{1,2}:[\d?]{1,2}:[\d?,.]{1,12}+(?:\] ?| )",
    "a tag alone": rf"(?P<bare_tag>{_NAME})\[(?P<bare_pid>\d{{1,9}})\]: ",
    "any other word before a stamp": rf"[\w.:/@-]{{1,80}}+ "
    rf"(?=\[{_DATE} {_CLOCK}\]|{_DATE} {_CLOCK}(?:,\d{{3}} | \w++\\))",
}
_WHOLE_SECOND = regex(rf"{_DATE} +{_CLOCK}")
_NAMED_GROUP = regex(r"\(\?P<\w+>")
_DEEPEST_NESTING = 8
_ENVELOPES = ('{"log":', '{"__', '{ "__', '{"MESSAGE"', '{"_', '{"SYSLOG', '{"PRIORITY"')


class Prefix(NamedTuple):
    """What a process manager puts in front of a line."""

    expression: str
    """It may have the groups `origin`, `pid` and `stamp`. The stamp is on the manager's clock."""
    sample: str
    """The prefix alone."""


class Prefixes:
    def __init__(self, of_managers: Sequence[Prefix]) -> None:
        """The managers' prefixes are tried before the general ones."""
        self._of_managers = {f"manager{place}": re.compile(one.expression) for place, one in enumerate(of_managers)}
        # One expression finds any prefix in one pass. A group's name may stand in it only once.
        own = [f"(?P<{name}>{_NAMED_GROUP.sub('(?:', one.pattern)})" for name, one in self._of_managers.items()]
        self._any = re.compile("|".join([*own, *_PREFIXES.values()]))

    def peel(self, line: Line) -> None:
        """Sets the line's message, stamp and origin from its text."""
        message = self._peel(line, line.text)
        if message.startswith(_ENVELOPES):
            message = self._peel(line, _open_envelope(line, message))
        line.message = message.rstrip("`")

    def messages(self, texts: list[str]) -> list[str]:
        """Each text without its prefixes. Much quicker than `peel`, as it reads no stamp and opens no envelope."""
        return [match.string[match.end() :].rstrip("` \t") for match in map(self._all.match, texts) if match]

    @cached_property
    def _all(self) -> re.Pattern[str]:
        """All of a line's prefixes at once. Only long logs need it."""
        return re.compile(f"(?:{_NAMED_GROUP.sub('(?:', self._any.pattern)}){{0,{_DEEPEST_NESTING}}}")

    def _peel(self, line: Line, text: str) -> str:
        position = 0
        for _ in range(_DEEPEST_NESTING):
            if not (match := self._any.match(text, position)):
                break
            if (own := self._of_managers.get(match.lastgroup or "")) and (found := own.match(text, position)):
                _note_managers_prefix(line, found.groupdict())
            elif match.lastindex:
                _note_prefix(line, match)
            position = match.end()
        return text[position:].rstrip()


def _note_managers_prefix(line: Line, groups: dict[str, str | None]) -> None:
    if stamp := groups.get("stamp"):
        line.outer_at, line.at, line.app_clock = line.at, find_stamp(stamp), False
    line.origin = groups.get("origin") or line.origin
    if pid := groups.get("pid"):
        line.pid = int(pid)


def _note_prefix(line: Line, match: re.Match[str]) -> None:
    if stamp := match["app"] or match["stamp"] or match["full"] or match["bracketed"]:
        line.outer_at, line.at = line.at, find_stamp(stamp)
        # Process managers print fractions, zones or a tag. A bare whole second is a worker's.
        line.app_clock = bool(match["app"] or (match.lastgroup == "stamp" and _WHOLE_SECOND.fullmatch(stamp)))
    elif match["unix"]:
        line.at = from_unix(float(match["unix"]))
    if match["file"] and not re.search(r"laravel[\d-]*\.log|supervisord", match["file"]):
        line.origin = match["file"].rpartition("/")[2]
    if tag := match["tag"] or match["bare_tag"] or match["daemon"]:
        line.origin, line.host = tag, match["host"] or line.host
        line.pid = int(match["pid"] or match["bare_pid"] or 0) or None


def _open_envelope(line: Line, text: str) -> str:
    """The message inside Docker's json-file format or `journalctl -o json`."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if "log" not in fields and "MESSAGE" not in fields:
        return text
    micros = str(fields.get("__REALTIME_TIMESTAMP", ""))
    line.at = from_unix(int(micros) / 1e6) if re.fullmatch(r"\d{16}", micros) else find_stamp(str(fields.get("time")))
    return str(fields.get("log") or fields.get("MESSAGE") or "")
