"""The stored shape of statements and assessments, version 3.

These models are the file format, apart from the classes that the program works with. Nothing here has a default, and
nothing extra is allowed, so a document that does not fit is an error and never loads as something else. A change here
needs a new version and a migration.
"""

from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import JSON, Dialect, TypeDecorator

from bot.filing.assessment import Assessment
from bot.filing.statement import Statement
from bot.store.stored_answer import Stored, StoredAnswer


class StoredOwner(Stored):
    name: str
    slack_id: str | None


class StoredOverrule(Stored):
    action: str
    reason: str
    by: str
    verdict: str
    pool: str
    program: str | None
    job: str | None
    cause: str | None


class StoredStatement(Stored):
    owner: StoredOwner | None
    volunteer: StoredOwner | None
    job_timeout: int | str | None
    worker_timeout: int | str | None
    retry_after: int | str | None
    last_exit: str | None
    program: str | None
    app: str | None
    environment: str | None
    spoken_environment: str | None
    rejected: list[str]
    claims_dead_pool: bool | None
    reports_trouble: bool | None
    wants_ticket: bool | None
    wants_own_ticket: bool | None
    overrule: StoredOverrule | None


class StoredDecision(Stored):
    status: str
    kind: str | None
    missing: list[str]
    overrule: StoredOverrule | None
    by_outsider: bool


class StoredScope(Stored):
    app: str | None
    environment: str | None


class StoredAssessment(Stored):
    answer: StoredAnswer
    said: StoredStatement
    decision: StoredDecision
    owner: StoredOwner | None
    caveat: str
    scope: StoredScope
    reporter: str | None
    words: str


class _Envelope(Stored):
    version: Literal[3]
    content: dict[str, Any]


_SHAPES: dict[type, type[Stored]] = {Statement: StoredStatement, Assessment: StoredAssessment}


class Document(TypeDecorator[Any]):
    """A column that holds a Statement or an Assessment, as JSON in its stored shape."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, kind: type) -> None:
        super().__init__()
        self.kind = kind
        self._adapter: TypeAdapter[Any] = TypeAdapter(kind)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        stored = _SHAPES[self.kind].model_validate(self._adapter.dump_python(value, mode="json"))
        return _Envelope(version=3, content=stored.model_dump()).model_dump()

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        content = _Envelope.model_validate(value).content
        _SHAPES[self.kind].model_validate(content)
        return self._adapter.validate_python(content, extra="forbid")
