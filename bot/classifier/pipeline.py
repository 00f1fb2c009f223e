"""From sources to an answer."""

from collections.abc import Mapping
from itertools import islice
from typing import TypedDict, Unpack

from bot.classifier.answer import FOUR_LINES, Answer, Pool, ProgramState
from bot.classifier.history.config import Given
from bot.classifier.history.each_place import places_to_judge, sources_at
from bot.classifier.history.programs import Role
from bot.classifier.history.sources import as_condensed, read
from bot.classifier.report import pool, scope
from bot.classifier.report.all_clear import Clearance, clearance
from bot.classifier.report.commands import manager_name, start_command
from bot.classifier.report.facts import facts
from bot.classifier.report.findings import cite, finding, lines_of, ranked
from bot.classifier.report.next_step import next_step
from bot.classifier.report.queues import QueueReport
from bot.classifier.report.warnings import warnings
from bot.classifier.rules import RULES
from bot.classifier.rules.incident import Incident, Local
from bot.classifier.rules.other_places import MOST_PLACES, hidden_causes, too_many_places
from bot.classifier.text.line import Source
from bot.classifier.text.stamps import iso
from bot.classifier.verdicts import Verdict
from bot.values import parse_last_exit, parse_owner, parse_seconds

_MOST_CITED = 12
_MOST_LISTED = 50
_MOST_WORDS = 40
"""For the summary and the pool's together, which leaves the Slack card room for the rest."""
_RUN_AND_TAKE_NOTHING = (Verdict.QUEUE_NOT_CONSUMED, Verdict.MAINTENANCE_MODE)
"""The processes are there, so starting them would change nothing."""


class Typed(TypedDict, total=False):
    """What a person typed."""

    owner: str | None
    job_timeout: int | str | None
    worker_timeout: int | str | None
    retry_after: int | str | None
    last_exit: int | str | None
    program: str | None


def classify(sources: Mapping[str, str], **typed: Unpack[Typed]) -> Answer:
    """Says what happened to the workers and how the pool stands.

    `sources` maps a name to its text, in the order of arrival.
    """
    return answer_for(investigate(sources, **typed))


def investigate(
    sources: Mapping[str, str],
    *,
    owner: str | None = None,
    job_timeout: int | str | None = None,
    worker_timeout: int | str | None = None,
    retry_after: int | str | None = None,
    last_exit: int | str | None = None,
    program: str | None = None,
) -> Incident:
    """The history with every cause found, for a caller that needs more than the answer."""
    given = Given(
        owner=parse_owner(owner),
        job_timeout=parse_seconds(job_timeout),
        worker_timeout=parse_seconds(worker_timeout),
        retry_after=parse_seconds(retry_after),
        last_exit=parse_last_exit(last_exit),
        program=(program or "").strip() or None,
    )
    incident = _with_causes(sources, given)
    places = list(islice(places_to_judge(incident), MOST_PLACES + 1))
    if len(places) > MOST_PLACES:
        incident.add(too_many_places(places[-1].place))
    elif places:
        logs = {name: as_condensed(text) for name, text in sources.items()}
        for place, where in places:
            incident.by_place.append(Local(where, _with_causes(sources_at(place, incident, logs), given)))
    for cause in hidden_causes(incident):
        incident.add(cause)
    return incident


def _with_causes(sources: Mapping[str, str], given: Given) -> Incident:
    incident = Incident(sources, given)
    for rule in RULES:
        for cause in rule(incident):
            incident.add(cause)
    return incident


def holds_evidence(text: str) -> bool:
    """Whether any format reads an event or a fact from the text. Talk about an incident is not evidence."""
    return read(Source("", 0), text).is_evidence


def answer_for(incident: Incident) -> Answer:
    queues = QueueReport(incident)
    standings = [pool.of_program(incident, program) for program in incident.programs]
    overall = queues.applied_to(pool.overall(incident, standings))
    raised = warnings(incident)
    cleared = clearance(incident, overall, queues, raised)
    groups = ranked(incident, standings, overall)
    findings = [finding(incident, causes) for causes in groups[:_MOST_LISTED]]
    lead = groups[0][-1]
    overall = pool.told_of(lead.program, overall, standings)
    known = facts(incident, lead)
    versions = incident.config.settings("laravel_version")
    program = lead.program or (overall.program.name if overall.program else None)
    is_out = overall.pool in (Pool.DOWN, Pool.DEGRADED) and lead.verdict not in _RUN_AND_TAKE_NOTHING
    return Answer(
        verdict=lead.verdict,
        pool=overall.pool,
        confidence=lead.confidence,
        summary=findings[0].summary,
        pool_summary=_pool_summary(incident, overall, cleared, findings[0].summary),
        evidence=cite([*lines_of(incident, groups[0]), *overall.lines, *queues.lines], _MOST_CITED),
        facts=known,
        missing=[name for name in FOUR_LINES if getattr(known, name) is None],
        warnings=raised,
        next_step=next_step(incident, lead, overall, all_clear=cleared.is_given),
        findings=findings,
        programs=_program_states(standings, overall),
        program=findings[0].program,
        job=lead.job,
        ends_at=iso(incident.ends_at),
        laravel_version=versions[-1].value if versions else None,
        all_clear=cleared.is_given,
        idle=cleared.is_idle,
        queues=queues.states[:_MOST_LISTED],
        looked_at=queues.looked_at,
        app=scope.app(incident),
        environment=scope.environment(incident),
        manager=manager_name(incident, program),
        start_command=start_command(incident, program) if is_out else None,
    )


def _pool_summary(incident: Incident, standing: pool.Standing, cleared: Clearance, summary: str) -> str:
    """How the processes stand, and then the queues. Once the pool is out, a long summary takes the queues' room."""
    of_the_processes = pool.sentence(incident, standing)
    both = f"{of_the_processes} {cleared.sentence}".rstrip()
    is_told = cleared.queue is not None and cleared.queue in summary
    is_too_long = standing.pool is not Pool.UP and len(f"{summary} {both}".split()) > _MOST_WORDS
    return of_the_processes if is_told or is_too_long else both


def _program_states(standings: list[pool.Standing], overall: pool.Standing) -> list[ProgramState]:
    """Queue programs first, and of those the worst."""
    states = []
    for standing in standings:
        if program := standing.program:
            shown = overall if overall.program is program and program.role is Role.QUEUE else standing
            states.append(ProgramState(program.name, program.role.value, shown.pool, shown.detail))
    states.sort(key=lambda state: (list(Role).index(Role(state.role)), -state.pool.severity))
    return states[:_MOST_LISTED]
