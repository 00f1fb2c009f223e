"""The two ways to sign in to GitHub: with a person's token, or as an App, which mints tokens that last an hour."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.checkup import Check
from bot.settings.environment import SettingsError
from bot.tickets.clocks import seconds_until
from bot.tickets.github import api, checks
from bot.tickets.session import Forbidden, Service, Session, safe_to_repeat
from bot.tickets.tracker import NotSignedIn

# GitHub takes a JWT that was issued in its past and lasts up to ten minutes. These allow for clocks that disagree.
_JWT_BACKDATED_SECONDS = 60
_JWT_SECONDS = 300
_RENEW_EARLY_SECONDS = 300

ServiceFor = Callable[[str], Service]
"""Takes a bearer token."""


class TokenSignIn:
    fix = "Set GITHUB_TOKEN to a new fine-grained token with Issues: Read and write on the repository."

    def __init__(self, token: str, service_for: ServiceFor) -> None:
        self._service = service_for(token.strip())

    def session(self, repository_url: str) -> AbstractContextManager[Session]:
        return self._service.session()

    def checks(self, repository: checks.Subject) -> Iterator[Check]:
        with self._service.session() as session:
            yield from checks.token_checks(session, repository)


@dataclass(frozen=True)
class App:
    id: str
    private_key: RSAPrivateKey = field(repr=False)

    def signed_jwt(self) -> str:
        now = int(time.time())
        claims = {"iss": self.id, "iat": now - _JWT_BACKDATED_SECONDS, "exp": now + _JWT_SECONDS}
        return jwt.encode(claims, self.private_key, algorithm="RS256")


def read_private_key(setting: str) -> RSAPrivateKey:
    """From the text of the .pem file, in which `\\n` may stand for a line's end, or from its path."""
    try:
        pem = setting.replace("\\n", "\n").encode() if "-----" in setting else Path(setting).expanduser().read_bytes()
        key = load_pem_private_key(pem, password=None)
    except (OSError, RuntimeError, ValueError, TypeError, UnsupportedAlgorithm):
        key = None  # These errors may quote the setting.
    if not isinstance(key, RSAPrivateKey):
        raise SettingsError(
            "GITHUB_APP_PRIVATE_KEY must be the path of the App's .pem file, readable by this user, "
            "or that file's whole text. In .env, put the text in double quotes."
        )
    return key


class AppSignIn:
    fix = (
        "Set GITHUB_APP_ID to the App ID on the App's settings page, and GITHUB_APP_PRIVATE_KEY to a key made there. "
        "Check this host's clock too."
    )

    def __init__(self, app: App, api_base: str, service_for: ServiceFor) -> None:
        self._app = app
        self._api_base = api_base
        self._service_for = service_for
        self._lock = threading.Lock()
        self._token = ""
        self._renew_at = 0.0

    @contextmanager
    def session(self, repository_url: str) -> Iterator[Session]:
        def renew() -> Service:
            self._renew_at = 0
            return self._signed_in(repository_url)

        try:
            with replace(self._signed_in(repository_url), renew=renew).session() as session:
                yield session
        except NotSignedIn:
            # A token keeps the rights that it was minted with, so a right granted later needs a new one.
            self._renew_at = 0
            raise

    def checks(self, repository: checks.Subject) -> Iterator[Check]:
        with self._as_app() as session:
            try:
                installation = self._installation(session, repository.url)
            except _NotInstalled as error:
                yield Check("GitHub App", str(error), checks.INSTALL_FIX)
                return
        yield checks.installation_check(installation)
        if not installation.suspended_at:
            with self.session(repository.url) as session:
                yield checks.repository_check(session.read(repository.url, api.Repository), repository)

    def _signed_in(self, repository_url: str) -> Service:
        with self._lock:
            if time.time() >= self._renew_at:
                self._mint(repository_url)
            return self._service_for(self._token)

    def _mint(self, repository_url: str) -> None:
        with self._as_app() as session, safe_to_repeat():
            installation = self._installation(session, repository_url)
            response = session.post(f"{self._api_base}/app/installations/{installation.id}/access_tokens")
            minted = session.parse(response, api.InstallationToken)
        self._token = minted.token.get_secret_value()
        self._renew_at = time.time() + seconds_until(minted.expires_at.timestamp(), response) - _RENEW_EARLY_SECONDS

    def _as_app(self) -> AbstractContextManager[Session]:
        return self._service_for(self._app.signed_jwt()).session()

    def _installation(self, session: Session, repository_url: str) -> api.Installation:
        try:
            return session.read(f"{repository_url}/installation", api.Installation)
        except Forbidden as rejection:
            if rejection.status != 404:
                raise
        raise _NotInstalled("The GitHub App is not installed on the repository, or there is no such repository.")


class _NotInstalled(NotSignedIn):
    pass
