"""Incidents that people have snoozed. `bot.escalation` writes these rows, and deletes one when its snooze ends."""

from sqlalchemy import Double
from sqlmodel import Field, Session, SQLModel, col, select

from bot.store.tables import Case


class Snooze(SQLModel, table=True):
    __tablename__ = "snoozes"

    case_id: str = Field(primary_key=True)
    until: float = Field(sa_type=Double)
    news_seen: int
    """Later news that the incident has got worse ends the snooze."""


def is_snoozed(session: Session, ticket_id: str, now: float) -> bool:
    of_ticket = select(Snooze).join(Case, col(Case.id) == Snooze.case_id).where(Case.ticket_id == ticket_id)
    return bool(session.exec(of_ticket.where(Snooze.until > now)).first())
