"""The one message that shows a case: what is wrong and where, and then what to do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from sqlmodel import Session

from bot.cases.past import Past, load_past
from bot.cases.view import CaseState, CaseView, TicketView, has_unjudged_reports, load_view
from bot.classifier.answer import Answer, NextStep
from bot.classifier.text.line import shorten
from bot.escalation.state import taking_up
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.questions import Question
from bot.filing.repeats import is_dated
from bot.filing.rules import OUT_OF_WORKERS, Status, has_ongoing_outage
from bot.filing.wording import Light
from bot.looks.tables import CaseLook
from bot.settings.config import Config
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import Message, code, emoji, paragraph, rich, small, text
from bot.slack.card_text import CardText, card_text, filing_state, headline, is_plain_repeat, place_label
from bot.slack.looking import Looking, looking_of
from bot.slack.tables import Thread
from bot.slack.ticket_reply import first_step
from bot.tickets.render import Templates


class Button(StrEnum):
    """The names are the action ids, and the values the labels. A phone shows the first few."""

    ON_IT = "On it"
    RETRY = "Retry"
    OWN = "I own this"
    PICK_OWNER = "Pick the owner"
    OPEN_TICKET = "Open the ticket"
    COLLECTOR = "Get the collector"
    NO_JOB = "No job involved"
    NO_EXIT = "No exit to show"
    RESOLVE = "Resolve"
    REOPEN = "Reopen"
    MORE = "More"
    TIMELINE = "Timeline"
    DETAILS = "Add details"
    FILE_ANYWAY = "File anyway"
    SEPARATE = "File separately"
    TRANSCRIPT = "Show what I read"
    OVERRULE = "Overrule"
    # Offered when a message was not understood.
    STATUS = "Is it fixed?"
    FIX = "How do I fix it?"
    CATCH_UP = "Catch me up"
    BEFORE = "Has this happened before?"
    CANNOT_RUN = "I can't run this"
    HAND_OVER = "Hand over to…"
    ESCALATE = "Escalate"
    SNOOZE = "Snooze for a day"


@dataclass(frozen=True)
class Shown:
    """All that a case's thread is drawn from."""

    view: CaseView
    past: Past = field(default_factory=Past)
    looking: Looking = field(default_factory=Looking)
    taken_up: str = ""
    """Who is on it, or until when it is snoozed."""
    awaits_taker: bool = False
    taker_id: str | None = None
    awaits_evidence: bool = False
    """A look or a report is on its way, and may change how the case stands."""


QUESTIONS = {
    button: Question[button.name]
    for button in (Button.STATUS, Button.FIX, Button.CATCH_UP, Button.BEFORE, Button.CANNOT_RUN)
}
LIGHTS = {
    Light.ALL_CLEAR: "large_green_circle",
    Light.RUNNING: "large_blue_circle",
    Light.UNKNOWN: "grey_question",
    Light.TROUBLE: "large_orange_circle",
    Light.DOWN: "red_circle",
}
_ENDED = "ballot_box_with_check"
_PRIMARY = frozenset({Button.ON_IT, Button.OWN, Button.OPEN_TICKET, Button.RETRY})
_FRESH_LOOK_SECONDS = 60
_MOST_CITED = 5
_MOST_UNREAD = 2
_LONGEST_CITED = 400
_LONGEST_COMMAND = 1500


def load_shown(session: Session, config: Config, thread: Thread, now: float) -> Shown:
    # In this order, so that a look which arrives meanwhile is either awaited or in the view.
    look = session.get(CaseLook, thread.case_id)
    has_unjudged = has_unjudged_reports(session, thread.case_id)
    view = load_view(session, thread.case_id)
    is_in_doubt = bool(view.assessment and view.assessment.caveat)
    awaits_look = look and look.is_waiting and (is_in_doubt or (look.looked_at or 0) <= now - _FRESH_LOOK_SECONDS)
    past, looking = load_past(session, view.id), looking_of(session, config, thread, view)
    taken_up, awaits_taker, taker_id = taking_up(session, view.id, now)
    return Shown(view, past, looking, taken_up, awaits_taker, taker_id, bool(awaits_look or has_unjudged))


def light(view: CaseView) -> str:
    """The emoji of a case, wherever it is shown."""
    if view.has_ended:
        return _ENDED
    return LIGHTS[light_shown(view)] if view.assessment else "hourglass"


def light_shown(view: CaseView) -> Light:
    """Its ticket may know more than the case's own evidence does."""
    shown = wording.light_of(view.assessment) if view.assessment else Light.UNKNOWN
    shows_outage = shown is Light.DOWN or (view.assessment and has_ongoing_outage(view.assessment.answer))
    if shows_outage and view.has_recovered:
        shown = Light.RUNNING
    is_outdated = view.reading or (view.ticket and view.ticket.is_out)
    return Light.UNKNOWN if is_outdated and shown in {Light.ALL_CLEAR, Light.RUNNING} else shown


def draw_card(shown: Shown, templates: Templates) -> Message:
    view, looking = shown.view, shown.looking
    if not (assessment := view.assessment):
        if looking.is_under_way:
            return Message(looking.sentence, looking.blocks)
        reading = f"Reading {shorten(', '.join(view.reading), 200)}…" if view.reading else "Reading…"
        return Message(reading, [rich(paragraph(text(reading)))])
    summary = [view.ending, place_label(assessment), headline(view, assessment), filing_state(view)]
    remedy = first_step(templates.steps(assessment))
    words = card_text(view, assessment, shown.past, remedy, may_ask=bool(step_to_ask(shown, assessment)))
    return Message(" ".join(filter(None, summary)), list(_body(shown, assessment, words)))


def step_to_ask(shown: Shown, assessment: Assessment) -> NextStep | None:
    """Nobody is asked for the collector where the bot runs it itself."""
    step = assessment.answer.next_step
    return None if step and step.is_collector and shown.looking.replaces_collector else step


def command_of(step: NextStep) -> list[Json]:
    """The collector has a button."""
    return code("" if step.is_collector else shorten(step.command, _LONGEST_COMMAND))


def ticket_link(ticket: TicketView | None) -> list[Json]:
    return [text(" "), blocks.link(ticket.url, ticket.url)] if ticket and ticket.url else []


def cited_lines(answer: Answer, most: int, longest: int) -> str:
    """Those of the leading finding first, when not all fit."""
    leading = answer.findings[0].evidence if answer.findings else []
    chosen = sorted(answer.evidence, key=lambda cited: cited not in leading)[:most]
    shown = [cited for cited in answer.evidence if cited in chosen][:most]
    return "\n".join(shorten(wording.cited_line(one), longest) for one in shown)


def unread_lines(answer: Answer, most: int) -> list[Json]:
    lines = "\n".join(shorten(wording.cited_line(one), _LONGEST_CITED) for one in answer.unread[:most])
    return [paragraph(text("I don't recognise this:")), *code(lines)] if lines else []


def actions(view: CaseView, buttons: Iterable[Button]) -> Json:
    return {"type": "actions", "block_id": view.id, "elements": [_element(button, view) for button in buttons]}


def _body(shown: Shown, assessment: Assessment, words: CardText) -> Iterator[Json]:
    view, answer = shown.view, assessment.answer
    lead = [words.pool, words.summary] if answer.pool in OUT_OF_WORKERS else [words.summary, words.pool]
    first_line = " ".join(filter(None, [words.ending, words.place, *lead, words.recurrence]))
    yield rich(
        paragraph(emoji(light(view)), text(f" {first_line}", bold=True)),
        *_paragraphs(words.claim, words.unread_file, words.warning),
        *unread_lines(answer, _MOST_UNREAD),
    )
    if view.is_alert and assessment.words and answer.evidence:
        yield small(f"The monitor says: {assessment.words}")
    if to_do := _paragraphs(words.remedy, words.usual_cause):
        yield rich(*to_do, *code(shorten(answer.start_command or "", _LONGEST_COMMAND) if words.remedy else ""))
    if words.ask and answer.next_step:
        yield rich(paragraph(text(words.ask)), *command_of(answer.next_step))
    if of_people := _paragraphs(words.last_fix, shown.taken_up):
        yield rich(*of_people)
    if words.filing:
        filing = paragraph(text(words.filing, bold=True), *ticket_link(view.ticket))
        yield rich(filing, *code(words.to_copy), *_paragraphs(words.rejected, words.where, words.problem))
    if answer.evidence and not is_plain_repeat(view):
        yield rich(*code(cited_lines(answer, _MOST_CITED, _LONGEST_CITED)))
    yield from shown.looking.blocks
    yield small(words.footer)
    yield actions(view, _buttons(shown, assessment))


def _paragraphs(*sentences: str) -> list[Json]:
    return [paragraph(text(sentence)) for sentence in sentences if sentence]


def _buttons(shown: Shown, assessment: Assessment) -> list[Button]:
    view = shown.view
    answer, decision, ticket = assessment.answer, assessment.decision, view.ticket
    has_slack_owner = bool(assessment.owner and assessment.owner.slack_id)
    always = {
        Button.RETRY: bool(ticket and ticket.problems) or any(file.can_retry for file in view.unreadable),
        Button.REOPEN: view.has_ended or view.state is CaseState.WITHDRAWN,
        Button.MORE: True,
        Button.TIMELINE: sum(map(is_dated, answer.evidence)) > 1,
        Button.SEPARATE: bool(view.joined_because) and decision.status is not Status.WITHDRAWN,
        Button.TRANSCRIPT: view.has_screenshots,
    }
    wants_evidence = bool(answer.next_step or set(decision.missing) - {"owner"})
    while_open = {
        Button.ON_IT: shown.awaits_taker,
        Button.OWN: not has_slack_owner,
        Button.PICK_OWNER: not has_slack_owner,
        Button.OPEN_TICKET: decision.status in {Status.NEEDS_PRESS, Status.NEEDS_INSIDER},
        Button.COLLECTOR: wants_evidence and not (shown.looking.replaces_collector or is_plain_repeat(view)),
        Button.NO_JOB: "job_timeout" in decision.missing,
        Button.NO_EXIT: "last_exit" in decision.missing,
        Button.RESOLVE: view.state in {CaseState.ON_TICKET, CaseState.WAITING},
        Button.DETAILS: True,
        Button.FILE_ANYWAY: decision.status in {Status.NEEDS_EVIDENCE, Status.NO_TICKET},
        Button.OVERRULE: has_slack_owner,
    }
    applies = always if view.has_ended else always | while_open
    return [button for button in Button if applies.get(button)]


def _element(button: Button, view: CaseView) -> Json:
    if button in {Button.PICK_OWNER, Button.HAND_OVER}:
        return {"type": "users_select", "action_id": button.name, "placeholder": blocks.plain(button.value)}
    is_offer = button is Button.RESOLVE and view.has_recovered
    style = {"style": "primary"} if button in _PRIMARY or is_offer else {}
    return {"type": "button", "action_id": button.name, "text": blocks.plain(button.value), **style}
