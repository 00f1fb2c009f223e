"""Process lists: `ps` with any columns, BusyBox's `ps`, `pgrep -af` and `top -c`; and a process's working folder.

`ps` manages nothing. It stands among the managers because its rows are a status of the workers.
"""

import re

from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.processes import CurrentRelease, ListedProcess, ProcessSearch, WorkingFolder
from bot.classifier.formats.commands import artisan_process
from bot.classifier.formats.pattern import Events, Format, Match, number
from bot.classifier.formats.shell import BARE_PROMPT, PROMPT
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import DAY
from bot.lazy_regex import regex

_OUR_SEARCH = "ps -eww -o pid,ppid,user,stat,etime,args | grep -E '[P]ID|[q]ueue:|[h]orizon'"
_OUR_COLUMNS = ["PID", "PPID", "USER", "STAT", "ELAPSED"]


def commands(target: Target | None) -> Commands:
    thaw = f"sudo kill -CONT {' '.join(map(str, target.pids))}" if target and target.pids else None
    return Commands(status=_OUR_SEARCH, definition=_OUR_SEARCH, start=thaw)


MANAGER = Manager("ps", commands, only_lists=True)
FORMAT = Format()

_ROW = regex(
    r" *+(?:(?P<user>[\w.+-]{1,40}+) ++)??(?P<pid>\d{1,9}) ++(?P<columns>(?:[\w.:+<?/-]{1,40}+ ++){0,12}?)"
    r"(?:[|\\_ ]{2,40}+)?"
    r"(?P<command>(?:\S{0,80}php[\d.]{0,6}|\S{0,20}sh -c|\S{0,20}grep|sudo|\{php\}) "
    r".{0,400}?(?:queue|horizon|artisan).*)"
)
_HEADER = regex(r" *+((?:[A-Z%][A-Z+%]{0,9} ++){0,3}?PID ++(?:[A-Z%][A-Z+%]{0,9} ++){0,14}?)(?:COMMAND|CMD|ARGS)$")
_LAST_COLUMNS = ("COMMAND", "CMD", "ARGS")
_FROZEN = regex(r"[Tt][<NLsl+]{0,4}")
_TALK = regex(r"[A-Za-z][A-Za-z ,.'?!]{0,400}")
_LONGEST_LIST = 2000


@FORMAT.reads(
    _HEADER.pattern,
    *_LAST_COLUMNS,
    only_if=lambda message: message.endswith(_LAST_COLUMNS),
    samples={"PID PPID STAT COMMAND\n41 1 T php artisan queue:work": ListedProcess},
)
def table(line: Line, match: Match) -> Events:
    """With a header, any choice of columns can be read, and so can the rows of the managers themselves."""
    names = match[1].split()
    if names == _OUR_COLUMNS and _is_whole_output_of_our_search(line):
        yield ProcessSearch(line, _search_terms(_OUR_SEARCH), is_command=True)
    for below in line.following(_LONGEST_LIST):
        cells = _cells(names, below.message)
        if not cells and not below.continues:
            break
        if cells and (listed := _listed(below, cells)):
            below.taken = True
            yield listed


def _is_whole_output_of_our_search(header: Line) -> bool:
    """People paste the output without the command. With no worker left, that is the header, and at most a master."""
    above = next(header.preceding(1), None)
    if above and ("ps " in above.message or "collector step" in header.notes):
        return False
    for below in header.following(_LONGEST_LIST):
        if re.fullmatch(BARE_PROMPT, below.message):
            break
        is_our_row = _cells(_OUR_COLUMNS, below.message) and re.search("queue:|horizon", below.message)
        if not is_our_row and not _TALK.fullmatch(below.message):
            return False
    return True


def _cells(names: list[str], row: str) -> dict[str, str] | None:
    # `ps -o lstart` prints five words in one column.
    values = re.sub(r"\w{3} \w{3} +\d\d? [\d:]{8} \d{4}", "-", row, count=1).split(maxsplit=len(names))
    if len(values) <= len(names):
        return None
    cells = dict(zip([*names, "COMMAND"], values, strict=True))
    cells["COMMAND"] = cells["COMMAND"].lstrip("|\\_ ")
    return cells if re.fullmatch(r"[0-9]{1,9}", cells["PID"]) else None


def _listed(line: Line, cells: dict[str, str]) -> ListedProcess | ProcessSearch | None:
    text, state = cells["COMMAND"], cells.get("STAT") or cells.get("S") or ""
    if re.match(r"\S*grep ", text) or "| grep " in text:
        return ProcessSearch(line, terms) if (terms := _search_terms(text)) else None
    return ListedProcess(
        line,
        int(cells["PID"]),
        text,
        artisan_process(line, text),
        parent=number(cells["PPID"]) if re.fullmatch(r"[0-9]{1,9}", cells.get("PPID", "")) else None,
        user=cells.get("USER") or cells.get("UID"),
        age=_age(cells.get("ELAPSED", "")),
        is_frozen=bool(_FROZEN.fullmatch(state)),
    )


def _age(elapsed: str) -> int | None:
    """From `[[days-]hours:]minutes:seconds`."""
    found = re.fullmatch(r"(?:(?:(\d{1,5})-)?(\d\d):)?(\d\d):(\d\d)", elapsed)
    if not found:
        return None
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return days * DAY + hours * 3600 + minutes * 60 + seconds


@FORMAT.reads(
    f"^{_ROW.pattern}",
    "queue",
    "horizon",
    "artisan",
    samples={"www-data 41 0.1 1.2 91000 42000 ? S 10:00 0:01 php artisan queue:work": ListedProcess},
)
def row_without_header(line: Line, match: Match) -> Events:
    if line.commented or not _is_a_listing(line, match):
        return
    columns = match["columns"].split()
    cells = {"PID": match["pid"], "COMMAND": match["command"], "USER": match["user"] or ""}
    cells["STAT"] = next(filter(_FROZEN.fullmatch, columns), "")
    # Only `ps -ef` and `-o pid,ppid,user` have a whole number just there.
    if re.match(r"\d+ +(?:\d+ +\S+ +(?:\?|pts|tty)|[a-z_][\w.+-]* +[DRSTZI]\S* )", match["columns"]):
        cells["PPID"] = columns[0]
    if listed := _listed(line, cells):
        yield listed


def _is_a_listing(line: Line, match: Match) -> bool:
    """Shell history and an editor put a number before a command too."""
    if match["columns"]:
        return bool(re.search(r"\d:\d\d", match["columns"])) and not re.search(r"\d{4}-\d\d-", match["columns"])
    return any("pgrep" in above.message for above in line.preceding(50))


@FORMAT.reads(
    rf"{PROMPT}(?:sudo )?((?:ps (?:-[eA]|-?\w{{0,4}}a\w{{0,3}}x)|pgrep -\w{{0,3}}f).{{0,400}})",
    "ps ",
    "pgrep ",
    samples={"$ pgrep -af queue:work\n$": ProcessSearch},
)
def search(line: Line, match: Match) -> Events:
    """The command proves that a process is absent only if its output is shown to the end."""
    below = [other.message for other in line.following(3)]
    has_header = bool(below and _HEADER.match(below[0]))
    if "grep" in match[1]:
        has_ended = has_header or bool(below and re.match(rf"{BARE_PROMPT}(?: |$)", below[0]))
        if has_ended and (terms := _search_terms(match[1])) and not re.search(r"\| *(?:head|tail|wc)", match[1]):
            yield ProcessSearch(line, terms, is_command=True)
    elif has_header and "|" not in match[1] and not any(re.match(r" *(?:root +)?1 ", row) for row in below[1:2]):
        # A whole list begins with process 1, and is seldom pasted whole. This one has been cut down to the workers.
        yield ProcessSearch(line, ("",), is_command=True)


def _search_terms(command: str) -> tuple[str, ...]:
    """The alternatives that the command's first grep looks for."""
    found = re.search(r"""grep (?:-(?!v)\S+ )*+(?!-)(?:'([^']+)'|"([^"]+)"|(.+?)(?= \||$))""", command)
    pattern = next(filter(None, found.groups())) if found else ""
    plain = re.sub(r"[\[\]\\]|\.\*.*?(?=\||$)", "", pattern)
    return tuple(term.strip("( )") for term in plain.split("|") if term.strip("( )"))


@FORMAT.reads(
    r"/proc/(\d{1,9})/cwd'?(?: -> '?(/.{0,400}))?$",
    "/cwd",
    samples={"$ readlink /proc/41/cwd\n/srv/app/releases/41 (deleted)": WorkingFolder},
)
def working_folder(line: Line, match: Match) -> Events:
    for shown, folder in _link_target(line, match[2]):
        yield WorkingFolder(shown, int(match[1]), folder.removesuffix(" (deleted)"), folder.endswith(" (deleted)"))


@FORMAT.reads(
    r"(?:[ /]current -> (\S{1,400})|readlink (?:-\w )?(?:\S{0,400}/)?current/?)$",
    "current",
    samples={"/srv/app/current -> releases/42": CurrentRelease},
)
def current_release(line: Line, match: Match) -> Events:
    for shown, folder in _link_target(line, match[1]):
        yield CurrentRelease(shown, folder.rstrip("/"))


def _link_target(line: Line, beside: str | None) -> list[tuple[Line, str]]:
    """`ls -l` prints where a link points beside it, and `readlink` on the next line."""
    if beside:
        return [(line, beside.rstrip("'"))]
    below = line.following(1) if "readlink" in line.message else ()
    return [(one, one.message) for one in below if re.fullmatch(r"[\w.]*/\S{1,400}(?: \(deleted\))?", one.message)]
