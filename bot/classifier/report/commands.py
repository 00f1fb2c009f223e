"""The commands of the process manager that runs a program. Names come from pasted text, so only plain ones are used."""

import re

from bot.classifier.events.configuration import Setting
from bot.classifier.events.manager import Commands, Manager, Target
from bot.classifier.events.places import Place
from bot.classifier.events.processes import ManagerUnreachable, State
from bot.classifier.history.merged import History
from bot.classifier.history.processes import Process
from bot.classifier.history.programs import Program
from bot.classifier.managers import PROCESS_LIST
from bot.lazy_regex import regex

_PLAIN_NAME = regex(r"[\w/][\w.@:/-]*\*?", re.ASCII)
"""Nothing that a shell could run, or a tool could take for an option."""
_MOST_NAMED = 20
_SCOPES = ("context", "namespace", "app")
"""Each is also the name of the option that chooses it."""


def find_program(history: History, name: str | None) -> Program | None:
    """The program of that name, preferably as its own manager shows it. Without a name, the only queue program."""
    found = [one for one in history.programs if one.name == name] if name else history.managed_programs
    if not name and len(found) > 1:
        return None
    return min(found, key=lambda program: program.only_lists, default=None)


def manager_of(history: History, program: Program | None) -> Manager | None:
    if program and program.manager is not PROCESS_LIST:
        return program.manager
    managers = [manager for manager in history.managers if manager is not PROCESS_LIST]
    # Even another program shows a platform, whose tool would list the workers.
    managers = managers or [*{one.manager for one in history.programs if one.manager.runs_containers}]
    owners = [manager for manager in managers if not manager.only_lists] or managers
    return owners[0] if len(owners) == 1 else None


def manager_name(history: History, program: str | None) -> str | None:
    manager = manager_of(history, find_program(history, program))
    return manager.name if manager else None


def commands_for(history: History, program: Program | None) -> Commands:
    """No command at all where no manager is known."""
    manager = manager_of(history, program)
    if not manager:
        return Commands()
    commands = manager.commands(_target(history, program) if program and program.manager is manager else None)
    if not manager.runs_containers or not (options := _scope_options(history, program)):
        return commands
    # After the tool and its verb, as in `kubectl logs --namespace=shop`.
    return Commands(*(command and re.sub(r"^\S+ \S+", rf"\g<0> {options}", command) for command in commands))


def _scope_options(history: History, program: Program | None) -> str:
    """The namespace, context or app that the evidence shows. Of several, the one above the program's latest line."""
    shown = [(place.line, *target) for place in history.events(Place) if place.is_remote for target in place.targets]
    shown += [
        (setting.line, "namespace", setting.value) for setting in history.events(Setting) if setting.name == "namespace"
    ]
    process = max(program.processes, key=_need_of_a_look) if program else None
    events = (*process.log, *process.statuses) if process else ()
    end = max((event.line.arrival for event in events), default=(0, 0))
    # The last of each kind stays.
    shown.sort(key=lambda one: (one[0].arrival <= end, one[0].arrival))
    chosen = {kind: name for _, kind, name in shown if kind in _SCOPES}
    return " ".join(f"--{kind}={name}" for kind, name in sorted(chosen.items()) if _PLAIN_NAME.fullmatch(name))


def listing_commands(history: History, lister: Manager) -> Commands:
    program = next((one for one in history.programs if one.manager is lister), None)
    if not program:
        return lister.commands(Target(lister.name, lister.name, user=_workers_user(history)))
    out = [process for process in program.processes if process.state.out]
    pids = tuple(process.status.pid for process in out if process.status and process.status.pid)
    is_paused = any(process.state is State.PAUSED for process in out)
    return lister.commands(
        Target(lister.name, program.name, is_paused=is_paused, user=_workers_user(history), pids=pids)
    )


def start_command(history: History, program: str | None) -> str | None:
    """What gets the program's workers going again."""
    for lister in history.queue_programs:
        if lister.only_lists and any(process.state is State.PAUSED for process in lister.processes):
            # Its command is for a server's own shell, and a container has other pids and users.
            in_containers = any(manager.runs_containers for manager in history.managers)
            return None if in_containers else listing_commands(history, lister.manager).start
    found = find_program(history, program)
    manager = manager_of(history, found)
    if not found or not manager or found.is_orphaned:
        return None
    if any(process.status and process.status.reason for process in found.processes):
        # No start of the program helps while its manager is gone, or its settings allow no process.
        is_gone = history.empty_search and not history.listing.daemons(manager)
        is_unreachable = any(error.manager is manager for error in history.events(ManagerUnreachable))
        return manager.start_itself if is_gone and is_unreachable else None
    # A process that runs, or that its manager goes on restarting, cannot be started.
    needs_a_start = any(process.state.out and process.state is not State.LOOPING for process in found.processes)
    return commands_for(history, found).start if needs_a_start else None


def _target(history: History, program: Program) -> Target | None:
    process = max(program.processes, key=_need_of_a_look)
    name = process.name
    groups = [setting.value for setting in history.config.settings("group") if setting.scope == name.program]
    group = name.group or next(iter(groups), "")
    if not name.is_named or not all(map(_PLAIN_NAME.fullmatch, (name.name, name.program))):
        return None
    out = [one.name.name for one in program.processes if one.state.out]
    return Target(
        name.name,
        name.program,
        group if _PLAIN_NAME.fullmatch(group) else "",
        is_listed=bool(process.statuses) and process.workers > 0,
        is_out=process.state.out,
        is_paused=process.state is State.PAUSED,
        user=_workers_user(history),
        out=tuple(filter(_PLAIN_NAME.fullmatch, out))[:_MOST_NAMED],
    )


def _need_of_a_look(process: Process) -> tuple[bool, bool]:
    return process.state.out, bool(process.deaths)


def _workers_user(history: History) -> str | None:
    """`ps` cuts a long name and ends it with a plus, which is no plain name."""
    programs = {program.name for program in history.queue_programs}
    users = {setting.value for setting in history.config.settings("user") if setting.scope in programs}
    users = users or {row.user or "" for row in history.listing.workers}
    user = users.pop() if len(users) == 1 else ""
    return user if user != "root" and re.fullmatch(r"[a-z_][\w.-]*", user, re.ASCII) else None
