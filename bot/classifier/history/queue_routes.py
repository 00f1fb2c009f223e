"""Which worker takes jobs from which connection and queue."""

import re
from typing import NamedTuple

from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.processes import State
from bot.classifier.events.queues import QueueConnection, QueueCount
from bot.classifier.history.config import has_flag, option
from bot.classifier.history.merged import History
from bot.classifier.history.programs import Role
from bot.classifier.text.line import Line

HOLDS_NO_JOBS = ("sync", "null", "deferred", "background", "failover")
"""Drivers that run a job at once, drop it, or hand it to another connection."""
_DRIVERS = ("database", "redis", "sqs", "beanstalkd", "rabbitmq", *HOLDS_NO_JOBS)
_QUEUE_VARIABLES = {"database": "DB_QUEUE", "redis": "REDIS_QUEUE", "sqs": "SQS_QUEUE"}
DEFAULT_SLEEP = 3
_CRON_INTERVAL = 60


class Route(NamedTuple):
    """Where one worker command looks for jobs. None stands for what the evidence does not show."""

    connection: str | None
    queues: tuple[str, ...] | None
    line: Line
    sleep: int = DEFAULT_SLEEP
    """The seconds for which a free worker may not look for a job."""
    program: str | None = None
    timeout: int | None = None


def plain_name(queue: str) -> str:
    """A queue's name without Redis Cluster's braces, or the rest of its SQS address."""
    return queue.rpartition("/")[2].strip("{}")


class Routes:
    def __init__(self, history: History) -> None:
        self._config = history.config
        self._connections = {connection.name: connection for connection in history.events(QueueConnection)}
        self._counted = {count.queue for count in history.events(QueueCount)}
        self._counted_on = {count.connection for count in history.events(QueueCount) if count.connection}
        self.default_connection = self._default_connection()
        commands = [one for one in self._config.workers() if history.role(one.program) is not Role.OTHER]
        self.commands = [one for one in commands if not _is_not_loaded(history, one)]
        self.all = self._routes()
        self.intended = [*self.all, *(self._route(one) for one in commands if one not in self.commands)]
        """With those that are configured and do not run."""
        self._are_all_known = bool(self.all) and self._has_every_command(history)

    def _has_every_command(self, history: History) -> bool:
        """A command that names no program stands for the only one. A process list shows them all."""
        programs = [program.name for program in history.managed_programs if not program.only_lists]
        named = {command.program for command in self.commands}
        if history.listing.workers or len(programs) <= 1:
            return all(self._config.workers(program) for program in programs)
        return named.issuperset(programs)

    def _default_connection(self) -> str | None:
        """The running application knows best, as a cached configuration ignores .env."""
        shown = [*self._config.settings("default_connection")[-1:], *self._variable("QUEUE_CONNECTION")]
        return shown[0].value if shown else None

    def _variable(self, name: str | None) -> list[Setting]:
        return [setting for setting in self._config.settings("env") if setting.scope == name][-1:]

    def _routes(self) -> list[Route]:
        routes = [self._route(command) for command in self.commands if command.kind != "horizon"]
        horizon_rows = self._config.settings("horizon_queues")
        for row in horizon_rows:
            connection, _, queues = row.value.partition(":")
            routes.append(Route(connection, _names(queues), row.line))
        if not horizon_rows and not any(str(command.kind).startswith("horizon:") for command in self.commands):
            routes += [Route("redis", None, command.line) for command in self.commands if command.kind == "horizon"]
        return routes

    def _route(self, command: Command) -> Route:
        connection = command.connection or (self.default_connection if command.whole else None)
        named = dict(command.options).get("queue")
        if named is None and command.whole:
            named = self._default_queue(connection)
        sleep = _CRON_INTERVAL if has_flag(command, "stop-when-empty") else option(command, "sleep") or DEFAULT_SLEEP
        return Route(connection, _names(named or ""), command.line, sleep, command.program, option(command, "timeout"))

    def _default_queue(self, connection: str | None) -> str | None:
        if (known := self._connections.get(connection or "")) and known.default_queue:
            return known.default_queue
        variables = self._variable(_QUEUE_VARIABLES.get(self.driver(connection) or ""))
        if variables:
            return variables[0].value
        # One AWS account has one set of queue names, so SQS_QUEUE is seldom left at "default".
        return None if self.driver(connection) == "sqs" and "default" not in self._counted else "default"

    def driver(self, connection: str | None) -> str | None:
        """The driver that the application reports, or else the one that the connection's name holds."""
        if known := self._connections.get(connection or ""):
            return known.driver
        words = re.split(r"[\W_]", connection or "")
        return next((driver for driver in _DRIVERS if driver in words), None)

    @property
    def are_quiet(self) -> bool:
        return any(has_flag(command, flag) for command in self.commands for flag in ("quiet", "q", "silent"))

    def connection_on(self, driver: str | None) -> str | None:
        """The connection that a look at a store stands for: the only one with that driver, or else the stock one."""
        names = [name for name in self._counted_on if driver and self.driver(name) == driver]
        return names[0] if len(names) == 1 else driver

    def may_share_jobs(self, one: str | None, other: str | None) -> bool:
        """Two connections often use one table or Redis, and differ only in `retry_after`."""
        drivers = {self.driver(one), self.driver(other)}
        return len(drivers) == 1 or None in drivers

    def to(self, connection: str | None, queue: str | None) -> list[Route]:
        """The routes that may lead to a queue."""
        names = set(_names(queue or "") or ())
        return [
            route
            for route in self.all
            if self.may_share_jobs(route.connection, connection)
            and (route.queues is None or not names or names & set(route.queues))
        ]

    def serve(self, connection: str | None, queue: str | None) -> bool | None:
        """Whether a worker listens on a queue. None where a command, or the part of it that matters, is not shown."""
        routes = self.to(connection, queue)
        if any(route.queues for route in routes) and queue:
            return True
        return False if self._are_all_known and not routes else None


def _is_not_loaded(history: History, command: Command) -> bool:
    """Whether `ps` shows every worker, and none with this configured command, as when nobody ran `update`."""
    listed = history.listing.workers
    if not listed or not command.program or command.kind != "queue:work" or history.listing.lists(command):
        return False
    running = sum(process.workers for process in history.queue_processes if process.state is State.RUNNING)
    is_managed = any(not program.only_lists for program in history.queue_programs)
    return is_managed and len(listed) >= running > 0 and all(row.command and row.command.whole for row in listed)


def _names(listed: str) -> tuple[str, ...] | None:
    """The queues of `--queue=high,default`. None if a shell or the process manager fills them in."""
    if not listed or re.search(r"[$%`]|\{\{", listed):
        return None
    return tuple(plain_name(name) for name in listed.split(",") if name)
