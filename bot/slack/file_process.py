"""Reads a large file in a child process, so that its time and memory are not the listeners'.

The two sides exchange pickles over the child's standard input and output. The child sends each image of an archive
back, to be read by the bot's one OCR process.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from bot.classifier import condense
from bot.classifier.skimming import skim
from bot.intake import Source, Unreadable, UnreadableInput, read_file
from bot.retry import RetryLater
from bot.slack.api import SlackApi

_LONGEST_READING_CPU_SECONDS = 600


class ProcessDied(Exception):
    pass


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    size: int
    kind: str
    """Slack's guess: the MIME type and the file type."""
    room: int

    @property
    def is_html(self) -> bool:
        return "html" in self.kind

    @property
    def is_image(self) -> bool:
        return self.kind.startswith("image/")

    @property
    def is_text(self) -> bool:
        return self.kind.startswith("text/")


def read_download(
    download: Download, content: IO[bytes], read_screenshot: Callable[[bytes], str]
) -> list[Source | Unreadable]:
    return read_file(
        download.name, content, read_screenshot=read_screenshot, room=download.room, keep=condense, skim=skim
    )


def read_in_child(
    slack: SlackApi, download: Download, read_screenshot: Callable[[bytes], str]
) -> list[Source | Unreadable]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import child_main; child_main()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdin
        assert child.stdout
        try:
            _send(child.stdin, (slack.token, slack.api_url, download))
            while isinstance(message := pickle.load(child.stdout), bytes):
                _send(child.stdin, _outcome(lambda: read_screenshot(message)))
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise ProcessDied from error
        finally:
            child.kill()
            with suppress(OSError):
                child.stdin.close()
    parts: list[Source | Unreadable] = _unwrapped(message)
    return parts


def child_main() -> None:
    _give_way()
    token, api_url, download = pickle.load(sys.stdin.buffer)

    def read_screenshot(image: bytes) -> str:
        _send(sys.stdout.buffer, bytes(image))
        return str(_unwrapped(pickle.load(sys.stdin.buffer)))

    def read() -> list[Source | Unreadable]:
        content = SlackApi(token, api_url).open_file(download.url, is_html=download.is_html)
        return read_download(download, content, read_screenshot)

    _send(sys.stdout.buffer, _outcome(read))


def _give_way() -> None:
    """The child is the first to lose the processor, and the first that the kernel kills for memory."""
    import resource

    os.nice(10)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_CPU, (_LONGEST_READING_CPU_SECONDS, _LONGEST_READING_CPU_SECONDS))
        Path("/proc/self/oom_score_adj").write_text("1000")


def _outcome(work: Callable[[], object]) -> object:
    try:
        return work()
    except UnreadableInput as error:
        return UnreadableInput(str(error))
    except RetryLater as later:
        return RetryLater(later.seconds, at_least=later.at_least)


def _unwrapped(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()
