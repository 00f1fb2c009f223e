"""The answers to people's questions."""

from collections.abc import Sequence
from dataclasses import replace

from bot.cases.past import Earlier
from bot.cases.view import NewsView, TicketState
from bot.classifier.answer import NextStep
from bot.classifier.text.line import shorten
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.questions import Question
from bot.filing.times import day, duration, moment
from bot.filing.wording import Light
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import Message, bullets, paragraph, rich, text
from bot.slack.card import QUESTIONS, Button, Shown, actions, command_of, light_shown, step_to_ask, ticket_link
from bot.slack.card_text import last_fix, place_label, waits_for
from bot.slack.ticket_reply import draw_markdown
from bot.tickets.render import Templates

_FOR_ANYONE = {
    Light.DOWN: "background jobs were not being done, so things like e-mails are held up",
    Light.TROUBLE: "some background jobs were held up or at risk",
    Light.RUNNING: "the background workers were running, but I had no proof that jobs get done",
    Light.ALL_CLEAR: "background jobs were being done normally",
}
_MOST_TIMES = 8


def draw_answer(news: NewsView, shown: Shown, assessment: Assessment, templates: Templates) -> Message:
    view = shown.view
    match Question(news.detail):
        case Question.STATUS:
            return _message(_status(shown, assessment), _thread_link(news, shown))
        case Question.FIX:
            return _how_to_fix(shown, assessment, templates)
        case Question.CATCH_UP:
            return _catch_up(news, shown, assessment)
        case Question.BEFORE:
            return _before(shown)
        case Question.CANNOT_RUN:
            return _cannot_run(news, shown, assessment)
        case Question.THANKS:
            return blocks.simple("You are welcome.")
        case Question.HAND_OVER:
            words, buttons = 'To whom? Pick one person, or say "hand over to @name".', [Button.HAND_OVER]
        case _:
            orders = [] if view.has_ended else [Button.HAND_OVER, Button.ESCALATE, Button.SNOOZE]
            words, buttons = "I did not understand that. I can do these:", [*QUESTIONS, *orders]
    return Message(words, [*blocks.simple(words).blocks, actions(view, buttons)])


def with_command(message: Message, step: NextStep | None) -> Message:
    command = command_of(step) if step else []
    return replace(message, blocks=[*message.blocks, rich(*command)]) if command else message


def _status(shown: Shown, assessment: Assessment) -> str:
    """Its first sentence can be passed on to people who are not engineers."""
    view, place = shown.view, place_label(assessment)
    if view.has_ended:
        fix = f"“{shown.past.own_fix}”" if shown.past.own_fix else ""
        return _sentences(place, view.ending or "Its ticket has been closed.", fix, "If it is back, say so.")
    light, ticket = light_shown(view), view.ticket
    if ticket and ticket.is_out and light is Light.UNKNOWN:
        state = "An outage has been reported."
    elif light is Light.UNKNOWN or not view.evidence_at:
        state = "I cannot tell yet whether background jobs are being done."
    else:
        # Another thread's evidence may be what shows the recovery.
        ends = [one.ended_at for one in shown.past.times if one.ended_at]
        state = f"As of {moment(max([view.evidence_at, shown.looking.unchanged_at, *ends]))}, {_FOR_ANYONE[light]}."
    outage = next((one for one in reversed(shown.past.times) if one.is_outage), None)
    if outage and outage.ended_at:
        course = f"The outage is over{f', after about {duration(outage.lasted)}' if outage.lasted else ''}."
    else:
        course = f"I first heard of it at {moment(outage.at)}, and have not seen it end." if outage else ""
    return _sentences(place, state, course, _who_has_it(shown) if view.ticket or outage else "")


def _how_to_fix(shown: Shown, assessment: Assessment, templates: Templates) -> Message:
    earlier = [paragraph(text(words))] if (words := last_fix(shown.past.last_fix)) else []
    parts = [*earlier, *draw_markdown(templates.steps(assessment))]
    if step := step_to_ask(shown, assessment):
        parts += [paragraph(text(step.ask)), *command_of(step)]
    return Message("What to do", [rich(paragraph(text("What to do", bold=True)), *parts)])


def _catch_up(news: NewsView, shown: Shown, assessment: Assessment) -> Message:
    view, times = shown.view, shown.past.times
    lines = [f"{len(times) - _MOST_TIMES} earlier times."] * (len(times) > _MOST_TIMES)
    for one in times[-_MOST_TIMES:]:
        end = f", over after about {duration(one.lasted)}" if one.lasted else ""
        lines.append(f"{moment(one.at)}: " + (f"an outage{end}." if one.is_outage else "reported."))
    fix = f"“{shown.past.own_fix}”" if shown.past.own_fix else ""
    lines = [
        *(lines or [f"{moment(view.reported_at)}: reported."]),
        *[_sentences(view.ending, fix)] * bool(view.ending),
    ]
    is_recovered = view.ticket and view.ticket.state is TicketState.RECOVERED
    wait = waits_for(view) or ("Resolve" if is_recovered else "the fix" if view.ticket else "")
    now = [] if view.has_ended else [_who_has_it(shown), f"It waits for {wait}." if wait else ""]
    headline = _sentences(place_label(assessment), wording.lead_sentences(assessment), shown.past.recurrence)
    closing = _sentences(*now, view.ticket.sentence if view.ticket else "There is no ticket.")
    parts = [
        paragraph(text(shorten(headline, blocks.LONGEST_TEXT))),
        bullets([text(line)] for line in lines),
        paragraph(text(closing), *ticket_link(view.ticket), *_thread_link(news, shown)),
    ]
    return Message(headline, [rich(*parts)])


def _before(shown: Shown) -> Message:
    past = shown.past
    if not past.times:
        return blocks.simple("I cannot say until I know the cause.")
    again = past.recurrence or (f"This incident has come {len(past.times)} times." if len(past.times) > 1 else "")
    if not past.earlier:
        return blocks.simple(_sentences(again, "I know of no earlier incident of this cause in this channel."))
    words = _sentences(again, "This channel has had the same cause before:")
    return Message(words, [rich(paragraph(text(words)), bullets(map(_earlier, past.earlier)))])


def _earlier(one: Earlier) -> list[Json]:
    end = f"{one.resolver} wrote “{one.fix}”" if one.fix else "nobody wrote what fixed it."
    return [blocks.link(one.link, day(one.at)) if one.link else text(day(one.at)), text(f": {end}")]


def _cannot_run(news: NewsView, shown: Shown, assessment: Assessment) -> Message:
    step, owner = assessment.answer.next_step, shown.view.owner
    if shown.looking.replaces_collector:
        return blocks.simple(_sentences("No need: I look at the servers myself.", _status(shown, assessment)))
    if not step:
        return blocks.simple(_sentences("I need nothing more run.", _who_has_it(shown)))
    if news.member:
        words = _sentences(place_label(assessment), "Someone here has no way to run this, so I ask you.", step.ask)
        return with_command(blocks.simple(words, news.member), step)
    words = "Then send what you can reach, such as a screenshot of Horizon or of the error."
    words += f" Or {'hand it over to' if owner else 'pick as its owner'} someone who has access to the server."
    return Message(words, [*blocks.simple(words).blocks, actions(shown.view, [Button.HAND_OVER])])


def _who_has_it(shown: Shown) -> str:
    owner = shown.view.owner
    return _sentences(f"{owner.name} owns it." if owner else "It has no owner yet.", shown.taken_up)


def _thread_link(news: NewsView, shown: Shown) -> list[Json]:
    return [text(" "), blocks.link(shown.view.link, "Its thread")] if news.reply_to and shown.view.link else []


def _message(words: str, after: Sequence[Json]) -> Message:
    return Message(words, [rich(paragraph(text(shorten(words, blocks.LONGEST_TEXT)), *after))])


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
