"""Workers that a status shows as stopped, exited or paused. A log that merely ends at an exit does not show that."""

from collections.abc import Iterator

from bot.classifier.answer import Confidence
from bot.classifier.events.configuration import Command
from bot.classifier.events.processes import State, Status
from bot.classifier.events.remarks import Sign
from bot.classifier.history.processes import Death, Process
from bot.classifier.rules.cause import Cause, aside, status_of
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict

_STOPPED = (State.STOPPED, State.EXITED, State.PAUSED)


def stopped_workers(workload: Workload) -> Iterator[Cause]:
    # Horizon reports no workers while its own program is out, which is no second finding.
    is_explained = any(cause.looping for cause in workload.causes)
    for program in workload.programs:
        if not program.is_orphaned and not (program.only_lists and is_explained):
            yield from filter(None, (_stopped(workload, process) for process in program.processes))
    search = workload.empty_search
    is_all_there_is = not any(one.shown_by for one in workload.queue_processes) and not workload.deaths
    # Of an app's several servers, some run no workers by design.
    runs_none = workload.owner.host and workload.is_collected and not workload.events(Command)
    if search and is_all_there_is and not runs_none and not workload.under_horizon:
        yield Cause(
            Verdict.WORKERS_STOPPED,
            Confidence.LIKELY,
            "The process list shows no worker.",
            [search.line],
            status=status_of(is_over=False),
        )


def _stopped(workload: Workload, process: Process) -> Cause | None:
    status = next((status for status in reversed(process.statuses) if status.state in _STOPPED), None)
    over = process.state is State.RUNNING
    if not status or not (process.state in _STOPPED or (over and not status.reply)):
        return None
    last = [] if over else process.deaths[-1:]
    kind, how = _how(workload, status, last)
    summary = f"{_who(process)} were out, and run again" if over else status.reason or f"{_who(process)} {how}"
    return Cause(
        Verdict.WORKERS_STOPPED,
        Confidence.CONFIRMED,
        f"{summary}.",
        [*(death.line for death in last), status.line],
        process.name.program,
        deaths=[death for death in last if death.exit.status == 0 or death.asked],
        kind=status.kind or kind,
        status=status_of(is_over=over),
    )


def _who(process: Process) -> str:
    name = process.name
    if name.manager.only_lists:
        return f"{name.manager.name}'s workers" if name.is_named else "Workers"
    return f"Workers of {name.program}"


def _how(workload: Workload, status: Status, last: list[Death]) -> tuple[str, str]:
    """The finding's kind, and the end of its sentence."""
    if status.never_started:
        return "never_started", "were never started"
    if status.state is State.EXITED:
        how = aside(workload.how_it_ended(last[0]) if last else None)
        return "not_restarted", f"have exited{how}, and nothing has restarted them"
    # Only a manager that runs inside a program gives a reason and no kind: it runs, and has no worker.
    kind = "paused" if status.state is State.PAUSED else "no_supervisor" if status.reason else ""
    return kind, f"are {status.state.name.lower()}"


def refused_starts(workload: Workload) -> Iterator[Cause]:
    for remark in workload.remarks(Sign.START_REFUSED)[-1:]:
        if not workload.has_worked_since(remark.line):
            summary = "A Horizon supervisor refused to start, because one of its name seems to be running."
            yield Cause(
                Verdict.INSUFFICIENT_LOG,
                Confidence.UNKNOWN,
                summary,
                [remark.line],
                kind="horizon_refused",
                status=status_of(is_over=False),
            )
