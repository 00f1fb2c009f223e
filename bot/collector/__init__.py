"""The collector: a read-only script that gathers, on the server, what the classifier needs.

`collector.sh` starts PHP as the app's user. `server/` reads processes, process managers and logs, and starts a second
PHP for `app/`, which boots Laravel and watches the queues. So a broken app cannot take the rest down with it.
The PHP must run on 7.3, the oldest that Laravel 8 allows.
"""

import re
from functools import cache
from hashlib import sha256
from importlib.resources import files
from shlex import quote

HOW_TO_RUN = (
    "Copy `collector.sh` to the server, go to the app's folder, and run `sh collector.sh > /tmp/collected.txt`, "
    "best as the user that runs the workers. It only reads, and takes about 25 seconds. Then send `collected.txt` here."
)

_PHP_HEADER = "<?php\nnamespace QueueTriage;\n"


def script() -> str:
    """The whole script as one text, with its PHP written into it."""
    return _joined().replace("@VERSION@", version())


def version() -> str:
    """Changes whenever the script does."""
    return sha256(_joined().encode()).hexdigest()[:8]


def version_in(output: str) -> str | None:
    """The version of the script that printed this. The collector of 0.2.0 printed none."""
    found = re.search(r"^collector version=(\w+)", output, re.MULTILINE)
    return found[1] if found else None


def is_whole(output: str) -> bool:
    """Whether this is the collector's output from its first line to its last."""
    after_the_start = output.partition("=== queue-triage collector ===")[2]
    return bool(re.search(r"^=== end of collector, \d+ steps ===", after_the_start, re.MULTILINE))


@cache
def _joined() -> str:
    root = files(__name__)
    sources = [root / "output.php"]
    for folder in ("server", "app"):
        sources += sorted((root / folder).iterdir(), key=lambda file: file.name)
    program = "".join(file.read_text(encoding="utf-8").removeprefix(_PHP_HEADER) for file in sources)
    start = (root / "collector.sh").read_text(encoding="utf-8")
    return start.replace("@PROGRAM@", quote("namespace QueueTriage;\n" + program))
