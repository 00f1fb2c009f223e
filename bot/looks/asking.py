"""A case asks for a look, and is given it as one more report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session, col, delete, select

from bot.cases.jobs import reassess, show
from bot.cases.news import Announcer
from bot.cases.record import Judge, load_record
from bot.cases.reports import Incoming, Origin, submit
from bot.filing.rules import TicketKind
from bot.filing.statement import Statement, merge
from bot.looks.schedule import Sight
from bot.looks.tables import CaseLook
from bot.retry import RetryLater
from bot.settings.config import Config
from bot.store.outbox import Task, Work, enqueue
from bot.store.tables import Case, Evidence, NewsKind, Report

_KEY = "look "


def ask_for_look(session: Session, case_id: str, now: float, *, wants_reply: bool = False) -> None:
    case, wish = session.get_one(Case, case_id), session.get(CaseLook, case_id) or CaseLook(case_id=case_id)
    if not wish.is_waiting:
        wish.app, wish.is_waiting = None, True
    wish.wants_reply |= wants_reply
    if not (case.acted_id or wish.hold_id):
        report_id = session.exec(select(Report.id).where(Report.case_id == case_id).limit(1)).one()
        hold = Evidence(case_id=case_id, report_id=report_id, name="the servers", saved_at=now)
        session.add(hold)
        wish.hold_id = hold.id
        reassess(session, case, now)
    session.add(wish)
    show(session, case, now)
    enqueue(session, Task.LOOK_FOR_CASE, case_id, now, case_id)


@dataclass(frozen=True)
class AppChooser:
    """Finds the app that a waiting case is about, once its files are read: they may show another one."""

    judge: Judge
    is_shared: Callable[[str], bool]

    def __call__(self, work: Work) -> None:
        with work.database.reading() as session:
            record, wish = load_record(session, work.job.subject), session.get_one(CaseLook, work.job.subject)
        if not wish.is_waiting:
            return
        if any(row.is_waiting and row.id != wish.hold_id for row in record.rows):
            raise RetryLater(1)
        so_far, channel = self.judge.assess(record), record.case.origin
        apps = self.judge.config.apps_in(channel, so_far.scope.app, so_far.scope.environment)
        is_shared = self.is_shared(channel)
        with work.writing() as session:
            wish, now = session.get_one(CaseLook, wish.case_id), work.database.now()
            wish.is_refused = is_shared
            if len(apps) != 1 or not apps[0].look or is_shared:
                stop_waiting(session, wish, now)
                return
            wish.app = apps[0].name
            enqueue(session, Task.LOOK, wish.app, now)
            # A slow server must not delay a ticket that the report itself calls for.
            if so_far.decision.kind not in {None, TicketKind.UNCONFIRMED}:
                _release(session, wish, now)


def waiting_for(session: Session, app: str) -> Sequence[CaseLook]:
    return session.exec(select(CaseLook).where(CaseLook.app == app, col(CaseLook.is_waiting))).all()


def stop_waiting(session: Session, wish: CaseLook, now: float) -> None:
    wish.is_waiting = wish.wants_reply = False
    _release(session, wish, now)


def _release(session: Session, wish: CaseLook, now: float) -> None:
    session.exec(delete(Evidence).where(col(Evidence.id) == wish.hold_id))
    wish.hold_id = None
    reassess(session, session.get_one(Case, wish.case_id), now)


def as_report(sight: Sight) -> Incoming:
    """It dates from the look, so a reused look never outranks what was reported after it."""
    # The settings say what was looked at. A staging server may well call itself production.
    scope = Statement(app=sight.app.app, environment=sight.app.environment)
    files = [server.evidence for server in sight.servers]
    return Incoming(f"{_KEY}{sight.app.name} {sight.ended_at}", "", sight.ended_at, scope, read_files=files)


def give_look(session: Session, case: Case, sight: Sight, now: float, *, is_repeat: bool = False) -> None:
    wish = session.get(CaseLook, case.id) or CaseLook(case_id=case.id)
    # A server that was silent earlier must not stand in the way of the all-clear for ever.
    earlier = select(Report.id).where(Report.case_id == case.id, col(Report.key).startswith(_KEY))
    session.exec(delete(Evidence).where(col(Evidence.report_id).in_(earlier), col(Evidence.problem).is_not(None)))
    report = replace(as_report(sight), wants_reply=wish.wants_reply, is_repeat=is_repeat)
    submit(session, Origin(case.origin, case.key), report, now)
    stop_waiting(session, wish, now)
    wish.app, wish.looked_at, wish.showed = sight.app.name, sight.ended_at, sight.state
    session.add(wish)


def give_to_waiting(session: Session, config: Config, sight: Sight, now: float) -> list[str]:
    app = sight.app
    waiting = [wish for wish in waiting_for(session, app.name) if wish.looked_at != sight.ended_at]
    for wish in waiting:
        case = session.get_one(Case, wish.case_id)
        later = session.exec(select(Report).where(Report.case_id == case.id, Report.sent_at > sight.ended_at)).all()
        said = merge(report.statement for report in later)
        # A look from before the trouble cannot rule it out, so the case waits for the next one too.
        is_too_early = bool(later and not sight.trouble and (said.reports_trouble or not wish.hold_id))
        if said.claims_dead_pool and not sight.trouble:
            # Given this look, the claim would be filed as unconfirmed.
            wish.looked_at = sight.ended_at
            continue
        give_look(session, case, sight, now)
        wish.is_waiting = is_too_early
        # Whoever asked may have no access to the servers, and nothing else would call anyone in.
        owner = config.defaults_for(case.origin, None, app.app, app.environment).person
        if owner and owner.slack_id and not (sight.is_whole or sight.trouble):
            words = f"I could not look at every server of {app.name}, so someone with access must."
            Announcer(session, now).say(case, NewsKind.SENTENCE, words, slot="look failed", member=owner.slack_id)
    return [wish.case_id for wish in waiting]
