"""The values that a filing needs. A default that was merely assumed is never one of them."""

from bot.classifier.answer import TYPED, Fact, Facts
from bot.classifier.events.collector import CollectorEnded
from bot.classifier.events.processes import SpawnFailed, State
from bot.classifier.history.config import Value, ends_at_limit, only
from bot.classifier.history.programs import Role
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.evidence import Evidence
from bot.classifier.verdicts import JOB_TIMEOUTS, Verdict
from bot.values import NONE

_SAME_EXIT = {"exit status 137": "terminated by SIGKILL", "exit status 139": "terminated by SIGSEGV"}
_MAY_BE_ONE_JOBS = (*JOB_TIMEOUTS, Verdict.SIGNAL_DEATH_NOT_YET_A_TIMEOUT, Verdict.JOB_STUCK)
_MAY_HAVE_RUN = ("spawn error", "abnormal termination")
"""supervisorctl gives these for a worker that exits at once, too."""


def facts(evidence: Evidence, lead: Cause) -> Facts:
    config, given = (lead.workload or evidence).config, evidence.config.given
    program = lead.program or evidence.only_program
    return Facts(
        owner=_fact(None, given.owner),
        job_timeout=_fact(_job_timeout(evidence, config.job_timeout(lead.job), lead), given.job_timeout),
        worker_timeout=_fact(_worker_timeout(evidence, config.worker_timeouts(program), lead), given.worker_timeout),
        retry_after=_fact(config.retry_after(program), given.retry_after),
        last_exit=_last_exit(evidence, lead),
    )


def _fact(value: Value | None, typed: int | str | None) -> Fact | None:
    if value is None or value.line is None:
        return None if typed is None else Fact(typed, TYPED)
    return Fact(value.value, value.line.source.name, None if typed == value.value else typed, value.fallback)


def _job_timeout(evidence: Evidence, shown: Value | None, lead: Cause) -> Value | None:
    if lead.jobless:
        return shown or Value(NONE, lead.lines[-1])
    if lead.job or not evidence.is_collected:
        return shown
    if lead.verdict in _MAY_BE_ONE_JOBS:
        # The collector lists the jobs that it came across, and none of them need be this one.
        return None
    if shown or evidence.config.given.job_timeout or not _is_whole(evidence):
        return shown
    return Value(NONE, evidence.events(CollectorEnded)[-1].line)


def _worker_timeout(evidence: Evidence, timeouts: list[Value], lead: Cause) -> Value | None:
    """Of several timeouts, the one that the job ran into. Else the longest, if the collector shows them all."""
    fitting = [one for one in timeouts if lead.ran_for and one.seconds and ends_at_limit(lead.ran_for, one.seconds)]
    longest = max(timeouts, key=lambda one: one.seconds or 0, default=None) if evidence.is_collected else None
    return only(timeouts) or only(fitting) or longest


def _last_exit(evidence: Evidence, lead: Cause) -> Fact | None:
    typed = evidence.config.given.last_exit
    if lead.verdict in (Verdict.QUEUE_NOT_CONSUMED, Verdict.MAINTENANCE_MODE):
        return _fact(Value(NONE, lead.lines[-1]), typed)
    deaths = [
        death
        for death in (lead.workload or evidence).deaths
        if evidence.role(death.program) is not Role.OTHER
        and (lead.program is None or death.program in (lead.program, None))
        and (death.exit.words or not death.exit.recap)
    ]
    if deaths and (words := deaths[-1].exit.words):
        agrees = _SAME_EXIT.get(typed or "", typed) == _SAME_EXIT.get(words, words)
        return _fact(Value(words, deaths[-1].line), None if agrees else typed)
    if not typed and not deaths and _never_exited(evidence, lead):
        return Fact(NONE, lead.lines[-1].source.name)
    if not typed and not deaths and _is_whole(evidence):
        return Fact(NONE, evidence.events(CollectorEnded)[-1].line.source.name)
    return _fact(None, typed)


def _is_whole(evidence: Evidence) -> bool:
    """Whether the collector ran to its end. If it shows no job or no exit then, there is none."""
    return bool(evidence.events(CollectorEnded))


def _never_exited(evidence: Evidence, lead: Cause) -> bool:
    """Horizon reports no exits of its workers, and a worker that never started has none."""
    if lead.verdict is Verdict.SUPERVISOR_GAVE_UP:
        return any(one.line in lead.lines and one.reason not in _MAY_HAVE_RUN for one in evidence.events(SpawnFailed))
    if lead.verdict is Verdict.WORKERS_STOPPED:
        statuses = [one.status for one in evidence.processes if one.name.program == lead.program and one.status]
        paused = any(one.state is State.PAUSED and one.process and one.process.manager.only_lists for one in statuses)
        return paused or (bool(statuses) and all(status.never_started for status in statuses))
    return lead.verdict is Verdict.JOB_TIMEOUT_SEEN and evidence.under_horizon
