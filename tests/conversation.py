"""The README's conversation. `python -m tests.conversation` prints it."""

import re
import shlex
import tempfile
import textwrap
import time
from pathlib import Path

from tests.fakes.slack import BOT, DANA
from tests.world import Inline

_LOOK = Path(__file__).parent / "cases/looks/horizon-queue-missing/collected.txt"
_MARKS = {r":\w+_circle: ": "", f"<@{DANA}>": "@dana", f"<@{BOT}>": "@queue-triage"}


def _turn(speaker, words):
    for mark, plain in _MARKS.items():
        words = re.sub(mark, plain, words)
    lines = [part for line in words.splitlines() for part in textwrap.wrap(line, 112, subsequent_indent="    ")]
    return f"{speaker}\n{textwrap.indent(chr(10).join(lines), '  ')}\n"


def _shown(world, reply):
    text = reply.text.replace(world.tracker.url, "https://github.com")
    if reply.slot.startswith("ticket"):
        return text.splitlines()[0] + "\n…"
    return re.sub(r"(?m)(^server-1 .*\n)+(?=server-1 )", "…\n", text)


def conversation(folder):
    look = shlex.join(["cat", str(_LOOK)])
    with Inline(
        folder, toml=f'[apps.shop.production]\nchannels = ["C1"]\nowner = "{DANA}"\nlook = ["{look}"]'
    ) as world:
        # The start of the minute in which that look was taken, so that the bot's words do not vary.
        looked_at = int(re.findall(r" now=(\d+)", _LOOK.read_text())[-1])
        world.seconds_ahead = looked_at - looked_at % 60 - time.time()
        world.slack.clock = world.database.now
        report = world.report("invoice emails aren't going out")
        replies = [one for one in world.replies(report) if one.slot.split()[0] in ("card", "ticket")]
        return "\n".join(
            [_turn("support", report.text), *(_turn("queue-triage", _shown(world, one)) for one in replies)]
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(conversation(Path(scratch)), end="")
