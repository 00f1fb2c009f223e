"""The values of settings that are named like a secret, in any notation."""

import re
from collections.abc import Iterator

from bot.intake.redaction.names import STEMS, Secrecy, secrecy_of
from bot.intake.redaction.spans import (
    EVIDENCE,
    MARK,
    ROW_PREFIX,
    Span,
    looks_random,
    quoted,
    row_before,
    row_end,
    with_wrapped_rest,
    word_on_next_row,
)
from bot.intake.redaction.views import Views, anchored
from bot.lazy_regex import regex

_NAME_ENDS = [anchored(rf"{stem}(?:[\w-]|\.(?=\w)){{0,60}}+(?![\w(/]|\\++\w)") for stem in STEMS]
_NAME_BACKWARDS = regex(r"[\w.-]{0,80}")
_Q = r"""(?:\\{0,7}+["'])"""
_EMPHASIS = r"[*`~_]{1,2}"
_SEPARATOR = regex(
    rf"""{_Q}?,?[ \t]*+(?:\r?\n[^\n]{{0,120}}?|{_Q})?(?<!\w)(?P<pair>[Vv]alue){_Q}?[ ]?[:=][ \t]*+  # name: X, value: Y
       | (?:{_Q}|{_EMPHASIS})?(?::(?:[\w\\"]{{1,200}}+:)?(?:private|protected))?\]?[ \t]{{0,80}}+
         (?:(?P<assign>=>|:=|=(?!=[ =])|%3[Dd]|⇒|→)|(?P<colon>:(?!:)(?:{_EMPHASIS}(?=[ \t]))?))[ \t]*+
       | (?P<argument>{_Q},[ ]*+(?:\n{ROW_PREFIX})?)(?={_Q})                                  # env('X', 'Y')
       | (?P<item>{_Q}?[ ]*+\n{ROW_PREFIX}-[ ]++)(?!-)                                        # a list in YAML
       | (?P<reply>{_Q}[)\]]++;?[ ]*+(?:\n{ROW_PREFIX}){{1,2}}=>?[ ])                         # Tinker
       | (?P<tag>>)(?=[^<\n]{{1,400}}</)
       | {_Q}?(?P<gap>[ \t]++(?:(?:\.++|[|│>]|is|was|to)[ \t]++)?)""",
    re.VERBOSE,
)
_PRINTED = [
    anchored(rf"""{command}([\w.]++)[\\"');}}]{{0,8}}+\n{ROW_PREFIX}(?![$#] |\S*@\S*[$#] )(\S[^\n]*+)""")
    for command in (r'echo "?\$\{?', "printenv ", "config:show ", rf"--execute[^\n]{{0,80}}?\({_Q}")
]
_WRAPPERS = regex(
    rf"""(?:env\([ ]?{_Q}[\w.]++{_Q},[ ]?                       # a fallback follows
         | (?!env\()[\w:\\]{{1,60}}+\((?={_Q})                  # Hash::make(
         | string\(\d+\)[ ]                                     # var_dump
         | (?<=>)[ ]*+\r?\n{ROW_PREFIX}(?={_Q}|string\(|env\()  # the row ends at =>
       )*+""",
    re.VERBOSE,
)
_OPENING_QUOTE = regex(r"""\\{0,7}+["']|`(?!`)""")
_STRING_LIST = regex(rf"""\[(?:\s*+{_Q}[^"'\n]*+["']\s*+,?){{1,50}}+\s*+\]""")
_LIST_ITEM = regex(r"""["']((?:[^"'\\]|\\++(?!["']))*+)\\*+["']""")
_BLOCK_START = regex(r"[|>][+-]?[ \t]*\r?(?=\n)")
_BLOCK_ROW = regex(rf"\n({ROW_PREFIX})([^\n]+)")
_BARE = regex(
    r"""(?:\[redacted\]|(?!
          [,;&][\w.%\[\]-]{1,60}=[^=]|\\n[A-Z_]{2,60}=          # the next setting
        | ,\\*["']|\\{0,7}["'`]{1,4}(?:[\s,;:)\]}]|\Z)|</\w|[,;}](?:\s|\Z)  # the end of what holds this one
    )\S)++""",
    re.VERBOSE,
)
_GLIMPSE = 100
"""How much of a word is looked at to judge it. Only a secret is followed to its end, and then skipped."""
_DOTENV_VALUE = regex(r"(?:(?![,;][A-Z_]{2,60}=|```)\S)++")
_MORE_WORDS = regex(r"(?: (?![#|]|[\w.-]+=[^=\s])\S{1,200}+){1,12}+(?=[ \t]*(?:[\r\n#]|\Z))")
_PASSWORD = regex(r"(?i)pass|pwd")
_LONGEST_PHRASE = 8
_NEXT_WORD = regex(
    r"""[ ](?!(?:and|but|or|so|if|is|was|for|from|in|on|at|to|with|when|then|sudo)\s  # the sentence goes on
            | [\w.-]++(?:=[^=\s]|:\s) | [-#|({\[<&])                                  # or the next setting starts
        (?:[^\s"'\\,;&)]|[,;&](?=\w++(?!=)))++""",
    re.VERBOSE,
)
_LINE_START = regex(rf"{ROW_PREFIX}(?:[-#;] *|export |\d+ +)?")
_NO_SECRET = regex(
    r"(?i:null|true|false|none|yes|no)\W*|[\[{(]\W*|\$\{\w+\}?|%\(\w+\)s|\*+|<\w+>|\d\d?|env\(.*|array\b.*"
)
_CODE = regex(r"\$[a-z_]\w*(?:$|->|\[|\))|new$|fn\b|function\b|[\w\\]+::|[a-z_]+\(|[\[{]")
# What supervisorctl and Compose print after a program's name, which may well be "refresh-token".
_PROGRAM_NEWS = regex(
    r"(?:started|stopped|available|changed|disappeared|added|removed|updated|ERROR|RUNNING|STARTING|STOPP\w+|FATAL"
    r"|BACKOFF|EXITED|DONE|FAIL|Process\w*|Killed|[\d,.]+m?s)\b|\d{4}-\d\d-\d\d|\[\d{4}-|\w+\\+[A-Z]|SQLSTATE"
)
_JOB_NEWS = regex(r"\b(?:RUNNING|DONE|FAIL|OK|ALERT|PAUSED)$")


def named_values(views: Views) -> Iterator[Span]:
    for name_end in views.possible(_NAME_ENDS):
        position = 0
        while found := name_end.search(views.lowered, position):
            position = found.end()
            for span in _value_after(views.text, found.start(), found.end()):
                position = max(position, span[1])
                yield span


def printed_values(views: Views) -> Iterator[Span]:
    """The row under a command that prints one setting."""
    for found in views.matches(views.text, *_PRINTED):
        if secrecy_of(found[1]) is Secrecy.PLAINLY and not EVIDENCE.search(found[2]):
            yield found.span(2)


def _value_after(text: str, stem: int, end: int) -> Iterator[Span]:
    head = _NAME_BACKWARDS.match(text[max(stem - 80, 0) : stem][::-1])
    start = stem - (head.end() if head else 0)
    name = text[start:end]
    if secrecy_of(name) is Secrecy.NONE or not (separator := _SEPARATOR.match(text, end)):
        return
    before = row_before(text, start)
    if before.endswith("\\") and not name.startswith("n") and not name.isupper():
        return  # A class, such as App\Jobs\RefreshToken.
    if _is_setting(name, before, separator):
        yield from _value(text, name, before, separator)


def _is_setting(name: str, before: str, separator: re.Match[str]) -> bool:
    plainly = secrecy_of(name) is Secrecy.PLAINLY
    match separator.lastgroup:
        case "argument":
            return before.rstrip("\\'\"").endswith("(") or name.startswith("--")
        case "item":
            return name.startswith("--")
        case "colon":
            return plainly or name.isupper() or separator[0][0] in "\\'\""
        case "gap":
            is_named = name.startswith("--") or _is_variable(name, before) or "passw" in name.lower()
            return plainly and (is_named or _is_config_row(name, before, separator))
        case _:
            return True


def _is_config_row(name: str, before: str, separator: re.Match[str]) -> bool:
    """Whether this is a row of `config:show`, which has fewer dots the longer its value is."""
    has_dots = "." in separator[0] and name.islower() and _LINE_START.fullmatch(before) is not None
    return separator.lastgroup == "gap" and (before.endswith("⇁ ") or has_dots)


def _is_variable(name: str, before: str) -> bool:
    """Whether this is an environment variable, even if OCR read its underscore as a space."""
    return name.isupper() and ("_" in name or before[-3:].isupper())


def _value(text: str, name: str, before: str, separator: re.Match[str]) -> Iterator[Span]:
    wrappers = _WRAPPERS.match(text, separator.end())
    start = wrappers.end() if wrappers else separator.end()
    closes_outer_string = separator[0] == "=" and before[-1:] in ("'", '"') and text.startswith(before[-1], start)
    if closes_outer_string and not text[start + 1 : start + 2].isalnum():
        return
    if opening := _OPENING_QUOTE.match(text, start):
        yield quoted(text, opening.end(), opening[0])
    elif strings := _STRING_LIST.match(text, start):
        yield from (item.span(1) for item in _LIST_ITEM.finditer(text, *strings.span()))
    elif block := _BLOCK_START.match(text, start):
        yield from _block_rows(text, block.end(), indent=len(before))
    elif _is_config_row(name, before, separator):
        value = text[start : row_end(text, start)].rstrip()
        if not _NO_SECRET.fullmatch(value) and not _JOB_NEWS.search(value):
            yield start, start + len(value)
    elif glimpse := _BARE.match(text, start, start + _GLIMPSE):
        if _is_secret(glimpse, name, before, separator):
            bare = (_DOTENV_VALUE if _is_dotenv_line(name, before, separator) else _BARE).match(text, start) or glimpse
            yield from with_wrapped_rest(text, (start, _end_of_words(bare, name, before, separator)))
    elif separator.lastgroup != "gap" and (word := word_on_next_row(text, start)):
        yield from with_wrapped_rest(text, word)


def _is_dotenv_line(name: str, before: str, separator: re.Match[str]) -> bool:
    return separator[0] == "=" and name.isupper() and _LINE_START.fullmatch(before) is not None


def _is_secret(bare: re.Match[str], name: str, before: str, separator: re.Match[str]) -> bool:
    """Whether an unquoted word after the name is its value, and not code, prose or the rest of a log line."""
    value, kind = bare[0], separator.lastgroup
    if _NO_SECRET.fullmatch(value):
        return False
    if value.startswith(MARK):
        return value != MARK and separator[0] == "="
    if kind in ("pair", "tag", "item", "reply") or separator[0] == "=":
        return True
    if kind == "assign":
        return not _CODE.match(value) and not re.match(r"[A-Z_]+=[^=]", value)
    if _PROGRAM_NEWS.match(value) or value.startswith(("-", "{", "[", "(")):
        return False
    if name.startswith("--") or separator[0][0] in "\\'\"":
        return True
    ends_row = not bare.string[bare.end() : bare.end() + 80].partition("\n")[0].strip(" \r|│,")
    if kind == "gap":
        is_table = _is_variable(name, before) or ".." in separator[0]
        says_so = any(map(str.isalpha, separator[0]))
        return not EVIDENCE.search(value) and (looks_random(value) or (is_table and ends_row and not says_so))
    if separator[0] == ":" and (value.startswith(name) or not name.isupper()):
        # As in key:generate, or a status row's tokens:tokens_00.
        return "passw" in name.lower() and ends_row and not EVIDENCE.search(value) and looks_random(value)
    return (
        name.isupper() or ends_row or looks_random(value) or _end_of_words(bare, name, before, separator) > bare.end()
    )


def _end_of_words(bare: re.Match[str], name: str, before: str, separator: re.Match[str]) -> int:
    """A setting on a line of its own may have spaces in its value, and a password may anywhere."""
    own_line = separator.lastgroup in ("pair", "item") or (_LINE_START.fullmatch(before) and not name.istitle())
    more = _MORE_WORDS.match(bare.string, bare.end()) if own_line and separator.lastgroup != "gap" else None
    if more and not EVIDENCE.search(bare[0][-4:] + more[0]):
        return more.end()
    end = bare.end()
    if _PASSWORD.search(name) and not EVIDENCE.search(bare[0][:_GLIMPSE]):
        for _ in range(_LONGEST_PHRASE):
            word = _NEXT_WORD.match(bare.string, end)
            if not word or EVIDENCE.search(word[0]):
                break
            end = word.end()
    return end


def _block_rows(text: str, position: int, indent: int) -> Iterator[Span]:
    while (row := _BLOCK_ROW.match(text, position)) and len(row[1]) > indent:
        yield row.span(2)
        position = row.end()
