"""Splits one host's history into workloads."""

from dataclasses import replace

from bot.classifier.events.application import Error, JobEvent, Step, WorkerStopped
from bot.classifier.events.configuration import Command
from bot.classifier.events.event import Event
from bot.classifier.events.processes import Exited, ProcessEvent
from bot.classifier.history.merged import History
from bot.classifier.history.programs import Program, Role
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line, Owner
from bot.classifier.text.stamps import DAY, NO_TIME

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
    # A log that no program is known by, and that has stood still for a day, was left behind by one.
    a_day_ago = host.jobs.span.last - DAY if host.jobs.span else NO_TIME
    in_use = {log.owner.program for log in host.jobs.job_logs if not NO_TIME < max(log.row_times) < a_day_ago}
    logs = sorted(in_use - {"", *(program.name for program in workers)})[:_MOST_APART]
    silent = [program for program in workers if program.name not in named]
    bystanders = [program for program in host.programs if program not in workers]
    own = {name: [program for program in workers if program.name == name] for name in named}
    # A container's output has its name before it, so a log of another name is not its own.
    may_be_theirs = not any(program.manager.runs_containers for program in silent) or not _has_prefix(host, logs)
    own |= {name: silent if may_be_theirs else [] for name in logs}
    if not own or (silent and not (logs and may_be_theirs)):
        own[""] = silent
    every_name = {*own, *(program.name for program in workers)} - {""}
    workloads = []
    for name, programs in own.items():
        others = every_name - {name, *(one.name for one in programs)}
        owner = Owner(host.host.where if host.host else "", name if others else "")
        workloads.append(_part_of(host, owner, [*programs, *bystanders], others))
    return workloads


def troubled_replicas(workload: Workload) -> dict[str, Line]:
    """Where a program has several replicas, those that may be in trouble, each with the last line that says so."""
    processes = {process.name.name: process for process in workload.queue_processes}
    writers = {job_log.owner.replica for job_log in workload.jobs.job_logs} - {""}
    unfinished = [run.lines[-1] for run in workload.jobs.runs if run.outcome is not Step.DONE]
    signs = [(line.owner.replica, line) for line in (*unfinished, *(one.line for one in workload.events(Error)))]
    signs += [(name, one.deaths[-1].line) for name, one in processes.items() if one.deaths and writers]
    last = {name: line for name, line in sorted(signs, key=lambda sign: sign[1].arrival) if name}
    containers = (one for one in processes.values() if one.name.manager.runs_containers)
    rows = [(one.name.program, row) for one in containers for row in one.statuses if row.listed]
    listed = {program: row.line.arrival for program, row in sorted(rows, key=lambda pair: pair[1].line.arrival)}

    def is_gone(name: str, line: Line) -> bool:
        """Whether a later, whole listing of its program lacks it, or only a log from days ago knows it."""
        if name in processes:
            return not processes[name].shown_by
        is_old = bool(line.at) and (workload.ends_at or 0) - line.when >= DAY
        return is_old or line.arrival < listed.get(line.owner.program, (-1, 0))

    is_alone = len({*writers, *last}) < 2 and len(processes) < 2
    return {} if is_alone else {name: line for name, line in last.items() if not is_gone(name, line)}


def replica_of(workload: Workload, name: str) -> Workload:
    """The replica alone, so that no job which another finishes ends its trouble."""
    programs = (
        replace(one, processes=[process for process in one.processes if process.name.name == name])
        for one in workload.programs
    )
    return _part_of(workload, workload.owner._replace(replica=name), [one for one in programs if one.processes], set())


def _has_prefix(host: History, logs: list[str]) -> bool:
    return any(run.lines[0].origin and run.lines[0].owner.program in logs for run in host.jobs.runs)


def _part_of(host: History, owner: Owner, programs: list[Program], others: set[str]) -> Workload:
    """`others` are the programs and logs on the host that are judged apart from it."""
    processes = {process.name for program in programs for process in program.processes}

    def may_own(shown: Owner) -> bool:
        return shown.program not in others and (not owner.replica or shown.replica in ("", owner.replica))

    def is_own(event: Event) -> bool:
        if isinstance(event, ProcessEvent) and event.process:
            return event.process in processes
        if isinstance(event, Command):
            return event.program not in others
        return not isinstance(event, JobEvent | WorkerStopped | Exited) or may_own(event.line.owner)

    events = list(filter(is_own, host.all_events)) if others or owner.replica else host.all_events
    jobs, config = host.jobs.only(may_own), host.config.without(others)
    deaths = [death for death in host.deaths if is_own(death.exit)]
    return Workload(
        events,
        jobs,
        config,
        host.listing,
        programs,
        deaths,
        host.orphans,
        host.clocks_agree,
        host.host,
        host.lacking,
        owner,
    )
