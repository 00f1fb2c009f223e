"""From sources to an answer."""

from collections.abc import Mapping
from typing import Any

from bot.classifier.answer import FOUR_LINES, Answer, ConfigWarning, Finding, Pool, ProgramState
from bot.classifier.history.config import Given
from bot.classifier.history.programs import Role
from bot.classifier.history.sources import read
from bot.classifier.report import pool, scope
from bot.classifier.report.all_clear import Clearance, clearance
from bot.classifier.report.commands import manager_name, start_command
from bot.classifier.report.explain import explanation
from bot.classifier.report.facts import facts
from bot.classifier.report.findings import cite, finding, lines_of, ranked
from bot.classifier.report.next_step import next_step
from bot.classifier.report.queues import QueueReport
from bot.classifier.report.unread import also_seen, unread_lines
from bot.classifier.report.usual_causes import with_usual_causes
from bot.classifier.report.warnings import warnings
from bot.classifier.report.warnings_now import WORK_AT_RISK
from bot.classifier.rules import find_causes
from bot.classifier.rules.evidence import Evidence
from bot.classifier.text.line import Source
from bot.classifier.text.stamps import iso
from bot.classifier.verdicts import Severity, Verdict

_MOST_CITED = 12
_MOST_LISTED = 50
_MOST_WORDS = 40
"""For the summary and the pool's together, which leaves the Slack card room for the rest."""
_RUN_AND_TAKE_NOTHING = (Verdict.QUEUE_NOT_CONSUMED, Verdict.MAINTENANCE_MODE)
"""The processes are there, so starting them would change nothing."""


def classify(sources: Mapping[str, str], **typed: Any) -> Answer:
    """Says what happened to the workers and how the pool stands.

    `sources` maps a name to its text, in the order of arrival. `typed` are the fields of `Given`.
    """
    return with_usual_causes(answer_for(investigate(sources, **typed)), sources)


def investigate(sources: Mapping[str, str], **typed: Any) -> Evidence:
    """The history with every cause found, for a caller that needs more than the answer."""
    evidence = Evidence(sources, Given(**typed).parsed())
    find_causes(evidence)
    return evidence


def explain(sources: Mapping[str, str], **typed: Any) -> str:
    """Which rule made each finding, and which pattern read each cited line, for which workload."""
    evidence = investigate(sources, **typed)
    queues = QueueReport(evidence)
    states = [pool.of_program(evidence, program) for program in evidence.programs]
    overall = queues.applied_to(pool.overall(evidence, states))
    groups = ranked(evidence, states, overall)[:_MOST_LISTED]
    return "\n".join(explanation(evidence, groups, [*overall.lines, *queues.lines]))


def holds_evidence(text: str) -> bool:
    """Whether any format reads an event or a fact from the text. Talk about an incident is not evidence."""
    return read(Source("", 0), text).is_evidence


def answer_for(evidence: Evidence) -> Answer:
    queues = QueueReport(evidence)
    states = [pool.of_program(evidence, program) for program in evidence.programs]
    overall = queues.applied_to(pool.overall(evidence, states))
    raised = warnings(evidence)
    risks = [warning for warning in raised if warning.id in WORK_AT_RISK]
    cleared = clearance(evidence, overall, queues, raised)
    groups = ranked(evidence, states, overall)
    findings = [finding(evidence, causes) for causes in groups[:_MOST_LISTED]]
    lead = groups[0][-1]
    overall = pool.told_of(lead.program, overall, states)
    known = facts(evidence, lead)
    versions = evidence.config.settings("laravel_version")
    program = lead.program or (overall.program.name if overall.program else None)
    is_out = overall.pool in (Pool.DOWN, Pool.DEGRADED) and lead.verdict not in _RUN_AND_TAKE_NOTHING
    return Answer(
        verdict=lead.verdict,
        pool=overall.pool,
        confidence=lead.confidence,
        summary=" ".join([_summary(findings[0], risks), *also_seen(evidence, lead)]),
        pool_summary=_pool_summary(evidence, overall, cleared, findings[0].summary),
        evidence=cite([*lines_of(groups[0]), *overall.lines, *queues.lines], _MOST_CITED),
        facts=known,
        missing=[name for name in FOUR_LINES if getattr(known, name) is None],
        warnings=raised,
        next_step=next_step(
            evidence, lead, overall, all_clear=cleared.is_given, idle=cleared.is_idle, at_risk=bool(risks)
        ),
        findings=findings,
        programs=_program_states(states, overall),
        program=findings[0].program,
        job=lead.job,
        ends_at=iso(evidence.ends_at),
        laravel_version=versions[-1].value if versions else None,
        all_clear=cleared.is_given,
        under_horizon=(lead.workload or evidence).under_horizon,
        idle=cleared.is_idle,
        unread=[line.cite() for line in unread_lines(evidence)[:_MOST_CITED]],
        queues=queues.states[:_MOST_LISTED],
        looked_at=queues.looked_at,
        app=scope.app(evidence),
        environment=scope.environment(evidence),
        manager=manager_name(evidence, program),
        start_command=start_command(evidence, program) if is_out else None,
    )


def _summary(lead: Finding, risks: list[ConfigWarning]) -> str:
    """A warning that work is at risk now leads, unless a finding is graver."""
    if not risks or lead.verdict.severity <= Severity.WORK_AT_RISK:
        return lead.summary
    return f"{risks[0].message} {lead.summary}" if lead.verdict.severity is Severity.JOB_ERROR else risks[0].message


def _pool_summary(evidence: Evidence, state: pool.PoolState, cleared: Clearance, summary: str) -> str:
    """How the processes stand, and then the queues. Once the pool is out, a long summary takes the queues' room."""
    of_the_processes = pool.sentence(evidence, state, tells_of_jobs=bool(cleared.sentence))
    both = f"{of_the_processes} {cleared.sentence}".rstrip()
    is_told = cleared.queue is not None and cleared.queue in summary
    is_too_long = state.pool is not Pool.UP and len(f"{summary} {both}".split()) > _MOST_WORDS
    return of_the_processes if is_told or is_too_long else both


def _program_states(states: list[pool.PoolState], overall: pool.PoolState) -> list[ProgramState]:
    """Queue programs first, and of those the worst."""
    listed = []
    for state in states:
        if program := state.program:
            shown = overall if overall.program is program and program.role is Role.QUEUE else state
            listed.append(ProgramState(program.name, program.role.value, shown.pool, shown.detail))
    listed.sort(key=lambda state: (list(Role).index(Role(state.role)), -state.pool.severity))
    return listed[:_MOST_LISTED]
