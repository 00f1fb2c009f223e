"""Block Kit pieces. People's text goes only into rich text and plain text, where Slack reads no markup."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.classifier.text.line import shorten
from bot.slack.api import Json
from bot.values import is_user_group

LONGEST_TEXT = 3000
LARGEST_MESSAGE = 12_500
"""Slack refuses blocks of about 13,200 characters in all."""


@dataclass(frozen=True)
class Message:
    summary: str
    """For notifications and screen readers."""
    blocks: Sequence[Json]
    mention: str | None = None

    def arguments(self) -> Json:
        escaped = self.summary.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        ping = f"<!subteam^{self.mention}> " if is_user_group(self.mention) else f"<@{self.mention}> "
        return {"text": ping * bool(self.mention) + shorten(escaped, LONGEST_TEXT), "blocks": self.blocks}


def simple(words: str, mention: str | None = None) -> Message:
    addressed = [member(mention), text(" ")] if mention else []
    return Message(words, [rich(paragraph(*addressed, text(shorten(words, LONGEST_TEXT))))], mention)


def size(blocks: object) -> int:
    return len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")))


def split_lines(words: str, limit: int = LONGEST_TEXT) -> list[str]:
    """Pieces that break at line ends, unless one line is longer than a piece."""
    pieces = []
    while len(words) > limit:
        end = words.rfind("\n", 1, limit + 1)
        pieces.append(words[: end if end > 0 else limit])
        words = words[end + 1 if end > 0 else limit :]
    return [*pieces, words] if words else pieces


def text(words: str, **style: bool) -> Json:
    return {"type": "text", "text": words} | ({"style": style} if style else {})


def link(url: str, label: str) -> Json:
    return {"type": "link", "url": url, "text": label}


def member(member_id: str) -> Json:
    if is_user_group(member_id):
        return {"type": "usergroup", "usergroup_id": member_id}
    return {"type": "user", "user_id": member_id}


def emoji(name: str) -> Json:
    return {"type": "emoji", "name": name}


def paragraph(*elements: Json) -> Json:
    return {"type": "rich_text_section", "elements": list(elements)}


def code(words: str) -> list[Json]:
    return [{"type": "rich_text_preformatted", "elements": [text(piece)]} for piece in split_lines(words)]


def bullets(items: Iterable[Sequence[Json]], style: str = "bullet") -> Json:
    return {"type": "rich_text_list", "style": style, "elements": [paragraph(*item) for item in items]}


def rich(*parts: Json) -> Json:
    return {"type": "rich_text", "elements": list(parts)}


def plain(words: str) -> Json:
    return {"type": "plain_text", "text": words, "emoji": False}


def small(words: str) -> Json:
    return {"type": "context", "elements": [plain(shorten(words, LONGEST_TEXT))]}
