"""What Slack's side remembers: where each case is shown, and which messages show it."""

from sqlalchemy import Double, UniqueConstraint
from sqlmodel import Field, SQLModel


class Thread(SQLModel, table=True):
    __tablename__ = "slack_threads"
    __table_args__ = (UniqueConstraint("channel", "anchor"), UniqueConstraint("channel", "ts"))

    case_id: str = Field(primary_key=True)
    channel: str
    anchor: str
    """What started the case: a thread's ts, or the id of a command or form."""
    ts: str | None = None
    """None until the bot has posted the root message for a command or form."""
    started_by: str = Field(index=True)
    started_at: float = Field(sa_type=Double)
    is_direct: bool = False
    response_url: str | None = None
    """Kept only until the bot has posted in the channel, or has said that it cannot."""
    is_locked_out: bool = False
    alert_key: str | None = Field(default=None, index=True)
    """Alerts with this key go into this thread, for an hour."""
    news_seen: int = 0
    erasures_seen: int = 0


class Post(SQLModel, table=True):
    """One message or file of the bot's. Its slot keeps it single."""

    __tablename__ = "slack_posts"
    __table_args__ = (UniqueConstraint("case_id", "slot"),)

    id: int | None = Field(default=None, primary_key=True)
    case_id: str
    """For a digest, its channel."""
    slot: str
    ts: str | None = None
    """For a file, its id."""
    digest: str | None = None
    sent_at: float | None = Field(default=None, sa_type=Double)
    """While this is set the message may exist, and is looked for before it is posted."""


class ChangedMessage(SQLModel, table=True):
    """A message that was edited or deleted. Slack may deliver its earlier version afterwards."""

    __tablename__ = "slack_changed_messages"

    channel: str = Field(primary_key=True)
    ts: str = Field(primary_key=True)
    changed_at: float = Field(sa_type=Double, index=True)
    is_deleted: bool = False
