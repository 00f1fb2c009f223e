"""The answers to people's questions."""

from dataclasses import replace

from bot.cases.past import Earlier
from bot.cases.view import NewsKind, NewsView
from bot.classifier.answer import NextStep
from bot.classifier.text.line import shorten
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.caveats import OLDEST_LOOK_SECONDS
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
    question, _, asker = news.detail.partition(" ")
    match Question(question):
        case Question.STATUS:
            words = shorten(_status(news, shown), blocks.LONGEST_TEXT)
            return Message(words, [rich(paragraph(text(words), *_thread_link(news, shown)))])
        case Question.FIX:
            return _how_to_fix(shown, assessment, templates)
        case Question.CATCH_UP:
            return _catch_up(news, shown, assessment)
        case Question.BEFORE:
            return _before(shown)
        case Question.CANNOT_RUN:
            return _cannot_run(asker, shown, assessment)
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


def is_provisional(news: NewsView, shown: Shown) -> bool:
    """An answer that says how things stand waits for the fresh look, and is then drawn again."""
    says_how_it_stands = news.kind is NewsKind.QUESTION and news.detail == Question.STATUS
    return says_how_it_stands and shown.awaits_evidence


def _status(news: NewsView, shown: Shown) -> str:
    """Its first sentence can be passed on to people who are not engineers."""
    view, place = shown.view, place_label(shown.view.assessment)
    if is_provisional(news, shown):
        return _sentences(place, "I am looking, and will answer here.")
    seen_at = _seen_at(shown)
    if view.has_ended:
        is_seen_since = seen_at > (view.ended_at or 0)
        state = _state(shown, seen_at, news.as_of) if is_seen_since else ""
        after = "" if is_seen_since else "I have seen no evidence since. If it is down again, say so."
        return _sentences(place, state, view.ending or "Its ticket has been closed.", _own_fix(shown), after)
    outage = next((one for one in reversed(shown.past.times) if one.is_outage), None)
    if outage and outage.ended_at:
        course = f"The outage ended{f' after about {duration(outage.lasted)}' if outage.lasted else ''}."
    else:
        course = f"I first heard of it at {moment(outage.at)}, and have not seen it end." if outage else ""
    who = _who_has_it(shown) if view.ticket or outage else ""
    return _sentences(place, _state(shown, seen_at, news.as_of), course, who)


def _seen_at(shown: Shown) -> float:
    # Another thread's evidence may be what shows the recovery.
    recoveries = [one.ended_at for one in shown.past.times if one.ended_at and not shown.view.has_ended]
    return max([shown.view.evidence_at or shown.view.reported_at, shown.looking.unchanged_at, *recoveries])


def _state(shown: Shown, seen_at: float, asked_at: float) -> str:
    light, ticket = light_shown(shown.view), shown.view.ticket
    if light is Light.UNKNOWN:
        is_out = ticket and ticket.is_out
        return "An outage has been reported." if is_out else "I cannot tell yet whether background jobs are being done."
    if light in {Light.ALL_CLEAR, Light.RUNNING} and asked_at - seen_at > OLDEST_LOOK_SECONDS:
        return f"I cannot tell how it is now, since my evidence is {duration(asked_at - seen_at)} old. Send me newer."
    return f"As of {moment(seen_at)}, {_FOR_ANYONE[light]}."


def _own_fix(shown: Shown) -> str:
    return f"“{shown.past.own_fix}”" if shown.past.own_fix else ""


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
    lines = lines or [f"{moment(view.reported_at)}: reported."]
    if view.ending:
        lines.append(_sentences(view.ending, _own_fix(shown)))
    wait = waits_for(view) or ("Resolve" if view.has_recovered else "the fix" if view.ticket else "")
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


def _cannot_run(asker: str, shown: Shown, assessment: Assessment) -> Message:
    step, owner = assessment.answer.next_step, shown.view.owner
    if shown.looking.replaces_collector:
        return blocks.simple("No need: I look at the servers myself, and the card shows what I find.")
    if not step:
        return blocks.simple(_sentences("I need nothing more run.", _who_has_it(shown)))
    helpers = [one for one in (shown.taker_id, owner and owner.slack_id) if one and one != asker]
    if asker and helpers:
        words = _sentences(place_label(assessment), "Someone here has no way to run this, so I ask you.", step.ask)
        return with_command(blocks.simple(words, helpers[0]), step)
    words = "Then send what you can reach, such as a screenshot of Horizon or of the error."
    words += f" Or {'hand it over to' if owner else 'pick as its owner'} someone who has access to the server."
    return Message(words, [*blocks.simple(words).blocks, actions(shown.view, [Button.HAND_OVER])])


def _who_has_it(shown: Shown) -> str:
    owner = shown.view.owner
    return _sentences(f"{owner.name} owns it." if owner else "It has no owner yet.", shown.taken_up)


def _thread_link(news: NewsView, shown: Shown) -> list[Json]:
    return [text(" "), blocks.link(shown.view.link, "Its thread")] if news.reply_to and shown.view.link else []


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
