"""What people say about a case, as opposed to the evidence that they paste."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal

from bot.classifier.answer import Pool
from bot.classifier.verdicts import Verdict
from bot.values import Owner


@dataclass(frozen=True)
class Overrule:
    action: Literal["outage", "withdraw", "cause"]
    reason: str
    by: str
    verdict: Verdict
    pool: Pool
    program: str | None = None
    job: str | None = None
    """With the three before it, the answer that was overruled."""
    cause: Verdict | None = None
    """The real cause, if it is one of the verdicts. Otherwise the reason names it."""


@dataclass(frozen=True)
class Statement:
    """One message, form or button press. None means that it is silent on the point."""

    owner: Owner | None = None
    volunteer: Owner | None = None
    """An owner given on the card. An old card must not take a case from its owner."""
    job_timeout: int | str | None = None
    worker_timeout: int | str | None = None
    retry_after: int | str | None = None
    last_exit: str | None = None
    program: str | None = None
    app: str | None = None
    environment: str | None = None
    """From a typed line, such as `env: staging`."""
    spoken_environment: str | None = None
    """From plain words, such as "on production". A typed line wins over them."""
    rejected: tuple[str, ...] = ()
    """The lines that were typed with a value that does not count."""
    claims_dead_pool: bool | None = None
    reports_trouble: bool | None = None
    """It says that something is wrong now, so earlier evidence may be out of date."""
    wants_ticket: bool | None = None
    wants_own_ticket: bool | None = None
    overrule: Overrule | None = None

    def __bool__(self) -> bool:
        return self != Statement()

    def followed_by(self, later: "Statement") -> "Statement":
        said = {f.name: value for f in fields(later) if (value := getattr(later, f.name)) is not None}
        if said.pop("volunteer", None) and not (self.owner and self.owner.slack_id):
            said["owner"] = later.volunteer
        # A later aside, such as "staging is slow too", must not move a case that began on production.
        if self.spoken_environment:
            said.pop("spoken_environment", None)
        return replace(self, **said)

    def without_orders(self) -> "Statement":
        """What remains when the speaker may not open, move or withdraw tickets, nor take one from its owner."""
        return replace(
            self,
            owner=None,
            volunteer=self.owner or self.volunteer,
            app=None,
            environment=None,
            spoken_environment=None,
            wants_ticket=None,
            wants_own_ticket=None,
            overrule=None,
        )


def merge(statements: Iterable[Statement]) -> Statement:
    said = Statement()
    for statement in statements:
        said = said.followed_by(statement)
    return said
