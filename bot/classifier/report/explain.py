"""How an answer came about: the rule behind each finding, and the pattern and workload of each line."""

from collections.abc import Iterator

from bot.classifier.report.findings import lines_of
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line, Owner, shorten

_LONGEST_QUOTE = 100


def explanation(evidence: Evidence, groups: list[list[Cause]], other_lines: list[Line]) -> Iterator[str]:
    """`groups` are the findings, and `other_lines` those that show the pool and the queues."""
    yield "Workloads"
    yield from (f"  {_name(workload)}" for workload in (*evidence.workloads, *evidence.replicas))
    for causes in groups:
        last = causes[-1]
        judged = last.workload
        where = _name(judged) if isinstance(judged, Workload) and judged is not evidence else "all the evidence"
        yield f"{last.verdict}{f' ({last.kind})' if last.kind else ''}, {last.status}"
        yield f"  rule {last.rule or 'none'}, on {where}"
        yield from map(_told, dict.fromkeys(lines_of(causes)))
    if other_lines:
        yield "The pool and the queues"
        yield from map(_told, dict.fromkeys(other_lines))


def _name(workload: Workload) -> str:
    programs = [program.name for program in workload.managed_programs]
    host = workload.owner.host or (f"on {workload.machine}" if workload.machine else "")
    return f"{workload.owner.replica or workload.owner.program or ', '.join(programs) or 'the workers'} {host}".strip()


def _told(line: Line) -> str:
    cited = line.cite()
    quote = shorten(cited.text, _LONGEST_QUOTE)
    return f"  {cited.source}:{cited.line}: {quote}\n      read by {line.read_by}, {_whose(line.owner)}"


def _whose(owner: Owner) -> str:
    return (
        f"from {owner.replica or owner.program or 'any program'} {owner.host}".strip()
        if any(owner)
        else "shows no owner"
    )
