"""The bot's side of OCR: it hands images to a child process, so that no image can take the bot down."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Self

from bot.checkup import Check
from bot.intake.errors import ReaderClosed, UnreadableInput
from bot.intake.limits import MEGABYTE
from bot.intake.screenshots import wire
from bot.intake.text import clean_text

_INSTEAD = "Crop it to the lines that matter, or paste them as text."
_SELF_TEST = "exit status 137"
# With this, the bot fits a 512 MB container. On macOS only the child's all-time peak can be watched.
_MAX_MEMORY = (400 if sys.platform == "linux" else 1024) * MEGABYTE
# What Python needs to start and find its libraries. Tokens and everything else stay behind.
_INHERITED = ("PATH", "HOME", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "USERPROFILE")
_CHILD_SETTINGS = {
    "ORT_DISABLE_TELEMETRY": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Without these, glibc keeps a large image's memory after it is freed.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(8 * MEGABYTE),
    "MALLOC_TRIM_THRESHOLD_": str(24 * MEGABYTE),
}


class ScreenshotReader:
    """Reads one image at a time, for any number of threads. The child starts with the first image."""

    def __init__(self, *, max_seconds: float = 180, max_memory: int = _MAX_MEMORY) -> None:
        self._max_seconds = max_seconds
        self._max_memory = max_memory
        self._turn = threading.Lock()
        self._state = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(self, data: bytes) -> str:
        """The image's text, repaired and redacted. Raises UnreadableInput, or ReaderClosed after `close`."""
        return clean_text(self._ask(wire.Kind.IMAGE, data))

    def diagnose(self) -> Check:
        fix = "Reinstall queue-triage with its dependencies, and leave it 512 MB of memory. Text logs work without OCR."
        try:
            text = self._ask(wire.Kind.SELF_TEST, _SELF_TEST.encode())
        except UnreadableInput as error:
            return Check("OCR", f"A test image could not be read. {error}", fix)
        if text.strip() != _SELF_TEST:
            return Check("OCR", f"A test image of {_SELF_TEST!r} was read as {text.strip()!r}.", fix)
        return Check("OCR", "A test image was read correctly.")

    def close(self) -> None:
        """Stops the child. A read in progress, and any later one, raises ReaderClosed."""
        with self._state:
            self._closed = True
            if self._child:
                self._child.kill()
        with self._turn:
            self._discard_child()

    def _ask(self, kind: wire.Kind, body: bytes) -> str:
        with self._turn:
            answer, text = self._ask_child(kind, body)
            if answer is wire.Kind.NEEDS_NEW_CHILD:
                self._discard_child()
                answer, text = self._ask_child(kind, body)
        if answer is wire.Kind.REFUSAL:
            raise UnreadableInput(text.decode())
        return text.decode()

    def _ask_child(self, kind: wire.Kind, body: bytes) -> tuple[wire.Kind, bytes]:
        child = self._running_child()
        started = time.monotonic()
        deadline = threading.Timer(self._max_seconds, child.kill)
        deadline.daemon = True
        deadline.start()
        try:
            return _exchange(child, kind, body)
        except (EOFError, OSError):
            self._discard_child()
            raise self._failure(child.returncode, time.monotonic() - started) from None
        except BaseException:
            # Interrupted half-way, the child would answer the next image with this one's text.
            self._discard_child()
            raise
        finally:
            deadline.cancel()

    def _running_child(self) -> subprocess.Popen[bytes]:
        if self._child and self._child.poll() is not None:
            self._discard_child()
        with self._state:
            if self._closed:
                raise ReaderClosed
            self._child = self._child or _start_child(self._max_memory)
            return self._child

    def _discard_child(self) -> None:
        with self._state:
            child, self._child = self._child, None
        if child:
            # Leaving the block closes the pipes and reaps the process.
            with contextlib.suppress(OSError), child:
                child.kill()

    def _failure(self, status: int, seconds: float) -> Exception:
        if self._closed:
            return ReaderClosed()
        if seconds >= self._max_seconds:
            return UnreadableInput(f"Reading this image took more than {self._max_seconds:g} s. {_INSTEAD}")
        if status == wire.OUT_OF_MEMORY:
            megabytes = self._max_memory // MEGABYTE
            return UnreadableInput(f"Reading this image took more than {megabytes} MB of memory. {_INSTEAD}")
        return UnreadableInput(f"The screenshot reader crashed on this image (exit status {status}). {_INSTEAD}")


def _start_child(max_memory: int) -> subprocess.Popen[bytes]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # The child imports from exactly where this process does, and (-P) not from a folder that it merely runs in.
    search_path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "bot.intake.screenshots.child", str(max_memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**inherited, **_CHILD_SETTINGS, "PYTHONPATH": search_path},
        )
    except OSError as error:
        raise UnreadableInput(f"The screenshot reader could not start ({error.strerror}). Paste the text.") from error


def _exchange(child: subprocess.Popen[bytes], kind: wire.Kind, body: bytes) -> tuple[wire.Kind, bytes]:
    assert child.stdin is not None
    assert child.stdout is not None
    wire.send(child.stdin, kind, body)
    return wire.receive(child.stdout)
