"""Plain shell on the server: `df`, the owner of Laravel's log, and `date`."""

import re

from bot.classifier.events.queues import Clock, DiskUse, LogFile
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.terminal import LS_ROW
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp, from_unix
from bot.lazy_regex import regex

FORMAT = Format()

_NOT_FOR_THE_APP = regex(r"/(?:snap|var/lib/snapd|boot|dev|proc|sys|run|media|rom|cdrom|System)(?:/|$)")
_READ_ONLY_DEVICE = regex(r"/dev/sr|squashfs|composefs|efivarfs")
_DF_ROWS = 60
_UNITS = {"": 1, "K": 1, "M": 2**10, "G": 2**20, "T": 2**30, "P": 2**40}
_ROOM_ENOUGH = 100 * 2**10
"""In KiB or inodes. `df` rounds up, so a large disk shows 100% with gigabytes to spare."""


@FORMAT.reads(
    rf"{LS_ROW}(?:\S{{0,200}}/)?(?P<name>laravel(?:-[\d-]{{10}})?\.log)$",
    "laravel",
    samples={"-rw-r--r-- 1 root root    183 Dec 31 06:59 laravel.log": LogFile},
)
def log_file(line: Line, match: Match) -> Events:
    group_writes = match["mode"][5] == "w" and match["group"] != "root"
    others_write = match["mode"][8] == "w" or bool(match["acl"])
    yield LogFile(line, match["name"], match["owner"], only_owner_writes=not group_writes and not others_write)


@FORMAT.reads(
    r"^ *+(?P<device>\S{1,200}+)?(?: ++[a-z]\S{1,20}+)? ++[\d.,]{1,20}+[KMGTP]?i? ++[\d.,]{1,20}+[KMGTP]?i? ++"
    r"(?P<free>-?\d{1,20}+(?:[.,]\d)?)(?P<unit>[KMGTP]?)i? ++(?P<used>\d{1,3})% ++(?P<mount>/.{0,200})$",
    "% /",
    "%  ",
    samples={"Filesystem 1024-blocks Used Available Capacity Mounted on\ntmpfs 409600 409600 0 100% /var": DiskUse},
)
def disk(line: Line, match: Match) -> Events:
    if _NOT_FOR_THE_APP.match(match["mount"]) or _READ_ONLY_DEVICE.search(line.message):
        return
    heading = next((above.message for above in line.preceding(_DF_ROWS) if "Filesystem" in above.message), "")
    free = float(match["free"].replace(",", ".")) * _UNITS[match["unit"]]
    is_full = int(match["used"]) >= 100 and free < _ROOM_ENOUGH
    yield DiskUse(line, match["mount"], "Inodes" in heading, is_full)


@FORMAT.reads(
    r"^ *+(?:[+-]\d{4}|\d{4}-\d\d-\d\d[ T][\d:]{8}(?:Z|[+-]\d\d:?\d\d)?|[A-Z][a-z]{2} [\w ]{6} [\d:]{8} UTC \d{4})$",
    "\n20",
    "\n+0",
    "\n+1",
    "\n-0",
    "\n-1",
    " UTC 20",
    samples={
        '$ date -u "+%F %T"\n2026-12-31 07:05:53': Clock,
        "2026-12-31 08:08:06 +0100": Clock,
        "Thu Dec 31 08:52:32 UTC 2026": Clock,
    },
)
def clock(line: Line, match: Match) -> Events:
    command = next((above.message[:400] for above in line.preceding(1) if re.search(r"\bdate\b", above.message)), "")
    zone = re.search(r"(?:(?<=:\d\d)|^) *([+-])(\d\d):?(\d\d)$", line.message)
    is_utc = line.message.endswith("Z") or " UTC " in line.message or re.search(r"date (?:-u|--utc)", command)
    wall = find_stamp(line.text[-60:])
    if wall is None or not (command or zone or is_utc):
        return
    offset = int(f"{zone[1]}1") * (int(zone[2]) * 3600 + int(zone[3]) * 60) if zone else 0
    # A whole second would pass for a stamp of the application's.
    yield Clock(line.stamped(line.at), wall - from_unix(offset) if zone or is_utc else None, wall)
