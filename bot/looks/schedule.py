"""What in a look is news, given the looks before it. Pure."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile

from bot.cases.events import is_working
from bot.classifier.answer import Answer, Finding
from bot.classifier.report.warnings_now import WORK_AT_RISK
from bot.classifier.verdicts import Severity, Verdict
from bot.filing.assessment import Assessment
from bot.filing.evidence import Piece
from bot.filing.repeats import trouble_of
from bot.filing.rules import has_ongoing_outage
from bot.filing.statement import Statement
from bot.filing.triage import triage
from bot.lazy_regex import regex
from bot.looks.taking import Server
from bot.settings.config import App, Config

WELL = "well"
_SILENCES_TO_TELL = 2
_LASTING = "lasting"
# Their lines differ in every look for as long as they last.
_CONDITIONS = frozenset({Verdict.QUEUE_BACKLOG, Verdict.JOB_STUCK, Verdict.BACKEND_UNREACHABLE})
# The first look at a server finds all that its logs hold. Only this much of it is news.
_RECENT = timedelta(hours=1)
_STAMPED_LINE = regex(r"(?m)^[ \[]*(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d).*")


@dataclass(frozen=True)
class Sight:
    """One look, judged by itself."""

    app: App
    servers: Sequence[Server]
    started_at: float
    ended_at: float
    config: Config

    @cached_property
    def assessment(self) -> Assessment:
        pieces = [Piece(server.name, None if server.problem else server.text) for server in self.servers]
        return triage(pieces, [Statement(app=self.app.app, environment=self.app.environment)], self.config)

    def led_by(self, new: Sequence[Finding]) -> "Sight":
        """The look without old news. Last week's kill is still in the log, and would outrank today's backlog."""
        old = takewhile(lambda finding: finding not in new, self.assessment.answer.findings)
        until = max((mark for mark in map(_mark, old) if mark != _LASTING), default=None)
        if not until:
            return self
        return replace(self, servers=[replace(one, text=_after(until, one.text)) for one in self.servers])

    @property
    def is_whole(self) -> bool:
        return not any(server.problem for server in self.servers)

    @property
    def trouble(self) -> str:
        """Names the outage or the risk. It is the same in each look while that lasts, and empty if there is none."""
        answer = self.assessment.answer
        if has_ongoing_outage(answer):
            return digest(trouble_of(self.assessment).key, answer.pool)
        at_risk = sorted({one.id for one in answer.warnings if one.id in WORK_AT_RISK})
        return digest(*at_risk) if at_risk else ""

    @property
    def state(self) -> str:
        return WELL if is_working(self.assessment) else self.trouble


@dataclass
class Memory:
    seen: str = ""
    """The trouble in the look before."""
    told: str = ""
    """The trouble that people have been told of, while it lasts."""
    told_in: str | None = None
    """The case that told them."""
    findings: dict[str, str] = field(default_factory=dict)
    """For each kind of finding, the time of the latest that has been counted."""
    silences: dict[str, int] = field(default_factory=dict)
    """By server: in how many looks in a row it has not answered."""
    judged_at: float | None = None

    @property
    def awaits_confirmation(self) -> bool:
        return self.seen not in {"", self.told}

    def confirms(self, sight: Sight) -> bool:
        """Whether this is the second look in a row with trouble that nobody has been told of."""
        was_waiting, self.seen = self.awaits_confirmation, sight.trouble
        if sight.is_whole and not sight.trouble:
            self.told = ""
        return was_waiting and self.awaits_confirmation

    def count_findings(self, sight: Sight, now: float) -> list[Finding]:
        """The findings of rank 2 or 3 that are new."""
        answer, before = sight.assessment.answer, dict(self.findings)
        since = _RECENT + timedelta(seconds=now - (self.judged_at or now))
        self.judged_at = now
        if sight.is_whole:
            self.findings = {key: at for key, at in before.items() if at != _LASTING}
        new = []
        for finding in sorted(_of_rank_2_or_3(answer), key=_mark):
            key, mark = digest(finding.verdict, finding.host, finding.program, finding.job), _mark(finding)
            # An old kill can get another verdict once the lines around it have left the log.
            is_unseen = mark > before.get(key, "") and mark not in before.values()
            if before.get(key) != _LASTING and (
                mark == _LASTING or (is_unseen and _is_within(mark, answer.ends_at, since))
            ):
                new.append(finding)
            self.findings[key] = max(mark, self.findings.get(key, ""))
        return new

    def note_answer(self, server: str, *, has_answered: bool) -> bool:
        """Whether to say that the server has gone silent, or that it is back."""
        before = self.silences.pop(server, 0)
        if has_answered:
            return before >= _SILENCES_TO_TELL
        self.silences[server] = before + 1
        return before + 1 == _SILENCES_TO_TELL


def digest(*names: object) -> str:
    """So that no job's or program's name is kept for longer than the evidence."""
    return hashlib.sha256(" ".join(map(str, names)).encode()).hexdigest()[:16]


def _of_rank_2_or_3(answer: Answer) -> list[Finding]:
    others = {program.name for program in answer.programs if program.role == "other"}
    ranks = {Severity.INTERRUPTION, Severity.WORK_AT_RISK}
    return [one for one in answer.findings if one.verdict.severity in ranks and one.program not in others]


def _mark(finding: Finding) -> str:
    is_lasting = finding.verdict in _CONDITIONS and not finding.is_over
    return finding.last_at if finding.last_at and not is_lasting else _LASTING


def _is_within(at: str, end: str | None, span: timedelta) -> bool:
    return not end or datetime.fromisoformat(end) - datetime.fromisoformat(at) <= span


def _after(until: str, text: str) -> str:
    """The log lines that are stamped up to then are left empty, so that the others keep their numbers."""
    return _STAMPED_LINE.sub(lambda line: line[0] if line[1] > until else "", text)
