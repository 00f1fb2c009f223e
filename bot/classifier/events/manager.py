"""What the rules may know of a process manager. Each one describes itself in a module of `managers/`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Target(NamedTuple):
    """The process that a command is about. Its names hold nothing that a shell would run."""

    name: str
    program: str
    group: str = ""
    is_listed: bool = False
    """A status shows it, so its names are spelled as the manager's own tool spells them."""
    is_out: bool = False
    is_paused: bool = False
    user: str | None = None
    """Whom the workers run as, where that is shown and is not root."""
    out: tuple[str, ...] = ()
    """The names of all the program's processes that are out."""
    pids: tuple[int, ...] = ()
    """Their pids."""


class Commands(NamedTuple):
    """What a person can run for one process. All but `start` only read, and none prints the environment."""

    status: str | None = None
    exits: str | None = None
    output: str | None = None
    definition: str | None = None
    """Prints the command line that the process is started with."""
    shell: str | None = None
    """Runs a script from standard input inside the container."""
    start: str | None = None
    earlier_runs: str | None = None
    """Only where `status` quotes the log of the present run, so that a loop looks like a healthy start."""


@dataclass(frozen=True, eq=False)
class Manager:
    name: str
    commands: Callable[[Target | None], Commands]
    """Gets None where the evidence names no process."""

    daemon: str | None = None
    """How its own process reads in `ps`. A worker that has lost this parent is an orphan."""
    services: str | None = None
    """A pattern for the names of the system services that run the manager itself."""
    start_itself: str | None = None
    count_setting: str | None = None
    """The setting that says how many processes a program has. They are numbered without gaps, and all listed."""
    runs_as: str | None = None
    """The artisan command, if it runs inside another manager's program, as Horizon does.

    Its workers are then `COMMAND:work`. It logs none of their exits, and its status covers every server.
    """

    runs_containers: bool = False
    """Each worker has a container: the host's `ps` may not list it, and its name stands before its output."""
    runs_managers: bool = False
    """One of its processes may be another process manager."""
    only_lists: bool = False
    """It lists workers that another manager may own, as `ps` and Horizon do. They are not counted twice."""
    logs_own_signals: bool = False
    """It says when it stops a process, so any other SIGTERM came from outside."""
    waits_before_running: bool = False
    """It calls a process running only after that has lasted a moment."""

    how_to_wait_longer: str = "set the process manager's stop deadline above {seconds}"
    """Advice for tickets, as are the next two. Backticks mark code."""
    how_to_always_restart: str = "make the process manager restart a worker after every exit, also a clean one"
    how_to_start_at_boot: str = "make the process manager start the workers at boot"

    def is_daemon(self, command_line: str) -> bool:
        """Whether the command line is the manager's own: its words come first, after any interpreter and path."""
        start = r"(?:\S*(?:python|sh)[\d.]* (?:-\w+ )*)?(?:\S*/)?"
        return bool(self.daemon and re.match(rf"{start}{re.escape(self.daemon)}\b", command_line))

    def is_service(self, name: str) -> bool:
        return bool(self.services and re.fullmatch(self.services, name))
