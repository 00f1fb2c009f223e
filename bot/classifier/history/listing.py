"""What the latest process list shows: workers, their parents, and what is missing from it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from bot.classifier.events.configuration import Command
from bot.classifier.events.event import Event, by_arrival
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import ListedProcess, ProcessName, ProcessSearch, State, Status
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.managers import MANAGERS, PROCESS_LIST

INIT_PID = 1
_BOOT_SECONDS = 2
"""A worker younger than this may be one that dies at every boot."""


def with_listed_workers(events: list[Event]) -> list[Event]:
    """Adds a command and a status for each worker in a process list."""
    return [told for event in events for told in (_told_by(event) if isinstance(event, ListedProcess) else (event,))]


def _told_by(row: ListedProcess) -> Iterator[Event]:
    if row.command and row.service:
        yield replace(row.command, program=row.service)
        return
    yield row
    if row.command and not row.command.kind:
        yield Remark(row.line, Sign.NOT_A_WORKER)
    elif row.command:
        yield row.command
        if row.is_worker:
            is_booting = row.age is not None and row.age < _BOOT_SECONDS
            state = State.PAUSED if row.is_frozen else State.STARTING if is_booting else State.RUNNING
            name = ProcessName(PROCESS_LIST, f"pid {row.pid}", PROCESS_LIST.name, is_named=False)
            yield Status(row.line, name, state, row.pid, listed=True, reason=_FROZEN if row.is_frozen else "")
        else:
            yield Remark(row.line, Sign.WORKER_BOOTED)


_FROZEN = "Workers are frozen (state T in ps), as after SIGSTOP or Ctrl+Z"


class Listing:
    def __init__(self, events: list[Event]) -> None:
        arrived = sorted((one for one in events if isinstance(one, ListedProcess | ProcessSearch)), key=by_arrival)
        self._searches = [one for one in arrived if isinstance(one, ProcessSearch)]
        rows = [one for one in arrived if isinstance(one, ListedProcess)]
        last_source = max((row.line.source.arrival for row in rows if row.is_worker), default=0)
        self._by_pid = {row.pid: row for row in rows if not self._is_outdated(row, last_source)}
        self.workers = [row for row in self._by_pid.values() if row.is_worker]

    @classmethod
    def together(cls, listings: list["Listing"]) -> "Listing":
        """Those of several hosts, none of which outdates another."""
        whole = cls([search for listing in listings for search in listing._searches])
        whole._by_pid = {pid: row for listing in listings for pid, row in listing._by_pid.items()}
        whole.workers = [row for listing in listings for row in listing.workers]
        return whole

    def _is_outdated(self, row: ListedProcess, last_source: int) -> bool:
        if row.is_worker and row.line.source.arrival < last_source:
            return True
        search = self.search_for(row.text)
        if not search:
            return False
        if search.line.source is row.line.source:
            return search.is_command and search.line.number > row.line.number
        return search.line.arrival > row.line.arrival

    def search_for(self, command_line: str) -> ProcessSearch | None:
        """The latest search that would list a process with this command line."""
        return next((search for search in reversed(self._searches) if search.finds(command_line)), None)

    def holds(self, pid: int | None) -> bool:
        return pid in self._by_pid

    def lists(self, command: Command) -> bool:
        return command.arguments in self._arguments

    @cached_property
    def running(self) -> list[ListedProcess]:
        """The workers, and Horizon's own processes, that have got through their start."""
        rows = (row for row in self._by_pid.values() if row.command and row.command.kind)
        return [row for row in rows if (row.age or 0) >= _BOOT_SECONDS and not row.is_frozen]

    @cached_property
    def _arguments(self) -> set[object]:
        return {row.command.arguments for row in self.workers if row.command}

    def daemons(self, manager: Manager) -> list[ListedProcess]:
        return [row for row in self._by_pid.values() if manager.is_daemon(row.text)]

    @cached_property
    def managers(self) -> list[Manager]:
        """The managers whose own process is above a worker."""
        return [manager for manager in MANAGERS if any(self.is_under(row, manager) for row in self.workers)]

    def is_under(self, row: ListedProcess, manager: Manager) -> bool:
        return any(manager.is_daemon(above.text) for above in self.ancestry(row))

    def ancestry(self, row: ListedProcess) -> list[ListedProcess]:
        """The process, its parent, and so on, as far as they are listed."""
        found = {row.pid: row}
        while (parent := self._by_pid.get(row.parent or 0)) and parent.pid not in found:
            found[parent.pid] = row = parent
        return list(found.values())
