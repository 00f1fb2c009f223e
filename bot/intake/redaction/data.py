"""The application's own data, which logs carry along: addresses, SQL values, job payloads and call arguments."""

import re
from collections.abc import Iterator

from bot.intake.redaction.spans import EVIDENCE, MARK, ROW_PREFIX, Span, row_before, row_end, without_prefixes
from bot.intake.redaction.views import Views, anchored
from bot.lazy_regex import regex

_DOMAIN = r"(?:[^\W_][\w-]{0,62}+\.){1,8}([^\W\d_]{2,24}+)(?![\w-])"
_DOMAINS = [anchored(at + _DOMAIN) for at in ("@", "%40")]
_MAILBOX_BACKWARDS = regex(r"(?:[\w.+%-]|(?<=\w)'(?=\w)){1,64}")
_UNIT_TYPES = {"service", "socket", "timer", "target", "slice", "scope", "mount"}
_PROMPT_REST = regex(r":[~/]| [^\s\]]{1,80}\][#$]| ?[#$] ")

_QUERY = regex(r"SQL: ")
_AFTER_QUERY = regex(r"""\)(?= \{\\*"| (?:at|in) (?:\\?/|[A-Z]:\\)|\\*"[,}]| \[\])|\r?\n|\Z""")
_NEW_ENTRY = regex(rf"\r?\n{ROW_PREFIX}(?:\r?\n|\Z|\[?\d{{4}}-\d\d-\d\d[ T][\d:,.+-]++\]? |\w{{3}} +\d\d? \d\d:|[#$])")
_STAMP = regex(r"\d\d:\d\d:\d\d")
_FIRST_VALUE = regex(r"\b(?:values|set|where|having|call|exec)\b|(?=')")
# When the insert into failed_jobs itself fails, its values are the only record of why the job did.
_JOB_FAILURE = regex(r"(?<![\w\\])(?:[\w\\]++: )?[\w\\]++ has (?:timed out|been attempted too many times)\.?")
_STATEMENTS = [
    anchored(start)
    for start in (
        r"insert (?:ignore )?into \S",
        r"update \S{1,80} set ",
        r"from \S{1,80} (?:[^\n]{0,200}? )??where ",
        r"identified (?:with \w+ )?by (?=')",
    )
]
# The value may hold quotes of its own, and the row may have been cut short.
_QUOTED_VALUE = r"""([^\n]{1,400}?)(?:'(?: for | to data | \(| (?:at|in) \\?/|\.? *+$|\. |\\*+")|$)"""
_COMPLAINTS = [
    anchored(pattern, re.MULTILINE)
    for pattern in (
        rf"Duplicate entry '{_QUOTED_VALUE}",
        r"Key \([^()\n]{1,200}\)=\(([^\n]{1,400}?)\) (?:already|is )",
        r"Failing row contains \(([^\n]{1,4000}?)\)\.",
        rf"ncorrect [\w ]{{1,30}} value: '{_QUOTED_VALUE}",
        rf"Truncated value: '{_QUOTED_VALUE}",
        rf"converting the \w+ value '{_QUOTED_VALUE}",
        r"near '((?s:.{1,400}?)(?=' at line \d)|[^\n]{1,400}?(?='\. \(|$))",
        r"near \\*\"([^\"\\\n]++)",
        r"The duplicate key value is \(([^\n]{1,400}?)(?:\)\.|$)",
        r"value \\*\"([^\"\\\n]++)\\*\" is out of range",
        r"value out of range: \\*\"([^\"\\\n]++)",
        r"invalid input (?:syntax|value) for [\w ]{1,40}: \\*\"([^\"\\\n]++)",
        r"bindings\\*\": ?\[((?:\[redacted\]|[^\]\n])++)",
    )
]

_SERIALIZED_STARTS = [anchored(r":\{(?<=\d:\{)()"), anchored(r"s:(?<=()s:)\d++:\\*+\"")]
_SERIALIZED = regex(
    r"""(?:[sE]:\d++:\\*+"(?:[^\n"]|"(?!;(?:[sabidONrRE][:;]|\})))*+(?:";)?
         | [OC]:\d++:\\*+"[^"\n]*+":\d++:\{ | a:\d++:\{ | [ibdrR]:[^;\s]*+;? | N; | \\*+"; | \}
       )*+""",
    re.VERBOSE,
)
_PAYLOAD = regex(r'"(data|payload)\\*+": ?[\[{](?!\\*+"(?:uuid|displayName|commandName|job)\\*+"|redacted\])')
_BRACKET = regex(r"[\[\]{}\n]|\Z")

_CALLS = [
    anchored(rf"{start}\((?=[^\n'\"]{{0,400}}+['\"])")
    for start in (
        # Any stack frame but the queue's own, whose arguments are the names of connections and queues.
        r": (?<=[)\]]: )(?!Illuminate\\++Queue|Laravel\\++Horizon)[\w\\:>{}-]{1,200}+",
        r"__construct",
        r"PDO",
        r"uth(?<=[Aa]uth)",
        r"withToken",
        r"connect",
        r"createPdoConnection",
    )
]
_NEXT_STRING = regex(
    r"""(?:Object\([^()\n]*+\)|[^\n'"()]){0,400}+(?:'((?:[^'\n]|'(?![,)\]]))*+)'?|(?<=[( ])"([^"\n]*+)"?)"""
)
_SQL_STRING = regex(r"'(?<!\w')((?:[^'\\\n]|\\.|'')*+)'?")


def email_addresses(views: Views) -> Iterator[Span]:
    text = views.text
    for domain in views.matches(text, *_DOMAINS):
        mailbox = _MAILBOX_BACKWARDS.match(text[max(domain.start() - 64, 0) : domain.start()][::-1])
        if mailbox and domain[1] not in _UNIT_TYPES and not _PROMPT_REST.match(text, domain.end()):
            yield domain.start() - mailbox.end(), domain.end()


def sql_values(views: Views) -> Iterator[Span]:
    text = views.text
    yield from _query_exception_values(views.text, views.lowered)
    for pattern in views.possible(_STATEMENTS):
        position = 0
        while statement := pattern.search(views.lowered, position):
            position = row_end(text, statement.end())
            yield from (string.span(1) for string in _SQL_STRING.finditer(text, statement.end(), position))


def _query_exception_values(text: str, lowered: str) -> Iterator[Span]:
    """Laravel writes bindings into the query without quotes, so all from the first value on has to go."""
    position = 0
    while query := _QUERY.search(text, position):
        position = _end_of_query(text, query.end())
        if first := _FIRST_VALUE.search(lowered, query.end(), position):
            start = first.end()
            for failure in _JOB_FAILURE.finditer(text, start, position):
                yield start, failure.start()
                start = failure.end()
            yield start, position


def _end_of_query(text: str, position: int) -> int:
    """The bracket that closes "(SQL: ", which a value with a newline or a narrow window puts on a later row."""
    depth = 1
    while (stop := _AFTER_QUERY.search(text, position)) and stop[0] != ")":
        row = text[position : stop.start()].rstrip()
        depth += row.count("(") - row.count(")")
        if (depth <= 0 and row.endswith(")")) or row.endswith(f"{MARK})"):
            return position + len(row) - 1
        next_row = text[stop.start() : row_end(text, stop.end())]
        if (
            not stop[0]
            or _NEW_ENTRY.match(text, stop.start())
            or EVIDENCE.search(_STAMP.sub("", without_prefixes(next_row)))
        ):
            break
        position = stop.end()
    return stop.start() if stop else len(text)


def database_complaints(views: Views) -> Iterator[Span]:
    yield from (found.span(1) for found in views.matches(views.text, *_COMPLAINTS))


def serialized_values(views: Views) -> Iterator[Span]:
    """What PHP's serialize() wrote, but for the outermost class name."""
    text = views.text
    for pattern in views.possible(_SERIALIZED_STARTS):
        position = 0
        while (found := pattern.search(text, position)) and (values := _SERIALIZED.match(text, found.start(1))):
            position = max(found.end(), values.end())
            if values[0].strip("}"):
                yield values.start(), values.end() - values[0].endswith("}")


def payload_data(views: Views) -> Iterator[Span]:
    """The data of a job that is plain JSON, not a serialized command."""
    text = views.text
    position = 0
    while found := _PAYLOAD.search(text, position):
        position = found.end()
        if found[1] == "payload" or any(key in row_before(text, position) for key in ('"job', '"displayName')):
            position = _closing_bracket(text, position)
            yield found.end(), position


def _closing_bracket(text: str, position: int) -> int:
    depth = 1
    for bracket in _BRACKET.finditer(text, position):
        depth += 1 if bracket[0] in ("[", "{") else -1
        if depth == 0 or bracket[0] == "\n":
            return bracket.start()
    return len(text)


def call_arguments(views: Views) -> Iterator[Span]:
    text = views.text
    for pattern in views.possible(_CALLS):
        position = 0
        while call := pattern.search(text, position):
            position = call.end()
            while string := _NEXT_STRING.match(text, position):
                position = string.end()
                yield string.span(string.lastindex or 0)
