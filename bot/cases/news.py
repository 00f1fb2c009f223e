"""What a case's people must hear, as opposed to what they can look up on its card."""

from dataclasses import dataclass, field

from sqlmodel import Session, select

from bot.cases.jobs import show
from bot.classifier.answer import Pool
from bot.filing.assessment import Assessment
from bot.filing.repeats import may_be_production
from bot.filing.rules import Status
from bot.store.ids import new_id
from bot.store.outbox import Work
from bot.store.tables import Case, CaseState, News, NewsKind, Snapshot
from bot.values import Owner


@dataclass(frozen=True)
class Announcer:
    """The news of one transaction."""

    session: Session
    now: float
    said: list[News] = field(default_factory=list)

    def say(
        self,
        case: Case,
        kind: NewsKind,
        detail: str = "",
        *,
        slot: str | None = None,
        member: str | None = None,
        snapshot: Snapshot | None = None,
        reply_to: str | None = None,
    ) -> bool:
        """News with a slot is said once in a case's life. False if it has been said."""
        if slot and self.has_said(case, slot):
            return False
        news = News(
            case_id=case.id,
            slot=slot or f"{kind} {new_id()}",
            kind=kind,
            member=member,
            detail=detail,
            reply_to=reply_to,
        )
        if snapshot:
            news.snapshot_id, snapshot.is_used = snapshot.id, True
        self.session.add(news)
        self.said.append(news)
        show(self.session, case, self.now)
        return True

    def has_said(self, case: Case, slot: str) -> bool:
        return bool(self.session.exec(select(News.id).where(News.case_id == case.id, News.slot == slot)).first())

    def has_spoken(self, case: Case, *kinds: NewsKind) -> bool:
        """In this transaction."""
        return any(news.case_id == case.id and (not kinds or news.kind in kinds) for news in self.said)

    def tell_owner(self, case: Case, snapshot: Snapshot, owner: Owner | None, *, is_worse: bool) -> None:
        """Once that they are the owner, and after that only when it gets worse."""
        if self.has_spoken(case, NewsKind.OWNER, NewsKind.WORSE, NewsKind.HANDED_OVER):
            return
        member = owner.slack_id if owner else None
        detail = NewsKind.WORSE if is_worse else ""
        if member and self.say(case, NewsKind.OWNER, detail, slot=f"owner {member}", member=member, snapshot=snapshot):
            return
        if is_worse:
            self.say(case, NewsKind.WORSE, member=member, snapshot=snapshot)


def needs_reminder(case: Case, assessment: Assessment) -> bool:
    """An outage is refused, and has no owner in Slack whom an escalation could call. So its reporter is reminded."""
    is_refused = case.state is CaseState.WAITING and assessment.decision.status is Status.REFUSED
    has_nobody = not (case.is_direct or (assessment.owner and assessment.owner.slack_id))
    return is_refused and has_nobody and assessment.answer.pool is Pool.DOWN and may_be_production(assessment.scope)


def remind(work: Work) -> None:
    """Once for each outage."""
    with work.writing() as session:
        case = session.get_one(Case, work.job.subject)
        snapshot = session.get_one(Snapshot, case.acted_id)
        if needs_reminder(case, snapshot.assessment):
            announcer, member = Announcer(session, work.database.now()), None if case.is_alert else case.reporter
            announcer.say(case, NewsKind.REMINDER, slot=f"reminder {case.out_since}", member=member, snapshot=snapshot)
