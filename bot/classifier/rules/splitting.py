"""Splits one host's history into workloads."""

from bot.classifier.events.application import Error
from bot.classifier.history.merged import History
from bot.classifier.history.programs import Role
from bot.classifier.rules.workload import Workload

_MOST_APART = 50
"""Further programs on one host are judged together."""


def split(host: History) -> list[Workload]:
    """A workload for each program whose output is told apart. The programs that show no output of theirs share one.

    If there are several logs of no known program, each is a workload, and may be that of any of those programs.
    """
    with_rows = {job_log.owner.program for job_log in host.jobs.job_logs} - {""}
    with_errors = {error.line.owner.program for error in host.events(Error)}
    workers = [program for program in host.programs if program.role is not Role.OTHER and not program.only_lists]
    named = sorted({program.name for program in workers} & (with_rows | with_errors))[:_MOST_APART]
    logs = sorted(with_rows - {program.name for program in workers})[:_MOST_APART]
    silent = [program for program in workers if program.name not in named]
    bystanders = [program for program in host.programs if program not in workers]
    own = {name: [program for program in workers if program.name == name] for name in named}
    # A container's output has its name before it, so a log of another name is not its own.
    may_be_theirs = not any(program.manager.runs_containers for program in silent) or not _has_prefix(host, logs)
    own |= {name: silent if may_be_theirs else [] for name in logs}
    if not own or (silent and not (logs and may_be_theirs)):
        own[""] = silent
    every_name = {*own, *(program.name for program in workers)} - {""}
    return [
        Workload(host, name, [*programs, *bystanders], every_name - {name, *(one.name for one in programs)})
        for name, programs in own.items()
    ]


def _has_prefix(host: History, logs: list[str]) -> bool:
    return any(run.lines[0].origin and run.lines[0].owner.program in logs for run in host.jobs.runs)
