"""`doctor` takes each app's look, and names the fix for each command that fails."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bot import collector
from bot.checkup import Check
from bot.looks.taking import Server, take_look
from bot.settings.config import Config

_APPS_AT_ONCE = 20
_FIXES = {
    r"HOST IDENTIFICATION HAS CHANGED|Host key for \S+ has changed": (
        "The server's host key has changed. Find out why, and then replace it in known_hosts of the bot's user."
    ),
    "Host key verification failed": (
        "The host key is unknown. As the bot's user, run the command once in a terminal, and check the fingerprint."
    ),
    r"Permission denied \(|Too many authentication failures": (
        "The server refused the key. Add the line from `queue-triage authorized-key` to that user's authorized_keys. "
        "The key must have no passphrase."
    ),
    r"cannot open \S*collector|collector\S*: No such file": (
        "The collector is not on the server. Install what `queue-triage collector` prints, at that path."
    ),
    r"\bartisan\b|can't cd|\bcd: ": "That is the wrong folder. The collector must start in the one that holds artisan.",
    "account is currently not available": "That user has no login shell. Give it one: usermod -s /bin/sh USER",
    "no php here": "Put php on the PATH of that user on the server.",
    "cannot be started": "Install that program where the bot runs, or give its full path.",
    r"printed nothing\.$": "The command must pass its input on to sh: `docker exec` and `kubectl exec` need -i.",
}
_TRY_IT = "As the bot's user, try it by hand: queue-triage collector | THE COMMAND"
_UPDATE = "Replace the server's copy with what `queue-triage collector` prints."


def diagnose_looks(config: Config) -> Iterator[Check]:
    with ThreadPoolExecutor(_APPS_AT_ONCE) as pool:
        for app, servers in zip(config.all_apps, pool.map(take_look, config.all_apps), strict=True):
            yield from (_check(f"Look at {app.name}, {server.name}", server) for server in servers)


def _check(subject: str, server: Server) -> Check:
    if server.problem:
        fix = next((fix for sign, fix in _FIXES.items() if re.search(sign, server.problem)), _TRY_IT)
        return Check(subject, server.problem, fix)
    if server.collector_version != collector.version():
        return Check(subject, "its collector is outdated: it is not this release's", _UPDATE)
    return Check(subject, "the collector ran")
