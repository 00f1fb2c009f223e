"""Lines that look like a worker's death and belong to something else. Reading them keeps other patterns off them."""

from bot.classifier.events.configuration import Setting
from bot.classifier.events.processes import Exited
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.text.line import Line

FORMAT = Format()


@FORMAT.reads(
    r"(?:WARNING|NOTICE|ERROR): \[pool [\w.-]{1,80}\] ",
    "[pool ",
    samples={"NOTICE: [pool www] child 50176 started": Sign.NOT_A_WORKER},
)
def php_fpm(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.NOT_A_WORKER)


@FORMAT.reads(
    r"\[(?:error|crit|alert|warn)\] \d{1,9}#\d{1,9}: |upstream timed out \(|\[(?:proxy_fcgi|php\d?):error\]",
    "#",
    "upstream",
    ":error]",
    samples={"2025/03/04 10:00:31 [error] 310#310: *5 upstream timed out (110)": Sign.NOT_A_WORKER},
)
def web_server(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.NOT_A_WORKER)


@FORMAT.reads(
    r"at=error code=H\d\d",
    "code=H",
    samples={'at=error code=H12 desc="Request timeout" method=GET path="/"': Sign.NOT_A_WORKER},
)
def heroku_router(line: Line, match: Match) -> Events:
    yield Remark(line, Sign.NOT_A_WORKER)


@FORMAT.reads(
    r"^ *+Running \[(?!.{0,200}queue:work).{1,400}?\]( in background)?[ .]",
    "Running [",
    samples={"  2025-03-04 06:15:00 Running ['artisan' shop:prune] ....... 64ms DONE": Sign.NOT_A_WORKER},
)
def scheduler(line: Line, match: Match) -> Events:
    # A task that fails may be one that dispatches jobs.
    yield Remark(line, Sign.UNSETTLING if line.message.endswith("FAIL") else Sign.NOT_A_WORKER)
    if match[1]:
        yield Setting(line, "background_task", "true")


@FORMAT.reads(
    r"^ *+Running \[.{0,200}queue:work.{0,400}\][ .].{0,400}FAIL$",
    "Running [",
    shares_line=True,
    samples={"  2025-03-04 06:15:00 Running ['artisan' queue:work --stop-when-empty] ....... 64ms FAIL": Exited},
)
def scheduled_worker(line: Line, match: Match) -> Events:
    yield Exited(line, None, failed=True)
