"""Listeners for `/queue-triage`, its form, and the message shortcut."""

from dataclasses import asdict, dataclass, replace

from slack_bolt import Ack

from bot.cases.reports import Incoming, Order
from bot.filing.caveats import OLDEST_LOOK_SECONDS
from bot.filing.statement import Statement
from bot.slack import blocks
from bot.slack.api import Identity, Json
from bot.slack.conversation import Conversation, Heard
from bot.slack.form_opener import FormOpener
from bot.slack.forms import Submission, report_form
from bot.slack.incoming import from_message, from_text, has_evidence, is_empty
from bot.slack.looking import Lookout
from bot.slack.private_messages import HELP, Reader, tell
from bot.slack.replies import ask, understood
from bot.slack.tables import Thread
from bot.slack.threads import hand_in, new_thread
from bot.store.database import Database
from bot.store.outbox import Task, enqueue

COMMAND = "/queue-triage"
SHORTCUT = "triage_message"
_MOST_DIGITS_OF_DAYS = 4


@dataclass(frozen=True)
class CommandListeners:
    database: Database
    me: Identity
    forms: FormOpener
    lookout: Lookout

    def on_command(self, ack: Ack, command: Json) -> object:
        text, member, trigger = command.get("text") or "", command["user_id"], command["trigger_id"]
        about = {"channel": command["channel_id"], "response_url": command.get("response_url") or ""}
        incoming = understood(from_text(trigger, member, command.get("team_id"), self.database.now(), text))
        reader, is_only_words = Reader(member, about["response_url"]), not has_evidence(incoming)
        match text.lower().split():
            case ["help"]:
                return ack(**blocks.simple(HELP).arguments())
            case []:
                self.forms.open(report_form(about), reader, trigger)
            case ["report", days] | ["report", days, "days"] if days.isdecimal() and len(days) <= _MOST_DIGITS_OF_DAYS:
                with self.database.writing() as session:
                    enqueue(session, Task.SHOW_REPORT, trigger, self.database.now(), **asdict(reader), days=days)
            case [first, *_]:
                said = replace(incoming, order=Order.RESOLVE) if first == "resolve" else incoming
                heard = Heard(said, about["channel"], response_url=about["response_url"])
                with self.database.writing() as session:
                    is_done = (
                        is_only_words
                        and Conversation(session, self.lookout, heard, self.database.now()).outside_a_case()
                    )
                if not is_done:
                    self._start(about, heard.as_first_report(self.lookout.config, is_only_words=is_only_words))
        return ack()

    def on_report_form(self, ack: Ack, body: Json) -> None:
        form, user = Submission(body["view"]), body["user"]
        statement, faults = form.statement()
        text, files = form.get("text") or "", form.get("files", "files") or []
        incoming = from_text(body["view"]["id"], user["id"], user.get("team_id"), self.database.now(), text, files)
        if statement:
            incoming = replace(incoming, statement=incoming.statement.followed_by(statement))
        if "case" not in form.about and is_empty(incoming) and not faults:
            faults = {"text": "Paste some lines, or attach a screenshot or a log."}
        if faults:
            ack(response_action="errors", errors=faults)
            return
        if "case" in form.about:
            with self.database.writing() as session:
                ask(session, self.lookout, session.get_one(Thread, form.about["case"]), incoming, self.database.now())
        else:
            self._start(form.about, incoming)
        ack()

    def on_shortcut(self, ack: Ack, body: Json) -> None:
        message, user = body["message"], body["user"]
        if self.me.wrote(message):
            message = {"ts": message["ts"], "thread_ts": message.get("thread_ts")}
        incoming = replace(from_message(message, self.me), author=user["id"], team=user.get("team_id"))
        about = {"channel": body["channel"]["id"], "response_url": body.get("response_url")}
        thread_ts = message.get("thread_ts") or message["ts"]
        if not self._start(about, incoming, thread_ts, self._doubt(incoming, message)):
            with self.database.writing() as session:
                words = "I have read that message already. My answer is in its thread."
                reader = Reader(user["id"], about["response_url"] or "", about["channel"], thread_ts)
                tell(session, body["trigger_id"], reader, words, self.database.now())
        ack()

    def _doubt(self, incoming: Incoming, message: Json) -> Incoming | None:
        """Whoever asks about an old message, or one in a thread, may see trouble that the message does not show."""
        now = self.database.now()
        if not message.get("thread_ts") and now - incoming.sent_at <= OLDEST_LOOK_SECONDS:
            return None
        return Incoming(f"{incoming.key} asked", incoming.author, now, Statement(reports_trouble=True), incoming.team)

    def _start(
        self, about: Json, incoming: Incoming, thread_ts: str | None = None, doubt: Incoming | None = None
    ) -> bool:
        thread = new_thread(about["channel"], thread_ts, incoming, self.database.now())
        thread.response_url = about["response_url"]
        with self.database.writing() as session:
            is_news = hand_in(session, self.me, thread, incoming, self.database.now())
            if is_news and doubt:
                hand_in(session, self.me, thread, doubt, self.database.now())
            if is_news:
                self.lookout.look_for(session, thread, incoming, self.database.now())
        return is_news
