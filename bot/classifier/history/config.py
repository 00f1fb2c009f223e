"""The settings in force, from what was pasted and what was typed. Where the two disagree, the evidence stands."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from bot.classifier.events.application import JobTimedOut
from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.event import Event
from bot.classifier.text.line import Line
from bot.values import NONE, parse_last_exit, parse_owner, parse_seconds

DEFAULT_TIMEOUT = 60
DEFAULT_RETRY_AFTER = 90
LATEST_ALARM = 4
"""A run that ended within this many seconds after a limit is said to have hit that limit."""
_MOST_DIGITS = 9
_DEFAULT_OPTIONS = {"timeout": DEFAULT_TIMEOUT, "sleep": 3, "memory": 128}


class Given(NamedTuple):
    """What a person typed."""

    owner: str | None = None
    job_timeout: int | str | None = None
    worker_timeout: int | str | None = None
    retry_after: int | str | None = None
    last_exit: str | None = None
    program: str | None = None

    def parsed(self) -> "Given":
        return Given(
            parse_owner(self.owner),
            parse_seconds(self.job_timeout),
            parse_seconds(self.worker_timeout),
            parse_seconds(self.retry_after),
            parse_last_exit(self.last_exit),
            (self.program or "").strip() or None,
        )


class Value(NamedTuple):
    value: int | str
    line: Line | None = None
    """None for a typed value."""
    fallback: bool = False

    @property
    def seconds(self) -> int | None:
        """The limit, unless there is none: a timeout of 0 turns the alarm off."""
        return self.value if isinstance(self.value, int) and self.value > 0 else None


def option(command: Command, name: str) -> int | None:
    """A numeric option of a worker, or its default where the whole command is shown without it."""
    if command.kind in (None, "horizon"):
        return None
    text = dict(command.options).get(name)
    if text is None:
        return _DEFAULT_OPTIONS.get(name) if command.whole else None
    return int(text) if text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS else None


def ends_at_limit(ran_for: float, limit: int) -> bool:
    """Whether a run of this length fits the timeout. A printed duration may be a second short."""
    return -1 <= ran_for - limit <= LATEST_ALARM


def has_flag(command: Command, name: str) -> bool:
    return name in dict(command.options)


def oversleeps(command: Command) -> bool:
    """Whether an idle worker's sleep outlasts its alarm."""
    sleep, timeout = option(command, "sleep"), option(command, "timeout")
    return bool(sleep and timeout and sleep >= timeout) and not has_flag(command, "once")


def same_job(one: str | None, other: str | None) -> bool:
    """Code names a class without its namespace, and some lines name none."""
    return not one or not other or one.rpartition("\\")[2] == other.rpartition("\\")[2]


def only(values: Iterable[Value]) -> Value | None:
    """The value, if all agree on it."""
    values = list(values)
    return values[0] if len({value.value for value in values}) == 1 else None


class Config:
    def __init__(self, events: list[Event], given: Given) -> None:
        self.given = given
        self._events = events = [one for one in events if isinstance(one, Command | Setting | JobTimedOut)]
        self.commands = list(dict.fromkeys(event for event in events if isinstance(event, Command)))
        if any(command.kind == "queue:listen" for command in self.commands):
            # queue:listen runs each job in a `--once` child, under its own clock.
            self.commands = [one for one in self.commands if one.program or not has_flag(one, "once")]
        self._by_program: dict[str | None, list[Command]] = defaultdict(list)
        for command in self.commands:
            if command.kind:
                self._by_program[command.program].append(command)
        self._scoped: dict[tuple[str, str | None], list[Setting]] = defaultdict(list)
        self._settings: dict[str, list[Setting]] = defaultdict(list)
        for setting in dict.fromkeys(event for event in events if isinstance(event, Setting)):
            self._settings[setting.name].append(setting)
            self._scoped[setting.name, setting.scope].append(setting)
        self._reported = {event.job: event for event in events if isinstance(event, JobTimedOut) and event.seconds}
        # The rules ask for these at every exit and job.
        self.workers, self.worker_timeouts = cache(self._workers), cache(self._worker_timeouts)
        self.timeouts, self._runs_once = cache(self._timeouts), cache(self._all_have_once)

    def without(self, programs: set[str]) -> "Config":
        """As if those programs' commands were not shown."""
        kept = [one for one in self._events if not (isinstance(one, Command) and one.program in programs)]
        return Config(kept, self.given) if len(kept) < len(self._events) else self

    @property
    def setting_names(self) -> list[str]:
        return list(self._settings)

    def settings(self, name: str, scope: str | None = None) -> list[Setting]:
        """Those for the scope, else those for none. Without a scope, all."""
        if scope is None:
            return self._settings.get(name, [])
        return self._scoped.get((name, scope)) or self._scoped.get((name, None), [])

    def _workers(self, program: str | None = None) -> list[Command]:
        """The worker commands that may be this program's."""
        if not program:
            return [command for command in self.commands if command.kind]
        own, loose = self._by_program.get(program, []), self._by_program.get(None, [])
        if any(command.kind == "horizon" for command in own) or (not own and "horizon" in program.lower()):
            return own + [command for command in loose if command.kind != "queue:work"]
        return own or loose

    def _worker_timeouts(self, program: str | None = None) -> list[Value]:
        commands = self.workers(program)
        values = [
            Value(seconds, command.line) for command in commands if (seconds := option(command, "timeout")) is not None
        ]
        if not values:
            overrides = self.settings("horizon_override")
            overridden = {setting.scope for setting in overrides}
            defaults = [one for one in self.settings("horizon_timeout") if one.scope not in overridden]
            values = self._values([*overrides, *defaults, *self.settings("listen_timeout")])
        return values or _typed(self.given.worker_timeout)

    def job_timeout(self, job: str | None = None) -> Value | None:
        """The job's own timeout. With no job named, that of the one job that is shown."""
        shown = [setting for setting in self.settings("job_timeout") if same_job(setting.scope, job)]
        values = self._values([one for one in shown if one.scope] or shown)
        if not values:
            # The event carries the limit in force, which is the job's own unless it is the worker's.
            reported = [self._reported.get(job) or self._reported.get(None)] if job else list(self._reported.values())
            workers = {value.value for value in self.worker_timeouts()}
            values = [
                Value(event.seconds, event.line)
                for event in reported
                if event and event.seconds and event.seconds not in workers
            ]
        return only(values or _typed(self.given.job_timeout))

    def _timeouts(self, program: str | None, job: str | None) -> list[Value]:
        """The timeout in force. There are several only where the evidence does not show whose job it is."""
        own = self.job_timeout(job)
        return [own] if own and own.value != NONE else self.worker_timeouts(program)

    def limits(self, program: str | None, job: str | None) -> list[int]:
        """The seconds after which the alarm goes off. A worker run with `--once` sets none."""
        return [] if self._runs_once(program) else [one.seconds for one in self.timeouts(program, job) if one.seconds]

    def _all_have_once(self, program: str | None) -> bool:
        return {has_flag(command, "once") for command in self.workers(program)} == {True}

    @cached_property
    def all_timeouts(self) -> list[int]:
        values = [*self.worker_timeouts(), *self._values(self.settings("job_timeout")), *_typed(self.given.job_timeout)]
        return sorted({value.seconds for value in values if value.seconds})

    def job_timeouts(self) -> list[Value]:
        return self._values(self.settings("job_timeout")) or [value for value in [self.job_timeout()] if value]

    def retry_after(self, program: str | None = None) -> Value | None:
        settings = self.settings("retry_after")
        connections = {self._connection(command) for command in self.workers(program)} or {self._connection(None)}
        if None not in connections:
            settings = [one for one in settings if one.scope in connections] or [
                one for one in settings if not one.scope
            ]
        variables = [one for one in self.settings("env") if "RETRY_AFTER" in (one.scope or "")]
        if not settings and None not in connections:
            drivers = {"DB" if name == "database" else str(name).upper() for name in connections} | {"QUEUE", "RETRY"}
            variables = [one for one in variables if (one.scope or "").partition("_")[0] in drivers]
        return only(self._values(settings or variables)) or only(_typed(self.given.retry_after))

    def _connection(self, command: Command | None) -> str | None:
        if command and command.connection:
            return command.connection
        if (command and command.kind == "horizon") or (not command and self.settings("horizon_timeout")):
            return "redis"
        chosen = (
            self._variable("QUEUE_CONNECTION")
            or self._variable("QUEUE_DRIVER")
            or next(iter(self.settings("connection")), None)
        )
        return chosen.value if chosen and chosen.value != "sync" else None

    def _variable(self, name: str | None) -> Setting | None:
        return next(iter(self._scoped.get(("env", name), [])), None) if name else None

    def _values(self, settings: Iterable[Setting]) -> list[Value]:
        values = []
        for setting in settings:
            shown = self._variable(setting.variable) or setting
            if shown.value == NONE or (shown.value.isdecimal() and len(shown.value) <= _MOST_DIGITS):
                value = NONE if shown.value == NONE else int(shown.value)
                values.append(Value(value, shown.line, fallback=bool(shown.variable)))
        return values


def _typed(value: int | str | None) -> list[Value]:
    return [] if value is None else [Value(value)]
