"""Listeners for the card's buttons and their forms. A press is a report, so a second one changes nothing."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from slack_bolt import Ack
from sqlmodel import Session

from bot.cases.evidence import correct_transcript, transcripts
from bot.cases.reports import Incoming, Order, retry
from bot.cases.view import CaseState, CaseView, load_view
from bot.classifier.verdicts import Verdict
from bot.escalation.orders import Wish, give
from bot.filing.rules import Status, TicketKind
from bot.filing.statement import Overrule, Statement
from bot.intake import clean_text
from bot.slack.api import Json
from bot.slack.card import QUESTIONS, Button
from bot.slack.details import draw_details
from bot.slack.form_opener import FormOpener
from bot.slack.forms import Submission, corrected_transcripts, overrule_form, report_form, transcript_form
from bot.slack.looking import Lookout
from bot.slack.posted_files import FileKind, ask_for_file
from bot.slack.private_messages import Reader, tell
from bot.slack.replies import ask
from bot.slack.tables import Thread
from bot.store.database import Database
from bot.store.outbox import Task, enqueue
from bot.tickets.render import Templates
from bot.values import NONE, Owner

_OWNER_ONLY = "Only the QUEUE_WORK_OWNER can overrule."
_CASE_IS_GONE = "That card's case is no longer here. Mention me with the evidence to start a new one."
_NOTHING = Statement()
_WISHES = {Button.ON_IT: Wish.TAKE, Button.ESCALATE: Wish.ESCALATE, Button.SNOOZE: Wish.SNOOZE}
_FILES = {Button.COLLECTOR: FileKind.COLLECTOR, Button.TIMELINE: FileKind.TIMELINE}


@dataclass(frozen=True)
class ButtonListeners:
    database: Database
    forms: FormOpener
    templates: Templates
    lookout: Lookout

    def on_button(self, ack: Ack, body: Json) -> None:
        action, channel = body["actions"][0], body["channel"]["id"]
        with self.database.writing() as session:
            thread = session.get(Thread, action["block_id"])
            reader = Reader(body["user"]["id"], body.get("response_url") or "")
            excuse: str | None = _CASE_IS_GONE
            # The owner's direct message has an On it of its own.
            is_from_call = action["action_id"] == Button.ON_IT.name and channel.startswith("D")
            if thread and (thread.channel == channel or is_from_call):
                reader = Reader(reader.member, reader.response_url, thread.channel, thread.ts or "")
                excuse = self._press(session, thread, Button[action["action_id"]], reader, body)
            if excuse:
                tell(session, body["trigger_id"], reader, excuse, self.database.now())
        ack()

    def _press(self, session: Session, thread: Thread, button: Button, reader: Reader, body: Json) -> str | None:
        """Returns why the press does nothing, if so."""
        view, trigger, now = load_view(session, thread.case_id), body["trigger_id"], self.database.now()
        save = partial(self._save, session, view.id, trigger, body["user"])
        match button:
            case Button.DETAILS:
                self.forms.open(report_form({"case": view.id}, view.assessment), reader, trigger)
            case Button.MORE:
                self.forms.open(draw_details(view, self.templates), reader, trigger)
            case Button.TRANSCRIPT:
                if not (screenshots := transcripts(session, view.id)):
                    return "That transcript has been deleted, as all evidence is after a time."
                self.forms.open(transcript_form(view.id, screenshots), reader, trigger)
            case Button.OVERRULE:
                if not _is_owner(view, reader.member):
                    return _OWNER_ONLY
                self.forms.open(overrule_form(view.id, _overrulings(view)), reader, trigger)
            case _ if button in _WISHES:
                give(session, view.id, _WISHES[button], reader.member, body["user"].get("team_id"), trigger, now)
                if button is Button.ON_IT and not (view.has_ended or (view.owner and view.owner.slack_id)):
                    save(Statement(volunteer=Owner.in_slack(reader.member)))
            case _ if button in QUESTIONS:
                save(question=QUESTIONS[button])
            case Button.RETRY:
                retry(session, view.id, now)
            case Button.COLLECTOR | Button.TIMELINE:
                ask_for_file(session, view.id, _FILES[button], reader, now)
            case Button.RESOLVE if not view.has_ended:
                save(order=Order.RESOLVE)
            case Button.REOPEN if view.has_ended or view.state is CaseState.WITHDRAWN:
                save(order=Order.REOPEN)
            case _ if statement := _statement(button, view, body):
                save(statement)
            case _:
                enqueue(session, Task.SHOW_CASE, view.id, now, view.id)
                return "That button no longer applies. The card shows how the case stands."
        return None

    def on_overrule_form(self, ack: Ack, body: Json) -> None:
        form = Submission(body["view"])
        reason = clean_text(form.get("reason") or "").strip()
        with self.database.writing() as session:
            view = load_view(session, form.about["case"])
            if not (view.assessment and view.owner and _is_owner(view, body["user"]["id"])):
                fault = _OWNER_ONLY
            elif not reason:
                fault = "Give a reason."
            else:
                fault = ""
                answer, action = view.assessment.answer, form.get("action", "selected_option")["value"]
                picked = form.get("cause", "selected_option") if action == "cause" else None
                overruled = (answer.verdict, answer.pool, answer.program, answer.job)
                cause = Verdict(picked["value"]) if picked else None
                overrule = Overrule(action, reason, view.owner.name, *overruled, cause)
                self._save(session, view.id, body["view"]["id"], body["user"], Statement(overrule=overrule))
        if fault:
            ack(response_action="errors", errors={"reason": fault})
        else:
            ack()

    def on_transcript_form(self, ack: Ack, body: Json) -> None:
        form = Submission(body["view"])
        corrected = {row_id: clean_text(text) for row_id, text in corrected_transcripts(form).items()}
        with self.database.writing() as session:
            for row_id, text in corrected.items():
                correct_transcript(session, form.about["case"], row_id, text)
            # The empty statement records who acted last, which decides whether a ticket may open.
            self._save(session, form.about["case"], body["view"]["id"], body["user"])
        ack()

    def _save(
        self, session: Session, case_id: str, key: str, user: Json, said: Statement = _NOTHING, **more: Any
    ) -> None:
        now = self.database.now()
        incoming = Incoming(key, user["id"], now, said, user.get("team_id"), **more)
        ask(session, self.lookout, session.get_one(Thread, case_id), incoming, now)


def _statement(button: Button, view: CaseView, body: Json) -> Statement | None:
    """None where the case has moved on since the card was drawn."""
    missing = view.assessment.answer.missing if view.assessment else []
    match button:
        case Button.OWN:
            return Statement(volunteer=Owner.in_slack(body["user"]["id"]))
        case Button.PICK_OWNER:
            return Statement(volunteer=Owner.in_slack(body["actions"][0]["selected_user"]))
        case Button.HAND_OVER:
            return Statement(owner=Owner.in_slack(body["actions"][0]["selected_user"]))
        case Button.NO_JOB if "job_timeout" in missing:
            return Statement(job_timeout=NONE)
        case Button.NO_EXIT if "last_exit" in missing:
            return Statement(last_exit=NONE)
        case Button.FILE_ANYWAY | Button.OPEN_TICKET:
            return Statement(wants_ticket=True)
        case Button.SEPARATE if view.joined_because:
            return Statement(wants_own_ticket=True)
    return None


def _is_owner(view: CaseView, member: str) -> bool:
    return bool(view.owner and view.owner.slack_id == member)


def _overrulings(view: CaseView) -> list[str]:
    decision = view.assessment.decision if view.assessment else None
    is_outage = bool(decision and decision.kind is TicketKind.OUTAGE)
    can_withdraw = bool(view.ticket and decision and decision.status is not Status.WITHDRAWN)
    return ["cause", *(["outage"] if not (is_outage and can_withdraw) else []), *(["withdraw"] if can_withdraw else [])]
