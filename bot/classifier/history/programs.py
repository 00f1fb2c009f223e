"""Groups processes into programs, and tells which of them are queue workers."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from bot.classifier.events.configuration import Command
from bot.classifier.events.manager import Manager
from bot.classifier.history.config import Config
from bot.classifier.history.processes import Process
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

_QUEUE_WORDS = regex(r"queue|worker|horizon|job", re.I)
_OTHER_WORKERS = regex(r"celery|sidekiq|resque|gunicorn|uwsgi|fpm|nginx|cron-?job|sidecar|messenger", re.I)
"""Other software that has workers. A name that also says queue or worker is asked about, and never cleared."""
_NEVER_A_PROGRAM = regex(r"(?<![a-z])kworker|[-_]run[-_][0-9a-f]{1,12}$")
"""A kernel thread, and the container of a one-off `docker compose run`."""
_OTHER_WORDS = regex(
    r"(?<![a-z])(?:apache2?|httpd|caddy|traefik|haproxy|varnish|mysqld?|mariadb|postgres(?:ql)?|pgsql|pgbouncer|mongod?b?|db|"
    r"database|redis|valkey|memcached|rabbitmq|beanstalkd|elasticsearch|meilisearch|minio|mailpit|mailhog|websockets?|"
    r"reverb|soketi|echo-server|octane|crond?|schedule|scheduler|sshd?|r?syslog|vite|node|ssr|pulse|nightwatch|"
    r"web|www|frontend|apt|logrotate|certbot|snapd|systemd|fstrim|man-db|phpsessionclean|sysstat|migrate)(?![a-z])|^(?:release|router|user)$",
    re.I,
)
_OTHER_COMMANDS = regex(
    r"artisan\W+(?:schedule|reverb|octane|websockets?|serve|pulse|inertia|nightwatch|migrate)\b|^\S*(?:node|npm|redis-server|mysqld)\b"
)


class Role(StrEnum):
    QUEUE = "queue"
    UNCLEAR = "unclear"
    OTHER = "other"


@dataclass(eq=False)
class Program:
    name: str
    processes: list[Process] = field(default_factory=list)
    role: Role = Role.UNCLEAR
    is_orphaned: bool = False
    """Its workers run without their manager, so the manager's status of them is ignored."""

    @property
    def manager(self) -> Manager:
        return self.processes[0].name.manager

    @property
    def only_lists(self) -> bool:
        return self.manager.only_lists

    @property
    def is_named(self) -> bool:
        return self.processes[0].name.is_named


def group(processes: list[Process], config: Config, writers: set[str], shows_work: bool) -> list[Program]:
    """`writers` are the programs that printed job rows."""
    programs: dict[tuple[Manager, str], Program] = {}
    for process in processes:
        key = process.name.manager, process.name.program
        programs.setdefault(key, Program(process.name.program)).processes.append(process)
    commands: dict[str | None, list[Command]] = {}
    for command in config.commands:
        commands.setdefault(command.program, []).append(command)
    for program in programs.values():
        program.role = _role(program, commands.get(program.name, []), config.given.program, writers)
        if program.role is Role.UNCLEAR and any(one.scope == program.name for one in config.settings("role")):
            # A person has answered that it is no queue worker.
            program.role = Role.OTHER
    candidates = [program for program in programs.values() if program.role is not Role.OTHER and not program.only_lists]
    runs_another_command = candidates and any("artisan" in one.text for one in commands.get(candidates[0].name, []))
    if (
        len(candidates) == 1
        and not runs_another_command
        and (shows_work or any(command.kind for command in commands.get(None, [])))
    ):
        candidates[0].role = Role.QUEUE
    return list(programs.values())


def across_hosts(programs: list[Program]) -> list[Program]:
    """One for each name, with its processes on every host."""
    alike: dict[tuple[Manager, str], list[Program]] = {}
    for program in programs:
        alike.setdefault((program.manager, _name_among(programs, program)), []).append(program)
    return [
        Program(
            name,
            [process for program in own for process in program.processes],
            min((program.role for program in own), key=list(Role).index),
            all(program.is_orphaned for program in own),
        )
        for (_, name), own in alike.items()
    ]


def _name_among(programs: list[Program], program: Program) -> str:
    """A server that has lost its manager shows no name for the program that the others run."""
    if program.is_named or program.processes[0].workers:
        return program.name
    alike = (one for one in programs if one.manager is program.manager and one.role is Role.QUEUE)
    return next((one.name for one in alike if one.is_named), program.name)


def is_other(name: str) -> bool:
    """Whether the name alone shows that this is no queue worker."""
    says_queue = _QUEUE_WORDS.search(re.sub("(?i)cron-?job", "", name))
    says_other = _OTHER_WORKERS.search(name) or _OTHER_WORDS.search(name)
    return bool(_NEVER_A_PROGRAM.search(name) or (says_other and not says_queue))


def _role(program: Program, commands: list[Command], named: str | None, writers: set[str]) -> Role:
    names = {program.name, *(name for process in program.processes for name in (process.name.name, process.name.group))}
    is_named = named is not None and re.sub(r":.*|\.service$", "", named) in names
    if program.only_lists or is_named or program.name in writers or any(command.kind for command in commands):
        return Role.QUEUE
    texts = [command.text for command in commands]
    if is_other(program.name) or any(_OTHER_COMMANDS.search(text) or _OTHER_WORKERS.search(text) for text in texts):
        return Role.OTHER
    says_queue = any(map(_QUEUE_WORDS.search, [*names, *texts]))
    return Role.QUEUE if says_queue and not _OTHER_WORKERS.search(program.name) else Role.UNCLEAR


def is_from_elsewhere(line: Line) -> bool:
    """Whether the prefix names a container or dyno that is no worker, such as the database's. A file's name is none."""
    name, _, ending = line.origin.partition(".")
    return bool(name) and not ending.endswith(("log", "txt", "out")) and is_other(name)
