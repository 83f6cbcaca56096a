"""Applies quality control to stored answers. A screened-out listener's share returns to the pool."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from earmark.methods.running import quality
from earmark.methods.running.trials import Expected
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, load_experiment
from earmark.services.listening import pool
from earmark.storage.schema import listeners, trials

ANSWER_COLUMNS = trials.c["kind", "rating", "expected", "seconds", "audio_seconds", "part"]
_REVIEWS_A_STEP = 20


def answered(row: sa.Row[Any]) -> quality.Answered:
    expected = row.expected and Expected(*row.expected)
    return quality.Answered(row.kind, row.rating, expected, row.seconds, row.audio_seconds, row.part)


def faults(connection: sa.Connection, experiment: Experiment) -> dict[int, list[str]]:
    """By listener, finished or not; only those with some."""
    return _faults(connection, experiment, listeners.c.experiment_id == experiment.id)


def _faults(
    connection: sa.Connection, experiment: Experiment, whose: sa.ColumnElement[bool]
) -> dict[int, list[str]]:
    if quality.rule(experiment.design) is None:
        return {}
    query = _answers(whose).order_by(trials.c.listener_id)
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


def make_reviews_due(connection: sa.Connection, experiment_id: str) -> None:
    """Call it in the transaction that changes the rules, and `review_due` after it."""
    over = (listeners.c.state.in_(["finished", "screened"]), listeners.c.remaining == 0)
    own = listeners.update().where(listeners.c.experiment_id == experiment_id, *over)
    connection.execute(own.values(review_due=True))


def with_reviews_due(context: Context) -> Sequence[str]:
    with context.db.read() as connection:
        due = sa.select(listeners.c.experiment_id).where(listeners.c.review_due)
        return connection.scalars(due.distinct()).all()


def review_due(context: Context, experiment_id: str) -> None:
    """A few at a time, so that ratings get their turn."""
    with context.db.read() as connection:
        due = sa.select(listeners.c.id).where(
            listeners.c.experiment_id == experiment_id, listeners.c.review_due
        )
        ids = connection.scalars(due).all()
    for at in range(0, len(ids), _REVIEWS_A_STEP):
        theirs = listeners.c.id.in_(ids[at : at + _REVIEWS_A_STEP])
        with context.db.write_step() as connection:
            failed = _faults(connection, load_experiment(connection, experiment_id, lock=True), theirs)
            done = listeners.update().where(theirs, listeners.c.review_due).values(review_due=False)
            for listener_id, state in connection.execute(done.returning(*listeners.c["id", "state"])).all():
                if state != "erased":
                    pool.move(
                        connection, listener_id, state, "screened" if listener_id in failed else "finished"
                    )


def _answers(whose: sa.ColumnElement[bool]) -> sa.Select[Any]:
    query = sa.select(trials.c.listener_id, *ANSWER_COLUMNS).select_from(trials.join(listeners))
    return query.where(whose, trials.c.answered_at.is_not(None))
