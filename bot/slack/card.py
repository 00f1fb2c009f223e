"""The one message that shows a case: what happened, and what to do now."""

from collections.abc import Iterator
from enum import StrEnum

from bot.cases.view import CaseState, CaseView, TicketState, TicketView
from bot.classifier.answer import Answer
from bot.classifier.text.line import shorten
from bot.classifier.verdicts import Files
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.repeats import is_dated
from bot.filing.rules import OUT_OF_WORKERS, Status
from bot.filing.wording import Light
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import Message, code, emoji, paragraph, rich, small, text
from bot.slack.card_text import CardText, card_text, filing_state
from bot.slack.looking import NOT_LOOKING, Looking
from bot.slack.ticket_reply import first_step
from bot.tickets.render import Templates


class Button(StrEnum):
    """The names are the action ids, and the values the labels. A phone shows the first few."""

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


LIGHTS = {
    Light.ALL_CLEAR: "large_green_circle",
    Light.RUNNING: "large_blue_circle",
    Light.UNKNOWN: "grey_question",
    Light.TROUBLE: "large_orange_circle",
    Light.DOWN: "red_circle",
}
_ENDED = "ballot_box_with_check"
_PRIMARY = frozenset({Button.OWN, Button.OPEN_TICKET, Button.RETRY})
_MOST_CITED = 5
_LONGEST_CITED = 400
_LONGEST_COMMAND = 1500


def light(view: CaseView) -> str:
    """The emoji of a case, wherever it is shown."""
    if view.has_ended:
        return _ENDED
    if not view.assessment:
        return "hourglass"
    shown = wording.light_of(view.assessment)
    if view.ticket and view.ticket.state is TicketState.RECOVERED and shown in {Light.TROUBLE, Light.DOWN}:
        shown = Light.RUNNING
    is_outdated = view.reading or (view.ticket and view.ticket.is_out)
    return LIGHTS[Light.UNKNOWN if is_outdated and shown in {Light.ALL_CLEAR, Light.RUNNING} else shown]


def draw_card(view: CaseView, templates: Templates, looking: Looking = NOT_LOOKING) -> Message:
    if looking.is_under_way and not view.assessment:
        return Message(looking.sentence, looking.blocks)
    if not (assessment := view.assessment):
        reading = f"Reading {shorten(', '.join(view.reading), 200)}…" if view.reading else "Reading…"
        return Message(reading, [rich(paragraph(text(reading)))])
    summary = " ".join(filter(None, [view.ending, wording.lead_sentences(assessment), filing_state(view)]))
    # While evidence is still wanted, sending it is the thing to do.
    has_remedy = assessment.cause.files is Files.YES and not assessment.answer.next_step
    remedy = first_step(templates.advice(assessment)) if has_remedy else ""
    return Message(summary, list(_body(view, assessment, card_text(view, assessment, remedy), looking)))


def ticket_link(ticket: TicketView | None) -> list[Json]:
    return [text(" "), blocks.link(ticket.url, ticket.url)] if ticket and ticket.url else []


def cited_lines(answer: Answer, most: int, longest: int) -> str:
    """Those of the leading finding first, when not all fit."""
    leading = answer.findings[0].evidence if answer.findings else []
    chosen = sorted(answer.evidence, key=lambda cited: cited not in leading)[:most]
    shown = [cited for cited in answer.evidence if cited in chosen][:most]
    return "\n".join(f"{shorten(one.source, 40)}:{one.line}: {shorten(one.text.strip(), longest)}" for one in shown)


def _body(view: CaseView, assessment: Assessment, words: CardText, looking: Looking) -> Iterator[Json]:
    answer = assessment.answer
    lead = [words.pool, words.summary] if answer.pool in OUT_OF_WORKERS else [words.summary, words.pool]
    headline = paragraph(emoji(light(view)), text(" " + " ".join(filter(None, [words.ending, *lead])), bold=True))
    yield rich(headline, *_paragraphs(words.claim, words.unread, words.warning))
    if view.is_alert and assessment.words:
        yield small(f"The monitor says: {assessment.words}")
    if words.ask and answer.next_step and not (answer.next_step.is_collector and looking.replaces_collector):
        command = "" if answer.next_step.is_collector else shorten(answer.next_step.command, _LONGEST_COMMAND)
        yield rich(paragraph(text(words.ask)), *code(command))
    if words.remedy:
        yield rich(paragraph(text(words.remedy)), *code(shorten(answer.start_command or "", _LONGEST_COMMAND)))
    if words.filing:
        filing = paragraph(text(words.filing, bold=True), *ticket_link(view.ticket))
        yield rich(filing, *code(words.to_copy), *_paragraphs(words.rejected, words.where, words.joined, words.problem))
    if answer.evidence:
        yield rich(*code(cited_lines(answer, _MOST_CITED, _LONGEST_CITED)))
    yield from looking.blocks
    yield small(words.footer)
    offered = [
        one for one in _buttons(view, assessment) if not (one is Button.COLLECTOR and looking.replaces_collector)
    ]
    buttons = [_element(button, view) for button in offered]
    yield {"type": "actions", "block_id": view.id, "elements": buttons}


def _paragraphs(*sentences: str) -> list[Json]:
    return [paragraph(text(sentence)) for sentence in sentences if sentence]


def _buttons(view: CaseView, assessment: Assessment) -> list[Button]:
    answer, decision, ticket = assessment.answer, assessment.decision, view.ticket
    has_slack_owner = bool(assessment.owner and assessment.owner.slack_id)
    always = {
        Button.RETRY: bool(ticket and ticket.problems) or any(file.can_retry for file in view.unreadable),
        Button.REOPEN: view.has_ended or view.state is CaseState.WITHDRAWN,
        Button.MORE: True,
        Button.TIMELINE: any(map(is_dated, answer.evidence)),
        Button.SEPARATE: bool(view.joined_because) and decision.status is not Status.WITHDRAWN,
        Button.TRANSCRIPT: view.has_screenshots,
    }
    while_open = {
        Button.OWN: not has_slack_owner,
        Button.PICK_OWNER: not has_slack_owner,
        Button.OPEN_TICKET: decision.status in {Status.NEEDS_PRESS, Status.NEEDS_INSIDER},
        Button.COLLECTOR: bool(answer.next_step or set(decision.missing) - {"owner"}),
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
    if button is Button.PICK_OWNER:
        return {"type": "users_select", "action_id": button.name, "placeholder": blocks.plain(button.value)}
    is_offer = button is Button.RESOLVE and view.ticket and view.ticket.state is TicketState.RECOVERED
    style = {"style": "primary"} if button in _PRIMARY or is_offer else {}
    return {"type": "button", "action_id": button.name, "text": blocks.plain(button.value), **style}
