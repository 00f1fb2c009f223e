"""The three memory limits: the machine's, PHP's and the worker's own."""

import re
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from bot.classifier.answer import Confidence
from bot.classifier.events import exit_codes
from bot.classifier.events.application import Fault, WorkerStopped
from bot.classifier.events.processes import MemoryKill, ProcessName, Started
from bot.classifier.history.processes import Death
from bot.classifier.history.programs import Role
from bot.classifier.history.timeline import Claimable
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
    kills = workload.events(MemoryKill)
    if not kills:
        return
    victims = _Victims(workload)
    # A manager that logs its workers' pids or kills would have logged this one.
    logs_workers = not workload.exits_are_hidden and (
        any(one.pid for one in workload.events(Started))
        or any(one.exit.killed and one.line.at for one in workload.deaths)
    )
    reported: set[object] = set()
    for kill in kills:
        # The kernel writes up to three lines for one kill, and systemd two.
        key = kill.process, kill.pid, kill.when // (_EXIT_BEFORE_KILL if kill.process else DAY)
        if key in reported:
            continue
        death, confidence = victims.of(kill)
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


class _Victim(NamedTuple):
    death: Death | None
    confidence: Confidence = Confidence.UNKNOWN


class _Victims:
    """Finds the death that a memory kill caused: by the process's name, by its pid, or by the time."""

    def __init__(self, workload: Workload) -> None:
        killed = [death for death in workload.deaths if death.exit.killed]
        self._by_pid = {death.pid: death for death in killed if death.pid}
        self._by_name = {
            process.name: _by_time(
                workload, (one for one in process.deaths if one.exit.killed or one.exit.words is None)
            )
            for process in workload.processes
        }
        self._workers = _by_time(workload, (one for one in killed if workload.role(one.program) is not Role.OTHER))
        # Behind a shell, the manager knows the worker by another pid than the kernel does.
        self._without_pid = _by_time(
            workload, (one for one in self._workers if not one.pid or one.exit.status == exit_codes.SIGKILL)
        )
        self._undated = _by_time(workload, (death for death in self._without_pid if not death.line.at))

    def of(self, kill: MemoryKill) -> _Victim:
        if kill.process:
            return _Victim(self._of_process(kill.process, kill.line.at), Confidence.CONFIRMED)
        if not _is_php(kill):
            return _Victim(None)
        death, at = self._by_pid.get(kill.pid or 0), kill.line.at
        if death and (not at or not death.line.at or abs(at - death.when) < DAY):
            return _Victim(death, Confidence.CONFIRMED)
        return _Victim(next(self._with_another_pid(kill), None), Confidence.LIKELY)

    def _of_process(self, name: ProcessName, at: float | None) -> Death | None:
        deaths = self._by_name[name]
        near = deaths.between(at - _EXIT_BEFORE_KILL, at + _EXIT_AFTER_KILL) if at else deaths.back_from(inf, NO_TIME)
        return near[0] if near else None

    def _with_another_pid(self, kill: MemoryKill) -> Iterator[Death]:
        if not (at := kill.line.at):
            yield from self._without_pid.free_back_from(inf, NO_TIME)
            return
        for death in self._workers.free_between(at - _EXIT_BEFORE_KILL, at + _EXIT_AFTER_KILL):
            if kill.in_container or (death.pid or 0) < _CONTAINER_PIDS or death.exit.status == exit_codes.SIGKILL:
                yield death
        yield from self._undated.free_back_from(at + _EXIT_AFTER_KILL, NO_TIME)


def _by_time(workload: Workload, deaths: Iterable[Death]) -> Claimable[Death]:
    return Claimable(deaths, lambda death: death.when, lambda death: bool(workload.verdict_of(death)))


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
