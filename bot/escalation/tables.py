"""What escalation remembers. Times are seconds since the epoch."""

from sqlalchemy import Double
from sqlmodel import Field, SQLModel

from bot.store.ids import new_id


class Escalation(SQLModel, table=True):
    """One call for someone to take an incident up. Its id is also its alert's key in PagerDuty."""

    __tablename__ = "escalations"

    id: str = Field(default_factory=new_id, primary_key=True)
    case_id: str = Field(index=True)
    """Whose thread hears of it."""
    started_at: float = Field(sa_type=Double)
    replies_from: float = Field(sa_type=Double)
    """A reply of the owner's takes it up if it was sent at this time or later."""
    is_outage: bool = False
    is_requested: bool = False
    """Someone said "escalate", so it does not wait."""
    steps_done: int = 0
    """The first step is the owner's direct message, and the second the backup's mention."""
    taken_by: str | None = None
    taker_id: str | None = None
    """The member who pressed On it first."""
    has_ended: bool = False
    key_variable: str | None = None
    """The variable with the routing key. It is set once a page may have gone out."""
    last_event: str | None = None
    """The last that PagerDuty accepted."""
