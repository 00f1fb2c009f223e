"""Where a command was run, and what it was pointed at."""

from bot.classifier.events.event import Event, event_class
from bot.lazy_regex import regex

_CONTAINER = regex(r"localhost|[0-9a-f]{12}|.+-[0-9a-f]{8,10}-\w{5}")
LOCAL = "localhost"
STORE, DATABASE = "store", "database"
"""The kinds of target that a client of the queues' store has: its address, and the database there."""


@event_class
class Place(Event):
    """It holds for the output under its line. A part is empty if it is not shown."""

    host: str = ""
    """The machine's own name."""
    alias: str = ""
    """What a person calls the machine, as after `ssh`."""
    folder: str = ""
    """The application's folder, where the command depends on it."""
    targets: tuple[tuple[str, str], ...] = ()
    """Pairs of a kind and a name, such as a namespace, a container or a database."""
    is_remote: bool = False
    """The tool shows the same from any machine."""

    is_shared = True

    def __bool__(self) -> bool:
        """An empty place only ends the one above it."""
        return bool(self.host or self.alias or self.folder or self.targets)

    @property
    def is_of_a_store(self) -> bool:
        return any(kind in (STORE, DATABASE) for kind, _ in self.targets)

    @property
    def machine(self) -> str:
        return self.alias or self.host

    @property
    def parts(self) -> dict[str, str]:
        named = {"host": self.host, "alias": self.alias, "folder": self.folder, **dict(self.targets)}
        return {kind: name for kind, name in named.items() if name}

    def completed_by(self, other: "Place") -> "Place":
        targets = tuple(sorted((dict(other.targets) | dict(self.targets)).items()))
        names = self.host or other.host, self.alias or other.alias, self.folder or other.folder
        return Place(self.line, *names, targets)

    def differs_from(self, other: "Place") -> bool:
        """Whether they are surely two places."""
        mine, theirs = dict(self.targets), dict(other.targets)
        if any(mine[kind] != theirs[kind] for kind in mine.keys() & theirs.keys()):
            return True
        is_one_store = mine.get(STORE, LOCAL) != LOCAL and STORE in theirs
        names = (self.alias, other.alias) if self.alias and other.alias else (self.host, other.host)
        return not is_one_store and _are_two(*names)

    def differs_in_folder_from(self, other: "Place") -> bool:
        """A prompt may show only the end of a path."""
        ends = ([part for part in one.folder.split("/")[::-1] if part not in ("", "~")] for one in (self, other))
        return any(mine != theirs for mine, theirs in zip(*ends, strict=False))

    def may_differ_from(self, other: "Place") -> bool:
        """An alias may be another name for a host, and two folders may be one application."""
        is_comparable = (self.alias and other.alias) or (self.host and other.host)
        is_other_name = not is_comparable and _are_two(self.machine, other.machine)
        return self.differs_from(other) or is_other_name or self.differs_in_folder_from(other)

    def where_beside(self, other: "Place") -> str:
        return self.where_among([other])

    def where_among(self, others: list["Place"]) -> str:
        """The parts that tell it from the others, as in "on web1" or "in namespace staging"."""
        differing = {kind for one in others for kind, name in one.parts.items() if self.parts.get(kind, name) != name}
        parts = [f"in {kind} {name}" for kind, name in self.targets if kind in differing]
        if any(_are_two(self.machine, other.machine) for other in others):
            parts.insert(0, f"on {self.machine}")
        if any(self.differs_in_folder_from(one) and not _are_two(self.machine, one.machine) for one in others):
            parts.append(f"in {self.folder}")
        return " ".join(parts) or f"on {self.machine or 'one server'}"


@event_class
class Heading(Event):
    """Names what the lines under it are from: a log file, a program, a container or a unit."""

    name: str
    """Empty if it only ends the heading above it."""
    is_typed: bool = False
    """A person wrote it, so it may be any word."""

    is_evidence = False


def lasting_name(host: str) -> str:
    """Empty for the host name of a container or pod, which changes when that is replaced."""
    return "" if _CONTAINER.fullmatch(host) else host


def _are_two(name: str, other: str) -> bool:
    """web1 and web1.example.com are one machine."""
    shorter, longer = sorted((f"{name}.", f"{other}."), key=len)
    return bool(name and other) and not longer.startswith(shorter)
