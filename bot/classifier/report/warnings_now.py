"""Warnings about the server as it is now: a full disk, a log that cannot be written, old code and stray workers."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.classifier.events.event import by_arrival
from bot.classifier.events.processes import CurrentRelease, NotStartedAtBoot, WorkingFolder
from bot.classifier.events.queues import Danger, DiskUse, Hazard, LogFile
from bot.classifier.history.programs import Role, is_other
from bot.classifier.report.scope import shown
from bot.classifier.rules.cause import aside
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.workload import Workload


class About(NamedTuple):
    """A message about one program's settings."""

    program: str | None
    message: str


Messages = Iterator[str | About]

WORK_AT_RISK = {
    "DISK_FULL",
    "LOG_NOT_WRITABLE",
    "WORKER_RUNS_OLD_CODE",
    "ORPHANED_WORKERS",
    "HORIZON_ENV_NOT_CONFIGURED",
    "JOBS_BYPASS_THE_QUEUE",
    "STALE_CONFIG_CACHE",
    "REDIS_EVICTS_KEYS",
    "QUEUE_SHARED_WITH_ANOTHER_APP",
    "STALE_JOB_LOCK",
}
"""The warnings that withhold the all-clear, and lead the summary."""


def hazards(history: Workload, danger: Danger) -> list[Hazard]:
    """The latest first, without old errors that jobs have finished after."""
    found = [one for one in (*history.events(Hazard), *_old_folders(history)) if one.danger is danger]
    standing = [
        hazard
        for hazard in found
        if hazard.is_state or history.is_recent(hazard.line) or not history.jobs.finished_after(hazard.line)
    ]
    return sorted(standing, key=lambda hazard: (hazard.when, hazard.line.arrival), reverse=True)


def _old_folders(history: Workload) -> Iterator[Hazard]:
    links = sorted(history.events(CurrentRelease), key=by_arrival)
    for folder in history.events(WorkingFolder):
        is_replaced = history.listing.workers and not history.listing.holds(folder.pid)
        if not is_replaced and (folder.is_deleted or (links and _is_another_release(folder.path, links[-1].path))):
            yield Hazard(folder.line, Danger.WORKER_RUNS_OLD_CODE, folder.path, is_state=True)


def _is_another_release(folder: str, current: str) -> bool:
    """Releases stand side by side in one folder. The link may be relative, and the app may be a folder inside."""
    releases, _, release = current.removeprefix("./").rpartition("/")
    _, is_beside, rest = folder.partition(f"/{releases.strip('/')}/")
    return bool(releases and is_beside) and rest.partition("/")[0] != release


def disk_full(history: Workload) -> Iterator[str]:
    rows = history.looks.times.in_order(history.events(DiskUse))
    for row in {(row.mount, row.of_inodes): row for row in rows}.values():
        if row.is_full:
            lack = "has no inodes left" if row.of_inodes else "is full"
            yield f"The disk at {row.mount} {lack}, so logs cannot be written and jobs may not be queued."
    for hazard in hazards(history, Danger.DISK_FULL):
        has_room_again = any(row.line.source.arrival > hazard.line.source.arrival for row in rows)
        if not has_room_again:
            yield f"A write failed{aside(hazard.subject)} because the disk is full or has no inodes left."


def log_not_writable(history: Workload) -> Iterator[str]:
    listed = [row.user for row in history.listing.workers if row.user]
    configured = [one.value for one in history.config.settings("user") if history.role(one.scope) is Role.QUEUE]
    users = sorted(set(listed or configured))
    for file in _logs_in_use(history):
        for user in users:
            if file.only_owner_writes and _is_someone_else(user, file.owner):
                yield f"{file.name} belongs to {file.owner}, and the workers run as {user}, so they cannot write to it."
    for hazard in hazards(history, Danger.LOG_NOT_WRITABLE):
        why = "The workers run as root, so they own it" if "root" in users else "Often artisan was run as root"
        yield f"The log{aside(hazard.subject)} cannot be written. {why}."


def _logs_in_use(history: Workload) -> list[LogFile]:
    """Of the latest listing, the newest daily log, or else the single one."""
    channels = [one.value for one in history.config.settings("env") if one.scope == "LOG_CHANNEL"]
    files = sorted(history.events(LogFile), key=by_arrival)
    if not files or set(channels) & {"stderr", "syslog", "errorlog", "null"}:
        return []
    latest = {file.name: file for file in files if file.line.source is files[-1].line.source}
    daily = sorted(name for name in latest if name != "laravel.log")
    name = daily[-1] if daily and "single" not in channels else "laravel.log"
    return [latest[name]] if name in latest else []


def _is_someone_else(user: str, owner: str) -> bool:
    """`ps` cuts a long name and marks it with +. A number cannot be compared with a name."""
    is_comparable = owner == "root" or user.isdigit() == owner.isdigit()
    return user not in ("root", "0") and is_comparable and not owner.startswith(user.rstrip("+"))


def old_code(history: Workload) -> Iterator[str]:
    starts = [process.start.when if process.start else None for process in history.queue_processes]
    for hazard in hazards(history, Danger.WORKER_RUNS_OLD_CODE):
        all_restarted = starts and hazard.line.at and all(start and start >= hazard.when for start in starts)
        if not all_restarted:
            sign = hazard.subject or "its release directory was removed"
            yield f"A worker still runs old code ({sign}). It was not restarted after a deploy."


def orphans(history: Workload) -> Iterator[str]:
    for row in reversed(history.orphans):
        yield (
            f"A worker (pid {row.pid}) runs without its process manager. "
            "Nothing will stop it at a deploy, or replace it when it dies."
        )


def not_started_at_boot(evidence: Evidence) -> Messages:
    for event in reversed(evidence.events(NotStartedAtBoot)):
        if _is_a_worker(evidence, event.program):
            who = event.program or "The worker"
            yield About(event.program, f"{who} is disabled or has autostart off, so it will not start after a reboot.")


def _is_a_worker(history: Workload, name: str | None) -> bool:
    if any(program.name == name for program in history.programs):
        return history.role(name) is Role.QUEUE
    if any(command.program == name for command in history.config.commands):
        return any(command.program == name for command in history.config.workers())
    return not name or not is_other(name)


def horizon_environment(evidence: Evidence) -> Messages:
    chosen = [name for command in evidence.config.workers() if (name := dict(command.options).get("environment"))]
    names = chosen or shown(evidence, "environment", "APP_ENV")[-1:]
    for setting in evidence.config.settings("horizon_environments")[-1:]:
        for name in names:
            if not any(fnmatchcase(name, key) for key in setting.value.split(",")):
                yield (
                    f"APP_ENV is {name}, and config/horizon.php has no such key under environments, "
                    "so Horizon starts no supervisor and no worker."
                )
