"""Builds one host's history: its processes, their deaths, and what is missing from its process list."""

from dataclasses import replace
from math import inf

from bot.classifier.events.processes import Exited, ManagerRestarted, ProcessEvent
from bot.classifier.events.remarks import Sign
from bot.classifier.history.absences import absent_processes, doubt_the_unlisted
from bot.classifier.history.merged import History
from bot.classifier.history.orphans import find_orphans, mark_orphaned
from bot.classifier.history.processes import Death, follow
from bot.classifier.history.programs import Role, group, is_from_elsewhere
from bot.classifier.history.timeline import MOST_TRIED, Timeline
from bot.classifier.history.without_root import confirm_exits, confirm_recoveries, missing_workers
from bot.classifier.managers import PROCESS_LIST
from bot.classifier.text.line import Line

_ECHO_SECONDS = 3
_ECHO_LINES = 3
"""Two reports of a like exit that are this close are of one death."""


def of_one_host(read: History) -> History:
    """Adds the processes to a history that has none yet, also those that show only by their absence."""
    config, listing = read.config, read.listing
    sections = {setting.scope for setting in config.settings("section")}
    told = [one for one in read.all_events if isinstance(one, ProcessEvent)]
    processes = follow(told, sections, read.events(ManagerRestarted))
    for process in processes:
        if process.name.manager is PROCESS_LIST and process.status and not listing.holds(process.status.pid):
            process.retire()
    writers = {job_log.owner.program for job_log in read.jobs.job_logs}
    shows_work = read.jobs.is_shown or bool(read.remarks(Sign.WORKER_BOOTED))
    shown = replace(read, programs=group(processes, config, writers, shows_work))
    processes += absent_processes(shown)
    confirm_exits(shown)
    confirm_recoveries(shown)
    doubt_the_unlisted(shown)
    for process in processes:
        process.host = read.host
    named = [death for process in processes for death in process.deaths]
    deaths = [*named, *_nameless_deaths(read.events(Exited), named)]
    history = replace(read, programs=group(processes, config, writers, shows_work), all_deaths=deaths)
    history.orphans, history.lacking = find_orphans(history), missing_workers(history)
    mark_orphaned(history)
    wrapped = {command.program for command in config.commands if command.hides_exit_code}
    for death in named:
        is_wrapped = bool(wrapped & {death.program, None}) and history.role(death.program) is Role.QUEUE
        death.code_is_hidden = is_wrapped and death.exit.status == 0 and not death.asked
    return history


def _nameless_deaths(exits: list[Exited], named: list[Death]) -> list[Death]:
    """A shell's `Killed`, its `$?` and the process manager's line are all one death."""
    logged = Timeline(named, lambda death: death.when)
    deaths: list[Death] = []
    for end in exits:
        if end.process or is_from_elsewhere(end.line):
            continue
        span = (end.when - _ECHO_SECONDS, end.when + _ECHO_SECONDS) if end.line.at else (end.when, inf)
        if any(end.is_like(death.exit) for death in logged.between(*span)[:MOST_TRIED]):
            continue
        if deaths and end.status and end.is_like(deaths[-1].exit) and _is_just_below(end.line, deaths[-1].line):
            deaths.pop()
        deaths.append(Death(end))
    return deaths


def _is_just_below(line: Line, above: Line) -> bool:
    return line.source is above.source and line.number - above.number <= _ECHO_LINES
