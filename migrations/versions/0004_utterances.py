"""Tables of utterances, systems and prompts, and a score for each metric. No score is computed again."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_experiments = sa.table(
    "experiments",
    sa.column("id"),
    sa.column("method"),
    sa.column("design", sa.JSON()),
    sa.column("scoring", sa.JSON()),
)


def upgrade() -> None:
    _move_texts_and_groups(_create_utterances(), _create_systems())
    _create_prompts()
    _key_scores_by_metric()
    op.add_column("workers", sa.Column("takes_models", sa.Boolean, nullable=False, server_default=sa.false()))


def _create_table(table: str, key: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    """One whose rows belong to an experiment."""
    return op.create_table(
        table,
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column(key, sa.Text(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f(f"fk_{table}_experiment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("experiment_id", key, name=op.f(f"pk_{table}")),
    )


def _create_utterances() -> sa.Table:
    return _create_table(
        "utterances",
        "name",
        sa.Column("text", sa.Text()),
        sa.Column("speaker", sa.Text()),
        sa.Column("language", sa.Text()),
        sa.Column("extra", sa.JSON(), nullable=False),
    )


def _create_systems() -> sa.Table:
    return _create_table("systems", "name", sa.Column("group", sa.Text()), sa.Column("step", sa.BigInteger()))


def _create_prompts() -> None:
    _create_table(
        "prompts",
        "utterance",
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("audio", sa.Text(), nullable=False),
        sa.Column("rate", sa.Integer(), nullable=False),
        sa.Column("channels", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("peak", sa.Double(), nullable=False),
        sa.Column("loudness", sa.Double()),
        sa.Column("clipped", sa.Boolean(), nullable=False),
        sa.Column("loudest", sa.Double()),
        sa.Column("sounding_seconds", sa.Double(), nullable=False, server_default="0"),
        sa.Column("melody", sa.JSON(), nullable=False, server_default="[]"),
        sa.Column("fault", sa.Text()),
        sa.Column("measured", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("gain", sa.Double(), nullable=False, server_default="1"),
        sa.Column("cut_seconds", sa.Double()),
        sa.Column("cut_until", sa.DateTime()),
    )
    op.create_index(op.f("ix_prompts_audio"), "prompts", ["audio"])


def _move_texts_and_groups(utterances: sa.Table, systems: sa.Table) -> None:
    """They were kept among the settings. Listeners saw the texts in every method but transcription."""
    connection = op.get_bind()
    for id, method, design, _ in connection.execute(sa.select(_experiments)).all():
        texts, groups = design.pop("texts", {}), design.pop("groups", {})
        if texts:
            rows = [{"experiment_id": id, "name": name, "text": texts[name], "extra": {}} for name in texts]
            connection.execute(utterances.insert(), rows)
        if groups:
            rows = [{"experiment_id": id, "name": name, "group": groups[name]} for name in groups]
            connection.execute(systems.insert(), rows)
        design["show_texts"] = bool(texts) and method != "transcription"
        connection.execute(_experiments.update().where(_experiments.c.id == id).values(design=design))


def _key_scores_by_metric() -> None:
    """No score's row or key changes, so none is computed again."""
    op.alter_column("scores", "recipe", new_column_name="key")
    for name in ("prompt_audio", "text_digest"):
        op.add_column("scores", sa.Column(name, sa.Text, nullable=False, server_default=""))
    op.create_table(
        "score_progress",
        sa.Column("experiment_id", sa.Text, nullable=False),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("clips", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "task", name="pk_score_progress"),
    )
    op.create_index("ix_score_progress_task", "score_progress", ["task"])
    # Stored experiments keep the metrics that they had, and so their reports.
    connection = op.get_bind()
    for row in connection.execute(sa.select(_experiments)).all():
        scoring = row.scoring | {"metrics": ["paired"]}
        connection.execute(_experiments.update().where(_experiments.c.id == row.id).values(scoring=scoring))
