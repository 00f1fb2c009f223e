"""Reads `JOB_TIMEOUT=120` and its kin, as people type them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from bot.classifier import holds_evidence
from bot.filing.claims import claims_dead_pool
from bot.filing.clauses import is_log_line, is_supposed
from bot.filing.orders import reports_trouble
from bot.filing.owners import DECORATION, owner_after_key, owner_in_sentence
from bot.filing.scope_words import spoken_environment, take_typed_scope
from bot.filing.statement import Statement
from bot.lazy_regex import regex
from bot.values import NONE, Owner, parse_last_exit, parse_seconds

LINE_NAMES = {
    "owner": "QUEUE_WORK_OWNER",
    "job_timeout": "JOB_TIMEOUT",
    "worker_timeout": "WORKER_TIMEOUT",
    "last_exit": "SUPERVISOR_LAST_EXIT",
    "retry_after": "retry_after",
}

_KEY = regex(
    r"(?<![\w$'\"/-])(?:(?P<owner>queue[ _]work(?:er)?[ _]owner|^owner|(?<=[,;.(] )owner(?=[*`]? ?[=:])"
    r"|owner(?=[*`]? ?[=:][*` ]*<?@))"
    r"|(?P<job_timeout>job(?:'?s)?(?: own)?[ _]time ?out|timeout (?:on|of|for) the job)"
    r"|(?P<worker_timeout>worker(?:'?s'?)?[ _]time ?out|timeout (?:on|of|for) the workers?)"
    r"|(?P<last_exit>(?:supervisor[ _])?last[ _]exit)|(?P<retry_after>retry[ _]after)|(?P<program>^program))[*`]?"
    r"(?: {0,3}[=:](?!>)| (?:is|was)(?: set (?:to|at))? |(?<! after)(?<!exit)(?<!owner)(?<!program) (?=\d|none))",
    re.IGNORECASE,
)
# The same values in a sentence: "the job has a 2 minute timeout", "the job has no timeout".
_HAS_TIMEOUT = regex(
    r"\b(?:the|this|that|our) (job|worker)s? (?:has|have|sets?) (?:an? (\w+(?:[ -]\w+)?)|no(?: own)?) timeout"
    r"(?= ?(?:$|[,;.]|and ))",
    re.IGNORECASE,
)
# What may follow a value. Anything else may change its meaning, as in "60 * 5" or "3 times today".
_ASIDE = regex(
    r"$|[(#–—]|- |(?:from|in|on|as|i|and|but|the|by|for|according|thanks|btw|so|which|now|here|there|because|though|"
    r"too|if|afaik|iirc|fyi|with|since|while)\b",
    re.IGNORECASE,
)
_LONGEST_VALUE = 200


def read_message(text: str, author: Owner | None = None) -> tuple[Statement, str]:
    """What a message states, and the rest of it, line for line. A typed value must not pass for evidence."""
    if not text:
        return Statement(), ""
    scope, lines = take_typed_scope(text.split("\n"))
    values: dict[str, Any] = dict(scope)
    rejected: list[str] = []
    rest = []
    for line in lines:
        if not is_log_line(line) and (sentence := owner_in_sentence(line, author)):
            line = line[: sentence.start] + line[sentence.end :]
            if sentence.owner:
                values["owner"] = sentence.owner
            else:
                rejected.append("owner")
        read = _read_line(line, author)
        values |= read.values
        rejected += read.rejected
        rest.append(read.rest)
    said = Statement(**values, rejected=tuple(rejected))
    said = replace(
        said,
        claims_dead_pool=claims_dead_pool(text),
        reports_trouble=reports_trouble(text) or None,
        spoken_environment=spoken_environment("\n".join(lines)),
    )
    return said, "\n".join(rest)


def read_file_lines(text: str) -> Statement:
    """The lines in their exact form, as in a snippet of the four lines or of `probe`'s output."""
    # The look-behind follows the name so that the search can skip ahead through a large log.
    lines = [line for name in LINE_NAMES.values() for line in re.findall(rf"{name}=(?<![^\n]{name}=).*", text)[-1:]]
    said = read_message("\n".join(lines))[0]
    return Statement(**{name: getattr(said, name) for name in LINE_NAMES})


@dataclass
class _ReadLine:
    rest: str
    values: dict[str, object] = field(default_factory=dict)
    rejected: list[str] = field(default_factory=list)


def _read_line(line: str, author: Owner | None) -> _ReadLine:
    keys = list(_KEY.finditer(line))
    before_keys = line[: keys[0].start()] if keys else line
    if is_log_line(before_keys):
        return _ReadLine(line)
    read = _ReadLine(before_keys, _timeouts_in_sentence(line))
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        name, typed = str(key.lastgroup), line[key.end() : following.start() if following else None]
        is_formal = "_" in key[0] or key[0].lower().startswith("queue")
        is_sentence = not key[0].endswith(("=", ":"))
        value = _parse(name, typed[:_LONGEST_VALUE].strip(DECORATION), author, is_formal)
        if is_sentence and (_is_supposed(key) or name in {"owner", "program"}):
            value = None
        if value is not None:
            read.values[name] = value
        elif name in LINE_NAMES and not is_sentence and (is_formal or " " not in typed.strip()):
            read.rejected.append(name)
        else:
            read.rest += key[0] + typed
            continue
        read.rest += _evidence_in(typed, name)
    return read


def _timeouts_in_sentence(line: str) -> dict[str, object]:
    values: dict[str, object] = {}
    for found in _HAS_TIMEOUT.finditer(line):
        seconds = parse_seconds((found[2] or NONE).replace("-", " "))
        if seconds is not None and not _is_supposed(found):
            values[f"{found[1].lower()}_timeout"] = seconds
    return values


def _is_supposed(found: re.Match[str]) -> bool:
    return is_supposed(found.string[: found.start()])


def _parse(name: str, typed: str, author: Owner | None, is_formal: bool) -> object:
    if name == "owner":
        return owner_after_key(typed, author, is_formal)
    if name == "program":
        return typed if re.fullmatch(r"[\w.:@-]{1,80}", typed) else None
    return _leading_value(parse_last_exit if name == "last_exit" else parse_seconds, typed)


def _leading_value(parse: Callable[[str], object], typed: str) -> object:
    """People go on after the value: "60s (from the conf)"."""
    words = typed.split()
    for length in range(len(words), 0, -1):
        start, tail = " ".join(words[:length]), " ".join(words[length:])
        if (value := parse(start.strip(DECORATION))) is not None:
            is_complete = start[-1] in ",;." or _ASIDE.match(tail) or claims_dead_pool(tail) or holds_evidence(tail)
            # After a unit, no word can change what the number means.
            has_unit = isinstance(value, int) and start[-1].isalpha() and re.match(r"(?!or |to )[a-z]", tail)
            return value if is_complete or has_unit else None
    return None


def _evidence_in(typed: str, name: str) -> str:
    """A log line that was pasted as a last exit, or straight after another value."""
    tail = typed.strip() if name == "last_exit" else typed.strip().partition(" ")[2]
    return tail if " " in tail and holds_evidence(tail) else ""
