"""The stored shape of the classifier's answer, which is part of a stored assessment. See `documents.py`."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")


class StoredCitation(Stored):
    source: str
    line: int
    text: str


class StoredFact(Stored):
    value: int | str
    source: str
    typed: int | str | None
    fallback: bool


class StoredFacts(Stored):
    owner: StoredFact | None
    job_timeout: StoredFact | None
    worker_timeout: StoredFact | None
    retry_after: StoredFact | None
    last_exit: StoredFact | None


class StoredWarning(Stored):
    id: str
    message: str
    program: str | None


class StoredNextStep(Stored):
    ask: str
    command: str
    is_collector: bool


class StoredFinding(Stored):
    verdict: str
    confidence: str
    summary: str
    evidence: list[StoredCitation]
    program: str | None
    job: str | None
    count: int
    kind: str
    status: str
    first_at: str | None
    last_at: str | None
    host: str | None


class StoredUsualCause(Stored):
    cause: str
    check: str
    fix: str


class StoredProgram(Stored):
    name: str
    role: str
    pool: str
    summary: str


class StoredQueue(Stored):
    name: str
    connection: str | None
    waiting: int | None
    state: str


class StoredAnswer(Stored):
    verdict: str
    pool: str
    confidence: str
    summary: str
    pool_summary: str
    evidence: list[StoredCitation]
    facts: StoredFacts
    missing: list[str]
    warnings: list[StoredWarning]
    next_step: StoredNextStep | None
    findings: list[StoredFinding]
    programs: list[StoredProgram]
    program: str | None
    job: str | None
    ends_at: str | None
    laravel_version: str | None
    all_clear: bool
    queues: list[StoredQueue]
    looked_at: float | None
    app: str | None
    environment: str | None
    manager: str | None
    start_command: str | None
    idle: bool
    under_horizon: bool
    unread: list[StoredCitation]
    usual_causes: list[StoredUsualCause]
