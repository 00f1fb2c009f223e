"""Everything that a case holds, loaded once, and its assessment at any moment."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Protocol

from sqlmodel import Session, col, select

from bot.cases.evidence import in_order_of_arrival
from bot.classifier.answer import Pool
from bot.filing.assessment import Assessment
from bot.filing.evidence import Piece, named_apart
from bot.filing.expiry import EarlierAnswer, without_quotes
from bot.filing.rules import Circumstances, has_ongoing_outage
from bot.filing.scope import Scope, defaults_of
from bot.filing.statement import Statement
from bot.filing.triage import Background, triage
from bot.filing.typed_lines import read_file_lines
from bot.settings.config import Config, Defaults
from bot.store.tables import Case, Evidence, Report, Snapshot
from bot.values import Owner


class Directory(Protocol):
    def look_up(self, owner: Owner) -> Owner | None:
        """The owner under a name that people know, or None if that is no person."""

    def default_owner(self, defaults: Defaults) -> Owner | None:
        """The owner of the settings, or the one member of their user group."""

    def is_outsider(self, member: str, team: str | None) -> bool:
        """Whether this member may not open or resolve tickets."""


@dataclass(frozen=True)
class Record:
    case: Case
    reports: Sequence[Report]
    """In order of time, as are the rows."""
    rows: Sequence[Evidence]
    pieces: Sequence[Piece]
    """One for each row, under the name that answers cite."""
    acted: Snapshot | None
    earlier: Snapshot | None

    @property
    def as_of(self) -> float:
        return self.reports[-1].sent_at if self.reports else self.acted.as_of if self.acted else self.case.reported_at

    def pieces_of(self, *reports: Report) -> list[Piece]:
        ids = {report.id for report in reports}
        return [piece for row, piece in zip(self.rows, self.pieces, strict=True) if row.report_id in ids]

    @property
    def oldest_text_at(self) -> float | None:
        times = [row.saved_at for row in self.rows if not row.is_expired]
        times += [report.sent_at for report in self.reports if report.words]
        if self.earlier and self.earlier.oldest_text_at is not None:
            times.append(self.earlier.oldest_text_at)
        return min(times, default=None)


def load_record(session: Session, case_id: str) -> Record:
    case = session.get_one(Case, case_id)
    of_case = select(Report).where(Report.case_id == case_id, ~col(Report.is_void))
    reports = session.exec(of_case.order_by(col(Report.sent_at))).all()
    rows = session.exec(in_order_of_arrival(select(Evidence), case_id)).all()
    sent_at = {report.id: report.sent_at for report in reports}
    pieces = named_apart(Piece(row.name, row.text, sent_at.get(row.report_id), row.is_expired) for row in rows)
    acted, earlier = (session.get(Snapshot, one) if one else None for one in (case.acted_id, case.earlier_id))
    return Record(case, reports, rows, pieces, acted, earlier)


@dataclass(frozen=True)
class Judge:
    config: Config
    directory: Directory

    def assess(self, record: Record, *, ends_overrule: bool = False) -> Assessment:
        acted = record.acted.assessment if record.acted else None
        # An overruling that has once lapsed must not come back and close a later ticket.
        lapsed = acted.said.overrule if acted and (ends_overrule or not acted.decision.overrule) else None
        return self._assess(
            record, inf, Circumstances(bool(record.case.ticket_id), lapsed_overrule=lapsed), record.earlier
        )

    def assess_again(self, record: Record, snapshot: Snapshot, *, has_ticket: bool) -> Assessment:
        """From the reports that had been sent by then, and are still there."""
        has_expired = record.earlier and snapshot.as_of <= record.earlier.as_of
        earlier = snapshot if has_expired else record.earlier
        return self._assess(record, snapshot.as_of, Circumstances(has_ticket), earlier)

    def shows_another_scope_doing_well(self, record: Record, report: Report) -> bool:
        """Staging's healthy workers, pasted for comparison, must not end an outage on production."""
        pieces = record.pieces_of(report)
        if not (record.acted and record.acted.assessment.scope != Scope() and any(piece.text for piece in pieces)):
            return False
        alone = triage(pieces, [replace(report.statement, claims_dead_pool=None)], Config())
        is_well = alone.answer.pool is Pool.UP or bool(alone.answer.queues)
        is_well = is_well and not has_ongoing_outage(alone.answer) and not report.statement.reports_trouble
        return is_well and alone.scope.differs_from(record.acted.assessment.scope)

    def _assess(self, record: Record, as_of: float, known: Circumstances, earlier: Snapshot | None) -> Assessment:
        case = record.case
        reports = [report for report in record.reports if report.sent_at <= as_of and not report.is_elsewhere]
        last = max(reports, key=lambda report: report.edited_at or report.sent_at, default=None)
        circumstances = replace(
            known, is_direct=case.is_direct, outsider_spoke_last=bool(last and self.is_outsider(last))
        )
        # An outage that was seen and never seen to end counts as reported, even if its evidence has been deleted.
        troubles = [report.sent_at for report in reports if report.statement.reports_trouble]
        troubles += [case.out_since] if case.out_since is not None and case.out_since <= as_of else []
        background = Background(
            case.origin, circumstances, max(troubles, default=None), _stand_in(earlier), self.directory.default_owner
        )
        pieces, statements = record.pieces_of(*reports), self._statements(record, reports)
        assessment = triage(pieces, statements, self.config, background)
        ours = record.pieces_of(*(report for report in reports if not self.is_outsider(report)))
        if ours != pieces:
            # Another organisation's log lines count as evidence, but do not say where the trouble is.
            assessment = replace(assessment, scope=triage(ours, statements, self.config, background).scope)
        words = next((report.words for report in reports if report.author == case.reporter and report.words), "")
        return replace(
            assessment, reporter=None if case.is_alert else self.name_of(case.reporter), words=self.with_names(words)
        )

    def is_outsider(self, report: Report) -> bool:
        return bool(report.author or report.team) and self.directory.is_outsider(report.author, report.team)

    def name_of(self, member: str) -> str | None:
        person = self.directory.look_up(Owner.in_slack(member)) if member else None
        return person.name if person else None

    def with_names(self, words: str) -> str:
        """A mention arrives as the member's ID, which means nothing to a reader."""
        return re.sub(r"(?<=@)[UW][A-Z0-9]{2,}\b", lambda found: self.name_of(found[0]) or found[0], words)

    def _statements(self, record: Record, reports: Sequence[Report]) -> list[Statement]:
        in_files: dict[str, list[Statement]] = {}
        for row in record.rows:
            if row.position and row.text:
                in_files.setdefault(row.report_id, []).append(read_file_lines(row.text))
        return [
            self._vetted(statement, report, record)
            for report in reports
            for statement in (*filter(None, in_files.get(report.id, ())), report.statement)
        ]

    def _vetted(self, statement: Statement, report: Report, record: Record) -> Statement:
        if statement and self.is_outsider(report):
            statement = statement.without_orders()
            said, answer = (
                (acted.assessment.said, acted.assessment.answer) if (acted := record.acted) else (statement, None)
            )
            default_owner = self.directory.default_owner(defaults_of(self.config, record.case.origin, said, answer))
            if default_owner and default_owner.slack_id:
                statement = replace(statement, volunteer=None)
        for role in ("owner", "volunteer"):
            if named := getattr(statement, role):
                person: Any = self.directory.look_up(named)
                rejected = statement.rejected if person else (*statement.rejected, "owner")
                statement = replace(statement, rejected=rejected, **{role: person})
        return statement


def _stand_in(snapshot: Snapshot | None) -> EarlierAnswer | None:
    if not snapshot:
        return None
    assessment = without_quotes(snapshot.assessment, ()) if snapshot.is_stale else snapshot.assessment
    return EarlierAnswer(assessment.answer, snapshot.as_of)
