"""An experiment can be a part of another, which is then a study."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("experiments", sa.Column("study_id", sa.Text()))
    op.add_column("experiments", sa.Column("position", sa.Integer(), nullable=False, server_default="0"))
    op.create_index(op.f("ix_experiments_study_id"), "experiments", ["study_id"])
