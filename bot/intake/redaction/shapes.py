"""Card numbers, IBANs, phone numbers and random tokens, which show by their shape wherever they stand."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from bot.intake.redaction.spans import Span, row_before, with_wrapped_rest
from bot.intake.redaction.views import Views, anchored
from bot.lazy_regex import regex

# In these, 0 is any digit: they are matched against `Views.zeroed`.
_END = r"(?![\w%]|[.:/]0|-\w)"
_CARD = regex(rf"0000(?<![\w.]0000)(?<!0-0000)(?:0{{9,15}}|(?:[ -]0000){{3}}|[ -]0{{6}}[ -]0{{4,5}}){_END}")
_IBAN = regex(r"00(?<=\b[A-Za-z]{2}00)(?:[A-Za-z0]{11,30}+|(?: [A-Z0]{4}\b){2,7}(?: [A-Z0]{1,3}\b)?)(?!\w)")
_INTERNATIONAL_PHONE = regex(rf"\+(?<![\w+]\+)0(?:[ .-]?(?:\(0{{1,4}}\) ?)?0){{7,14}}{_END}")
_AMERICAN_PHONES = [
    regex(rf"\(000?\) ?0{{3,5}}[ .-]0000{_END}"),
    regex(rf"000(?<![\w.-]000)[.-]000[.-]0000{_END}"),
]
_NATIONAL_PHONE = regex(
    r"00(?<![\w.:/+-]00)(?<!0[ ,]00)"
    rf"(?:0{{8,9}}|0{{1,3}}[ /-]0{{6,8}}|0{{0,2}}[ -]0{{3,4}}[ -]0{{3,4}}|(?:[ .]00){{4}}){_END}"
)

_CARD_ISSUER = regex(r"[3-6]|2[2-7]")
_DOUBLED_DIGIT = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_FEWEST_IBAN_DIGITS = 10

_SHORTEST_TOKEN = 24
_SHORTEST_HEX_TOKEN = 32
_SHORTEST_PART = 12
"""Names of pods, hosts and supervisors have random parts too, but short ones."""

_TOKEN_CHARACTERS = string.ascii_letters + "0+/_-"
_TOKEN_CHARACTERS_TO_X = bytes(ord("x" if chr(byte) in _TOKEN_CHARACTERS else " ") for byte in range(256))
_LONG_RUN = regex(b"x" * _SHORTEST_TOKEN + b"x*+")
"""A literal start is far quicker to find than a class of characters."""
_WORD = regex(r"(?=[A-Z]?[a-z]*[aeiouy]|[AEIOU])[A-Z]?[a-z]{3,}")
_CHANGE_OF_KIND = regex(r"[a-z](?=[A-Z])|[A-Za-z](?=0)|0(?=[A-Za-z])")
_MOST_IN_WORDS = 0.62
"""A random token has about a quarter of its characters in what could be words; a class name has nearly all."""

_ID_FOLLOWS = regex(
    r"""(?:\]\ ?\[ | \w\\[\w\\]+[ ]+  # a worker's row
         | \b(?:id|uuid|job_?id|job\ id|job|container(?:[ _]?id)?|commit|revision|sha\d*)\W{1,6}
         | (?:docker|containerd|cri-o|crio|libpod)(?:://|[ -])
         | queue:(?:retry|forget)[ ]
         | \b(?:spawned|success|exited|stopped|gave[ ]up|program|group):[ ]?'? | \b(?:killing|waiting[ ]for)[ ]'?
    )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_ID_WITH_ITS_KIND = regex(r"docker|containerd|crio|libpod|kubepods|ecs/|(?:worker|queue|horizon|daemon)s?[_-]")
_ID_PRECEDES = regex(
    r"""(?::[\w.-]++)?[ .]+(?:[\d.,]+m?s[ ]+)?(?:RUNNING|DONE|FAIL|STARTING|BACKOFF|FATAL|EXITED|STOPP(?:ED|ING))\b
      | [ ]{2,}\S+[ ]{2,}\\*" | \.(?:php|scope|slice|service)\b""",
    re.VERBOSE,
)

_URL = anchored(r"https?:\\?/\\?/[^\s/\\\"'<>]++((?:[^\s\"'<>\\]|\\++/)++)")
_URL_PART = regex(r"[A-Za-z0][\w-]{15,}+")
_UUID = regex(r"[a-f0]{8}(?:-[a-f0]{4}){3}-[a-f0]{12}")
_SHORTEST_URL_PART = 10


def _matches(pattern: re.Pattern[str], views: Views) -> Iterator[Span]:
    if pattern.search(views.shapes):
        yield from (found.span() for found in pattern.finditer(views.zeroed))


def card_numbers(views: Views) -> Iterator[Span]:
    for start, end in _matches(_CARD, views):
        digits = re.sub(r"\D", "", views.text[start:end])
        if _CARD_ISSUER.match(digits) and _passes_luhn(digits):
            yield start, end


def _passes_luhn(digits: str) -> bool:
    return (sum(map(int, digits[::-2])) + sum(_DOUBLED_DIGIT[int(digit)] for digit in digits[-2::-2])) % 10 == 0


def ibans(views: Views) -> Iterator[Span]:
    """One in capitals goes even if it was mistyped. In small letters it could be an id, so it must add up."""
    for digits_start, end in _matches(_IBAN, views):
        start = digits_start - len("DE")
        iban = views.text[start:end].replace(" ", "")
        if sum(map(str.isdigit, iban)) >= _FEWEST_IBAN_DIGITS and (iban.isupper() or _passes_mod_97(iban)):
            yield start, end


def _passes_mod_97(iban: str) -> bool:
    is_hex = set(iban) <= set(string.hexdigits) and not iban[4:].isdigit()
    return not is_hex and int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


def phone_numbers(views: Views) -> Iterator[Span]:
    for pattern in (_INTERNATIONAL_PHONE, *_AMERICAN_PHONES):
        # A zone, such as +0000, may have a number after it.
        yield from (span for span in _matches(pattern, views) if views.text[span[0] : span[0] + 2] != "+0")
    for start, end in _matches(_NATIONAL_PHONE, views):
        if views.text[start] == "0" and views.text[start + 1] != "0":
            yield start, end


def random_tokens(views: Views) -> Iterator[Span]:
    """But for the ids of jobs and containers and the names of classes and programs, which their place shows."""
    tokens = set(filter(_is_token, {views.shapes[start:end] for start, end in _long_runs(views.shapes)}))
    for start, end in _long_runs(views.zeroed) if tokens else ():
        if views.zeroed[start:end] in tokens and not _is_id(views.text, start, end):
            yield from with_wrapped_rest(views.text, (start, end))


def _long_runs(text: str) -> Iterator[Span]:
    return (run.span() for run in _LONG_RUN.finditer(text.encode().translate(_TOKEN_CHARACTERS_TO_X)))


@lru_cache(maxsize=1024)
def _is_token(run: str) -> bool:
    parts = re.split(r"[+/_-]", run)
    longest = max(parts, key=len)
    if len(longest) < _SHORTEST_PART:
        return False
    if re.fullmatch("[a-f0]+|[A-F0]+", longest):
        return len(longest) >= _SHORTEST_HEX_TOKEN and "/" not in run and bool(longest.strip("0"))
    if len(longest) >= _SHORTEST_TOKEN and not run.startswith("/"):
        return _is_random(longest)
    return run != run.lower() and run != run.upper() and _is_random(longest) and _is_random(run)


def _is_random(word: str) -> bool:
    changes = len(_CHANGE_OF_KIND.findall(word))
    if word in (word.lower(), word.upper()):
        return changes >= 4
    return changes >= len(word) / 8 and sum(map(len, _WORD.findall(word))) <= _MOST_IN_WORDS * len(word)


def _is_id(text: str, start: int, end: int) -> bool:
    before = row_before(text, start)[-100:]
    is_placed = _ID_FOLLOWS.search(before) or _ID_PRECEDES.match(text, end)
    is_class = before.endswith("\\") and text[start].isupper()
    return bool(is_placed or is_class or _ID_WITH_ITS_KIND.search(text, start, end))


def tokens_in_urls(views: Views) -> Iterator[Span]:
    """A deploy hook or a webhook has its secret in its path, where it may be short or a UUID."""
    for url in views.matches(views.zeroed, _URL):
        parts = _URL_PART.finditer(views.zeroed, *url.span(1))
        yield from (part.span() for part in parts if _is_url_token(part[0]))


def _is_url_token(part: str) -> bool:
    longest = max(re.split("[_-]", part), key=len)
    return bool(_UUID.fullmatch(part)) or (len(longest) >= _SHORTEST_URL_PART and _is_random(longest))
