"""Does a person say that an incident is over, or that it is not over after all?

Resolving closes a ticket, so any doubt in the message counts against it.
"""

import re

from bot.classifier.text.line import shorten
from bot.filing.claim_words import GAP, NOT, WILL_NOT
from bot.filing.claims import RECOVERY, claims_dead_pool
from bot.filing.clauses import clauses, is_log_line
from bot.lazy_regex import regex

_IT = r"(?:this|it|that|everything|(?:the |this )?(?:incident|issue|problem|outage|ticket|case))(?: one)?"
_BEFORE = r"(?:(?:ok|okay|yes|yep|and|so|please|pls|thanks|confirmed|all|now|just|finally|(?:you|we) can) ){0,4}"
_AFTER = r"(?: (?:now|already|please|pls|thanks|thx|ty|thank you|then|too|for good|again))*\W*"
_OVER = r"(?:resolved|fixed|solved|sorted(?: out)?)"

_RESOLVED = regex(
    rf"{_BEFORE}(?:"
    rf"(?:{_IT} )?(?:(?:is|was|has been|got|now|all) )*{_OVER}(?:(?: now)? (?:by|with|after|via) .+|: .+)?"
    rf"|(?:(?:i|we) (?:have |just )*)?{_OVER} {_IT}(?: (?:by|with) .+)?"
    rf"|(?:resolv(?:e|ing)|clos(?:e|ing))(?: {_IT})?"
    rf"|(?:mark(?:ing)?|consider) (?:{_IT} )?(?:as )?(?:{_OVER}|done)"
    rf"|{_IT} can be (?:closed|resolved)"
    rf"){_AFTER}"
)
_ONLY_OVER = regex(rf"(?:(?:{_IT}|{_OVER}|resolve|close|mark|as|is|was|has been|all|now|ok|yes|please|thanks|thx)\W*)+")
_MOST_LINES_OF_A_FIX = 3
_LONGEST_FIX = 400
_MENDED_SOMETHING = regex(rf"{_BEFORE}(?:(?:i|we) (?:have |just )*)?fixed (?:the|a|our) ")
_DOUBT = regex(
    r"\b(?:still|yet|but|except|maybe|hopefully|probably|think|partly|partially|mostly|almost|for now|temporar\w+|"
    r"not (?:really|sure|quite)|just kidding)\b|^no(?:pe)?$"
)
_PAST = regex(r"\b(?:was|were|had)\b")

_REOPEN = regex(rf"{_BEFORE}(?:(?:can|could) you (?:please )?)?re-?open(?:ing)?(?: {_IT})?{_AFTER}(?:: .+)?")
_NOT_OVER = regex(
    rf"(?:(?:no|nope|sorry|actually|but|and) )*(?:{_IT} )?(?:(?:is|was|actually) )*"
    rf"(?:(?:still )?not (?:\w+ly )?{_OVER}|still (?:down|dead|broken|stuck|failing|happening)"
    rf"|(?:down|dead|broken|stuck|failing|happening|happened) again)(?: (?:yet|after all))?{_AFTER}"
)
_SLOWNESS = regex(
    r"\b(?:(?:piling|backing|building) up|keeps? growing|"
    r"(?:is|are|still) (?:very |really )?(?:slow|delayed|backed up))\b"
)
# What support sees of it: "emails aren't going out", "customers get no invoices", "exports are stuck".
_ARRIVE = r"(?:go(?:es|ing|ne)? (?:out|through)|com(?:es?|ing) (?:through|in)|arriv\w+|sen(?:t|ding)|delivered)"
_NO_OBJECT = r"(?=$| (?:out|again|any ?more|either|yet|now|today|at all|to|for|from|since|on|in)\b)"
_QUEUED_THINGS = r"(?:job|(?:e-?)?mail|notification|message|webhook|invoice|receipt|order|payment|export|import)s"
_COMPLAINT = regex(
    rf"^(?!(?:i|we|you) ).*\b{WILL_NOT}{GAP}{_ARRIVE}{_NO_OBJECT}"
    rf"|^(?:\w+ )?(?:no(?: [\w-]+){{1,2}}|nothing){GAP}{_ARRIVE}{_NO_OBJECT}"
    rf"|\b(?:customer|user|client)s?{GAP}(?:{NOT}{GAP}(?:get|receiv)\w*|(?:get|receiv)\w* no)\b"
    rf"|\b{_QUEUED_THINGS} (?:are|keep) (?:still |all )?(?:stuck|late|failing)\b"
)
_NO_LONGER = regex(r"\b(?:not|no|nothing|never|stopped|if|when|whether)\b")
_CONDITION = regex(r"\b(?:if|when|whether|unless|in case|so that|did|no [\w-]+ are)\b(?! (?:going|being|arriving))")


def reports_trouble(text: str) -> bool:
    """Whether something is said to be wrong now. "The workers were down for an hour" looks back, and does not count."""
    now = [one.words for one in clauses(text) if not (one.is_question or _PAST.search(one.words))]
    is_slow = any(_SLOWNESS.search(words) and not _NO_LONGER.search(words) for words in now)
    is_complaint = any((found := _COMPLAINT.search(words)) and not _is_conditional(words, found) for words in now)
    return is_slow or is_complaint or any(map(_NOT_OVER.fullmatch, now)) or bool(claims_dead_pool(". ".join(now)))


def _is_conditional(words: str, complaint: re.Match[str]) -> bool:
    return bool(_CONDITION.search(words, 0, complaint.end()))


def says_resolved(text: str) -> bool:
    said = list(clauses(text))
    if says_reopen(text) or any(_DOUBT.search(one.words) or one.is_question for one in said):
        return False
    if reports_trouble(text):
        return False
    # "fixed the config" alone does not say that the trouble is gone.
    is_mended = any(_MENDED_SOMETHING.match(one.words) for one in said)
    return any(_RESOLVED.fullmatch(one.words) or (is_mended and RECOVERY.search(one.words)) for one in said)


def says_reopen(text: str) -> bool:
    """The order "reopen", or words such as "not fixed" and "it is down again"."""
    return any(
        (_REOPEN.fullmatch(one.words) and (one.words.startswith(("can", "could")) or not one.is_question))
        or (_NOT_OVER.fullmatch(one.words) and not one.is_question)
        for one in clauses(text)
    )


def fix_in(text: str) -> str:
    """A resolving message as its person's words on the fix. Empty if it says no more than that it is over."""
    lines = [line for line in text.splitlines() if line.strip() and not is_log_line(line)][:_MOST_LINES_OF_A_FIX]
    if all(_ONLY_OVER.fullmatch(one.words) for one in clauses("\n".join(lines))):
        return ""
    return shorten(" ".join(" ".join(lines).split()), _LONGEST_FIX)
