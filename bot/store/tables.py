"""The tables of cases and tickets. Times are seconds since the epoch, and all text is already redacted."""

from enum import StrEnum
from typing import Any

from sqlalchemy import Column, Double, Enum, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from bot.classifier.answer import Pool
from bot.filing.assessment import Assessment
from bot.filing.questions import Question
from bot.filing.scope import Scope
from bot.filing.statement import Statement
from bot.store.documents import Document
from bot.store.ids import new_id


def _one_of(choices: type[StrEnum]) -> Any:
    """Stored as the plain value, so a new choice needs no migration."""
    return Enum(choices, native_enum=False, length=20, values_callable=lambda all_: [one.value for one in all_])


class TicketState(StrEnum):
    OPEN = "open"
    RECOVERED = "recovered"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"
    CLOSED = "closed"
    """Closed or deleted in the tracker."""

    @property
    def is_live(self) -> bool:
        return self in LIVE_TICKET


LIVE_TICKET = frozenset({TicketState.OPEN, TicketState.RECOVERED})


class CaseState(StrEnum):
    NEW = "new"
    WAITING = "waiting"
    """For evidence, an owner, the four lines or a press."""
    QUIET = "quiet"
    ON_TICKET = "on_ticket"
    ENDED = "ended"
    """Its ticket has been resolved or closed."""
    RESOLVED = "resolved"
    """Resolved without a ticket."""
    WITHDRAWN = "withdrawn"

    @property
    def has_ended(self) -> bool:
        return self in {CaseState.ENDED, CaseState.RESOLVED}


class Ticket(SQLModel, table=True):
    __tablename__ = "tickets"

    id: str = Field(default_factory=new_id, primary_key=True)
    target: str | None
    """None while no tracker is connected."""
    state: TicketState = Field(default=TicketState.OPEN, sa_type=_one_of(TicketState))
    title: str
    lead_id: str | None = None
    """The snapshot that the title comes from."""
    handed_over_id: str | None = None
    """The snapshot that names its owner, once that has changed."""
    sent_title: str | None = None
    """A digest of the last title that the bot set, to tell whether a person has edited it."""
    incident: str | None = Field(default=None, index=True)
    app: str | None = None
    environment: str | None = None
    key: str | None = Field(default=None, index=True)
    url: str | None = None
    follows_id: str | None = None
    """The closed ticket after which this one was opened."""
    assignee: str | None = None
    pool: Pool = Field(default=Pool.UNKNOWN, sa_type=_one_of(Pool))
    out_since: float | None = Field(default=None, sa_type=Double)
    """When its outage was reported, while that goes on."""
    out_at: str | None = None
    """The same moment on the log's own clock."""
    heard_at: str | None = None
    """The latest log stamp of the reports that reached it while it was open."""
    reported_at: float = Field(sa_type=Double)
    moved_at: float = Field(default=0, sa_type=Double)
    """When its state last changed."""
    ended_by: str | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.app, self.environment)


class TicketOrigin(SQLModel, table=True):
    """A ticket's reports from one channel. People see an incident through the rows of their own channels."""

    __tablename__ = "ticket_origins"

    ticket_id: str = Field(foreign_key="tickets.id", primary_key=True)
    origin: str = Field(primary_key=True, index=True)
    case_id: str
    """The latest."""
    reports: int = 0
    first_seen: float = Field(sa_type=Double)
    last_seen: float = Field(sa_type=Double)


class TicketLine(SQLModel, table=True):
    """The digest of a dated line that a report on the ticket cited."""

    __tablename__ = "ticket_lines"

    ticket_id: str = Field(foreign_key="tickets.id", primary_key=True)
    digest: str = Field(primary_key=True)


class Case(SQLModel, table=True):
    """One conversation about one problem: a Slack thread, or the runs of `check --open-ticket` on one input."""

    __tablename__ = "cases"
    __table_args__ = (
        UniqueConstraint("origin", "key"),
        Index("ix_cases_ticket", "ticket_id", "reported_at"),
        Index("ix_cases_state", "state", "updated_at"),
    )

    id: str = Field(default_factory=new_id, primary_key=True)
    origin: str
    """A channel's id, or `check`."""
    moved_from: str | None = None
    """The channel that it had to leave, where its first messages still are."""
    key: str
    link: str | None = None
    reporter: str
    is_direct: bool = False
    is_alert: bool = False
    state: CaseState = Field(default=CaseState.NEW, sa_type=_one_of(CaseState))
    assessment: Assessment | None = Field(default=None, sa_column=Column(Document(Assessment)))
    """What people are shown. It runs ahead of `acted_id` while a file is unread."""
    acted_id: str | None = None
    """The snapshot that the life cycle last acted on."""
    earlier_id: str | None = None
    """The snapshot that stands in for expired evidence."""
    ticket_id: str | None = Field(default=None, foreign_key="tickets.id")
    left_ticket_id: str | None = None
    joined_because: str | None = None
    """None if the case opened its ticket."""
    reports: int = 1
    """How often its problem was reported here."""
    counted: int = 0
    """How many of those its ticket has counted."""
    out_since: float | None = Field(default=None, sa_type=Double)
    out_at: str | None = None
    erasures: int = 0
    """How often text was taken back, so that whoever showed it knows to redraw."""
    has_lost_text: bool = False
    """What is being taken back may have held a secret, as a corrected value cannot."""
    revision: int = 0
    """Goes up with every change that may change its assessment."""
    ended_at: float | None = Field(default=None, sa_type=Double)
    ended_by: str | None = None
    reported_at: float = Field(sa_type=Double)
    updated_at: float = Field(sa_type=Double)


class Order(StrEnum):
    RESOLVE = "resolve"
    REOPEN = "reopen"


class Report(SQLModel, table=True):
    """One message, form or button press. Its key makes a second delivery harmless."""

    __tablename__ = "reports"
    __table_args__ = (UniqueConstraint("case_id", "key"),)

    id: str = Field(default_factory=new_id, primary_key=True)
    case_id: str = Field(foreign_key="cases.id")
    key: str = Field(index=True)
    author: str
    team: str | None = None
    statement: Statement = Field(sa_column=Column(Document(Statement), nullable=False))
    words: str = ""
    order: Order | None = Field(default=None, sa_type=_one_of(Order))
    """Cleared once it has been carried out."""
    fix: str = ""
    """With Resolve, what the person says fixed it. It does not expire."""
    question: Question | None = Field(default=None, sa_type=_one_of(Question))
    reply_to: str | None = None
    """The thread that the question was asked in, if that is not the case's own."""
    wants_reply: bool = False
    is_new: bool = True
    """The life cycle has not acted on it yet."""
    is_void: bool = False
    """Only its key is kept: it was deleted, or is one of many alike."""
    is_elsewhere: bool = False
    """It shows another app or environment doing well, and is left out."""
    sent_at: float = Field(sa_type=Double)
    edited_at: float = Field(default=0, sa_type=Double)


class Evidence(SQLModel, table=True):
    """A message's text or one file's. With neither size nor problem, it waits to be read."""

    __tablename__ = "evidence"

    id: str = Field(default_factory=new_id, primary_key=True)
    case_id: str = Field(foreign_key="cases.id", index=True)
    report_id: str = Field(foreign_key="reports.id", index=True)
    position: int = 0
    member: int = 0
    """The place within an archive."""
    name: str
    file_id: str | None = Field(default=None, index=True)
    is_screenshot: bool = False
    size: int | None = None
    """Bytes of text that were read, of which `text` holds the lines that matter."""
    problem: str | None = None
    can_retry: bool = False
    tries: int = 0
    """Readings that were started and never ended."""
    is_expired: bool = False
    saved_at: float = Field(sa_type=Double, index=True)
    text: str | None = None

    @property
    def is_waiting(self) -> bool:
        return self.size is None and not self.problem


class Snapshot(SQLModel, table=True):
    """A case's assessment at one moment. Tickets and notices are worded from these, and store no text of their own."""

    __tablename__ = "snapshots"

    id: str = Field(default_factory=new_id, primary_key=True)
    case_id: str = Field(foreign_key="cases.id", index=True)
    as_of: float = Field(sa_type=Double)
    """When the last report that it covers was sent."""
    assessment: Assessment = Field(sa_column=Column(Document(Assessment), nullable=False))
    is_used: bool = False
    """A ticket or notice needs it, so it stays when the case moves on."""
    is_stale: bool = False
    """It may quote text that was taken back, and waits to be worked out again."""
    oldest_text_at: float | None = Field(default=None, sa_type=Double, index=True)


class NewsKind(StrEnum):
    OWNER = "owner"
    WORSE = "worse"
    HANDED_OVER = "handed_over"
    ANSWER = "answer"
    """To new evidence or typed lines."""
    QUESTION = "question"
    """The detail is the question to answer."""
    CAVEAT = "caveat"
    REMINDER = "reminder"
    RECOVERED = "recovered"
    RESOLVED = "resolved"
    REOPENED = "reopened"
    OBJECTION = "objection"
    UNREADABLE = "unreadable"
    TICKET_FAILED = "ticket_failed"
    ERASED = "erased"
    SENTENCE = "sentence"
    """The detail is the whole of it, and quotes no evidence."""


class News(SQLModel, table=True):
    """Something that a case's people must hear. Its slot keeps it single."""

    __tablename__ = "news"
    __table_args__ = (UniqueConstraint("case_id", "slot"),)

    id: int | None = Field(default=None, primary_key=True)
    case_id: str = Field(foreign_key="cases.id")
    slot: str
    kind: NewsKind = Field(sa_type=_one_of(NewsKind))
    member: str | None = None
    """Who is to be notified."""
    snapshot_id: str | None = None
    detail: str = ""
    reply_to: str | None = None


class Occurrence(SQLModel, table=True):
    """One time that a case's trouble happened. An outage that comes and goes has one for each time."""

    __tablename__ = "occurrences"

    id: int | None = Field(default=None, primary_key=True)
    case_id: str = Field(foreign_key="cases.id", index=True)
    ticket_id: str | None = Field(default=None, index=True)
    cause: str = Field(default="", index=True)
    series: str = Field(default="", index=True)
    """A digest of the cause, the job or program, and the scope."""
    is_outage: bool = False
    at: float = Field(sa_type=Double)
    logged_at: str | None = None
    ended_at: float | None = Field(default=None, sa_type=Double)
    lasted: float | None = Field(default=None, sa_type=Double)
    resolver: str | None = None
    fix_id: str | None = None
    """The report that says what fixed it."""


class Action(StrEnum):
    CREATE = "create"
    CHECK = "check"
    """Makes sure that the ticket which a report has joined is still open."""
    UPDATE = "update"
    """A comment on new trouble, which a closed ticket must not swallow."""
    COMMENT = "comment"
    REWRITE = "rewrite"
    RETITLE = "retitle"
    ASSIGN = "assign"
    CLOSE = "close"
    REOPEN = "reopen"


class StepState(StrEnum):
    WAITING = "waiting"
    SIGNED_OUT = "signed_out"
    """The tracker refuses the token. The step is tried again until that is mended."""
    FAILED = "failed"
    DONE = "done"


class Step(SQLModel, table=True):
    """One thing to do to a ticket. A ticket's steps run in order. Those that wrote text stay, to rewrite it."""

    __tablename__ = "ticket_steps"

    id: int | None = Field(default=None, primary_key=True)
    ticket_id: str = Field(foreign_key="tickets.id", index=True)
    case_id: str | None = Field(default=None, foreign_key="cases.id")
    action: Action = Field(sa_type=_one_of(Action))
    template: str | None = None
    snapshot_id: str | None = Field(default=None, index=True)
    before_id: str | None = None
    fix_id: str | None = None
    """The report whose words on the fix it quotes."""
    detail: str = ""
    """An account, a person's name, or the marker of the step to rewrite."""
    text: str = ""
    """A body that was stored ready to send, in format 0001."""
    evidence_at: str | None = None
    marker: str = Field(default_factory=new_id)
    state: StepState = Field(default=StepState.WAITING, sa_type=_one_of(StepState))
    problem: str | None = None
    sent_at: float | None = Field(default=None, sa_type=Double)
    """A step with this set may have happened, and is looked up before it is sent again."""
    quiet_seconds: float = Field(default=0, sa_type=Double)
    """For how long look-ups have worked and found nothing, since the last write."""
    looked_at: float | None = Field(default=None, sa_type=Double)
