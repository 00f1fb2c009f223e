"""What a message is by its heading: a monitor's word that queue workers are in trouble, or a notice of no trouble."""

import re

from bot.filing.statement import Statement
from bot.intake.slack_markup import Message, block_text, undo_markup
from bot.lazy_regex import regex
from bot.values import parse_scope_name

_IS_OVER = regex(r"^\W*(?:\[(?:resolved|recovered|ok)\b|(?:resolved|recovered):)", re.IGNORECASE | re.MULTILINE)
# A pull request, a commit or a ticket quotes the error that it is about. The bot's own tickets are announced so too.
_IS_ABOUT_WORK = regex(
    r"\b(?:pull|merge) request\b|\bnew commits?\b|\bissue (?:opened|created|closed|reopened)\b|\bnew comment\b"
    r"|/(?:pull|merge_requests|commit)/\w|github\.com/[^/ ]+/[^/ ]+/issues/\d|/browse/[A-Z]+-\d",
    re.IGNORECASE,
)
_FIRING = regex(r"\[FIRING:\d")
_HEALTH = regex(r"Some of the health checks on (.{1,60}) have failed")
_QUEUE_CHECKS = frozenset({"Horizon", "Queue"})
_OF_WORKERS = regex(r"\b(?:queues?|horizon|workers?)\b")
_OF_A_MACHINE = regex(r"\[firing:\d[^\]]*\] (?:kube )?(?:node|host|kubelet)\b")
_ARE_OUT = regex(r"\b(?:crash ?loop\w*|fatal|down|dead|stopped|paused|inactive|not (?:running|ready)|no workers?)\b")
_ARE_BEHIND = regex(r"\b(?:backlog\w*|pending|wait\w*|stuck|fail\w*|size|depth|length|lag|latency|oom\w*|restart\w*)\b")
_ENVIRONMENT = regex(r"\benv(?:ironment)? ?[=:] ?([\w-]+)|\[FIRING:[^\n]*?[( ](production|prod|staging)[ )]")


def is_no_alert(message: Message) -> bool:
    """Whether it says that an alert is resolved, or is a code host's or a tracker's notice."""
    heading = _heading(message)
    return not _FIRING.search(heading) and bool(_IS_OVER.search(heading) or _IS_ABOUT_WORK.search(heading))


def still_firing(text: str) -> str:
    """Grafana lists a group's resolved alerts after those that fire."""
    return text.partition("**Resolved**")[0] if _FIRING.search(text) else text


def monitors_word(message: Message, text: str) -> tuple[str, Statement] | None:
    """The monitor's sentence, and what it amounts to. It reads laravel-health, Alertmanager and Grafana."""
    if health := _HEALTH.search(text):
        checks = [one for one in message.get("attachments") or [] if one.get("title") in _QUEUE_CHECKS]
        sentence = " ".join(undo_markup(one.get("text") or "") for one in checks)
        claim = Statement(app=parse_scope_name(health[1]), claims_dead_pool=True, reports_trouble=True)
        return (sentence, claim) if checks else None
    if not _FIRING.search(text):
        return None
    # "KubePodCrashLooping (queue_worker)" becomes "kube pod crash looping (queue worker)".
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", text).lower()
    are_out = bool(_ARE_OUT.search(words))
    if not (_OF_WORKERS.search(words) and (are_out or _ARE_BEHIND.search(words))) or _OF_A_MACHINE.search(words):
        return None
    named = _ENVIRONMENT.search(text)
    environment = parse_scope_name(named[1] or named[2]) if named else None
    claim = Statement(spoken_environment=environment, claims_dead_pool=are_out or None, reports_trouble=True)
    return " ".join(dict.fromkeys(text.replace("**", "").split("\n"))), claim


def _heading(message: Message) -> str:
    """What stands above the body. A body may quote anything."""
    above = [(message.get("text") or "").partition("\n")[0], *map(block_text, (message.get("blocks") or [])[:1])]
    for attachment in (message.get("attachments") or [])[:1]:
        above += [attachment.get(part) or "" for part in ("pretext", "title", "title_link")]
    return "\n".join(part.partition("\n")[0] for part in above)
