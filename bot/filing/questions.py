"""What a person asks of the bot. Each question has a few key words, and a button for when they fail."""

from enum import StrEnum

from bot.filing.clauses import clauses
from bot.lazy_regex import regex


class Question(StrEnum):
    SNOOZE = "snooze"
    ESCALATE = "escalate"
    ON_IT = "on_it"
    HAND_OVER = "hand_over"
    CANNOT_RUN = "cannot_run"
    BEFORE = "before"
    CATCH_UP = "catch_up"
    FIX = "fix"
    STATUS = "status"
    YES = "yes"
    NO = "no"
    THANKS = "thanks"
    UNCLEAR = "unclear"


# An order starts its clause, so that "do not escalate" is none.
_ORDER = r"^(?:(?:ok|okay|please|pls|just|let is|(?:can|could) (?:you|we)) )*"
_STATES = r"down|up|out|broken|wrong|stuck|dead|fixed|resolved|over|back|ok|okay|working|running|healthy|bad|normal"
_KEY_WORDS = {
    Question.SNOOZE: rf"{_ORDER}(?:snooze|mute|silence)\b",
    Question.ESCALATE: rf"{_ORDER}(?:escalate\b|(?:page|wake) (?:up )?(?:someone|somebody|the))",
    Question.ON_IT: r"^(?:i am |i'?m )?(?:on it|looking(?: into (?:it|this))?)(?: now)?$|^ack$",
    Question.HAND_OVER: rf"{_ORDER}(?:hand(?:ing)? ?(?:it |this )?(?:over|off)|reassign)\b",
    Question.CANNOT_RUN: r"\bcan not (?:run (?:it|this|that|the (?:collector|command|script))|ssh)\b"
    r"|\b(?:no|not have(?: any)?) (?:(?:ssh|shell|server|prod|production) )?access\b",
    Question.BEFORE: r"\b(?:happen\w*|seen?|had)\b.* before\b|\b(?:last|first) time\?|\bhow often\b|\bhistory\b"
    r"|\bwhat\b.* last time\b",
    Question.CATCH_UP: r"\bcatch (?:me|us) up\b|\b(?:summary|summari[sz]e|recap|tldr|^tl$|any (?:news|updates?))\b"
    r"|\bwhat (?:has )?happened\b|\bwhere are we\b|\bwho (?:has|owns|is (?:\w+ing )?(?:on|at|into)) (?:it|this)\b"
    r"|^(?:any |an |what is the )?eta\b",
    Question.FIX: r"^(?:\w+ )?(?:how\b.*|can (?:i|we)) (?:fix|solve|stop|prevent|restart)\b"
    r"|\bwhat\b.* (?:do|fix|now|next)\W*$|\bnext steps?\b"
    r"|\bwhat (?:do|should|can) (?:i|we) do\b",
    Question.STATUS: rf"^(?:(?:hey|hi|so|but|and) )?(?:is|are)\b.* (?:{_STATES})\b"
    rf"|\b(?:{_STATES})(?: yet| now| again)?\?$"
    r"|\btell (?:the |our )?(?:customers?|users?|clients?)\b|^(?:what is the )?status\W*$"
    r"|\b(?:any|an) (?:outage|incident)s?\b.*\?"
    r"|\bwhat is going on\b",
    Question.YES: r"^(?:yes|yep|yeah|yup|y|correct)(?: it is| thanks)?$|^it is$",
    Question.NO: r"^(?:no|nope|n)(?: it is not)?$|^it is not$",
    Question.THANKS: r"^(?:\w+ )?(?:thanks|thank you|thx|ty|cheers)(?: \w+){0,2}$|^(?:ok|okay|great|cool|got it)$",
}
_PATTERNS = {question: regex(words) for question, words in _KEY_WORDS.items()}
WHOLE_MESSAGE = frozenset({Question.YES, Question.NO, Question.THANKS})
# A closed list, because any other word may be a report.
_SMALL_TALK = regex(
    r"(?:(?:a|afternoon|all|amazing|are|awesome|bot|bye|can|cheers|cool|do|evening|everyone|for|good|great|haha|hello|"
    r"help|helped|helpful|hey|hi|how|it|job|lol|lot|me|morning|much|nice|night|ok|okay|one|perfect|please|rock|so|team|"
    r"thank|thanks|that|the|there|this|thx|ty|very|was|well done|what|who|wow|you|your)\b\W*)+"
)
_THANKS = regex(r"\b(?:thanks?|thx|ty|cheers)\b")


def is_small_talk(text: str) -> bool:
    """Such as "good morning" or "what can you do?"."""
    said = [clause.words for clause in clauses(text)]
    return bool(said) and all(map(_SMALL_TALK.fullmatch, said))


def question_in(text: str) -> Question | None:
    """The first in the table that any clause holds. "Yes", "no" and "thanks" count only with nothing else beside."""
    said = [clause.words for clause in clauses(text)]
    found = [next((one for one, pattern in _PATTERNS.items() if pattern.search(words)), None) for words in said]
    if set(found) <= {None, Question.THANKS} and is_small_talk(text) and _THANKS.search(text.lower()):
        return Question.THANKS
    if None in found:
        found = [one for one in found if one not in WHOLE_MESSAGE]
    return next((question for question in Question if question in found), None)
