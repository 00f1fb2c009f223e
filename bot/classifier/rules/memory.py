"""The three memory limits: the machine's, PHP's and the worker's own."""

import re
from collections.abc import Iterator
from math import inf

from bot.classifier.answer import Confidence
from bot.classifier.events import exit_codes
from bot.classifier.events.application import Fault, WorkerStopped
from bot.classifier.events.processes import MemoryKill, Started
from bot.classifier.history.processes import Death
from bot.classifier.history.timeline import MOST_TRIED
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.workload import Workload
from bot.classifier.text.stamps import DAY, NO_TIME
from bot.classifier.verdicts import Verdict

_OUT_OF_MEMORY = "was killed because its machine or container ran out of memory. This was not a job timeout."
_EXIT_BEFORE_KILL, _EXIT_AFTER_KILL = 5, 10
"""The seconds by which a manager's line about the exit may stand before and after the line about the kill."""
_CONTAINER_PIDS = 1000
"""A pid below this was probably counted inside a container, where the kernel's own number is another."""
_ERROR_TO_EXIT = 5
_MASTER_STOPS_WITHIN = 60
"""Horizon's master waits for its workers before it exits."""


def killed_for_memory(workload: Workload) -> Iterator[Cause]:
    # A manager that logs its workers' pids or kills would have logged this one.
    logs_workers = not workload.under_horizon and (
        any(one.pid for one in workload.events(Started))
        or any(one.exit.killed and one.line.at for one in workload.deaths)
    )
    killed: dict[int | None, Death] = {one.pid: one for one in workload.deaths if one.pid and one.exit.killed}
    reported: set[object] = set()
    for kill in workload.events(MemoryKill):
        # The kernel writes up to three lines for one kill, and systemd two.
        key = kill.process, kill.pid, kill.when // (_EXIT_BEFORE_KILL if kill.process else DAY)
        if key in reported:
            continue
        shown = _named_victim(workload, kill, killed)
        death, confidence = (
            shown or _likely_victim(workload, kill),
            Confidence.CONFIRMED if shown else Confidence.LIKELY,
        )
        if death and not workload.verdict_of(death):
            yield workload.tie(Cause(Verdict.OOM_KILL, confidence, f"{death.who} {_OUT_OF_MEMORY}", [kill.line]), death)
        elif not death and kill.process:
            summary = f"A process of {kill.process.name} {_OUT_OF_MEMORY}"
            yield Cause(Verdict.OOM_KILL, Confidence.CONFIRMED, summary, [kill.line], kill.process.program)
        elif not death and _is_php(kill) and not logs_workers:
            summary = f"A PHP process, probably a worker, {_OUT_OF_MEMORY}"
            yield Cause(Verdict.OOM_KILL, Confidence.LIKELY, summary, [kill.line])
        else:
            # Another line about this kill may say more, such as that it was in a container.
            continue
        reported.add(key)


def _is_php(kill: MemoryKill) -> bool:
    return bool(re.match(r"(?:php|artisan|horizon)(?!.*(?:fpm|cgi))", kill.command))


def _named_victim(workload: Workload, kill: MemoryKill, killed: dict[int | None, Death]) -> Death | None:
    """The death of the process, or of the pid, that the line names."""
    at = kill.line.at
    if kill.process:
        deaths = workload.deaths
        near = deaths.between(at - _EXIT_BEFORE_KILL, at + _EXIT_AFTER_KILL) if at else deaths.back_from(inf, NO_TIME)
        own = (one for one in near if one.exit.process == kill.process)
        return next((one for one in own if one.exit.killed or one.exit.words is None), None)
    death = killed.get(kill.pid) if _is_php(kill) else None
    return death if death and (not at or not death.line.at or abs(at - death.when) < DAY) else None


def _likely_victim(workload: Workload, kill: MemoryKill) -> Death | None:
    """Behind a shell or in a container, the manager knows the worker by another pid than the kernel does."""
    if kill.process or not _is_php(kill):
        return None
    at = kill.line.at
    for death in workload.free_deaths.back_from(at + _EXIT_AFTER_KILL if at else inf, NO_TIME)[:MOST_TRIED]:
        is_near = at and death.line.at and death.when >= at - _EXIT_BEFORE_KILL
        is_contained = is_near and (kill.in_container or (death.pid or 0) < _CONTAINER_PIDS)
        has_another_pid = is_contained or not death.pid or death.exit.status == exit_codes.SIGKILL
        if death.exit.killed and has_another_pid and (is_near or not at or not death.line.at):
            return death
    return None


def php_memory_limit(workload: Workload) -> Iterator[Cause]:
    for error in workload.errors(Fault.PHP_MEMORY):
        death = workload.death_after(error.line, _ERROR_TO_EXIT, lambda end: end.status == exit_codes.PHP_FATAL)
        if (death and workload.verdict_of(death)) or (
            not death and not error.in_worker and workload.all_lived_through(error.line)
        ):
            continue
        limit = f"PHP's memory_limit of {error.detail}" if error.detail else "PHP's memory_limit"
        who = death.who if death else "A worker" if error.in_worker else "A PHP process"
        cause = Cause(
            Verdict.PHP_MEMORY_FATAL,
            Confidence.CONFIRMED,
            f"{who} hit {limit} and died of the fatal error.",
            [error.line],
            job=error.job,
        )
        yield workload.tie(cause, death)


def worker_memory_limit(workload: Workload) -> Iterator[Cause]:
    stopped = "passed its --memory limit and stopped itself between two jobs."
    for error in workload.errors(Fault.HORIZON_MEMORY):
        death = workload.death_after(
            error.line, _MASTER_STOPS_WITHIN, lambda end: end.status == exit_codes.MEMORY_LIMIT
        )
        summary = f"Horizon passed its own memory limit of {error.detail} and stopped itself."
        yield workload.tie(
            Cause(Verdict.WORKER_MEMORY_LIMIT, Confidence.CONFIRMED, summary, [error.line], kind="horizon_master"),
            death,
            with_job=False,
        )
    for event in workload.events(WorkerStopped):
        if event.reason == "memory":
            death = workload.death_after(event.line, _ERROR_TO_EXIT, lambda end: not end.killed)
            cause = Cause(Verdict.WORKER_MEMORY_LIMIT, Confidence.CONFIRMED, f"A worker {stopped}", [event.line])
            yield workload.tie(cause, death, with_job=False)
    for death in workload.unexplained():
        if death.exit.status == exit_codes.MEMORY_LIMIT:
            cause = Cause(Verdict.WORKER_MEMORY_LIMIT, Confidence.CONFIRMED, f"{death.who} {stopped}", [])
            yield workload.tie(cause, death, with_job=False)
