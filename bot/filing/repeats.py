"""When two reports are about one incident."""

import hashlib
import re
from typing import NamedTuple

from bot.classifier.answer import Citation
from bot.classifier.verdicts import JOB_TIMEOUTS, Severity, Verdict
from bot.filing.assessment import Assessment
from bot.filing.rules import TicketKind, programs_out
from bot.filing.scope import Scope
from bot.lazy_regex import regex

_DATE_AND_TIME = regex(r"(?:\d{4}[-/]\d\d[-/]\d\d[ T]|\b[A-Z][a-z]{2} +\d\d? )\d\d:\d\d:\d\d")
# Whichever job met these first, the fault is not that job's.
_NOT_ABOUT_A_JOB = frozenset({Verdict.BACKEND_UNREACHABLE, Verdict.QUEUE_BACKLOG})


class Incident(NamedTuple):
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


def incident_of(assessment: Assessment) -> Incident:
    answer, kind, cause = assessment.answer, assessment.decision.kind, assessment.cause
    queue = next((f"queue {one.name}" for one in answer.queues if one.state in {"not_consumed", "backlog"}), None)
    if kind is TicketKind.UNCONFIRMED:
        return Incident("unconfirmed", answer.program, f"a reported outage of {answer.program or 'the same pool'}")
    if kind is TicketKind.OUTAGE or cause.severity is Severity.OUTAGE:
        # A ticket for one of two programs that are out would swallow the other.
        out = programs_out(answer)
        subject = " and ".join(out) if len(out) > 1 else answer.program or queue
        return Incident("outage", subject, f"an outage of {subject or 'the same pool'}")
    if answer.job and cause not in _NOT_ABOUT_A_JOB:
        subject = f"job {answer.job}"
    else:
        subject = f"program {answer.program}" if answer.program else queue
    family = "mismatch" if kind is TicketKind.MISMATCH else "timeout" if cause in JOB_TIMEOUTS else cause.value
    return Incident(family, subject, f"the same cause in the same {subject}" if subject else "the same cause")


def may_join(ours: Scope, theirs: Scope, *, shares_origin_or_line: bool) -> bool:
    """A duplicate costs a click, and a swallowed outage costs much more."""
    return not ours.differs_from(theirs) and (shares_origin_or_line or (ours.is_whole and theirs.is_whole))


def is_dated(cited: Citation) -> bool:
    """Status rows are not, and read the same in every outage."""
    return bool(_DATE_AND_TIME.search(cited.text))


def fingerprint_of(assessment: Assessment) -> EvidenceFingerprint:
    answer = assessment.answer
    # Letters and digits only, so that a screenshot of a line matches its paste.
    lines = {re.sub(r"[\W_]", "", cited.text.lower()) for cited in answer.evidence if is_dated(cited)}
    digests = frozenset(hashlib.sha256(line.encode()).hexdigest()[:16] for line in lines)
    return EvidenceFingerprint(digests, answer.findings[0].last_at if answer.findings else None)
