"""What the collector says about its own run."""

from bot.classifier.events.event import Event, event_class


@event_class
class CollectorStarted(Event):
    pass


@event_class
class CollectorEnded(Event):
    steps: int
    """How many steps the script printed."""


@event_class
class CollectorStep(Event):
    name: str


@event_class
class CollectorStepFailed(Event):
    step: str
    reason: str
