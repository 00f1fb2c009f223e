"""What an error quotes of the work that failed: a response's body, a command, a query string."""

import re
from collections.abc import Iterator

from bot.intake.redaction.error_words import all_but_the_error
from bot.intake.redaction.json_values import LONGEST, NEXT_ENTRY, is_kept, json_values
from bot.intake.redaction.spans import EVIDENCE, ROW_PREFIX, Span
from bot.intake.redaction.views import Views, anchored
from bot.lazy_regex import regex

_BREAK = rf"(?:\n{ROW_PREFIX}|(?:\\++r)?\\++n)"
_HEADERS = rf"(?:HTTP\\*/\d.{{0,{LONGEST}}}?{_BREAK}{{2}})?+"
_BODIES = [
    anchored(rf"{lead_in}:(?!\n{NEXT_ENTRY})(?:{_BREAK}| ){_HEADERS}", re.DOTALL)
    for lead_in in (r"` response", r"request returned status code \d{3}")  # Guzzle; Laravel's client
]
_AFTER_BODY = rf"""[ ]\(truncated\.\.\.\) | {_BREAK}(?:[ ]?(?:at|in)[ ](?:\\*/|[A-Z]:\\)|\[stacktrace|Stack[ ]trace:)
                 | \n{NEXT_ENTRY} | \Z"""
_END_OF_JSON = regex(
    rf"""{_AFTER_BODY} | \n{ROW_PREFIX}(?![][{{}}]|\\*+") | (?<=[]}}]){_BREAK}(?![] }}])""", re.VERBOSE
)
_END_OF_TEXT = regex(rf"""{_AFTER_BODY} | \n(?!{ROW_PREFIX}<) | (?:\\++n)?(?:",|[ ]\{{\\*+")""", re.VERBOSE)
_FIRST_QUOTE = regex(r'(\\*+)"')

_PROGRAM = r'(?:[^\s="]++(?: \S*artisan\S*+ (?P<artisan>[^\s"]++))?+(?=[ "]))?+'
_COMMANDS = [
    anchored(
        rf'{lead_in} \\*+"{_PROGRAM} ?(?P<arguments>.*?)(?=\\*+" (?:failed|exceeded|does not|is )|$)', re.MULTILINE
    )
    for lead_in in ("The command", "The process")
]
_WORKER_COMMAND = regex(r"'?(?:queue:|horizon|schedule:)")

_KEY = r"[\w.%\[\]-]{1,80}+"
_VALUE = r"""(?:\[redacted\]|[^\s&"'`<>\\)\]]|\\++/)++"""
_AFTER_QUESTION_MARK = regex(rf"\?({_KEY})=({_VALUE})")
_AFTER_AMPERSAND = regex(rf"&(?<!&&)(?:amp;)?({_KEY})=({_VALUE})")
_FIRST_OF_A_FORM = regex(rf"""(?<![^\s"'])({_KEY})=({_VALUE})\Z""")
_LONGEST_FIRST = 400


def response_bodies(views: Views) -> Iterator[Span]:
    text = views.text
    for pattern in views.possible(_BODIES):
        position = 0
        while lead_in := pattern.search(text, position):
            start = lead_in.end()
            is_json = text.startswith(("{", "["), start) and not text.startswith("[redacted]", start)
            end = (_END_OF_JSON if is_json else _END_OF_TEXT).search(text, start, start + LONGEST)
            position = end.start() if end else start
            if is_json:
                yield from ((start + first, start + last) for first, last in _json_body(text[start:position]))
            elif text.startswith("<", start) or not EVIDENCE.search(text, start, position):
                yield from all_but_the_error(text, start, position)


def _json_body(body: str) -> Iterator[Span]:
    quote = _FIRST_QUOTE.search(body)
    yield from json_values(body, 1, len(quote[1]) if quote else 0)


def process_arguments(views: Views) -> Iterator[Span]:
    """A worker's own command stays whole, since its options are evidence."""
    for found in views.matches(views.text, *_COMMANDS):
        if not _WORKER_COMMAND.match(found["artisan"] or ""):
            yield found.span("arguments")


def query_values(views: Views) -> Iterator[Span]:
    for found in _parameters(views.text):
        key, value = found[1], found[2].rstrip(".,;:")
        is_small_number = len(value) <= 2 and value.isdigit()
        if not (is_small_number or is_kept(key, value)):
            yield found.start(2), found.start(2) + len(value)


def _parameters(text: str) -> Iterator[re.Match[str]]:
    """A form's body has no question mark, so its first parameter is found from its second."""
    yield from _AFTER_QUESTION_MARK.finditer(text)
    end = 0
    for found in _AFTER_AMPERSAND.finditer(text):
        if first := _FIRST_OF_A_FORM.search(text, max(end, found.start() - _LONGEST_FIRST), found.start()):
            yield first
        yield found
        end = found.end()
