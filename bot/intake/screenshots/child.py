"""The OCR process. It answers its parent over standard input and output, and ends when the parent does."""

import itertools
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from bot.intake.errors import UnreadableInput
from bot.intake.screenshots import wire

_NICENESS = 5
_WATCH_SECONDS = 0.05


def main(max_memory: int) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library that prints must not garble the answers.
    _keep_a_low_profile()
    threading.Thread(target=_watch, args=(max_memory, os.getppid()), daemon=True).start()
    with suppress(EOFError):
        for answered in itertools.count():
            kind, text = _answer(*wire.receive(sys.stdin.buffer), is_new=not answered)
            wire.send(answers, kind, text.encode())


def _answer(kind: wire.Kind, body: bytes, *, is_new: bool) -> tuple[wire.Kind, str]:
    try:
        # Imported here, under the memory cap, and so that a broken install gets an answer too.
        from bot.intake.screenshots.picture import draw_line, is_large
        from bot.intake.screenshots.transcript import transcribe

        # A new child decodes a large image before it loads the models, so that both fit under the cap.
        if kind is wire.Kind.IMAGE and not is_new and is_large(body):
            return wire.Kind.NEEDS_NEW_CHILD, ""
        return wire.Kind.TEXT, transcribe(draw_line(body.decode()) if kind is wire.Kind.SELF_TEST else body)
    except UnreadableInput as error:
        return wire.Kind.REFUSAL, str(error)
    except ImportError as error:
        return wire.Kind.REFUSAL, f"OCR is not installed properly here ({error}). Paste the lines as text."
    except MemoryError:
        os._exit(wire.OUT_OF_MEMORY)


def _keep_a_low_profile() -> None:
    # Ctrl-C and a platform's SIGTERM reach every process. The parent decides what becomes of the image in hand.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        os.nice(_NICENESS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the image.


def _watch(max_memory: int, parent: int) -> None:
    """Ends the process, even in the middle of an image, when it passes its cap or its parent has gone.

    Address-space limits are ignored on macOS and trip over onnxruntime's reservations, so memory is watched.
    """
    while os.getppid() == parent:
        if _resident_bytes() > max_memory:
            os._exit(wire.OUT_OF_MEMORY)
        time.sleep(_WATCH_SECONDS)
    os._exit(0)


def _resident_bytes() -> int:
    if sys.platform == "linux":
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0


if __name__ == "__main__":
    main(int(sys.argv[1]))
