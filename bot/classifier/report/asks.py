"""Which short read-only commands would settle an answer. The collector covers whatever needs more than one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.classifier.answer import Confidence, Pool, Status
from bot.classifier.events.application import AttemptsUsedUp, Error, JobTimedOut, StrayError
from bot.classifier.events.event import Event
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import ListedProcess, ManagerSeen, ManagerUnreachable, MemoryKill, ProcessSearch
from bot.classifier.events.queues import QueueCount
from bot.classifier.events.remarks import Sign
from bot.classifier.events.replies import CommandRun
from bot.classifier.formats.entries import HEAD
from bot.classifier.formats.platforms import LAMBDA, PLATFORM, WINDOWS
from bot.classifier.history.programs import Program, Role
from bot.classifier.managers import PROCESS_LIST
from bot.classifier.report.commands import commands_for, find_program, manager_of, witness_commands
from bot.classifier.report.pool import PoolState
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.verdicts import JOB_TIMEOUTS, Severity, Verdict

MEMORY_KILLS = "sudo journalctl -k --no-pager | grep -iE 'out of memory|killed process' | tail"
RETRY_AFTER = "grep -E '=> \\[|\\],|retry_after' config/queue.php; grep -E 'RETRY_AFTER|^QUEUE_CONNECTION=' .env"
LATEST_ERRORS = 'tail -n 200 "$(ls -t storage/logs/laravel*.log | head -n 1)"'
SQS_COUNTS = (
    "aws sqs get-queue-attributes --queue-url QUEUE_URL "
    "--attribute-names QueueArn ApproximateNumberOfMessages ApproximateNumberOfMessagesNotVisible"
)
PHP_ON_WINDOWS = "(Get-CimInstance Win32_Process | Where-Object Name -eq php.exe).CommandLine"
CRON_ENTRIES = "crontab -l | grep artisan"
QUEUE_SIZE = "php artisan queue:monitor default"

_ERRORS: tuple[type[Event], ...] = (Error, StrayError, JobTimedOut, AttemptsUsedUp)
_SHORT_UPTIME = 180


class Ask(NamedTuple):
    text: str
    command: str | None
    is_shown: bool = False
    """The evidence already holds this kind of output."""


def open_asks(evidence: Evidence, lead: Cause, state: PoolState, *, all_clear: bool) -> list[Ask]:
    """The asks that have no answer in the evidence, best first."""
    program = program_in_question(evidence, lead, state)
    manager = manager_of(evidence, program)
    asks = list(_about_the_role(evidence, state))
    if manager and manager.runs_containers:
        asks += _of_containers(evidence, lead, state, program)
    elif platform := platform_of(evidence, manager):
        asks += _without_a_server(evidence, platform)
    elif state.pool is Pool.UNKNOWN:
        asks += _about_the_pool(evidence, lead, program)
    elif all_clear or state.pool is not Pool.UP:
        asks += _about_the_cause(evidence, lead, program)
    if program and not all_clear and _restarted_for_no_reason_shown(lead, program):
        text = f"{program.name} started only minutes ago. Paste its journal, to show why."
        asks.insert(0, Ask(text, commands_for(evidence, program).exits, _shows_the_journal(program)))
    return [ask for ask in {ask.command: ask for ask in asks[::-1]}.values() if is_open(evidence, ask)][::-1]


def program_in_question(evidence: Evidence, lead: Cause, state: PoolState) -> Program | None:
    return (find_program(evidence, lead.program) if lead.program else None) or state.program


def is_open(evidence: Evidence, ask: Ask) -> bool:
    if not ask.command or ask.is_shown:
        return False
    return not any(_gist(run.command) == _gist(ask.command) for run in evidence.events(CommandRun))


def _gist(command: str) -> list[str]:
    """The tool and what it is told to do, which stay the same when a person adapts a command."""
    return re.sub(r"^sudo |(?<=kubectl)(?: (?:-n|--namespace|--context)[ =]\S+)+", "", command).split()[:2]


def platform_of(evidence: Evidence, manager: Manager | None) -> str | None:
    """Lambda, Windows or a shared host. Beside a server's process manager, such a path is someone's laptop or habit."""
    if evidence.is_collected or (manager and not manager.is_witness and not manager.starts_short_runs):
        return None
    errors = [event for kind in _ERRORS for event in evidence.events(kind)[-1:]]
    shown = [found.lastgroup for error in errors if (found := PLATFORM.search(error.line.text[:HEAD]))]
    return next(iter([*shown, *(setting.value for setting in evidence.config.settings("platform"))]), None)


def _without_a_server(evidence: Evidence, platform: str) -> Iterator[Ask]:
    has_a_command, has_a_count = bool(evidence.config.workers()), bool(evidence.events(QueueCount))
    if platform == LAMBDA:
        yield Ask("Paste the SQS queue's counts, to show whether jobs wait.", SQS_COUNTS, has_a_count)
    elif platform == WINDOWS:
        yield Ask("In PowerShell, list PHP's processes, to show whether a worker runs.", PHP_ON_WINDOWS, has_a_command)
        yield Ask("Count the jobs that wait, with your queue's name if it has another.", QUEUE_SIZE, has_a_count)
    else:
        text = "Paste the cron entry that starts the worker. The hosting panel lists it under Cron Jobs."
        yield Ask(text, CRON_ENTRIES, has_a_command or bool(evidence.events(ManagerSeen)))


def _restarted_for_no_reason_shown(lead: Cause, program: Program) -> bool:
    """`systemctl status` shows only the lines of the present run, so a loop looks like a healthy start."""
    is_young = any(
        one.uptime is not None and one.uptime < _SHORT_UPTIME and not one.deaths for one in program.processes
    )
    return program.manager.is_init and is_young and lead.verdict.severity is Severity.NOTHING_FOUND


def _shows_the_journal(program: Program) -> bool:
    """Whether the manager's own lines came after the status."""
    status = min(one.line.source.arrival for process in program.processes for one in (*process.statuses, *process.log))
    return any(one.line.source.arrival > status for process in program.processes for one in process.log)


def is_quiet(evidence: Evidence, program: str | None) -> bool:
    """Whether the workers print no jobs. They still print the error that ends them."""
    commands = evidence.config.workers(program)
    return bool(commands) and all(re.search(r" (?:--quiet|--silent|-q)\b", one.text) for one in commands)


def process_list(evidence: Evidence) -> Ask:
    is_shown = bool(evidence.events(ListedProcess) or evidence.events(ProcessSearch))
    return Ask(
        "Paste the server's process list, to show whether workers run.", PROCESS_LIST.commands(None).status, is_shown
    )


def _about_the_role(evidence: Evidence, state: PoolState) -> Iterator[Ask]:
    program = state.program
    if state.pool is Pool.UNKNOWN and program and program.role is Role.UNCLEAR:
        text = f"Is {program.name} a queue worker? Say yes or no, or paste its command."
        yield Ask(text, commands_for(evidence, program).definition, _shows_its_definition(evidence, program))


def _shows_its_definition(evidence: Evidence, program: Program) -> bool:
    """The output may not hold the command: the program is defined elsewhere, or its image has the command built in."""
    commands = [command for command in evidence.config.commands if command.program]
    if any(command.program == program.name and not command.text.endswith("…") for command in commands):
        return True
    events = [event for process in program.processes for event in (*process.log, *process.statuses)]
    first = min(event.line.source.arrival for event in events)
    later = [*commands, *events] if program.manager.runs_containers else commands
    return any(event.line.source.arrival > first for event in later)


def _about_the_pool(evidence: Evidence, lead: Cause, program: Program | None) -> Iterator[Ask]:
    if evidence.events(ManagerUnreachable):
        yield process_list(evidence)
    elif evidence.empty_search:
        for manager in evidence.managers:
            if manager.hides_exits:
                is_shown = any(one.manager is manager for one in evidence.programs)
                text = f"Paste {manager.name}'s status, to show whether it has workers."
                yield Ask(text, witness_commands(evidence, manager).status, is_shown)
    elif _only_the_pool_is_open(evidence, lead):
        yield _status(evidence, program)


def _only_the_pool_is_open(evidence: Evidence, lead: Cause) -> bool:
    has_a_cause = is_explained(evidence, lead) and lead.verdict.severity is not Severity.NOTHING_FOUND
    # A status cannot answer a doubt about workers that run.
    return has_a_cause and not any(
        cause.stops_work and cause.verdict.severity is not Severity.OUTAGE for cause in evidence.causes
    )


def _about_the_cause(evidence: Evidence, lead: Cause, program: Program | None) -> Iterator[Ask]:
    config = evidence.config
    if lacks_its_error(evidence, lead) and is_quiet(evidence, lead.program):
        text = "The workers run with --quiet. Paste the app's latest errors."
        yield Ask(text, LATEST_ERRORS, any(map(evidence.events, _ERRORS)))
    elif lacks_its_error(evidence, lead):
        yield _output(evidence, program, "which should hold the error")
    elif lead.verdict in JOB_TIMEOUTS and not config.timeouts(lead.program, lead.job):
        yield _worker_command(evidence, lead, program)
    elif lead.verdict is Verdict.RETRY_AFTER_OVERLAP and not config.retry_after(evidence.only_program):
        yield Ask("To confirm it, paste the queue's retry_after.", RETRY_AFTER, bool(config.settings("retry_after")))
    elif lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT and evidence.jobs.is_shown and not lead.job:
        yield Ask("Paste the kernel's memory kills.", MEMORY_KILLS, bool(evidence.events(MemoryKill)))


def _of_containers(evidence: Evidence, lead: Cause, state: PoolState, program: Program | None) -> Iterator[Ask]:
    """From inside a container, the collector sees neither its exits nor its output."""
    if lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
        if not is_quiet(evidence, lead.program):
            yield _output(evidence, program, "to show what it was running")
        if lead.job:
            yield _worker_command(evidence, lead, program)
        text = "Paste the container's state, to show whether it was killed for memory."
        is_shown = any(death.exit.recap and death.line.at for death in lead.deaths)
        yield Ask(text, commands_for(evidence, program).exits, is_shown)
    elif lacks_its_error(evidence, lead):
        yield _output(evidence, program, "which should hold the error")
    if state.pool is Pool.UNKNOWN:
        yield _status(evidence, program)


def _status(evidence: Evidence, program: Program | None) -> Ask:
    is_shown = any(process.statuses for process in evidence.processes if not process.name.manager.is_witness)
    text = "Paste the process manager's status, to show whether the workers run now."
    return Ask(text, commands_for(evidence, program).status, is_shown)


def _output(evidence: Evidence, program: Program | None, purpose: str) -> Ask:
    text = f"Paste the worker's latest output, {purpose}."
    is_shown = evidence.jobs.is_shown or _shows_a_boot(evidence)
    return Ask(text, commands_for(evidence, program).output, is_shown)


def _shows_a_boot(evidence: Evidence) -> bool:
    """Whether a worker's own first words are shown. A row of a process list is a sign of a boot too."""
    listed = {row.line for row in evidence.events(ListedProcess)}
    return any(remark.line not in listed for remark in evidence.remarks(Sign.WORKER_BOOTED))


def _worker_command(evidence: Evidence, lead: Cause, program: Program | None) -> Ask:
    is_shown = bool(evidence.config.workers(lead.program) or evidence.config.timeouts(lead.program, lead.job))
    return Ask(
        "Paste the worker's command, to show its --timeout.", commands_for(evidence, program).definition, is_shown
    )


def is_explained(evidence: Evidence, lead: Cause) -> bool:
    """Whether a line states what happened, and why."""
    return lead.confidence is Confidence.CONFIRMED and not lacks_its_error(evidence, lead)


def lacks_its_error(evidence: Evidence, lead: Cause) -> bool:
    """Whether workers are seen to die, and not why."""
    if lead.status is Status.OVER or lead.verdict not in (
        Verdict.CRASH,
        Verdict.SUPERVISOR_GAVE_UP,
        Verdict.RESTART_LOOP,
    ):
        return False
    if not lead.deaths:
        cites_an_error = any(error.line in lead.lines for error in evidence.events(Error))
        return not lead.jobless and not cites_an_error and lead.verdict is not Verdict.CRASH
    return evidence.verdict_of(lead.deaths[-1]) is lead.verdict and not evidence.fatal_error_before(lead.deaths[-1])
