"""One case's names, numbers and process manager, as phrases for the advice templates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.classifier.answer import Answer, ConfigWarning, Fact, Facts, QueueState
from bot.classifier.events.manager import Commands, Manager
from bot.classifier.managers import MANAGERS
from bot.classifier.verdicts import Verdict
from bot.lazy_regex import regex
from bot.tickets.escaping import Markdown, code

_NO_MANAGER = Manager("the process manager", commands=lambda target: Commands())
_NEEDS_A_START = frozenset({Verdict.SUPERVISOR_GAVE_UP, Verdict.WORKERS_STOPPED})
_PLAIN_WORD = regex(r"\w[\w.:-]*", re.ASCII)
_MOST_QUEUES_NAMED = 5
_SAME_FIX = {
    "STOP_WAIT_BELOW_TIMEOUT": Verdict.DEPLOY_KILL,
    "SLEEP_NOT_BELOW_TIMEOUT": Verdict.IDLE_TIMEOUT_KILL,
    "TIMEOUT_NOT_BELOW_RETRY_AFTER": Verdict.RETRY_AFTER_OVERLAP,
    "MEMORY_FLAG_NOT_BELOW_PHP_LIMIT": Verdict.PHP_MEMORY_FATAL,
}
_BACKENDS = {
    "redis": "Redis",
    "database": "the database",
    "missing_table": "the database",
    "rabbitmq": "RabbitMQ",
    "sqs": "SQS",
    "beanstalkd": "Beanstalkd",
}


@dataclass(frozen=True)
class Terms:
    """A template's `case`. Where the evidence lacks a name or a number, the phrase does without it."""

    answer: Answer

    @property
    def kind(self) -> str:
        """Which form of its verdict the leading finding is, such as `spawn_error`."""
        return self.answer.findings[0].kind if self.answer.findings else ""

    @property
    def is_over(self) -> bool:
        return bool(self.answer.findings) and self.answer.findings[0].is_over

    @property
    def job(self) -> str:
        return code(self.answer.job) if self.answer.job else "the job"

    @property
    def program(self) -> str:
        return code(self.answer.program) if self.answer.program else "the workers"

    @property
    def manager(self) -> str:
        return self._manager.name

    @property
    def in_container(self) -> bool:
        return self._manager.runs_containers

    @property
    def under_horizon(self) -> bool:
        return self.answer.under_horizon

    @property
    def timeout(self) -> int | None:
        """The job's own timeout wins over the worker's."""
        facts = self.answer.facts
        return _seconds(facts.job_timeout) or _seconds(facts.worker_timeout)

    @property
    def retry_after(self) -> Markdown:
        seconds = _seconds(self.answer.facts.retry_after)
        return Markdown(f"`retry_after` ({seconds} s)" if seconds else "`retry_after`")

    @property
    def backend(self) -> str | None:
        return _BACKENDS.get(self.kind)

    @property
    def count_setting(self) -> str:
        setting = self._manager.count_setting
        return code(setting) if setting else "the number of workers"

    @property
    def queues(self) -> list[QueueState]:
        """Those on which jobs are held up, if their names are fit for a command."""
        state = "backlog" if self.answer.verdict is Verdict.QUEUE_BACKLOG else "not_consumed"
        held_up = (queue for queue in self.answer.queues if queue.state == state)
        plain = [one for one in held_up if all(map(_PLAIN_WORD.fullmatch, filter(None, (one.name, one.connection))))]
        return plain[:_MOST_QUEUES_NAMED]

    @property
    def queue_names(self) -> str:
        return _listed(code(queue.name) for queue in self.queues) or "the queue"

    @property
    def start_command(self) -> str | None:
        """Only while the program is out and will not come back by itself."""
        is_out = any(
            finding.verdict in _NEEDS_A_START and not finding.is_over and finding.program == self.answer.program
            for finding in self.answer.findings
        )
        return self.answer.start_command if is_out else None

    @property
    def restart_workers(self) -> str:
        if self.warns("CLEAN_EXIT_NOT_RESTARTED", "WORKER_RUNS_OLD_CODE", "STALE_CONFIG_CACHE"):
            return f"restart the workers through {self.manager}"
        command = "horizon:terminate" if self.under_horizon else "queue:restart"
        return Markdown(f"run `php artisan {command}` as the workers' user")

    @property
    def wait_longer(self) -> Markdown:
        return self._filled(self._manager.how_to_wait_longer)

    @property
    def always_restart(self) -> Markdown:
        return self._filled(self._manager.how_to_always_restart)

    @property
    def start_at_boot(self) -> Markdown:
        return self._filled(self._manager.how_to_start_at_boot)

    def about(self, warning: ConfigWarning) -> "Terms":
        """A warning may be about another program or job than the verdict's, whose numbers are then not its own."""
        return Terms(replace(self.answer, program=warning.program, findings=[], facts=Facts()))

    def advice_covers(self, warning: ConfigWarning, cause: Verdict) -> bool:
        """Whether the advice for this cause already gives the warning's fix."""
        were_not_restarted = warning.id == "CLEAN_EXIT_NOT_RESTARTED" and self.kind == "not_restarted"
        is_same_fix = were_not_restarted or _SAME_FIX.get(warning.id) is cause
        return is_same_fix and warning.program in (None, self.answer.program)

    def warns(self, *ids: str) -> bool:
        return any(warning.id in ids for warning in self.answer.warnings)

    @property
    def _manager(self) -> Manager:
        named = (one for one in MANAGERS if one.name == self.answer.manager and not one.only_lists)
        return next(named, _NO_MANAGER)

    def _filled(self, advice: str) -> Markdown:
        """The program's name comes from users' text, and stands only between backticks."""
        longest = max(self.timeout or 0, _seconds(self.answer.facts.worker_timeout) or 0)
        seconds = f"{longest} s" if longest else "the longest job's timeout"
        values = {"program": self.answer.program or "NAME", "seconds": seconds}
        parts = [part.format_map(values) for part in advice.split("`")]
        return Markdown("".join(code(part) if number % 2 else part for number, part in enumerate(parts)))


def _seconds(fact: Fact | None) -> int | None:
    return fact.value if fact and isinstance(fact.value, int) else None


def _listed(names: Iterable[Markdown]) -> Markdown:
    *others, last = [*names] or [Markdown()]
    return Markdown(f"{', '.join(others)} and {last}" if others else last)
