"""What a person's words mean to a case: an order, a question, or the answer to the bot's own question."""

from dataclasses import replace

from sqlmodel import Session

from bot.cases.reports import Incoming, Order
from bot.cases.view import CaseView
from bot.escalation.orders import Wish
from bot.filing.orders import says_reopen, says_resolved
from bot.filing.owners import owner_in_answer
from bot.filing.questions import Question, question_in
from bot.filing.statement import Statement
from bot.slack.incoming import has_evidence
from bot.slack.looking import Lookout
from bot.slack.tables import Thread
from bot.slack.threads import hand_in
from bot.values import Owner

WISHES = {Question.ON_IT: Wish.TAKE, Question.ESCALATE: Wish.ESCALATE, Question.SNOOZE: Wish.SNOOZE}
ANSWERED = frozenset({Question.STATUS, Question.FIX, Question.BEFORE})
"""Those that get an answer of their own even as a case's first message."""


def ask(session: Session, lookout: Lookout, thread: Thread, incoming: Incoming, now: float) -> None:
    """Hands in a reply or a press. If it doubts the evidence, the bot looks afresh where it can."""
    said = incoming.statement
    doubts = (
        incoming.question in {Question.STATUS, Question.CANNOT_RUN}
        or said.reports_trouble
        or said.app
        or said.environment
    )
    if hand_in(session, lookout.me, thread, incoming, now) and doubts:
        lookout.look_for(session, thread, incoming, now)


def order_in(incoming: Incoming) -> Order | None:
    if says_reopen(incoming.text):
        return Order.REOPEN
    return Order.RESOLVE if says_resolved(incoming.text) and not incoming.statement.claims_dead_pool else None


def with_question(incoming: Incoming) -> Incoming:
    """A message that only asks is not kept as evidence."""
    text = incoming.text.strip()
    question = None if order_in(incoming) else question_in(incoming.words or text * ("\n" not in text))
    if not question:
        return incoming
    if question is Question.CANNOT_RUN:
        # The classifier reads it too, and asks for something else.
        return replace(incoming, question=question)
    if has_evidence(incoming):
        # The card answers the other questions about new evidence.
        return replace(incoming, question=question if question in {Question.FIX, Question.BEFORE} else None)
    is_all_words = "\n" not in text or incoming.words == " ".join(text.splitlines())
    return replace(incoming, question=question, kept="" if is_all_words else incoming.kept)


def as_answer(incoming: Incoming, view: CaseView) -> Incoming:
    """Once the bot has asked, "me", a lone name, "yes" or "no" is an answer."""
    if incoming.statement or incoming.files or view.has_ended or not (assessment := view.assessment):
        return incoming
    answer, decision, wordless = assessment.answer, assessment.decision, replace(incoming.with_text(""), question=None)
    ask = answer.next_step.ask if answer.next_step else ""
    in_doubt = next((one.name for one in answer.programs if one.role == "unclear" and one.name in ask), None)
    if in_doubt and "?" in ask and incoming.question is Question.YES:
        return replace(wordless, statement=Statement(program=in_doubt), wants_reply=True)
    if in_doubt and "?" in ask and incoming.question is Question.NO:
        return replace(wordless.with_text(f"{in_doubt} is not a queue worker"), wants_reply=True)
    wants_owner = "owner" in decision.missing and (decision.kind or assessment.said.claims_dead_pool)
    named = owner_in_answer(incoming.text, Owner.in_slack(incoming.author)) if wants_owner else None
    return replace(wordless, statement=Statement(owner=named)) if named else incoming
