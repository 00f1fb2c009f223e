"""All of a case, in the window behind the card's More button."""

from collections.abc import Iterator, Sequence

from bot.cases.view import CaseView
from bot.classifier.text.line import shorten
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.slack.api import Json
from bot.slack.blocks import bullets, code, emoji, paragraph, plain, rich, small, text
from bot.slack.card import cited_lines, ticket_link, unread_lines
from bot.slack.card_text import answer_to_claim
from bot.slack.ticket_reply import draw_markdown, draw_ticket
from bot.tickets.render import Templates

_MOST_ITEMS = 12
_MOST_PAGES = 3
_LONGEST_ITEM = 500
_LONGEST_PARAGRAPH = 2000


def draw_details(view: CaseView, templates: Templates) -> Json:
    blocks = list(_blocks(view, view.assessment, templates)) if view.assessment else [small("I am still reading it.")]
    return {"type": "modal", "title": plain("This case in full"), "close": plain("Close"), "blocks": blocks}


def _blocks(view: CaseView, assessment: Assessment, templates: Templates) -> Iterator[Json]:
    answer, scope, overrule = assessment.answer, assessment.scope, assessment.decision.overrule
    yield rich(_words(view.ending, wording.lead_sentences(assessment), answer_to_claim(view, assessment)))
    known = [answer.verdict, f"pool {answer.pool}", f"confidence {answer.confidence}", scope.app, scope.environment]
    yield small(" · ".join(filter(None, known)))
    if overrule:
        yield _titled(f"Overruled by {overrule.by}", _words(overrule.reason), _words("I had said:", answer.summary))
    yield from _listed("I could not read", [f"{shorten(one.name, 60)}: {one.problem}" for one in view.unreadable[::-1]])
    if step := answer.next_step:
        yield _titled("Next", _words(step.ask), *code(shorten(step.command, _LONGEST_PARAGRAPH)))
    yield _titled("What to do", *draw_markdown(templates.steps(assessment)))
    if answer.evidence:
        yield _titled("The lines that show it", *code(cited_lines(answer, _MOST_ITEMS, _LONGEST_ITEM)))
    if answer.unread:
        yield rich(*unread_lines(answer, _MOST_ITEMS))
    yield _titled("The four lines, and retry_after", *map(_check, wording.checklist(assessment).values()))
    yield from _listed("Warnings", [warning.message for warning in answer.warnings])
    yield from _listed("Also in the evidence", [finding.summary for finding in answer.findings[1:]])
    if ticket := view.ticket:
        joined = f"It joined because {view.joined_because}." if view.joined_because else ""
        yield _titled("Ticket", paragraph(text(ticket.sentence), *ticket_link(ticket)))
        yield from _listed("About the ticket", [*filter(None, [joined, *ticket.problems])])
    if view.joined_because:
        # A repeat's thread does not hold the ticket.
        yield {"type": "divider"}
        for page in draw_ticket(templates.title(assessment), [], templates.ticket(assessment, view.link))[:_MOST_PAGES]:
            yield from page.blocks


def _titled(title: str, *parts: Json) -> Json:
    return rich(paragraph(text(title, bold=True)), *parts)


def _words(*sentences: str) -> Json:
    return paragraph(text(shorten(" ".join(filter(None, sentences)), _LONGEST_PARAGRAPH)))


def _listed(title: str, items: Sequence[str]) -> Iterator[Json]:
    more = [f"… and {len(items) - _MOST_ITEMS} more"] if len(items) > _MOST_ITEMS else []
    if items:
        yield _titled(title, bullets([text(shorten(item, _LONGEST_ITEM))] for item in [*items[:_MOST_ITEMS], *more]))


def _check(line: wording.Line) -> Json:
    mark, shown = ("white_large_square", line.name) if line.value is None else ("white_check_mark", line.typed_out())
    note = text(f" — {shorten(line.note, _LONGEST_ITEM)}")
    return paragraph(emoji(mark), text(" "), text(shorten(shown, _LONGEST_ITEM), code=True), note)
