"""Values that a person typed. Each parser returns None for what does not count, such as "?" or "unknown"."""

import re
import unicodedata
from dataclasses import dataclass

from bot.lazy_regex import regex

NONE = "none"
TIMEOUTS = ("job_timeout", "worker_timeout", "retry_after")

_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}
_NUMBER_WORDS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10, "thirty": 30}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,3})?) ?(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)?"
_DURATION = regex(rf"{_AMOUNT}(?: ?{_AMOUNT})?")
_SIGNALS = {1: "HUP", 2: "INT", 3: "QUIT", 6: "ABRT", 7: "BUS", 9: "KILL", 11: "SEGV", 15: "TERM"}
_SIGNAL_NAMES = "|".join([*_SIGNALS.values(), "ALRM", "FPE", "ILL", "PIPE", "TRAP", "USR1", "USR2", "XCPU"])
_NOT_A_PERSON = regex(
    r"\b(tbd|tba|tbc|todo|none|null|nil|unknown|unassigned|missing|pending|nobody|no ?one|no idea|dunno|don'?t|to be|"
    r"(some|any|every) ?(one|body)|whoever|here|channel|all|us|we|they|me|myself|idk|not|name|redacted|"
    r"\w*teams?|squad|group|crew|guild|dept|department|folks|people|on[ -]?call|ops|devops|sre|infra|infrastructure|"
    r"platform|back[ -]?end|front[ -]?end|engineering|engineers|devs|developers|admins|support|"
    r"(slack|deploy|alert|build|ci)?bot)\b|^(you|no|yes)$| (and|or) "
)
_SLACK_USER = regex(r"<?@([UW][A-Z0-9_]{2,})>?|([UW](?=[A-Z]*\d)[A-Z0-9]{2,})")
_USER_GROUP = regex(r"S(?=[A-Z]*\d)[A-Z0-9]{2,}")
_NAME_PUNCTUATION = " ._'’-"
_MOST_WORDS = 5
_LONGEST_VALUE = 80
_SCOPE_NAME = regex(r"[^\W_](?:[\w ./-]{0,58}[^\W_])?")
_NOT_A_SCOPE = frozenset({"none", "null", "unknown", "missing", "tbd", "n/a", "idk", "not sure", "no idea", "redacted"})
_SCOPE_SHORT_FORMS = {
    "prod": "production",
    "prd": "production",
    "live": "production",
    "stage": "staging",
    "stg": "staging",
    "dev": "development",
    "develop": "development",
}


def parse_seconds(typed: int | str | None) -> int | str | None:
    """Whole seconds or "none", from 120, "120s", "2m", "1m 30s" or "two minutes"."""
    text = str(typed).strip().lower() if typed is not None else ""
    if text == NONE:
        return NONE
    first_word, _, unit = text.partition(" ")
    if unit and first_word in _NUMBER_WORDS:
        text = f"{_NUMBER_WORDS[first_word]} {unit}"
    if not (match := _DURATION.fullmatch(text)):
        return None
    first, first_unit, second, second_unit = match.groups()
    if second and not first_unit:
        return None
    seconds = float(first) * _UNIT_SECONDS[(first_unit or "s")[0]]
    seconds += float(second or 0) * _UNIT_SECONDS[(second_unit or "s")[0]]
    return int(seconds) if seconds.is_integer() else None


def parse_last_exit(typed: int | str | None) -> str | None:
    """An exit in Supervisor's words, or "none", from "SIGKILL", "137" or a whole log line."""
    text = str(typed).strip().upper() if typed is not None else ""
    if text == NONE.upper():
        return NONE
    if named := re.search(rf"\bSIG({_SIGNAL_NAMES})\b|^({_SIGNAL_NAMES})(?:ED)?$", text):
        return f"terminated by SIG{named[1] or named[2]}"
    if (numbered := re.search(r"(?:SIGNAL |KILL -|KILLED, STATUS=)(\d{1,2})\b", text)) and int(numbered[1]) in _SIGNALS:
        return f"terminated by SIG{_SIGNALS[int(numbered[1])]}"
    if status := re.search(r"(?:\b(?:EXIT|EXITED|STATUS|CODE)[ :=(]{0,3}|^(?=\d+$))(\d{1,3})\b", text):
        return f"exit status {int(status[1])}" if int(status[1]) < 256 else None
    return None


def parse_scope_name(text: str | None) -> str | None:
    """An app's or environment's name in one spelling, so that "Prod" and "production" are the same scope."""
    name = " ".join((text or "").split()).strip("\"'`").lower()
    if not _SCOPE_NAME.fullmatch(name) or name in _NOT_A_SCOPE:
        return None
    return _SCOPE_SHORT_FORMS.get(name, name)


def parse_owner(typed: str | None) -> str | None:
    """The name, if it can be one person's."""
    name = " ".join((typed or "").split()).removeprefix("@")
    # Many scripts need combining marks, which are not letters to Python.
    is_spelled = all(unicodedata.category(sign)[0] in "LMN" or sign in _NAME_PUNCTUATION for sign in name)
    if not (is_spelled and name[:1].isalpha() and len(name) <= _LONGEST_VALUE and name.count(" ") < _MOST_WORDS):
        return None
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return None if _NOT_A_PERSON.search(words) or _NOT_A_PERSON.search(name.lower()) else name


def is_user_group(text: str | None) -> bool:
    """Whether it is the ID of a Slack user group."""
    return bool(_USER_GROUP.fullmatch((text or "").strip()))


@dataclass(frozen=True)
class Owner:
    name: str
    slack_id: str | None = None

    @classmethod
    def parse(cls, typed: str | None) -> "Owner | None":
        """A Slack member ID or one person's name. An ID stands in for the name until it is looked up."""
        if member := _SLACK_USER.fullmatch((typed or "").strip()):
            return cls.in_slack(member[1] or member[2])
        return cls(name) if (name := parse_owner(typed)) and not is_user_group(name) else None

    @classmethod
    def in_slack(cls, member: str) -> "Owner":
        return cls(member, member)
