"""Escalations and snoozes."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "escalations",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("case_id", sa.String(), nullable=False, index=True),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("replies_from", sa.Double(), nullable=False),
        sa.Column("is_outage", sa.Boolean(), nullable=False),
        sa.Column("is_requested", sa.Boolean(), nullable=False),
        sa.Column("steps_done", sa.Integer(), nullable=False),
        sa.Column("taken_by", sa.String()),
        sa.Column("taker_id", sa.String()),
        sa.Column("has_ended", sa.Boolean(), nullable=False),
        sa.Column("key_variable", sa.String()),
        sa.Column("last_event", sa.String()),
    )
    op.create_table(
        "snoozes",
        sa.Column("case_id", sa.String(), primary_key=True),
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("news_seen", sa.Integer(), nullable=False),
    )
