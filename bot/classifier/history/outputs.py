"""Which program, and which of its replicas, wrote a line of output: by its pid, its prefix or the heading above it."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from bot.classifier.events.configuration import Setting
from bot.classifier.events.event import Event
from bot.classifier.events.places import Heading
from bot.classifier.events.processes import Exited, ListedProcess, ProcessEvent, Started, Status
from bot.classifier.history.headings import Headings
from bot.classifier.history.processes import full_names
from bot.classifier.text.line import Line
from bot.lazy_regex import regex

_FILE_ENDING = regex(r"(?:\.(?:log|out|err|txt|\d{1,3}))++$")
_NUMBER = regex(r"(?<=.)(?:[-_.]\d{1,3}|-[\d-]{8,10}|-[0-9a-f]{8,10}-\w{5})$")
"""Of a process, a day's log or a pod."""
_REPLICA = regex(
    r".+?(?:(?<!-\d\d)(?<!\.log)[-_.@]\d{1,3}|-\w{6,10}-\w{5}|\.\d{1,3}\.\w{12,})(?=$|@|\.(?:log|out|err|txt)\b)"
)
"""The name of a numbered container or process, a pod or a Swarm task. A day's log and a rotated log are none."""


class Outputs:
    def __init__(self, events: list[Event]) -> None:
        self.headings = Headings(event for event in events if isinstance(event, Heading))
        told = [event for event in events if isinstance(event, ProcessEvent)]
        settings = [event for event in events if isinstance(event, Setting) and event.scope]
        names = full_names(told, {setting.scope for setting in settings if setting.name == "section"})
        self._programs = {key: name.program for key, name in names.items() if not name.manager.only_lists}
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for process, program in self._programs.items():
            for name in (process.name, program):
                self._by_name[name].add(program)
        for setting in (setting for setting in settings if setting.name == "logfile"):
            self._by_name[setting.value.rpartition("/")[2]].add(setting.scope or "")
        self._by_pid = {row.pid: row.service for row in events if isinstance(row, ListedProcess) and row.service}
        for event in told:
            if isinstance(event, Started | Exited | Status) and event.pid and event.process in self._programs:
                self._by_pid[event.pid] = self._programs[event.process]
        self._program_called, self._replica_called = cache(self._find_program), cache(self._find_replica)
        self.has_several_programs = len(set(self._programs.values())) > 1
        # The output of a container or unit in which a process manager logs is that of all its programs.
        self._shared = {
            self._name_shown(event.line)
            for event in told
            if event.process and event.process.manager.daemon and event.line.at and not isinstance(event, Status)
        }

    def writer_of(self, line: Line) -> tuple[str, str]:
        """The program, or else the name of the log or container; and the replica. Each is empty if not shown."""
        name, heading = self._by_pid.get(line.pid or 0) or self._name_shown(line), self.headings.above(line)
        replica = self._replica_called(line.origin, name) or self._replica_called(heading and heading.name, name)
        return "" if name in self._shared else name, replica

    def _find_replica(self, name: str | None, program: str) -> str:
        """As the process manager calls it, if that is shown."""
        own = [process.name for process, its_program in self._programs.items() if its_program == program]
        if not (found := _REPLICA.match(name or "")):
            return name if name and name in own else ""
        return max((one for one in own if _has_word(one, found[0], at_the_end=True)), key=len, default=found[0])

    def _name_shown(self, line: Line) -> str:
        heading = self.headings.above(line)
        title = heading.name if heading else self._file_name(line)
        if program := self._program_called(line.origin) or self._program_called(title):
            return program
        # A syslog tag, which comes with a pid, is mostly just `php`.
        name = line.origin if line.origin and not line.pid else "" if heading and heading.is_typed else title
        return stem(name)

    def _file_name(self, line: Line) -> str:
        """The name of an uploaded log counts as its heading, if it is that of one of several programs."""
        name = str(line.source.name).rpartition("/")[2]
        return name if self.has_several_programs and ".log" in name and stem(name) in self._by_name else ""

    def _find_program(self, name: str) -> str | None:
        """Compose prints `queue-1` for the container `shop-queue-1`, and `billing-worker.log` may be billing's."""
        found = self._by_name.get(name) or self._by_name.get(stem(name))
        if not found and name:
            programs = set(self._programs.values())
            is_file = _FILE_ENDING.search(name)
            found = {one for one in programs if not is_file and _has_word(one, stem(name), at_the_end=True)}
            found = found or {one for one in programs if _has_word(name, one)}
        return next(iter(found)) if found and len(found) == 1 else None


@lru_cache(maxsize=256)
def stem(name: str) -> str:
    """`worker` for `worker_01.log.1` and for `worker-2`."""
    return _NUMBER.sub("", _FILE_ENDING.sub("", name))


def _has_word(text: str, word: str, *, at_the_end: bool = False) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(word)}{'$' if at_the_end else '(?![A-Za-z0-9])'}", text))
