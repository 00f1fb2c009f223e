"""Chooses the transition that closes or reopens an issue. Each project names its own.

Jira puts Cancelled and Duplicate in the same category as Done, so only the names tell them apart.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.tickets.jira import api
from bot.tickets.tracker import Refused

# A name is clear only if it has no other word: "Close as duplicate" and "Not done" are not.
_MEANS_DONE = r"(mark (as )?)?(done|fix(ed)?|resolved?|completed?|finish(ed)?|closed?)( (this )?(issue|ticket|task))?"
_BEST_DONE = "done|fix|resolve|complete"
_NOT_PLANNED = "won.?t|cancel|declin|reject|withdr|invalid|not a bug"


@dataclass(frozen=True)
class Move:
    transition: api.Transition
    fields: Mapping[str, object] = field(default_factory=dict)

    @property
    def request(self) -> dict[str, object]:
        return {"transition": {"id": self.transition.id}, **({"fields": self.fields} if self.fields else {})}


@dataclass(frozen=True)
class Workflow:
    resolve_by: Sequence[str] = ()
    """The names or ids of transitions that the settings say end as done."""
    close_fields: Mapping[str, object] = field(default_factory=dict)

    def resolve(self, key: str, offered: list[api.Transition]) -> Move:
        closing = _closing(key, offered)
        wanted = {name.casefold() for name in self.resolve_by}
        named = [one for one in closing if wanted & {one.id, one.name.casefold()}]
        clear = named or [one for one in closing if _means_done(one.name) and _means_done(one.status)]
        if not clear:
            raise Refused(
                f"I cannot tell which transition closes {key} as done. Jira offers {_names(closing)}. "
                "Close it by hand, or name the right one in JIRA_RESOLVE_TRANSITION."
            )
        chosen = _best(clear, _BEST_DONE)
        fields = self._fields_on(chosen)
        if chosen.resolutions and "resolution" not in fields:
            if not (done := [one for one in chosen.resolutions if _means_done(one.name)]):
                raise Refused(
                    f"I cannot tell which resolution closes {key} as done. Jira offers {_names(chosen.resolutions)}. "
                    'Close it by hand, or set JIRA_CLOSE_FIELDS to {"resolution": {"name": "..."}}.'
                )
            fields["resolution"] = {"id": done[0].id}
        return Move(chosen, fields)

    def withdraw(self, key: str, offered: list[api.Transition]) -> Move:
        chosen = _best(_closing(key, offered), _NOT_PLANNED)
        fields = self._fields_on(chosen)
        if chosen.resolutions:
            not_planned = (one for one in chosen.resolutions if re.search(_NOT_PLANNED, one.name, re.IGNORECASE))
            fields["resolution"] = {"id": next(not_planned, chosen.resolutions[0]).id}
        return Move(chosen, fields)

    def reopen(self, key: str, offered: list[api.Transition]) -> Move:
        if not (opening := [one for one in offered if one.category != "done"]):
            raise Refused(
                f"Jira offers the token's account no transition from {key} to an open status. Reopen it by hand."
            )
        return Move(_best(opening, "re-?open", "to do|open|backlog"))

    def _fields_on(self, transition: api.Transition) -> dict[str, object]:
        """Jira refuses a field that is not on the transition's screen."""
        return {name: value for name, value in self.close_fields.items() if name in transition.screen}


def _closing(key: str, offered: list[api.Transition]) -> list[api.Transition]:
    if not (closing := [one for one in offered if one.category == "done"]):
        raise Refused(
            f"Jira offers the token's account no transition from {key} to a done status. Close it by hand. "
            "The account may lack the Resolve Issues or Close Issues permission."
        )
    return closing


def _means_done(name: str) -> bool:
    return bool(re.fullmatch(_MEANS_DONE, name.strip(), re.IGNORECASE))


def _best(transitions: list[api.Transition], *patterns: str) -> api.Transition:
    """The first that the earliest pattern matches, or else the first of all."""
    matches = (
        one for words in patterns for one in transitions if re.search(words, f"{one.name} {one.status}", re.IGNORECASE)
    )
    return next(matches, transitions[0])


def _names(options: Sequence[api.Option]) -> str:
    return ", ".join(f'"{one.name}"' for one in options)
