"""The app and environment that a person names: in typed lines such as `env: staging`, or in plain words."""

import re
from collections.abc import Collection
from itertools import takewhile

from bot.filing.clauses import clauses, is_log_line
from bot.filing.scope import Scope
from bot.lazy_regex import regex
from bot.values import parse_scope_name

_ENVIRONMENT = r"production|prod|prd|staging|stg|uat|pre-?prod"
_ALSO_A_PLAIN_WORD = r"stage|live|dev|development|qa|test|testing|local|sandbox|demo"

_TYPED = regex(
    r"(?:^(?:[•*-] )?|(?<=[ (]))[*`]?(?:(?P<app>app(?:lication)?)|env(?:ironment)?)[*`]?"
    rf"(?::\*? | ?= ?|:(?=(?:{_ENVIRONMENT})\b))[`*]?"
    r"(?P<name>(?-i:[A-Z]\w+(?: [A-Z]\w+){1,2}$)|\w[\w./-]*?)[`*]?(?:[,;.)]? *$|[,;.)] | (?=[\w*`]+[:=]))",
    re.IGNORECASE,
)
_NOUN_PHRASE = regex(r"\b(?:the|our|my|your|this|that|an?|of|web|laravel) $|(?:-\w+|Labels:|Selector:) +$", re.I)
_LOOK_BEHIND = 20
_PROGRAM_STATES = frozenset({"started", "stopped", "error", "running"})
_NEIGHBOURS = 3
_SETTING = regex(r"(?P<indent> *)(?:- )?(?P<key>[\w./-]+) ?(?P<sign>:(?= |$)|=) ?(?:\S*|[\"'].*)")
_TYPED_KEY = regex(r"app(lication)?|env(ironment)?|program|retry_after|.*(owner|timeout|last_exit)", re.I)

_PLACE = r"(?:env|environment|servers?|box|site|cluster)"
_SPOKEN = regex(
    rf"(?:\b(?:on|in|from|for) (?:the |our )?|^\W*)({_ENVIRONMENT})(?![\w-]|\.\w|[@/]| ?=)"
    rf"|\b({_ENVIRONMENT}) (?:{_PLACE}|workers?|queues?|horizon|pool|outage|is|are)\b"
    rf"|\bon ({_ALSO_A_PLAIN_WORD})(?=$| (?:is|are|ha[sv]e?|since|after|and|again|right|now|this|today|too|only)\b)"
    rf"|\b({_ALSO_A_PLAIN_WORD}) {_PLACE}\b"
)
# An environment that is named for contrast, or as a plan, is not where the trouble is.
_ELSEWHERE = regex(
    r"(?<!not )\b(?:fine|ok|okay|healthy|unaffected|works|worked|reproduce|repro|try|tried|tested|will(?! not)|if)\b"
    rf"|\b(?:not|like|unlike|as|than|never) (?:(?:happen\w* )?(?:on|in) )?(?:{_ENVIRONMENT}|{_ALSO_A_PLAIN_WORD})\b"
    r"|\bnot affected"
)


def take_typed_scope(lines: list[str]) -> tuple[dict[str, str], list[str]]:
    """`app` and `environment` where they were typed, and the lines without them."""
    scope = {}
    rest = []
    for number, line in enumerate(lines):
        typed = [found for found in _TYPED.finditer(line) if _is_typed(found)]
        if typed and not is_log_line(line) and not _is_in_a_config_file(lines, number):
            for found in reversed(typed):
                if name := parse_scope_name(found["name"]):
                    scope["app" if found["app"] else "environment"] = name
                line = line[: found.start()] + line[found.end() :]
        rest.append(line)
    return scope, rest


def spoken_environment(text: str) -> str | None:
    """Where the trouble is said to be, as in "on production" or "prod is down". None if two places are named."""
    named = {
        parse_scope_name(found[found.lastindex or 0])
        for clause in clauses(text)
        if not clause.is_question
        for words in clause.words.split(" and ")
        if not _ELSEWHERE.search(words)
        for found in _SPOKEN.finditer(words)
    }
    return named.pop() if len(named) == 1 else None


def scope_named(words: str, apps: Collection[str]) -> Scope:
    """What a question or an order is about, as in "is billing down?" or "fixed on prod". Two names count as none."""
    named = {app for app in apps if re.search(rf"(?<![\w-]){re.escape(app)}(?![\w-])", words, re.IGNORECASE)}
    places = {
        parse_scope_name(name)
        for clause in clauses(words)
        if not _ELSEWHERE.search(clause.words) or clause.is_question
        for name in re.findall(rf"(?<![\w-])(?:{_ENVIRONMENT})(?![\w-])", clause.words)
    }
    return Scope(named.pop() if len(named) == 1 else None, places.pop() if len(places) == 1 else None)


def _is_typed(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - _LOOK_BEHIND) : found.start()]
    # `app: stopped` is supervisorctl's answer about a program called app.
    is_output = found["name"].lower() in _PROGRAM_STATES or before.endswith("  ") or found.string.startswith("  ")
    return not (is_output or _NOUN_PHRASE.search(before))


def _is_in_a_config_file(lines: list[str], number: int) -> bool:
    """Whether the line stands among other settings of the same style, as in pasted YAML, TOML or .env."""
    if not (own := _SETTING.fullmatch(lines[number])):
        return False
    around = [lines[max(0, number - _NEIGHBOURS) : number][::-1], lines[number + 1 : number + 1 + _NEIGHBOURS]]
    settings = [one for side in around for one in takewhile(bool, map(_SETTING.fullmatch, side)) if one]
    others = [one for one in settings if one["sign"] == own["sign"] and not _TYPED_KEY.fullmatch(one["key"])]
    # A person may well add one line of their own, such as "host: web-2".
    return len(others) > 1 or any(one["indent"] or one["sign"] == "=" for one in others)
