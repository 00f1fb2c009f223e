"""Text as people save and paste it, made plain."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from bot.intake.errors import UnreadableInput
from bot.intake.exports import holds_export, unwrapped
from bot.intake.pieces import PIECE_SIZE, at_line_ends
from bot.intake.redaction import redact
from bot.intake.signatures import UNKNOWN_BINARY
from bot.lazy_regex import regex

_ANSI = regex(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|[()][0-9A-Z]|[=>78])")
# Colours as rsyslog and `cat -v` write them. A pattern each, since a literal start is far quicker to find.
_SPELLED_COLOURS = [regex(re.escape(escape) + r"\[[\d;]{0,20}m") for escape in ("#033", "^[")]
_JSON_COLOUR = regex(r"\\u001[bB]\[[\d;]{0,20}m")
_JSON_ESCAPE = regex(
    r"""(?P<slashes>\\(?<!\\\\)\\*+)u(?i:
        (?P<high>d[89ab][0-9a-f]{2})\\++u(?P<low>d[c-f][0-9a-f]{2})
      | (?P<unstorable>0000|d[89a-f][0-9a-f]{2})
      | (?P<sign>00(?:2[267bf]|3[cde]|40))
    )""",
    re.VERBOSE,
)
_PRINTABLE_ASCII = bytes([*b"\t\n\r", *range(0x20, 0x7F)])
_ODD_SPACE = regex(r"[\v\f\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_INVISIBLE = regex(
    r"[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffe\uffff\ud800-\udfff]+"
)
_AUTOCORRECTED_FLAG = regex(r"[–—](?<![^\s'\"`].)-?(?=[a-z])")
_PLAIN = {
    "'": "‘’‚‛′",
    '"': "“”„‟″",
    "-": "‐‑‒–—―−",
    "...": "…",
}
_BINARY_SAMPLE = 8192
_BINARY_BYTES = regex(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")


def decode(blocks: Iterable[bytes]) -> Iterator[str]:
    """UTF-8, or UTF-16 after a byte order mark. A byte that does not fit becomes one replacement character."""
    texts, _encoding = webencodings.iter_decode(blocks, webencodings.UTF8)
    for index, text in enumerate(texts):
        if index == 0 and _is_binary(text[:_BINARY_SAMPLE]):
            raise UnreadableInput(UNKNOWN_BINARY)
        yield text


def _is_binary(sample: str) -> bool:
    return len(_BINARY_BYTES.findall(sample)) > 2 + len(sample) / 50


def clean_text(text: str) -> str:
    """A message as plain, redacted text, with any export in it unwrapped."""
    return redact(make_plain(unwrap(text, is_message=True)))


def plain_pieces(texts: Iterable[str]) -> Iterator[str]:
    """A file, which arrives in parts, as plain text with any export in it unwrapped. It is not yet redacted."""
    pieces = at_line_ends(texts)
    first = next(pieces, "")
    pieces = chain([first], pieces)
    if _holds_export(first):
        pieces = _unwrapped(pieces)
    return map(make_plain, pieces)


def unwrap(text: str, *, is_message: bool = False) -> str:
    """A log service's export as the lines that were logged, oldest first. Any other text comes back as it is."""
    if not _holds_export(text[:PIECE_SIZE]):
        return text
    parts = (text[start : start + PIECE_SIZE] for start in range(0, len(text), PIECE_SIZE))
    return "".join(map(make_plain, _unwrapped(at_line_ends(parts), is_message=is_message)))


def _holds_export(start: str) -> bool:
    return holds_export(_without_controls(start))


def _unwrapped(pieces: Iterable[str], *, is_message: bool = False) -> Iterator[str]:
    # Typography waits, since a curly quote made plain would end its JSON string or its cell.
    return at_line_ends(unwrapped(map(_without_controls, pieces), is_message=is_message))


def make_plain(text: str) -> str:
    text = _without_controls(text)
    if not text.isascii():
        text = _undo_typography(text)
    if "\\u" not in text:
        return text
    return _JSON_ESCAPE.sub(_plain_escape, _JSON_COLOUR.sub("", text))


def _without_controls(text: str) -> str:
    """Also without colours, and with one kind of line end and of space."""
    for colour in _SPELLED_COLOURS:
        text = colour.sub("", text)
    # Few of a log's characters are unusual, so searching only those is far quicker.
    unusual = text.encode(errors="surrogatepass").translate(None, _PRINTABLE_ASCII).decode(errors="surrogatepass")
    if _INVISIBLE.search(unusual):
        text = _INVISIBLE.sub("", _ANSI.sub("", text))
    if _ODD_SPACE.search(unusual):
        text = _ODD_SPACE.sub(" ", text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text


def _undo_typography(text: str) -> str:
    for plain, look_alikes in _PLAIN.items():
        if plain == "-":
            text = _AUTOCORRECTED_FLAG.sub("--", text)
        for character in look_alikes:
            text = text.replace(character, plain)
    return text


def _plain_escape(escape: re.Match[str]) -> str:
    """What JSON need not have escaped is written out, so that it hides no secret. What no database takes goes."""
    if escape["high"]:
        return bytes.fromhex(escape["high"] + escape["low"]).decode("utf-16-be")
    if escape["unstorable"]:
        return f"{escape['slashes']}ufffd"
    character = chr(int(escape["sign"], 16))
    return escape["slashes"] + character if character == '"' else character
