"""Applies quality control to stored answers. A screened-out listener's share returns to the pool."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from earmark.methods.grouping import group_by
from earmark.methods.running import quality
from earmark.methods.running.trials import Expected
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment
from earmark.services.core.records import Experiment
from earmark.services.listening import pool
from earmark.services.listening.queries import listeners as queries

_REVIEWS_A_STEP = 20


def answered(row: sa.Row[Any]) -> quality.Answered:
    expected = row.expected and Expected(*row.expected)
    return quality.Answered(row.kind, row.rating, expected, row.seconds, row.audio_seconds, row.part)


def faults(
    connection: sa.Connection, experiment: Experiment, ids: Sequence[int] | None = None
) -> dict[int, list[str]]:
    """By listener, finished or not. Those without a fault are left out."""
    if quality.rule(experiment.design) is None:
        return {}
    by_listener = groupby(queries.answers(connection, experiment.id, ids), lambda row: row.listener_id)
    return {
        listener_id: found
        for listener_id, rows in by_listener
        if (found := quality.faults(experiment.method, experiment.design, [*map(answered, rows)]))
    }


def review(
    connection: sa.Connection, experiment: Experiment, listener_id: int, state: str, remaining: int
) -> None:
    """Only the headphone check ends a test early: stopping at a gold trial would give it away."""
    if remaining:
        answers = [*map(answered, queries.answers(connection, experiment.id, [listener_id]))]
        to_state = "screened" if quality.headphone_fault(experiment.method, answers) else "active"
    else:
        to_state = "screened" if faults(connection, experiment, [listener_id]) else "finished"
    pool.move(connection, listener_id, state, to_state)


def review_due(context: Context, experiment_id: str | None = None) -> None:
    """Judges listeners again whose rules have changed: a few at a time, so that ratings get their turn."""
    with context.db.read() as connection:
        due = group_by(queries.reviews_due(connection), lambda row: row.experiment_id)
    for id, rows in due.items():
        if experiment_id in (None, id):
            for at in range(0, len(rows), _REVIEWS_A_STEP):
                _review_again(context, id, [row.id for row in rows[at : at + _REVIEWS_A_STEP]])


def _review_again(context: Context, experiment_id: str, ids: Sequence[int]) -> None:
    with context.db.write_step() as connection:
        failed = faults(connection, load_experiment(connection, experiment_id, lock=True), ids)
        for listener_id, state in queries.mark_reviewed(connection, ids):
            if state != "erased":
                pool.move(connection, listener_id, state, "screened" if listener_id in failed else "finished")
