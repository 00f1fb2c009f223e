"""The card of every labelled case fits a phone, and keeps what a person on call needs."""

import pytest

from bot.cases.view import CaseState, CaseView
from bot.filing.evidence import Piece
from bot.filing.rules import Status
from bot.filing.statement import Statement
from bot.filing.triage import triage
from bot.settings.config import Config
from bot.slack.card import Shown, draw_card
from bot.tickets.render import Templates
from tests.classifier.cases import FOLDERS, sampled
from tests.fakes import block_kit

TEMPLATES = Templates()


def card_of(case):
    pieces = [Piece(name, text) for name, text in case.sources.items()]
    assessment = triage(pieces, [Statement(claims_dead_pool=True)], Config())
    card = draw_card(Shown(CaseView("c", CaseState.WAITING, "U1", assessment)), TEMPLATES)
    return assessment, block_kit.visible_text([block for block in card.blocks if block["type"] != "actions"])


@pytest.mark.parametrize("case", sampled(FOLDERS, 30), ids=lambda case: case.name)
def test_the_longest_card_is_short_and_has_whole_sentences(case):
    """A refusal is the longest: it also holds the five lines to fill in."""
    assessment, text = card_of(case)
    answer = assessment.answer
    commands = {answer.start_command, answer.next_step and answer.next_step.command}
    own_lines = [line for line in text.splitlines() if line.split(":")[0] not in case.sources and line not in commands]
    assert answer.summary in text
    rest = " ".join(own_lines)
    ask = answer.next_step.ask if answer.next_step else ""
    # These may quote the start of a long error.
    for never_cut in (answer.summary, ask.partition("…")[0] + "…", *(warning.message for warning in answer.warnings)):
        rest = rest.replace(never_cut, "")
    assert len(rest.split()) <= 90
    assert "…" not in rest
    assert assessment.decision.status is Status.REFUSED
    assert "I refuse" in text
    assert text.count("QUEUE_WORK_OWNER") == text.count("QUEUE_WORK_OWNER=?") == 1
    assert ("Look for" in text or "where each is" in text) == (len(assessment.decision.missing) > 1)


@pytest.mark.parametrize(
    ("name", "remedy"), [("silent/maintenance-mode", "php artisan up"), ("silent/wrong-queue", "--queue=invoices")]
)
def test_settled_outage_says_what_to_do_now(name, remedy):
    [case] = [case for case in FOLDERS if case.name == name]
    assert remedy in card_of(case)[1]
