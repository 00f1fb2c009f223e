"""The one writer of a case's and a ticket's state. It asks `lifecycle` what follows, and carries that out."""

from dataclasses import dataclass

from sqlmodel import Session, select

from bot.cases import events, planner
from bot.cases.event_context import EventContext
from bot.cases.jobs import cases_on, outages_waiting_in, reassess, show, show_all_on
from bot.cases.lifecycle import CaseEffect, CaseEvent, TicketEffect, TicketEvent, move_case, move_ticket
from bot.cases.news import Announcer
from bot.cases.occurrences import end_outages, forget_the_end
from bot.cases.planner import TicketPlanner, owner_of
from bot.cases.steps import unfinished_steps
from bot.cases.ticket_work import TicketWork
from bot.filing.repeats import trouble_of
from bot.filing.rules import Status
from bot.store.snoozes import is_snoozed
from bot.store.tables import Action, Case, CaseState, NewsKind, Snapshot, Ticket

_BRINGS_NEWS = frozenset({Action.CREATE, Action.CHECK, Action.UPDATE})


@dataclass(frozen=True)
class StateWriter:
    session: Session
    planner: TicketPlanner
    announcer: Announcer
    now: float

    @classmethod
    def within(cls, session: Session, ticket_planner: TicketPlanner, now: float) -> "StateWriter":
        return cls(session, ticket_planner, Announcer(session, now), now)

    def context_of(self, case: Case, by: str | None = None) -> EventContext:
        """For an event that brings no new assessment."""
        return EventContext(case, self.session.get_one(Snapshot, case.acted_id), by=by)

    def ticket_of(self, case: Case) -> Ticket | None:
        return self.session.get(Ticket, case.ticket_id) if case.ticket_id else None

    def case_event(self, event: CaseEvent, context: EventContext) -> None:
        case = context.case
        case.state, effects = move_case(case.state, event)
        for effect in effects:
            if isinstance(effect, CaseEffect):
                self._case_effect(effect, context)
            elif (ticket := self.ticket_of(case)) and not self._is_outdated(effect, ticket, context):
                self.ticket_event(effect, ticket, context)
        show(self.session, case, self.now)

    def _is_outdated(self, event: TicketEvent, ticket: Ticket, context: EventContext) -> bool:
        """One thread's recovery does not end an outage that another thread has seen since."""
        if event is not TicketEvent.RECOVERY:
            return False
        lead = self.session.get(Snapshot, ticket.lead_id) if ticket.lead_id else None
        if lead and events.leaves_a_program_out(lead.assessment, context.assessment):
            return True
        # Bare status rows leave the evidence's end where it was, and count from when they were sent.
        before, now = context.before, context.assessment
        is_dated = not before or before.assessment.answer.ends_at != now.answer.ends_at
        if is_dated and events.ends_before_latest_trouble(ticket, now):
            return True
        return planner.is_reported_out_after(self.session, context.case, context.snapshot.as_of)

    def decide(self, context: EventContext) -> None:
        case, assessment = context.case, context.assessment
        if self._is_repeat_that_lacks_lines(context):
            # The lines are needed to open a ticket, and this one is open.
            context.correct_status(Status.FILE)
            return self.case_event(CaseEvent.READY, context)
        self.case_event(events.decision_event(assessment), context)
        # It was judged as a case with a ticket, and has lost that ticket.
        if not case.ticket_id and assessment.decision.status is Status.FILE and case.state is not CaseState.RESOLVED:
            reassess(self.session, case, self.now)
        return None

    def _is_repeat_that_lacks_lines(self, context: EventContext) -> bool:
        case, assessment, decision = context.case, context.assessment, context.assessment.decision
        if not (decision.kind and decision.status in {Status.REFUSED, Status.NEEDS_OWNER}):
            return False
        if case.state is CaseState.RESOLVED or case.is_direct or decision.by_outsider:
            return False
        found = planner.ticket_to_join(self.session, case, assessment, self.planner.target_for(case, assessment))
        return bool(found and found.state.is_live)

    def ticket_event(self, event: TicketEvent, ticket: Ticket, context: EventContext | None = None) -> None:
        """Events from the tracker have no context."""
        before = ticket.state
        ticket.state, effects = move_ticket(before, event)
        if ticket.state is not before:
            ticket.moved_at, ticket.ended_by = self.now, context.by if context and not ticket.state.is_live else None
            show_all_on(self.session, ticket.id, self.now)
            if context and event is TicketEvent.RECOVERY:
                ids = [one.id for one in cases_on(self.session, ticket.id)]
                end_outages(self.session, ids, context.snapshot.as_of, context.seconds_out(ticket))
        for effect in effects:
            self._ticket_effect(effect, ticket, context)

    def _case_effect(self, effect: CaseEffect, context: EventContext) -> None:
        case, ticket = context.case, self.ticket_of(context.case)
        match effect:
            case CaseEffect.FILE:
                self._file(context)
            case CaseEffect.OPEN_OWN_TICKET:
                self._open(context, self.planner.target_for(case, context.assessment), None)
            case CaseEffect.ANNOUNCE_RECOVERY:
                self.announcer.say(case, NewsKind.RECOVERED, context.downtime(case), snapshot=context.snapshot)
                end_outages(self.session, [case.id], context.snapshot.as_of, context.seconds_out(case))
            case CaseEffect.ANNOUNCE_END:
                case.ended_at, case.ended_by = self.now, context.by
                end_outages(self.session, [case.id], self.now)
                if context.by:
                    self.announcer.say(case, NewsKind.RESOLVED, context.by)
            case CaseEffect.ANNOUNCE_REOPENING:
                forget_the_end(self.session, case)
                case.ended_at = case.ended_by = None
                self.announcer.say(case, NewsKind.REOPENED, context.by or "")
            case CaseEffect.ASSESS_AGAIN:
                reassess(self.session, case, self.now)
            case _ if ticket:
                self._effect_on_its_ticket(effect, ticket, context)

    def _effect_on_its_ticket(self, effect: CaseEffect, ticket: Ticket, context: EventContext) -> None:
        case, work = context.case, self._work(ticket, context)
        match effect:
            case CaseEffect.REPORT_AGAIN:
                self._report(ticket, context)
            case CaseEffect.LEAVE_TICKET:
                case.left_ticket_id, case.ticket_id, case.joined_because = ticket.id, None, None
                case.reports, case.counted, case.ended_at, case.ended_by = 1, 0, None, None
            case CaseEffect.NOTE_MOVED_ON:
                if ticket.target in self.planner.trackers.by_target:
                    work.comment("moved_on")
                elif not ticket.key and not self.is_shared(ticket, case):
                    planner.uncount_report(self.session, ticket, case)
            case CaseEffect.NOTE_SEPARATED:
                planner.uncount_report(self.session, ticket, case)
                work.comment("separated")
            case CaseEffect.NOTE_FIX if context.fix_id:
                work.comment("fix", context.by or "")
            case CaseEffect.WITHDRAW_REPORT:
                work.comment("withdrawn")
                if not self.is_shared(ticket, case):
                    self.ticket_event(TicketEvent.WITHDRAW, ticket, context)
            case CaseEffect.REOPEN_TICKET:
                self._reopen(ticket, context)

    def _ticket_effect(self, effect: TicketEffect, ticket: Ticket, context: EventContext | None) -> None:
        by = context.by if context else None
        match effect:
            case TicketEffect.END_CASES | TicketEffect.RESUME_CASES:
                event = CaseEvent.TICKET_ENDED if effect is TicketEffect.END_CASES else CaseEvent.TICKET_REOPENED
                for case in cases_on(self.session, ticket.id):
                    self.case_event(event, self.context_of(case, by))
            case TicketEffect.REDRAW_CASES:
                show_all_on(self.session, ticket.id, self.now)
            case TicketEffect.REFILE_MISSED_CASES:
                self._refile_missed_cases(ticket)
            case TicketEffect.TELL_OWNER if context:
                owner = owner_of(self.session, context.case, context.assessment)
                self.announcer.tell_owner(context.case, context.snapshot, owner, is_worse=True)
            case _ if context:
                self._work(ticket, context).carry_out(effect)

    def is_shared(self, ticket: Ticket, case: Case) -> bool:
        """Whether another report still stands on the ticket."""
        others = select(Case.id).where(Case.ticket_id == ticket.id, Case.id != case.id)
        return bool(self.session.exec(others.where(Case.state != CaseState.WITHDRAWN).limit(1)).first())

    def _file(self, context: EventContext) -> None:
        case, assessment = context.case, context.assessment
        target = context.target or self.planner.target_for(case, assessment)
        found = planner.ticket_to_join(self.session, case, assessment, target)
        if found and found.state.is_live:
            case.ticket_id, case.joined_because = found.id, f"this is {trouble_of(assessment).reason}"
            self._report(found, context)
        elif found and events.is_old_news(found, assessment):
            case.ticket_id, case.joined_because = found.id, "this evidence is no newer than what it holds"
            self.case_event(CaseEvent.TICKET_ENDED, self.context_of(case))
        else:
            left = self.session.get(Ticket, case.left_ticket_id) if case.left_ticket_id else None
            self._open(context, target, found or (left if left and not left.state.is_live else None))

    def _report(self, ticket: Ticket, context: EventContext) -> None:
        is_quiet_on_purpose = is_snoozed(self.session, ticket.id, self.now)
        event = events.report_event(ticket, context.assessment, self.now, is_snoozed=is_quiet_on_purpose)
        added = planner.count_reports(self.session, ticket, context.case, self.now)
        if event is TicketEvent.RECOVERY:
            self.announcer.say(context.case, NewsKind.RECOVERED, context.downtime(ticket), snapshot=context.snapshot)
        self.ticket_event(event, ticket, context)
        if event is not TicketEvent.REPEAT:
            self._count_the_others(added, ticket, context)
        elif context.assessment.decision.overrule and not context.before:
            self.ticket_event(TicketEvent.DETAILS, ticket, context)

    def _count_the_others(self, added: int, ticket: Ticket, context: EventContext) -> None:
        """Of several reports that reach a ticket together, one is the news and the others are repeats."""
        if added > 1:
            self.ticket_event(TicketEvent.REPEAT, ticket, context)

    def _open(self, context: EventContext, target: str | None, follows: Ticket | None) -> None:
        case, assessment = context.case, context.assessment
        ticket = Ticket(target=target, title="", follows_id=follows.id if follows else None, reported_at=self.now)
        self.session.add(ticket)
        self.session.flush()
        case.ticket_id, case.joined_because = ticket.id, None
        added = planner.count_reports(self.session, ticket, case, self.now)
        self._work(ticket, context).create()
        self._count_the_others(added, ticket, context)
        if ticket.out_since is not None:
            for waiting in outages_waiting_in(self.session, case.origin):
                reassess(self.session, waiting, self.now)
        is_worse = context.is_worse or bool(case.left_ticket_id and not assessment.said.wants_own_ticket)
        self.announcer.tell_owner(case, context.snapshot, assessment.owner, is_worse=is_worse)

    def _reopen(self, ticket: Ticket, context: EventContext) -> None:
        newer = ticket.incident and planner.find_ticket(
            self.session, ticket.incident, ticket.scope, context.case, is_live=True
        )
        if not newer:
            return self.ticket_event(TicketEvent.REOPEN, ticket, context)
        words = f"I did not reopen it, because a newer ticket for the same incident is open. {newer.url or ''}"
        self.announcer.say(context.case, NewsKind.SENTENCE, words.strip())
        return None

    def _refile_missed_cases(self, ticket: Ticket) -> None:
        missed = []
        for step in unfinished_steps(self.session, ticket.id):
            # A step with `sent_at` may have landed, and a rewrite takes back text, so both still run.
            if step.sent_at is not None or (step.action in {Action.REWRITE, Action.RETITLE} and ticket.key):
                continue
            if step.action in _BRINGS_NEWS and step.case_id:
                missed.append(step.case_id)
            self.session.delete(step)
        for case in (self.session.get_one(Case, case_id) for case_id in dict.fromkeys(missed)):
            if case.ticket_id == ticket.id and case.state is CaseState.ENDED:
                if case.joined_because or not ticket.key:
                    planner.uncount_report(self.session, ticket, case)
                context = EventContext(case, self.session.get_one(Snapshot, case.acted_id), target=ticket.target)
                lacks_lines = case.joined_because and context.assessment.decision.missing
                self.case_event(CaseEvent.TICKET_MISSED_IT, context)
                if lacks_lines:
                    reassess(self.session, case, self.now)
                else:
                    self.decide(context)

    def _work(self, ticket: Ticket, context: EventContext) -> TicketWork:
        return TicketWork(self.session, self.planner, ticket, context, self.now)
