"""Who a Slack member is: a person or a bot, one of us or from another organisation."""

import time
from typing import NamedTuple

from bot.retry import RetryLater
from bot.settings.config import Defaults
from bot.slack.api import USER_GROUP_SCOPE, Identity, Json, SlackApi, SlackRefused
from bot.values import Owner, is_user_group

_CACHE_SECONDS = 600
# An on-call group changes with each shift, and Slack allows about 20 look-ups a minute.
_GROUP_CACHE_SECONDS = 30
_GROUP_REFUSALS = {
    "missing_scope": f"cannot be read without the scope {USER_GROUP_SCOPE}",
    "plan_upgrade_required": "cannot be read on Slack's free plan",
    "no_such_subteam": "does not exist",
}


class Group(NamedTuple):
    members: list[Owner]
    problem: str
    """Why it has no members, to follow the group's name in a sentence."""


class People:
    def __init__(self, slack: SlackApi, me: Identity, allow_external: bool) -> None:
        self._slack = slack
        self._me = me
        self._allow_external = allow_external
        self._known: dict[str, tuple[float, Json | None]] = {}
        self._groups: dict[str, tuple[float, Group]] = {}

    def default_owner(self, defaults: Defaults) -> Owner | None:
        """The one person whom the settings name. The backup stands in for a user group that has nobody."""
        people = self.named_by(defaults.owner)
        if not people and defaults.group:
            people = self.named_by(defaults.backup)
        return people[0] if len(people) == 1 else None

    def named_by(self, setting: str | None) -> list[Owner]:
        if setting and is_user_group(setting):
            return self.group(setting).members
        person = Owner.parse(setting)
        return [found] if person and (found := self.look_up(person)) else []

    def group(self, group_id: str) -> Group:
        known = self._groups.get(group_id)
        if known and time.monotonic() - known[0] < _GROUP_CACHE_SECONDS:
            return known[1]
        try:
            listed = self._slack.call("usergroups.users.list", usergroup=group_id.strip())["users"]
            members = [person for member in sorted(listed) if (person := self.look_up(Owner.in_slack(member)))]
            group = Group(members, "" if members else "has no members")
        except SlackRefused as refusal:
            group = Group([], _GROUP_REFUSALS.get(refusal.code, f"cannot be read ({refusal.code})"))
        except RetryLater:
            if not known:
                raise
            group = known[1]
        self._groups[group_id] = time.monotonic(), group
        return group

    def look_up(self, owner: Owner) -> Owner | None:
        if not owner.slack_id:
            return owner
        member = self._member(owner.slack_id)
        if member is None or member.get("is_bot") or member.get("deleted") or owner.slack_id == "USLACKBOT":
            return None
        name = member.get("profile", {}).get("display_name") or member.get("real_name") or member.get("name")
        return Owner(" ".join((name or owner.slack_id).split()), owner.slack_id)

    def is_outsider(self, member: str, team: str | None) -> bool:
        if self._allow_external:
            return False
        found = self._member(member) or {}
        if self._me.enterprise and found.get("enterprise_user", {}).get("enterprise_id") == self._me.enterprise:
            return False
        return bool(found.get("is_stranger") or {team, found.get("team_id")} - {None, self._me.team})

    def _member(self, member: str) -> Json | None:
        """None if there is no such member; empty if Slack will not say."""
        # A webhook's message has no author.
        if not member:
            return None
        if (known := self._known.get(member)) and time.monotonic() - known[0] < _CACHE_SECONDS:
            return known[1]
        try:
            found: Json | None = self._slack.call("users.info", user=member)["user"]
        except SlackRefused as refusal:
            found = None if refusal.code == "user_not_found" else {}
        self._known[member] = time.monotonic(), found
        return found
