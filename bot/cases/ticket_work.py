"""A ticket's effects, as steps for the sender."""

from dataclasses import dataclass

from sqlmodel import Session, select

from bot.cases.event_context import EventContext
from bot.cases.lifecycle import TicketEffect
from bot.cases.planner import TicketPlanner, incident_key, remember_evidence
from bot.cases.steps import add_rewrite, add_step, create_step, unfinished_steps
from bot.classifier.answer import Pool
from bot.filing.assessment import Assessment
from bot.filing.repeats import fingerprint_of
from bot.filing.rules import OUT_OF_WORKERS, TicketKind, has_ongoing_outage
from bot.filing.scope import differ
from bot.store.tables import Action, Snapshot, Step, StepState, Ticket

TALLY = "repeat"
"""The template of the one comment that counts repeats."""
AS_DONE = "done"


@dataclass(frozen=True)
class TicketWork:
    session: Session
    planner: TicketPlanner
    ticket: Ticket
    context: EventContext
    now: float

    def create(self) -> None:
        self._lead_with_this()
        self._note_trouble()
        self._add(Action.CREATE, template="ticket")
        self._assign()

    def comment(self, template: str, detail: str = "") -> None:
        self._add(Action.COMMENT, template=template, detail=detail)

    def rebuild(self) -> None:
        """This case takes the ticket over: the title and the body are its own from now on."""
        self.context.case.joined_because = None
        self._lead_with_this()
        remember_evidence(self.session, self.ticket, self.context.assessment)
        self._add(Action.RETITLE)
        if create := create_step(self.session, self.ticket.id):
            create.case_id = self.context.case.id
        self._rewrite_body()

    def carry_out(self, effect: TicketEffect) -> None:
        ticket, by = self.ticket, self.context.by or ""
        match effect:
            case TicketEffect.COMMENT_ON_DETAILS:
                self._comment_on_details()
            case TicketEffect.COMMENT_ON_TROUBLE:
                self._note_trouble()
                self._add(Action.UPDATE, template="update")
                self._follow_the_owner()
            case TicketEffect.COMMENT_ON_RECOVERY:
                self.comment("recovered", self.context.downtime(ticket))
                ticket.pool, ticket.out_since, ticket.out_at = Pool.UP, None, None
            case TicketEffect.CHECK_IT_IS_OPEN:
                self._add(Action.CHECK)
            case TicketEffect.COUNT_REPEAT:
                self._count_repeat()
            case TicketEffect.RETITLE:
                self._retitle()
            case TicketEffect.CLOSE_AS_DONE:
                self.comment("resolved", by)
                self._add(Action.CLOSE, detail=AS_DONE)
            case TicketEffect.CLOSE_AS_WRONG:
                self._close_as_wrong()
            case TicketEffect.REOPEN:
                self._reopen(by)

    def _comment_on_details(self) -> None:
        before, answer = self.context.before, self.context.assessment.answer
        if before and answer.pool in OUT_OF_WORKERS and answer.pool is not before.assessment.answer.pool:
            self.ticket.pool = answer.pool
        remember_evidence(self.session, self.ticket, self.context.assessment)
        self.comment("update")
        self._follow_the_owner()
        overrule = self.context.assessment.decision.overrule
        if before and overrule and overrule.action == "cause" and overrule != before.assessment.decision.overrule:
            self._rewrite_body()

    def _rewrite_body(self) -> None:
        create = create_step(self.session, self.ticket.id)
        if create and create.case_id == self.context.case.id:
            create.snapshot_id, create.text = self._used(self.context.snapshot), ""
            add_rewrite(self.session, self.ticket, create, self.now)

    def _note_trouble(self) -> None:
        ticket, assessment = self.ticket, self.context.assessment
        remember_evidence(self.session, ticket, assessment)
        ticket.reported_at = self.now
        if assessment.answer.pool in OUT_OF_WORKERS or ticket.out_since is None:
            ticket.pool = assessment.answer.pool
        if (has_ongoing_outage(assessment.answer) or self.context.is_said_to_be_back) and ticket.out_since is None:
            ticket.out_since, ticket.out_at = self.context.snapshot.as_of, fingerprint_of(assessment).at

    def _count_repeat(self) -> None:
        remember_evidence(self.session, self.ticket, self.context.assessment)
        self._add(Action.CHECK)
        tally = self.session.exec(select(Step).where(Step.ticket_id == self.ticket.id, Step.template == TALLY)).first()
        if not tally:
            return self.comment(TALLY)
        tally.case_id, tally.snapshot_id = self.context.case.id, self._used(self.context.snapshot)
        return add_rewrite(self.session, self.ticket, tally, self.now)

    def _retitle(self) -> None:
        lead, assessment = self._lead(), self.context.assessment
        is_outage = assessment.decision.kind is TicketKind.OUTAGE
        # An outage stays in the title, and a case that only joined renames the ticket only for one.
        if not is_outage and (lead.decision.kind is TicketKind.OUTAGE or self.context.case.joined_because):
            return
        if not assessment.decision.kind or differ(lead.answer.program, assessment.answer.program):
            return
        if is_outage and lead.answer.pool is Pool.DOWN and assessment.answer.pool is not Pool.DOWN:
            return
        title = self.ticket.title
        self._lead_with_this()
        if self.ticket.title != title:
            self._add(Action.RETITLE)

    def _lead_with_this(self) -> None:
        """Repeats join what the ticket is about now."""
        ticket, assessment = self.ticket, self.context.assessment
        ticket.lead_id, ticket.title = self._used(self.context.snapshot), self.planner.templates.title(assessment)
        ticket.incident = None if assessment.said.wants_own_ticket else incident_key(ticket.target, assessment)

    def _lead(self) -> Assessment:
        lead = self.session.get(Snapshot, self.ticket.lead_id) if self.ticket.lead_id else None
        return (lead or self.context.snapshot).assessment

    def _follow_the_owner(self) -> None:
        context = self.context
        if context.is_handed_over:
            self.ticket.handed_over_id = self._used(context.snapshot)
        has_changed = context.before and context.before.assessment.owner != context.assessment.owner
        if context.is_handed_over or (has_changed and not (context.case.joined_because or self.ticket.handed_over_id)):
            self._assign()

    def _assign(self) -> None:
        if account := self.planner.account_for(self.context.case, self.context.assessment, self.ticket):
            self._add(Action.ASSIGN, detail=account)

    def _close_as_wrong(self) -> None:
        self.ticket.incident = None
        steps = unfinished_steps(self.session, self.ticket.id)
        if self.ticket.key or not steps or steps[0].sent_at is not None:
            return self._add(Action.CLOSE)
        for step in steps:
            self.session.delete(step)
        return None

    def _reopen(self, by: str) -> None:
        for step in unfinished_steps(self.session, self.ticket.id):
            if step.action is Action.CLOSE and step.state is StepState.FAILED:
                self.session.delete(step)
        self._add(Action.REOPEN)
        self.comment("reopened", by)

    def _add(self, action: Action, *, template: str | None = None, detail: str = "") -> None:
        context = self.context
        step = Step(ticket_id=self.ticket.id, case_id=context.case.id, action=action, template=template, detail=detail)
        if action in {Action.CREATE, Action.CHECK, Action.UPDATE} or template == "update":
            step.evidence_at = fingerprint_of(context.assessment).at
        if template:
            step.snapshot_id, step.fix_id = self._used(context.snapshot), context.fix_id
        if template == "update" and context.before:
            step.before_id = self._used(context.before)
        add_step(self.session, self.ticket, step, self.now)

    @staticmethod
    def _used(snapshot: Snapshot) -> str:
        snapshot.is_used = True
        return snapshot.id
