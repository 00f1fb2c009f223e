"""Jira's REST API: its address, its answers and its ways to fail."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from bot.tickets.clocks import aware, retry_after, seconds_until
from bot.tickets.session import Service, Session
from bot.tickets.tracker import NotDone

PAGE_SIZE = 100
ISSUE_FIELDS = "summary,status,assignee"

Item = TypeVar("Item")


class _Span(BaseModel, extra="allow"):
    text: str | None = None


class _Block(BaseModel, extra="allow"):
    type: str
    content: list[_Span] = []


class Document(BaseModel):
    """ADF, parsed only as deep as a marker lies. The rest is kept as it came, to be written back."""

    content: list[_Block] = []


RichText = Document | str | None


class Created(BaseModel):
    key: str


class User(BaseModel):
    name: str = Field(validation_alias=AliasChoices("accountId", "name"))
    display_name: str = Field("", alias="displayName")
    email: str | None = Field(None, alias="emailAddress")


class IssueAnswer(BaseModel):
    key: str
    summary: str = Field(validation_alias=AliasPath("fields", "summary"))
    category: str = Field(validation_alias=AliasPath("fields", "status", "statusCategory", "key"))
    description: RichText = Field(None, validation_alias=AliasPath("fields", "description"))
    assignee: User | None = Field(None, validation_alias=AliasPath("fields", "assignee"))
    type_id: str = Field("", validation_alias=AliasPath("fields", "issuetype", "id"))
    type_name: str = Field("", validation_alias=AliasPath("fields", "issuetype", "name"))


class Comment(BaseModel):
    id: str
    body: RichText = None


class Option(BaseModel):
    id: str
    name: str = Field("", validation_alias=AliasChoices("name", "value"))


class IssueType(Option):
    subtask: bool = False


class ScreenField(BaseModel):
    id: str = Field("", alias="fieldId")
    """Empty on a transition's screen, which has its fields by id."""
    name: str = ""
    required: bool = False
    has_default: bool = Field(False, alias="hasDefaultValue")
    kind: str = Field("", validation_alias=AliasPath("schema", "type"))
    options: list[Any] = Field([], alias="allowedValues")


class Transition(Option):
    status: str = Field(validation_alias=AliasPath("to", "name"))
    category: str = Field(validation_alias=AliasPath("to", "statusCategory", "key"))
    resolutions: list[Option] = Field([], validation_alias=AliasPath("fields", "resolution", "allowedValues"))
    screen: dict[str, ScreenField] = Field({}, alias="fields")


class Transitions(BaseModel):
    transitions: list[Transition]


class _Grant(BaseModel):
    held: bool = Field(alias="havePermission")


class _Permissions(BaseModel):
    permissions: dict[str, _Grant]


class Page(BaseModel, Generic[Item]):
    """Each endpoint and edition has its own name for the list."""

    items: list[Item] = Field(
        validation_alias=AliasChoices("issues", "comments", "issueTypes", "fields", "values", "results")
    )
    total: int | None = None
    is_last: bool | None = Field(None, alias="isLast")
    next_token: str | None = Field(None, alias="nextPageToken")


class Failure(BaseModel):
    messages: list[str] = Field([], alias="errorMessages")
    fields: dict[str, str] = Field({}, alias="errors")
    gateway_message: str = Field("", alias="message")


def service(token: str, email: str | None, timeout: float, sleep: Callable[[float], None]) -> Service:
    credential = base64.b64encode(f"{email}:{token}".encode(errors="replace")).decode() if email else token
    return Service(
        name="Jira",
        headers={"Authorization": f"{'Basic' if email else 'Bearer'} {credential}", "Accept": "application/json"},
        secrets=(credential, token),
        reason=_reason,
        rate_limit=_rate_limit,
        is_anonymous=_is_anonymous,
        lacks_right=lambda response: response.status_code == 403,
        redirects=frozenset({301, 307, 308}),  # A 302 leads to a sign-in page.
        timeout=timeout,
        sleep=sleep,
    )


def segment(text: str) -> str:
    return quote(text, safe="")


def by_offset(session: Session, url: str, page_shape: type[Page[Item]], **query: str | int) -> Iterator[Item]:
    start = 0
    while True:
        page = session.read(url, page_shape, startAt=start, maxResults=PAGE_SIZE, **query)
        yield from page.items
        start += len(page.items)
        if page.is_last or (page.total is not None and start >= page.total):
            return
        if not page.items:
            raise NotDone("Jira sent only part of a list.")


def by_token(session: Session, url: str, page_shape: type[Page[Item]], **query: str | int) -> Iterator[Item]:
    while True:
        page = session.read(url, page_shape, maxResults=PAGE_SIZE, **query)
        yield from page.items
        if page.next_token and not page.is_last:
            query["nextPageToken"] = page.next_token
        elif page.is_last is False:
            raise NotDone("Jira sent only part of a list.")
        else:
            return


def permissions(session: Session, root: str, project: str, wanted: list[str]) -> set[str]:
    answer = session.read(f"{root}/mypermissions", _Permissions, projectKey=project, permissions=",".join(wanted))
    return {name for name, grant in answer.permissions.items() if grant.held}


def transitions(session: Session, issue_url: str) -> list[Transition]:
    return session.read(f"{issue_url}/transitions", Transitions, expand="transitions.fields").transitions


def failure(response: httpx.Response) -> Failure:
    try:
        return Failure.model_validate_json(response.content)
    except ValidationError:
        return Failure.model_validate({})


def _reason(response: httpx.Response) -> str:
    answer = failure(response)
    by_field = [f"{field}: {message}" for field, message in answer.fields.items()]
    return " ".join(filter(None, [*answer.messages, *by_field, answer.gateway_message]))


def _rate_limit(response: httpx.Response) -> float | None:
    if response.status_code not in (403, 429):
        return None
    wait = retry_after(response)
    if wait is not None or response.status_code == 403:
        return wait
    with suppress(ValueError):
        reset = aware(datetime.fromisoformat(response.headers.get("x-ratelimit-reset", "")))
        return seconds_until(reset.timestamp(), response)
    return 0


def _is_anonymous(response: httpx.Response) -> bool:
    """Jira runs a request with a bad token as an anonymous visitor's, and says so only in the headers."""
    login = response.headers.get("x-seraph-loginreason", "")
    return (
        "AUTHENTICATED_FAILED" in login
        or "AUTHENTICATION_DENIED" in login
        or "x-authentication-denied-reason" in response.headers
        or response.headers.get("x-ausername") == "anonymous"
    )
