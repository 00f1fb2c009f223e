"""One line of evidence, and the source that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bot.classifier.answer import Citation
from bot.classifier.text.stamps import NO_TIME

_LONGEST_CITATION = 400


class Owner(NamedTuple):
    """Whose line it is. An empty part may be any."""

    host: str = ""
    """As in "on web1". It is set only where the evidence is from several hosts."""
    program: str = ""
    """Or the name of its log or container, where no program is known by that."""
    replica: str = ""
    """Which of the program's containers, pods or numbered logs, as in "shop-queue-2"."""

    def may_be(self, other: "Owner") -> bool:
        return all(mine == theirs or not mine or not theirs for mine, theirs in zip(self, other, strict=True))

    def completed_by(self, other: "Owner") -> "Owner":
        return Owner(self.host or other.host, self.program or other.program, self.replica or other.replica)


ANYONE = Owner()


@dataclass(eq=False)
class Source:
    name: str
    arrival: int
    notes: dict[str, str] = field(default_factory=dict)
    """What a heading says about the lines under it, such as the open `[program:x]` section."""
    repeats_left_out: int = 0
    """Old repeats in a huge log, which were counted and not examined."""
    totals: dict[int, int] = field(default_factory=dict)
    """By the number of the latest line of each such kind, how many the log had."""
    cited_as: dict[int, int] = field(default_factory=dict)
    """By the number of a line that was moved, its number in the person's file."""
    looked_at: "list[Line]" = field(default_factory=list)
    """What the formats have consulted for the line being read. A condensed log must keep these lines."""


@dataclass(slots=True, eq=False, repr=False)
class Line:
    source: Source
    number: int
    text: str
    message: str = ""
    """The text without its prefixes and stamps."""
    at: float | None = None
    app_clock: bool = False
    """Laravel wrote the stamp, so it may be in another zone than the process manager's."""
    outer_at: float | None = None
    """The stamp that a log collector put in front of the line's own."""
    utc_offset: int | None = None
    """Of the clock that `at` is on, if the line prints one."""
    near: float = NO_TIME
    """For a line without a stamp, the last stamp above it."""
    origin: str = ""
    """The container, dyno or syslog tag in the prefix."""
    pid: int | None = None
    host: str = ""
    """The machine that a syslog prefix names."""
    names_machine: bool = False
    """That prefix, or the prompt above it, names a machine."""
    owner: Owner = ANYONE
    heading: int = 0
    """The number of the command, or of the name of a log, that the line stands under."""
    run_start: int = 0
    """The number of the line that starts the collector's run which printed it."""
    printed_at: float | None = None
    """The server's clock in that run."""
    is_outdated: bool = False
    """A later run in the same place has replaced that one."""
    read_by: str = ""
    """The pattern that read it, such as `supervisor.exited`."""
    trace: str = ""
    """The stack frames under the line."""
    last_number: int = 0
    """The number of the last line of those frames."""
    commented: bool = False
    taken: bool = False
    """A format has read it as part of the line above."""
    rejoined: tuple[str, ...] = ()
    """How the message reads if the lines under it are its wrapped rest."""
    continues: "Line | None" = None
    passage: "list[Line]" = field(default_factory=list)
    index: int = 0

    def __repr__(self) -> str:
        return f"Line({self.number}, {self.text!r})"

    @property
    def when(self) -> float:
        return self.near if self.at is None else self.at

    @property
    def notes(self) -> dict[str, str]:
        self.source.looked_at.append(self)
        return self.source.notes

    @property
    def one_of(self) -> int:
        """In a huge log whose older repeats are left out, how many lines of this kind it had. Otherwise 0."""
        return self.source.totals.get(self.number, 0)

    @property
    def arrival(self) -> tuple[int, int]:
        return self.source.arrival, self.number

    @property
    def output(self) -> tuple[Source, int]:
        """What the lines that one command printed have in common."""
        return self.source, self.heading

    @property
    def run(self) -> tuple[Source, int]:
        """What the lines of one run of the collector have in common."""
        return self.source, self.run_start

    def following(self, limit: int) -> Iterator["Line"]:
        """The next lines that are not blank. Only a format may ask, while the line is being read."""
        for index in range(self.index + 1, min(self.index + 1 + limit, len(self.passage))):
            self.source.looked_at.append(self.passage[index])
            yield self.passage[index]

    def preceding(self, limit: int) -> Iterator["Line"]:
        for index in range(self.index - 1, max(self.index - 1 - limit, -1), -1):
            self.source.looked_at.append(self.passage[index])
            yield self.passage[index]

    def stamped(self, at: float | None, *, app_clock: bool = False) -> "Line":
        """The same line, with a time that stands inside its message or on a line beside it."""
        return self if at is None else replace(self, at=at, app_clock=app_clock)

    def cite(self) -> Citation:
        number = self.source.cited_as.get(self.number, self.number)
        return Citation(self.source.name, number, shorten(self.text.strip(), _LONGEST_CITATION))


def told_at(where: str, sentence: str) -> str:
    """From "on web1" and "The disk is full.", "On web1: The disk is full." """
    return f"{where[0].upper()}{where[1:]}: {sentence}" if where else sentence


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
