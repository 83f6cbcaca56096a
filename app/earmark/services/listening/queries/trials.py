"""The SQL of pages, clips and answers. Each query serves a batch of calls.

The statements are built once, because building one costs more than running it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from earmark.services.listening.queries.listeners import same_person
from earmark.storage.database import AnyRow
from earmark.storage.schema import experiments, listeners, trials

_IDS: sa.BindParameter[list[int]] = sa.bindparam("ids", expanding=True)
_HAS_TOKEN = listeners.c.token_hash.in_(sa.bindparam("hashes", expanding=True))
_FIRST_UNANSWERED_PAGE = (
    sa.select(sa.func.min(trials.c.page))
    .where(trials.c.listener_id == listeners.c.id, trials.c.answered_at.is_(None))
    .scalar_subquery()
)
# In a study, the token is on the study's own row of a person. Their rows in the parts have its number.
_IN_STUDY = listeners.alias("in_study")
_TOKEN_IN_STUDY = same_person(listeners, experiments.c.study_id, "token_hash")
_IN_PARTS = (
    sa.select(_IN_STUDY.c.token_hash, listeners.c.id, listeners.c.experiment_id, listeners.c.state)
    .select_from(_IN_STUDY)
    .join(experiments, experiments.c.study_id == _IN_STUDY.c.experiment_id)
    .join(listeners, listeners.c.id == same_person(_IN_STUDY, experiments.c.id))
    .where(_IN_STUDY.c.token_hash.in_(sa.bindparam("hashes", expanding=True)))
    .order_by(listeners.c.id)
)
_PROGRESS_IN_PARTS = _IN_PARTS.add_columns(experiments.c.position, _FIRST_UNANSWERED_PAGE.label("page"))
_PROGRESS = (
    sa.select(
        *listeners.c["id", "token_hash", "experiment_id", "state", "remaining", "reached", "sealed"],
        *listeners.c["participant", "parameters", "receipt"],
        experiments.c.revision,
        _FIRST_UNANSWERED_PAGE.label("page"),
    )
    .select_from(listeners.join(experiments))
    .where(_HAS_TOKEN)
)
# One row a listener: SQLite's driver lets go of the GIL for each row, which is slow beside other threads.
_SLOT = sa.literal_column(
    "id || ' ' || kind || ' ' || coalesce(page, 0) || ' ' || position || ' ' || part", sa.Text
)
_SLOTS = (
    sa.select(trials.c.listener_id, sa.func.aggregate_strings(_SLOT, ","))
    .where(trials.c.listener_id.in_(_IDS))
    .group_by(trials.c.listener_id)
)
_CONTENTS = sa.select(
    *trials.c["id", "utterance", "clips", "expected", "rating", "comment", "seconds", "plays"]
).where(trials.c.id.in_(_IDS))
_CLIPS = (
    sa.select(
        *trials.c["id", "utterance", "clips"],
        # Not a join, which an experiment without parts would pay for.
        sa.case((experiments.c.study_id.is_(None), listeners.c.token_hash), else_=_TOKEN_IN_STUDY).label(
            "token_hash"
        ),
        listeners.c.experiment_id,
        experiments.c.revision,
    )
    .select_from(trials.join(listeners).join(experiments))
    .where(trials.c.id.in_(_IDS))
)
_SHARE_EXPERIMENTS = (
    sa.select(experiments.c.id, experiments.c.revision)
    .where(experiments.c.id.in_(sa.select(listeners.c.experiment_id).where(_HAS_TOKEN)))
    .with_for_update(read=True, key_share=True)
)
_LISTENER_CHANGES = ("remaining", "reached", "seen_at")
_LOCK_LISTENERS = (
    sa.select(*listeners.c["id", "token_hash", "experiment_id", "state", "sealed", *_LISTENER_CHANGES])
    .where(_HAS_TOKEN)
    .order_by(listeners.c.id)
    .with_for_update()
)
_LOCK_IN_PARTS = _IN_PARTS.add_columns(*listeners.c[_LISTENER_CHANGES]).with_for_update(of=listeners)
_TRIAL_CHANGES = ("rating", "comment", "answered_at", "seconds", "plays", "sequence")
_TRIALS = sa.select(
    *trials.c["id", "listener_id", "kind", "page", "position", "part", "clips", *_TRIAL_CHANGES]
).where(trials.c.id.in_(_IDS))
_UPDATE_TRIAL = trials.update().where(trials.c.id == sa.bindparam("key"))
_UPDATE_LISTENER = listeners.update().where(listeners.c.id == sa.bindparam("key"))
_SEAL = (
    listeners.update()
    .where(_HAS_TOKEN, (listeners.c.state == "screened") | _FIRST_UNANSWERED_PAGE.is_(None))
    .values(sealed=True)
)


def progress(connection: sa.Connection, hashes: Sequence[str]) -> Sequence[AnyRow]:
    """The listeners with these tokens. `page` is their first with an unanswered trial."""
    return connection.execute(_PROGRESS, {"hashes": hashes}).all()


def progress_in_parts(connection: sa.Connection, hashes: Sequence[str]) -> Sequence[AnyRow]:
    """These people's rows in their studies' parts, each with the person's token."""
    return connection.execute(_PROGRESS_IN_PARTS, {"hashes": hashes}).all() if hashes else []


def slots(
    connection: sa.Connection, ids: Collection[int]
) -> dict[int, list[tuple[int, str, int | None, int, int]]]:
    """By listener: each trial's id, kind, page, position and part, in the order of the test."""
    return {
        listener_id: sorted(
            (int(id), kind, int(page) or None, int(position), int(part))
            for id, kind, page, position, part in map(str.split, text.split(","))
        )
        for listener_id, text in connection.execute(_SLOTS, {"ids": [*ids]})
    }


def contents(connection: sa.Connection, ids: Sequence[int]) -> Sequence[AnyRow]:
    return connection.execute(_CONTENTS, {"ids": ids}).all()


def clips(connection: sa.Connection, ids: Sequence[int]) -> dict[int, AnyRow]:
    return {row.id: row for row in connection.execute(_CLIPS, {"ids": ids}).all()}


def lock_for_answers(
    connection: sa.Connection, hashes: Sequence[str]
) -> tuple[Sequence[AnyRow], Sequence[AnyRow]]:
    """Returns the experiments' ids and revisions, and the listeners.

    The experiments cannot change until the transaction ends, but other listeners can answer and join.
    """
    revisions = connection.execute(_SHARE_EXPERIMENTS, {"hashes": hashes}).all()
    return revisions, connection.execute(_LOCK_LISTENERS, {"hashes": hashes}).all()


def lock_in_parts(connection: sa.Connection, hashes: Sequence[str]) -> Sequence[AnyRow]:
    """As `progress_in_parts`. Call `lock_for_answers` first."""
    return connection.execute(_LOCK_IN_PARTS, {"hashes": hashes}).all() if hashes else []


def answers(connection: sa.Connection, ids: Sequence[int]) -> Sequence[AnyRow]:
    return connection.execute(_TRIALS, {"ids": ids}).all()


def store_answers(
    connection: sa.Connection,
    changed_trials: Iterable[Mapping[str, Any]],
    changed_listeners: Iterable[Mapping[str, Any]],
) -> None:
    for update, columns, rows in (
        (_UPDATE_TRIAL, _TRIAL_CHANGES, changed_trials),
        (_UPDATE_LISTENER, _LISTENER_CHANGES, changed_listeners),
    ):
        if values := [{"key": row["id"]} | {name: row[name] for name in columns} for row in rows]:
            connection.execute(update, values)


def seal_ended_runs(connection: sa.Connection, hashes: Sequence[str]) -> None:
    lock_for_answers(connection, hashes)  # so that an answer is saved wholly before or after
    connection.execute(_SEAL, {"hashes": hashes})
