"""Starts and ends escalations so that they match their incident. Running it again changes nothing."""

from bot.cases.jobs import show, show_all_on
from bot.escalation.state import Incident
from bot.escalation.tables import Escalation
from bot.store.outbox import Task, enqueue


def bring_up_to_date(incident: Incident, now: float) -> None:
    is_snoozed = bool(incident.snoozed_until(now))
    was_snoozed = not is_snoozed and end_snooze(incident, now)
    for one in incident.running():
        one.is_outage = one.is_outage or incident.out_since is not None
        is_over = one.is_outage and incident.out_since is None
        if incident.has_ended or is_over or not (one.is_requested or incident.may_be_production):
            end(incident, one, now)
    if not (is_snoozed or incident.running()) and incident.calls_for_someone:
        # Replies to an earlier call about the same outage, as before it was reopened, do not answer this one.
        since = incident.out_since or now
        is_again = was_snoozed or any(one.replies_from >= since for one in incident.escalations())
        start(incident, now, replies_from=now if is_again else since)
    if waiting := [one for one in incident.running() if not one.taken_by]:
        owner, since = incident.owner, max(one.replies_from for one in waiting)
        if name := incident.taken_by():
            take(incident, name, now)
        elif owner and owner.slack_id and incident.has_last_reply_from(owner.slack_id, since):
            take(incident, owner.name, now)


def start(incident: Incident, now: float, *, replies_from: float) -> Escalation:
    case_id, is_outage = incident.case.id, incident.out_since is not None
    escalation = Escalation(case_id=case_id, started_at=now, replies_from=replies_from, is_outage=is_outage)
    incident.session.add(escalation)
    _pass_on(incident, escalation, now)
    return escalation


def take(incident: Incident, name: str, now: float) -> None:
    for one in incident.running():
        one.taken_by = name
        _pass_on(incident, one, now)


def end(incident: Incident, escalation: Escalation, now: float) -> None:
    escalation.has_ended = True
    _pass_on(incident, escalation, now)


def end_snooze(incident: Incident, now: float) -> bool:
    """Whether there was one. What it had silenced ends with it, so an outage that goes on calls for someone anew."""
    snoozes = incident.snoozes()
    for snooze in snoozes:
        incident.session.delete(snooze)
    if snoozes:
        for one in incident.running():
            end(incident, one, now)
        redraw(incident, now)
    return bool(snoozes)


def redraw(incident: Incident, now: float) -> None:
    if incident.ticket:
        show_all_on(incident.session, incident.ticket.id, now)
    else:
        show(incident.session, incident.case, now)


def _pass_on(incident: Incident, escalation: Escalation, now: float) -> None:
    enqueue(incident.session, Task.PAGE, escalation.id, now, escalation.case_id)
    redraw(incident, now)
