"""Jira's variables."""

from typing import Any

from pydantic import Json, SecretStr

from bot.settings.variables import Labels, Positive, Url
from bot.tickets.jira.adapter import Jira
from bot.tickets.jira.transitions import Workflow
from bot.tickets.kind import TrackerSettings, still_needed


class JiraSettings(TrackerSettings):
    name = "jira"
    place_form = "PROJECT"
    place_pattern = r"\w+"
    place_variable = "JIRA_PROJECT"

    jira_url: Url | None = None
    jira_project: str | None = None
    jira_api_token: SecretStr | None = None
    jira_email: str | None = None
    jira_api_url: Url | None = None
    jira_issue_type: str = "Bug"
    jira_labels: Labels = ()
    jira_fields: Json[dict[str, Any]] | None = None
    jira_resolve_transition: Labels = ()
    jira_close_fields: Json[dict[str, Any]] | None = None
    jira_settle_seconds: Positive = 300

    @property
    def is_wanted(self) -> bool:
        return bool(self.jira_project or self.jira_url)

    def connect(self, place: str | None) -> Jira:
        if not (self.jira_url and self.jira_api_token and place):
            raise still_needed("Jira", JIRA_URL=self.jira_url, JIRA_API_TOKEN=self.jira_api_token, JIRA_PROJECT=place)
        return Jira(
            url=self.jira_url,
            project=place,
            token=self.jira_api_token.get_secret_value(),
            email=self.jira_email,
            api_url=self.jira_api_url,
            issue_type=self.jira_issue_type,
            labels=self.jira_labels,
            fields=self.jira_fields,
            workflow=Workflow(self.jira_resolve_transition, self.jira_close_fields or {}),
            settle_seconds=self.jira_settle_seconds,
        )
