"""A case's news as replies in its thread. Editing the card notifies nobody, so what must be heard goes here."""

from bot.cases.announcing import UNCHANGED
from bot.cases.view import CaseView, NewsKind, NewsView
from bot.classifier.answer import Pool
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.forbidden_fixes import OBJECTIONS
from bot.slack import blocks, card_text
from bot.slack.answers import draw_answer, with_command
from bot.slack.blocks import Message
from bot.slack.card import Shown, step_to_ask
from bot.slack.card_text import answer_to_claim, place_label
from bot.tickets.render import Templates

_ERASED = (
    "I have taken the removed text out of my database and my messages, and am rewriting the ticket. The tracker's own "
    "edit history and its e-mails are beyond me. If that text held a secret, replace the secret."
)
_ASK_FOR_THE_FIX = 'What fixed it? Mention me with "fixed: …", and I will quote that next time.'
_TELL_THEM = "I cannot notify a plain name, so tell them, or pick them on the card."
_WITH_THE_ASK = frozenset({NewsKind.ANSWER, NewsKind.WORSE, NewsKind.CAVEAT})


def draw_notice(news: NewsView, shown: Shown, templates: Templates) -> Message | None:
    view, assessment = shown.view, news.assessment
    if assessment and news.kind is NewsKind.QUESTION:
        return draw_answer(news, shown, assessment, templates)
    step = step_to_ask(shown, assessment) if assessment and news.kind in _WITH_THE_ASK else None
    words = _about_the_answer(news, shown, assessment) if assessment else _about_the_case(news, shown)
    if not words:
        return None
    # On a phone, a ping for staging must not look like one for production.
    place = place_label(assessment or view.assessment) if news.member else ""
    message = blocks.simple(" ".join(filter(None, [place, words, step.ask if step else ""])), news.member)
    return with_command(message, step)


def _about_the_answer(news: NewsView, shown: Shown, assessment: Assessment) -> str:
    view, decision = shown.view, assessment.decision
    headline, recurrence = card_text.headline(view, assessment), shown.past.recurrence
    # Where the evidence has answered the claim, the missing lines would open no ticket.
    is_held_up = decision.missing and decision.kind and not (view.ticket and view.ticket.has_its_lines)
    hold_up = wording.explain(assessment) if is_held_up else ""
    # What made it worse may have been deleted since.
    is_trouble = decision.kind or assessment.answer.pool is not Pool.UP
    worse = "This has got worse." if is_trouble else ""
    if assessment.caveat:
        worse = f"It may be down again. {assessment.caveat} The evidence says:"
    match news.kind:
        case NewsKind.OWNER:
            sentences = [worse if news.detail else "", headline, recurrence, "You are the QUEUE_WORK_OWNER.", hold_up]
        case NewsKind.HANDED_OVER if news.member:
            sentences = ["This is handed over to you.", headline, hold_up]
        case NewsKind.HANDED_OVER:
            name = assessment.owner.name if assessment.owner else "someone else"
            sentences = [f"Handed over to {name}.", _TELL_THEM]
        case NewsKind.WORSE:
            sentences = [worse, headline, recurrence, hold_up]
        case NewsKind.REMINDER:
            sentences = ["Reminder: the pool was down at the last evidence, and there is no ticket.", hold_up]
        case NewsKind.CAVEAT:
            sentences = [assessment.caveat or headline]
        case NewsKind.RECOVERED:
            lasted = f"The outage lasted about {news.detail}." if news.detail else ""
            pool = assessment.answer.pool_summary if assessment.answer.pool is Pool.UP else ""
            sentences = ["Recovered.", lasted, pool, "" if view.has_ended else "Press Resolve on the card to end it."]
        case _:
            sentences = [*_what_it_changes(news, view, assessment), wording.rejected_values(assessment), hold_up]
    return " ".join(filter(None, sentences))


def _what_it_changes(news: NewsView, view: CaseView, assessment: Assessment) -> list[str]:
    lines, keys = wording.checklist(assessment), news.detail.split()
    taken = ", ".join(lines[key].typed_out() for key in keys if key in lines)
    noted = f"I have {taken}." if taken else ""
    if UNCHANGED not in keys:
        return [noted, wording.lead_sentences(assessment), answer_to_claim(view, assessment)]
    return [noted or ("" if assessment.said.rejected else "I have read that, and the card's answer stands.")]


def _about_the_case(news: NewsView, shown: Shown) -> str:
    match news.kind:
        case NewsKind.RESOLVED:
            fix = "I will quote that if it happens here again." if shown.past.own_fix else _ASK_FOR_THE_FIX
            return f"Resolved by {news.detail}. Reopen, on the card, undoes it. {fix * bool(shown.past.times)}".strip()
        case NewsKind.REOPENED:
            return f"Reopened by {news.detail}." if news.detail else "The ticket was reopened in the tracker."
        case NewsKind.OBJECTION:
            return OBJECTIONS[news.detail]
        case NewsKind.UNREADABLE:
            files = [file for file in shown.view.unreadable if file.report_id == news.detail]
            lines = [f"I could not read {file.name}: {file.problem}" for file in files]
            return "\n".join(lines) or "I could not read a file, which has since been removed or read."
        case NewsKind.TICKET_FAILED:
            return f"The ticket failed: {news.detail}"
        case NewsKind.ERASED:
            return _ERASED
    return news.detail
