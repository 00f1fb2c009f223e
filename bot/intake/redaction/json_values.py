"""JSON that holds whatever an application put there. Its keys stay, and only the values that the diagnosis uses."""

import re
from collections.abc import Callable, Generator
from functools import lru_cache

from bot.intake.redaction.error_words import all_but_the_error
from bot.intake.redaction.spans import MARK, ROW_PREFIX, Span, holds_evidence, row_end
from bot.lazy_regex import regex

NEXT_ENTRY = rf"{ROW_PREFIX}\[\d{{4}}-"
IN_STRING = rf'(?:[^"\\\n]++|\\.|\n(?!{NEXT_ENTRY}))*+'
LONGEST = 12_000
"""The rest of longer JSON goes as a whole, so that the next piece of text can still see where it began."""

# A Windows login, such as CORP\Dana, has two parts as well.
_CLASS = regex(r"(?:App|[A-Z]\w*\\+[A-Z]\w*)(?:\\+[A-Z]\w*)+(?:(?:@|::)\w+)?")
_WORKER_COMMAND = regex(r"queue:(?:work|listen)|horizon:(?:work|supervisor)")
_AMOUNT = regex(r"-?\d{1,10}(?:\.\d+)? ?[a-zA-Z]{0,7}")
_ERROR_CODE = regex(r"[45]\d\d|[a-z]+(?:_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+|com\.amazon[\w.]+#[\w.]+")
_KEPT: dict[str, Callable[[str], object]] = {
    r"exception|(?:stack)?trace": bool,
    r"file": regex(r"\.php\b").search,
    r"command": regex(r"\bartisan\b|^[a-z-]+:[a-z:-]+$").search,
    r"job(?:name|class|id|uuid)?|(?:display|command)name|class|uuid|queues?(?:name)?|connection(?:name)?|signal": (
        regex(r"[\w.:/\\,{}-]{1,200}|Closure \(.*\)").fullmatch
    ),
    r"app(?:name)?|(?:app)?env(?:ironment)?": regex(r"[\w .-]{1,60}").fullmatch,
    r".*(?:timeout|seconds|duration|elapsed|memory|retryafter|attempts?|tries).*|(?:time|took|run)?ms|took|line|pid"
    r"|(?:exit|status|error)code|(?:exit)?status|size|pending|wait": _AMOUNT.fullmatch,
    r"code|type|error(?:type)?": _ERROR_CODE.fullmatch,
    r"datetime|timestamp|time|failedat": regex(r"[\d :.TZ+-]{19,35}").fullmatch,
}
"""For each kind of key, in small letters and without punctuation, what its value must look like."""

_MAY_HOLD_AN_ERROR = regex(r"(?:exception|error)?(?:message|msg)|err(?:ors?)?|e|reason|output|errordescription|detail")
_NO_DATA = {"", "null", "true", "false", MARK}


def json_values(text: str, position: int, escapes: int) -> Generator[Span, None, int]:
    """The values to hide, from inside the opening bracket. Returns where the JSON ends, or stops making sense.

    `escapes` is the number of backslashes before each of its quotes.
    """
    tokens, limit = _tokens(escapes), position + LONGEST
    parents, key = [""], ""
    while token := tokens.match(text, position):
        position, kind = token.end(), token.lastgroup or ""
        if kind == "key":
            key = token[kind]
        elif kind == "open":
            parents.append(key)
        elif kind == "close":
            key = parents.pop() if parents else ""
            # Monolog writes a second context after the first.
            if not parents and not text.startswith((" {", ' ["'), position):
                break
        elif is_kept(key, token[kind]) or (key in ("message", "code") and "exception" in parents):
            limit += len(token[0])
        elif kind == "cut" or ("\n" in token[kind] and holds_evidence(token[kind])):
            position = min(position, row_end(text, token.start(kind)))
            yield from _hidden(text, key, (token.start(kind), position))
            break
        else:
            yield from _hidden(text, key, token.span(kind))
        if position > limit:
            yield position, (position := row_end(text, position))
            break
    return position


def is_kept(key: str, value: str) -> bool:
    # A terminal may have wrapped the line anywhere.
    value, test = value.replace("\n", ""), _test_for(key)
    return bool(
        value in _NO_DATA or _CLASS.fullmatch(value) or _WORKER_COMMAND.fullmatch(value) or (test and test(value))
    )


def _hidden(text: str, key: str, value: Span) -> list[Span]:
    return list(all_but_the_error(text, *value)) if _MAY_HOLD_AN_ERROR.fullmatch(_plain(key)) else [value]


@lru_cache(maxsize=4)
def _tokens(escapes: int) -> re.Pattern[str]:
    """JSON's tokens, where each quote has so many backslashes before it. Laravel leaves line ends in a string."""
    quote = r"\\" * escapes + '"'
    inside = rf'(?:[^"\\\n]++|\\++(?!")|\\{{{escapes + 1},}}+"|\n(?!{NEXT_ENTRY}))*+' if escapes else IN_STRING
    return re.compile(
        rf"""[ ,]*+(?:(?:\n(?!{NEXT_ENTRY}){ROW_PREFIX}|\\++n)[ ,]*+)?(?:
            {quote}(?P<key>[^"]{{0,200}}?){quote}[\n ]?:
          | {quote}(?P<string>{inside}){quote}(?=\s*+(?:[,\]}}]|\Z|\\++n)|\n)
          | {quote}(?P<cut>[^\n]*+)
          | (?P<bare>\[redacted\]|-?\d[\d.eE+-]*+(?=\s*+(?:[,\]}}]|\Z|\\++n))|null|true|false)
          | (?P<open>[\[{{]) | (?P<close>[\]}}])
        )""",
        re.VERBOSE,
    )


@lru_cache(maxsize=1024)
def _test_for(key: str) -> Callable[[str], object] | None:
    return next((test for keys, test in _KEPT.items() if re.fullmatch(keys, _plain(key))), None)


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return re.sub(r"[^a-z]", "", re.sub(r".*_(?=ms$)", "", key.lower()))
