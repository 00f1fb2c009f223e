"""What a channel has seen before: how often a case's trouble has come, and what fixed it. No other channel's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlmodel import Session, col, select

from bot.cases.occurrences import latest_occurrence
from bot.classifier.verdicts import Verdict
from bot.filing.recurrence import LONGEST_SPAN, recurrence
from bot.store.tables import Case, CaseState, Occurrence, Report

_MOST_EARLIER = 5
_MOST_TO_SEARCH = 500


@dataclass(frozen=True)
class Earlier:
    at: float
    link: str | None
    resolver: str | None
    fix: str


@dataclass(frozen=True)
class Past:
    recurrence: str = ""
    """Such as "The 4th time in an hour." Empty the first time."""
    times: Sequence[Occurrence] = ()
    """Each time that this incident happened, the first first."""
    earlier: Sequence[Earlier] = ()
    """Other incidents of the same cause, the latest first."""
    last_fix: Earlier | None = None
    own_fix: str = ""


def load_past(session: Session, case_id: str) -> Past:
    own = latest_occurrence(session, case_id)
    if not own or own.cause == Verdict.INSUFFICIENT_LOG:
        return Past()
    case = session.get_one(Case, case_id)
    here = select(Occurrence).join(Case).where(Case.origin == case.origin, Case.state != CaseState.WITHDRAWN)
    so_far = here.where(col(Occurrence.id) <= own.id).order_by(col(Occurrence.id).desc())
    alike = so_far.where(Occurrence.series == own.series, Occurrence.is_outage == own.is_outage)
    series = distinct(session.exec(alike.where(Occurrence.at > own.at - LONGEST_SPAN)))
    of_incident = Occurrence.ticket_id == own.ticket_id if own.ticket_id else Occurrence.case_id == case_id
    incidents: dict[str, Occurrence] = {}
    for one in session.exec(so_far.where(Occurrence.cause == own.cause).limit(_MOST_TO_SEARCH)):
        if _incident(one) != _incident(own) and (one.fix_id or _incident(one) not in incidents):
            incidents[_incident(one)] = one
    # What fixed the same job or program counts for more than what fixed another.
    fixed = sorted((one for one in incidents.values() if one.fix_id), key=lambda one: one.series != own.series)
    times = distinct(session.exec(here.where(of_incident)))
    # Most alerts of a storm are only counted, and have no row.
    are_all = own.is_outage or case.reports <= sum(one.case_id == case_id for one in times)
    return Past(
        recurrence=recurrence(_moments(series), are_all=are_all),
        times=times,
        earlier=[_earlier(session, one) for one in list(incidents.values())[:_MOST_EARLIER]],
        last_fix=_earlier(session, fixed[0]) if fixed else None,
        own_fix=_earlier(session, own).fix,
    )


def distinct(rows: Iterable[Occurrence]) -> list[Occurrence]:
    """In order of time. Two reports of one dated event, or of an outage that still goes on, count once."""
    kept: list[Occurrence] = []
    first_case_with: dict[tuple[str | None, bool], str] = {}
    for one in sorted(rows, key=lambda one: one.at):
        is_known = (
            one.logged_at and first_case_with.setdefault((one.logged_at, one.is_outage), one.case_id) != one.case_id
        )
        if not (is_known or (kept and _goes_on(kept[-1], one))):
            kept.append(one)
    return kept


def _goes_on(outage: Occurrence, later: Occurrence) -> bool:
    is_over = outage.ended_at is not None and outage.ended_at <= later.at
    return outage.is_outage and _incident(outage) == _incident(later) and not is_over


def _incident(one: Occurrence) -> str:
    return one.ticket_id or one.case_id


def _moments(series: Sequence[Occurrence]) -> list[datetime]:
    """By the logs' own clock if all are dated, since a night's trouble may be reported at any hour of the morning."""
    stamps = {one.logged_at for one in series if one.logged_at}
    if len(stamps) == len(series):
        return sorted(map(datetime.fromisoformat, stamps))
    return [datetime.fromtimestamp(one.at, UTC) for one in series]


def _earlier(session: Session, one: Occurrence) -> Earlier:
    fix = session.get_one(Report, one.fix_id).fix if one.fix_id else ""
    return Earlier(one.at, session.get_one(Case, one.case_id).link, one.resolver, fix)
