"""The maintenance file, `storage/framework/down`, however a person looks for it."""

import re

from bot.classifier.events.queues import Paused
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import LS_ROW, is_prompt
from bot.classifier.text.line import Line

FORMAT = Format()

_LISTING_LINES = 12


@FORMAT.reads(
    rf"{LS_ROW}(?:\S{{0,200}}framework/)?down$|^ *+(?:File: )?\S{{0,200}}framework/down$"
    r"|^(?:cache/?\s++)?down(?:\s++(?:maintenance\.php|schedule-\w++|sessions/?|testing/?|views/?))*+$",
    "down",
    samples={
        "-rw-r--r-- 1 www-data www-data 176 Dec 31 06:59 storage/framework/down": Paused,
        "$ ls storage/framework\ncache  down  maintenance.php  sessions  views": Paused,
        "$ stat storage/framework/down\n  File: storage/framework/down": Paused,
    },
)
def listed_file(line: Line, match: Match) -> Events:
    above = list(line.preceding(_LISTING_LINES))
    command = next((other.message[:400] for other in above if is_prompt(other)), "")
    if match["mode"]:
        # runit and s6 have a file named `down` too.
        is_laravels = any("framework" in other.message for other in (line, *above))
    else:
        # A bare path may be a line of .gitignore, or of a question.
        is_laravels = bool(re.search(r"\b(?:ls|stat|find) .*(?:framework|down)", command))
    if is_laravels:
        yield Paused(line, None, True)


@FORMAT.reads(
    r"cat (?<!\wcat )\S{0,200}framework/down$",
    "framework/down",
    samples={'$ cat storage/framework/down\n{\n    "except": [],': Paused},
)
def printed_file(line: Line, match: Match) -> Events:
    if any(below.message.startswith("{") for below in line.following(1)):
        yield Paused(line, None, True)


@FORMAT.reads(
    r"framework/down['’]?: No such file",
    "framework/down",
    samples={"ls: cannot access 'storage/framework/down': No such file or directory": Paused},
)
def no_file(line: Line, match: Match) -> Events:
    # The cache driver keeps no file, so the application's own word stands.
    if line.notes.get("maintenance") != "yes":
        yield Paused(line, None, False)
