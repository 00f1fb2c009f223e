"""Runs commands side by side: with no shell, no terminal and none of the bot's secrets, and within bounds."""

import os
import selectors
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from bot.retry import RetryLater

LONGEST_SECONDS = 60
MOST_BYTES = 2**20
# What the usual clients need to find their own configuration. `env NAME=value` before a command adds more.
_PASSED_ON = frozenset({"PATH", "HOME", "USER", "LOGNAME", "LANG", "TMPDIR", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR"})
_PASSED_ON_PREFIXES = ("KUBECONFIG", "KUBERNETES_SERVICE_", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG")
_POLL_SECONDS = 0.2

stopping = threading.Event()
"""Set when `serve` stops. The commands are ended, and their look is left to the next process."""


@dataclass
class Ran:
    output: bytearray = field(default_factory=bytearray)
    errors: bytearray = field(default_factory=bytearray)
    exit_code: int | None = None
    fault: str = ""
    """Why it could not start, or was ended."""


def run_all(commands: Sequence[str], standard_input: str) -> list[Ran]:
    results = [Ran() for _ in commands]
    with ExitStack() as cleanup:
        pipes = cleanup.enter_context(selectors.DefaultSelector())
        running: dict[subprocess.Popen[bytes], Ran] = {}
        for command, ran in zip(commands, results, strict=True):
            try:
                process = cleanup.enter_context(_start(command, standard_input))
            except OSError as error:
                ran.fault = f"{shlex.split(command)[0]} cannot be started: {error.strerror}."
                continue
            cleanup.callback(_end, process, running)
            running[process] = ran
            for pipe, kept in ((process.stdout, ran.output), (process.stderr, ran.errors)):
                assert pipe
                pipes.register(pipe, selectors.EVENT_READ, (ran, kept))
        _follow(running, pipes)
    return results


def _start(command: str, standard_input: str) -> subprocess.Popen[bytes]:
    environment = {
        name: value for name, value in os.environ.items() if name in _PASSED_ON or name.startswith(_PASSED_ON_PREFIXES)
    }
    # A file, since a forced command never reads its input, and a full pipe would block.
    with tempfile.TemporaryFile() as given:
        given.write(standard_input.encode())
        given.seek(0)
        # A session of its own has no terminal to prompt on, and can be ended as a whole.
        return subprocess.Popen(
            shlex.split(command),
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )


def _follow(running: dict[subprocess.Popen[bytes], Ran], pipes: selectors.BaseSelector) -> None:
    deadline = time.monotonic() + LONGEST_SECONDS
    while running:
        if stopping.is_set():
            raise RetryLater(0)
        # A command is done when it has exited and all that it wrote is read. A child of it may keep a pipe open.
        exited = [process for process in running if process.poll() is not None]
        ready = pipes.select(0 if exited else _POLL_SECONDS if pipes.get_map() else _POLL_SECONDS / 20)
        for key, _ in ready:
            ran, kept = key.data
            chunk = os.read(key.fd, 2**16)
            kept += chunk
            if not chunk or _has_flooded(ran):
                pipes.unregister(key.fileobj)
        still_writing = {key.fileobj for key, _ in ready}
        for process, ran in list(running.items()):
            if _has_flooded(ran):
                ran.fault = f"It printed over {MOST_BYTES // 2**20} MB, so I ended it."
            elif process in exited and still_writing.isdisjoint((process.stdout, process.stderr)):
                ran.exit_code = process.returncode
            elif time.monotonic() > deadline:
                ran.fault = f"It did not finish in {LONGEST_SECONDS} s, so I ended it."
            else:
                continue
            _end(process, running)


def _has_flooded(ran: Ran) -> bool:
    return len(ran.output) + len(ran.errors) > MOST_BYTES


def _end(process: subprocess.Popen[bytes], running: dict[subprocess.Popen[bytes], Ran]) -> None:
    """With its children, and only once, since its number may soon be another's."""
    if running.pop(process, None):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
