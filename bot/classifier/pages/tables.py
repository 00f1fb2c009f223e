"""Any tool's table of jobs or of processes. The header says which of the two it is."""

import re
from dataclasses import replace

from bot.classifier.events.application import Error, Fault, JobEvent, JobRow, Step
from bot.classifier.events.processes import State, Status
from bot.classifier.events.queues import QueueCount
from bot.classifier.events.remarks import FailedJobsCounted, Remark, Sign
from bot.classifier.formats.entries import job_behind, single_slashes
from bot.classifier.formats.errors import error_in_job, job_failure, known_error
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.table import (
    EXCEPTION,
    Row,
    Table,
    cell,
    cells_of,
    in_each_case,
    may_have_cells,
    reads_table,
)
from bot.classifier.managers.supervisor import process_name
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp
from bot.lazy_regex import regex

FORMAT = Format()

_PROCESS_STATES = {
    **dict.fromkeys(["running", "online", "active"], State.RUNNING),
    **dict.fromkeys(["stopped", "inactive", "offline", "down", "dead"], State.STOPPED),
    **dict.fromkeys(["fatal", "failed", "errored", "crashed"], State.FATAL),
    **dict.fromkeys(["stopping", "restarting", "unknown"], State.UNSURE),
    "starting": State.STARTING,
    "backoff": State.LOOPING,
    "exited": State.EXITED,
    "paused": State.PAUSED,
}
_JOB_FAILED = ["failed", "errored", "error"]
_JOB_DONE = ["processed", "completed", "succeeded", "success", "finished", "done"]
_JOB_STATES = [*_JOB_FAILED, *_JOB_DONE, "running", "processing", "pending", "queued", "stale"]

_OTHER_COLUMN = regex(r"ready|ports|image|another name|mode|workers|supervisors|instance \w+|.*zone|machine type")
"""Kubernetes, Docker, PM2 and Horizon read their own tables, and a server named worker-1 is Running too."""
_PROCESSES_TITLE = regex(r"(?i)process|program|worker|daemon|\bpid\b|uptime|restarts")
_PROCESS_WORD = regex(r"(?i)queue|worker|horizon|job|running|stopped|exited|fatal|backoff|starting")
_SUPERVISORS_DESCRIPTION = regex(r", uptime|can't find|not executable|Exited too|Not started|\d [AP]M\b")
_NUMBERED = regex(r"(?<![A-Z][a-z]{2})[_ ]\d\d$")
_COUNTER = regex(r"(?<=[a-z])[-.]\d{1,2}$")
_PROCESS_NAME = regex(r"[A-Za-z][\w.:@-]{1,240}+(?: [\w.-]{1,40}+){0,2}")
_JOB_NAME = regex(r"(?:\w++\\++)++\w++|(?:[A-Z][a-z\d]++){2,}+")


@reads_table(
    FORMAT,
    *({"status", "job"}, {"status", "name", "attempts"}, {"status", "name", "progress"}),
    *({"status", "name", "queue"}, {"status", "name", "duration"}),
    samples={"JOB           QUEUE   STATUS   DURATION\nSendInvoice   mail    Failed   1s": Fault.FAILED_ROW},
)
def jobs_with_a_status(table: Table) -> Events:
    def job_row(row: Row) -> Events:
        job, state = _job_in(row), row("status").lower()
        if not (job and state) or not (_JOB_NAME.fullmatch(job) or {"job", "attempts", "progress"} & {*table.columns}):
            return
        dated = row.line.stamped(find_stamp(row.text[:400]), app_clock=True)
        if state in _JOB_FAILED:
            # Not a step of the job log: a list that is filtered to failures does not show that all jobs fail.
            yield from _failure(dated, job, row("exception"))
        elif state in _JOB_DONE and dated.at:
            yield JobRow(dated, job, Step.DONE)
        else:
            yield Remark(row.line, Sign.UNSETTLING)

    return table.read(job_row, _JOB_STATES)


@reads_table(
    FORMAT,
    *({"exception", other} for other in ("uuid", "queue", "payload", "job", "failed at")),
    {"queue", "connection", "failed at"},
    samples={
        "id  queue  exception\n7   mail   RuntimeException: No address": Fault.JOB_EXCEPTION,
        "| Connection | Queue | Class | Failed At |\n| redis | mail | Ship | 2025-03-04 10:00:12 |": Fault.FAILED_ROW,
    },
)
def failed_jobs(table: Table) -> Events:
    def failed_row(row: Row) -> Events:
        failed_at = find_stamp(row("failed at") or row.line.trace[-200:])
        # A query may have renamed the column.
        thrown = re.search(EXCEPTION, row("exception") or row.text)
        if failed_at or thrown:
            exception = row("exception") or (thrown[0] if thrown else "")
            yield from _failure(row.line.stamped(failed_at, app_clock=True), _job_in(row), exception)

    events = table.read(failed_row)
    yield from events
    if rows := len({event.line.number for event in events}):
        yield FailedJobsCounted(table.header, rows)


def _job_in(row: Row) -> str | None:
    return single_slashes(row("job") or row("name")).partition(" #")[0][:200] or job_behind(row.line)


def _failure(line: Line, job: str | None, exception: str) -> Events:
    if not exception:
        return [Error(line, job, Fault.FAILED_ROW, in_worker=True)]
    # The whole line, if its wording is known: the payload holds the job's timeout.
    words = re.sub(r" in /\S*+(?: St\S*)?$", "", exception)
    events = job_failure(line, job) if known_error(line) else error_in_job(line, job, words)
    return [replace(one, job=one.job or job) if isinstance(one, JobEvent) else one for one in events]


@reads_table(
    FORMAT,
    *({"queue", "reserved at"}, {"queue", "payload", "attempts"}),
    samples={"id  queue  attempts  reserved_at\n7   mail   0         NULL": QueueCount},
)
def waiting_jobs(table: Table) -> Events:
    def waiting_row(row: Row) -> Events:
        if row("queue") and (row("attempts").isdecimal() or row("available at") or row("created at")):
            # Where an empty cell left no trace, the times have moved left and the last is missing.
            is_reserved = row("reserved at") and all(row(one) for one in table.columns if one.endswith(" at"))
            yield QueueCount(row.line, row("queue")[:200], reserved=int(bool(is_reserved)))

    events = table.read(waiting_row)
    yield from (one for one in events if isinstance(one, Remark))
    rows = [one for one in events if isinstance(one, QueueCount)]
    for queue in dict.fromkeys(row.queue for row in rows):
        own = [row for row in rows if row.queue == queue]
        reserved = sum(row.reserved or 0 for row in own)
        # It may be one page of many.
        yield replace(own[0], driver="database", size=len(own), reserved=reserved, is_capped=True)


@reads_table(
    FORMAT,
    {"name", "status"},
    samples={"Host    Name     State\nweb-1   worker   FATAL": State.FATAL},
)
def processes(table: Table) -> Events:
    """All rows of a table must be read alike, or its stopped workers would pass for a program of their own."""

    def process_row(row: Row) -> Events:
        name = _PROCESS_NAME.search(row("name"))
        # Users are Active too, and builds have Failed.
        is_process = _PROCESSES_TITLE.search(table.header.text) or _PROCESS_WORD.search(row.text)
        if not (name and row("status") and is_process) or name[0].lower() in _PROCESS_STATES:
            return
        # Supervisor's patterns also read its descriptions, but they know nothing of hosts, or of worker-1 and worker-2.
        if row("host") or _COUNTER.search(name[0]) or not _SUPERVISORS_DESCRIPTION.search(row.text):
            yield _status(row.line, name[0], row("host"), row("status"))

    for event in () if any(map(_OTHER_COLUMN.fullmatch, table.columns)) else table.read(process_row, _PROCESS_STATES):
        if isinstance(event, Status) or not _SUPERVISORS_DESCRIPTION.search(event.line.message):
            yield event


@FORMAT.reads(
    cell(rf"(?P<state>(?i:{'|'.join(_PROCESS_STATES)}))"),
    *in_each_case(_PROCESS_STATES),
    only_if=may_have_cells,
    samples={"mail-worker_01   Stopped": State.STOPPED},
)
def row_without_header(line: Line, match: Match) -> Events:
    """Only a process number makes it a row. OCR loses the underscore in an underlined name."""
    names = [text for text in cells_of(line.message) if _PROCESS_NAME.fullmatch(text) and _NUMBERED.search(text)]
    if names and _PROCESS_WORD.search(line.message):
        yield _status(line, names[0], "", match["state"])


def _status(line: Line, name: str, host: str, state: str) -> Status:
    process = process_name(name.replace(" ", "_"))
    name = f"{host}/{process.name}" if host else process.name
    process = replace(process, name=name, program=_COUNTER.sub("", process.program))
    return Status(line, process, _PROCESS_STATES[state.lower()])
