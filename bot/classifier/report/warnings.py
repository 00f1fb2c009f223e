"""Settings that will cause trouble, whether or not they have yet."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from bot.classifier.answer import ConfigWarning
from bot.classifier.events.application import SlowJob, Step
from bot.classifier.history.config import Value, has_flag, option, oversleeps
from bot.classifier.history.programs import Role, is_other
from bot.classifier.report import queue_warnings, warnings_now
from bot.classifier.report.warnings_now import About, Messages
from bot.classifier.rules.cause import the_job
from bot.classifier.rules.evidence import Evidence
from bot.classifier.text.line import told_at
from bot.classifier.verdicts import JOB_TIMEOUTS
from bot.values import NONE

_SUPERVISOR_STOP_WAIT = 10
_KILL_DELAY = 4
"""Seconds by which a logged kill may follow the timeout, when nothing held up the alarm."""
_KILL_DELAY_SHARE = 0.1
"""The same for a long timeout, as a share of it."""
_NEAR_THE_TIMEOUT = 0.8
_TOO_FEW_MILLISECONDS = 100


def _programs(evidence: Evidence) -> list[str | None]:
    """Each program with a worker command, or else the one nameless worker."""
    sections = [
        one.scope
        for one in evidence.config.settings("section")
        if one.scope and re.search("(?i)queue|worker|horizon", one.scope) and not is_other(one.scope)
    ]
    named = [*(command.program for command in evidence.config.workers()), *sections]
    return [name for name in dict.fromkeys(named) if evidence.role(name) is not Role.OTHER] or [None]


def _longest(values: list[Value]) -> int:
    return max((value.seconds or 0 for value in values), default=0)


def _in_force(evidence: Evidence, program: str | None = None) -> int:
    """The longest timeout in force, or 0."""
    own, workers = evidence.config.job_timeouts(), evidence.config.worker_timeouts(program)
    return _longest([*own, *(workers if not own or any(value.value == NONE for value in own) else [])])


def _retry_after(evidence: Evidence) -> Messages:
    for program in _programs(evidence):
        retry_after, timeout = evidence.config.retry_after(program), _in_force(evidence, program)
        if retry_after and retry_after.seconds and timeout >= retry_after.seconds:
            fallback = ", the fallback in the configuration" if retry_after.fallback else ""
            yield (
                f"The timeout ({timeout} s) is not below retry_after ({retry_after.seconds} s{fallback}), "
                "so a job that is still running can be handed out again and run twice."
            )


def _stop_wait(evidence: Evidence) -> Messages:
    for program in _programs(evidence):
        timeout = _in_force(evidence, program)
        names = ("stopwaitsecs", "TimeoutStopSec", "stop_grace_period", "terminationGracePeriodSeconds")
        shown = [setting for name in names for setting in evidence.config.settings(name, program)]
        waits = [(f"{one.name} ({one.value} s)", int(one.value)) for one in shown if one.value.isdecimal()]
        if not shown and _has_section(evidence, program):
            waits = [("stopwaitsecs is not set, and its default of 10 s", _SUPERVISOR_STOP_WAIT)]
        for words, seconds in waits:
            if seconds < timeout:
                message = f"{words} is below the timeout ({timeout} s), so a stop or deploy can kill a job halfway."
                yield About(program, message)


def _has_section(evidence: Evidence, program: str | None) -> bool:
    return any(setting.scope == program for setting in evidence.config.settings("section"))


def _sleep(evidence: Evidence) -> Messages:
    for command in filter(oversleeps, evidence.config.workers()):
        yield (
            f"--sleep ({option(command, 'sleep')} s) is not below --timeout ({option(command, 'timeout')} s), "
            "so a worker with nothing to do is killed in its sleep."
        )


def _not_enforced(evidence: Evidence) -> Messages:
    if any(has_flag(command, "once") for command in evidence.config.workers()):
        yield "A worker run with --once sets no alarm, so no timeout applies."
    own = evidence.config.job_timeouts()
    if any(value.value == 0 for value in (*own, *([] if _longest(own) else evidence.config.worker_timeouts()))):
        yield "A timeout of 0 turns the alarm off, so a job can run for ever."
    if evidence.config.settings("pcntl"):
        yield "PHP's pcntl functions are not available, and without them no timeout applies."


def _not_restarted(evidence: Evidence) -> Messages:
    consequence = "so workers that exit cleanly, as after queue:restart, are not started again."
    for program in _programs(evidence):
        values = {setting.value for setting in evidence.config.settings("autorestart", program)}
        is_default = not values and _has_section(evidence, program)
        if is_default or values - {"true", "yes", "on", "1"}:
            yield About(program, f"autorestart is not true, {consequence}")
    if any(setting.value not in ("always", "on-success") for setting in evidence.config.settings("Restart")):
        yield f"Restart is not always, {consequence}"


def _memory_flag(evidence: Evidence) -> Messages:
    for command in evidence.config.workers():
        own = dict(command.options).get("memory_limit")
        for text in [own] if own else [setting.value for setting in evidence.config.settings("memory_limit")]:
            megabytes, flag = _megabytes(text), option(command, "memory")
            if megabytes and flag and flag >= megabytes:
                yield (
                    f"--memory ({flag} MB) is not below PHP's memory_limit ({megabytes} MB), "
                    "so PHP's fatal error comes before the worker's clean stop."
                )


def _container_memory(evidence: Evidence) -> Messages:
    limits = evidence.config.settings("container_memory")
    for command in evidence.config.workers():
        # Of several limits, one with no name may be a sidecar's.
        own = [one for one in limits if one.scope and one.scope == command.program]
        own = own or [one for one in limits if len(limits) == 1 and not (one.scope and command.program)]
        flag = option(command, "memory")
        if own and flag and flag >= int(own[-1].value):
            yield (
                f"--memory ({flag} MB) is not below the container's limit ({own[-1].value} MB), "
                "so the worker is killed before it can stop cleanly."
            )


def _megabytes(memory_limit: str) -> int | None:
    size = re.fullmatch(r"(\d{1,15})([KMG]?)", memory_limit.upper())
    return int(size[1]) * {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}[size[2]] // 2**20 if size else None


def _blocking_io(evidence: Evidence) -> Messages:
    for cause in evidence.causes:
        if cause.verdict in JOB_TIMEOUTS and cause.ran_for and evidence.config.job_timeout(cause.job):
            limit = _longest(evidence.config.timeouts(cause.program, cause.job))
            if limit and cause.ran_for > limit + max(_KILL_DELAY, limit * _KILL_DELAY_SHARE):
                yield (
                    f"The job ran {cause.ran_for:.0f} s against a timeout of {limit} s. "
                    "The alarm had to wait for a blocking call, so the HTTP client needs its own timeouts."
                )


def _near_timeout(evidence: Evidence) -> Messages:
    finished = [(run.seconds or 0, run.job) for run in evidence.jobs.runs if run.outcome is Step.DONE]
    finished += [(slow.seconds, slow.job or "") for slow in evidence.events(SlowJob)]
    for seconds, job in sorted(finished, reverse=True):
        limit = max(evidence.config.limits(None, job or None), default=0)
        took = f"{the_job(job)} took {round(seconds, 1):g} s against a timeout of {limit} s."
        if limit and seconds > limit + 1:
            yield f"{took} It has a longer timeout of its own, or this one is not enforced."
        elif limit and seconds > _NEAR_THE_TIMEOUT * limit:
            yield f"{took} A slightly slower run will be killed."


def _kill_disabled(evidence: Evidence) -> Messages:
    if any(setting.value.lower() in ("false", "0") for setting in evidence.config.settings("killOnTimeout")):
        yield (
            "Worker::$killOnTimeout is off, "
            "so a try/catch in handle() can swallow a timeout, and a blocked job never sees it."
        )


def _exit_code_unreachable(evidence: Evidence) -> Messages:
    is_set = any(setting.value.lower() != "null" for setting in evidence.config.settings("timedOutExitCode"))
    if is_set and not evidence.config.settings("killUsing"):
        yield "Worker::$timedOutExitCode has no effect without Worker::killUsing(): the worker's SIGKILL comes first."


def _alert_in_milliseconds(evidence: Evidence) -> Messages:
    for setting in evidence.config.settings("slow_alert"):
        if setting.scope == "plain" and _looks_like_seconds(int(setting.value)):
            yield (
                f"whenJobRunsLongerThan({setting.value}) means {setting.value} milliseconds, not seconds. "
                "A CarbonInterval leaves no doubt."
            )


def _looks_like_seconds(threshold: int) -> bool:
    """Too small to be meant as milliseconds, or a few whole minutes."""
    return 0 < threshold <= _TOO_FEW_MILLISECONDS or (0 < threshold < 1000 and threshold % 60 == 0)


def _alert_above_timeout(evidence: Evidence) -> Messages:
    timeout = _in_force(evidence)
    for setting in evidence.config.settings("slow_alert"):
        if timeout and setting.value and int(setting.value) >= timeout * 1000:
            yield (
                f"The slow-job threshold ({int(setting.value) / 1000:g} s) is not below the timeout ({timeout} s), "
                "so it cannot fire."
            )


def _alert_misses_timeouts(evidence: Evidence) -> Messages:
    if evidence.config.settings("slow_alert") and not evidence.config.settings("timeout_listener"):
        yield "whenJobRunsLongerThan never fires for a job that times out, and no JobTimedOut listener is shown."


def _background_task(evidence: Evidence) -> Messages:
    if evidence.config.settings("task_alert") and evidence.config.settings("background_task"):
        yield "whenTaskRunsLongerThan times only the launch of a background task, so it never alerts for one."


def _anywhere(check: Callable[[Any], Iterator[str]]) -> Callable[[Evidence], Messages]:
    """Room on one server's disk does not free another's."""

    def in_each_place(evidence: Evidence) -> Messages:
        for workload in evidence.workloads:
            yield from (told_at(workload.owner.host, message) for message in check(workload))

    return in_each_place


CHECKS: dict[str, Callable[[Evidence], Messages]] = {
    "DISK_FULL": _anywhere(warnings_now.disk_full),
    "LOG_NOT_WRITABLE": _anywhere(warnings_now.log_not_writable),
    "WORKER_RUNS_OLD_CODE": _anywhere(warnings_now.old_code),
    "ORPHANED_WORKERS": _anywhere(warnings_now.orphans),
    "HORIZON_ENV_NOT_CONFIGURED": warnings_now.horizon_environment,
    **queue_warnings.CHECKS,
    "TIMEOUT_NOT_BELOW_RETRY_AFTER": _retry_after,
    "STOP_WAIT_BELOW_TIMEOUT": _stop_wait,
    "SLEEP_NOT_BELOW_TIMEOUT": _sleep,
    "TIMEOUT_NOT_ENFORCED": _not_enforced,
    "CLEAN_EXIT_NOT_RESTARTED": _not_restarted,
    "MEMORY_FLAG_NOT_BELOW_PHP_LIMIT": _memory_flag,
    "MEMORY_FLAG_NOT_BELOW_CONTAINER_LIMIT": _container_memory,
    "BLOCKING_IO_OUTLASTED_TIMEOUT": _blocking_io,
    "JOB_NEAR_TIMEOUT": _near_timeout,
    "KILL_ON_TIMEOUT_DISABLED": _kill_disabled,
    "TIMED_OUT_EXIT_CODE_UNREACHABLE": _exit_code_unreachable,
    "SLOW_ALERT_IN_MILLISECONDS": _alert_in_milliseconds,
    "SLOW_ALERT_NOT_BELOW_TIMEOUT": _alert_above_timeout,
    "SLOW_ALERT_MISSES_TIMEOUTS": _alert_misses_timeouts,
    "BACKGROUND_TASK_UNMEASURED": _background_task,
    "NOT_STARTED_AT_BOOT": warnings_now.not_started_at_boot,
}


def warnings(evidence: Evidence) -> list[ConfigWarning]:
    """Each warning once, with its first message. Those about work that is at risk now come first."""
    firsts = ((name, next(check(evidence), None)) for name, check in CHECKS.items())
    return [_warning(name, first) for name, first in firsts if first]


def _warning(name: str, told: str | About) -> ConfigWarning:
    return ConfigWarning(name, told) if isinstance(told, str) else ConfigWarning(name, told.message, told.program)
