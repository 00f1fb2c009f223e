"""Warnings about a job's way to its worker: where it is sent, the store that keeps it, and the locks on it."""

from collections.abc import Callable, Iterator
from functools import partial

from bot.classifier.events.configuration import Setting
from bot.classifier.events.queues import Danger
from bot.classifier.events.watch import NoScheduler
from bot.classifier.report.warnings_now import hazards
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_flow import Flow, flows
from bot.classifier.rules.queues import jobs_wait

_NO_QUEUE = {"sync": "run inside the web request", "null": "are dropped"}


def _bypassed(evidence: Evidence) -> Iterator[str]:
    routes = evidence.looks.routes
    # Each server has its own settings. A pasted .env counts only where no running application says otherwise.
    settings = evidence.events(Setting)
    reported = [one for one in settings if one.name == "default_connection"]
    for setting in reported or [one for one in settings if (one.name, one.scope) == ("env", "QUEUE_CONNECTION")][-1:]:
        effect = _NO_QUEUE.get(routes.driver(setting.value) or "")
        # Jobs that name a connection of their own still reach it.
        gets_jobs = any(one.is_in_use and (not reported or one.of_this_run([setting])) for one in flows(evidence))
        if effect and (routes.all or evidence.queue_programs) and not gets_jobs:
            yield f"The app's queue connection is {setting.value}, so jobs {effect}, and the workers get none."


def _stale_config(evidence: Evidence) -> Iterator[str]:
    settings = evidence.events(Setting)
    for in_force in (one for one in settings if one.name == "default_connection"):
        beside = {(one.name, one.scope): one.value for one in settings if one.line.run == in_force.line.run}
        in_file = beside.get(("env", "QUEUE_CONNECTION"), in_force.value)
        if in_file != in_force.value and beside.get(("config_cached", None)) != "no":
            yield f".env says QUEUE_CONNECTION={in_file}, but the cached configuration sends jobs to {in_force.value}."


def _hazards(danger: Danger, message: str, evidence: Evidence) -> Iterator[str]:
    return (message.format(hazard.subject) for hazard in hazards(evidence, danger))


def _abandoned(evidence: Evidence) -> Iterator[str]:
    for one in flows(evidence):
        if one.flow is Flow.ABANDONED:
            yield f"{jobs_wait(one)}. No worker serves that queue, and nothing new arrives on it."


def _no_scheduler(evidence: Evidence) -> Iterator[str]:
    for event in evidence.events(NoScheduler):
        if not any(one.is_in_use for one in flows(evidence)):
            tasks = "a scheduled task" if event.tasks == 1 else f"{event.tasks} scheduled tasks"
            yield f"The app has {tasks}, and nothing on this server runs schedule:run. Scheduled jobs may not be sent."


_EVICTS = "Redis evicts keys when it is full ({}), so queued jobs can vanish."
_SHARED = "The workers of another app ({}) take this app's jobs, and run them with their own code and database."

CHECKS: dict[str, Callable[[Evidence], Iterator[str]]] = {
    "JOBS_BYPASS_THE_QUEUE": _bypassed,
    "STALE_CONFIG_CACHE": _stale_config,
    "REDIS_EVICTS_KEYS": partial(_hazards, Danger.REDIS_EVICTS_KEYS, _EVICTS),
    "QUEUE_SHARED_WITH_ANOTHER_APP": partial(_hazards, Danger.QUEUE_SHARED_WITH_ANOTHER_APP, _SHARED),
    "STALE_JOB_LOCK": partial(_hazards, Danger.STALE_JOB_LOCK, "{}."),
    "ABANDONED_QUEUE": _abandoned,
    "SCHEDULER_NOT_SEEN": _no_scheduler,
}
