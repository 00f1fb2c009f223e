"""Gives each event and job row its host, its program and its clock, once. All later steps go by that."""

from collections import defaultdict
from itertools import chain

from bot.classifier.events.application import Row
from bot.classifier.events.configuration import Command, Setting
from bot.classifier.events.event import Event
from bot.classifier.events.processes import ProcessEvent, Status
from bot.classifier.events.queues import Clock
from bot.classifier.history import time_zones
from bot.classifier.history.collector_runs import without_outdated_runs
from bot.classifier.history.config import Config, Given
from bot.classifier.history.hosts import Host, Hosts
from bot.classifier.history.job_log import JobLog
from bot.classifier.history.job_thinning import restore
from bot.classifier.history.jobs import Jobs
from bot.classifier.history.listing import Listing, with_listed_workers
from bot.classifier.history.merged import History
from bot.classifier.history.nested_managers import without_wrappers
from bot.classifier.history.one_host import of_one_host
from bot.classifier.history.outputs import Outputs
from bot.classifier.history.repeats import without_repeats
from bot.classifier.history.sources import Contents
from bot.classifier.text.line import Line, Owner


class Attribution:
    def __init__(self, readings: list[Contents], given: Given) -> None:
        self._given = given
        events = [event for reading in readings for event in reading.events]
        rows = [reading.lines_of_rows() for reading in readings]
        lines = list(dict.fromkeys(chain((event.line for event in events), *rows)))
        self.hosts, outputs = Hosts(events, lines), Outputs(events)
        for line in lines:
            host = self.hosts.of(line) if len(self.hosts.all) > 1 else None
            heading = outputs.headings.above(line)
            line.heading = heading.line.number if heading and not heading.is_typed else 0
            if host or heading or line.origin or outputs.has_several_programs:
                line.owner = Owner(host.where if host else "", *outputs.writer_of(line))
        for line in (event.line for event in events if isinstance(event, Status)):
            line.names_machine = bool((place := self.hosts.place_of(line)) and place.machine)
        last_row = max((row.at for reading in readings for row in reading.rows), default=0)
        clocks = {event.line for event in events if isinstance(event, Clock)}
        time_zones.supply_years(lines, last_row, shows_now=any(line.at for line in clocks))
        time_zones.apply_offsets(lines, clocks)
        job_logs = [log for reading, own in zip(readings, rows, strict=True) for log in self._job_logs(reading, own)]
        events, self.collector_gaps = without_outdated_runs(events)
        self.events = events = with_listed_workers(without_wrappers(without_repeats(events)))
        self._settings = [event for event in events if isinstance(event, Setting | Command)]
        self._clocks_agree = self._settle_clocks(job_logs)
        self.jobs = Jobs.joined(job_logs)

    def histories(self) -> list[History]:
        """One for each host, and one more for processes that may be on any of several."""
        if len(self.hosts.all) <= 1:
            return [self._history(self.events, next(iter(self.hosts.all), None))]
        of_processes = self.hosts.of_processes([event for event in self.events if isinstance(event, ProcessEvent)])

        def belongs(event: Event, host: Host | None) -> bool:
            if (hosts := of_processes.get(id(event))) is not None:
                return host in hosts if host else not hosts
            return event.is_shared or event.line.owner.host in ("", host and host.where)

        hosts = self.hosts.all if all(of_processes.values()) else [*self.hosts.all, None]
        return [self._history([event for event in self.events if belongs(event, host)], host) for host in hosts]

    def _history(self, events: list[Event], host: Host | None) -> History:
        where = host.where if host else ""
        jobs = self.jobs.only(lambda owner: owner.host in ("", where))
        clocks_agree = self._clocks_agree.get(where, False)
        read = History(events, jobs, self._config(events), Listing(events), [], clocks_agree=clocks_agree, host=host)
        return of_one_host(read)

    def _config(self, events: list[Event]) -> Config:
        """A setting that a host does not show is taken to be as on the others."""

        def subject(event: Event) -> object:
            return (event.name, event.scope) if isinstance(event, Setting) else type(event)

        shown = {subject(one) for one in events if isinstance(one, Setting | Command)}
        return Config([*events, *(one for one in self._settings if subject(one) not in shown)], self._given)

    def _job_logs(self, reading: Contents, lines: list[Line]) -> list[JobLog]:
        """One for each owner in the source, and for each command that printed its rows."""
        rows: dict[tuple[Owner, int], list[Row]] = defaultdict(list)
        gaps = {}
        for row, line in zip(reading.rows, lines, strict=True):
            rows[line.owner, line.heading].append(row)
            if line.at is not None and line.outer_at is not None:
                gaps[line.owner] = line.outer_at - line.at
        job_logs = [JobLog.of(reading.source, *key, own, gaps.get(key[0])) for key, own in rows.items()]
        restore(job_logs, reading.markers)
        return job_logs

    def _settle_clocks(self, job_logs: list[JobLog]) -> dict[str, bool]:
        """Each host has its own clocks. Lines that show no host are put on the first one's."""
        names = [host.where for host in self.hosts.all] or [""]
        agree = {}
        for name in names:
            owners = (name, "") if name == names[0] else (name,)
            events = [event for event in self.events if event.line.owner.host in owners]
            own = [job_log for job_log in job_logs if job_log.owner.host in owners]
            agree[name] = time_zones.settle(events, own, self._config(events))
        return agree
