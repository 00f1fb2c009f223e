"""Slack's Web API, its file downloads and its response URLs."""

import io
import json
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from typing import Any, BinaryIO

import certifi
import httpx
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.intake import MAX_FILE_BYTES, UnreadableInput
from bot.intake import TOO_LARGE as TOO_LARGE
from bot.retry import RetryLater

Json = dict[str, Any]

BOT_SCOPES = frozenset(
    {
        "app_mentions:read",
        "channels:history",
        "channels:read",
        "chat:write",
        "commands",
        "files:read",
        "files:write",
        "groups:history",
        "groups:read",
        "im:history",
        "im:write",
        "mpim:history",
        "mpim:read",
        "users:read",
    }
)
USER_GROUP_SCOPE = "usergroups:read"
"""Needed only where the settings name a user group."""

_SLACK_DOMAINS = ("slack.com", "slack-gov.com", "slack-files.com")
_PASSING_ERRORS = frozenset({"internal_error", "fatal_error", "service_unavailable", "request_timeout"})
_RATE_LIMITS = frozenset({"ratelimited", "rate_limited"})
_TOKEN_ERRORS = frozenset({"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"})
_TIMEOUT_SECONDS = 10
_MOST_REDIRECTS = 5
UNREACHABLE = "unreachable"
UNTRUSTED_CERTIFICATE = "certificate not trusted"


class SlackRefused(Exception):
    """Slack did nothing, and would answer the same again."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class SlackUnavailable(RetryLater):
    """The request may or may not have taken effect."""

    def __init__(self, code: str) -> None:
        super().__init__()
        self.code = code


@dataclass(frozen=True)
class Identity:
    user: str
    bot: str | None
    team: str
    enterprise: str | None
    url: str

    def link(self, channel: str, ts: str | None) -> str:
        return f"{self.url.rstrip('/')}/archives/{channel}" + (f"/p{ts.replace('.', '')}" if ts else "")

    def wrote(self, message: Json) -> bool:
        return message.get("user") == self.user or bool(self.bot and message.get("bot_id") == self.bot)


class SlackApi:
    def __init__(self, token: str, api_url: str) -> None:
        self.token = token
        self.api_url = f"{api_url.rstrip('/')}/"
        # The SDK's own retry would send a message twice after a dropped connection.
        self.client = WebClient(token, self.api_url, timeout=_TIMEOUT_SECONDS, ssl=_tls(), retry_handlers=[])
        self._origin = _origin(httpx.URL(api_url))
        self._http = httpx.Client(timeout=_TIMEOUT_SECONDS, verify=_tls())

    def call(self, method: str, /, **arguments: Any) -> Json:
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            # Only the methods that take blocks accept JSON.
            if given.keys() & {"blocks", "view"}:
                response = self.client.api_call(method, json=given)
            else:
                response = self.client.api_call(method, params=given)
        except SlackApiError as error:
            raise _failure(error) from error
        except (OSError, HTTPException, json.JSONDecodeError) as error:
            raise _no_connection(error) from error
        return {**response.data, "headers": httpx.Headers(response.headers)}  # type: ignore[dict-item]

    def pages(self, method: str, field: str, /, **arguments: Any) -> Iterator[Json]:
        cursor = None
        while True:
            page = self.call(method, limit=200, cursor=cursor, **arguments)
            yield from page.get(field, [])
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    def identify(self) -> Identity:
        me = self.call("auth.test")
        url = me.get("url") or "https://slack.com"
        return Identity(me["user_id"], me.get("bot_id"), me["team_id"], me.get("enterprise_id"), url)

    def respond(self, response_url: str, message: Json) -> None:
        self.post(response_url, json={"response_type": "ephemeral", "replace_original": False, **message})

    def post(self, url: str, *, json: Json | None = None, content: bytes | None = None) -> None:
        """Posts to a short-lived address that Slack gave out. Such an address needs no token."""
        if not self.is_slack(url):
            raise SlackRefused("not_a_slack_address")
        try:
            response = self._http.post(url, json=json, content=content)
        except httpx.HTTPError as error:
            raise _no_connection(error) from error
        _raise_if_passing(response)
        if not response.is_success:
            raise SlackRefused("expired_url")

    def open_file(self, url: str, *, is_html: bool) -> BinaryIO:
        """The file, in memory: it is not yet redacted, so it must not touch the disk.

        Redirects are followed here, so that the token goes along to Slack's hosts and to no other.
        """
        for _ in range(_MOST_REDIRECTS):
            if not self.is_slack(url):
                raise UnreadableInput("It is kept outside Slack, where I do not fetch files. Upload the file itself.")
            try:
                with self._http.stream("GET", url, headers={"Authorization": f"Bearer {self.token}"}) as answer:
                    if not answer.next_request:
                        return _file_content(answer, is_html)
                    url = str(answer.next_request.url)
            except httpx.HTTPError as error:
                raise _no_connection(error) from error
        raise UnreadableInput("Slack's download went round in redirects. Upload it again.")

    def is_slack(self, url: str) -> bool:
        address = httpx.URL(url)
        is_own_host = any(f".{address.host}".endswith(f".{domain}") for domain in _SLACK_DOMAINS)
        return _origin(address) == self._origin or (address.scheme == "https" and is_own_host)


@cache
def _tls() -> ssl.SSLContext:
    """Trusts the system's certificates and certifi's. Python from python.org has none of its own on macOS."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _no_connection(error: Exception) -> SlackUnavailable:
    # urllib and httpx each wrap the ssl error in their own way, and both keep its words.
    return SlackUnavailable(UNTRUSTED_CERTIFICATE if "CERTIFICATE_VERIFY_FAILED" in str(error) else UNREACHABLE)


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _failure(error: SlackApiError) -> Exception:
    response = error.response
    status = getattr(response, "status_code", 500)
    code = response.data.get("error") if status == 200 and isinstance(response.data, dict) else None
    if status == 429 or code in _RATE_LIMITS:
        return _rate_limit(httpx.Headers(response.headers))
    # A bad token gets replaced, and the replies must then still go out.
    if not code or code in _PASSING_ERRORS | _TOKEN_ERRORS:
        return SlackUnavailable(code or f"HTTP {status}")
    return SlackRefused(code)


def _rate_limit(headers: httpx.Headers) -> RetryLater:
    asked = headers.get("Retry-After", "")
    seconds = max(1, int(asked)) if asked.isdigit() else 5
    return RetryLater(seconds, at_least=seconds)


def _raise_if_passing(response: httpx.Response) -> None:
    if response.status_code == 429:
        raise _rate_limit(response.headers)
    if response.is_server_error:
        raise SlackUnavailable(f"HTTP {response.status_code}")


def _file_content(response: httpx.Response, is_html: bool) -> BinaryIO:
    _raise_if_passing(response)
    if not response.is_success:
        raise UnreadableInput(f"Slack refused the download (HTTP {response.status_code}). Upload it again.")
    if "text/html" in response.headers.get("Content-Type", "") and not is_html:
        raise UnreadableInput("Slack sent its sign-in page in place of the file. The app needs the files:read scope.")
    content = io.BytesIO()
    for chunk in response.iter_bytes():
        content.write(chunk)
        if content.tell() > MAX_FILE_BYTES:
            raise UnreadableInput(TOO_LARGE)
    content.seek(0)
    return content
