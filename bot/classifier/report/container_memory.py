"""The warning that a container's memory limit ends a worker before its own `--memory` can."""

from collections.abc import Iterator

from bot.classifier.history.config import option
from bot.classifier.history.merged import History


def flag_not_below_limit(history: History) -> Iterator[str]:
    limits = history.config.settings("container_memory")
    for command in history.config.workers():
        # Of several limits, one with no name may be a sidecar's.
        own = [one for one in limits if one.scope and one.scope == command.program]
        own = own or [one for one in limits if len(limits) == 1 and not (one.scope and command.program)]
        flag = option(command, "memory")
        if own and flag and flag >= int(own[-1].value):
            yield (
                f"--memory ({flag} MB) is not below the container's limit ({own[-1].value} MB), "
                "so the worker is killed before it can stop cleanly."
            )
