"""Counts of the `jobs` table, as the sqlite3, mysql and psql clients print them.

The query says best what each column means. Without it, the headings must.
"""

import re
from math import inf
from typing import NamedTuple

from bot.classifier.events.queues import EveryQueueCounted, QueueCount
from bot.classifier.formats.pattern import Events, Format, Match
from bot.classifier.formats.queues.sql_results import RECORD_START, Result, Row, result_in
from bot.classifier.formats.queues.terminal import count, is_prompt
from bot.classifier.formats.table import row_text
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

FORMAT = Format()

_DRIVER = "database"
_QUERY_LINES = 12
_RECORD_LINES = 4
_TABLE_LINES = 500
_EPOCH_FROM = 10**9
"""A number this large in an age column is a time stamp."""

_COUNT_TITLES = r"count|cnt|n|c|num|total\w*|jobs|jobs?_count|size"
_ROLES = {
    # A column's expression in the query, or else its heading.
    "queue": r"queue\b.*",
    "oldest": r".*- ?min\((?:created|available)_at\).*|(?:oldest|age)\w*",
    "ready": r"(?:sum|count)\(.*available_at ?<.*|ready|available",
    "reserved": r"count\(reserved_at\).*|(?:sum|count)\(.*reserved_at is not null.*|reserved\w*|running",
    "unreserved": r"(?:sum|count)\(.*reserved_at is null.*|pending|waiting",
    "max_attempts": r"max\(attempts\).*|(?:max_)?attempts",
    "size": rf"count\((?:\*|id|1)?\)(?! filter).*|{_COUNT_TITLES}",
}
_COUNTS = {"size", "unreserved", "ready"}
_HARMLESS_FILTER = r"reserved_at is null|available_at ?<=? ?[\w(),'%: ]+?(?= and |$)| and "
"""It leaves out only jobs that are not waiting."""
_SOME_QUEUES = r"queue ?(?:(?:not )?in ?\([^)]*\)|(?:(?:not )?like|!=|<>) ?'[^']*')"
_QUERY = regex(
    r"(?P<quote>')?select (?P<columns>(?:(?!select ).)*?) from jobs\b(?: as)?(?: (?!where|group|order|limit)\w+)?"
    r"(?: where (?P<filter>.*?))?(?P<tail> (?:group|order) by .*?| limit .*?)?"
    r"(?: ?(?:[;\"]|\\g|$)|(?(quote)'(?: |$)|(?!)))"
)
"""It ends at a semicolon, at `\\G`, or at the shell's closing quote."""
_SILENT_CLIENT = regex(r"sqlite|mysql |mariadb |psql (?:\S+ ){0,9}?-[Aq]{0,2}t")
"""These print nothing at all for an empty result."""
_ARGUMENTS = regex(r"""["']?(?: ?[a-z/-][\w./-]*+){0,4}""")
_CONTINUATION = r"^ *(?:->|\.\.\.>|\w+-[#>]|>) "


class _Table(NamedTuple):
    columns: list[str]
    """For each column, the field of QueueCount that it fills, or ""."""
    queue: str | None = None
    """The one queue that the query asks for."""
    is_partial: bool = False
    """The query picks some queues, by name or with HAVING."""
    limit: float = inf
    ends_the_line: bool = False
    """No redirection follows the query, and no output that lost its line breaks."""


@FORMAT.reads(
    r"(?i)(?<!\w)from [`\"]?(?:\w{1,60}[`\"]?\.[`\"]?)?jobs\b",
    "jobs",
    samples={
        '$ sqlite3 db.sqlite "select queue, count(*) from jobs group by queue"\ndefault|75': EveryQueueCounted,
        "mysql> SELECT queue, COUNT(*)\n    -> FROM jobs\n    -> GROUP BY queue;\nEmpty set": EveryQueueCounted,
        "shop=> select count(*) from jobs;\n count\n-------\n     4\n(1 row)": QueueCount,
    },
)
def query(line: Line, match: Match) -> Events:
    if line.at is not None or "SQL: " in line.message:
        return
    statement, output = _statement_around(line)
    text = " ".join(re.sub(_CONTINUATION, "", one.message[:2000]) for one in statement)
    table = _table_of(text)
    if not table:
        return
    is_typed = is_prompt(statement[0])
    is_silent = not output and is_typed and _SILENT_CLIENT.search(text) and table.ends_the_line
    result = Result([], [], is_whole=True) if is_silent else result_in(output, len(table.columns))
    if result and (not result.rows or _COUNTS & set(table.columns)):
        yield from _look(line, table, result)
    elif is_typed:
        # An error, a layout that is not read here, or a list of jobs that may be cut short.
        yield QueueCount(line, table.queue, driver=_DRIVER)


def _statement_around(line: Line) -> tuple[list[Line], list[Line]]:
    """The lines of the query, and those under it up to the next prompt."""
    statement = [line]
    for above in line.preceding(_QUERY_LINES):
        if "select" in statement[0].message.lower():
            break
        statement.insert(0, above)
    output: list[Line] = []
    for below in line.following(_TABLE_LINES):
        runs_on = re.sub(_CONTINUATION, "", below.message).lstrip().lower()
        if not output and runs_on.startswith(("where ", "and ", "group by", "order by", "having ", "limit ", ";")):
            statement.append(below)
        elif is_prompt(below):
            break
        else:
            output.append(below)
    return statement, output


def _table_of(statement: str) -> _Table | None:
    """None for a query that may leave out waiting jobs."""
    plain = re.sub(r'`|\\?"(?=\w+\\?")|(?<=\w)\\"', "", " ".join(statement.split()))
    found = _QUERY.search(re.sub(r"\b[a-z_]\w*+\.(?=[a-z*])", "", plain.lower()))
    if not found:
        return None
    named = re.search(r"(?i)queue ?= ?['\"]([^'\"]{1,200})['\"]", plain)
    if re.sub(rf"queue ?= ?'[^']*'?|{_SOME_QUEUES}|{_HARMLESS_FILTER}", "", found["filter"] or "").strip():
        return None
    columns = [_role(expression) for expression in _select_list(found["columns"])]
    if "available_at" in (found["filter"] or ""):
        columns = ["ready" if column == "size" else column for column in columns]
    is_partial = "having" in (found["tail"] or "") or bool(re.search(_SOME_QUEUES, found["filter"] or ""))
    limit = re.search(r"limit ([0-9]{1,9})", found["tail"] or "")
    ends_the_line = bool(_ARGUMENTS.fullmatch(found.string, found.end()))
    return _Table(columns, named[1] if named else None, is_partial, int(limit[1]) if limit else inf, ends_the_line)


def _select_list(text: str) -> list[str]:
    expressions, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            expressions.append("")
        else:
            expressions[-1] += character
    return expressions


def _role(column: str) -> str:
    """What a heading or an expression of the select list stands for."""
    return next((role for role, shape in _ROLES.items() if re.fullmatch(shape, column.strip().lower())), "")


def _counted(table: _Table, row: Row) -> QueueCount:
    named = dict(zip(table.columns, row.values, strict=True))
    numbers = {role: count(value.partition(".")[0]) for role, value in named.items()}
    size, unreserved, reserved, oldest = map(numbers.get, ("size", "unreserved", "reserved", "oldest"))
    return QueueCount(
        row.line,
        named.get("queue", table.queue),
        driver=_DRIVER,
        ready=numbers.get("ready"),
        size=size if unreserved is None else unreserved + (reserved or 0),
        reserved=reserved,
        oldest=oldest if oldest is not None and oldest < _EPOCH_FROM else None,
        max_attempts=numbers.get("max_attempts"),
    )


def _look(line: Line, table: _Table, result: Result) -> Events:
    # A later record must not be read again as a whole result, in which the earlier queues would be empty.
    for below in line.following(result.rows[-1].line.index - line.index if result.rows else 0):
        below.taken = True
    rows = _summed([_counted(table, row) for row in result.rows])
    if table.queue:
        yield from rows or [QueueCount(line, table.queue, driver=_DRIVER, size=0)]
    elif "queue" not in table.columns and any(row.waiting != 0 for row in rows):
        yield from rows
    else:
        if not result.is_whole:
            yield QueueCount(line, None, driver=_DRIVER)
        elif not table.is_partial and len(result.rows) < table.limit:
            yield EveryQueueCounted(line, driver=_DRIVER)
        yield from (row for row in rows if row.queue)


def _summed(rows: list[QueueCount]) -> list[QueueCount]:
    """A query that groups by a second column gives a queue several rows. Only their sizes can be added up."""
    by_queue: dict[str | None, QueueCount] = {}
    for row in rows:
        if earlier := by_queue.get(row.queue):
            size = sum(one.size or one.ready or 0 for one in (earlier, row))
            by_queue[row.queue] = QueueCount(earlier.line, row.queue, driver=_DRIVER, size=size)
        else:
            by_queue[row.queue] = row
    return list(by_queue.values())


@FORMAT.reads(
    # Horizon's workload has "Processes". Where only single spaces part the words, one must be a count's title.
    rf"(?i)^(?!.{{0,300}}processes)(?=.{{0,300}}(?:[|│,:=\t]|  |\b(?:{_COUNT_TITLES}|ready|pending|waiting)\b))"
    r"[ |│\"']*+(?:[\w()*]{1,40}+[ |│\t,\"']++){0,6}?(?:queue\b.{0,300}|count(?:\(\*\))?|total)$"
    rf"|^{RECORD_START}|^ *+\[\{{\"(?:queue|count)",
    *("queue", "count", "COUNT", "total", " 1. row ", "RECORD 1 "),
    samples={
        "+---------+----------+\n| queue   | count(*) |\n| default |       75 |": EveryQueueCounted,
        " queue | count\n mail  |    2": EveryQueueCounted,
        "-[ RECORD 1 ]--\nqueue | mail\ncount | 2": EveryQueueCounted,
        '[{"queue":"mail","count(*)":2}]': EveryQueueCounted,
    },
)
def heading(line: Line, match: Match) -> Events:
    """A result whose query was not pasted."""
    if line.at is not None or any(
        re.search(r"(?i)\bfrom \S|failed", above.message[:2000]) for above in line.preceding(4)
    ):
        return
    # The pattern is loose, so the first lines must look right before a long result is read.
    start = [line, *line.following(_RECORD_LINES)]
    words = {_role(word) for one in start for word in re.findall(r"[\w()*]+", row_text(one)[:2000])}
    if "queue" not in words or not _COUNTS & words:
        return
    result = result_in([line, *line.following(_TABLE_LINES)])
    columns = [_role(heading) for heading in result.headings] if result else []
    if result and "queue" in columns and _COUNTS & set(columns):
        yield from _look(line, _Table(columns), result)
