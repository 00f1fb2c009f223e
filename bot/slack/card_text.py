"""The card's sentences, as many as can be read on a phone. The rest is behind the More button."""

import re
from typing import NamedTuple

from bot.cases.past import Earlier, Past
from bot.cases.view import CaseState, CaseView, Filing
from bot.classifier.answer import Answer, Pool
from bot.classifier.text.line import shorten
from bot.classifier.verdicts import Files
from bot.filing import wording
from bot.filing.assessment import Assessment
from bot.filing.rules import Status, has_ongoing_outage, leading_risk
from bot.filing.times import day

MOST_WORDS = 80
_LONGEST_PART = 700
_WHERE_TO_LOOK = {
    "job_timeout": "$timeout in the job class",
    "worker_timeout": "--timeout on queue:work",
    "last_exit": "the last exit in the process manager's log",
}
_UNDER_HORIZON = {"worker_timeout": "timeout in config/horizon.php"}
_WAITS_FOR = {
    Status.NEEDS_EVIDENCE: "more evidence",
    Status.NEEDS_PRESS: "a press of Open the ticket",
    Status.NEEDS_INSIDER: "a member of this workspace to open the ticket",
}


class CardText(NamedTuple):
    ending: str = ""
    place: str = ""
    summary: str = ""
    pool: str = ""
    recurrence: str = ""
    claim: str = ""
    unread_file: str = ""
    warning: str = ""
    remedy: str = ""
    usual_cause: str = ""
    last_fix: str = ""
    ask: str = ""
    filing: str = ""
    rejected: str = ""
    problem: str = ""
    to_copy: str = ""
    where: str = ""
    footer: str = ""

    @property
    def words(self) -> int:
        # The light is a word to whoever counts.
        return 1 + len(" ".join(self).split())


def card_text(view: CaseView, assessment: Assessment, past: Past, remedy: str, *, may_ask: bool = True) -> CardText:
    """Too long a card loses whole sentences, and never what is wrong or the one thing to do about it."""
    text = CardText(*(shorten(part, _LONGEST_PART) for part in _whole(view, assessment, past, remedy)))
    answer = assessment.answer
    text = text._replace(ask=text.ask * may_ask)
    short_pool = "" if not text.pool else text.pool if answer.pool is Pool.DEGRADED else _short_pool(answer)
    if is_plain_repeat(view):
        return text._replace(
            summary=first_sentence(text.summary), pool=short_pool, warning="", remedy="", usual_cause="", ask=""
        )
    # In order of what a person on call can best do without.
    for shorter in (
        {"warning": text.warning if leading_risk(answer) or not text.remedy else ""},
        {"ask": first_sentence(text.ask)},
        {"where": text.where and "More says where each is."},
        {"remedy": text.remedy if leading_risk(answer) and not text.to_copy else first_sentence(text.remedy)},
        {"pool": short_pool},
        {"claim": text.claim if assessment.caveat or _is_out_elsewhere(view, assessment) else ""},
        {"ask": "" if text.remedy and answer.pool is Pool.UP else first_sentence(text.ask)},
        {"warning": text.warning if leading_risk(answer) else ""},
        {"usual_cause": first_sentence(text.usual_cause)},
    ):
        text = text._replace(**shorter) if text.words > MOST_WORDS else text
    return text


def is_plain_repeat(view: CaseView) -> bool:
    """It has joined a ticket, and nothing is out. People have read all of it before."""
    assessment, ticket = view.assessment, view.ticket
    is_calm = assessment and ticket and not (ticket.is_out or has_ongoing_outage(assessment.answer))
    return bool(view.joined_because and is_calm)


def filing_state(view: CaseView) -> str:
    explanation = _explanation(view, view.assessment) if view.assessment and not view.has_ended else ""
    return f"{view.ticket.sentence if view.ticket else ''} {explanation}".strip()


def waits_for(view: CaseView) -> str | None:
    assessment = view.assessment
    if view.reading or not assessment:
        return "me to read it"
    if view.ticket and view.ticket.filing in {Filing.PENDING, Filing.FAILED}:
        return "the tracker" if view.ticket.filing is Filing.PENDING else "a fix: the ticket failed"
    if assessment.decision.status in _WAITS_FOR:
        return _WAITS_FOR[assessment.decision.status]
    return wording.missing_names(assessment) if view.lacks_lines else None


def answer_to_claim(view: CaseView, assessment: Assessment) -> str:
    if _is_out_elsewhere(view, assessment) and not assessment.caveat:
        return "This is no all-clear: its ticket holds an outage that has not been seen to end."
    return wording.answer_to_claim(assessment)


def place_label(assessment: Assessment | None) -> str:
    """Such as "[shop, production]"."""
    return f"[{place}]" if assessment and (place := wording.place(assessment)) else ""


def headline(view: CaseView, assessment: Assessment) -> str:
    return _monitors_word(view, assessment) or wording.lead_sentences(assessment)


def _monitors_word(view: CaseView, assessment: Assessment) -> str:
    """It is all that is known, until there is evidence."""
    is_all = view.is_alert and assessment.words and not assessment.answer.evidence
    return f"The monitor says: “{assessment.words}”" if is_all else ""


def last_fix(earlier: Earlier | None) -> str:
    return f"Last time, on {day(earlier.at)}, {earlier.resolver} wrote: “{earlier.fix}”" if earlier else ""


def first_sentence(words: str) -> str:
    """A full stop inside a quoted error ends nothing."""
    starts = (words[: end.start()] for end in re.finditer(r"(?<=[.?]) (?=[A-Z])", words))
    return next((one for one in starts if one.count("(") == one.count(")") and one.count('"') % 2 == 0), words)


def _short_pool(answer: Answer) -> str:
    return "The pool's state is unknown." if answer.pool is Pool.UNKNOWN else f"The pool is {answer.pool}."


def _is_out_elsewhere(view: CaseView, assessment: Assessment) -> bool:
    return bool(view.ticket and view.ticket.is_out and not has_ongoing_outage(assessment.answer))


def _explanation(view: CaseView, assessment: Assessment) -> str:
    """The lines to copy show which are missing, so the sentence does not name them too."""
    decision = assessment.decision
    if view.reading and not view.ticket:
        return "I decide on a ticket once I have read it all."
    if decision.status is Status.REFUSED:
        return "I refuse to file a dead pool until you fill in each ? and reply:"
    if decision.status is Status.FILE:
        return "It still needs each ? below." if _asks_for_lines(view, assessment) else ""
    return wording.explain(assessment)


def _asks_for_lines(view: CaseView, assessment: Assessment) -> bool:
    return view.lacks_lines and not view.reading and assessment.decision.status in {Status.REFUSED, Status.FILE}


def _whole(view: CaseView, assessment: Assessment, past: Past, remedy: str) -> CardText:
    answer, ticket, has_recovered = assessment.answer, view.ticket, view.has_recovered
    ending = view.ending or ("Recovered. Resolve it when you are sure." if has_recovered else "")
    is_outdated = (view.has_ended or has_recovered) and has_ongoing_outage(answer)
    counts = [(len(answer.warnings), "warning"), (view.reports if view.reports > 1 else 0, "report")]
    footer = [answer.verdict, f"pool {answer.pool}"]
    footer += [f"{count} {name}{'s' * (count > 1)}" for count, name in counts if count]
    footer += [answer.confidence] * (answer.confidence != "unknown")
    text = CardText(
        ending=f"{ending or 'Ended.'} Before that:" if is_outdated else ending,
        place=place_label(assessment),
        summary=_monitors_word(view, assessment) or wording.cause_sentence(assessment),
        pool=wording.pool_sentence(assessment),
        recurrence=past.recurrence,
        claim=answer_to_claim(view, assessment),
        unread_file=_unread_file(view),
        filing=filing_state(view),
        problem=ticket.problems[0] if ticket and ticket.problems else "",
        footer=" · ".join(footer),
    )
    if view.has_ended or view.state is CaseState.WITHDRAWN:
        return text
    asks_for_lines = _asks_for_lines(view, assessment)
    where = _WHERE_TO_LOOK | (_UNDER_HORIZON if answer.under_horizon else {})
    places = [where[key] for key in assessment.decision.missing if key in where and asks_for_lines]
    warning = leading_risk(answer) or next(iter(answer.warnings), None)
    text = text._replace(
        warning=warning.message if warning and warning.message not in text.summary else "",
        ask=answer.next_step.ask if answer.next_step and not is_outdated else "",
        filing=text.filing or "Filing…",
        rejected=wording.rejected_values(assessment),
        to_copy=wording.lines_to_copy(assessment) if asks_for_lines else "",
        where=f"Look for {'; '.join(places)}." if places else "",
    )
    if has_recovered:
        return text
    return _with_what_to_do(text, assessment, remedy)._replace(last_fix=last_fix(past.last_fix))


def _with_what_to_do(text: CardText, assessment: Assessment, remedy: str) -> CardText:
    answer = assessment.answer
    if answer.usual_causes and assessment.cause is answer.verdict:
        usual = answer.usual_causes[0]
        if usual.cause in text.summary:
            return text._replace(remedy=usual.fix.replace("`", ""))
        return text._replace(usual_cause=f"The usual cause: {usual.cause} {usual.check}".replace("`", ""))
    # While an outage's cause is still wanted, sending that is the thing to do.
    is_settled = not (answer.next_step and has_ongoing_outage(answer))
    has_remedy = leading_risk(answer) or (assessment.cause.files is Files.YES and is_settled)
    return text._replace(remedy=remedy if has_remedy else "")


def _unread_file(view: CaseView) -> str:
    if view.reading:
        return f"Still reading {shorten(', '.join(view.reading), 100)}…"
    if not view.unreadable:
        return ""
    *others, last = view.unreadable
    return f"I could not read {shorten(last.name, 60)}{f' and {len(others)} more' if others else ''}: {last.problem}"
