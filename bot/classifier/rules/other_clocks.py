"""Clocks that end a worker and are not a job's timeout."""

import re
from collections.abc import Iterator

from bot.classifier.answer import Confidence
from bot.classifier.events import exit_codes
from bot.classifier.events.application import Fault
from bot.classifier.history.config import LATEST_ALARM, option, oversleeps
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.workload import Workload
from bot.classifier.verdicts import Verdict

_ERROR_TO_EXIT = 5
"""The seconds from the error to the manager's line about the exit."""
_ERROR_EXITS = (exit_codes.ERROR, exit_codes.PHP_FATAL)


def process_timeouts(workload: Workload) -> Iterator[Cause]:
    for error in workload.errors(Fault.PROCESS_CLOCK, Fault.EXECUTION_TIME):
        is_php = error.fault is Fault.EXECUTION_TIME
        death = workload.death_after(error.line, _ERROR_TO_EXIT, lambda end: end.status in _ERROR_EXITS)
        if death and workload.verdict_of(death):
            continue
        # Web requests hit max_execution_time all the time, and the command line has none unless someone sets it.
        if is_php and not (death or error.in_worker or error.line.at is None):
            continue
        kind = "max_execution_time" if is_php else ""
        clock = "PHP's max_execution_time" if is_php else "The time limit of queue:listen or a Symfony Process"
        summary = f"{clock}{f' ({error.detail})' if error.detail else ''} ran out. This is not the job's own timeout."
        yield workload.tie(
            Cause(Verdict.PROCESS_TIMEOUT, Confidence.CONFIRMED, summary, [error.line], job=error.job, kind=kind), death
        )
    for death in workload.unexplained():
        for command in workload.config.workers(death.program) if death.exit.status == exit_codes.TIMED_OUT else ():
            if re.search(r"(?:^|[ /=])timeout (?:-\S+ )*\d", command.text) and not workload.verdict_of(death):
                summary = (
                    f"{death.who} was ended by the timeout command that wraps it. This is not the job's own timeout."
                )
                yield workload.tie(
                    Cause(Verdict.PROCESS_TIMEOUT, Confidence.LIKELY, summary, [command.line], kind="timeout_command"),
                    death,
                )


def idle_kills(workload: Workload) -> Iterator[Cause]:
    """The alarm is armed while a worker sleeps, too."""
    for death in workload.unexplained():
        if not death.exit.killed or death.asked:
            continue
        for command in filter(oversleeps, workload.config.workers(death.program)):
            timeout = option(command, "timeout") or 0
            had_the_time = death.lived is None or death.lived >= timeout
            held_a_job = workload.jobs.open.back_from(death.when, death.when - timeout - LATEST_ALARM)
            if had_the_time and not held_a_job and command.kind != "queue:listen":
                summary = f"Idle workers kill themselves, because --sleep is not below their --timeout of {timeout} s."
                cause = Cause(Verdict.IDLE_TIMEOUT_KILL, Confidence.LIKELY, summary, [command.line], jobless=True)
                yield workload.tie(cause, death, with_job=False)
                break
