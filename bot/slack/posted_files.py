"""The files that the bot posts in a thread on a press: the collector and the timeline."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum

from sqlmodel import Session, col, select

from bot import collector
from bot.cases.record import load_record
from bot.filing.evidence import texts_of
from bot.slack import blocks
from bot.slack.api import Identity, SlackApi, SlackRefused
from bot.slack.posting import Place, Poster, post_in
from bot.slack.private_messages import Reader, reader_of, send
from bot.slack.tables import Post, Thread
from bot.slack.uploads import upload
from bot.store.outbox import Task, Work, enqueue


class FileKind(StrEnum):
    COLLECTOR = "collector"
    TIMELINE = "timeline"


_WITHOUT_UPLOADS = {
    FileKind.COLLECTOR: "`queue-triage collector > collector.sh` prints the script. " + collector.HOW_TO_RUN,
    FileKind.TIMELINE: "`queue-triage check --timeline timeline.png FILE` draws it from the logs.",
}
_HOW_TO_ALLOW_UPLOADS = " To let me post files, add the files:write scope and reinstall the app."


@dataclass(frozen=True)
class _File:
    name: str
    content: bytes
    comment: str
    alt_text: str | None = None


def ask_for_file(session: Session, case_id: str, kind: FileKind, reader: Reader, now: float) -> None:
    enqueue(session, Task.POST_FILE, f"{case_id} {kind}", now, case_id, **asdict(reader))


@dataclass(frozen=True)
class FilePoster:
    slack: SlackApi
    me: Identity

    def __call__(self, work: Work) -> None:
        case_id, kind = work.job.subject.split()
        file = _collector() if kind == FileKind.COLLECTOR else _timeline(work, case_id)
        if not file:
            return send(self.slack, reader_of(work), blocks.simple("I have no dated jobs or exits to draw."))
        with work.database.reading() as session:
            thread = session.get_one(Thread, case_id)
            post = post_in(session, case_id, f"{kind} {hashlib.sha256(file.content).hexdigest()[:16]}")
        if post.ts:
            return send(self.slack, reader_of(work), blocks.simple(f"{file.name} is further up in this thread."))
        poster, place = Poster(self.slack, self.me, work), Place(thread.channel, thread.ts)
        try:
            self._post_once(poster, post, place, file)
        except SlackRefused as refusal:
            words = f"Slack will not let me post the file ({refusal.code}). {_WITHOUT_UPLOADS[FileKind(kind)]}"
            words += _HOW_TO_ALLOW_UPLOADS * (refusal.code == "missing_scope")
            with suppress(SlackRefused):
                poster.show(case_id, f"instead of {kind}", place, blocks.simple(words), replaces_deleted=True)
        return None

    def _post_once(self, poster: Poster, post: Post, place: Place, file: _File) -> None:
        recent = poster.own_messages_since(place, post.sent_at) if post.sent_at else []
        alike = (file.name, len(file.content))
        shared = (one for message in recent for one in message.get("files", []))
        file_id = next((one["id"] for one in shared if (one.get("name"), one.get("size")) == alike), None)
        if not file_id:
            with poster.sending(post):
                file_id = upload(self.slack, channel=place.channel, thread_ts=place.thread_ts or "", **asdict(file))
        poster.save(post, ts=file_id, sent_at=None)


def delete_timelines(slack: SlackApi, work: Work, case_id: str) -> None:
    """A picture cannot be edited, and may show what was taken back."""
    with work.database.reading() as session:
        pictures = select(Post).where(Post.case_id == case_id, col(Post.slot).startswith(f"{FileKind.TIMELINE} "))
        posts = session.exec(pictures).all()
    for post in posts:
        with suppress(SlackRefused):
            slack.call("files.delete", file=post.ts)
        with work.writing() as session:
            session.delete(session.merge(post))


def _collector() -> _File:
    return _File("collector.sh", collector.script().encode(), collector.HOW_TO_RUN)


def _timeline(work: Work, case_id: str) -> _File | None:
    # Pillow is slow to import, and most runs of the bot never draw.
    from bot.timeline import draw_timeline

    with work.database.reading() as session:
        record = load_record(session, case_id)
    pieces = record.pieces_of(*(report for report in record.reports if not report.is_elsewhere))
    picture = record.case.assessment and draw_timeline(texts_of(pieces), **record.case.assessment.known_values)
    return _File("timeline.png", picture.png, "The timeline of this evidence.", picture.alt_text) if picture else None
