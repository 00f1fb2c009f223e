"""A case as people see it. Nothing here loads the evidence itself, or anything of another case's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlmodel import Session, col, select

from bot.cases.evidence import in_order_of_arrival
from bot.cases.planner import owner_of
from bot.filing.assessment import Assessment
from bot.filing.evidence import Piece, named_apart
from bot.filing.times import moment
from bot.store.tables import Action, Case, Evidence, News, Report, Snapshot, Step, StepState, Ticket
from bot.store.tables import CaseState as CaseState
from bot.store.tables import NewsKind as NewsKind
from bot.store.tables import TicketState as TicketState
from bot.values import Owner

CONCERNS_EVERY_CASE = frozenset({Action.CREATE, Action.CLOSE, Action.REOPEN})


class Filing(StrEnum):
    STORED = "stored"
    PENDING = "pending"
    FILED = "filed"
    FAILED = "failed"


_DOING = {
    Action.CREATE: "open the ticket",
    Action.CHECK: "check the ticket",
    Action.UPDATE: "comment on the ticket",
    Action.COMMENT: "comment on the ticket",
    Action.REWRITE: "edit the ticket",
    Action.RETITLE: "correct the ticket's title",
    Action.ASSIGN: "assign the owner",
    Action.CLOSE: "close the ticket",
    Action.REOPEN: "reopen the ticket",
}


@dataclass(frozen=True)
class TicketView:
    id: str
    state: TicketState
    filing: Filing
    url: str | None
    sentence: str
    problems: Sequence[str] = ()
    own_title: str | None = None
    """None for a case that only joined, which is shown nothing of the other threads."""
    follows_url: str | None = None
    is_out: bool = False
    """It holds an outage that has not been seen to end, perhaps from another thread."""
    has_its_lines: bool = False
    """Another report has given it the four lines."""

    @property
    def is_settled(self) -> bool:
        """Something is known of how the filing went."""
        return self.filing is not Filing.PENDING or bool(self.problems)


@dataclass(frozen=True)
class UnreadFile:
    name: str
    problem: str
    report_id: str
    can_retry: bool = False


@dataclass(frozen=True)
class CaseView:
    id: str
    state: CaseState
    reporter: str
    assessment: Assessment | None
    link: str | None = None
    is_alert: bool = False
    joined_because: str | None = None
    ending: str = ""
    """Who resolved it and when, as a sentence."""
    ended_at: float | None = None
    erasures: int = 0
    reports: int = 1
    reported_at: float = 0
    updated_at: float = 0
    reading: Sequence[str] = ()
    unreadable: Sequence[UnreadFile] = ()
    has_screenshots: bool = False
    evidence_at: float | None = None
    """When the latest of the cited lines was sent."""
    ticket: TicketView | None = None
    owner: Owner | None = None

    @property
    def has_ended(self) -> bool:
        return self.state.has_ended

    @property
    def has_recovered(self) -> bool:
        return bool(self.ticket and self.ticket.state is TicketState.RECOVERED)

    @property
    def lacks_lines(self) -> bool:
        is_needless = self.ticket and self.ticket.has_its_lines
        return bool(self.assessment and self.assessment.decision.missing and not is_needless)


@dataclass(frozen=True)
class NewsView:
    id: int
    slot: str
    kind: NewsKind
    member: str | None
    detail: str
    assessment: Assessment | None
    is_stale: bool
    reply_to: str | None = None
    as_of: float = 0
    """When the report that led to it was sent."""


def ticket_label(key: str) -> str:
    return f"#{key}" if key.isdigit() else key


def load_view(session: Session, case_id: str) -> CaseView:
    case = session.get_one(Case, case_id)
    is_of_note = col(Evidence.size).is_(None) | col(Evidence.is_screenshot)
    files = select(Evidence).where(Evidence.case_id == case_id, is_of_note, ~col(Evidence.is_expired))
    rows = session.exec(files.order_by(col(Evidence.saved_at), col(Evidence.position), col(Evidence.member))).all()
    return CaseView(
        id=case.id,
        state=case.state,
        reporter=case.reporter,
        assessment=case.assessment,
        link=case.link,
        is_alert=case.is_alert,
        joined_because=case.joined_because,
        ending=_ending(case),
        ended_at=case.ended_at,
        erasures=case.erasures,
        reports=case.reports,
        reported_at=case.reported_at,
        updated_at=case.updated_at,
        reading=[row.name for row in rows if row.is_waiting],
        unreadable=[UnreadFile(row.name, row.problem, row.report_id, row.can_retry) for row in rows if row.problem],
        has_screenshots=any(row.is_screenshot for row in rows),
        owner=owner_of(session, case, case.assessment) if case.assessment else None,
        evidence_at=_evidence_at(session, case),
        ticket=view_ticket(session, session.get_one(Ticket, case.ticket_id), case) if case.ticket_id else None,
    )


def _evidence_at(session: Session, case: Case) -> float | None:
    cited = {line.source for line in case.assessment.answer.evidence} if case.assessment else set()
    rows = session.exec(in_order_of_arrival(select(Evidence.name, Report.sent_at), case.id))
    pieces = named_apart(Piece(name, None, sent_at) for name, sent_at in rows)
    return max((piece.sent_at or 0 for piece in pieces if piece.name in cited), default=None)


def has_unjudged_reports(session: Session, case_id: str) -> bool:
    new = select(Report.id).where(Report.case_id == case_id, col(Report.is_new), ~col(Report.is_void))
    return bool(session.exec(new.limit(1)).first())


def _ending(case: Case) -> str:
    is_resolved = case.state.has_ended and case.ended_by
    return f"Resolved by {case.ended_by} at {moment(case.ended_at or 0)}." if is_resolved else ""


def news_after(session: Session, case_id: str, last_seen: int) -> list[NewsView]:
    with_snapshots = select(News, Snapshot).outerjoin(Snapshot, col(Snapshot.id) == News.snapshot_id)
    rows = session.exec(with_snapshots.where(News.case_id == case_id, col(News.id) > last_seen).order_by(col(News.id)))
    return [_view_news(news, snapshot) for news, snapshot in rows]


def _view_news(news: News, snapshot: Snapshot | None) -> NewsView:
    view = NewsView(news.id or 0, news.slot, news.kind, news.member, news.detail, None, False, news.reply_to)
    if not snapshot:
        return view
    return replace(view, assessment=snapshot.assessment, is_stale=snapshot.is_stale, as_of=snapshot.as_of)


def view_ticket(session: Session, ticket: Ticket, case: Case) -> TicketView:
    is_ours = (col(Step.case_id) == case.id) | col(Step.action).in_(CONCERNS_EVERY_CASE)
    unfinished = select(Step).where(Step.ticket_id == ticket.id, Step.state != StepState.DONE, is_ours)
    steps = session.exec(unfinished.order_by(col(Step.id))).all()
    # The check for one more alert may wait a minute, and its ticket was there a moment ago.
    checks = [one for one in steps if one.action is Action.CHECK and (one.problem or case.reports == 1)]
    filing_steps = [*(step for step in steps if step.action is Action.CREATE), *checks]
    if not ticket.target:
        filing, sentence = Filing.STORED, "Ticket stored here only: no tracker is connected."
    elif any(step.state is not StepState.WAITING for step in filing_steps):
        filing, sentence = Filing.FAILED, "Ticket failed."
    elif filing_steps:
        filing, sentence = Filing.PENDING, "Ticket pending."
    else:
        filing, sentence = Filing.FILED, _filed(case, ticket, steps)
    follows = session.get(Ticket, ticket.follows_id) if ticket.follows_id else None
    lead = session.get(Snapshot, ticket.lead_id) if case.joined_because and ticket.lead_id else None
    return TicketView(
        id=ticket.id,
        state=ticket.state,
        filing=filing,
        url=ticket.url,
        sentence=sentence,
        problems=list(dict.fromkeys(_problem(step) for step in steps if step.problem)),
        own_title=None if case.joined_because else ticket.title,
        follows_url=follows.url if follows else None,
        is_out=ticket.state.is_live and ticket.out_since is not None,
        has_its_lines=bool(lead and not lead.assessment.decision.missing),
    )


def _filed(case: Case, ticket: Ticket, unfinished: Sequence[Step]) -> str:
    if not ticket.key:
        return "The ticket was never sent."
    label = ticket_label(ticket.key)
    filed = f"Joined ticket {label}." if case.joined_because else f"Ticket filed: {label}."
    if ticket.state.is_live:
        return f"{filed} Assigned to {ticket.assignee}." if ticket.assignee else filed
    is_closing = any(step.action is Action.CLOSE for step in unfinished)
    return f"{filed} {'It is still open in the tracker.' if is_closing else 'It is closed.'}"


def _problem(step: Step) -> str:
    if step.state is StepState.WAITING:
        return f"Still trying to {_DOING[step.action]}: {step.problem}"
    return f"I could not {_DOING[step.action]}: {step.problem}"
