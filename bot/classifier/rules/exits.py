"""Exits that no other rule explains, and fatal errors with no exit in sight."""

from collections.abc import Iterator
from itertools import pairwise

from bot.classifier.answer import Confidence, Status
from bot.classifier.events import exit_codes
from bot.classifier.events.application import Error, Fault
from bot.classifier.events.processes import ManagerRestarted, State
from bot.classifier.history.bursts import bursts
from bot.classifier.history.processes import LOOP_LENGTH, SHORT_LIFE, Death
from bot.classifier.rules.cause import Cause, aside
from bot.classifier.rules.workload import Workload
from bot.classifier.text.stamps import NO_TIME
from bot.classifier.verdicts import Severity, Verdict

_SEGFAULTS = ("SIGSEGV", "SIGBUS", "SIGABRT")
_DEATHS_COMPARED = 10
_STEADY = 60
"""A worker that has run for this many seconds got through its start."""
_BOOTS_APART = 600
"""The same error this many seconds earlier was another incident."""


def remaining_exits(workload: Workload) -> Iterator[Cause]:
    suspect = _open_at_each_death(workload)
    for death in workload.deaths:
        if not workload.verdict_of(death):
            cause = _explain(workload, death)
            workload.tie(cause, death, with_job=cause.verdict is not Verdict.PLANNED_RESTART)
            if suspect and not cause.job and _is_abrupt(death):
                cause.job = suspect
                cause.summary += f" {suspect} was running at each of the deaths."
            elif cause.job and cause.verdict in (Verdict.CRASH, Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT):
                cause.summary += f" It was running {cause.job}."
            yield cause


def _is_abrupt(death: Death) -> bool:
    return bool(death.line.at and death.exit.words) and death.exit.status != 0 and not death.asked


def _open_at_each_death(workload: Workload) -> str | None:
    """Where several jobs were open at one death, the only class that was started anew before each."""
    times = [death.when for death in workload.unexplained() if _is_abrupt(death)][-_DEATHS_COMPARED:]
    started = [{run.job for run in workload.jobs.open.between(*span)} for span in pairwise([NO_TIME, *times])]
    common = set.intersection(*started) if len(started) > 1 else set()
    return common.pop() if len(common) == 1 else None


def _explain(workload: Workload, death: Death) -> Cause:
    if death.exit.killed:
        summary = (
            f"{death.who} was killed with SIGKILL, and nothing shows who sent it. "
            "It may have been a job timeout, a lack of memory or a person."
        )
        return Cause(
            Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT, Confidence.UNKNOWN, summary, [], status=_status(workload, death)
        )
    if _was_told_to_stop(death):
        return _stopped_on_request(workload, death)
    error = workload.fatal_error_before(death)
    # Laravel 8 exits 0 after some errors, and so does a shell around the worker.
    if death.exit.status == 0 and error and (error.in_worker or death.code_is_hidden):
        return Cause(
            Verdict.CRASH, Confidence.LIKELY, f"{death.who} crashed: {error.detail}.", [error.line], kind="error"
        )
    if death.code_is_hidden and workload.job_lost_with(death):
        summary = f"{death.who} died in the middle of a job, and the shell around it hid how."
        return Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, [])
    if death.exit.status == 0:
        summary = f"{death.who} exited cleanly, as after queue:restart, --max-jobs or --max-time."
        return Cause(Verdict.PLANNED_RESTART, Confidence.LIKELY, summary, [])
    if not death.exit.words and not death.exit.failed:
        return Cause(
            Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, f"{death.who} exited, and the code cannot be read.", []
        )
    summary = f"{death.who} crashed{aside(death.exit.words)}{f': {error.detail}' if error else ''}."
    is_segfault = death.exit.signal in _SEGFAULTS or death.exit.status == exit_codes.SIGSEGV
    kind, lines = "segfault" if is_segfault else "error" if error else "", [error.line] if error else []
    return Cause(Verdict.CRASH, Confidence.CONFIRMED, summary, lines, kind=kind, status=_status(workload, death))


def _stopped_on_request(workload: Workload, death: Death) -> Cause:
    manager = death.process.name.manager if death.process else None
    for event in workload.events(ManagerRestarted):
        if manager and event.manager is manager and event.is_stop and 0 <= death.when - event.when <= _BOOTS_APART:
            summary = f"{manager.name} itself was told to stop, and stopped its workers."
            return Cause(Verdict.PLANNED_RESTART, Confidence.CONFIRMED, summary, [event.line])
    return Cause(Verdict.PLANNED_RESTART, Confidence.CONFIRMED, f"{death.who} was stopped on request.", [])


def _was_told_to_stop(death: Death) -> bool:
    if death.asked:
        return death.exit.signal != "SIGSEGV"
    # A manager that does not log its own signals is nearly always their sender.
    would_be_logged = death.process is not None and death.process.name.manager.logs_own_signals
    return not would_be_logged and (
        death.exit.signal in ("SIGTERM", "SIGINT") or death.exit.status in (exit_codes.SIGINT, exit_codes.SIGTERM)
    )


def _status(workload: Workload, death: Death) -> Status:
    return Status.ONGOING if _may_be_in_a_loop(workload, death) else Status.UNPROVED


def _may_be_in_a_loop(workload: Workload, death: Death) -> bool:
    """Where too little is shown to call it one."""
    process = death.process
    if not process or death is not process.deaths[-1] or workload.has_worked_since(death.line):
        return False
    if len(process.deaths) >= LOOP_LENGTH and not death.line.at and not process.status:
        return True
    if (process.uptime or 0) > SHORT_LIFE:
        return False
    if process.name.manager.waits_before_running:
        return _boots_keep_failing(workload, death)
    # Other managers call a process running from the moment that it starts.
    died_young = death.lived is not None and death.lived <= SHORT_LIFE
    return died_young or (process.uptime is not None and not death.exit.killed)


def _boots_keep_failing(workload: Workload, death: Death) -> bool:
    """Whether the log ends at an error exit with no job in hand, and that error or exit is not the first."""
    error = workload.fatal_error_before(death)
    if not error or (death.lived or 0) > SHORT_LIFE or workload.job_lost_with(death):
        return False
    is_recent = (workload.manager_ends_at or 0) - death.when <= 2 * SHORT_LIFE
    errors = [other for other in workload.errors(error.fault) if _is_repeat(other, error)]
    nearby = workload.deaths.between(death.when - SHORT_LIFE, death.when + SHORT_LIFE)
    exits = [other for other in nearby if other.program == death.program and other.exit.is_like(death.exit)]
    return is_recent and max(len(errors), len(exits)) > 1


def _is_repeat(other: Error, error: Error) -> bool:
    return other.detail == error.detail and error.when - other.when <= _BOOTS_APART


def fatal_errors(workload: Workload) -> Iterator[Cause]:
    if any(cause.verdict.severity is Severity.OUTAGE and not cause.is_over for cause in workload.causes):
        return
    about_workers = workload.jobs.is_shown or workload.config.workers() or workload.queue_programs
    errors = bursts(_unclaimed_errors(workload))
    for error, *others in errors:
        names_a_worker = error.in_worker or any(word in error.detail for word in ("horizon", "queue", "pcntl"))
        if error.command or not (about_workers or names_a_worker):
            who = f"artisan {error.command}" if error.command else "A PHP command"
            rest = "which is not a worker" if error.command else "and nothing shows that it was a worker"
            summary = f"{who} failed{aside(error.detail)}, {rest}."
            yield Cause(Verdict.INSUFFICIENT_LOG, Confidence.UNKNOWN, summary, [error.line])
            continue
        goes_on = len(errors) > 1 and not workload.has_worked_since(error.line) and not _all_stay_up(workload, error)
        what = "times in a job" if error.job else "starts have failed"
        yield Cause(
            Verdict.CRASH,
            Confidence.LIKELY,
            f"A worker died of an error{aside(error.detail)}.",
            [one.line for one in (error, *others)],
            job=error.job,
            kind="error",
            status=Status.ONGOING if goes_on else Status.UNPROVED,
            of_many=f"{'Workers died ' if error.job else ''}{{count}} {what}{aside(error.detail)}.",
        )


def _all_stay_up(workload: Workload, error: Error) -> bool:
    """Whether a status from after the error shows that no worker dies any more. Horizon would hide it."""
    statuses = [process.status for process in workload.queue_processes]
    return (
        bool(statuses)
        and not workload.under_horizon
        and all(
            status
            and status.state is State.RUNNING
            and (status.uptime or 0) > _STEADY
            and status.line.source.arrival >= error.line.source.arrival
            for status in statuses
        )
    )


def _unclaimed_errors(workload: Workload) -> list[Error]:
    """Where exits are shown, an error counts only if it came after the last of them and no cause quotes it."""
    errors = workload.errors(Fault.FATAL_ERROR)
    if not workload.deaths:
        return errors
    cited = {line for cause in workload.causes for line in cause.lines}
    quoted = {error.detail for error in errors if error.line in cited}
    last_exit = workload.deaths.items[-1]
    since = last_exit.when + SHORT_LIFE
    # Horizon's workers die with no exit in any log, so an undated error may be later than the last one shown.
    later = (one for one in errors if one.when > since or (one.when == NO_TIME and workload.under_horizon))
    return [error for error in later if error.detail not in quoted and last_exit.line.at]
