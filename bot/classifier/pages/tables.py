"""Any tool's table of jobs or of processes, with a state in each row. The header says which of the two it is."""

import re
from dataclasses import replace
from typing import NamedTuple

from bot.classifier.events.application import Error, Fault, JobRow, Step
from bot.classifier.events.processes import State, Status
from bot.classifier.events.remarks import Remark, Sign
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.managers.supervisor import process_name
from bot.classifier.pages.cells import cell, cells_of, in_each_case, may_have_cells
from bot.classifier.text.line import Line
from bot.classifier.text.stamps import find_stamp
from bot.lazy_regex import regex

BEFORE_MANAGERS = Format()
"""Rows that a process manager's pattern would take for its own, and get wrong."""
AFTER_MANAGERS = Format()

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
_JOB_FAILED = ["failed", "error", "errored"]
_JOB_DONE = ["processed", "completed", "succeeded", "success", "finished", "done"]
_JOB_STATES = [*_JOB_FAILED, *_JOB_DONE, "running", "processing", "pending", "queued"]

_NAME_COLUMN = regex(r"(?:job|process|program|worker|service|daemon)(?:e?s| ?name| ?class)?|name")
_JOB_COLUMN = regex(r"job(?: ?name| ?class)?|attempts?|progress")
_STATE_COLUMNS = {"state", "status"}
_HOST_COLUMNS = {"host", "hostname", "server", "node", "machine"}
_MANAGERS_COLUMNS = [{"ready"}, {"ports"}, {"image"}, {"name", "service"}, {"mode"}, {"workers"}, {"supervisors"}]
"""These tables are those of Kubernetes, Docker, PM2 and Horizon."""
_MACHINES_COLUMN = regex(r"instance (?:id|type)|(?:availability )?zone|machine type")
_PROCESSES_COLUMN = regex(r"process.*|program.*|worker.*|daemon.*|pid|uptime|restarts")
_PROCESS_WORD = regex(r"(?i)queue|worker|horizon|job|running|stopped|exited|fatal|backoff|starting")
_SUPERVISORS_DESCRIPTION = regex(r", uptime|can't find|not executable|Exited too|Not started|\d [AP]M\b")
_NUMBERED = regex(r"(?<![A-Z][a-z]{2})[_ ]\d\d$")
_COUNTER = regex(r"(?<=[a-z])[-.]\d{1,2}$")
_PROCESS_NAME = regex(r"[A-Za-z][\w.:@-]{1,240}+(?: [\w.-]{1,40}+){0,2}")
_JOB_NAME = regex(r"(?:\w++\\)++\w++|(?:[A-Z][a-z\d]++){2,}+")
_MOST_ROWS = 60


class _Row(NamedTuple):
    cells: list[str]
    header: list[str]
    """In lower case; empty if none is shown."""

    def under(self, column: str | None) -> str | None:
        """Empty cells leave no trace, so a short row is trusted only up to the cell of its state."""
        if column not in self.header:
            return None
        place = self.header.index(column)
        is_before_state = place < self._state_column and (place == 0 or self._state_column == self._state_cell)
        has_buttons = self.header[-1].startswith("action") and len(self.cells) > len(self.header)
        return self.cells[place] if is_before_state or has_buttons or len(self.cells) == len(self.header) else None

    @property
    def name(self) -> str | None:
        return self.under(next(filter(_NAME_COLUMN.fullmatch, self.header), None))

    @property
    def host(self) -> str | None:
        return self.under(next(filter(_HOST_COLUMNS.__contains__, self.header), None))

    @property
    def process(self) -> str | None:
        """Without a header, only a process number makes it a row. OCR loses the underscore in an underlined name."""
        names = [text for text in self.cells if _PROCESS_NAME.fullmatch(text) and not _is_state(text)]
        names = [name for name in names if name != self.host]
        numbered = [name for name in names if _NUMBERED.search(name) or (self.header and _COUNTER.search(name))]
        name = self.name or next(iter(numbered), None) or (names[0] if self.header and len(names) == 1 else None)
        return name if name in names and self._is_about_processes else None

    @property
    def _is_about_processes(self) -> bool:
        """Users are Active too, builds have Failed, and a server named worker-1 is Running."""
        if any(map(_MACHINES_COLUMN.fullmatch, self.header)):
            return False
        return any(map(_PROCESSES_COLUMN.fullmatch, self.header)) or any(map(_PROCESS_WORD.search, self.cells))

    @property
    def is_job(self) -> bool:
        has_class = {"queue", "duration"} & {*self.header} and any(map(_JOB_NAME.fullmatch, self.cells))
        return bool(has_class) or any(map(_JOB_COLUMN.fullmatch, self.header))

    @property
    def _state_column(self) -> int:
        return next(place for place, title in enumerate(self.header) if title in _STATE_COLUMNS)

    @property
    def _state_cell(self) -> int | None:
        return next((place for place, text in enumerate(self.cells) if _is_state(text)), None)


def _is_state(text: str) -> bool:
    return re.split(r"\W", text.lower().rstrip(")]"))[-1] in (*_PROCESS_STATES, *_JOB_STATES)


def _row(line: Line) -> _Row:
    cells = cells_of(line)
    header = next(filter(None, map(_header, line.preceding(_MOST_ROWS))), [])
    if header and _is_state(cells[0]):
        # A browser may copy a badge on a line of its own, with the rest of its row before or after it.
        if header[0] not in _STATE_COLUMNS:
            cells = [text for above in line.preceding(1) for text in cells_of(above)] + cells
        elif len(cells) == 1:
            cells += [text for below in line.following(1) for text in cells_of(below)]
    return _Row(cells, header)


def _header(line: Line) -> list[str]:
    if "stat" not in line.message[:400].lower():
        return []
    titles = [re.sub(r"[^a-z]+$", "", text.lower()) for text in cells_of(line)]
    return titles if _STATE_COLUMNS & {*titles} and any(map(_NAME_COLUMN.fullmatch, titles)) else []


@BEFORE_MANAGERS.reads(
    cell(rf"(?P<state>(?i:{'|'.join(_JOB_STATES)}))"),
    *in_each_case(_JOB_STATES),
    only_if=may_have_cells,
    samples={"JOB           QUEUE   STATUS   DURATION\nSendInvoice   mail    Failed   1s": Fault.FAILED_ROW},
)
def job_row(line: Line, match: Match) -> Events:
    row, state = _row(line), match["state"].lower()
    job = next(filter(_JOB_NAME.fullmatch, row.cells), row.name)
    if not row.is_job or not job:
        return
    dated = line.stamped(find_stamp(line.message[:400]), app_clock=True)
    if state in _JOB_FAILED:
        # Not a step of the job log: a list that is filtered to failures does not show that all jobs fail.
        yield Error(dated, job, Fault.FAILED_ROW, in_worker=True)
    elif state in _JOB_DONE and dated.at:
        yield JobRow(dated, job, Step.DONE)
    else:
        yield Remark(line, Sign.UNSETTLING)


_PROCESS_ROW = cell(rf"(?P<state>(?i:{'|'.join(_PROCESS_STATES)}))")


@BEFORE_MANAGERS.reads(
    _PROCESS_ROW,
    *in_each_case(_PROCESS_STATES),
    only_if=may_have_cells,
    samples={
        "Host    Name     State\nweb-1   worker   FATAL": State.FATAL,
        "Name       State\nworker-1   FATAL": State.FATAL,
    },
)
def row_under_a_header(line: Line, match: Match) -> Events:
    """All rows of a table must be read alike, or its stopped workers would pass for a program of their own."""
    row = _row(line)
    if not row.header or any(columns <= {*row.header} for columns in _MANAGERS_COLUMNS) or not (name := row.process):
        return
    # Supervisor's patterns also read its descriptions, but they know nothing of hosts, or of worker-1 and worker-2.
    if row.host or _COUNTER.search(name) or not _SUPERVISORS_DESCRIPTION.search(line.message):
        yield _status(line, name, row.host, match["state"])


@AFTER_MANAGERS.reads(
    _PROCESS_ROW,
    *in_each_case(_PROCESS_STATES),
    only_if=may_have_cells,
    samples={"mail-worker_01   Stopped": State.STOPPED},
)
def process_row(line: Line, match: Match) -> Events:
    if name := _row(line).process:
        yield _status(line, name, None, match["state"])


def _status(line: Line, name: str, host: str | None, state: str) -> Status:
    process = process_name(name.replace(" ", "_"))
    name = f"{host}/{process.name}" if host else process.name
    process = replace(process, name=name, program=_COUNTER.sub("", process.program))
    return Status(line, process, _PROCESS_STATES[state.lower()])
