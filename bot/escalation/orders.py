"""What people ask of an escalation: On it, escalate and snooze."""

import re
from enum import StrEnum

from sqlmodel import Session

from bot.cases.news import Announcer
from bot.escalation import course
from bot.escalation.state import Incident
from bot.filing.times import moment
from bot.settings.config import Defaults
from bot.store.outbox import Task, cancel, enqueue
from bot.store.snoozes import Snooze
from bot.values import parse_seconds

_DAY_SECONDS = 24 * 3600
_DAYS_IN = {"day": 1, "d": 1, "week": 7, "w": 7, "month": 30}
_LONGEST_SNOOZE = 30 * _DAY_SECONDS
_HOW_LONG = 'I did not snooze it. Tell me for how long, up to 30 days: "snooze for 2 hours", or "snooze for a week".'


class Wish(StrEnum):
    TAKE = "take"
    ESCALATE = "escalate"
    SNOOZE = "snooze"
    REPLY = "reply"
    """Any reply in the thread. The owner's takes the incident up."""


def give(
    session: Session, case_id: str, wish: Wish, member: str, team: str | None, key: str, now: float, text: str = ""
) -> None:
    """`key` is that of the message or press, and makes a second delivery harmless."""
    incident, slot = Incident(session, case_id), f"wish {key}"
    if Announcer(session, now).has_said(incident.case, slot):
        return
    if wish is not Wish.REPLY:
        details = {"wish": wish, "member": member, "team": team or "", "seconds": str(snooze_seconds(text) or 0)}
        enqueue(session, Task.ESCALATION_ORDER, f"{case_id} {key}", now, case_id, slot=slot, **details)
    elif (owner := incident.owner) and owner.slack_id == member and not incident.taken_by():
        course.bring_up_to_date(incident, now)
        course.take(incident, owner.name, now)


def snooze_seconds(text: str) -> int | None:
    """A bare "snooze" means a day. None if the words say something else about time, such as "until Monday"."""
    words = re.sub(r"half an? ", "0.5 ", text.lower())
    amount = r"(?<![\w.])(\d{1,4}(?:\.\d)? ?|(?:an?|one|two|three|four|five|ten|thirty) )"
    found = re.search(rf"{amount}(month|week|day|hour|hr|minute|min|[wdhm])s?\b", words)
    if not found:
        return None if re.search(r"\d|\b(for|until|till?|to(morrow|night))\b", words) else _DAY_SECONDS
    number, unit = found[1].strip(), found[2]
    seconds = parse_seconds(f"{number} {'hours' if unit in _DAYS_IN else unit}")
    if not isinstance(seconds, int):
        return None
    seconds *= 24 * _DAYS_IN[unit] if unit in _DAYS_IN else 1
    return seconds if seconds <= _LONGEST_SNOOZE else None


def take(incident: Incident, name: str, member: str, now: float) -> str:
    """Returns the answer for the thread, as the next two do."""
    other = incident.taken_by()
    course.take(incident, other or name, now)
    for one in incident.running():
        one.taker_id = one.taker_id or member
    return f"{name} is on it too." if other not in {None, name} else f"{name} is on it."


def snooze(incident: Incident, name: str, seconds: int, now: float) -> str:
    if not seconds:
        return _HOW_LONG
    session, until = incident.session, now + seconds
    for other in incident.snoozes():
        other.until = until
    session.merge(Snooze(case_id=incident.case.id, until=until, news_seen=incident.last_worsening()))
    cancel(session, Task.REMIND, incident.case.id)
    course.take(incident, incident.taken_by() or name, now)
    course.redraw(incident, now)
    return f"Snoozed by {name} until {moment(until)}. It wakes nobody before then, unless it gets worse."


def escalate(incident: Incident, name: str, settings: Defaults, now: float) -> str:
    if incident.is_tried_out:
        return "I call in nobody from a direct message. Open the ticket first, or report it in the team's channel."
    owner = incident.owner
    has_owner = owner.slack_id if owner else settings.group
    ways = {
        f"messaging {owner.name if owner else 'the owning group'}": has_owner,
        "calling in the backup": settings.backup,
        "paging through PagerDuty": settings.pagerduty and incident.may_be_production,
    }
    if not (doing := [words for words, applies in ways.items() if applies]):
        return "I have nobody to call in: this has no owner in Slack, and my settings name no backup. Pick an owner."
    course.end_snooze(incident, now)
    if incident.taken_by():
        for one in incident.running():
            course.end(incident, one, now)
    escalation = next(iter(incident.running()), None) or course.start(incident, now, replies_from=now)
    if escalation.is_requested:
        return "This has been escalated already, and nobody has taken it up yet."
    escalation.is_requested = True
    course.redraw(incident, now)
    return " ".join([f"Escalated by {name}.", *(f"I am {words}." for words in doing)])
