"""Other tools' messages, as text that the classifier reads.

Laravel's log channel, Sentry and others take an error apart into fields and blocks. Here it is put together again as an
entry of laravel.log. Any other tool's message, such as Horizon's, is read as it stands.
"""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from pydantic_core import from_json

from bot.classifier import holds_evidence
from bot.classifier.answer import Answer
from bot.classifier.verdicts import Verdict
from bot.filing.statement import Statement
from bot.intake.slack_markup import Message, block_text, message_text, undo_markup
from bot.slack.api import Json
from bot.slack.monitors import is_no_alert, monitors_word, still_firing
from bot.values import parse_scope_name

_LEVELS = frozenset({"DEBUG", "INFO", "NOTICE", "WARNING", "ERROR", "CRITICAL", "ALERT", "EMERGENCY"})
_NO_ENVIRONMENT = "laravel"
"""What Laravel itself writes before the level when it does not know the environment."""
_SENTRY_LINK = re.compile(r"/issues/\d+/[^\"|>]*referrer=slack|sentry[^\"|> ]*/issues/\d+")
_CULPRIT = re.compile(r"(?:[A-Z]+ )?\S+(?: in \S+)?")
"""A path, a class or a route. Where an issue has none, the AI's sentence stands in its place."""

_NOTHING_WRONG = frozenset({Verdict.NO_WORKER_INCIDENT, Verdict.PLANNED_RESTART})
_ONLY_OF_QUEUES = frozenset(
    {
        Verdict.QUEUE_NOT_CONSUMED,
        Verdict.QUEUE_BACKLOG,
        Verdict.ALL_JOBS_FAILING,
        Verdict.JOB_TIMEOUT_THEN_DEFAULT_KILL,
        Verdict.JOB_TIMEOUT_REACHABLE_EXIT,
        Verdict.JOB_TIMEOUT_SEEN,
        Verdict.JOB_STUCK,
        Verdict.RETRY_AFTER_OVERLAP,
        Verdict.WORKER_MEMORY_LIMIT,
    }
)
_SIGN_OF_A_WORKER = re.compile(
    r"Queue[/\\]+(?:Worker|Jobs|CallQueued|Listener|Console)|[/\\]Jobs[/\\]|attempted too many times"
    r"|queue:(?:work|listen)|artisan'? '?horizon|Laravel\\+Horizon|laravel/horizon/src/(?:Master)?Supervisor"
    # Under a long release path, Monolog's cut leaves no frame of the worker. Only a worker reserves jobs.
    r"|SQL: (?:select \* from|update) [^\n]{0,200}\breserved_at\b"
)
_SIGN_OF_A_REQUEST = re.compile(r"Http[/\\]+(?:Controllers|Kernel)|Routing[/\\]+Controller|public[/\\]+index\.php")


@dataclass(frozen=True)
class Alert:
    text: str
    """Free of Slack's markup, and not yet redacted."""
    statement: Statement = field(default_factory=Statement)
    monitor_says: str = ""
    """A monitor's word that workers or a queue are in trouble. It is a claim, and no evidence."""
    is_about_a_job: bool = False
    is_no_alert: bool = False


def read_alert(message: Message) -> Alert:
    for read in (_from_laravel, _from_sentry, _from_failed_job_monitor, _from_bugsnag):
        if alert := read(message):
            return alert
    text = still_firing(undo_markup(message_text(message)))
    if is_no_alert(message):
        return Alert(text, is_no_alert=True)
    sentence, claim = monitors_word(message, text) or ("", Statement())
    return Alert(text, claim, sentence)


def may_be_about_a_queue(alert: Alert) -> bool:
    """The quick test, which spares most messages a triage."""
    return not alert.is_no_alert and bool(alert.monitor_says or alert.is_about_a_job or holds_evidence(alert.text))


def is_queue_alert(alert: Alert, answer: Answer) -> bool:
    """Nobody asked for an answer, so an error that a web request could just as well throw needs a sign of a worker."""
    if alert.monitor_says or alert.is_about_a_job:
        return True
    if answer.verdict in _NOTHING_WRONG or not may_be_about_a_queue(alert):
        return False
    if answer.verdict in _ONLY_OF_QUEUES or any(program.role == "queue" for program in answer.programs):
        return True
    return bool(_SIGN_OF_A_WORKER.search(alert.text)) and not _SIGN_OF_A_REQUEST.search(alert.text)


def _fields(message: Message) -> dict[str, str]:
    first = (message.get("attachments") or [{}])[0]
    return {one.get("title") or "": str(one.get("value") or "") for one in first.get("fields") or []}


def _from_laravel(message: Message) -> Alert | None:
    """Monolog posts one attachment. The level is a field; in the short form it is the title."""
    [attachment, *others] = message.get("attachments") or [{}]
    fields = _fields(message)
    level = fields.pop("Level", None) or attachment.get("title")
    if others or level not in _LEVELS or not attachment.get("text"):
        return None
    context = {title[:1].lower() + title[1:]: _field_value(value) for title, value in fields.items()}
    if attachment.get("title") == level and isinstance(whole := context.pop("context", None), dict):
        context |= whole
    words = undo_markup(attachment["text"])
    if isinstance(thrown := context.get("exception"), dict):
        words, context["exception"] = _one_line(words), _as_logged(thrown)
    # Laravel's log file has real line breaks inside its JSON.
    logged = re.sub(r"\\(.)", _unescape_line_break, json.dumps(context, ensure_ascii=False, separators=(",", ":")))
    head = _entry_head(_time(attachment.get("ts"), message), context.get("environment") or context.get("env"), level)
    entry = f"{head} {words} {logged}" if context else f"{head} {words}"
    return Alert(entry, Statement(app=_scope(context.get("app"))))


def _field_value(marked_up: str) -> object:
    """An array is JSON in a fence, which Monolog cuts off at 1,990 bytes. What came before the cut is kept."""
    text = undo_markup(marked_up)
    if not (marked_up.startswith("```") or text.isdecimal()):
        return text
    try:
        return from_json(text, allow_partial=True)
    except ValueError:
        return text


def _as_logged(thrown: Json) -> str:
    name, words = thrown.get("class", "Exception"), _one_line(str(thrown.get("message", "")))
    code = f"(code: {thrown['code']})" if "code" in thrown else ""
    place = f" at {thrown['file']}" if "file" in thrown else ""
    trace = thrown["trace"] if isinstance(thrown.get("trace"), list) else []
    frames = [f"#{number} " + re.sub(r":(\d+)$", r"(\1)", str(frame)) for number, frame in enumerate(trace)]
    return "\n".join([f"[object] ({name}{code}: {words}{place})", "[stacktrace]", *frames, ""])


def _unescape_line_break(escape: re.Match[str]) -> str:
    return "\n" if escape[1] == "n" else escape[0]


def _from_sentry(message: Message) -> Alert | None:
    """Sentry's blocks are a linked title, the culprit, and then the error's message or else an AI's guess at its cause.

    The guess is left out. With one, the start of the message is in the title, and all of it in the fallback text.
    """
    blocks = message.get("blocks") or [{}]
    if not _SENTRY_LINK.search(json.dumps(blocks[0])):
        return None
    title, *below = (block_text(block) for block in blocks)
    title = re.sub(r"^(?: *:\w+:)+", "", undo_markup(title)).strip(" *\n")
    fallback = re.fullmatch(r"\[([^\]]+)\] (.+)", undo_markup(message.get("text") or ""), re.DOTALL)
    if quoted := next((text for text in below[:2] if text.startswith("```")), None):
        error = f"{title}: {undo_markup(quoted).strip()}"
    else:
        error = fallback[2] if fallback else title
    culprit = _CULPRIT.fullmatch(undo_markup(below[0])) if below and below[0] != quoted else None
    environment = re.search(r"\benvironment: `([^`]+)`", "\n".join(below))
    head = _entry_head(float(message["ts"]), environment[1] if environment else None, "ERROR")
    entry = f"{head} {_one_line(error)}" + (f" in {culprit[0]}" if culprit else "")
    return Alert(entry, Statement(app=_scope(fallback and fallback[1])))


def _from_failed_job_monitor(message: Message) -> Alert | None:
    """Its field "Exception" holds only the trace."""
    fields = {title: undo_markup(value) for title, value in _fields(message).items()}
    if not fields.keys() >= {"Exception message", "Job class"}:
        return None
    head, job = _entry_head(float(message["ts"]), None, "ERROR"), fields["Job class"]
    entry = f"{head} {_one_line(fields['Exception message'])} in {job}\n[stacktrace]\n{fields.get('Exception', '')}"
    return Alert(entry, is_about_a_job=True)


def _from_bugsnag(message: Message) -> Alert | None:
    heading = re.search(r" in (\S+) from <[^|>]*bugsnag[^|>]*\|([^>]+)>(?: in (\S+))?", message.get("text") or "")
    if not (heading and (error := _fields(message).get("Error"))):
        return None
    environment, app, culprit = heading.groups()
    entry = f"{_entry_head(float(message['ts']), environment, 'ERROR')} {_one_line(undo_markup(error))}"
    return Alert(entry + (f" in {culprit}" if culprit else ""), Statement(app=_scope(app)))


def _entry_head(at: float, environment: object, level: str) -> str:
    channel = re.sub(r"[^\w-]", "-", _scope(environment) or _NO_ENVIRONMENT)
    return f"[{datetime.fromtimestamp(int(at), UTC).isoformat()}] {channel}.{level}:"


def _time(logged_at: object, message: Message) -> float:
    return float(str(logged_at) if re.fullmatch(r"\d{9,10}(?:\.\d+)?", str(logged_at)) else message["ts"])


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _scope(value: object) -> str | None:
    return parse_scope_name(value) if isinstance(value, str) else None
