"""What a person's words mean to a case: an order, a question, or the answer to the bot's own question."""

from dataclasses import replace

from sqlmodel import Session

from bot.cases.reports import Incoming, Order
from bot.cases.view import CaseView
from bot.filing.orders import says_reopen, says_resolved
from bot.filing.owners import owner_in_answer
from bot.filing.questions import Question, question_in
from bot.filing.statement import Statement
from bot.slack.incoming import has_evidence
from bot.slack.looking import Lookout
from bot.slack.tables import Thread
from bot.slack.threads import hand_in
from bot.values import Owner


def understood(incoming: Incoming) -> Incoming:
    """With its order or its question. A message that only asks is not kept as evidence."""
    text = incoming.text.strip()
    if says_reopen(text):
        return replace(incoming, order=Order.REOPEN)
    if says_resolved(text) and not incoming.statement.claims_dead_pool:
        return replace(incoming, order=Order.RESOLVE)
    question = question_in(incoming.words or ("" if "\n" in text else text))
    # The classifier reads "I can't run this" too, and asks for something else.
    if question in {None, Question.CANNOT_RUN}:
        return replace(incoming, question=question)
    if has_evidence(incoming):
        # The card answers the other questions about new evidence.
        return replace(incoming, question=question if question in {Question.FIX, Question.BEFORE} else None)
    return replace(incoming, question=question, kept="")


def as_answer(said: Incoming, view: CaseView) -> Incoming | None:
    """Once the bot has asked, "me", a lone name, "yes" or "no" is an answer."""
    if said.statement or said.files or said.order or view.has_ended or not (assessment := view.assessment):
        return None
    answer, decision, wordless = assessment.answer, assessment.decision, replace(said.with_text(""), question=None)
    asked = answer.next_step.ask if answer.next_step and "?" in answer.next_step.ask else ""
    in_doubt = next((one.name for one in answer.programs if one.role == "unclear" and one.name in asked), None)
    if in_doubt and said.question is Question.YES:
        return replace(wordless, statement=Statement(program=in_doubt), wants_reply=True)
    if in_doubt and said.question is Question.NO:
        return replace(wordless.with_text(f"{in_doubt} is not a queue worker"), wants_reply=True)
    wants_owner = "owner" in decision.missing and (decision.kind or assessment.said.claims_dead_pool)
    named = owner_in_answer(said.text, Owner.in_slack(said.author)) if wants_owner else None
    return replace(wordless, statement=Statement(owner=named)) if named else None


def ask(session: Session, lookout: Lookout, thread: Thread, incoming: Incoming, now: float) -> None:
    """Hands in a reply or a press. If it doubts the evidence, the bot looks afresh where it can."""
    said = incoming.statement
    wants_a_look = incoming.question in {Question.STATUS, Question.CANNOT_RUN}
    if hand_in(session, lookout.me, thread, incoming, now) and (
        wants_a_look or said.reports_trouble or said.app or said.environment
    ):
        lookout.look_for(session, thread, incoming, now)
