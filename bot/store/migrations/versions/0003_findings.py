"""Stored documents move to version 3, in which a finding has a kind, a status and its times.

Stored text is also redacted again, so that a case from an earlier release is not filed with what that one let through.
"""

import re
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

from bot.intake.pieces import PIECE_SIZE
from bot.intake.redaction import redact_pieces

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]
_NAMES = ("owner", "said", "scope", "program", "job", "start_command", "command")
"""What cases are joined or acted on by."""


def upgrade() -> None:
    _rewrite("cases", "assessment", sa.JSON(), lambda old: _envelope(_redacted(_assessment(old["content"]))))
    _rewrite("snapshots", "assessment", sa.JSON(), lambda old: _envelope(_redacted(_assessment(old["content"]))))
    _rewrite("reports", "statement", sa.JSON(), lambda old: _envelope(old["content"]))
    for table, column in (("evidence", "text"), ("reports", "words"), ("ticket_steps", "text")):
        _rewrite(table, column, sa.Text(), _redacted)


def _rewrite(name: str, column: str, kind: TypeEngine[Any], change: Callable[[Any], Any]) -> None:
    """Row by row, since one may hold 100 MB."""
    table, database = sa.table(name, sa.column("id"), sa.column(column, kind)), op.get_bind()
    for row_id in database.scalars(sa.select(table.c.id)).all():
        if old := database.scalar(sa.select(table.c[column]).where(table.c.id == row_id)):
            database.execute(table.update().where(table.c.id == row_id).values({column: change(old)}))


def _envelope(content: Json) -> Json:
    return {"version": 3, "content": content}


def _redacted(value: Any) -> Any:
    """Every text in it. The figures of a condensed log stay, though they may look like a phone number."""
    if isinstance(value, dict):
        return {key: one if key in _NAMES else _redacted(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    if not isinstance(value, str):
        return value
    parts = re.split(r"(?m)(^\[condensed: .*\n)", value)
    return "".join(part if index % 2 else _redacted_in_pieces(part) for index, part in enumerate(parts))


def _redacted_in_pieces(text: str) -> str:
    return "".join(redact_pieces(text[start : start + PIECE_SIZE] for start in range(0, len(text), PIECE_SIZE)))


def _assessment(old: Json) -> Json:
    findings = [_finding(one) for one in old["answer"]["findings"]]
    added = {"idle": False, "unread": [], "usual_causes": [], "under_horizon": False}
    return old | {"answer": old["answer"] | {"findings": findings} | added}


def _finding(old: Json) -> Json:
    kept = {name: value for name, value in old.items() if name not in ("at", "over")}
    times = {"first_at": old["at"] if old["count"] == 1 else None, "last_at": old["at"]}
    return kept | times | {"kind": "", "status": "over" if old["over"] else "unproved", "host": None}
