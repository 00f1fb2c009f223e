"""The process manager has stopped trying: FATAL, a start limit or a spawn error."""

from collections.abc import Iterator

from bot.classifier.answer import Confidence, Status
from bot.classifier.events.application import Fault
from bot.classifier.events.processes import GaveUp, SpawnFailed, State
from bot.classifier.history.processes import SHORT_LIFE, Death, Process
from bot.classifier.rules.cause import Cause, aside, status_of, words_of
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict

_BOOT_STATUSES = (0, 1, 2, 126, 127, 203, 255)
"""PHP's own, a shell's for a command that cannot be run, and systemd's for the same."""
_MOST_EARLIER = 50
_LONGEST_SERIES = 600
_STARTS_APART = 60
"""Failed starts that are further apart than this many seconds are not one series."""


def gave_up(workload: Workload) -> Iterator[Cause]:
    # A spawn error often names the command, and not the program.
    nameless = next((event for event in reversed(workload.events(SpawnFailed)) if not event.process), None)
    causes = [cause for process in workload.processes if (cause := _gave_up_on(workload, process, nameless))]
    yield from causes
    for process in workload.processes:
        for event in _times_given_up(process)[:-1]:
            summary = f"{process.name.manager.name} gave up on {process.name.program}."
            deaths = _failed_starts(
                [death for death in process.deaths if 0 <= event.when - death.when <= _LONGEST_SERIES]
            )
            verdict, program = Verdict.SUPERVISOR_GAVE_UP, process.name.program
            yield Cause(
                verdict, Confidence.CONFIRMED, summary, [event.line], program, deaths=deaths, status=Status.OVER
            )
    if nameless and not causes:
        over = any(process.start and process.start.when > nameless.when for process in workload.queue_processes)
        summary = f"The process manager could not start a program{aside(nameless.reason)}."
        yield Cause(
            Verdict.SUPERVISOR_GAVE_UP,
            Confidence.LIKELY,
            summary,
            [nameless.line],
            kind="spawn_error",
            status=status_of(is_over=over),
            jobless=True,
        )


def _times_given_up(process: Process) -> list[GaveUp]:
    """The latest few. Two lines may tell of one."""
    told = [event for event in process.log if isinstance(event, GaveUp)]
    return [
        one
        for one, after in zip(told, [*told[1:], None], strict=False)
        if not after or after.when - one.when > _STARTS_APART
    ][-_MOST_EARLIER:]


def _gave_up_on(workload: Workload, process: Process, nameless: SpawnFailed | None) -> Cause | None:
    logged = [event for event in process.log if isinstance(event, GaveUp)][-1:]
    spawns = [event for event in process.log if isinstance(event, SpawnFailed)][-1:]
    rows = [status for status in process.statuses if status.state is State.FATAL][-1:]
    if not (logged or spawns or rows):
        return None
    deaths = _failed_starts([death for death in process.deaths if not logged or death.when <= logged[0].when])
    spawn = spawns[0] if spawns else None if deaths else nameless
    kind, why, lines = _why(workload, deaths, spawn)
    over = process.state is not State.FATAL and not isinstance(process.shown_by, GaveUp | SpawnFailed)
    is_started = over and process.state.alive
    summary = f"{process.name.manager.name} gave up on {process.name.program}: {why}."
    return Cause(
        Verdict.SUPERVISOR_GAVE_UP,
        Confidence.CONFIRMED,
        summary + (" It has been started again since." if is_started else ""),
        [*lines, *(event.line for event in (*logged, *rows))],
        process.name.program,
        deaths=deaths,
        kind=kind,
        status=Status.UNPROVED if process.may_be_on_two_servers else status_of(is_over=over),
        jobless=bool(spawn) or die_at_boot(workload, deaths),
    )


def _failed_starts(deaths: list[Death]) -> list[Death]:
    """The last few deaths, as far back as they came quickly."""
    found: list[Death] = []
    for death in reversed(deaths):
        had_worked = death.lasted and (death.lived or 0) > SHORT_LIFE
        if found and (death.asked or had_worked or found[-1].when - death.when > _STARTS_APART):
            break
        found.append(death)
    return found[::-1]


def _why(workload: Workload, deaths: list[Death], spawn: SpawnFailed | None) -> tuple[str, str, list[Line]]:
    """The finding's kind, the reason in words, and the lines that show it."""
    if spawn:
        return "spawn_error", f"it could not be started{aside(spawn.reason)}", [spawn.line]
    lines, last = [death.line for death in deaths[-2:]], deaths[-1] if deaths else None
    if last and workload.verdict_of(last) in JOB_TIMEOUTS:
        return "timeouts", "jobs kept timing out right after its start", lines
    if last and (error := workload.fatal_error_before(last)):
        return "error", f"it kept failing right after its start{aside(words_of(error))}", [error.line, *lines]
    why = "it kept exiting right after its start"
    if last:
        return "clean_exits" if last.exit.status == 0 else "", f"{why}{aside(last.exit.words)}", lines
    if error := workload.last_error(Fault.POLL, Fault.BACKEND):
        return "error", f"{why}, and the last error shown is: {error.detail}", [error.line]
    return "", why, []


def die_at_boot(workload: Workload, deaths: list[Death]) -> bool:
    """Whether these short lives ended before any job was taken."""
    if not deaths or any(
        death.exit.status not in _BOOT_STATUSES or workload.verdict_of(death) in JOB_TIMEOUTS for death in deaths
    ):
        return False
    span = (deaths[0].start.when if deaths[0].start else deaths[0].when - SHORT_LIFE), deaths[-1].when
    return not (workload.open_runs.between(*span) or workload.failed_runs.between(*span))
