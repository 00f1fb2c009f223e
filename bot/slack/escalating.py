"""Escalation in Slack: the owner's direct message, the backup's mention, user groups, and answers to people."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.cases.news import Announcer
from bot.cases.view import CaseState, NewsKind
from bot.checkup import Check
from bot.escalation import course, orders
from bot.escalation.orders import Wish
from bot.escalation.pagerduty import Pager
from bot.escalation.state import Incident
from bot.escalation.tables import Escalation
from bot.filing.times import duration
from bot.retry import RetryLater
from bot.settings.config import Config, Defaults
from bot.settings.variables import Settings
from bot.slack import blocks
from bot.slack.api import Identity, SlackApi, SlackRefused
from bot.slack.people import People
from bot.slack.posting import Place, Poster
from bot.slack.private_messages import direct_channel
from bot.store.outbox import Task, Work
from bot.store.runner import Lane
from bot.tickets.render import Templates
from bot.values import Owner, is_user_group

_ON_IT = {"type": "button", "action_id": "ON_IT", "text": blocks.plain("On it"), "style": "primary"}
_OUTSIDER = "Only people of this workspace can take up, escalate or snooze an incident."


@dataclass(frozen=True)
class Escalator:
    slack: SlackApi
    me: Identity
    people: People
    config: Config

    def follow(self, work: Work) -> None:
        """Runs whenever a case has changed, and again when its next step is due."""
        with work.database.reading() as session:
            incident = Incident(session, work.job.subject)
            needs_update = incident.out_since is not None or incident.running() or incident.snoozes()
        if needs_update:
            with work.writing() as session:
                course.bring_up_to_date(Incident(session, work.job.subject), work.database.now())
        if any(section.group for section in self.config.sections):
            self._turn_to_the_group(work)
        if needs_update:
            self._take_next_step(work)

    def carry_out(self, work: Work) -> None:
        details = work.job.details
        member = self.people.look_up(Owner.in_slack(details["member"]))
        is_outsider = self.people.is_outsider(details["member"], details["team"] or None)
        with work.writing() as session:
            incident, now = Incident(session, work.job.case_id or ""), work.database.now()
            announcer = Announcer(session, now)
            if announcer.has_said(incident.case, details["slot"]):
                return
            course.bring_up_to_date(incident, now)
            if is_outsider or not member:
                answer = _OUTSIDER
            elif incident.has_ended:
                answer = "This incident has ended. If it is not over, press Reopen on the card."
            elif details["wish"] == Wish.TAKE:
                answer = orders.take(incident, member.name, details["member"], now)
            elif details["wish"] == Wish.SNOOZE:
                answer = orders.snooze(incident, member.name, int(details["seconds"]), now)
            else:
                answer = orders.escalate(incident, member.name, incident.settings(self.config), now)
            announcer.say(incident.case, NewsKind.SENTENCE, answer, slot=details["slot"])

    def _take_next_step(self, work: Work) -> None:
        with work.database.reading() as session:
            incident, now = Incident(session, work.job.subject), work.database.now()
            if incident.out_since is not None and (until := incident.snoozed_until(now)):
                raise RetryLater(until - now)
            own = (one for one in incident.running() if one.case_id == incident.case.id and not one.taken_by)
            if not (escalation := next(own, None)):
                return
            settings, owner = incident.settings(self.config), incident.owner
        if escalation.steps_done == 0:
            _wait_for_step(1, escalation, settings, now)
            for person in [owner] if owner else self.people.named_by(settings.group):
                self._message(work, incident, escalation, person)
            self._note_step(work, escalation, 1)
        if escalation.steps_done < 2 and settings.backup:
            _wait_for_step(2, escalation, settings, now)
            self._note_step(work, escalation, 2, backup=settings.backup_member or settings.backup_group)

    def _message(self, work: Work, incident: Incident, escalation: Escalation, person: Owner) -> None:
        """It quotes no evidence, since nobody comes back to take deleted text out of it."""
        if not person.slack_id:
            return
        case, scope = incident.case, incident.scope
        place = ", ".join(filter(None, [scope.app, scope.environment or "environment unknown"]))
        words = f"[{place}] {_why(escalation, work.database.now())}"
        link = [blocks.text(" "), blocks.link(case.link, "Open its thread.")] if case.link else []
        button = {"type": "actions", "block_id": case.id, "elements": [_ON_IT]}
        message = blocks.Message(words, [blocks.rich(blocks.paragraph(blocks.text(words), *link)), button])
        slot = f"escalation {escalation.id} {person.slack_id}"
        try:
            direct = Place(direct_channel(self.slack, person.slack_id))
            Poster(self.slack, self.me, work).show(case.id, slot, direct, message)
        except SlackRefused as refusal:
            self._say(work, f"I could not send {person.name} a direct message ({refusal.code}).", f"refused {slot}")

    def _note_step(self, work: Work, escalation: Escalation, step: int, backup: str | None = None) -> None:
        with work.writing() as session:
            row, now = session.get_one(Escalation, escalation.id), work.database.now()
            row.steps_done = step
            if backup and not (row.taken_by or row.has_ended):
                words = f"{_why(row, now)} You are the backup: press On it if you take it."
                case = Incident(session, row.case_id).case
                Announcer(session, now).say(case, NewsKind.SENTENCE, words, slot=f"backup {row.id}", member=backup)

    def _turn_to_the_group(self, work: Work) -> None:
        """Where the settings name a user group as the owner, and it does not come to one person."""
        with work.database.reading() as session:
            incident = Incident(session, work.job.subject)
            case, assessment = incident.case, incident.assessment
            if case.state not in {CaseState.WAITING, CaseState.ON_TICKET} or case.joined_because or case.is_direct:
                return
            if not (assessment and assessment.decision.kind) or assessment.said.owner:
                return
            group_id = incident.settings(self.config).group
        if not group_id:
            return
        owner, group = assessment.owner, self.people.group(group_id)
        if group.problem:
            instead = f"The backup, {owner.name}, owns this." if owner else "Pick an owner on the card."
            self._say(work, f"The owner's user group, {group_id}, {group.problem}. {instead}", "group problem")
        elif not owner:
            self._say(work, 'Who takes this? Reply "me", and you are its owner.', "group", member=group_id)

    def _say(self, work: Work, words: str, slot: str, member: str | None = None) -> None:
        with work.writing() as session:
            case = Incident(session, work.job.subject).case
            Announcer(session, work.database.now()).say(case, NewsKind.SENTENCE, words, slot=slot, member=member)


def escalation_lanes(
    settings: Settings, config: Config, templates: Templates, slack: SlackApi, me: Identity, people: People
) -> list[Lane]:
    """Paging has its own lane, so that it works while Slack is down."""
    escalator = Escalator(slack, me, people, config)
    return [
        Lane(2, {Task.ESCALATE: escalator.follow}),
        Lane(1, {Task.ESCALATION_ORDER: escalator.carry_out}),
        Lane(1, {Task.PAGE: Pager(settings, config, templates)}),
    ]


def _wait_for_step(step: int, escalation: Escalation, settings: Defaults, now: float) -> None:
    due_at = escalation.started_at + step * settings.escalate_seconds
    if now < due_at and not escalation.is_requested:
        raise RetryLater(due_at - now)


def _why(escalation: Escalation, now: float) -> str:
    what = "queue outage" if escalation.is_outage else "queue incident"
    if escalation.is_requested:
        return f"A {what} has been escalated to you."
    return f"A {what} has waited {duration(now - escalation.started_at)}, and nobody has taken it up."


def diagnose_groups_and_backups(people: People, config: Config) -> Iterator[Check]:
    named = {name for section in config.sections for name in (section.group, section.backup) if name}
    for name in sorted(named):
        if not is_user_group(name):
            if not people.named_by(name):
                yield Check("Backup", f"{name} is no active person in Slack", "Use Copy member ID on their profile.")
        elif (group := people.group(name)).problem:
            fix = "Check its ID and its members. For the scope, paste manifest.yml under App Manifest and reinstall."
            yield Check("User group", f"{name} {group.problem}", fix)
        else:
            yield Check("User group", f"{name} has {', '.join(member.name for member in group.members)}")
