"""What an answer says of lines that it could not read, and of failed jobs that it saw only as a number."""

from dataclasses import replace

from bot.classifier.answer import Confidence
from bot.classifier.events.remarks import FailedJobsCounted, Remark, Resembles, Sign, Unread
from bot.classifier.history.programs import is_from_elsewhere
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.text.line import Line, shorten
from bot.classifier.text.stamps import NO_TIME
from bot.classifier.verdicts import Severity, Verdict
from bot.lazy_regex import regex

_LONG_AGO = 3600
_BESIDE = 2
"""In lines. A paste may have a blank line after each row."""
_LONGEST_QUOTE = 120
_MANY_FAILED = 10
_GRAVE = regex("(?i)fatal|crash")
_SPOT = "(illegible)"
_UNREAD = "unread"


def unread_lines(evidence: Evidence) -> list[Line]:
    """The lines that look like trouble and were not understood, the most telling first. Each stops any reassurance."""
    return [one.line for one in _unread(evidence)]


def without_reassurance(nothing_found: Cause, evidence: Evidence) -> Cause:
    """Takes the cause that stands in where no rule found any. An unread line may be the very trouble."""
    is_healthy = nothing_found.verdict is Verdict.NO_WORKER_INCIDENT
    unread = _unread(evidence)
    if unread and (is_healthy or not nothing_found.lines):
        # A row that is merely garbled leaves the verdict. It already keeps the pool from `up`.
        verdict = Verdict.INSUFFICIENT_LOG if unread[0].resembles is not Resembles.GARBLED else nothing_found.verdict
        return Cause(verdict, Confidence.UNKNOWN, _quoting(unread[0], evidence), [unread[0].line], kind=_UNREAD)
    if is_healthy and _many_failed(evidence):
        return replace(nothing_found, summary="Nothing here shows a worker dying.")
    return nothing_found


def also_seen(evidence: Evidence, lead: Cause) -> list[str]:
    """Sentences to follow the summary. A grave finding needs the room, and `Answer.unread` has the lines anyway."""
    sentences = []
    if lead.verdict.severity > Severity.WORK_AT_RISK and lead.kind != _UNREAD:
        sentences += [_quoting(one, evidence) for one in _unread(evidence)[:1]]
    if (failed := _many_failed(evidence)) and failed.period:
        sentences.append(f"The dashboard counts {failed.count:,} failed jobs in the {failed.period}.")
    elif failed:
        sentences.append(f"The list has {failed.count:,} failed jobs.")
    return sentences


def _quoting(unread: Unread, evidence: Evidence) -> str:
    quote = shorten(" ".join(unread.line.text.split()), _LONGEST_QUOTE)
    if _SPOT in quote:
        return "Part of this picture could not be read."
    if unread.resembles is Resembles.STATUS and not evidence.programs:
        return f'I don\'t know this page, but it shows "{quote}".'
    return f'I don\'t recognise this line: "{quote}".'


def _many_failed(evidence: Evidence) -> FailedJobsCounted | None:
    many = [one for one in evidence.events(FailedJobsCounted) if one.count >= _MANY_FAILED]
    return max(many, key=lambda one: one.count, default=None)


def _unread(evidence: Evidence) -> list[Unread]:
    ours = (one for one in evidence.events(Unread) if one.line.pid or not is_from_elsewhere(one.line))
    lines = [one for one in ours if not _is_outlived(one.line, evidence)]
    lines += [
        Unread(one.line, Resembles.GARBLED) for one in evidence.remarks(Sign.ILLEGIBLE) if _matters(one, evidence)
    ]
    # Of lines of one look, the first is the likeliest cause.
    lines.sort(key=lambda one: (one.resembles.value, not _GRAVE.search(one.line.text), one.line.arrival))
    return list({one.line.arrival: one for one in lines}.values())


def _is_outlived(line: Line, evidence: Evidence) -> bool:
    """Whether jobs have finished an hour after it. Else one odd line in a log would count for good."""
    last_done = evidence.jobs.last_done
    return bool(line.when != NO_TIME and last_done and last_done.when > line.when + _LONG_AGO)


def _matters(illegible: Remark, evidence: Evidence) -> bool:
    """All do, but for a lone spot above or below all that was read, such as a browser's tabs."""
    source, number = illegible.line.source, illegible.line.number
    others = [one for one in evidence.all_events if one.line.source is source and one is not illegible]
    spots = [one.line.number for one in others if isinstance(one, Remark) and one.sign is Sign.ILLEGIBLE]
    read = {one.line.number for one in others}.difference(spots)
    read.update(row for log in evidence.jobs.job_logs if log.source is source for row in log.row_numbers)
    is_outside = bool(read) and not min(read) - _BESIDE <= number <= max(read) + _BESIDE
    return not is_outside or any(abs(other - number) <= _BESIDE for other in spots)
