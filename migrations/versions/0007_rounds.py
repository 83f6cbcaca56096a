"""A test can have several rounds and a budget, and be steered by its ratings."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table in ("experiments", "items", "listeners"):
        op.add_column(table, sa.Column("round", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("experiments", sa.Column("additions", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("listeners", sa.Column("scored", sa.Integer(), nullable=False, server_default="0"))
    op.execute(
        "UPDATE listeners SET scored = (SELECT count(*) FROM trials "
        "WHERE trials.listener_id = listeners.id AND trials.kind = 'scored' AND trials.part = 0)"
    )
    op.create_table(
        "steering",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("shares", sa.JSON(), nullable=False),
        sa.Column("look", sa.Integer(), nullable=False),
        sa.Column("ending", sa.Text()),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f("fk_steering_experiment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("experiment_id", name=op.f("pk_steering")),
    )
