"""HTTP for the trackers: quick retries, a time limit, and what each failure says about a write's outcome."""

import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from time import monotonic
from typing import Any, TypeVar, cast

import httpx
from pydantic import TypeAdapter, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from bot.tickets.clocks import retry_after
from bot.tickets.text import one_line
from bot.tickets.tracker import NotDone, NotSignedIn, OutcomeUnknown, Refused, TrackerError

CALL_SECONDS = 40.0
"""The time for one adapter call, with all its requests and retries."""
REQUEST_SECONDS = 15.0
"""Above the 10 s after which GitHub gives up by itself."""

_CONNECT_SECONDS = 5.0
_ATTEMPTS = 3
_SHORTEST_WAIT = 0.2
_LONGEST_WAIT = 5.0
_MOST_REDIRECTS = 3
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

Shape = TypeVar("Shape")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class Rejected(Refused):
    """The tracker understood the request and said no."""

    def __init__(self, reason: str, response: httpx.Response) -> None:
        super().__init__(reason)
        self.response = response
        self.status = response.status_code


class Forbidden(Rejected, NotSignedIn):
    """The tracker knows the token, which lacks the right."""


class SignInFailed(NotSignedIn):
    """The tracker did not accept the token."""


@dataclass(frozen=True)
class Service:
    """How to sign in to one kind of tracker, and how to read its failures."""

    name: str
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    reason: Callable[[httpx.Response], str]
    rate_limit: Callable[[httpx.Response], float | None]
    """Seconds to wait, or None if the answer is no rate limit."""
    is_anonymous: Callable[[httpx.Response], bool]
    lacks_right: Callable[[httpx.Response], bool]
    redirects: frozenset[int]
    """The statuses after which the same request is sent to the new address."""
    timeout: float
    sleep: Callable[[float], None]
    renew: Callable[[], "Service"] | None = None
    """Gives the service with a new token, where the bot can make one. It is called once after a failed sign-in."""

    @contextmanager
    def session(self) -> Iterator["Session"]:
        """Each adapter call has its own, so threads share no connection and no cookie outlives the token."""
        try:
            client = httpx.Client(verify=tls_context(), headers={"User-Agent": "queue-triage"})
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise Refused(
                f"The proxy or certificate settings are unusable ({type(error).__name__}). "
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        with client:
            yield Session(self, client, monotonic() + CALL_SECONDS)


class Session:
    def __init__(self, service: Service, client: httpx.Client, deadline: float) -> None:
        self._service = service
        self._client = client
        self._timeout = min(service.timeout, CALL_SECONDS / 2)
        self._deadline = deadline

    def get(self, url: str, **query: str | int) -> httpx.Response:
        return self._request("GET", url, query=query)

    def get_if_changed(self, url: str, etag: str | None, **query: str | int) -> httpx.Response | None:
        """None if the answer still has this ETag."""
        condition = {"If-None-Match": etag} if etag else {}
        try:
            return self._with(headers={**self._service.headers, **condition}).get(url, **query)
        except Rejected as rejection:
            if rejection.status != httpx.codes.NOT_MODIFIED:
                raise
        return None

    def read(self, url: str, shape: type[Shape], **query: str | int) -> Shape:
        return self.parse(self.get(url, **query), shape)

    def read_signed_out(self, url: str, shape: type[Shape]) -> Shape:
        return self._with(headers={}, is_anonymous=lambda response: False).read(url, shape)

    def post(self, url: str) -> httpx.Response:
        return self._request("POST", url)

    def write(self, method: str, url: str, payload: object, shape: type[Shape]) -> Shape:
        return self.parse(self._request(method, url, payload=payload), shape)

    def write_without_answer(self, method: str, url: str, payload: object) -> None:
        response = self._request(method, url, payload=payload)
        if response.status_code != 204:
            raise self._unreadable(response)

    def parse(self, response: httpx.Response, shape: type[Shape]) -> Shape:
        try:
            return cast(Shape, _adapter(shape).validate_json(response.content))
        except ValidationError:
            raise self._unreadable(response) from None

    def link(self, response: httpx.Response, address: str) -> str:
        """An address that an answer points to. It will get the token, so it must be on the same origin."""
        source = response.request.url
        with suppress(httpx.InvalidURL, ValueError):
            target = source.join(address)
            if (target.scheme, target.netloc, target.userinfo) == (source.scheme, source.netloc, b""):
                return str(target)
        shown = address.partition("?")[0]
        raise Refused(self._say(f"pointed to {shown}, where the token is not sent. Check the URL in the settings."))

    def pause(self, seconds: float) -> None:
        self._service.sleep(seconds)

    def _with(self, **changes: Any) -> "Session":
        return Session(replace(self._service, **changes), self._client, self._deadline)

    def _request(
        self, method: str, url: str, query: Mapping[str, str | int] | None = None, payload: object = None
    ) -> httpx.Response:
        retrying = Retrying(
            retry=retry_if_exception(self._is_worth_a_quick_retry),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_wait,
            sleep=self._service.sleep,
            reraise=True,
        )
        try:
            return retrying(self._attempt, method, url, query, payload)
        except SignInFailed:
            if not self._service.renew:
                raise
        self._service = self._service.renew()
        return retrying(self._attempt, method, url, query, payload)

    def _is_worth_a_quick_retry(self, error: BaseException) -> bool:
        return isinstance(error, NotDone) and error.retry_after <= min(_LONGEST_WAIT, self._spare_seconds())

    def _spare_seconds(self) -> float:
        """A request starts only if it can have its whole timeout: one cut short would leave its outcome unknown."""
        return self._deadline - monotonic() - self._timeout

    def _attempt(self, method: str, url: str, query: Mapping[str, str | int] | None, payload: object) -> httpx.Response:
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._send(method, url, query, payload)
            # httpx's own redirects would turn a POST into a GET.
            if response.status_code not in self._service.redirects or "location" not in response.headers:
                self._raise_for_failure(response)
                return response
            url = self.link(response, response.headers["location"])
        raise Refused(self._say("redirects in a circle. Check the URL in the settings."))

    def _send(self, method: str, url: str, query: Mapping[str, str | int] | None, payload: object) -> httpx.Response:
        if self._spare_seconds() < 0:
            raise NotDone(self._say("is answering too slowly."))
        request = self._build(method, url, query, payload)
        try:
            response = self._client.send(request, stream=True)
            response.stream = _Limited(response.stream, self._deadline)
            response.read()
        except _NEVER_SENT as error:
            raise NotDone(self._say(f"cannot be reached at {request.url.host}: {error}")) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise _in_doubt(request, self._say(f"did not answer: {str(error) or type(error).__name__}")) from None
        return response

    def _build(self, method: str, url: str, query: Mapping[str, str | int] | None, payload: object) -> httpx.Request:
        if not all(secret and all("!" <= character <= "~" for character in secret) for secret in self._service.secrets):
            raise SignInFailed(f"The {self._service.name} token is empty, or has a character that no token has.")
        timeout = httpx.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS))
        try:
            request = self._client.build_request(
                method, url, params=query or None, json=payload, headers=self._service.headers, timeout=timeout
            )
            request.url.host.encode("idna")
        except (httpx.InvalidURL, ValueError, TypeError) as error:
            raise Refused(self._say(f"cannot be asked with these settings: {error}")) from None
        if request.url.scheme not in ("http", "https") or not request.url.host or request.url.userinfo:
            raise Refused(f"The {self._service.name} URL must start with https:// or http://, and hold no password.")
        return request

    def _raise_for_failure(self, response: httpx.Response) -> None:
        status = response.status_code
        # A write that succeeded has happened, whoever the tracker took its sender for.
        if response.is_success and not (response.request.method == "GET" and self._service.is_anonymous(response)):
            return
        reason = self._say(f"answered {status}: {self._reason(response)}")
        if (wait := self._service.rate_limit(response)) is not None:
            raise NotDone(reason, wait)
        if status >= 500 or status in (303, 408):
            raise _in_doubt(response.request, reason, retry_after(response) or 0)
        if status == 401:
            raise SignInFailed(reason)
        if self._service.is_anonymous(response):
            raise SignInFailed(self._say("did not accept the token. It is wrong, expired or revoked."))
        raise (Forbidden if self._service.lacks_right(response) else Rejected)(reason, response)

    def _reason(self, response: httpx.Response) -> str:
        if response.is_redirect:
            return "a redirect, perhaps to a sign-in page. Check the URL in the settings."
        return self._service.reason(response) or httpx.codes.get_reason_phrase(response.status_code)

    def _unreadable(self, response: httpx.Response) -> TrackerError:
        reason = f"answered {response.status_code}, but not as its API does. Is a proxy or a sign-in page in the way?"
        return _in_doubt(response.request, self._say(reason))

    def _say(self, predicate: str) -> str:
        for secret in self._service.secrets:
            predicate = predicate.replace(secret, "[token]")
        return one_line(f"{self._service.name} {predicate}", 600)


@contextmanager
def safe_to_repeat() -> Iterator[None]:
    """For writes that do no harm if they happen twice: an unknown outcome only means "try again"."""
    try:
        yield
    except OutcomeUnknown as error:
        raise NotDone(str(error)) from error


class _Limited(httpx.SyncByteStream):
    """httpx's timeout is for each read, so an answer that trickles in would never meet it."""

    def __init__(self, stream: Any, deadline: float) -> None:
        self._stream = stream
        self._deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if monotonic() > self._deadline:
                raise httpx.ReadTimeout("timed out")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _in_doubt(request: httpx.Request, reason: str, wait: float = 0) -> TrackerError:
    return NotDone(reason, wait) if request.method == "GET" else OutcomeUnknown(reason)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, NotDone) else 0
    return max(asked, _SHORTEST_WAIT) + wait_random_exponential(multiplier=0.3)(state)


@cache
def tls_context() -> ssl.SSLContext:
    """Built once, since loading the certificates takes longer than most calls."""
    return httpx.create_ssl_context()
