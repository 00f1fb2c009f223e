"""Merges causes into findings, and chooses the one that leads."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from math import inf
from typing import NamedTuple

from bot.classifier.answer import Citation, Confidence, Finding, Pool
from bot.classifier.events.application import Error, Fault, SlowJob, StrayError
from bot.classifier.events.processes import ManagerUnreachable, MemoryKill, State
from bot.classifier.events.remarks import Sign
from bot.classifier.history.merged import History
from bot.classifier.history.programs import Role
from bot.classifier.report.pool import PoolState
from bot.classifier.report.unread import without_reassurance
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import ANYONE, Line, told_at
from bot.classifier.text.stamps import DAY, NO_TIME, iso
from bot.classifier.verdicts import Severity, Verdict

_ONE_OUTAGE = 120
"""Processes that go out within this many seconds of each other do so in one outage."""
_MANY = 10
"""From this many repeats on, their number leads the summary."""
_MOST_CITED = 8
_EARLIER_REPEATS_CITED = 2
_ENDS_WITH_AN_ERROR = (Verdict.SUPERVISOR_GAVE_UP, Verdict.RESTART_LOOP, Verdict.WORKERS_STOPPED, Verdict.CRASH)


class _Precedence(NamedTuple):
    """The finding with the lowest leads, compared field by field."""

    may_not_lead: bool
    severity: Severity
    role_is_unclear: bool
    health_of_its_pool: int
    age: float
    lines_from_the_end: int
    """Lines without a stamp share the one above them, and then the lowest in the file is the latest."""
    place_in_the_table: int


def ranked(evidence: Evidence, states: list[PoolState], overall: PoolState) -> list[list[Cause]]:
    """Repeats of one finding together, each group ending with its latest, and the leading group first."""
    groups: dict[object, list[Cause]] = {}
    # An outage has a cause for each process. One with an exit has more to tell, so it goes last and speaks for all.
    for cause in sorted(evidence.causes, key=lambda cause: (_is_outage(cause) and bool(cause.deaths), cause.when)):
        key = (
            cause.verdict,
            cause.program or evidence.only_program,
            cause.job,
            cause.host,
            _is_outage(cause) and cause.is_over,
        )
        groups.setdefault(key, []).append(cause)
    pools = {one.program.name: one.pool for one in states if one.program}
    ordered = sorted(groups.values(), key=lambda causes: _precedence(evidence, causes, pools))
    if not ordered or not _may_lead(evidence, ordered[0][-1]):
        ordered.insert(0, [without_reassurance(_no_incident(evidence, overall) or _cannot_tell(evidence), evidence)])
    return ordered


def _is_outage(cause: Cause) -> bool:
    return cause.verdict.severity is Severity.OUTAGE


def _precedence(evidence: Evidence, causes: list[Cause], pools: dict[str, Pool]) -> _Precedence:
    last = causes[-1]
    severity = Severity.INTERRUPTION if _is_outage(last) and last.is_over else last.verdict.severity
    pool = pools.get(last.program or "", Pool.UP) if severity is Severity.OUTAGE else Pool.UP
    return _Precedence(
        may_not_lead=not _may_lead(evidence, last),
        severity=severity,
        role_is_unclear=evidence.role(last.program) is not Role.QUEUE,
        health_of_its_pool=-pool.severity,
        age=-max(cause.when for cause in causes),
        lines_from_the_end=0 if _is_outage(last) else -max((one.number for one in last.lines if not one.at), default=0),
        place_in_the_table=list(Verdict).index(last.verdict),
    )


def _may_lead(evidence: Evidence, cause: Cause) -> bool:
    role = evidence.role(cause.program)
    is_serious = cause.verdict.severity <= Severity.INTERRUPTION
    return role is Role.QUEUE or (role is Role.UNCLEAR and (is_serious or not evidence.queue_programs))


def finding(evidence: Evidence, causes: list[Cause]) -> Finding:
    last, count = causes[-1], _count(causes)
    workload = last.workload if isinstance(last.workload, Workload) else None
    is_many = last.of_many and count >= (2 if last.verdict is Verdict.JOB_STUCK else _MANY)
    summary = last.of_many.replace("{count}", f"{count:,}", 1) if is_many else last.summary
    owner = workload.owner if workload else ANYONE
    name = owner.replica or (owner.program if last.program == owner.program else "")
    if len({death.process for cause in causes for death in cause.deaths}) > 1 and last.deaths:
        summary = summary.replace(last.deaths[-1].who, f"A worker of {last.program}", 1)
    history = last.workload or evidence
    summary, since = _in_proportion(summary, history, last, 1 if is_many else count)
    summary = told_at(f"{'' if name in summary else f'in {name}'} {last.host}".strip(), summary)
    times = [at for cause in causes for at in (cause.when, *(death.when for death in cause.deaths)) if at != NO_TIME]
    is_placed = last.host or len(evidence.hosts.all) == 1
    return Finding(
        verdict=last.verdict,
        confidence=last.confidence,
        summary=" ".join([summary, *filter(None, [since]), *_notes(evidence, history, last)]),
        evidence=cite(lines_of(causes), _MOST_CITED),
        program=evidence.only_program if last.program is None else evidence.shown_name(last.program),
        job=last.job,
        count=count,
        kind="error" if not last.kind and _untold_error(last) else last.kind,
        status=last.status,
        first_at=iso(min(times, default=None)),
        last_at=iso(max(times, default=None)),
        host=(workload.machine or None) if workload and is_placed else None,
    )


def _count(causes: list[Cause]) -> int:
    if causes[-1].verdict is Verdict.RESTART_LOOP:
        left_out = max((line.source.repeats_left_out for line in causes[-1].lines), default=0)
        return sum(max(1, len(cause.deaths)) for cause in causes) + (left_out if len(causes[-1].deaths) > _MANY else 0)
    if _is_outage(causes[-1]):
        return len(causes)
    return max(1, sum(map(_is_distinct, causes)), *(line.one_of for cause in causes for line in cause.lines))


def _is_distinct(cause: Cause) -> bool:
    """Undated lines with no exit beside them may all be echoes of one error."""
    return bool(cause.deaths or cause.runs or any(line.at for line in cause.lines))


def lines_of(causes: list[Cause]) -> list[Line]:
    """The lines that show a finding, the most telling first."""
    *earlier, last = causes
    error = _untold_error(last)
    repeats = [cause.lines[-1] for cause in earlier[-_EARLIER_REPEATS_CITED:]]
    lines = [*last.lines, *([error.line] if error else []), *(last.aftermath.lines if last.aftermath else []), *repeats]
    return lines[:_MOST_CITED]


def _untold_error(cause: Cause) -> Error | None:
    """The error in the workers' output, where no logged exit has tied it to the finding."""
    history = cause.workload
    if cause.verdict not in _ENDS_WITH_AN_ERROR or cause.is_over or not history:
        return None
    if history.role(cause.program) is Role.OTHER or any(death.asked or death.exit.signal for death in cause.deaths):
        return None
    error = history.unanswered_error(Fault.POLL, Fault.BACKEND)
    is_told = any(other.line in cause.lines for other in history.events(Error))
    return None if not error or is_told or error.detail in cause.summary else error


def _notes(evidence: Evidence, history: History, cause: Cause) -> Iterator[str]:
    if _is_outage(cause) and (outages := _outages_like(cause, evidence)) > 1:
        yield f"The evidence shows {outages:,} such outages."
    if error := _untold_error(cause):
        words = f"{error.about} could not be reached ({error.detail})" if error.fault is Fault.BACKEND else error.detail
        yield f"The last error: {words.rstrip('.')}."
    left_out = max((line.source.repeats_left_out for line in cause.lines), default=0)
    if cause.aftermath and cause.verdict is not Verdict.RETRY_AFTER_OVERLAP:
        yield 'The "attempted too many times" error follows from it.'
    if history.jobs.shift and cause.deaths:
        direction = "behind" if history.jobs.shift > 0 else "ahead"
        yield f"The application's log seems to be {abs(history.jobs.shift) / 3600:g} h {direction}."
    if left_out:
        yield f"The log is very long, so {left_out:,} older repeats of its exits and errors were only counted."


def _outages_like(cause: Cause, evidence: Evidence) -> int:
    alike = (one for one in evidence.causes if (one.verdict, one.program) == (cause.verdict, cause.program))
    times = sorted(one.when for one in alike if one.when != NO_TIME)
    return 1 + sum(after - before > _ONE_OUTAGE for before, after in pairwise(times))


def _in_proportion(summary: str, history: History, cause: Cause, count: int) -> tuple[str, str]:
    """The summary with its count, and a sentence on how many jobs failed, when, and what has finished since."""
    if _is_outage(cause):
        return summary, ""
    jobs, is_dated = history.jobs, cause.when != NO_TIME
    day = _day(cause.when) if is_dated and (history.ends_at or 0) - cause.when >= DAY else ""
    is_partial = any(line.source.repeats_left_out for line in cause.lines)
    causes = history.causes if isinstance(history, Workload) else []
    failed = sum(one.verdict.severity is Severity.JOB_ERROR and _is_distinct(one) for one in causes)
    told = []
    if cause.verdict.severity is Severity.JOB_ERROR and failed > 1 and not is_partial:
        finished = jobs.count_finished() if cause.runs else None
        share = f"{failed:,} of {finished + failed:,} jobs failed" if finished else f"{failed:,} failures are shown"
        told.append(f"{share}, the last on {day}" if day else share)
    else:
        times = f"{'at least ' if is_partial else ''}{'twice' if count == 2 else f'{count:,} times'}"
        summary = _led_by(times.capitalize(), summary) if count > 1 else summary
        told += [f"{'the last' if count > 1 else 'that'} was on {day}"] if day else []
    if cause.is_over and cause.verdict.severity is not Severity.PLANNED:
        since = jobs.count_finished(cause.when + 1) if is_dated else None
        told.append(f"{'1 job has' if since == 1 else f'{since:,} jobs have' if since else 'jobs have'} finished since")
    sentence = "; ".join(told)
    return summary, sentence and f"{sentence[0].upper()}{sentence[1:]}."


def _led_by(words: str, sentence: str) -> str:
    """A name keeps its capital."""
    first, space, rest = sentence.partition(" ")
    return f"{words}, {first.lower() if first in ('The', 'A', 'An', 'Workers', 'Idle') else first}{space}{rest}"


def _day(at: float) -> str:
    day = date.fromordinal(int(at // DAY))
    return f"{day.day} {day:%B}"


def cite(lines: list[Line], limit: int) -> list[Citation]:
    """The first few of the lines, in order of time. Those with no time come last, in the order of arrival."""
    distinct = list({line.cite(): line for line in lines}.values())[:limit]
    distinct.sort(key=lambda line: (inf if line.when == NO_TIME else line.when, line.arrival))
    return [line.cite() for line in distinct]


def _no_incident(evidence: Evidence, overall: PoolState) -> Cause | None:
    def healthy(summary: str, lines: list[Line]) -> Cause:
        confidence = Confidence.CONFIRMED if lines and overall.pool is Pool.UP else Confidence.LIKELY
        return Cause(Verdict.NO_WORKER_INCIDENT, confidence, summary, lines)

    last_done = evidence.jobs.last_done
    done = [last_done] if last_done else [slow.line for slow in evidence.events(SlowJob)[-1:]]
    maybe_workers = [program for program in evidence.programs if program.role is not Role.OTHER]
    shown = [process for program in maybe_workers for process in program.processes if process.shown_by]
    all_run = all(process.state is State.RUNNING for process in shown)
    may_lack_workers = evidence.events(ManagerUnreachable) or evidence.empty_search or evidence.lacking
    if may_lack_workers and overall.pool is not Pool.UP:
        return None
    if overall.pool is Pool.UP or ((maybe_workers or done) and all_run and not evidence.jobs.open):
        return healthy("Nothing here shows a worker dying or a job failing.", done)
    if maybe_workers or evidence.jobs.is_shown or evidence.config.workers() or evidence.remarks(Sign.WORKER_BOOTED):
        return None
    others = [*evidence.remarks(Sign.NOT_A_WORKER), *evidence.events(MemoryKill)]
    others += [error for error in evidence.events(Error) if error.in_worker is False]
    lines = [*(event.line for event in others), *(cause.lines[-1] for cause in evidence.causes)]
    if lines or evidence.programs:
        return healthy("This is about something that is not a queue worker.", lines[-2:])
    return None


def _cannot_tell(evidence: Evidence) -> Cause:
    summary, lines = "This does not show what happened to the workers.", []
    for stray in sorted(evidence.events(StrayError), key=lambda one: (one.when, one.line.arrival))[-1:]:
        whose = "A web request met it" if stray.in_web_request else "Nothing shows whether a worker met it"
        summary, lines = f"The latest error is {stray.detail.rstrip('.')}. {whose}.", [stray.line]
    for run in evidence.jobs.open.items[-1:]:
        summary, lines = f"The job {run.job} started, and nothing shows how it ended.", run.lines
    return Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, lines)
