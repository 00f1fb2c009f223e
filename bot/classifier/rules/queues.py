"""Workers that run while jobs wait: maintenance mode, a queue that nobody takes from, and a backlog."""

from collections.abc import Iterator
from functools import partial

from bot.classifier.answer import Confidence
from bot.classifier.events.queues import LongWait
from bot.classifier.events.watch import Barrier, Blocked
from bot.classifier.history.config import has_flag
from bot.classifier.history.programs import Role
from bot.classifier.history.queue_routes import plain_name
from bot.classifier.rules import queue_failures, queue_held
from bot.classifier.rules.cause import NO_WORK, Cause, aside
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_flow import LONG_WAIT, Flow, QueueFlow, flows, ongoing
from bot.classifier.text.line import Line
from bot.classifier.verdicts import Verdict

_MOST_NAMED = 3
_JUST_NOW = 10
_outage = partial(ongoing, jobless=True)


def failed_looks(evidence: Evidence) -> Iterator[Cause]:
    for failure in evidence.looks.failures_in_use:
        if not failure.connection:
            continue
        if failure.is_locked:
            summary = f"Another session has locked the table of the {failure.connection} queue, so no job can be taken."
            yield _outage(Verdict.QUEUE_NOT_CONSUMED, Confidence.CONFIRMED, summary, [failure.line], kind="locked")
        else:
            summary = f"The application cannot use its {failure.connection} queue connection{aside(failure.reason)}."
            kind = evidence.looks.routes.driver(failure.connection) or ""
            yield _outage(Verdict.BACKEND_UNREACHABLE, Confidence.CONFIRMED, summary, [failure.line], kind=kind)


def maintenance_mode(evidence: Evidence) -> Iterator[Cause]:
    where, event = next(iter(evidence.looks.maintenance.items()), ("", None))
    if not event or (event.line.at and evidence.jobs.finished_after(event.line)):
        return
    # Horizon's master passes its own setting on, and has no such flag.
    commands = [command for command in evidence.looks.routes.commands if command.kind != "horizon"]
    if commands and all(has_flag(command, "force") for command in commands):
        return
    summary = f"The application is in maintenance mode{aside(where)}, so workers without --force take no jobs."
    waiting = [one for one in flows(evidence) if one.waiting]
    lines = [event.line, *(one.now.line for one in waiting[:1])]
    is_taken_from = any(one.queue.has_shrunk and one.now.line.arrival > event.line.arrival for one in waiting)
    if is_taken_from or (not commands and _shows_work_since(evidence, event.line)):
        summary = "The application was in maintenance mode, yet jobs are taken. It has ended, or workers have --force."
        yield ongoing(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, lines)
    else:
        yield _outage(Verdict.MAINTENANCE_MODE, Confidence.CONFIRMED, summary, lines)


def _shows_work_since(evidence: Evidence, line: Line) -> bool:
    """A log below `artisan down` goes on from it. A log below a listing of the file may be days old."""
    if clock := evidence.looks.times.above(line):
        return evidence.jobs.finished_between(clock.wall - _JUST_NOW)
    return "Application is" in line.text and evidence.jobs.finished_after(line)


def waiting_jobs(evidence: Evidence) -> Iterator[Cause]:
    found = flows(evidence)
    explained = any(cause.stops_work and evidence.role(cause.program) is Role.QUEUE for cause in evidence.causes)
    for one in found:
        if one.flow is Flow.NOT_CONSUMED and (not explained or one.queue.paused):
            yield _not_consumed(evidence, one)
        elif one.flow is Flow.BACKLOG and not explained:
            yield _backlog(one)
        elif one.casts_doubt and not explained:
            yield _unclear(one)
    for alert in open_alerts(evidence, found):
        summary = f"Horizon reports a wait of {_spell(alert.seconds)} on {alert.connection}:{alert.queue}."
        yield ongoing(Verdict.QUEUE_BACKLOG, Confidence.CONFIRMED, summary, [alert.line])


def _not_consumed(evidence: Evidence, one: QueueFlow) -> Cause:
    queue, routes, confidence, lines = one.queue, one.looks.routes, Confidence.LIKELY, _counts(one)
    if queue.paused:
        kind, confidence, lines = "paused", Confidence.CONFIRMED, [queue.paused.line, *lines]
        jobs = f"its {_jobs(one)}" if one.waiting else "its jobs"
        summary = f"The queue {queue.label} is paused, so no worker takes {jobs}."
        if queue.paused.with_all:
            kind, summary = "all_paused", f"Every queue is paused, so no worker takes jobs from {queue.label}."
    elif one.is_served is False:
        served = [f"{route.connection or ''}:{name}" for route in routes.all for name in route.queues or ["*"]]
        summary = f"{jobs_wait(one)}, but the workers listen only on {listed([name.strip(':*') for name in served])}."
        kind, confidence = "unserved", Confidence.CONFIRMED if one.now.reserved == 0 else confidence
        lines.append(routes.all[0].line)
    elif blocked := _blocked(evidence, one):
        kind, summary, lines = blocked.barrier.value, f"{jobs_wait(one)}: {blocked.reason}.", [*lines, blocked.line]
    elif (sleep := min((route.sleep for route in one.routes), default=0)) > LONG_WAIT:
        kind, summary = "asleep", f"{jobs_wait(one)}: with --sleep={sleep}, workers rest {_spell(sleep)} between polls."
    elif one.now.workers == 0:
        kind, summary = "unserved", f"{jobs_wait(one)}, and Horizon has no process on it."
    else:
        kind, summary = "", f"{jobs_wait(one)}, and no worker takes any."
        if error := evidence.unanswered_error():
            summary, lines = f"{summary} The last error: {error.detail.rstrip('.')}.", [*lines, error.line]
    return _outage(Verdict.QUEUE_NOT_CONSUMED, confidence, summary, lines, kind=kind)


def _blocked(evidence: Evidence, one: QueueFlow) -> Blocked | None:
    found = (blocked for blocked in evidence.events(Blocked) if blocked.connection in (None, one.queue.connection))
    return min(found, key=lambda blocked: list(Barrier).index(blocked.barrier), default=None)


def _unclear(one: QueueFlow) -> Cause:
    if one.has_grown:
        summary = f"The workers are too slow, or take no jobs: {_growth(one)}."
        return ongoing(Verdict.QUEUE_BACKLOG, Confidence.LIKELY, summary, _counts(one), kind=NO_WORK)
    summary = f"{jobs_wait(one)}. This look does not show whether jobs are being taken."
    return ongoing(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, _counts(one))


def _growth(one: QueueFlow) -> str:
    return f"{one.queue.label} grew from {one.before and one.before.waiting:,} to {_jobs(one)}"


def _backlog(one: QueueFlow) -> Cause:
    count, kind = one.now, ""
    if one.has_grown and (count.oldest or 0) <= LONG_WAIT:
        how = _growth(one)
    else:
        how = jobs_wait(one) + (f", which is {_spell(count.time_to_clear)} of work" if count.time_to_clear else "")
    summary = f"The workers are falling behind: {how}."
    if behind(one):
        kind, summary = "starved", f"{jobs_wait(one)}{behind(one)}."
    # A bare total counts delayed jobs too.
    confidence = Confidence.LIKELY if count.ready is None else Confidence.CONFIRMED
    return ongoing(Verdict.QUEUE_BACKLOG, confidence, summary, _counts(one), kind=kind)


def behind(one: QueueFlow) -> str:
    """The end of a sentence, where the workers leave this queue for another."""
    names = [count.queue for count in one.ahead if count.queue and not one.now.reserved and not one.queue.has_shrunk]
    return f", because {listed(names)} keeps their workers busy" if names else ""


def open_alerts(evidence: Evidence, found: list[QueueFlow]) -> Iterator[LongWait]:
    """Horizon's alert stands until a later look shows how its queue is doing."""
    looks = evidence.looks
    for alert in {(one.connection, one.queue): one for one in looks.times.in_order(evidence.events(LongWait))}.values():
        settled = [
            one.queue
            for one in found
            if one.queue.looks
            and one.flow is not Flow.UNCLEAR
            and looks.routes.may_share_jobs(one.queue.connection, alert.connection)
            and looks.times.in_order([alert, one.now])[0] is alert
        ]
        # Without balancing, Horizon has one alert and one row for several queues.
        names = {plain_name(name) for queue in settled for name in (queue.name or "").split(",")}
        if not names.issuperset(map(plain_name, alert.queue.split(","))):
            yield alert


def _counts(one: QueueFlow) -> list[Line]:
    looks = (one.queue.previous, one.queue.latest) if one.queue.looks else ()
    return [look.counted.line for look in looks if look]


def jobs_wait(one: QueueFlow) -> str:
    """As in "75 jobs wait on database:invoices (the oldest for 4 min)"."""
    age = one.queue.latest.counted.oldest
    place = f"{one.queue.label} {one.queue.where}".rstrip()
    verb, oldest = ("waits", "for") if one.waiting == 1 else ("wait", "the oldest for")
    return f"{_jobs(one).capitalize()} {verb} on {place}{aside(f'{oldest} {_spell(age)}' if age else None)}"


def _jobs(one: QueueFlow) -> str:
    return "1 job" if one.waiting == 1 else f"{'at least ' * one.now.is_capped}{one.waiting:,} jobs"


def _spell(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} s"


def listed(names: list[str]) -> str:
    """As in "a, b and c", or "a, b, c and 4 more"."""
    names = list(dict.fromkeys(names))
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


RULES = [
    failed_looks,
    queue_failures.short_lived_workers,
    queue_held.overdue_jobs,
    queue_held.second_runs,
    queue_failures.failing_queues,
    queue_failures.endless_releases,
    maintenance_mode,
    waiting_jobs,
]
"""In this order: waiting jobs are a finding only where nothing above says why they wait."""
