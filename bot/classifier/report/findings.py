"""Merges causes into findings, and chooses the one that leads."""

from math import inf
from typing import NamedTuple

from bot.classifier.answer import Citation, Confidence, Finding, Pool
from bot.classifier.events.application import Error, Fault, SlowJob, StrayError
from bot.classifier.events.processes import ManagerUnreachable, MemoryKill, State
from bot.classifier.events.remarks import Sign
from bot.classifier.history.programs import Role
from bot.classifier.report.pool import Standing
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.incident import Incident
from bot.classifier.rules.loose_errors import unanswered_error
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import NO_TIME, iso
from bot.classifier.verdicts import Severity, Verdict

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


def ranked(incident: Incident, standings: list[Standing], overall: Standing) -> list[list[Cause]]:
    """Repeats of one finding together, each group ending with its latest, and the leading group first."""
    groups: dict[object, list[Cause]] = {}
    # An outage has a cause for each process. One with an exit has more to tell, so it goes last and speaks for all.
    for cause in sorted(incident.causes, key=lambda cause: (_is_outage(cause) and bool(cause.deaths), cause.when)):
        key = cause.verdict, cause.program or incident.only_program, cause.job, cause.over
        groups.setdefault(key, []).append(cause)
    pools = {one.program.name: one.pool for one in standings if one.program}
    ordered = sorted(groups.values(), key=lambda causes: _precedence(incident, causes, pools))
    if not ordered or not _may_lead(incident, ordered[0][-1]):
        ordered.insert(0, [_no_incident(incident, overall) or _cannot_tell(incident)])
    return ordered


def _is_outage(cause: Cause) -> bool:
    return cause.verdict.severity is Severity.OUTAGE


def _precedence(incident: Incident, causes: list[Cause], pools: dict[str, Pool]) -> _Precedence:
    last = causes[-1]
    severity = Severity.INTERRUPTION if last.over else last.verdict.severity
    pool = pools.get(last.program or "", Pool.UP) if severity is Severity.OUTAGE else Pool.UP
    return _Precedence(
        may_not_lead=not _may_lead(incident, last),
        severity=severity,
        role_is_unclear=incident.role(last.program) is not Role.QUEUE,
        health_of_its_pool=-pool.severity,
        age=-max(cause.when for cause in causes),
        lines_from_the_end=0 if _is_outage(last) else -max((one.number for one in last.lines if not one.at), default=0),
        place_in_the_table=list(Verdict).index(last.verdict),
    )


def _may_lead(incident: Incident, cause: Cause) -> bool:
    role = incident.role(cause.program)
    is_serious = cause.verdict.severity <= Severity.INTERRUPTION
    return role is Role.QUEUE or (role is Role.UNCLEAR and (is_serious or not incident.queue_programs))


def finding(incident: Incident, causes: list[Cause]) -> Finding:
    last, count = causes[-1], _count(causes)
    return Finding(
        verdict=last.verdict,
        confidence=last.confidence,
        summary=" ".join([last.summary, *_notes(incident, last, count)]),
        evidence=cite(lines_of(incident, causes), _MOST_CITED),
        program=incident.only_program if last.program is None else incident.shown_name(last.program),
        job=last.job,
        count=count,
        last_at=iso(last.when),
        kind=last.kind,
        status=last.status,
    )


def _count(causes: list[Cause]) -> int:
    if _is_outage(causes[-1]):
        return len(causes)
    # Undated lines with no exit beside them may all be echoes of one error.
    distinct = sum(bool(cause.deaths or cause.runs or cause.lines[-1].at) for cause in causes if cause.lines)
    return max(1, distinct, *(line.one_of for cause in causes for line in cause.lines))


def lines_of(incident: Incident, causes: list[Cause]) -> list[Line]:
    """The lines that show a finding, the most telling first."""
    *earlier, last = causes
    error = _untold_error(incident, last)
    repeats = [cause.lines[-1] for cause in earlier[-_EARLIER_REPEATS_CITED:]]
    lines = [*last.lines, error and error.line, last.aftermath, *repeats]
    return [line for line in lines if line][:_MOST_CITED]


def _untold_error(incident: Incident, cause: Cause) -> Error | None:
    """The error in the workers' output, where no logged exit has tied it to the finding."""
    if cause.verdict not in _ENDS_WITH_AN_ERROR or cause.over or incident.role(cause.program) is Role.OTHER:
        return None
    if any(death.asked or death.exit.signal for death in cause.deaths):
        return None
    error = unanswered_error(incident, Fault.FATAL_ERROR, Fault.CONSOLE_ERROR, Fault.POLL, Fault.BACKEND)
    is_told = any(other.line in cause.lines for other in incident.events(Error))
    return None if not error or is_told or error.detail in cause.summary else error


def _notes(incident: Incident, cause: Cause, count: int) -> list[str]:
    notes = []
    if error := _untold_error(incident, cause):
        words = f"{error.detail} could not be reached" if error.fault is Fault.BACKEND else error.detail
        notes.append(f"The last error: {words.rstrip('.')}.")
    left_out = max((line.source.repeats_left_out for line in cause.lines), default=0)
    if count > 1 and not _is_outage(cause):
        times = "twice" if count == 2 else f"{count:,} times"
        notes.append(f"The evidence shows this {'at least ' if left_out else ''}{times}.")
    if cause.aftermath and cause.verdict is not Verdict.RETRY_AFTER_OVERLAP:
        notes.append('The "attempted too many times" error follows from it.')
    if incident.jobs.shift and cause.deaths:
        direction = "behind" if incident.jobs.shift > 0 else "ahead"
        notes.append(f"The application's log seems to be {abs(incident.jobs.shift) / 3600:g} h {direction}.")
    if left_out:
        notes.append(f"The log is very long, so {left_out:,} older repeats of its exits and errors were only counted.")
    return notes


def cite(lines: list[Line], limit: int) -> list[Citation]:
    """The first few of the lines, in order of time. Those with no time come last, in the order of arrival."""
    distinct = list({line.cite(): line for line in lines}.values())[:limit]
    distinct.sort(key=lambda line: (inf if line.when == NO_TIME else line.when, line.arrival))
    return [line.cite() for line in distinct]


def _no_incident(incident: Incident, overall: Standing) -> Cause | None:
    def healthy(summary: str, lines: list[Line]) -> Cause:
        confidence = Confidence.CONFIRMED if lines and overall.pool is Pool.UP else Confidence.LIKELY
        return Cause(Verdict.NO_WORKER_INCIDENT, confidence, summary, lines)

    last_done = incident.jobs.last_done
    done = [last_done] if last_done else [slow.line for slow in incident.events(SlowJob)[-1:]]
    maybe_workers = [program for program in incident.programs if program.role is not Role.OTHER]
    shown = [process for program in maybe_workers for process in program.processes if process.shown_by]
    all_run = all(process.state is State.RUNNING for process in shown)
    if (incident.events(ManagerUnreachable) or incident.empty_search) and overall.pool is not Pool.UP:
        return None
    if overall.pool is Pool.UP or ((maybe_workers or done) and all_run and not incident.jobs.open):
        return healthy("Nothing here shows a worker dying or a job failing.", done)
    if maybe_workers or incident.jobs.is_shown or incident.config.workers() or incident.remarks(Sign.WORKER_BOOTED):
        return None
    others = [*incident.remarks(Sign.NOT_A_WORKER), *incident.events(MemoryKill)]
    others += [error for error in incident.events(Error) if error.in_worker is False]
    lines = [*(event.line for event in others), *(cause.lines[-1] for cause in incident.causes)]
    if lines or incident.programs:
        return healthy("This is about something that is not a queue worker.", lines[-2:])
    return None


def _cannot_tell(incident: Incident) -> Cause:
    summary, lines = "This does not show what happened to the workers.", []
    for stray in sorted(incident.events(StrayError), key=lambda one: (one.when, one.line.arrival))[-1:]:
        whose = "a web request's" if stray.in_web_request else "not shown to be a worker's"
        summary, lines = f"The latest error ({stray.detail}) is {whose}.", [stray.line]
    for run in incident.jobs.open.items[-1:]:
        summary, lines = f"The job {run.job} started, and nothing shows how it ended.", run.lines
    return Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, lines)
