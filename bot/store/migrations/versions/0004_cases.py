"""Cases remember where they moved from, and Slack's side which messages are out of date."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("cases", sa.Column("moved_from", sa.String()))
    op.add_column("cases", sa.Column("has_lost_text", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "slack_changed_messages",
        sa.Column("channel", sa.String(), primary_key=True),
        sa.Column("ts", sa.String(), primary_key=True),
        sa.Column("changed_at", sa.Double(), nullable=False, index=True),
        sa.Column("is_deleted", sa.Boolean(), nullable=False),
    )
