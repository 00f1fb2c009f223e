"""Every card and modal against Block Kit's limits, with the longest of everything."""

import itertools
from dataclasses import replace

import pytest

from bot.cases.evidence import Transcript
from bot.cases.view import CaseState, CaseView, Filing, TicketState, TicketView, UnreadFile
from bot.classifier.answer import (
    FOUR_LINES,
    Answer,
    Citation,
    Confidence,
    ConfigWarning,
    Fact,
    Facts,
    Finding,
    NextStep,
    Pool,
    Verdict,
)
from bot.filing.assessment import Assessment
from bot.filing.rules import Decision, Status, TicketKind
from bot.filing.statement import Overrule, Statement
from bot.slack import blocks, forms
from bot.slack.card import Shown, draw_card
from bot.slack.details import draw_details
from bot.slack.ticket_reply import draw_ticket
from bot.tickets.render import Templates
from bot.values import Owner
from tests.classifier.cases import sampled
from tests.fakes import block_kit

LONG = 'App\\"<&>🔥 ' * 1000
TEMPLATES = Templates()


def assessment(words, status=Status.REFUSED, verdict=Verdict.RESTART_LOOP, warnings=14):
    fact = Fact(999_999_999, words[:130], typed=1, fallback=True)
    answer = Answer(
        verdict,
        Pool.DOWN,
        Confidence.CONFIRMED,
        words,
        words,
        evidence=[Citation(words[:130], 10**6, LONG[:400])] * 50,
        facts=Facts(Fact("x" * 80, "typed"), fact, fact, fact, None),
        warnings=[ConfigWarning("SLOW_ALERT_NOT_BELOW_TIMEOUT", words)] * warnings,
        next_step=NextStep(words, words),
        findings=[Finding(verdict, Confidence.LIKELY, words)] * 50,
        program=words,
        laravel_version="13.26.1",
    )
    overrule = Overrule("outage", LONG[:1000], "x" * 80, verdict, Pool.UP)
    decision = Decision(status, TicketKind.OUTAGE, FOUR_LINES, overrule)
    return Assessment(answer, Statement(rejected=FOUR_LINES), decision, Owner("x" * 80))


def check(message):
    arguments = message.arguments()
    block_kit.check_message(arguments["blocks"])
    assert len(arguments["text"]) <= 4000
    return block_kit.visible_text(arguments["blocks"])


@pytest.mark.parametrize(("status", "filing"), sampled(itertools.product(Status, [Filing.FAILED, None]), 2))
def test_card(status, filing):
    ticket = filing and TicketView("t", TicketState.OPEN, filing, "https://example.com/1", "Ticket failed.", [LONG] * 9)
    unread = [UnreadFile(LONG, LONG, "r")] * 100
    view = CaseView("c", CaseState.WAITING, "U1", None, joined_because=LONG, unreadable=unread, ticket=ticket)
    assert check(draw_card(Shown(replace(view, reading=[LONG] * 100)), TEMPLATES)).startswith("Reading")
    view = replace(view, assessment=assessment(LONG, status))
    assert ("SUPERVISOR_LAST_EXIT=?" in check(draw_card(Shown(view), TEMPLATES))) == (
        status in {Status.REFUSED, Status.FILE}
    )
    block_kit.check_view(draw_details(view, TEMPLATES))


@pytest.mark.parametrize("verdict", Verdict)
def test_ticket_is_one_reply_whose_evidence_alone_is_cut(verdict):
    body = Templates().ticket(assessment("word " * 10, verdict=verdict, warnings=2), "https://example.com/thread")
    [reply] = draw_ticket("Title", [], body)
    text = check(reply)
    assert all(part in text for part in ("evidence cut", "A blocking call runs on past", "Name one person", "13.26.1"))


def test_ticket_that_cannot_fit_goes_on_in_more_replies():
    replies = draw_ticket("Title", [], Templates().ticket(assessment(LONG[:1500])))
    assert len(replies) > 1
    assert "Name one person" in "".join(map(check, replies))


def test_notice():
    assert check(blocks.simple(LONG, "U1")).startswith("<@U1> App")


def test_forms():
    about = {"channel": "C1", "response_url": "https://hooks.slack.com/" + "x" * 200}
    block_kit.check_view(forms.report_form(about, assessment(LONG)))
    block_kit.check_view(forms.overrule_form("case", ["cause", "outage", "withdraw"]))
    rows = [Transcript(f"r{number}", LONG, "🔥" * 9000) for number in range(100)]
    view = forms.transcript_form("case", rows)
    block_kit.check_view(view)
    assert "94 more screenshots" in block_kit.visible_text(view["blocks"])


def test_long_transcript_comes_back_as_it_went_out():
    row = Transcript("r", "a", "\n".join(f"line {n}" for n in range(2000)))
    boxes = forms.transcript_form("case", [row])["blocks"][1:]
    values = {box["block_id"]: {box["block_id"]: {"value": box["element"]["initial_value"]}} for box in boxes}
    assert forms.corrected_transcripts(forms.Submission({"state": {"values": values}})) == {row.id: row.text}
