"""Each app's latest look, and the cases that looks go to."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "looks",
        sa.Column("app", sa.String(), primary_key=True),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=False),
        sa.Column("results", sa.JSON(), nullable=False),
        sa.Column("light", sa.String()),
        sa.Column("memory", sa.JSON(), nullable=False),
    )
    op.create_table(
        "case_looks",
        sa.Column("case_id", sa.String(), primary_key=True),
        sa.Column("app", sa.String(), index=True),
        sa.Column("is_waiting", sa.Boolean(), nullable=False),
        sa.Column("hold_id", sa.String()),
        sa.Column("wants_reply", sa.Boolean(), nullable=False),
        sa.Column("is_refused", sa.Boolean(), nullable=False),
        sa.Column("looked_at", sa.Double()),
        sa.Column("showed", sa.String(), nullable=False),
    )
