"""Cases get occurrences, questions and fixes, and Slack's side remembers which messages have changed."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("cases", sa.Column("moved_from", sa.String()))
    op.add_column("cases", sa.Column("has_lost_text", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("tickets", sa.Column("handed_over_id", sa.String()))
    op.add_column("reports", sa.Column("fix", sa.String(), nullable=False, server_default=""))
    op.add_column("reports", sa.Column("question", sa.String(20)))
    op.add_column("reports", sa.Column("reply_to", sa.String()))
    op.add_column("news", sa.Column("reply_to", sa.String()))
    op.add_column("ticket_steps", sa.Column("fix_id", sa.String()))
    _fill(_create_occurrences())
    op.create_table(
        "slack_changed_messages",
        sa.Column("channel", sa.String(), primary_key=True),
        sa.Column("ts", sa.String(), primary_key=True),
        sa.Column("changed_at", sa.Double(), nullable=False, index=True),
        sa.Column("is_deleted", sa.Boolean(), nullable=False),
    )


def _create_occurrences() -> sa.Table:
    return op.create_table(
        "occurrences",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("case_id", sa.String(), sa.ForeignKey("cases.id"), nullable=False, index=True),
        sa.Column("ticket_id", sa.String(), index=True),
        sa.Column("cause", sa.String(), nullable=False, index=True),
        sa.Column("series", sa.String(), nullable=False, index=True),
        sa.Column("is_outage", sa.Boolean(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("logged_at", sa.String()),
        sa.Column("ended_at", sa.Double()),
        sa.Column("lasted", sa.Double()),
        sa.Column("resolver", sa.String()),
        sa.Column("fix_id", sa.String()),
    )


def _fill(occurrences: sa.Table) -> None:
    """One for each case that has a ticket, so that "has this happened before?" knows of it."""
    names = ("id", "ticket_id", "reported_at", "out_since", "ended_at", "ended_by")
    cases = sa.table("cases", *map(sa.column, names), sa.column("assessment", sa.JSON()))
    filed = cases.select().where(cases.c.ticket_id.is_not(None)).order_by(cases.c.reported_at)
    for case in op.get_bind().execute(filed).all():
        verdict = case.assessment["content"]["answer"]["verdict"] if case.assessment else ""
        row = {
            "case_id": case.id,
            "ticket_id": case.ticket_id,
            "cause": "JOB_TIMEOUT_SEEN" if verdict.startswith("JOB_TIMEOUT") else verdict,
            "series": case.ticket_id,
            "is_outage": case.out_since is not None,
            "at": case.reported_at,
            "ended_at": case.ended_at,
            "resolver": case.ended_by,
        }
        op.get_bind().execute(occurrences.insert(), row)
