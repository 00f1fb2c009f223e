"""Finds the owner in a person's words: after a key, in a sentence, or alone in answer to the question."""

import re
from typing import NamedTuple

from bot.filing.clauses import is_supposed
from bot.filing.everyday_words import is_everyday_word
from bot.lazy_regex import regex
from bot.values import Owner

DECORATION = " \t`*_'\",;.>"

_MYSELF = frozenset({"me", "myself", "i"})
# A comma before one more word is a list of people, which stays whole and is refused.
_END_OF_NAME = regex(
    r"[;:(!]|,(?= ?\w+ )|\. | - |,?\s(?:the|is|please|pls|[Tt]hanks|thx|pool|workers|queue|will|can)\b"
)
_NAME = r"(?P<name>@?[^\W\d_][\w'-]*+(?:\.\w++)*+(?: (?-i:[A-ZÀ-Þ][^\W\d_][\w'-]*+)){0,2})"
_IT = r"(?:this|it|that|the (?:ticket|incident|case))(?: one)?"
_START = r"(?:^|(?<=[,;.!] )|(?<= and )|(?<= - ))[ *]*(?:(?:ok|okay|yes|sure|please|pls|the|new|can you) )*"
_END = (
    r"(?: (?:now|please|pls|thanks|btw|instead|for now|today|here))*"
    r"(?:[.!]*+ *+$|(?=[,;.!] | \(| - | and (?:the|job|worker) ))"
)
_SENTENCES = [
    regex(_START + sentence + _END, re.IGNORECASE)
    for sentence in [
        rf"(?:queue[ _]work[ _])?owner(?: (?:is|will be|should be)(?: now)?|'s) {_NAME}",
        rf"(?:(?:re)?assign(?:ed)?(?: {_IT})?|(?:give|pass) {_IT}(?: on)?"
        rf"|hand(?:ing)?(?: {_IT})?(?: ?over| ?off)?(?: {_IT})?|(?:set|change) (?:the )?owner) to {_NAME}",
        rf"(?:assign|owner) (?=@|me\b){_NAME}",
        rf"(?:make|put) {_NAME} (?:down )?(?:as )?(?:the )?owner",
        rf"(?:it's |it is )?owned by {_NAME}",
        rf"{_NAME} (?:is|will be) (?:the )?owner",
        rf"{_NAME} (?:owns|is taking|takes|(?:will|can) (?:own|take)) (?:{_IT}|over)",
        rf"(?P<name>I)(?:(?:'?ll| will| can)? (?:own|take)|(?:'?m| am) taking|(?:'ve)? got) {_IT}",
        r"(?P<name>I)(?:'?m| am|'?ll be| will be) (?:the )?owner",
    ]
]
# "The owner is dana" counts wherever it stands in a sentence.
_ANYWHERE = r"(?:^|\b(?:the|fyi|btw|and|so|think) )(?:queue[ _]work[ _])?owner is (?:now )?"
_SENTENCES.append(regex(rf"{_ANYWHERE}{_NAME}(?![\w']| or | and \S+$)", re.IGNORECASE))
_ANSWER = regex(
    rf"(?:(?:ok|okay|yes|sure|it'?s|it is|that'?s|that(?: would|'d|'ll) be|make it|put|use),? )*{_NAME}"
    r"(?:,? (?:please|pls|thanks|then|I guess|for now|does|do|am|is|will|can))*(?: :\w+:)?[.!]*",
    re.IGNORECASE,
)
_TAKES_IT = regex(r"(?:(?:it'?s|that'?s|this one'?s) )?mine[.!]*|(?:I'?m |I am )?on it[.!]*|taking it[.!]*", re.I)


class OwnerSentence(NamedTuple):
    owner: Owner | None
    """None if it names a group, which is no owner."""
    start: int
    end: int


def owner_after_key(typed: str, author: Owner | None, is_formal: bool) -> Owner | None:
    person = _END_OF_NAME.split(typed, maxsplit=1)[0].strip(DECORATION)
    if person.lower() in _MYSELF:
        return author
    first, _, others = person.partition(" ")
    if (member := Owner.parse(first.rstrip(","))) and member.slack_id and "@" not in others:
        return member
    # "owner: good question" is talk.
    return Owner.parse(person) if is_formal or not others[:1].islower() else None


def owner_in_sentence(line: str, author: Owner | None) -> OwnerSentence | None:
    """Reads "the owner is dana", "assign to @dana" or "I'll take it"."""
    for sentence in _SENTENCES:
        if (found := sentence.search(line)) and not _is_in_doubt(found):
            owner = _person(found["name"], author)
            if owner or found["name"].startswith("@"):
                return OwnerSentence(owner, *found.span())
    return None


def owner_in_answer(text: str, author: Owner | None) -> Owner | None:
    """For a reply to the question of who owns it, where "me" or a name alone is enough."""
    text = text.strip(DECORATION + "\n")
    if _TAKES_IT.fullmatch(text):
        return author
    if sentence := owner_in_sentence(text, author):
        return sentence.owner
    return _person(answer["name"], author) if (answer := _ANSWER.fullmatch(text)) else None


def _is_in_doubt(found: re.Match[str]) -> bool:
    before, after = found.string[: found.start()], found.string[found.end() :]
    return bool(is_supposed(before) or re.match(r"[^,;.]*\?", after))


def _person(name: str, author: Owner | None) -> Owner | None:
    """With no key before it, a word is a name only if it is not an everyday word."""
    if name.lower() in _MYSELF:
        return author
    if not name.startswith("@") and any(map(is_everyday_word, name.split())):
        return None
    return Owner.parse(name)
