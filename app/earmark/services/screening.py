"""Applies quality control to stored answers. A screened-out listener's share returns to the pool."""

from itertools import groupby
from typing import Any

import sqlalchemy as sa

from earmark.methods import quality
from earmark.methods.trials import Expected
from earmark.services import pool
from earmark.services.records import Experiment
from earmark.storage.schema import listeners, trials

ANSWER_COLUMNS = trials.c["kind", "rating", "expected", "seconds", "audio_seconds", "part"]


def answered(row: sa.Row[Any]) -> quality.Answered:
    expected = row.expected and Expected(*row.expected)
    return quality.Answered(row.kind, row.rating, expected, row.seconds, row.audio_seconds, row.part)


def faults(connection: sa.Connection, experiment: Experiment) -> dict[int, list[str]]:
    """By listener, finished or not; only those with some."""
    if quality.rule(experiment.design) is None:
        return {}
    query = _answers(listeners.c.experiment_id == experiment.id).order_by(trials.c.listener_id)
    found = {
        listener_id: quality.faults(experiment.method, experiment.design, [*map(answered, rows)])
        for listener_id, rows in groupby(connection.execute(query), lambda row: row.listener_id)
    }
    return {listener_id: own for listener_id, own in found.items() if own}


def review(
    connection: sa.Connection, experiment: Experiment, listener_id: int, state: str, remaining: int
) -> None:
    """Only the headphone check ends a test early: stopping at a gold trial would give it away."""
    method, design, failed = experiment.method, experiment.design, False
    if quality.rule(design):
        own = [*map(answered, connection.execute(_answers(listeners.c.id == listener_id)))]
        failed = bool(
            quality.headphone_fault(method, own) if remaining else quality.faults(method, design, own)
        )
    pool.move(connection, listener_id, state, "screened" if failed else "active" if remaining else "finished")


def review_finished(connection: sa.Connection, experiment: Experiment) -> None:
    """After a change of the rules."""
    query = sa.select(listeners.c.id, listeners.c.state).where(
        listeners.c.experiment_id == experiment.id,
        listeners.c.state.in_(["finished", "screened"]),
        listeners.c.remaining == 0,
    )
    for listener_id, state in connection.execute(query).all():
        review(connection, experiment, listener_id, state, 0)


def _answers(whose: sa.ColumnElement[bool]) -> sa.Select[Any]:
    query = sa.select(trials.c.listener_id, *ANSWER_COLUMNS).select_from(trials.join(listeners))
    return query.where(whose, trials.c.answered_at.is_not(None))
