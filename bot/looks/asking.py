"""A case waits for a look as it does for a file: it asks for nothing and files nothing until the look is in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, delete, func, select

from bot.cases.jobs import reassess
from bot.cases.record import Judge, load_record
from bot.cases.reports import Incoming, Origin, submit
from bot.filing.statement import Statement
from bot.looks.tables import CaseLook, Look
from bot.looks.taking import evidence_of
from bot.retry import RetryLater
from bot.settings.config import App
from bot.store.outbox import Task, Work, enqueue
from bot.store.tables import Case, Evidence, Report

WAITS_FOR = "the servers"
_KEY = "look "


def ask_for_look(session: Session, case_id: str, now: float, *, wants_reply: bool = False) -> None:
    wish = session.get(CaseLook, case_id) or CaseLook(case_id=case_id)
    wish.wants_reply |= wants_reply
    session.add(wish)
    if not (wish.waiting_id and session.get(Evidence, wish.waiting_id)):
        latest = select(Report.id).where(Report.case_id == case_id).order_by(col(Report.sent_at).desc())
        row = Evidence(case_id=case_id, report_id=session.exec(latest.limit(1)).one(), name=WAITS_FOR, saved_at=now)
        session.add(row)
        wish.app, wish.waiting_id = None, row.id
        reassess(session, session.get_one(Case, case_id), now)
    enqueue(session, Task.LOOK_FOR_CASE, case_id, now, case_id)


@dataclass(frozen=True)
class AppChooser:
    """Finds the app that a waiting case is about, once its files are read: they may show another one."""

    judge: Judge
    is_shared: Callable[[str], bool]

    def __call__(self, work: Work) -> None:
        with work.database.reading() as session:
            record, wish = load_record(session, work.job.subject), session.get_one(CaseLook, work.job.subject)
        if not wish.waiting_id:
            return
        if any(row.is_waiting and row.id != wish.waiting_id for row in record.rows):
            raise RetryLater(1)
        scope, channel = self.judge.assess(record).scope, record.case.origin
        apps, is_shared = self.judge.config.apps_in(channel, scope.app, scope.environment), self.is_shared(channel)
        with work.writing() as session:
            wish, now = session.get_one(CaseLook, wish.case_id), work.database.now()
            wish.is_refused = is_shared
            if len(apps) == 1 and apps[0].look and not is_shared:
                wish.app = apps[0].name
                enqueue(session, Task.LOOK, wish.app, now)
            else:
                stop_waiting(session, wish, now)


def waiting_for(session: Session, app: str) -> Sequence[CaseLook]:
    return session.exec(select(CaseLook).where(CaseLook.app == app, col(CaseLook.waiting_id).is_not(None))).all()


def stop_waiting(session: Session, wish: CaseLook, now: float) -> None:
    session.exec(delete(Evidence).where(col(Evidence.id) == wish.waiting_id))
    wish.waiting_id, wish.wants_reply = None, False
    reassess(session, session.get_one(Case, wish.case_id), now)


def as_report(app: App, look: Look, sent_at: float, *, wants_reply: bool = False, is_repeat: bool = False) -> Incoming:
    # The settings say what was looked at. A staging server may well call itself production.
    scope, files = Statement(app=app.app, environment=app.environment), evidence_of(look.servers)
    key = f"{_KEY}{app.name} {look.ended_at}"
    return Incoming(key, "", sent_at, scope, read_files=files, wants_reply=wants_reply, is_repeat=is_repeat)


def give_look(session: Session, case: Case, app: App, look: Look, now: float, *, is_repeat: bool = False) -> CaseLook:
    wish = session.get(CaseLook, case.id) or CaseLook(case_id=case.id)
    # A server that was silent earlier must not stand in the way of the all-clear for ever.
    earlier = select(Report.id).where(Report.case_id == case.id, col(Report.key).startswith(_KEY))
    session.exec(delete(Evidence).where(col(Evidence.report_id).in_(earlier), col(Evidence.problem).is_not(None)))
    # Slack's clock may be ahead of ours, and a look answers all that was said before it.
    last_said = session.exec(select(func.max(Report.sent_at)).where(Report.case_id == case.id)).one()
    report = as_report(app, look, max(now, last_said + 0.001), wants_reply=wish.wants_reply, is_repeat=is_repeat)
    submit(session, Origin(case.origin, case.key), report, now)
    stop_waiting(session, wish, now)
    wish.app, wish.looked_at = app.name, look.ended_at
    session.add(wish)
    return wish
