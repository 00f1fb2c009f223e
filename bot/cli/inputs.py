"""Files, folders and standard input as sources: redacted, and condensed as they are in Slack."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from bot.classifier import condense
from bot.classifier.skimming import skim
from bot.intake import (
    MAX_CASE_TEXT,
    MAX_FILE_BYTES,
    ScreenshotReader,
    Source,
    Unreadable,
    UnreadableInput,
    files_in,
    read_file,
)


def read_paths(paths: Sequence[str]) -> tuple[list[Source], list[Unreadable]]:
    sources: list[Source] = []
    unreadable: list[Unreadable] = []
    with ScreenshotReader() as reader:
        for name, path in _named_files(paths, unreadable):
            room = MAX_CASE_TEXT - sum(source.size for source in sources)
            parts = _read(name, path, reader, room)
            sources += [part for part in parts if isinstance(part, Source)]
            unreadable += [part for part in parts if isinstance(part, Unreadable)]
    return sources, unreadable


def _named_files(paths: Sequence[str], unreadable: list[Unreadable]) -> Iterator[tuple[str, str]]:
    for path in paths:
        if path == "-":
            yield "stdin", path
        elif not os.path.isdir(path):
            yield Path(path).name, path
        else:
            try:
                for inside in files_in(Path(path)):
                    yield f"{Path(path).resolve().name}/{inside}", str(Path(path, inside).absolute())
            except UnreadableInput as error:
                unreadable.append(Unreadable(path, str(error)))


def _read(name: str, path: str, reader: ScreenshotReader, room: int) -> list[Source | Unreadable]:
    try:
        file = _open(path)
    except OSError as error:
        return [Unreadable(path, f"{error.strerror}.")]
    with file:
        return read_file(
            name, file, read_screenshot=partial(_read_screenshot, reader, name), room=room, keep=condense, skim=skim
        )


def _open(path: str) -> IO[bytes]:
    """A pipe can be read only once, so it is held in memory."""
    if path == "-":
        return io.BytesIO(sys.stdin.buffer.read(MAX_FILE_BYTES + 1))
    if os.path.isfile(path):
        return open(path, "rb")
    with open(path, "rb") as pipe:
        return io.BytesIO(pipe.read(MAX_FILE_BYTES + 1))


def _read_screenshot(reader: ScreenshotReader, name: str, image: bytes) -> str:
    if not sys.stderr.isatty():
        return reader.read(image)
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(f"Reading {name}…")):
        return reader.read(image)
