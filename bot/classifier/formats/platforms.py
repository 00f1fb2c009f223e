"""Paths and lines that show a platform on which the usual commands cannot be run, and a container's memory limit."""

import re

from bot.classifier.events.configuration import Setting
from bot.classifier.events.event import Event
from bot.classifier.formats.entries import HEAD
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format(shares_lines=True)

LAMBDA, WINDOWS, SHARED_HOST = "lambda", "windows", "shared_host"
_PLATFORM = regex(
    rf"(?P<{LAMBDA}>/var/task/|(?:START|END|REPORT) RequestId: |Task timed out after \d)"
    rf"|(?P<{WINDOWS}>(?<![\w\\])[C-H]:\\{{1,2}}\w|\bvendor\\{{1,2}}laravel\\)"
    rf"|(?P<{SHARED_HOST}>/home\d?/[\w.-]{{1,40}}/(?:domains/[\w.-]{{1,80}}/)?public_html/|/opt/(?:cpanel|alt)/"
    r"|/usr/local/bin/ea-php|jailshell)"
)
"""The name of the group that matches is the platform."""


@FORMAT.reads(
    _PLATFORM.pattern,
    *("/var/task/", " RequestId: ", "Task timed out", ":\\", "vendor\\"),
    *("/public_html/", "/opt/cpanel/", "/opt/alt/", "/ea-php", "jailshell"),
    samples={
        "START RequestId: 7c1d02aa-51f0-4f7e-9a41-0d2b6e3f8c55 Version: $LATEST": Setting,
        "PS C:\\laragon\\www\\shop> php artisan queue:work": Setting,
        "/opt/cpanel/ea-php82/root/usr/bin/php artisan schedule:run": Setting,
    },
)
def platform(line: Line, match: Match) -> Events:
    """Not for entries of laravel.log, or each would be stored. `platform_in` takes the errors among those."""
    yield Setting(line, "platform", match.lastgroup or "")


def platform_in(events: list[Event]) -> str | None:
    found = (_PLATFORM.search(event.line.text[:HEAD]) for event in reversed(events))
    return next((one.lastgroup for one in found if one), None)


@FORMAT.reads(r"^\s++[Ll]imits:$", "imits:", samples={"  Limits:\n    cpu:     1\n    memory:  256Mi": Setting})
def container_memory(line: Line, match: Match) -> Events:
    """In megabytes, as `--memory` counts them."""
    for below in line.following(3):
        if found := re.fullmatch(r"""\s*memory:\s+["']?(\d{1,6}(?:\.\d{1,3})?)([MG])(i?)["']?""", below.message):
            size = float(found[1]) * (1024 if found[3] else 1000) ** (2 if found[2] == "M" else 3)
            yield Setting(below, "container_memory", str(int(size / 2**20)), line.notes.get("container"))
        if found or below.message.endswith(":"):
            return
