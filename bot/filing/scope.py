"""The app and the environment that a case belongs to."""

from dataclasses import dataclass

from bot.classifier.answer import Answer
from bot.filing.statement import Statement
from bot.settings.config import Config, Defaults
from bot.values import parse_scope_name


@dataclass(frozen=True)
class Scope:
    """None means not known."""

    app: str | None = None
    environment: str | None = None

    @property
    def is_whole(self) -> bool:
        return bool(self.app and self.environment)

    def differs_from(self, other: "Scope") -> bool:
        return differ(self.app, other.app) or differ(self.environment, other.environment)

    def filled_from(self, other: "Scope") -> "Scope":
        return Scope(self.app or other.app, self.environment or other.environment)


def differ(one: str | None, other: str | None) -> bool:
    """Only what is known on both sides can differ."""
    return bool(one and other and one != other)


def defaults_of(config: Config, channel: str | None, said: Statement, answer: Answer | None = None) -> Defaults:
    """The settings for a case. Its scope comes from people, then from the evidence, then from the settings."""
    app, environment = said.app, said.environment or said.spoken_environment
    if not answer:
        return config.defaults_for(channel, said.program, app, environment)
    program = answer.program or said.program
    return config.defaults_for(channel, program, app or answer.app, environment or answer.environment)


def scope_of(said: Statement, answer: Answer, defaults: Defaults) -> Scope:
    return Scope(
        app=parse_scope_name(said.app or answer.app or defaults.app),
        environment=parse_scope_name(
            said.environment or said.spoken_environment or answer.environment or defaults.environment
        ),
    )
