"""Horizon's dashboard, its lists of jobs, and a failed job's page. The table of the workload is in `queues`."""

import re
from collections.abc import Iterable
from itertools import takewhile

from bot.classifier.events.application import Error, Fault, JobRow, Step
from bot.classifier.events.processes import State, Status
from bot.classifier.events.queues import LongWait
from bot.classifier.events.remarks import FailedJobsCounted, Remark, Sign
from bot.classifier.formats.entries import job_named
from bot.classifier.formats.errors import job_failure
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.table import cell, cells_of, may_have_cells
from bot.classifier.managers.horizon import MASTER
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp, parse_duration

FORMAT = Format()

_STATES = {"active": State.RUNNING, "paused": State.PAUSED, "inactive": State.STOPPED}
_OTHER_TILE = r"(?i)jobs ?per ?minute|jobs ?past|total ?processes|max ?(?:wait|runtime|throughput)|laravel ?horizon"
_LINES_OF_TILES = 8
_LINES_OF_FIELDS = 24
_LONG_WAIT = 300
_STAMP = r"[\d?]{1,4}-[\d?]{1,2}-[\d?]{1,2} [\d?]{1,2}:[\d?]{1,2}:[\d?]{1,2}"


@FORMAT.reads(
    cell(r"(?P<state>Active|Paused|[Ii]nactive)(?P<partly> ?\(.{1,4}paused\))?"),
    "Active",
    "Paused",
    "nactive",
    only_if=may_have_cells,
    samples={
        "Jobs Per Minute    Status\n14                 Active\nTotal Processes    Max Wait Time\n5": State.RUNNING,
        "STATUS\nInactive\nTOTAL PROCESSES\n0": State.STOPPED,
    },
)
def status_tile(line: Line, match: Match) -> Events:
    near = [*line.preceding(_LINES_OF_TILES), *line.following(_LINES_OF_TILES)]
    if not re.search(r"(?i)\bstatus\b", _text_of(line.preceding(2))) or not re.search(_OTHER_TILE, _text_of(near)):
        return
    for below in line.following(1):
        below.taken |= bool(re.search(_OTHER_TILE, below.message[:400]))
    state, workers = _STATES[match["state"].lower()], _total_processes(near)
    if state is State.RUNNING and workers == "0":
        yield Status(
            line, MASTER, State.STOPPED, workers=0, listed=True, reason="Horizon is active, and runs no worker"
        )
        return
    count = int(workers) if workers and workers != "?" else 0
    is_unread = state is State.RUNNING and workers == "?"
    # A dashboard that looks in the wrong Redis for the masters says Inactive, and still counts their processes.
    is_at_odds = state is State.STOPPED and count > 0
    state = State.UNSURE if match["partly"] or is_unread or is_at_odds else state
    yield Status(line, MASTER, state, workers=count, listed=True)


@FORMAT.reads(
    r"(?i)max ?wait ?time",
    "Max Wait",
    "MaxWait",
    "MAX WAIT",
    "MAXWAIT",
    shares_line=True,
    samples={
        "TOTAL PROCESSES   MAX WAIT TIME (mail)\n3   2 Hours": LongWait,
        "Max Wait Time\nAn Hour\n(mail)": LongWait,
    },
)
def longest_wait_tile(line: Line, match: Match) -> Events:
    """The queue's name stands after the label, or under the value."""
    tile = _text_of([line, *line.following(2)])
    wait = re.search(r"(?i)(?:\b(\d{1,3})|\ban?) ?(minute|hour|day)", tile)
    queue = re.search(r"\(([\w{}., -]{1,200})\)", tile)
    seconds = int(parse_duration(f"{wait[1] or 1} {wait[2].lower()}")) if wait else 0
    if queue and seconds > _LONG_WAIT:
        yield LongWait(line, queue[1].replace(" ", ""), "redis", seconds)


@FORMAT.reads(
    r"(?i)failed ?jobs ?\(?((?:past|last) ?\d{0,3} ?(?:minute|hour|day|week)s?)",
    *("Failed", "FAILED"),
    shares_line=True,
    samples={"Jobs Past Hour   Failed Jobs Past 7 Days   Status\n13   1,204   Active": FailedJobsCounted},
)
def failed_jobs_tile(line: Line, match: Match) -> Events:
    place = len(cells_of(line.message[: match.start() + 1])) - 1
    labels, values = cells_of(line.message), [text for below in line.following(1) for text in cells_of(below.message)]
    if len(values) == len(labels) > place and re.fullmatch(r"[0-9][0-9,.' ]{0,12}", values[place]):
        yield FailedJobsCounted(line, int(re.sub(r"\D", "", values[place])), match[1].lower())


def _total_processes(lines: list[Line]) -> str | None:
    """The tile's number; "?" if it was not read, and None if the tile is not shown. No other in its row has one."""
    for label in lines:
        if re.search(r"(?i)total ?processes", label.message):
            values = [text.replace(",", "") for below in label.following(1) for text in cells_of(below.message)]
            return next((text for text in values if re.fullmatch(r"[0-9]{1,6}", text)), "?")
    return None


@FORMAT.reads(
    r"Queue:(?<![\w\"']Queue:) ?[\w{][\w{}.:/-]{0,80}+(?: ?\||\t| {2}|$| .{0,3}(?:Attempts|Tags):)",
    "Queue:",
    samples={
        "Job   Runtime   Failed\nSendInvoice Queue: mail | Attempts: 1   0.41s   2027-02-11 14:20:37": Fault.FAILED_ROW,
        "SendInvoice\nQueue: mail\t2027-02-11 14:20:35\t2027-02-11 14:20:37\t1.99s": Step.DONE,
    },
)
def listed_job(line: Line, match: Match) -> Events:
    """Each row has the job's name over its queue. The columns after them tell which list it is."""
    above = takewhile(lambda other: not re.search(r"Queue:|\bRuntime\b|\bQueued\b", other.message), line.preceding(2))
    row = _text_of([*reversed(list(above)), line])
    job, stamps = re.search(r"\b[A-Z][\w\\]{2,200}", row[: row.rfind("Queue:")]), re.findall(_STAMP, row)
    if not job or not (stamps or "Attempts:" in row):
        return
    dated = line.stamped(find_stamp(stamps[-1]) if stamps else None, app_clock=True)
    runtime = re.search(r"(?<!\S)[\d?]{1,6}\.[\d?]{1,2}s\b", row)
    if re.search(r"\| ?Attempts:", row) or (runtime and stamps and runtime.end() <= row.rfind(stamps[0])):
        yield Error(dated, job[0], Fault.FAILED_ROW, in_worker=True)
    elif runtime and len(stamps) == 2 and dated.at:
        yield JobRow(dated, job[0], Step.DONE, took="" if "?" in runtime[0] else runtime[0])
    else:
        yield Remark(line, Sign.UNSETTLING)


@FORMAT.reads(
    rf"^ *+Failed(?: ?At)?(?:[ \t]++{_STAMP})?$",
    "Failed",
    samples={"App\\Jobs\\SendInvoice\nID   7c1e52aa\nQueue   mail\nFailed   2027-02-11 14:20:37": Fault.FAILED_ROW},
)
def failed_job_without_exception(line: Line, match: Match) -> Events:
    """The page's top alone, or with an exception that could not be read."""
    if _is_job_page([line, *line.preceding(_LINES_OF_FIELDS)]) and not any(map(_exception_under, line.following(4))):
        failed_at = find_stamp(_text_of([line, *line.following(1)]))
        yield Error(line.stamped(failed_at, app_clock=True), _job_above(line), Fault.FAILED_ROW, in_worker=True)


@FORMAT.reads(
    r"^ *+Exception$",
    "Exception",
    samples={
        "Queue\nmail\nFailed\n2027-02-11 14:20:37\nException\nErrorException: Undefined index": Fault.JOB_EXCEPTION
    },
)
def exception_of_failed_job(line: Line, match: Match) -> Events:
    above = list(line.preceding(_LINES_OF_FIELDS))
    if _is_job_page(above) and (exception := _exception_under(line)):
        failed_at = next(filter(None, (find_stamp(other.text[:100]) for other in above[:4])), None)
        exception.taken = True
        yield from job_failure(exception.stamped(failed_at, app_clock=True), _job_above(line))


def _is_job_page(lines: list[Line]) -> bool:
    labels = {text for line in lines for text in cells_of(line.message)[:1]}
    return bool(labels & {"Failed", "Failed At", "FailedAt"} and labels & {"Queue", "Pushed", "Retries", "Tags"})


def _exception_under(heading: Line) -> Line | None:
    below = next(heading.following(1), None) if heading.message.strip() == "Exception" else None
    return below if below and re.match(r" *+[\w\\]{3,200}+(?::| in )", below.message) else None


def _job_above(line: Line) -> str | None:
    """The page's heading, which stands over the job's id."""
    for field in line.preceding(_LINES_OF_FIELDS):
        if re.match(r" *+[Il1]D\b", field.message):
            return job_named(_text_of(field.preceding(2)))
    return None


def _text_of(lines: Iterable[Line]) -> str:
    """These lines as one row, stamps included."""
    return "\t".join(line.text[:600] for line in lines)
