"""Work that is saved with the change that calls for it, and survives crashes and outages."""

import random
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import JSON, ColumnElement, Double
from sqlmodel import Field, Session, SQLModel, col, delete, func, select, update

from bot.retry import RetryLater
from bot.store.database import Database
from bot.store.ids import new_id

_LONGEST_BACKOFF = 300
_FAILURES_OF_A_STUCK_JOB = 3


class Task(StrEnum):
    READ_FILE = "read_file"
    READ_MEDIUM_FILE = "read_medium_file"
    READ_LARGE_FILE = "read_large_file"
    READ_SCREENSHOT = "read_screenshot"
    READ_THREAD = "read_thread"
    ASSESS = "assess"
    SHOW_CASE = "show_case"
    POST_FILE = "post_file"
    TELL = "tell"
    SHOW_STATUS = "show_status"
    SHOW_REPORT = "show_report"
    SHOW_HOME = "show_home"
    REMIND = "remind"
    DELIVER_TICKET = "deliver_ticket"
    LOOK_FOR_DUPLICATES = "look_for_twins"
    FOLLOW_TRACKER = "follow_tracker"
    POST_DIGEST = "post_digest"
    EXPIRE_EVIDENCE = "expire_evidence"
    WIPE = "wipe"
    ESCALATE = "escalate"
    ESCALATION_ORDER = "escalation_order"
    PAGE = "page"
    LOOK = "look"
    LOOK_FOR_CASE = "look_for_case"
    TELL_OF_SERVER = "tell_of_server"
    REDRAW_HOMES = "redraw_homes"


RECURRING = frozenset({Task.FOLLOW_TRACKER, Task.POST_DIGEST, Task.EXPIRE_EVIDENCE, Task.LOOK})
# These wait for a time to come, so their age says nothing of the bot's health.
_SCHEDULED = RECURRING | {Task.REMIND, Task.LOOK_FOR_DUPLICATES, Task.ESCALATE}


class Job(SQLModel, table=True):
    """One row for a task and subject means that only one process works on it at a time."""

    __tablename__ = "outbox"

    task: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    case_id: str | None = None
    details: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    due_at: float = Field(sa_type=Double, index=True)
    wanted_at: float = Field(default=0, sa_type=Double)
    not_before: float = Field(default=0, sa_type=Double)
    """A service's Retry-After, which new work does not shorten."""
    is_wanted_again: bool = False
    attempts: int = 0
    failures: int = 0
    """Unexpected errors in a row. A service that is down causes none."""
    holder: str | None = None
    held_until: float = Field(default=0, sa_type=Double)


class LeaseLost(Exception):
    """Another process has taken this work over."""


def enqueue(
    session: Session, task: Task, subject: str, due_at: float, case_id: str | None = None, **details: str
) -> None:
    """Work that is already waiting moves up. Work that is running runs once more."""
    if job := session.get(Job, (task, subject)):
        job.due_at = min(job.due_at, due_at)
        job.is_wanted_again = True
    else:
        session.add(Job(task=task, subject=subject, case_id=case_id, details=details, due_at=due_at, wanted_at=due_at))


def cancel(session: Session, task: Task, subject: str) -> None:
    session.exec(delete(Job).where(col(Job.task) == task, col(Job.subject) == subject))


@dataclass(frozen=True)
class Work:
    """A job that this process holds."""

    database: Database
    job: Job

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that commits only while the job is still ours."""
        with self.database.writing_in_background() as session:
            self._own_row(session)
            yield session

    def finish(self) -> None:
        with self.database.writing_in_background() as session:
            job = self._own_row(session)
            if job.is_wanted_again:
                job.holder, job.held_until, job.attempts, job.failures = None, 0, 0, 0
                job.due_at = job.wanted_at = self.database.now()
            else:
                session.delete(job)

    def postpone(self, later: RetryLater, *, has_failed: bool = False) -> None:
        now = self.database.now()
        backoff = min(_LONGEST_BACKOFF, 2 ** min(self.job.attempts - 1, 10)) * random.uniform(0.5, 1)
        with self.database.writing_in_background() as session:
            job = self._own_row(session)
            job.due_at = now if job.is_wanted_again else now + (backoff if later.seconds is None else later.seconds)
            job.holder, job.held_until, job.not_before = None, 0, now + later.at_least
            job.failures = job.failures + 1 if has_failed else 0
            if later.seconds is not None:
                job.attempts = 0

    def _own_row(self, session: Session) -> Job:
        job = session.get(Job, (self.job.task, self.job.subject))
        if not job or job.holder != self.job.holder:
            raise LeaseLost
        return job


def _is_due(now: float) -> ColumnElement[bool]:
    return (col(Job.due_at) <= now) & (col(Job.not_before) <= now) & (col(Job.held_until) <= now)


def claim(database: Database, tasks: Collection[Task], lease_seconds: float, subject: str | None = None) -> Work | None:
    """The job that has waited longest. An attempt is counted before it starts, so that crashes count too."""
    due = select(Job).where(col(Job.task).in_(tasks), _is_due(database.now()))
    due = (due.where(Job.subject == subject) if subject else due).order_by(col(Job.due_at)).limit(1)
    with database.writing_in_background() as session:
        if not (job := session.exec(due).first()):
            return None
        job.holder, job.held_until, job.is_wanted_again = new_id(), database.now() + lease_seconds, False
        job.attempts += 1
    return Work(database, job)


def due_tasks(database: Database) -> set[str]:
    due = select(Job.task).where(_is_due(database.now())).distinct()
    with database.reading() as session:
        return set(session.exec(due))


def has_stuck_job(database: Database) -> bool:
    with database.reading() as session:
        return bool(session.exec(select(Job.task).where(Job.failures >= _FAILURES_OF_A_STUCK_JOB).limit(1)).first())


def figures(database: Database) -> dict[str, float]:
    """How much work waits, and for how long the oldest has."""
    waiting = select(func.count(), func.min(Job.wanted_at)).where(col(Job.task).not_in(_SCHEDULED))
    with database.reading() as session:
        depth, oldest = session.exec(waiting).one()
    return {"depth": depth, "oldest_seconds": round(max(0, database.now() - oldest), 1) if depth else 0}


def hold_until(database: Database, held: Collection[Work], until: float) -> None:
    """Renews leases, or ends them."""
    if held:
        holders = [work.job.holder for work in held]
        with database.writing() as session:
            session.exec(update(Job).where(col(Job.holder).in_(holders)).values(held_until=until))
