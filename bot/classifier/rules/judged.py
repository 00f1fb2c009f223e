"""A history with the causes found in it so far."""

from functools import cached_property
from itertools import islice

from bot.classifier.events.application import Error, Fault
from bot.classifier.events.processes import State
from bot.classifier.history.bursts import last_lead
from bot.classifier.history.job_log import Run
from bot.classifier.history.merged import History
from bot.classifier.history.processes import Death, Process
from bot.classifier.history.queue_looks import Looks
from bot.classifier.history.timeline import Timeline
from bot.classifier.rules.cause import Cause
from bot.classifier.text.stamps import NO_TIME
from bot.classifier.verdicts import Verdict

_LONGEST_BURST = 6
_ERROR_TO_EXIT = 3
"""The seconds from a fatal error to the manager's line about the exit."""


class Judged(History):
    """Rules read the causes, and only `find_causes` adds to them."""

    @cached_property
    def causes(self) -> list[Cause]:
        return []

    @cached_property
    def explained(self) -> set[Run]:
        return set()

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {}

    @cached_property
    def _looping(self) -> set[Process | None]:
        return set()

    @cached_property
    def looks(self) -> Looks:
        return Looks(self)

    def add(self, cause: Cause) -> None:
        if cause.follows:
            cause.follows.aftermath = cause
        else:
            self.causes.append(cause)
        self.explained.update(cause.runs)
        self._looping.add(cause.looping)
        for death in cause.deaths:
            self._verdicts.setdefault(id(death.exit), cause.verdict)

    def verdict_of(self, death: Death) -> Verdict | None:
        """That of the first cause that explains it."""
        return self._verdicts.get(id(death.exit))

    def state_of(self, process: Process) -> State:
        return State.LOOPING if process in self._looping else process.state

    def fatal_error_before(self, death: Death) -> Error | None:
        if death.exit.status is None:
            return None
        dated, undated = self._fatal_errors
        errors = dated.back_from(death.when + 1, death.when - _ERROR_TO_EXIT)
        if not errors and death.exit.status != 0:
            errors = undated.back_from(death.when, NO_TIME)
        return last_lead(reversed(list(islice(errors, _LONGEST_BURST))))

    @cached_property
    def _fatal_errors(self) -> tuple[Timeline[Error], Timeline[Error]]:
        errors = self.errors(Fault.FATAL_ERROR, Fault.CONSOLE_ERROR, Fault.POLL)
        dated = [error for error in (*errors, *self.errors(Fault.BACKEND)) if error.line.at]
        undated = [error for error in errors if not error.line.at]
        return Timeline(dated, lambda error: error.when), Timeline(undated, lambda error: error.when)
