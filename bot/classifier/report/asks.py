"""Which short read-only commands would settle an answer. The collector covers whatever needs more than one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.classifier.answer import Confidence, Pool
from bot.classifier.events.application import AttemptsUsedUp, Error, JobTimedOut, StrayError
from bot.classifier.events.collector import CollectorStarted
from bot.classifier.events.processes import ListedProcess, ManagerSeen, ManagerUnreachable, MemoryKill, ProcessSearch
from bot.classifier.events.queues import QueueCount
from bot.classifier.events.remarks import Sign
from bot.classifier.events.replies import CommandRun, NeedsRoot
from bot.classifier.formats.platforms import LAMBDA, WINDOWS, platform_in
from bot.classifier.history.programs import Program, Role
from bot.classifier.managers import PROCESS_LIST
from bot.classifier.report.commands import commands_for, find_program, listing_commands, manager_of
from bot.classifier.report.pool import PoolState
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.verdicts import JOB_TIMEOUTS, Severity, Verdict

MEMORY_KILLS = "sudo journalctl -k --no-pager | grep -iE 'out of memory|killed process' | tail"
RETRY_AFTER = "grep -E '=> \\[|\\],|retry_after' config/queue.php; grep -E 'RETRY_AFTER|^QUEUE_CONNECTION=' .env"
_LATEST_ERRORS = 'tail -n 200 "$(ls -t storage/logs/laravel*.log | head -n 1)"'
_SQS_COUNTS = "aws sqs get-queue-attributes --queue-url QUEUE_URL --attribute-names All"
_PHP_ON_WINDOWS = "(Get-CimInstance Win32_Process | Where-Object Name -eq php.exe).CommandLine"

_ENDS_WITH_AN_ERROR = (Verdict.CRASH, Verdict.SUPERVISOR_GAVE_UP, Verdict.RESTART_LOOP)
_SHORT_UPTIME = 180


class Ask(NamedTuple):
    text: str
    command: str | None
    is_shown: bool = False
    """The evidence already holds this kind of output."""


class Asks:
    """What is still open about the leading finding, and what can be run where its workers are."""

    def __init__(self, evidence: Evidence, lead: Cause, state: PoolState) -> None:
        self.evidence, self.lead, self.state = evidence, lead, state
        self.program = (find_program(evidence, lead.program) if lead.program else None) or state.program
        self.commands = commands_for(evidence, self.program)
        manager = manager_of(evidence, self.program)
        self.in_containers = manager is not None and manager.runs_containers
        self.errors = [
            one for kind in (Error, StrayError, JobTimedOut, AttemptsUsedUp) for one in evidence.events(kind)
        ]
        # Beside a server's process manager, a Windows path is someone's laptop.
        on_a_server = evidence.is_collected or (manager and not manager.only_lists and self.commands.status)
        self.platform = None if on_a_server else platform_in([*evidence.config.settings("platform"), *self.errors])
        workers = evidence.config.workers(lead.program)
        self.is_quiet = bool(workers) and all(re.search(r" (?:--quiet|--silent|-q)\b", one.text) for one in workers)

    def open(self, *, all_clear: bool) -> list[Ask]:
        """The asks that have no answer in the evidence, best first."""
        asks = [] if all_clear else [*self._about_a_recent_start(), *self._about_the_role()]
        if self.in_containers:
            asks += self._of_containers()
        elif self.evidence.is_collected:
            asks = list(self._what_only_root_sees(asks)) if self.evidence.events(NeedsRoot) else []
        elif self.platform:
            asks += self._without_a_server()
        elif self.state.pool is Pool.UNKNOWN:
            asks += self._about_the_pool()
        elif all_clear or self.state.pool is not Pool.UP:
            asks += self._about_the_cause()
        return [ask for ask in {ask.command: ask for ask in asks[::-1]}.values() if self.is_open(ask)][::-1]

    def is_open(self, ask: Ask) -> bool:
        already_run = [_gist(run.command) for run in self.evidence.events(CommandRun)]
        return ask.command is not None and not ask.is_shown and _gist(ask.command) not in already_run

    @property
    def is_explained(self) -> bool:
        """Whether a line states what happened, and why."""
        return self.lead.confidence is Confidence.CONFIRMED and not self.lacks_its_error

    @property
    def lacks_its_error(self) -> bool:
        """Whether workers are seen to die, and not why."""
        lead, evidence = self.lead, self.evidence
        if lead.is_over or lead.verdict not in _ENDS_WITH_AN_ERROR:
            return False
        if not lead.deaths:
            cites_an_error = any(error.line in lead.lines for error in evidence.events(Error))
            return not lead.jobless and not cites_an_error and lead.verdict is not Verdict.CRASH
        return evidence.verdict_of(lead.deaths[-1]) is lead.verdict and not evidence.fatal_error_before(lead.deaths[-1])

    @property
    def hides_its_job(self) -> bool:
        """Whether workers that log no job have died."""
        return bool(self.lead.deaths) and not self.lead.job and not self.evidence.jobs.is_shown and self.is_quiet

    @property
    def needs_a_newer_collector(self) -> bool:
        """That of 0.2.0 prints no version, and names no job that a worker holds. It is asked for once."""
        has_run_once = len(self.evidence.events(CollectorStarted)) == 1
        return self.hides_its_job and has_run_once and not self.evidence.config.settings("collector_version")

    def _about_a_recent_start(self) -> Iterator[Ask]:
        program = self.program
        if program and self.lead.verdict.severity is Severity.NOTHING_FOUND:
            young = [one for one in program.processes if one.uptime is not None and one.uptime < _SHORT_UPTIME]
            if any(not one.deaths for one in young):
                text = f"{program.name} started only minutes ago. Paste its journal, to show why."
                yield Ask(text, self.commands.earlier_runs, _is_shown_again(program))

    def _about_the_role(self) -> Iterator[Ask]:
        program = self.state.program
        if self.state.pool is Pool.UNKNOWN and program and program.role is Role.UNCLEAR:
            text = f"Is {program.name} a queue worker? Say yes or no, or paste its command."
            yield Ask(text, commands_for(self.evidence, program).definition, self._shows_its_definition(program))

    def _shows_its_definition(self, program: Program) -> bool:
        """The output may not hold the command: the program is defined elsewhere, or its image has it built in."""
        commands = [command for command in self.evidence.config.commands if command.program]
        if any(command.program == program.name and not command.text.endswith("…") for command in commands):
            return True
        is_later = any(command.line.source.arrival > min(_arrivals(program)) for command in commands)
        return is_later or (program.manager.runs_containers and _is_shown_again(program))

    def _about_the_pool(self) -> Iterator[Ask]:
        evidence = self.evidence
        has_a_cause = self.is_explained and self.lead.verdict.severity is not Severity.NOTHING_FOUND
        # A status cannot answer a doubt about workers that run.
        in_doubt = any(one.stops_work and one.verdict.severity is not Severity.OUTAGE for one in evidence.causes)
        if evidence.events(ManagerUnreachable):
            yield self.process_list()
        elif evidence.empty_search:
            if manager := evidence.inner_manager:
                is_shown = any(one.manager is manager for one in evidence.programs)
                text = f"Paste {manager.name}'s status, to show whether it has workers."
                yield Ask(text, listing_commands(evidence, manager).status, is_shown)
        elif has_a_cause and not in_doubt:
            yield self._status()

    def _about_the_cause(self) -> Iterator[Ask]:
        evidence, config, lead = self.evidence, self.evidence.config, self.lead
        if self.lacks_its_error and self.is_quiet:
            yield Ask("The workers run with --quiet. Paste the app's latest errors.", _LATEST_ERRORS, bool(self.errors))
        elif self.lacks_its_error:
            yield self._output("which should hold the error")
        elif lead.verdict in JOB_TIMEOUTS and not config.timeouts(lead.program, lead.job):
            yield self._worker_command()
        elif lead.verdict is Verdict.RETRY_AFTER_OVERLAP and not config.retry_after(evidence.only_program):
            is_shown = bool(config.settings("retry_after"))
            yield Ask("To confirm it, paste the queue's retry_after.", RETRY_AFTER, is_shown)
        elif lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT and evidence.jobs.is_shown and not lead.job:
            yield self._memory_kills()

    def _what_only_root_sees(self, first: list[Ask]) -> Iterator[Ask]:
        """The collector runs every short command itself, unless its user may not."""
        asks = [*first, *self._about_the_cause()]
        if self.lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
            asks.append(self._memory_kills())
        if self.evidence.lacking:
            asks.append(self._status())
        return (ask for ask in asks if ask.command and ask.command.startswith("sudo "))

    def _of_containers(self) -> Iterator[Ask]:
        """From inside a container, the collector sees neither its exits nor its output."""
        if self.lead.verdict is Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT:
            if not self.is_quiet:
                yield self._output("to show what it was running")
            if self.lead.job:
                yield self._worker_command()
            text = "Paste the container's state, to show whether it was killed for memory."
            yield Ask(text, self.commands.exits, any(one.exit.recap and one.line.at for one in self.lead.deaths))
        elif self.lacks_its_error:
            # Even a quiet worker prints the error that ends it.
            yield self._output("which should hold the error")
        if self.state.pool is Pool.UNKNOWN:
            yield self._status()

    def _without_a_server(self) -> Iterator[Ask]:
        has_a_command, has_a_count = bool(self.evidence.config.workers()), bool(self.evidence.events(QueueCount))
        if self.platform == LAMBDA:
            yield Ask("Paste the SQS queue's counts, to show whether jobs wait.", _SQS_COUNTS, has_a_count)
        elif self.platform == WINDOWS:
            text = "In PowerShell, list PHP's processes, to show whether a worker runs."
            yield Ask(text, _PHP_ON_WINDOWS, has_a_command)
            text = "Count the jobs that wait, with your queue's name if it has another."
            yield Ask(text, "php artisan queue:monitor default", has_a_count)
        else:
            text = "Paste the cron entry that starts the worker. The hosting panel lists it under Cron Jobs."
            yield Ask(text, "crontab -l | grep artisan", has_a_command or bool(self.evidence.events(ManagerSeen)))

    def process_list(self) -> Ask:
        is_shown = bool(self.evidence.events(ListedProcess) or self.evidence.events(ProcessSearch))
        text = "Paste the server's process list, to show whether workers run."
        return Ask(text, PROCESS_LIST.commands(None).status, is_shown)

    def _status(self) -> Ask:
        is_shown = any(one.statuses for one in self.evidence.processes if not one.name.manager.only_lists)
        text = "Paste the process manager's status, to show whether the workers run now."
        return Ask(text, self.commands.status, is_shown)

    def _output(self, purpose: str) -> Ask:
        # A row of a process list is a sign of a boot too, but holds none of a worker's own words.
        listed = {row.line for row in self.evidence.events(ListedProcess)}
        has_booted = any(remark.line not in listed for remark in self.evidence.remarks(Sign.WORKER_BOOTED))
        is_shown = self.evidence.jobs.is_shown or has_booted
        return Ask(f"Paste the worker's latest output, {purpose}.", self.commands.output, is_shown)

    def _worker_command(self) -> Ask:
        config, lead = self.evidence.config, self.lead
        is_shown = bool(config.workers(lead.program) or config.timeouts(lead.program, lead.job))
        return Ask("Paste the worker's command, to show its --timeout.", self.commands.definition, is_shown)

    def _memory_kills(self) -> Ask:
        return Ask("Paste the kernel's memory kills.", MEMORY_KILLS, bool(self.evidence.events(MemoryKill)))


def _gist(command: str) -> list[str]:
    """The tool and what it is told to do, which stay the same when a person adapts a command."""
    return re.sub(r"^sudo |(?<=kubectl)(?: (?:-n|--namespace|--context)[ =]\S+)+", "", command).split()[:2]


def _arrivals(program: Program) -> set[int]:
    return {event.line.source.arrival for one in program.processes for event in (*one.log, *one.statuses)}


def _is_shown_again(program: Program) -> bool:
    """Whether a later message holds its manager's lines about it too."""
    return len(_arrivals(program)) > 1
