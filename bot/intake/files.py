"""One file in; its text out, or the reason why there is none."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, cast

from bot.intake import limits
from bot.intake.archives import Member, blocks_of, naming_damage, tar_members, zip_members
from bot.intake.errors import UnreadableInput
from bot.intake.redaction import redact_pieces
from bot.intake.signatures import HEAD_SIZE, is_archive, is_gzip, is_image, is_tar, is_zip, refusal_for
from bot.intake.text import clean_text, decode, plain_pieces

Skim = Callable[[Iterable[str]], Iterable[str]]
Keep = Callable[[Iterable[str]], str]


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    is_screenshot: bool
    size: int
    """The bytes read, after unpacking: what it takes of a case's room. For a screenshot, those of its transcript."""


@dataclass(frozen=True)
class Unreadable:
    name: str
    reason: str


def read_file(
    name: str,
    file: IO[bytes],
    *,
    read_screenshot: Callable[[bytes], str],
    room: int = limits.MAX_CASE_TEXT,
    skim: Skim = iter,
    keep: Keep = "".join,
) -> list[Source | Unreadable]:
    """One entry for the file, or one for each member of an archive. Bad input never raises.

    `file` must be seekable. `room` is how many bytes of text the case may still take. A log's text is what `keep`
    makes of its redacted pieces. Each piece is about a megabyte, and ends at a line end unless the line is longer.
    `skim` gets the pieces before they are redacted, and may drop what `keep` has no use for.
    Whatever `read_screenshot` raises, other than UnreadableInput, passes through.
    """
    try:
        return _Reading(read_screenshot, skim, keep, room).upload(name, file)
    except UnreadableInput as error:
        return [Unreadable(_display_name(name), str(error))]


@dataclass
class _Reading:
    """What is left to spend on one file and its members.

    Each stream is measured before it is read, so that one that is too large or damaged is refused at once.
    """

    read_screenshot: Callable[[bytes], str]
    skim: Skim
    keep: Keep
    room: int
    images: int = 0
    unpacked: int = 0

    def upload(self, name: str, file: IO[bytes]) -> list[Source | Unreadable]:
        size = file.seek(0, io.SEEK_END)
        self._check_size(_head(file), size)
        if size > limits.MAX_FILE_BYTES:
            raise UnreadableInput(limits.TOO_LARGE)
        if is_gzip(_head(file)):
            file = _gunzip(file)
            size = self._measure(file)
        if is_zip(head := _head(file)):
            members = zip_members(file)
        elif is_tar(head):
            members = tar_members(file)
        else:
            return [self._source(name, file, size)]
        return [self._member(f"{name}/{member.path}", member) for member in members]

    def _member(self, name: str, member: Member) -> Source | Unreadable:
        try:
            file = member.open()
            size = self._measure(file) if member.size is None else member.size
            self._check_size(_head(file), size)
            if is_gzip(_head(file)):
                # Held in memory, since going back in a member means unpacking the archive again from its start.
                with naming_damage():
                    file = _gunzip(io.BytesIO(file.read()))
                size = self._measure(file)
            return self._source(name, file, size)
        except UnreadableInput as error:
            return Unreadable(_display_name(name), str(error))

    def _source(self, name: str, file: IO[bytes], size: int) -> Source:
        head = _head(file)
        if is_archive(head):
            raise UnreadableInput("This is an archive inside an archive. Unpack it, and send the logs.")
        if is_image(head):
            text = self._transcript(b"".join(blocks_of(file)))
            size = len(text.encode())
            self._check_room(size)
        else:
            pieces = _refusing_blank(plain_pieces(decode(blocks_of(file))))
            text = self.keep(redact_pieces(self.skim(pieces)))
        self.room -= size
        return Source(_display_name(name), text, is_image(head), size)

    def _transcript(self, image: bytes) -> str:
        self.images += 1
        if self.images > limits.MAX_ARCHIVE_IMAGES:
            raise UnreadableInput(limits.TOO_MANY_IMAGES)
        return clean_text(self.read_screenshot(image))

    def _measure(self, file: IO[bytes]) -> int:
        head, size = _head(file), 0
        for block in blocks_of(file):
            size += len(block)
            self.unpacked += len(block)
            if self.unpacked > limits.MAX_UNPACKED:
                raise UnreadableInput(limits.UNPACKS_TOO_FAR)
            self._check_size(head, size)
        return size

    def _check_size(self, head: bytes, size: int) -> None:
        if is_image(head):
            if size > limits.MAX_IMAGE_BYTES:
                raise UnreadableInput(limits.IMAGE_TOO_LARGE)
        elif is_tar(head):
            if size > limits.MAX_UNPACKED:
                raise UnreadableInput(limits.UNPACKS_TOO_FAR)
        elif is_archive(head):
            if size > limits.MAX_FILE_BYTES:
                raise UnreadableInput(limits.TOO_LARGE)
        elif reason := refusal_for(head):
            raise UnreadableInput(reason)
        else:
            self._check_room(size)

    def _check_room(self, size: int) -> None:
        if size > self.room:
            raise UnreadableInput(limits.no_room(self.room))


def _head(file: IO[bytes]) -> bytes:
    """The first bytes. The file is left at its start."""
    with naming_damage():
        file.seek(0)
        head = file.read(HEAD_SIZE)
        file.seek(0)
    return head


def _gunzip(file: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))


def _refusing_blank(pieces: Iterable[str]) -> Iterator[str]:
    is_blank = True
    for piece in pieces:
        is_blank = is_blank and not piece.strip()
        yield piece
    if is_blank:
        raise UnreadableInput(
            "This file is empty, or only has rows with no message. Check that it is the right log, and send it again."
        )


def _display_name(name: str) -> str:
    name = clean_text(" ".join(name.split())).strip() or "file"
    half = (limits.MAX_NAME_LENGTH - len("...")) // 2
    return name if len(name) <= limits.MAX_NAME_LENGTH else f"{name[:half]}...{name[-half:]}"
