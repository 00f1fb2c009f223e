"""What the look at the queues adds to an answer: each queue's state, and its effect on the pool."""

from dataclasses import dataclass, replace
from functools import cached_property

from bot.classifier.answer import Pool, QueueState
from bot.classifier.history.config import has_flag
from bot.classifier.history.programs import Program
from bot.classifier.history.queue_routes import HOLDS_NO_JOBS
from bot.classifier.report.pool import PoolState
from bot.classifier.rules.cause import the_job
from bot.classifier.rules.evidence import Evidence
from bot.classifier.rules.queue_flow import Flow, QueueFlow, flows
from bot.classifier.rules.queues import behind, jobs_wait, listed, open_alerts
from bot.classifier.text.line import Line
from bot.classifier.verdicts import Verdict


@dataclass
class QueueReport:
    evidence: Evidence

    @cached_property
    def flows(self) -> list[QueueFlow]:
        """The worst first."""
        return sorted(flows(self.evidence), key=lambda one: list(Flow).index(one.flow))

    @cached_property
    def lines(self) -> list[Line]:
        """The latest count of each queue, or else the line that shows a whole store empty."""
        counted = [one.now.line for one in self.flows if one.queue.looks]
        return counted or [whole.line for whole in self.evidence.looks.whole_stores.values()]

    @property
    def states(self) -> list[QueueState]:
        """Of a queue that was looked at in several places, the worst."""
        states = [one.state for one in self.flows]
        alerts = open_alerts(self.evidence, self.flows)
        states += [QueueState(alert.queue, alert.connection, None, Flow.BACKLOG.value) for alert in alerts]
        stores = self.evidence.looks.whole_stores.keys() - {state.connection for state in states}
        states += [QueueState("*", name, 0, Flow.EMPTY.value) for name in sorted(stores, key=str)]
        worst: dict[tuple[str, str | None], QueueState] = {}
        for state in sorted(states, key=lambda state: list(Flow).index(Flow(state.state))):
            worst.setdefault((state.name, state.connection), state)
        return list(worst.values())

    @property
    def looked_at(self) -> float | None:
        """The time of the oldest look that the answer rests on, of those that give their time and zone."""
        clocks = [self.evidence.looks.times.above(line) for line in self.lines]
        return min((clock.epoch for clock in clocks if clock and clock.epoch), default=None)

    @cached_property
    def not_covered(self) -> list[str]:
        """The queues and connections that the workers or the application are known to use, and no look shows."""
        routes = self.evidence.looks.routes
        wanted = [(route.connection, name) for route in routes.intended for name in route.queues or (None,)]
        wanted.append((routes.default_connection, None))
        if self.evidence.under_horizon and not routes.all:
            wanted.append(("redis", None))
        missing = [
            ":".join(filter(None, place))
            for place in wanted
            if any(place) and routes.driver(place[0]) not in HOLDS_NO_JOBS and not self._covers(*place)
        ]
        return list(dict.fromkeys(missing))

    def _covers(self, connection: str | None, name: str | None) -> bool:
        routes = self.evidence.looks.routes

        def shares(one: str | None, other: str | None) -> bool:
            return None in (one, other) or (routes.driver(one) or one) == (routes.driver(other) or other)

        if any(shares(connection, store) for store in self.evidence.looks.whole_stores):
            return True
        queues = (one.queue for one in self.flows if shares(connection, one.queue.connection))
        return any(name is None or queue.name is None or name in queue.name.split(",") for queue in queues)

    def applied_to(self, state: PoolState) -> PoolState:
        """Running workers that take no jobs are not up, whatever their process manager says."""
        verdicts = {cause.verdict for cause in self.evidence.causes}
        if Verdict.MAINTENANCE_MODE in verdicts:
            some_work = any(has_flag(command, "force") for command in self.evidence.looks.routes.commands)
            detail = "only the workers with --force take jobs" if some_work else "no worker takes jobs"
            if hosts := self._working_despite_maintenance():
                some_work, detail = True, f"jobs finish only {listed(hosts)}"
        elif Verdict.QUEUE_NOT_CONSUMED in verdicts:
            some_work = state.pool is not Pool.DOWN and self._serves_another_queue()
            detail = "a queue waits, while others are served" if some_work else "no job is being taken"
        else:
            return state
        pool = Pool.DEGRADED if some_work else Pool.DOWN
        if state.pool is Pool.DOWN:
            return state
        runs = "the processes run, but " if state.pool is Pool.UP and not some_work else ""
        return replace(state, pool=pool, detail=runs + detail, program=self._idle_program(state))

    def _working_despite_maintenance(self) -> list[str]:
        """`artisan down` holds for one server, unless the cache keeps it."""
        down = {event.line.owner.host for event in self.evidence.looks.maintenance.values()}
        finishes = (one.jobs.last_done for one in self.evidence.workloads)
        hosts = (line.owner.host for line in finishes if line and self.evidence.is_recent(line))
        return [host for host in hosts if host and all(down) and host not in down]

    def _idle_program(self, state: PoolState) -> Program | None:
        """Of several programs, the one whose queue is left waiting."""
        programs = self.evidence.managed_programs
        if len(programs) == 1 or state.pool is Pool.DEGRADED:
            return state.program
        stuck = [one.queue for one in self.flows if one.flow is Flow.NOT_CONSUMED]
        names = {
            route.program for queue in stuck for route in self.evidence.looks.routes.to(queue.connection, queue.name)
        }
        idle = [program for program in programs if program.name in names]
        return idle[0] if len(idle) == 1 else None

    def _serves_another_queue(self) -> bool:
        counted = [one for one in self.flows if one.queue.looks and not one.queue.paused]
        if any(one.flow is Flow.MOVING or one.is_taken for one in counted):
            return True
        routes = self.evidence.looks.routes
        if routes.all and routes.default_connection and not routes.to(routes.default_connection, None):
            return False
        stuck = [one.queue for one in self.flows if one.flow is Flow.NOT_CONSUMED]
        # A worker that leaves a queue of its own alone for no reason is not working at all.
        idle = [route for queue in stuck if not queue.paused for route in routes.to(queue.connection, queue.name)]
        idle += [route for route in routes.all if route.connection in self.evidence.looks.failures]
        names = {name for route in routes.all if route not in idle for name in route.queues or ()}
        if names - {queue.name for queue in stuck if queue.paused}:
            return True
        return not routes.all and any(one.flow is Flow.EMPTY for one in self.flows)

    @property
    def trouble(self) -> QueueFlow | None:
        """The worst queue, if it is not shown to be clear."""
        return next((one for one in self.flows if not one.flow.is_clear), None)

    @property
    def covered(self) -> str:
        """The names of the queues in use. A store that was counted whole is named only where none of its queues is."""
        names = [one.queue.label for one in self.flows if one.is_served is not False or one.is_in_use]
        names = names or [one.queue.label for one in self.flows]
        return listed(names or [f"any {store} queue" for store in self.evidence.looks.whole_stores])


def what_waits(one: QueueFlow) -> str:
    """Why a queue is neither moving nor empty."""
    queue = one.queue
    if queue.paused:
        return f"The queue {queue.label} is paused."
    if queue.is_unread:
        return f"{'The jobs table' if queue.name is None else f'The queue {queue.label}'} could not be counted."
    if queue.may_be_a_wrong_key:
        return f"The key queues:{queue.name} lacks Laravel's prefix, and Redis answers 0 for any missing key."
    if one.comes_back:
        return f"Jobs on {queue.label} are being released, and keep coming back."
    if one.overdue:
        return f"{the_job(one.overdue[0].job)} stays reserved on {queue.label}, past its timeout."
    if one.traffic and one.mostly_fails:
        return (
            f"On {queue.label}, {one.traffic.failed:,} failed and {one.traffic.finished or 0:,} finished in the look."
        )
    unseen = ", and none is seen to finish" + (" (--quiet workers log none)" if one.looks.routes.are_quiet else "")
    if not one.waiting:
        held = "1 job is" if one.now.reserved == 1 else f"{one.now.reserved:,} jobs are"
        return f"{held} reserved on {queue.label}{'' if one.has_finishes else unseen}."
    is_open = one.flow is Flow.UNCLEAR and not one.has_finishes
    return f"{jobs_wait(one)}{behind(one) or (unseen if is_open else '')}."
