"""How a person answered an ask, apart from what the output itself shows."""

from bot.classifier.events.event import Event, event_class
from bot.classifier.events.manager import Manager


@event_class
class CommandRun(Event):
    """A manager's tool at a prompt. Whatever it printed, there is no use in asking for it again."""

    command: str
    manager: Manager | None = None


@event_class
class NoOutput(Event):
    """A command printed nothing or only an error, or the person says so."""

    server_is_unreachable: bool = False


@event_class
class NeedsRoot(Event):
    """The collector left something out that its user may not see."""
