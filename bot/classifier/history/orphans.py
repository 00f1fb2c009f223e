"""Workers that still run, though their process manager no longer owns them."""

from bot.classifier.events.manager import Manager
from bot.classifier.events.processes import ListedProcess, ManagerUnreachable, State
from bot.classifier.history.listing import INIT_PID, Listing
from bot.classifier.history.merged import History
from bot.classifier.managers import MANAGERS


def find_orphans(history: History) -> list[ListedProcess]:
    listing, queue_programs = history.listing, history.queue_programs
    unreachable = {error.manager for error in history.events(ManagerUnreachable)}
    managers = {*listing.managers, *unreachable, *(program.manager for program in queue_programs)}
    parents = [manager for manager in managers if manager.daemon]
    # Under the system's own manager, workers have parent 1 by design.
    if not parents or any(one.runs_managers and not one.runs_containers for one in managers):
        return []
    known = {
        pid
        for program in queue_programs
        if not program.only_lists
        for process in program.processes
        for pid in (process.status.pid if process.status else None, *(death.pid for death in process.deaths))
    }
    # Where a subreaper adopts them, orphans have another parent than 1.
    all_gone = all(_is_gone(manager, listing, unreachable) for manager in parents)
    return [row for row in listing.workers if _is_adrift(row, listing, known, all_gone)]


def _is_gone(manager: Manager, listing: Listing, unreachable: set[Manager]) -> bool:
    was_sought = manager.daemon is not None and listing.search_for(manager.daemon) is not None
    return manager in unreachable and was_sought and not listing.daemons(manager)


def _is_adrift(row: ListedProcess, listing: Listing, known: set[int | None], all_gone: bool) -> bool:
    ancestry = listing.ancestry(row)
    is_owned = any(above.pid in known for above in ancestry) or any(listing.is_under(row, one) for one in MANAGERS)
    ends_soon = row.command is not None and row.command.ends_soon
    return not is_owned and not ends_soon and (all_gone or any(above.parent == INIT_PID for above in ancestry))


def mark_orphaned(history: History) -> None:
    """Marks each program whose only workers are orphans. Among several programs, the command tells whose they are."""
    programs, orphans, config = history.managed_programs, history.orphans, history.config
    orphaned = {row.command.arguments for row in orphans if row.command}
    for program in programs if orphans else ():
        if program.only_lists or any(one.status and one.state is State.RUNNING for one in program.processes):
            continue
        own = {command.arguments for command in config.workers(program.name) if command.program}
        program.is_orphaned = len(programs) == 1 or bool(own & orphaned)
