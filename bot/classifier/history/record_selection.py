"""Chooses which records of a huge log to keep: the latest of each kind, within a fixed size."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter, itemgetter

from bot.classifier.events.application import Row
from bot.classifier.text.condensed import Excerpt, Marker

MOST_OF_A_KIND = 200
MOST_CHARACTERS = 200_000
_MARKER_SIZE = 28


@dataclass(slots=True, eq=False)
class Record:
    """Lines that are kept or left out together, such as an entry with its trace, or a job's start and end."""

    family: object
    """Families share the space equally, so that a flood of job errors leaves room for one timeout."""
    kind: object
    """Within a family, the latest of every kind is kept before the second latest of any."""
    order: tuple[float, int]
    """Its time and line number."""
    excerpts: list[Excerpt]
    count: int = 0
    """How many exits, errors or failed jobs it stands for, with the older ones of its kind that were left out."""
    start: Row | None = None
    """For a job's run, its first row."""
    row_above: Marker | None = None
    """For a line without a stamp, the job row that dates it."""
    writer: object = None
    """For a job's run, what stands for its container or file."""
    size: int = 0

    def __post_init__(self) -> None:
        self.size = sum(len(excerpt.text) + _MARKER_SIZE for excerpt in self.excerpts)


def keep_latest(records: Iterable[Record]) -> list[Record]:
    families: dict[object, dict[object, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in sorted(records, key=attrgetter("order"), reverse=True):
        families[record.family][record.kind].append(record)
    kept, room = set(), MOST_CHARACTERS
    for _, record in sorted((pair for kinds in families.values() for pair in _in_line(kinds)), key=itemgetter(0)):
        if record.size <= room:
            kept.add(record)
            room -= record.size
    return [record for kinds in families.values() for alike in kinds.values() for record in _counting(alike, kept)]


def _in_line(kinds: dict[object, list[Record]]) -> Iterable[tuple[int, Record]]:
    """Puts one family's records in line: the latest of each kind, then the second latest of each, and so on.

    Each comes with the characters taken up to and including it. Records of 30 and 50 characters get 30 and 80.
    """
    ranked = [pair for alike in kinds.values() for pair in enumerate(alike[:MOST_OF_A_KIND])]
    taken = 0
    for _, record in sorted(ranked, key=itemgetter(0)):
        taken += record.size
        yield taken, record


def _counting(alike: list[Record], kept: set[Record]) -> list[Record]:
    """Those of one kind that stay, latest first. The oldest takes over the count of the others."""
    staying = [record for record in alike[:MOST_OF_A_KIND] if record in kept]
    if staying:
        staying[-1].count += sum(record.count for record in alike) - sum(record.count for record in staying)
    return staying
