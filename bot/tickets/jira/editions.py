"""Where Jira Cloud and Jira Data Center differ."""

import re
from collections.abc import Iterator

from pydantic import BaseModel, Field

from bot.tickets.jira import adf, api, wiki
from bot.tickets.session import Rejected, Session, SignInFailed
from bot.tickets.tracker import Refused


def gateway_for(site: str) -> str | None:
    """Atlassian's gateway gets a token only for a site that Atlassian hosts."""
    return "https://api.atlassian.com" if re.fullmatch(r"(?i)https://[a-z0-9-]+\.atlassian\.net", site) else None


class _Tenant(BaseModel):
    cloud_id: str = Field(alias="cloudId", pattern=r"^[\w-]+$")


class Cloud:
    token_fix = (
        "Set JIRA_API_TOKEN to a new API token, and JIRA_EMAIL to its account's address. A scoped token needs "
        "read:jira-work, write:jira-work and read:jira-user. For Data Center, leave JIRA_EMAIL unset."
    )

    def __init__(self, base: str, gateway: str | None) -> None:
        self._base = base
        self._gateway = gateway
        self._root = None if gateway else f"{base}/rest/api/3"

    def root(self, session: Session) -> str:
        """The address that every API path starts with."""
        if self._root is None:
            self._root = self._root_that_takes_the_token(session)
        return self._root

    def _root_that_takes_the_token(self, session: Session) -> str:
        """A scoped token looks like a classic one, but works only at the gateway."""
        root = f"{self._base}/rest/api/3"
        try:
            session.read(f"{root}/myself", api.User)
        except SignInFailed as refusal:
            try:
                tenant = session.read_signed_out(f"{self._base}/_edge/tenant_info", _Tenant)
            except Rejected:
                raise refusal from None
            root = f"{self._gateway}/ex/jira/{tenant.cloud_id}/rest/api/3"
            session.read(f"{root}/myself", api.User)
        return root

    def rich_text(self, document: adf.Node) -> adf.Node:
        return document

    def search(self, session: Session, jql: str, fields: str) -> Iterator[api.IssueAnswer]:
        url = f"{self.root(session)}/search/jql"
        return api.by_token(session, url, api.Page[api.IssueAnswer], jql=jql, fields=fields)

    def assignee(self, session: Session, key: str, account: str) -> dict[str, str]:
        if "@" not in account:
            return {"accountId": account}
        url = f"{self.root(session)}/user/assignable/search"
        users = session.read(url, list[api.User], issueKey=key, query=account)
        # The search matches prefixes, and privacy settings may hide the address that matched.
        matches = [user for user in users if (user.email or account).lower() == account.lower()]
        if len(matches) != 1:
            raise Refused(f"Jira shows {len(matches)} assignable accounts for {account}. Give the account id.")
        return {"accountId": matches[0].name}


class DataCenter:
    token_fix = "Set JIRA_API_TOKEN to a new personal access token. For Jira Cloud, also set JIRA_EMAIL."

    def __init__(self, base: str) -> None:
        self._base = base

    def root(self, session: Session) -> str:
        return f"{self._base}/rest/api/2"

    def rich_text(self, document: adf.Node) -> str:
        return wiki.markup(document)

    def search(self, session: Session, jql: str, fields: str) -> Iterator[api.IssueAnswer]:
        url = f"{self.root(session)}/search"
        return api.by_offset(session, url, api.Page[api.IssueAnswer], jql=jql, fields=fields)

    def assignee(self, session: Session, key: str, account: str) -> dict[str, str]:
        return {"name": account}


Edition = Cloud | DataCenter
