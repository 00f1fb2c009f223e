"""Tells PagerDuty how an escalation stands, through its Events API v2."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import httpx

from bot.cases.news import Announcer
from bot.cases.step_text import current
from bot.checkup import Check
from bot.escalation.state import Incident
from bot.escalation.tables import Escalation
from bot.logs import log
from bot.retry import RetryLater
from bot.settings.config import Config
from bot.settings.variables import Settings
from bot.store.ids import new_id
from bot.store.outbox import Work
from bot.store.tables import NewsKind
from bot.tickets.render import Templates
from bot.tickets.session import tls_context
from bot.tickets.text import one_line
from bot.tickets.tracker import NotDone, Refused

_TIMEOUT_SECONDS = 10
_LONGEST_SUMMARY = 1024
_ATTEMPTS_BEFORE_SAYING_SO = 3
_TO_DO = {"trigger": "page anyone", "acknowledge": "acknowledge the page", "resolve": "resolve the page"}


@dataclass(frozen=True)
class Pager:
    """Only the latest state is sent, so a trigger that comes late cannot follow its resolve."""

    settings: Settings
    config: Config
    templates: Templates

    def __call__(self, work: Work) -> None:
        with work.writing() as session:
            escalation = session.get_one(Escalation, work.job.subject)
            incident = Incident(session, escalation.case_id)
            action = "resolve" if escalation.has_ended else "acknowledge" if escalation.taken_by else "trigger"
            if action == "trigger" and incident.may_be_production:
                escalation.key_variable = escalation.key_variable or incident.settings(self.config).pagerduty
            if not (variable := escalation.key_variable) or action == escalation.last_event:
                return
            details = self._trigger(incident) if action == "trigger" else {}
        try:
            send(self.settings, variable, {"event_action": action, "dedup_key": escalation.id, **details})
        except Refused as refusal:
            self._say(work, "refused", f"I could not {_TO_DO[action]}. {refusal}")
        except NotDone as failure:
            if work.job.attempts >= _ATTEMPTS_BEFORE_SAYING_SO:
                self._say(work, "late", f"I cannot {_TO_DO[action]} yet, and go on trying. {failure}")
            raise RetryLater from failure
        else:
            with work.writing() as session:
                session.get_one(Escalation, escalation.id).last_event = action

    def _trigger(self, incident: Incident) -> dict[str, Any]:
        """Nothing takes text back from PagerDuty, so it gets the title and no evidence."""
        case, ticket = incident.case, incident.ticket
        assessment = current(incident.session, case.acted_id).assessment if case.acted_id else None
        if not (assessment and case.link):
            raise RetryLater
        title = ticket.title if ticket else self.templates.title(assessment)
        source = incident.scope.app or "queue-triage"
        return {
            "payload": {"summary": one_line(title, _LONGEST_SUMMARY), "source": source, "severity": "critical"},
            "links": [{"href": case.link, "text": "The thread in Slack"}],
        }

    def _say(self, work: Work, problem: str, words: str) -> None:
        log("pagerduty_problem", logging.WARNING, case=work.job.case_id, state=problem)
        with work.writing() as session:
            case, slot = Incident(session, work.job.case_id or "").case, f"page {problem} {work.job.subject}"
            Announcer(session, work.database.now()).say(case, NewsKind.SENTENCE, words, slot=slot)


def send(settings: Settings, variable: str, event: dict[str, Any]) -> None:
    """Raises Refused, or NotDone if a later try may work. The event's key makes that safe."""
    if not (key := settings.secret(variable)):
        raise Refused(f"{variable}, which should hold PagerDuty's routing key, is not set.")
    try:
        response = httpx.post(
            settings.pagerduty_events_url,
            json=event | {"routing_key": key},
            timeout=_TIMEOUT_SECONDS,
            verify=tls_context(),
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotDone(f"PagerDuty cannot be reached ({type(error).__name__}).") from None
    if response.status_code == 429 or response.is_server_error:
        raise NotDone(f"PagerDuty answered {response.status_code}.")
    if not response.is_success:
        reason = one_line(response.text.replace(key, "[key]"), 200)
        raise Refused(f"PagerDuty refused the routing key in {variable} ({response.status_code}): {reason}")


def diagnose_pagerduty(settings: Settings, config: Config) -> Iterator[Check]:
    """Resolves an alert that does not exist, which tries the key and wakes nobody."""
    for variable in sorted({section.pagerduty for section in config.sections if section.pagerduty}):
        try:
            send(settings, variable, {"event_action": "resolve", "dedup_key": new_id()})
            yield Check("PagerDuty", f"accepts events with the routing key in {variable}")
        except Refused as refusal:
            yield Check("PagerDuty", str(refusal), f"Set {variable} to the key of an Events API v2 integration.")
        except NotDone as failure:
            yield Check("PagerDuty", str(failure), "Check the network, any proxy and PAGERDUTY_EVENTS_URL.")
