"""A case's evidence: storing it, and the life of a file from attached to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, func, select

from bot.cases.jobs import reassess
from bot.intake import MAX_CASE_TEXT, MAX_FILES, MAX_WAITING_SCREENSHOTS, Source, Unreadable, no_room
from bot.store.outbox import Job, Task, enqueue
from bot.store.tables import Case, Evidence, Report


@dataclass(frozen=True)
class Attachment:
    id: str
    name: str
    is_image: bool


@dataclass(frozen=True)
class WaitingFile:
    """A file, or a thread's earlier messages, that has not been read yet."""

    id: str
    case_id: str
    name: str
    file_id: str | None
    saved_at: float
    tries: int
    room: int
    author: str
    team: str | None
    sent_at: float


@dataclass(frozen=True)
class Transcript:
    id: str
    name: str
    text: str


def add_text(session: Session, report: Report, text: str, files: Sequence[Source | Unreadable], now: float) -> None:
    if text:
        _fill(session, _new_row(report, "message", now), [Source("message", text, False, len(text.encode()))])
    if files:
        row = _new_row(report, files[0].name, now)
        row.position = 1
        _fill(session, row, files)


def add_thread_to_read(session: Session, report: Report, now: float) -> None:
    row = _new_row(report, "this thread", now)
    session.add(row)
    enqueue(session, Task.READ_THREAD, row.id, now, report.case_id)


def add_files(session: Session, report: Report, files: Sequence[Attachment], now: float) -> bool:
    """Whether any was new."""
    if not files:
        return False
    known = set(session.exec(select(Evidence.file_id).where(Evidence.report_id == report.id)))
    new = [(position, file) for position, file in enumerate(files, start=1) if file.id not in known]
    for position, file in new:
        row = _new_row(report, file.name, now)
        row.position, row.file_id = position, file.id
        session.add(row)
        if position > MAX_FILES:
            row.problem = f"I read {MAX_FILES} files a message. Send this one in another reply."
        else:
            _queue(session, row, Task.READ_SCREENSHOT if file.is_image else Task.READ_FILE, now)
    return bool(new)


def waiting_file(session: Session, row_id: str) -> WaitingFile | None:
    row = session.get(Evidence, row_id)
    if not (row and row.is_waiting):
        return None
    report, room = session.get_one(Report, row.report_id), _room_left(session, row.case_id)
    shared = row.model_dump(include={"id", "case_id", "name", "file_id", "saved_at", "tries"})
    return WaitingFile(**shared, room=room, author=report.author, team=report.team, sent_at=report.sent_at)


def count_tries(session: Session, file: WaitingFile, tries: int) -> None:
    if row := session.get(Evidence, file.id):
        row.tries = tries


def hand_over(session: Session, file: WaitingFile, task: Task, now: float) -> None:
    """Leaves the file to the lane for its kind."""
    if row := session.get(Evidence, file.id):
        row.tries = 0
        _queue(session, row, task, now)
        look_again(session, file, now)


def finish_reading(
    session: Session, file: WaitingFile, parts: Sequence[Source | Unreadable], now: float, *, can_retry: bool = False
) -> None:
    """With no parts, there was nothing to keep."""
    if not (row := session.get(Evidence, file.id)):
        return
    session.get_one(Report, row.report_id).is_new = True
    if parts:
        row.can_retry = can_retry
        _fill(session, row, parts)
    else:
        session.delete(row)
    look_again(session, file, now)


def look_again(session: Session, file: WaitingFile, now: float) -> None:
    reassess(session, session.get_one(Case, file.case_id), now)


def read_again(session: Session, case_id: str, now: float) -> None:
    for row in session.exec(select(Evidence).where(Evidence.case_id == case_id, col(Evidence.can_retry))).all():
        row.problem, row.can_retry, row.tries, row.saved_at = None, False, 0, now
        _queue(session, row, Task.READ_FILE, now)


def transcripts(session: Session, case_id: str) -> list[Transcript]:
    """The newest first."""
    of_case = select(Evidence).where(Evidence.case_id == case_id, col(Evidence.is_screenshot))
    rows = session.exec(of_case.order_by(col(Evidence.saved_at).desc(), col(Evidence.position), col(Evidence.member)))
    return [Transcript(row.id, row.name, row.text) for row in rows if row.text is not None]


def correct_transcript(session: Session, case_id: str, row_id: str, text: str) -> None:
    row = session.get(Evidence, row_id)
    if row and row.case_id == case_id and row.is_screenshot and row.text is not None and row.text != text:
        row.text, row.size = text, len(text.encode())
        session.get_one(Report, row.report_id).is_new = True


def in_order_of_arrival(query: Any, case_id: str) -> Any:
    """Narrows a query to the case's evidence, in the order that gives its sources their names."""
    of_case = query.select_from(Evidence).join(Report).where(Evidence.case_id == case_id)
    return of_case.order_by(col(Report.sent_at), col(Evidence.position), col(Evidence.member))


def _new_row(report: Report, name: str, now: float) -> Evidence:
    return Evidence(case_id=report.case_id, report_id=report.id, name=name, saved_at=now)


def _queue(session: Session, row: Evidence, task: Task, now: float) -> None:
    waiting = select(func.count()).where(Job.task == Task.READ_SCREENSHOT)
    if task is Task.READ_SCREENSHOT and session.exec(waiting).one() >= MAX_WAITING_SCREENSHOTS:
        row.problem = (
            f"{MAX_WAITING_SCREENSHOTS} screenshots are waiting already. Paste the text, or press Retry later."
        )
        row.can_retry = True
    else:
        enqueue(session, task, row.id, now, row.case_id)


def _room_left(session: Session, case_id: str) -> int:
    used = session.exec(select(func.sum(Evidence.size)).where(Evidence.case_id == case_id)).one()
    return MAX_CASE_TEXT - (used or 0)


def _fill(session: Session, row: Evidence, parts: Sequence[Source | Unreadable]) -> None:
    """An archive has several parts."""
    room = _room_left(session, row.case_id)
    shared = row.model_dump(include={"case_id", "report_id", "position", "file_id", "saved_at"})
    for member, part in enumerate(parts):
        target = Evidence(**shared, member=member) if member else row
        target.name = part.name
        if isinstance(part, Unreadable):
            target.problem = part.reason
        elif part.size > room:
            target.problem = no_room(room)
        else:
            target.text, target.size, target.is_screenshot = part.text, part.size, part.is_screenshot
            room -= part.size
        session.add(target)
