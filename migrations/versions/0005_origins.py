"""Where an experiment came from: the time of its import, and the files that its experiment file named."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("experiments", sa.Column("imported_at", sa.DateTime()))
    op.add_column("experiments", sa.Column("audio_map", sa.JSON(none_as_null=True)))
