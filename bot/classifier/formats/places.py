"""The prompts and headings that tell whose output follows: which server's, environment's or program's."""

import re
from collections.abc import Mapping

from bot.classifier.events.places import DATABASE, LOCAL, STORE, Heading, Place, lasting_name
from bot.classifier.events.replies import NoOutput
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.shell import BARE_PROMPT
from bot.classifier.text.line import Line
from bot.lazy_regex import regex
from bot.values import parse_scope_name

FORMAT = Format()

LISTING, WHOLE = "listing", "whole"
"""The note that tells whether the command above a status row lists every process."""

_AFTER_A_PROMPT = "place at a prompt"
_NAME = r"([\w.-]{1,120}+)"
_HOST_AND_FOLDER = regex(r"@(?P<host>[\w.-]++)[: ] ?(?P<folder>[^\s\]$#%]*+)")
_RUNS_ELSEWHERE = regex(r"\b(?:ssh|pdsh|pssh|ansible|envoy) ")
_SSH_TARGET = regex(r"\bssh (?:-[ipFJlo] \S++ |-\w++ )*+(?:[\w.-]++@)?([\w.-]++) ")
_NEEDS_THE_APP = regex(r"artisan|framework/")
_IN_A_CONTAINER = regex(r"(?<!compose) exec ")
_OTHER_FOLDER = regex(r"\bcd ([^\s;&'\"]++)|(?<![^\s'\"])([^\s'\"]+)/(?:artisan\b|storage/)")
_RELEASE = regex(r"/(?:current|releases/[^/]++)/?$")
_ADDRESS = rf" (?:-h ?|--host[= ])(?!localhost|127\.){_NAME}"
_SERVER = regex(r"[A-Za-z][A-Za-z-]*+\d[\d-]*+(?:\.[\w.-]+)?(?<!\.log)|prod(?:uction)?|staging")
"""A name with a number is taken for a server's. For any other, see `history/hosts.py`."""
_USUAL_SERVERS = ("web", "app", "worker", "queue", "server", "prod", "staging")
_LOG_TOOLS = ("tail", "cat", "grep", "less", "journalctl", "logs", "status", "artisan")
_LOG_NAMED = regex(
    r"(?:supervisor(?:ctl|>) (?:-c \S++ )?tail|(?<= )logs)(?: (?:--tail|--since|-n|-c) \S++| -\S++)*+"
    r" (?:\S+[:/=])?([\w.@-]++)"
    r"|(?:journalctl .*?-f?u ?|systemctl status )([\w.@-]+?)(?:\.service)?(?= |$)"
    r"|(?<![^\s/])([\w.@-]+\.(?:log|out|err)(?:\.\d++)?)(?= |$)"
)


def reads_places(
    format_: Format,
    *tools: str,
    targets: Mapping[str, str] | None = None,
    defaults: Mapping[str, str] | None = None,
    is_remote: bool = False,
    lists_all: str | None = None,
) -> None:
    """Reads where these tools were run.

    `targets` has an expression for each kind of thing that the command can be pointed at, and `defaults` what is meant
    without it. `lists_all` matches the commands that list every pod or container of a program.
    """

    @format_.reads(
        rf"^(?P<prompt>{BARE_PROMPT}) {{1,2}}"
        rf"(?P<command>.{{0,200}}?(?<![\w.-])(?P<call>(?:{'|'.join(map(re.escape, tools))})(?: .{{0,400}}|$)))",
        *(f" {tool}" if tool.isalpha() else tool for tool in tools),
        shares_line=True,
        samples={f"forge@web1:~/shop$ {tool}": Place for tool in tools},
    )
    def place(line: Line, match: Match) -> Events:
        command, call = match["command"], re.split(r" -- |[|;&]", match["call"])[0]
        named = {kind: name[1] for kind, shape in (targets or {}).items() if (name := re.search(shape, call))}
        if lists_all:
            line.notes[LISTING] = WHOLE if re.fullmatch(lists_all, match["call"]) else "a part"
            line.notes.update({f"listed {kind}": named.get(kind, "") for kind in targets or {}})
        shown = tuple(sorted({**(defaults or {}), **named}.items()))
        found = Place(line, *_machine_and_folder(match["prompt"], command), shown, is_remote)
        if found or line.notes.get(_AFTER_A_PROMPT):
            line.notes[_AFTER_A_PROMPT] = "yes"
            yield found


def _machine_and_folder(prompt: str, command: str) -> tuple[str, str, str]:
    """The host, the alias and the folder."""
    shown = None if _RUNS_ELSEWHERE.search(command) else _HOST_AND_FOLDER.search(prompt)
    host, folder = shown.group("host", "folder") if shown else ("", "")
    if named := _OTHER_FOLDER.search(command):
        folder = named[1] or named[2]
    if _IN_A_CONTAINER.search(command) or not _NEEDS_THE_APP.search(command):
        folder = ""
    alias = _SSH_TARGET.search(command)
    return lasting_name(host), alias[1] if alias else "", _RELEASE.sub("", folder)


reads_places(FORMAT, "queue:monitor", "horizon:status", "tinker", "artisan down", "artisan up", "framework/down")
reads_places(FORMAT, "tail", "cat", "grep", "journalctl", "supervisord.log", "sqlite3", "df", "ls")
reads_places(FORMAT, "mysql", "mariadb", "psql", targets={STORE: _ADDRESS}, defaults={STORE: LOCAL})
reads_places(
    FORMAT,
    "redis-cli",
    "valkey-cli",
    targets={STORE: _ADDRESS, DATABASE: r" -n (\d{1,3})", "port": r" -p (\d{1,5})"},
    defaults={STORE: LOCAL, DATABASE: "0", "port": "6379"},
)


@FORMAT.reads(
    rf"^(?:mysql|MariaDB \S{{1,80}}?)> (?i:use) `?{_NAME}|^\w{{1,60}}=[#>] \\c(?:onnect)? {_NAME}",
    *("> use ", "> USE ", " \\c"),
    samples={"mysql> use shop_staging;": Place, "shop=> \\c shop_staging": Place},
)
def other_database(line: Line, match: Match) -> Events:
    yield Place(line, targets=((DATABASE, match[1] or match[2]),))


@FORMAT.reads(
    r"^=== queue-triage server: ([\w.@/-]{1,120}) ===$",
    "=== queue-triage server",
    samples={"=== queue-triage server: web1 ===": Place},
)
def of_a_look(line: Line, match: Match) -> Events:
    """The bot's own name for a server, which stays the same when the server's does not."""
    line.notes["server"] = match[1]
    yield Place(line, alias=match[1])


@FORMAT.reads(
    r"^place host=(\S{0,120}) env=(\S{0,60}) folder=(.{1,400})",
    "place host=",
    samples={"place host=web1 env=production folder=/var/www/shop/current": Place},
)
def of_the_collector(line: Line, match: Match) -> Events:
    # The collector prints its commands behind a bare `$`, and they do not end its place.
    line.notes.pop(_AFTER_A_PROMPT, None)
    targets = (("environment", parse_scope_name(match[2]) or match[2]),) if match[2] else ()
    # The pods of one Deployment replace each other, and those of another do not.
    host = re.sub(r"-[0-9a-f]{8,10}-\w{5}$", "", match[1])
    yield Place(line, lasting_name(host), line.notes.get("server", ""), _RELEASE.sub("", match[3]), targets)


@FORMAT.reads(rf"^\[[\w.-]{{1,60}}@{_NAME}\]: ", "]: ", shares_line=True, samples={"[forge@web1]:  Killed": Place})
def envoy_prefix(line: Line, match: Match) -> Events:
    yield Place(line, alias=match[1])


@FORMAT.reads(
    rf"^{_NAME} \| (?:CHANGED|FAILED|SUCCESS) \| rc=-?\d{{1,3}} >>$",
    "| rc=",
    samples={"web1 | CHANGED | rc=0 >>": Place},
)
def ansible_heading(line: Line, match: Match) -> Events:
    yield Place(line, alias=match[1])


@FORMAT.reads(
    r"^(?:==> (?:\S{0,400}/)?([^\s/]{1,200}) <==|--- \S{0,400}/([^\s/]{1,200})|=== (?:step: .*|end of collector.*))$",
    *("\n==> ", "\n--- ", "\n=== "),
    shares_line=True,
    samples={"==> storage/logs/billing.log <==": Heading, "--- /var/log/billing.log": Heading},
)
def log_heading(line: Line, match: Match) -> Events:
    """As `tail` prints it above each of several files, and the collector."""
    yield Heading(line, _log_name(match[1] or match[2] or ""))


@FORMAT.reads(
    rf"^(?:{BARE_PROMPT} {{1,2}}|(?=supervisor> ))(?=.{{0,200}}?\b(?:{'|'.join(_LOG_TOOLS)})\b)(.{{1,400}})",
    *(f" {tool}" for tool in _LOG_TOOLS),
    shares_line=True,
    samples=dict.fromkeys(["$ docker logs --tail 50 shop-queue-1", "$ sudo journalctl -u billing"], Heading),
)
def log_command(line: Line, match: Match) -> Events:
    named = _LOG_NAMED.search(match[1])
    is_of_several = match[1].count(".log") > 1 or match[1].count(" -u") > 1
    name = next(filter(None, named.groups())) if named and not is_of_several else ""
    yield Heading(line, _log_name(name))


def _log_name(name: str) -> str:
    """Every program of an app writes to Laravel's own log."""
    return "" if re.match(r"laravel[\d-]*\.log", name) else name


@FORMAT.reads(
    rf"^(?:[=#*>-]{{1,8}}+ ?{_NAME} ?[:=#*<-]{{0,8}}|{_NAME}:)$",
    *("\n==", "\n#", "\n--", "\n**", *(f"\n{word}" for word in _USUAL_SERVERS)),
    samples={"== web1 ==\nKilled": Place, "staging:\nKilled": Place, "== billing ==\nKilled": Heading},
)
def typed_heading(line: Line, match: Match) -> Events:
    """A name alone is a heading only between marks, or with one mark and output under it."""
    name, is_framed = (match[1] or match[2]).strip("-"), match[1] and match[0][-1] in "=#*<-"
    if line.at is None and (is_framed or any(line.following(1))):
        if match[1]:
            yield Heading(line, name, is_typed=True)
        if _SERVER.fullmatch(name):
            yield Place(line, alias=name)


@FORMAT.reads(
    r"ssh: connect to host \S{1,200} port \d",
    "ssh: connect to host",
    samples={"ssh: connect to host web1 port 22: Connection timed out": NoOutput},
)
def unreachable_server(line: Line, match: Match) -> Events:
    """The person's own ssh has failed. In a log, it may be a job's."""
    if line.at is None:
        yield NoOutput(line, server_is_unreachable=True)
