"""What runs beside the workers: the web server, whose lines may look like a worker's death, and the scheduler."""

from bot.classifier.events.application import StrayError
from bot.classifier.events.configuration import Setting
from bot.classifier.events.processes import Exited
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.commands import parse_command
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()


@FORMAT.reads(
    r"(?:WARNING|NOTICE|ERROR): \[pool [\w.-]{1,80}\] |at=error code=H\d\d"
    r"|\[(?:error|crit|alert|warn)\] \d{1,9}#\d{1,9}: |upstream timed out \(|\[(?:proxy_fcgi|php\d?):error\]",
    *("[pool ", "code=H", "#", "upstream", ":error]"),
    samples={
        "NOTICE: [pool www] child 50176 started": Sign.NOT_A_WORKER,
        'at=error code=H12 desc="Request timeout" method=GET path="/"': Sign.NOT_A_WORKER,
        "2025/03/04 10:00:31 [error] 310#310: *5 upstream timed out (110)": Sign.NOT_A_WORKER,
    },
)
def web_server(line: Line, match: Match) -> Events:
    """PHP-FPM, Heroku's router, nginx or Apache. Reading their lines keeps other patterns off them."""
    yield Remark(line, Sign.NOT_A_WORKER)


@FORMAT.reads(
    r"^ *+Running \[(.{1,400}?)\]( in background)?[ .]",
    "Running [",
    samples={
        "  2025-03-04 06:15:00 Running ['artisan' shop:prune] ....... 64ms DONE": Sign.NOT_A_WORKER,
        "  2025-03-04 06:15:00 Running ['artisan' shop:prune] ....... 64ms FAIL": StrayError,
        "  2025-03-04 06:15:00 Running ['artisan' queue:work --stop-when-empty] ....... 64ms FAIL": Exited,
    },
)
def scheduler(line: Line, match: Match) -> Events:
    task, has_failed = match[1], line.message.endswith("FAIL")
    if "queue:work" in task:
        yield parse_command(line, None, task)
        if has_failed:
            yield Exited(line, None, failed=True)
        return
    # A task that fails may be one that dispatches jobs.
    yield Remark(line, Sign.UNSETTLING if has_failed else Sign.NOT_A_WORKER)
    if has_failed:
        yield StrayError(line, f"the scheduled task {task} failed")
    if match[2]:
        yield Setting(line, "background_task", "true")
