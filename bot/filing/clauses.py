"""A person's message as plain clauses: lower case, contractions spelled out, and no pasted log lines."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.lazy_regex import regex

_LOG_LINE = regex(
    r"(?:\d{4}[-/]\d\d[-/]\d\d[ T]|\b[A-Z][a-z]{2} +\d\d? |-\d{4} |^\W{0,4})\d\d:\d\d:\d\d"
    r"|^\s*(?:[{$]|#(?![a-z])|//)|\bWorker STOPPED\b|\b(?:stopped|exited): \S+ \("
    r"|^[\w:.-]+: (?:stopped|started)$|^[\w:.-]+ {2,}[A-Z]{5,8} {2}"
)
_SPELLINGS = [
    (regex(short), spelled_out)
    for short, spelled_out in [
        (r"(?<![^ ]):[a-z_+-][\w+-]*:(?![^ ])|[*`~\"]|(?<!\w)_|_(?!\w)|(?<!\w)'|'(?!\w)", " "),
        (r"\bwon'?t\b", "will not"),
        (r"\bcan(?:'?t|not)\b", "can not"),
        (r"\bain'?t\b", "is not"),
        (r"\b(is|are|was|were|has|have|had|do|does|did|could|would|should)n'?t\b", r"\1 not"),
        (r"'s\b|(?<=^it)s\b|(?<=\bthat)s\b", " is"),
        (r"'re\b| r\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"\s+", " "),
    ]
]
_BREAK = regex(
    r"[!,;()]|\.(?!\w)|(?<=\?)| - "
    r"| (?=(?:but|yet|why|what|who|can (?:you|some\w+|any\w+|we|i)|any(?:one| ideas?)|help) )"
)
_NOT_STATED = regex(r"(?i)\b(?:if|whether|unless|maybe|default|thought|suppose|not)\b[^,;.]*$")
_LOOK_BEHIND = 60
_QUESTION = regex(
    r"^(?:(?:hey|hi|so|but|and) )?(?:why |how )?(?:is|are|was|were|has|have|did|does|do|can|could|should|would)\b"
    r"(?! not| been| no )|^(?:what|how)\b|\?$"
)


class Clause(NamedTuple):
    words: str
    is_question: bool


def is_log_line(line: str) -> bool:
    return bool(_LOG_LINE.search(line))


def is_supposed(before: str) -> bool:
    """Whether the words before a statement make it a guess or a condition."""
    return bool(_NOT_STATED.search(before[-_LOOK_BEHIND:]))


def clauses(text: str) -> Iterator[Clause]:
    for line in text.splitlines():
        if is_log_line(line):
            continue
        line = line.lower()
        for short, spelled_out in _SPELLINGS:
            line = short.sub(spelled_out, line)
        for part in _BREAK.split(line):
            if words := part.strip():
                yield Clause(words, bool(_QUESTION.search(words)))
