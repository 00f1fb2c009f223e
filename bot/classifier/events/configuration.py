"""What configuration, code and command lines say."""

import re

from bot.classifier.events.event import Event, event_class


@event_class
class Command(Event):
    program: str | None
    text: str
    kind: str | None = None
    """`queue:work`, `queue:listen`, `horizon`, `horizon:work` or `horizon:supervisor`; None for anything else."""
    connection: str | None = None
    options: tuple[tuple[str, str], ...] = ()
    whole: bool = True
    """The command is shown to its end, so an option that is absent has its default."""
    is_scheduled: bool = False

    @property
    def ends_soon(self) -> bool:
        """It ends by itself and a scheduler starts the next, so at most moments no worker runs."""
        return self.is_scheduled or any(name in ("once", "stop-when-empty") for name, _ in self.options)

    @property
    def arguments(self) -> tuple[object, ...]:
        """What tells one worker's command from another's, whatever the path and the shell around it."""
        return self.kind, self.connection, self.options

    @property
    def is_looped(self) -> bool:
        """A shell starts the worker again and again, and so lives on whatever becomes of it."""
        return bool(self.kind and re.search(r"\bwhile .*; ?do |\buntil ", self.text.partition(self.kind)[0]))

    @property
    def hides_exit_code(self) -> bool:
        """A shell runs something after the worker, or pipes it into something, and exits with the status of that."""
        rest = self.text.rpartition(self.kind)[2] if self.kind else ""
        return "sh -" in self.text and "pipefail" not in self.text and bool(re.search(r"[|;] *\w", rest))


@event_class
class Setting(Event):
    name: str
    value: str
    scope: str | None = None
    """The program, job class or connection that it is set for."""
    variable: str | None = None
    """The X of `env('X', value)`."""
