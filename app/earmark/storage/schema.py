"""The tables. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def now() -> datetime:
    """Times are stored in UTC, without a zone, as SQLite keeps none."""
    return datetime.now(UTC).replace(tzinfo=None)


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds") + "Z"


def _owned_by(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


FIRST_USER = 1  # made with the database; EARMARK_TOKEN is this user's token

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("password_hash", sa.Text),  # null until one is set
    sa.Column("created_at", sa.DateTime, nullable=False),
)

experiments = sa.Table(
    "experiments",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("code", sa.Text, nullable=False, unique=True),
    sa.Column("owner_id", _Id, sa.ForeignKey("users.id"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # draft, open, closed
    sa.Column("design", sa.JSON, nullable=False),
    sa.Column("reference", sa.Text),  # from the settings, or the system called `reference`
    sa.Column("playback", sa.JSON),
    sa.Column("examples", sa.JSON(none_as_null=True)),  # as rows of `trials`; set on opening
    sa.Column("scoring", sa.JSON, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),  # rises with every change, and with new work to score
    sa.Column("demo", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False),
    sa.Column("delete_at", sa.DateTime),  # set while it is hidden, being imported or deleted
    sa.Column("imported_at", sa.DateTime),
    # From an experiment file that came without its audio: the paths by system and utterance.
    sa.Column("audio_map", sa.JSON(none_as_null=True)),
    # A part uses its study's audio, utterances and systems. No foreign key: each row is deleted by itself,
    # in steps, and backups copy rows in any order.
    sa.Column("study_id", sa.Text, index=True),
    sa.Column("position", sa.Integer, nullable=False, server_default="0"),  # in the study, whose own is 0
    sa.Column("round", sa.Integer, nullable=False, server_default="1"),  # rises when systems are added
    # For each round after the first: {"systems": those that it added, "anchors": old ones rated again}.
    sa.Column("additions", sa.JSON, nullable=False, server_default="[]"),
)

# What a test's ratings so far say about how it should go on. Only a test with a goal or a budget has a row.
steering = sa.Table(
    "steering",
    metadata,
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), primary_key=True),
    sa.Column("round", sa.Integer, nullable=False),  # the row does not hold for a later one
    sa.Column("stamp", sa.Text, nullable=False),  # of the state from which it was worked out
    sa.Column("shares", sa.JSON, nullable=False),  # [[system, system, share of the votes], ...]
    sa.Column("look", sa.Integer, nullable=False),  # the last planned look that was taken
    sa.Column("ending", sa.Text),  # see stopping.Ending. While it is set, nobody new is admitted
)

shares = sa.Table(
    "shares",
    metadata,
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), primary_key=True),
    sa.Column("user_id", _Id, _owned_by("users"), primary_key=True),
)

# These two tables have a row only where something is known. A row may be there before its audio is.
utterances = sa.Table(
    "utterances",
    metadata,
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("text", sa.Text),
    sa.Column("speaker", sa.Text),
    sa.Column("language", sa.Text),
    sa.Column("extra", sa.JSON, nullable=False),  # the user's further columns
)

systems = sa.Table(
    "systems",
    metadata,
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("group", sa.Text),
    sa.Column("step", sa.BigInteger),  # of training
)


def _clip_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("filename", sa.Text, nullable=False),
        sa.Column("audio", sa.Text, nullable=False, index=True),  # SHA-256 of the original
        sa.Column("rate", sa.Integer, nullable=False),
        sa.Column("channels", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("peak", sa.Double, nullable=False),
        sa.Column("loudness", sa.Double),  # null: silent
        sa.Column("clipped", sa.Boolean, nullable=False),
        sa.Column("loudest", sa.Double),
        sa.Column("sounding_seconds", sa.Double, nullable=False, server_default="0"),
        sa.Column("melody", sa.JSON, nullable=False, server_default="[]"),
        sa.Column("fault", sa.Text),  # why only a part of it can be read
        # False until this release's decoder has measured it.
        sa.Column("measured", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("gain", sa.Double, nullable=False, server_default="1"),  # for playback
        # Until `cut_until`, listeners heard only its first `cut_seconds`.
        sa.Column("cut_seconds", sa.Double),
        sa.Column("cut_until", sa.DateTime),
    ]


stimuli = sa.Table(
    "stimuli",
    metadata,
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), primary_key=True),
    sa.Column("system", sa.Text, primary_key=True),
    sa.Column("utterance", sa.Text, primary_key=True),
    *_clip_columns(),
)

# The clip whose voice the systems were asked to take for an utterance.
prompts = sa.Table(
    "prompts",
    metadata,
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), primary_key=True),
    sa.Column("utterance", sa.Text, primary_key=True),
    *_clip_columns(),
)

annotations = sa.Table(
    "annotations",
    metadata,
    sa.Column("experiment_id", sa.Text, primary_key=True),
    sa.Column("system", sa.Text, primary_key=True),
    sa.Column("utterance", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),  # labels, contour, ema, or other tools' scores
    sa.Column("digest", sa.Text, nullable=False, index=True),  # SHA-256 of the content
    sa.Column("content", sa.JSON, nullable=False),  # [[start, end, label], ...], [times, F0], or packed EMA
    sa.ForeignKeyConstraint(
        ["experiment_id", "system", "utterance"],
        ["stimuli.experiment_id", "stimuli.system", "stimuli.utterance"],
        ondelete="CASCADE",
    ),
)

items = sa.Table(
    "items",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), nullable=False),
    sa.Column("systems", sa.JSON, nullable=False),
    sa.Column("utterance", sa.Text, nullable=False),
    sa.Column("control", sa.Boolean, nullable=False),
    sa.Column("round", sa.Integer, nullable=False, server_default="1"),  # in which it was added
    # Running totals, so that a new listener costs the same however many came before.
    sa.Column("load", sa.Integer, nullable=False),
    sa.Column("lean", sa.Integer, nullable=False),
    # Numbers the changes of an experiment's totals, so that a process reads only those that it has missed.
    sa.Column("change", sa.Integer, nullable=False, server_default="0"),
    sa.Index(None, "experiment_id", "change"),
)

# In a study, a person has a row in each test, all with one number. The study's own row says who they are.
listeners = sa.Table(
    "listeners",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("experiment_id", sa.Text, _owned_by("experiments"), nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("token_hash", sa.Text, nullable=False, unique=True),
    sa.Column("state", sa.Text, nullable=False),  # active, away, finished, screened, erased
    sa.Column("round", sa.Integer, nullable=False, server_default="1"),  # in which they joined
    sa.Column("scored", sa.Integer, nullable=False, server_default="0"),  # trials that count for the budget
    sa.Column("remaining", sa.Integer, nullable=False),  # unanswered trials
    sa.Column("reached", sa.Integer, nullable=False),  # the last page with an answer
    # The listener has seen the last page, so no answer can change.
    sa.Column("sealed", sa.Boolean, nullable=False, server_default=sa.false()),
    # The screening rules have changed since the listener was screened.
    sa.Column("review_due", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("participant", sa.Text),  # a crowd platform's id
    sa.Column("participant_key", sa.Text),  # the same in any letter case
    sa.Column("parameters", sa.JSON, nullable=False),  # the link's other parameters that are kept
    sa.Column("receipt", sa.Text, nullable=False),  # a completion code for this listener alone
    sa.Column("simulated", sa.Boolean, nullable=False),
    sa.Column("started_at", sa.DateTime, nullable=False),
    sa.Column("seen_at", sa.DateTime, nullable=False),
    sa.UniqueConstraint("experiment_id", "number"),
    sa.UniqueConstraint("experiment_id", "participant"),
    sa.Index(None, "experiment_id", "participant_key"),
    sa.Index(None, "experiment_id", "state", "seen_at"),
)

trials = sa.Table(
    "trials",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("listener_id", _Id, _owned_by("listeners"), nullable=False),
    sa.Column("position", sa.Integer, nullable=False),  # from 1 within its kind
    sa.Column("part", sa.Integer, nullable=False),  # which of the questions about this stimulus
    # before, volume, headphones, example, practice, scored, gold, trap, after
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("page", sa.Integer),  # null for what is only played
    sa.Column("item_id", _Id, _owned_by("items"), index=True),  # scored trials only
    sa.Column("utterance", sa.Text, nullable=False),
    sa.Column("side", sa.Integer, nullable=False),
    sa.Column("clips", sa.JSON, nullable=False),  # the fields of each button's Clip
    sa.Column("audio_seconds", sa.Double, nullable=False),  # the least time that hearing it takes
    sa.Column("expected", sa.JSON(none_as_null=True)),  # of a check: see trials.Expected
    sa.Column("rating", sa.JSON(none_as_null=True)),
    sa.Column("comment", sa.Text),
    sa.Column("answered_at", sa.DateTime),
    sa.Column("seconds", sa.Double),
    sa.Column("plays", sa.JSON(none_as_null=True)),
    sa.Column("sequence", sa.BigInteger),  # of its latest save, so that a delayed save is ignored
    sa.UniqueConstraint("listener_id", "kind", "position", "part"),
    sqlite_autoincrement=True,  # an id from a stale page must never mean another trial
)

# One row for each metric and its inputs, shared by all experiments. An input that it does not use is "".
scores = sa.Table(
    "scores",
    metadata,
    sa.Column("reference_audio", sa.Text, primary_key=True),
    sa.Column("test_audio", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),  # metric, version, settings, and the other inputs' SHA-256
    sa.Column("signature", sa.Text, nullable=False),
    sa.Column("value", sa.Double),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Column("failed", sa.Boolean, nullable=False),
    # Both are in the key too. Here they let the score be deleted with its prompt or text.
    sa.Column("prompt_audio", sa.Text, nullable=False, server_default=""),
    sa.Column("text_digest", sa.Text, nullable=False, server_default=""),
)

# The workers' count of each experiment's scored clips. It can be made again from `scores`, so it has no
# foreign key, which keeps it out of exports.
score_progress = sa.Table(
    "score_progress",
    metadata,
    sa.Column("experiment_id", sa.Text, primary_key=True),
    sa.Column("task", sa.Text, primary_key=True, index=True),  # "" for all that were done when counted
    sa.Column("stamp", sa.Text, nullable=False),  # the revision and the metrics' versions that it holds for
    sa.Column("state", sa.Text, nullable=False),  # waiting, done, failed
    sa.Column("clips", sa.Integer, nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner_id", _Id, sa.ForeignKey("users.id"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # queued, training, ready, failed
    sa.Column("percent", sa.Integer, nullable=False),
    sa.Column("file", sa.Text),  # SHA-256 of the corpus until it is ready, and then of the model
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("sentence", sa.Text),
    sa.Column("reason", sa.Text),
    sa.Column("about", sa.JSON, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False),
)

credentials = sa.Table(
    "credentials",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("user_id", _Id, _owned_by("users"), nullable=False),
    sa.Column("kind", sa.Text, nullable=False),  # link (for one sign-in), session, token
    sa.Column("label", sa.Text),  # a token's
    sa.Column("created_at", sa.DateTime, nullable=False),
    sa.Column("expires_at", sa.DateTime),  # null: until it is revoked
)

attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),  # what is rate-limited; never a network address
    sa.Column("count", sa.Integer, nullable=False),
    sa.Column("expires_at", sa.DateTime, nullable=False),
)

# Deletions whose bytes may still be on disk. A row goes once they are not.
erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("files", sa.JSON, nullable=False),  # SHA-256 of the stored files that it may have freed
    sa.Column("steps_done", sa.Integer, nullable=False),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen_at", sa.DateTime, nullable=False),
    sa.Column("takes_models", sa.Boolean, nullable=False, server_default=sa.false()),
)
