"""The filing rules in plain sentences, the same in Slack, in a terminal and on a ticket."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from bot.classifier.answer import TYPED, Answer, Citation, Fact, Pool
from bot.classifier.text.line import shorten
from bot.classifier.verdicts import Severity, Verdict
from bot.filing.assessment import SETTINGS, Assessment
from bot.filing.rules import OUT_OF_WORKERS, Status, TicketKind, has_ongoing_outage, leading_risk, rules_out_a_dead_pool
from bot.filing.typed_lines import LINE_NAMES
from bot.values import NONE

_LONGEST_CAUSE = 200
_WHERE_TO_FIND = {
    "owner": "One person, by name or in Slack. Not a team, a group or a bot.",
    "job_timeout": "$timeout or #[Timeout] in the job class; none if it sets none, or no job is involved.",
    "worker_timeout": "--timeout on the queue:work command (60 if it has none), or timeout in config/horizon.php.",
    "last_exit": "The last exit in the process manager's log, such as supervisord.log; none if there is no exit.",
    "retry_after": "On the queue's connection in config/queue.php. It does not hold up the ticket.",
}


@dataclass(frozen=True)
class Line:
    name: str
    value: int | str | None
    note: str
    """Where the value comes from, or where to find it."""

    def typed_out(self, blank: str = "MISSING") -> str:
        return f"{self.name}={blank if self.value is None else self.value}"


def checklist(assessment: Assessment) -> dict[str, Line]:
    """The four lines, then retry_after."""
    lines = {}
    for key, name in LINE_NAMES.items():
        fact: Fact | None = getattr(assessment.answer.facts, key)
        note = _origin(fact) if fact else _WHERE_TO_FIND[key]
        if not fact and key == "worker_timeout" and assessment.answer.under_horizon:
            note = "timeout on the supervisor in config/horizon.php (60 if it has none)."
        if key in assessment.said.rejected:
            note = f"{note}; the newer value does not count" if fact else f"That value does not count. {note}"
        lines[key] = Line(name, fact.value if fact else None, note)
    return lines


def rejected_values(assessment: Assessment) -> str:
    names = " and ".join(name for key, name in LINE_NAMES.items() if key in assessment.said.rejected)
    hint = ": name one person" if list(assessment.said.rejected) == ["owner"] else ""
    return f"That {names} does not count{hint}." if names else ""


def lines_to_copy(assessment: Assessment) -> str:
    return "\n".join(line.typed_out(blank="?") for line in checklist(assessment).values())


def _origin(fact: Fact) -> str:
    source = "the pasted lines" if _is_a_message(fact.source) else fact.source
    origin = {TYPED: "typed", SETTINGS: "from the settings"}.get(fact.source, f"read from {source}")
    if fact.value == NONE and fact.source not in {TYPED, SETTINGS}:
        origin = "the evidence shows none"
    if fact.fallback:
        origin += ", as the fallback of env()"
    if fact.typed is not None:
        origin += f"; {fact.typed} was given, but the evidence decides"
    return origin


class Light(Enum):
    """Only the all-clear is green, and only if jobs were seen to finish."""

    ALL_CLEAR = auto()
    RUNNING = auto()
    UNKNOWN = auto()
    TROUBLE = auto()
    DOWN = auto()


def light_of(assessment: Assessment) -> Light:
    answer = assessment.answer
    if assessment.decision.kind is TicketKind.OUTAGE:
        return Light.TROUBLE if answer.pool is Pool.DEGRADED else Light.DOWN
    if answer.pool is Pool.DOWN:
        return Light.DOWN
    if has_ongoing_outage(answer) or leading_risk(answer) or _holds_jobs_up(answer):
        return Light.TROUBLE
    if answer.all_clear and not answer.idle:
        return Light.ALL_CLEAR
    return Light.RUNNING if answer.pool is Pool.UP and not assessment.caveat else Light.UNKNOWN


def _holds_jobs_up(answer: Answer) -> bool:
    held_up = {Verdict.QUEUE_BACKLOG, Verdict.JOB_STUCK}
    return any(finding.verdict in held_up and not finding.is_over for finding in answer.findings)


def place(assessment: Assessment) -> str:
    """Such as "shop, production". Empty if neither is known."""
    return ", ".join(filter(None, [assessment.scope.app, assessment.scope.environment]))


def cause_sentence(assessment: Assessment) -> str:
    """The owner's cause where they have named one, and else the classifier's."""
    overrule = assessment.decision.overrule
    if not (overrule and overrule.action == "cause"):
        return assessment.answer.summary
    cause = overrule.cause.heading if overrule.cause else shorten(overrule.reason, _LONGEST_CAUSE).rstrip(".")
    return f"The cause, says {overrule.by}: {cause}."


def pool_sentence(assessment: Assessment) -> str:
    """It leaves out what the summary has said: what the workers do in an outage, or that nothing is known."""
    answer = assessment.answer
    if (
        answer.verdict is Verdict.INSUFFICIENT_LOG
        and answer.pool is Pool.UNKNOWN
        and not (answer.evidence or answer.programs or answer.queues)
    ):
        return ""
    is_explained = (
        answer.pool is Pool.DOWN and assessment.cause is answer.verdict and answer.verdict.severity is Severity.OUTAGE
    )
    return "The pool is down." if is_explained else answer.pool_summary


def lead_sentences(assessment: Assessment) -> str:
    """Whether to wake anyone comes first."""
    cause, pool = cause_sentence(assessment), pool_sentence(assessment)
    return f"{pool} {cause}" if assessment.answer.pool in OUT_OF_WORKERS else f"{cause} {pool}".strip()


def cited_lines(answer: Answer) -> list[str]:
    return [cited_line(cited) for cited in answer.evidence]


def cited_line(cited: Citation) -> str:
    """A file's name and line number help to find it again. Those of a chat message do not."""
    return ("" if _is_a_message(cited.source) else f"{cited.source}:{cited.line}: ") + cited.text.strip()


def _is_a_message(source: str) -> bool:
    return bool(re.fullmatch(r"message(?: \(\d+\))?", source))


def missing_names(assessment: Assessment) -> str:
    *others, last = [LINE_NAMES[key] for key in assessment.decision.missing]
    return f"{', '.join(others)} and {last}" if others else last


def explain(assessment: Assessment) -> str:
    """Why there is no ticket yet, or what a ticket still lacks. Empty if there is nothing to say."""
    decision = assessment.decision
    match decision.status:
        case Status.REFUSED:
            return f"I refuse to file a dead pool without all four lines. Missing: {missing_names(assessment)}."
        case Status.NEEDS_OWNER:
            return "Who is the QUEUE_WORK_OWNER? Name one person, and the ticket opens."
        case Status.NEEDS_EVIDENCE:
            return "No ticket yet: this evidence does not settle it." + " Who is the QUEUE_WORK_OWNER?" * bool(
                decision.missing
            )
        case Status.NO_TICKET:
            return "No ticket: " + (
                "the owner says that it needs none." if decision.overrule else "nothing here calls for one."
            )
        case Status.NEEDS_PRESS:
            return "In a direct message, I open the ticket only when you press the button."
        case Status.NEEDS_INSIDER:
            return "People from another organisation cannot open tickets here. A member of this workspace can."
        case Status.WITHDRAWN:
            return "The owner withdrew the ticket."
        case Status.FILE:
            return f"The ticket still needs {missing_names(assessment)}." if decision.missing else ""


def answer_to_claim(assessment: Assessment) -> str:
    """Why a reported dead pool is not filed as one, or why `up` is in doubt. Empty unless either is so."""
    answer = assessment.answer
    if assessment.caveat:
        return assessment.caveat
    if (
        not assessment.said.claims_dead_pool
        or assessment.decision.kind is TicketKind.OUTAGE
        or answer.pool in OUT_OF_WORKERS
        # It was one, and is over.
        or (answer.verdict.severity is Severity.OUTAGE and not has_ongoing_outage(answer))
    ):
        return ""
    if rules_out_a_dead_pool(answer):
        return "This is not a dead pool" + (", so look at where the jobs come from." if answer.idle else ".")
    if answer.pool is Pool.UP:
        return "Running workers do not rule out a dead pool."
    return "So far, a dead pool is neither shown nor ruled out."
