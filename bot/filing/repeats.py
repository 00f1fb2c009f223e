"""When two reports are about one incident."""

import hashlib
import re
from typing import NamedTuple

from bot.classifier.answer import Citation
from bot.classifier.verdicts import JOB_TIMEOUTS, Severity, Verdict
from bot.filing.assessment import Assessment
from bot.filing.rules import TicketKind, leading_risk, programs_out
from bot.filing.scope import Scope
from bot.lazy_regex import regex
from bot.values import parse_scope_name

PRODUCTION = "production"

_DATE_AND_TIME = regex(r"(?:\d{4}[-/]\d\d[-/]\d\d[ T]|\b[A-Z][a-z]{2} +\d\d? )\d\d:\d\d:\d\d")


class Trouble(NamedTuple):
    cause: str
    subject: str | None
    reason: str
    """Completes "It joined because this is ..."."""

    @property
    def key(self) -> str:
        return f"{self.cause} {self.subject}"


class EvidenceFingerprint(NamedTuple):
    """Enough to know evidence again, without keeping it."""

    dated_lines: frozenset[str]
    at: str | None


def trouble_of(assessment: Assessment) -> Trouble:
    answer, kind, cause = assessment.answer, assessment.decision.kind, assessment.cause
    held_up = sorted({one.name for one in answer.queues if one.state in {"not_consumed", "backlog"}})
    queue = f"queue {' and '.join(held_up)}" if held_up else None
    if kind is TicketKind.AT_RISK and (risk := leading_risk(answer)):
        return Trouble(risk.id, risk.program or "the app", "the same warning")
    if kind is TicketKind.UNCONFIRMED:
        return Trouble("unconfirmed", answer.program, f"a reported outage of {answer.program or 'the same pool'}")
    if kind is TicketKind.OUTAGE or cause.severity is Severity.OUTAGE:
        # A ticket for one of two programs that are out would swallow the other.
        out = programs_out(answer)
        subject = " and ".join(out) if len(out) > 1 else answer.program or queue
        return Trouble("outage", subject, f"an outage of {subject or 'the same pool'}")
    if cause is Verdict.QUEUE_BACKLOG:
        subject = queue
    # Whichever job first met a lost backend, the fault is not that job's.
    elif answer.job and cause is not Verdict.BACKEND_UNREACHABLE:
        subject = f"job {answer.job}"
    else:
        subject = f"program {answer.program}" if answer.program else queue
    family = "mismatch" if kind is TicketKind.MISMATCH else "timeout" if cause in JOB_TIMEOUTS else cause.value
    return Trouble(family, subject, f"the same cause in the same {subject}" if subject else "the same cause")


def may_join(ours: Scope, theirs: Scope, *, shares_origin: bool, shares_line: bool) -> bool:
    """A duplicate costs a click, and a swallowed outage costs much more."""
    if shares_line:
        return not ours.differs_from(theirs)
    return not may_be_apart(ours, theirs) and (shares_origin or (ours.is_whole and theirs.is_whole))


def may_be_apart(ours: Scope, theirs: Scope) -> bool:
    """Whoever names no environment usually means production."""
    return ours.differs_from(theirs) or (ours.environment or PRODUCTION) != (theirs.environment or PRODUCTION)


def may_be_production(scope: Scope) -> bool:
    """An unknown environment may be, and so may "prod-eu", but "pre-prod" is not."""
    words = {parse_scope_name(word) for word in re.findall(r"[^\W\d_]+", scope.environment or PRODUCTION)}
    return PRODUCTION in words and not words & {"pre", "non"}


def is_dated(cited: Citation) -> bool:
    """Status rows are not, and read the same in every outage."""
    return bool(_DATE_AND_TIME.search(cited.text))


def fingerprint_of(assessment: Assessment) -> EvidenceFingerprint:
    answer = assessment.answer
    # Letters and digits only, so that a screenshot of a line matches its paste.
    lines = {re.sub(r"[\W_]", "", cited.text.lower()) for cited in answer.evidence if is_dated(cited)}
    digests = frozenset(hashlib.sha256(line.encode()).hexdigest()[:16] for line in lines)
    return EvidenceFingerprint(digests, answer.findings[0].last_at if answer.findings else None)
