"""All the evidence: its workloads, and the causes found in them. The queue rules and the report get this."""

from collections.abc import Mapping
from functools import cached_property

from bot.classifier.answer import Status
from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.processes import ListedProcess, ProcessSearch
from bot.classifier.events.replies import NoOutput
from bot.classifier.history.attribution import Attribution
from bot.classifier.history.config import Config, Given
from bot.classifier.history.hosts import MOST_HOSTS
from bot.classifier.history.listing import Listing
from bot.classifier.history.processes import Process
from bot.classifier.history.programs import across_hosts
from bot.classifier.history.repeats import without_copies
from bot.classifier.history.sources import read_all, unrecognised_replies
from bot.classifier.rules.cause import Cause
from bot.classifier.rules.splitting import replica_of, split, troubled_replicas
from bot.classifier.rules.workload import Workload
from bot.classifier.text.line import Line
from bot.classifier.verdicts import Severity


class Evidence(Workload):
    def __init__(self, sources: Mapping[str, str], given: Given) -> None:
        readings = read_all(sources)
        self.unrecognised_replies = unrecognised_replies(list(sources.values()), readings)
        attribution = Attribution(without_copies(readings), given)
        self.hosts, self.collector_gaps = attribution.hosts, attribution.collector_gaps
        histories = attribution.histories()
        self.workloads = [workload for history in histories for workload in split(history)]
        troubled = [(one, name, line) for one in self.workloads for name, line in troubled_replicas(one).items()]
        self.replicas = [replica_of(workload, name) for workload, name, _ in troubled[:MOST_HOSTS]]
        """Each is judged alone, besides its program, whose replicas may hand one job on or fail in turn."""
        if troubled[MOST_HOSTS:]:
            self.hosts.left_out = troubled[-1][2]
        # An old run's settings may explain an old death, which is the workloads' part. They are not in force now.
        events = [
            one for one in attribution.events if not (one.line.is_outdated and isinstance(one, Setting | Command))
        ]
        super().__init__(
            events,
            attribution.jobs,
            Config(events, given),
            Listing.together([history.listing for history in histories]),
            across_hosts([program for history in histories for program in history.programs]),
            all_deaths=list({id(death.exit): death for history in histories for death in history.deaths}.values()),
            orphans=[row for history in histories for row in history.orphans],
            lacking=next((history.lacking for history in histories if history.lacking), None),
            clocks_agree=all(history.clocks_agree for history in histories),
        )

    def take_over_causes(self) -> None:
        """Every workload sees the lines that show no owner. Of the causes found in such a line, the fullest stays."""
        told: dict[object, Workload] = {}
        repeated = set()
        found = [(cause, workload) for workload in self.workloads for cause in workload.causes]
        found += [(cause, one) for one in self.replicas for cause in one.causes if _is_of_a_replica(cause)]
        for cause, workload in sorted(found, key=lambda pair: _fullness(*pair), reverse=True):
            lines = [*cause.lines, *(death.line for death in cause.deaths), *(cause.aftermath or cause).lines]
            new = [line for line in lines if told.setdefault(_identity(line), workload) is workload]
            has_its_own = any(map(workload.owns, new)) or any(death.line in new for death in cause.deaths)
            if len(new) < len(lines) and not has_its_own:
                repeated.add(cause)
        for cause, _ in found:
            if cause not in repeated:
                self.add(cause)
        self.explained.update(*(workload.explained for workload in self.workloads))

    @cached_property
    def workloads_of(self) -> dict[Process, list[Workload]]:
        """Several, where the evidence does not show which of some logs is the process's."""
        found: dict[Process, list[Workload]] = {}
        for workload in self.workloads:
            for process in workload.processes:
                found.setdefault(process, []).append(workload)
        return found

    @cached_property
    def last_telling_source(self) -> int:
        """The arrival of the last source that tells of jobs, managers or settings. A process list does not count."""
        listings = {one.line.source for one in self.all_events if isinstance(one, ListedProcess | ProcessSearch)}
        told = {one.line.source for one in self.all_events if one.is_evidence and not isinstance(one, NoOutput)}
        told.update(job_log.source for job_log in self.jobs.job_logs)
        return max((source.arrival for source in told - listings), default=0)


def _is_of_a_replica(cause: Cause) -> bool:
    return any(death.process for death in cause.deaths) or any(line.owner.replica for line in cause.lines)


def _fullness(cause: Cause, workload: Workload) -> tuple[bool, bool, bool, int, int]:
    is_an_outage = cause.verdict.severity is Severity.OUTAGE and cause.stops_work
    worst_last = (Status.OVER, Status.UNPROVED, Status.ONGOING)
    stops_a_replica = bool(workload.owner.replica) and cause.stops_work
    return is_an_outage, bool(cause.deaths), stops_a_replica, len(cause.lines), worst_last.index(cause.status)


def _identity(line: Line) -> object:
    """Two servers print the same rows of `failed_jobs`."""
    return line.text.strip() if line.at and line.app_clock else (line.source, line.number)
