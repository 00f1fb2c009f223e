"""Lines that no other format has read, and that look like a job's row, a status or an error.

Each shape is one that a program prints and a person does not write: a stamp, columns, or a label with its colon.
"""

import re

from bot.classifier.events.application import JobRow, Step
from bot.classifier.events.remarks import Resembles, Unread
from bot.classifier.formats.entries import is_source_code
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.table import are_titles, cell, cells_of, in_each_case, may_have_cells
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format()

_BAD_STATES = ("fatal", "failed", "errored", "crashed", "backoff", "exited", "stopped", "dead", "unhealthy", "stuck")
_POD_STATES = ("BackOff", "OOMKilled", "Error", "Evicted", "ContainerStatusUnknown")
_LEVELS = ("error", "fatal", "critical", "crit", "panic", "emerg")
_TROUBLE = (
    "failed",
    "cannot",
    "unable to",
    "could not",
    "couldn't",
    "refused",
    "denied",
    "killed",
    "no such",
    "timed out",
)
_TOOL = r"[a-z/][\w./-]{1,80}+(?:\[\d++\])?: "
_MAY_RUN_WORKERS = regex(r"(?i)queue|work|horizon|job|php|artisan|laravel|supervis|pm2")
_HARMLESS = regex(r"CRIT (?:Supervisor is run|Server ')|^ls: |^Exception: \S++$")
"""What a healthy Supervisor says at each start, a file that a person looked for, and the label of a report."""


def _unread(line: Line, resembles: Resembles) -> Events:
    """A wrapped error's rest, source code, and what other programs tell syslog are not ours to understand."""
    is_of_another_program = line.origin == "kernel" or (line.pid and not _MAY_RUN_WORKERS.search(line.origin))
    above = line.continues
    is_a_rest = above and above.read_by and re.search("(?i)error|exception|fatal", above.text)
    if not (
        is_of_another_program or is_a_rest or line.commented or is_source_code(line) or _HARMLESS.search(line.message)
    ):
        yield Unread(line, resembles)


@FORMAT.reads(
    r"^ *+(?:\[[\w-]{0,64}\] ?)?(?:\w{1,20}+: ++)?"
    r"(?P<job>[A-Z]\w{0,80}+(?:\\[\w\\]{1,200}+|(?= \.{4})))(?<!Exception)(?:$|[ .])"
    r"|\.{4} .{0,80}\bFAIL",
    *("\\", "...."),
    samples={"  2025-03-04 10:00:04 App\\Jobs\\Mail ...... 12ms ABORTED": Resembles.JOB_ROW},
)
def job_row(line: Line, match: Match) -> Events:
    # `artisan about` has dots too, and no stamp. A wrapped row's end is read with its start.
    if line.continues or not (line.app_clock or ("...." in line.message and re.search(r"\\|FAIL", line.message))):
        return
    for event in _unread(line, Resembles.JOB_ROW):
        yield event
        if match["job"]:
            yield JobRow(line, match["job"], Step.UNREAD)


@FORMAT.reads(
    cell(rf"(?i:{'|'.join(_BAD_STATES)})|[\w:]{{0,30}}(?:{'|'.join(_POD_STATES)})"),
    *in_each_case(_BAD_STATES),
    *_POD_STATES,
    only_if=may_have_cells,
    samples={"mailer   web-2   Crashed   3 days": Resembles.STATUS},
)
def status(line: Line, match: Match) -> Events:
    """A row, and not a header, a legend or a field with its label."""
    cells = cells_of(line.message)
    is_a_field = len(cells) == 2 and cells[0].endswith((":", "Failed"))
    if len(cells) > 1 and not are_titles(cells) and not is_a_field:
        yield from _unread(line, Resembles.STATUS)


@FORMAT.reads(
    rf"^ *+(?:{_TOOL})?(?:PHP )?"
    rf"(?:(?:(?i:error|fatal(?: error)?|panic)|CRITICAL)(?:: |, (?=.*[:/])| \[| \()|(?:ERROR|CRIT|FATAL) {{2}})"
    rf"|(?i:[\[<](?:{'|'.join(_LEVELS)})[\]>]|\b(?:level|severity)\"?[=:] ?\"?(?:{'|'.join(_LEVELS)})\b)"
    r"|^ *+(?:Uncaught )?[A-Z][\w\\.]{0,200}+(?:(?<=Exception)|(?<=\wError)): |\"error(?:Message|Type)\": ?\""
    rf"|^{_TOOL}.{{0,300}}: (?:Permission denied|No such file or directory|Connection refused|Cannot allocate memory)"
    r"|^(?:supervisord?|php|(?:ba)?sh): (?:couldn't|could not|cannot|unable to) "
    r"|\(core dumped\)$|^zend_mm_heap corrupted",
    *in_each_case(_LEVELS),
    *("Exception", "Permission denied", "No such file", "Connection refused", "Cannot allocate"),
    *(": could", ": cannot", ": unable", "core dumped", "zend_mm_heap"),
    samples={
        "ERROR: the lease on shard 4 was lost": Resembles.ERROR,
        "Aborted (core dumped)": Resembles.ERROR,
        'level=error msg="consumer is gone"': Resembles.ERROR,
        '{"errorType":"Runtime.ExitError","errorMessage":"exit status 2"}': Resembles.ERROR,
    },
)
def error(line: Line, match: Match) -> Events:
    yield from _unread(line, Resembles.ERROR)


@FORMAT.reads(
    rf"(?i)\b(?:{'|'.join((*_LEVELS, *_TROUBLE))})\b(?![=\"'_.-]|: 0\b)(?<!\b0 failed)",
    *in_each_case((*_LEVELS, *_TROUBLE)),
    *("Unable to", "Could not", "Couldn't", "No such"),
    needs_stamp=True,
    samples={"2025-03-04 10:00:04 consumer 3 could not renew its lease": Resembles.ERROR},
)
def logged_trouble(line: Line, match: Match) -> Events:
    """Plain words count only in a line that has a stamp."""
    yield from _unread(line, Resembles.ERROR)
