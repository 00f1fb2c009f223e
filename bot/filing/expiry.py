"""When evidence expires its text goes, and what it showed stays."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import NamedTuple

from bot.classifier.answer import TYPED, Answer, Citation, Facts, Finding, Pool
from bot.classifier.verdicts import Files, Severity
from bot.filing.assessment import SETTINGS, Assessment

_EXPIRED = "Its evidence has expired."


class EarlierAnswer(NamedTuple):
    """The answer that a case had when some of its evidence expired."""

    answer: Answer
    as_of: float


def without_quotes(assessment: Assessment, kept_sources: Collection[str]) -> Assessment:
    """Nothing of the other sources' text remains, in citations or in sentences that may quote it."""

    def kept(citations: list[Citation]) -> list[Citation]:
        return [cited for cited in citations if cited.source in kept_sources]

    def reduced(finding: Finding) -> Finding:
        if finding.evidence and kept(finding.evidence) == finding.evidence:
            return finding
        subject = finding.job or finding.program
        summary = f"{finding.verdict.heading}{f': {subject}' if subject else ''}. {_EXPIRED}"
        return replace(finding, summary=summary, evidence=kept(finding.evidence))

    answer = assessment.answer
    findings = [reduced(finding) for finding in answer.findings]
    answer = replace(
        answer,
        summary=findings[0].summary if findings else _EXPIRED,
        evidence=kept(answer.evidence),
        findings=findings,
        warnings=[replace(warning, message=_EXPIRED) for warning in answer.warnings],
        all_clear=False,
        idle=False,
        unread=kept(answer.unread),
    )
    return replace(assessment, answer=answer, words="")


def carry_over(earlier: Answer, fresh: Answer, newer_sources: Collection[str]) -> Answer:
    """`fresh` comes from the evidence that is left. It changes only what evidence sent since the expiry shows."""
    lead = fresh.findings[0]
    is_cause = fresh.verdict.files is not Files.NO and fresh.verdict.severity is not Severity.NOTHING_FOUND
    is_newer = any(cited.source in newer_sources for cited in lead.evidence)
    if earlier.verdict.files is not Files.YES and newer_sources:
        return fresh
    if is_cause and is_newer:
        return replace(fresh, facts=_filled(fresh.facts, earlier.facts))

    warnings = {warning.id: warning for warning in (*earlier.warnings, *fresh.warnings)}
    answer = replace(earlier, facts=_filled(fresh.facts, earlier.facts), warnings=list(warnings.values()))
    if fresh.pool is Pool.UNKNOWN or not newer_sources:
        return answer
    return replace(
        answer,
        pool=fresh.pool,
        pool_summary=fresh.pool_summary,
        all_clear=fresh.all_clear,
        idle=fresh.idle,
        unread=fresh.unread,
        evidence=list(dict.fromkeys([*earlier.evidence, *fresh.evidence])),
        next_step=fresh.next_step,
        programs=fresh.programs,
        queues=fresh.queues,
        ends_at=fresh.ends_at,
        looked_at=fresh.looked_at,
    )


def _filled(fresh: Facts, earlier: Facts) -> Facts:
    """What expired evidence showed still wins over a typed value."""
    kept = {}
    for name in (field.name for field in fields(Facts)):
        new, old = getattr(fresh, name), getattr(earlier, name)
        if old and old.source not in {TYPED, SETTINGS} and (not new or new.source in {TYPED, SETTINGS}):
            kept[name] = replace(old, typed=new.value if new and new.value != old.value else None)
    return replace(fresh, **kept)
