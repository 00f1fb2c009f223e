"""Services and containers that wrap another process manager. A wrapper can run while its workers do not."""

from collections.abc import Iterator
from dataclasses import replace

from bot.classifier.events.configuration import Command
from bot.classifier.events.event import Event
from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import Exited, ListedProcess, ManagerUnreachable, State, Status
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.managers import MANAGERS


def without_wrappers(events: list[Event]) -> list[Event]:
    """Drops a wrapper's status from the pool. If the wrapper is out, the manager in it is taken to be unreachable."""
    commands = {event.line: event for event in events if isinstance(event, Command)}
    return [
        told
        for event in events
        for told in (_told_by(event, commands.get(event.line)) if isinstance(event, _OF_A_STATUS) else (event,))
    ]


_OF_A_STATUS = (Status, Exited, Command, ListedProcess)


def manager_of_service(name: str | None) -> Manager | None:
    return next((manager for manager in MANAGERS if name and manager.is_service(name)), None)


def _told_by(event: Status | Exited | Command | ListedProcess, command: Command | None) -> Iterator[Event]:
    if isinstance(event, ListedProcess):
        yield replace(event, service=None) if manager_of_service(event.service) else event
    elif isinstance(event, Command):
        if event.kind or not manager_of_service(event.program):
            yield event
    elif (
        not event.process or not event.process.manager.runs_managers or (isinstance(event, Exited) and not event.recap)
    ):
        yield event
    elif not event.process.manager.runs_containers and (hosted := manager_of_service(event.process.name)):
        is_gone = isinstance(event, Status) and event.state.out and hosted.daemon
        yield ManagerUnreachable(event.line, hosted) if is_gone else Remark(event.line, Sign.UNSETTLING)
    elif isinstance(event, Status) and event.state is State.RUNNING and command and _starts_a_manager(command):
        yield Remark(event.line, Sign.UNSETTLING)
    else:
        yield event


def _starts_a_manager(command: Command) -> bool:
    return any(manager.daemon and manager.daemon in command.text for manager in MANAGERS)
