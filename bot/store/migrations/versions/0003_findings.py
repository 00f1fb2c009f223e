"""Stored documents move to version 3: a finding gets a kind, a status and its times."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]


def upgrade() -> None:
    for name, column in (("cases", "assessment"), ("snapshots", "assessment"), ("reports", "statement")):
        table = sa.table(name, sa.column("id"), sa.column(column, sa.JSON()))
        for row_id, document in op.get_bind().execute(table.select()).all():
            if document:
                content = _assessment(document["content"]) if column == "assessment" else document["content"]
                changed = {column: {"version": 3, "content": content}}
                op.get_bind().execute(table.update().where(table.c.id == row_id).values(changed))


def _assessment(old: Json) -> Json:
    findings = [_finding(one) for one in old["answer"]["findings"]]
    added = {"idle": False, "unread": [], "usual_causes": [], "under_horizon": False}
    return old | {"answer": old["answer"] | {"findings": findings} | added}


def _finding(old: Json) -> Json:
    kept = {name: value for name, value in old.items() if name not in ("at", "over")}
    times = {"first_at": old["at"] if old["count"] == 1 else None, "last_at": old["at"]}
    return kept | times | {"kind": "", "status": "over" if old["over"] else "unproved", "host": None}
