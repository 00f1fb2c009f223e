"""Adds the well-known causes of the lines that an answer cites. The rest of the evidence rules them in or out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.classifier.answer import Answer, Citation, UsualCause
from bot.classifier.verdicts import Severity, Verdict
from bot.settings.symptoms import SHIPPED, KnownCause, Symptom, anchors, expression

_MOST_CAUSES = 3
_LONGEST_LINE = 20_000
_MOST_LINES_TRIED = 1000
_COMMENTS = ("//", "#", ";", "/*", "* ")


def with_usual_causes(answer: Answer, sources: Mapping[str, str], symptoms: Sequence[Symptom] = SHIPPED) -> Answer:
    """These causes go before any that the answer has. One that the evidence points to is named in the summary too."""
    if answer.verdict is Verdict.NO_WORKER_INCIDENT:
        return answer
    # A job's FAIL rows and its error may be two findings.
    same_job = [one for one in answer.findings[1:] if answer.job and one.job == answer.job and not one.is_over]
    citations = [*answer.evidence, *answer.unread, *(line for finding in same_job for line in finding.evidence)]
    cited = [_whole_line(one, sources) for one in citations]
    is_explained = answer.verdict.severity in (Severity.INTERRUPTION, Severity.WORK_AT_RISK)
    texts = [*sources.values(), *(warning.id for warning in answer.warnings)]
    causes = [
        cause
        for symptom in symptoms
        if not (symptom.is_consequence and is_explained) and _lines_with(symptom.words, cited, in_comments=True)
        for cause in symptom.causes
        if not _lines_with(cause.ruled_out_by, texts)
    ]
    likely = [cause for cause in causes if _is_likely(cause, texts)]
    possible = [cause for cause in causes if not cause.only_if]
    ranked = [UsualCause(one.cause, one.check, one.fix) for one in (*likely, *possible)]
    answer = replace(answer, usual_causes=list(dict.fromkeys([*ranked, *answer.usual_causes]))[:_MOST_CAUSES])
    if not likely or likely[0].cause in answer.summary:
        return answer
    summary = f"{answer.summary} Likely cause: {likely[0].cause}"
    findings = [replace(lead, summary=summary) for lead in answer.findings[:1]]
    return replace(answer, summary=summary, findings=[*findings, *answer.findings[1:]])


def _is_likely(cause: KnownCause, texts: list[str]) -> bool:
    if _lines_with((*cause.likely_if, *cause.only_if), texts):
        return True
    for phrase in cause.likely_if_twice:
        lines = _lines_with((phrase,), texts)
        ends = [found[0] for line in lines if (found := re.search(f"{expression((phrase,))}.*", line))]
        if len(set(ends)) < len(ends):
            return True
    return False


def _lines_with(words: Sequence[str], texts: list[str], *, in_comments: bool = False) -> set[str]:
    """The different lines that hold one of the phrases."""
    lines = {line.strip() for anchor in anchors(words) for text in texts for line in _lines_around(anchor, text)}
    in_force = (line for line in lines if in_comments or not line.startswith(_COMMENTS))
    return {line for line in in_force if re.search(expression(words), line)}


def _lines_around(anchor: str, text: str) -> Iterator[str]:
    """The last lines that hold the anchor. A plain search is far quicker than an expression on a large log."""
    start = len(text)
    for _ in range(_MOST_LINES_TRIED):
        if (place := text.rfind(anchor, 0, start)) < 0:
            return
        earliest = max(place - _LONGEST_LINE, 0)
        start = max(text.rfind("\n", earliest, place) + 1, earliest)
        yield text[start : place + _LONGEST_LINE].partition("\n")[0]


def _whole_line(cited: Citation, sources: Mapping[str, str]) -> str:
    """A citation is cut short, and a row of failed_jobs has its error behind a long payload."""
    if not cited.text.endswith("…"):
        return cited.text
    return next(_lines_around(cited.text[:-1], sources.get(cited.source, "")), cited.text)
