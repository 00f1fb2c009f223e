"""Secrets and personal data become `[redacted]`; every line stays where it is, and so does the evidence.

Each finder yields the spans to hide. To stay quick on 100 MB, every pattern that scans the whole text starts with a
literal; to stay linear, whatever looks around a match is bounded, or is not looked at twice.
"""

from collections.abc import Callable, Iterable, Iterator

from bot.intake.pieces import PIECE_SIZE
from bot.intake.redaction import context, credentials, data, quoted_data, settings, shapes
from bot.intake.redaction.spans import MARK, Span
from bot.intake.redaction.views import Views
from bot.lazy_regex import regex

_FINDERS: list[Callable[[Views], Iterator[Span]]] = [
    settings.named_values,
    settings.printed_values,
    credentials.known_tokens,
    credentials.url_logins,
    credentials.headers,
    credentials.command_arguments,
    credentials.redis_logins,
    credentials.mail_logins,
    credentials.private_keys,
    data.email_addresses,
    data.sql_values,
    data.database_complaints,
    data.serialized_values,
    data.payload_data,
    data.call_arguments,
    context.context_values,
    quoted_data.response_bodies,
    quoted_data.process_arguments,
    quoted_data.query_values,
    shapes.card_numbers,
    shapes.ibans,
    shapes.phone_numbers,
    shapes.random_tokens,
    shapes.tokens_in_urls,
]
_OVERLAP = 16_000
"""Further than any finder looks for the name before a secret, or for the footer of a private key."""

_NUMBER = regex(r"-?\d[\d.]*")
_KEY_BACKWARDS = regex(r'(?: ?,[\d.-]++)*+\[? ?[:,]"(?!\\)')
_ROW_CONTENT = regex(r"\S(?:[^\r\n]*\S)?")


def redact(text: str) -> str:
    return _hide(text, _spans(text), 0, len(text))


def redact_pieces(pieces: Iterable[str]) -> Iterator[str]:
    """As `redact`, for a text that arrives in pieces. A secret may lie across two of them.

    So the finders see each piece between the end of the text before it and the start of the text after it.
    """
    before = waiting = ""
    for piece in pieces:
        if len(waiting) > 2 * _OVERLAP and len(waiting) + len(piece) > PIECE_SIZE:
            text = before + waiting + piece[:_OVERLAP]
            start, last = len(before), len(text) - _OVERLAP
            end = text.rfind("\n", start, last) + 1 or last
            spans = _spans(text)
            yield _hide(text, spans, start, end)
            before, waiting = _lead_up(text, spans, end), (before + waiting)[end:]
        waiting += piece
    text = before + waiting
    yield _hide(text, _spans(text), len(before), len(text))


def _lead_up(text: str, spans: list[Span], end: int) -> str:
    """What the finders must see again to go on from `end`: how its line began, how its secret began, and the last."""
    secret_start = next((start for start, stop in spans if start < end <= stop), end)
    line_start = text.rfind("\n", 0, secret_start) + 1
    around = [(max(at - _OVERLAP, 0), min(at + _OVERLAP, end)) for at in (line_start, secret_start, end)]
    return "".join(text[start:stop] for start, stop in _merged(around))


def _spans(text: str) -> list[Span]:
    views = Views(text)
    return list(_merged(sorted(span for find in _FINDERS for span in find(views))))


def _hide(text: str, spans: Iterable[Span], first: int, last: int) -> str:
    """The text from `first` to `last`, with the spans replaced."""
    parts, kept_from = [], first
    for start, end in spans:
        start, end = max(start, first), min(end, last)
        if start < end:
            parts += [text[kept_from:start], _marked(text, start, end)]
            kept_from = end
    return "".join([*parts, text[kept_from:last]])


def _marked(text: str, start: int, end: int) -> str:
    hidden = text[start:end]
    if "\n" in hidden or hidden != hidden.strip():
        return _ROW_CONTENT.sub(MARK, hidden)
    # A number's mark is quoted, so that the JSON can still be parsed.
    is_json_number = _NUMBER.fullmatch(hidden) and _KEY_BACKWARDS.match(text[max(start - 200, 0) : start][::-1])
    return f'"{MARK}"' if is_json_number else MARK


def _merged(spans: Iterable[Span]) -> Iterator[Span]:
    start = end = 0
    for next_start, next_end in spans:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end
