"""What one run of `check` or `probe` was given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import click

from bot.cli.inputs import read_paths
from bot.filing.assessment import Assessment
from bot.filing.evidence import Piece
from bot.filing.own_words import own_words
from bot.filing.statement import Statement
from bot.filing.triage import triage
from bot.filing.typed_lines import read_file_lines, read_message
from bot.intake import Source, Unreadable, clean_text
from bot.settings.config import Config


class Run(NamedTuple):
    sources: Sequence[Source]
    unreadable: Sequence[Unreadable]
    message: str
    said: Statement

    @property
    def pieces(self) -> list[Piece]:
        """The message comes last, since it may answer what the files made the bot ask."""
        return [
            *(Piece(source.name, source.text) for source in self.sources),
            *(Piece(file.name, None) for file in self.unreadable),
            *([Piece("message", self.message)] if self.message.strip() else []),
        ]

    def assess(self, config: Config) -> Assessment:
        statements = [*(read_file_lines(source.text) for source in self.sources), self.said]
        return replace(triage(self.pieces, statements, config), words=own_words(self.message))


def read_run(paths: Sequence[str | Source | Unreadable], given: Statement, message: str = "") -> Run:
    """A look's evidence comes in place of paths, already read."""
    sources, unreadable = read_paths([one for one in paths if isinstance(one, str)])
    sources += [one for one in paths if isinstance(one, Source)]
    unreadable += [one for one in paths if isinstance(one, Unreadable)]
    for file in unreadable:
        click.echo(f"Cannot read {file.name}: {file.reason}", err=True)
    typed, rest = read_message(clean_text(message))
    return Run(sources, unreadable, rest, typed.followed_by(replace(given, rejected=typed.rejected)))
