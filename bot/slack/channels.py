"""Who can read a channel: everyone in the workspace, its members only, or another organisation too."""

import time

from bot.slack.api import Json, SlackApi, SlackRefused

_CACHE_SECONDS = 60


def is_shared_outside(channel: Json) -> bool:
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


class Channels:
    """Where Slack will not say, each answer is the one that shows evidence to fewer people."""

    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._known: dict[str, tuple[float, Json | None]] = {}

    def is_private(self, channel: str) -> bool:
        return (info := self._info(channel)) is None or bool(info.get("is_private"))

    def is_shared(self, channel: str) -> bool:
        return (info := self._info(channel)) is None or is_shared_outside(info)

    def _info(self, channel: str) -> Json | None:
        if (known := self._known.get(channel)) and time.monotonic() - known[0] < _CACHE_SECONDS:
            return known[1]
        try:
            info: Json | None = self._slack.call("conversations.info", channel=channel)["channel"]
        except SlackRefused:
            info = None
        self._known[channel] = time.monotonic(), info
        return info
