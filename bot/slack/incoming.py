"""A Slack message or form as a report: markup undone, secrets redacted, typed lines read."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bot.cases.reports import Attachment, Incoming
from bot.classifier import classify, holds_evidence
from bot.filing.forbidden_fixes import sets_exit_124
from bot.filing.orders import fix_in, says_resolved
from bot.filing.typed_lines import read_message
from bot.intake import clean_text
from bot.intake.slack_markup import Message, message_files, message_text, undo_markup
from bot.slack.alerts import read_alert
from bot.slack.api import Identity, Json
from bot.values import Owner

_LONGEST_NAME = 120


def from_text(
    key: str, author: str, team: str | None, sent_at: float, text: str, files: Iterable[Message] = ()
) -> Incoming:
    written = clean_text(undo_markup(text))
    statement, rest = read_message(written, Owner.in_slack(author))
    fix = fix_in(written) if says_resolved(rest) else ""
    return Incoming(key, author, sent_at, statement, team, [_attachment(file) for file in files], fix=fix).with_text(
        rest
    )


def from_message(message: Json, me: Identity) -> Incoming:
    message = _without_me(message, me)
    ts, author, files = message["ts"], message.get("user", ""), message_files(message)
    team = message.get("user_team") or message.get("team")
    if message.get("bot_id"):
        # An alert quotes errors and users' input, so its words are never an order or a typed line.
        alert = read_alert(message)
        statement, attachments = alert.statement, [_attachment(file) for file in files]
        incoming = Incoming(ts, author, float(ts), statement, team, attachments).with_text(clean_text(alert.text))
    else:
        incoming = from_text(ts, author, team, float(ts), message_text(message), files)
    return replace(incoming, edited_at=float(message.get("edited", {}).get("ts", 0)))


def has_evidence(incoming: Incoming) -> bool:
    return bool(incoming.files) or _text_is_evidence(incoming)


def without_chatter(incoming: Incoming) -> Incoming:
    """For a message that was not addressed to the bot: only what bears on the case is kept."""
    return incoming if _text_is_evidence(incoming) else incoming.with_text("")


def is_empty(incoming: Incoming) -> bool:
    return not (incoming.statement or incoming.files or incoming.text.strip())


def _without_me(message: Json, me: Identity) -> Json:
    """Drops the mention that called the bot, and any of its own replies that is forwarded: they quote old evidence."""
    # After "=" or ":" the bot's name is a value, and is refused as one.
    text = re.sub(rf"(?<![=:])(?<![=:] )<@{me.user}(?:\|[^>]*)?>[ :,]*", "", message.get("text") or "")
    attachments = [one for one in message.get("attachments") or [] if one.get("author_id") != me.user]
    return {**message, "text": text, "attachments": attachments}


def _text_is_evidence(incoming: Incoming) -> bool:
    text = incoming.text
    # An error that no format knows is evidence too, and stands in the way of an all-clear.
    return holds_evidence(text) or sets_exit_124(text) or bool(text and classify({"message": text}).unread)


def _attachment(file: Message) -> Attachment:
    name = " ".join(clean_text(file.get("name") or "file").split())[:_LONGEST_NAME]
    return Attachment(file["id"], name, is_image=(file.get("mimetype") or "").startswith("image/"))
