"""Worker commands wherever they stand: at a prompt, in a Procfile, a crontab, a YAML list or a JSON array."""

import re
from dataclasses import replace

from bot.classifier.events.configuration import Command
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format()

_KIND = r"(?<![\w:/.-])(queue:work|queue:listen|horizon:work|horizon:supervisor|horizon)(?![\w:/.-])"
_LONGEST = 2000
_TERMINAL_WIDTHS = (79, 80)
_NARROWEST_TERMINAL = 60
_RUNNERS = ("php", "sudo", "exec", "nohup", "time", "sail", "CMD", "root", "forge")
_CONNECTIONS = ("redis", "database", "sqs", "beanstalkd", "rabbitmq", "sync")
_LIST_ITEM = regex(r"""\s*+(?:- )?["']?(?:-[^\s"']{1,200}|[\w,]{1,60})["']?,?$|\s*+--\w""")
_WRAPPED_OPTIONS = regex(r"\S*+(?: ++[\w,]++)?(?: ++-\S++)*+$")
_END_OF_COMMAND = regex(r"""\s(?:[;#|]|&&|\d?>)|[;`\]]|["']\)|\s\(\d+\)$""")


def command_on(line: Line, program: str | None, start: int = 0) -> Command:
    """The command that starts at this place in the line, with the options that run on into the next lines."""
    text = line.message[start : start + _LONGEST]
    is_list_item = re.fullmatch(r"""\s*(?:- )?["']?[\w:]+["']?,?""", text)
    if rest := _wrapped_rest(line):
        return parse_command(line, program, text + rest)
    for below in line.following(30):
        runs_on = text.endswith("\\") or re.match(r"\s+--\w", below.message)
        if not runs_on and not (is_list_item and _LIST_ITEM.match(below.message)):
            break
        text = text.removesuffix("\\") + " " + below.message[:_LONGEST].strip().removeprefix("- ")
    return parse_command(line, program, text)


def _wrapped_rest(line: Line) -> str:
    """The next line, if it reads as the rest of a command that a terminal has cut."""
    rest = line.rejoined[0][len(line.message) :][:_LONGEST] if line.rejoined else ""
    if line.message.endswith("\\") or not _WRAPPED_OPTIONS.match(rest):
        return ""
    if rest.startswith("--") or (line.message.endswith(("artisan", ":work")) and " --" in rest):
        return " " + rest
    last_word = line.message.rpartition(" ")[2]
    cuts_a_name = last_word.startswith("-") and "=" not in last_word and "=" in rest
    cuts_a_number = len(line.text) >= _NARROWEST_TERMINAL and re.search(r"[=\d]$", last_word) and rest.isdecimal()
    return rest if " -" in rest or rest.startswith("-") or cuts_a_name or cuts_a_number else ""


def parse_command(line: Line, program: str | None, text: str) -> Command:
    text = text[:_LONGEST].strip()
    found = re.search(_KIND, text)
    if not found or (found[1] == "horizon" and "artisan" not in text[: found.start()]):
        return Command(line, program, text)
    arguments = _END_OF_COMMAND.split(text[found.end() :], maxsplit=1)[0]
    whole = not arguments.rstrip("\"'").endswith((">", "…", "...", "+"))
    words = re.sub(r"""(?<==)["']|["'],?|,(?= )""", "", arguments).split()
    if not whole:
        words = words[:-1]
    options, plain = _split_options(words)
    if limit := re.search(r"memory_limit=(\S{1,12})", text):
        options["memory_limit"] = limit[1].strip("\"'")
    # More than one bare word, or a shell variable, means that the rest is prose or is filled in elsewhere.
    whole = whole and len(plain) <= 1 and not any(word.startswith(("$", "%", "{")) for word in plain)
    connection = plain[-1] if plain and (whole or found[1] == "horizon:supervisor") else None
    return Command(line, program, text, found[1], connection, tuple(options.items()), whole)


def _split_options(words: list[str]) -> tuple[dict[str, str], list[str]]:
    options: dict[str, str] = {}
    plain: list[str] = []
    awaiting = None
    for word in words:
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            options[name] = value.rstrip(".,)")
            takes_value = name in ("timeout", "sleep", "memory", "tries", "queue", "max-time", "max-jobs", "backoff")
            awaiting = name if takes_value and not equals else None
        elif awaiting:
            options[awaiting], awaiting = word, None
        else:
            plain.append(word)
    return options, plain


@FORMAT.reads(_KIND, "queue:work", "queue:listen", "horizon", is_code=True, samples={"$ php artisan horizon": Command})
def worker_command(line: Line, match: Match) -> Events:
    before, after = match.string[max(0, match.start() - 300) : match.start()], match.string[match.end() :][:80]
    if re.search(r"\b(?:e?grep|pgrep|pkill|The process)\b", before) or after.lstrip().startswith("[--"):
        return
    listed = not before.strip(" \t-\"'") and any("artisan" in above.message for above in line.preceding(3))
    has_options = match[1] != "horizon" and re.match(r"""["', ]+(?:\w+["', ]+)?--\w""", after)
    if listed or has_options or re.search(r"""artisan["', ]+$""", before):
        program = line.notes.get("container") if listed else None
        command = command_on(line, program, max(0, match.start() - 300))
        if command.kind and (command.options or listed or not _is_talk(before, after)):
            yield command


def _is_talk(before: str, after: str) -> bool:
    """In "our php artisan queue:work died", the lack of `--timeout` shows nothing."""
    word_before = re.search(r"(?:^| )([A-Za-z]+) `?(?:\S*php\S* )?\S*artisan $", before)
    word_after = re.match(r"`? ([A-Za-z]+)", after)
    return bool(
        (word_before and word_before[1] not in _RUNNERS) or (word_after and not word_after[1].startswith(_CONNECTIONS))
    )


def artisan_process(line: Line, text: str) -> Command | None:
    """The command of a listed process, if that is PHP running artisan."""
    if not re.match(r"\S*php.*(?:queue|horizon|artisan)", text[:_LONGEST]):
        return None
    command = parse_command(line, None, text)
    # A terminal cuts these rows at its edge without a mark.
    return replace(command, whole=command.whole and len(line.text.rstrip()) not in _TERMINAL_WIDTHS)
