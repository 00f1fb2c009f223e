"""Each app's latest look, and the cases that looks go to."""

from typing import Any

from sqlalchemy import JSON, Double
from sqlmodel import Field, SQLModel


class Look(SQLModel, table=True):
    """Each look takes the place of the one before it."""

    __tablename__ = "looks"

    app: str = Field(primary_key=True)
    """With its environment, as in "shop production"."""
    started_at: float = Field(default=0, sa_type=Double)
    ended_at: float = Field(default=0, sa_type=Double)
    results: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    """A `Server` for each command."""
    light: str | None = None
    """None until the look has been judged."""
    memory: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """What the schedule remembers of earlier looks."""


class CaseLook(SQLModel, table=True):
    __tablename__ = "case_looks"

    case_id: str = Field(primary_key=True)
    app: str | None = Field(default=None, index=True)
    """None while it is not known which app to look at, or if the case may not be shown a look."""
    is_waiting: bool = False
    hold_id: str | None = None
    """An unread row of evidence, which keeps a case with nothing to go on from asking for the collector."""
    wants_reply: bool = False
    is_refused: bool = False
    """Its channel is shared with another organisation."""
    looked_at: float | None = Field(default=None, sa_type=Double)
    """When the latest look that it was given ended."""
    showed: str = ""
    """That look's `Sight.state`."""
