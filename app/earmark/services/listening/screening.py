"""Applies quality control to stored answers. A screened-out listener's share returns to the pool."""

import heapq
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import attrgetter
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
    answers, whose = queries.answers(connection, experiment.id, ids), attrgetter("listener_id")
    if experiment.study_id and experiment.design.headphone_check:
        answers = heapq.merge(queries.headphone_answers(connection, experiment, ids), answers, key=whose)
    by_listener = groupby(answers, whose)
    return {
        listener_id: found
        for listener_id, rows in by_listener
        if (found := quality.faults(experiment.method, experiment.design, [*map(answered, rows)]))
    }


def verdict(connection: sa.Connection, experiment: Experiment, listener_id: int, remaining: int) -> str:
    """Their state. Only the headphone check ends a test early: stopping at gold would give that away."""
    if remaining:
        answers = [*map(answered, queries.answers(connection, experiment.id, [listener_id]))]
        return "screened" if quality.headphone_fault(experiment.method, answers) else "active"
    return "screened" if faults(connection, experiment, [listener_id]) else "finished"


def review_due(context: Context, experiment_ids: Collection[str] | None = None) -> None:
    """Judges listeners again whose rules have changed: a few at a time, so that ratings get their turn."""
    with context.db.read() as connection:
        due = group_by(queries.reviews_due(connection), lambda row: row.experiment_id)
    for id, rows in due.items():
        if experiment_ids is None or id in experiment_ids:
            for at in range(0, len(rows), _REVIEWS_A_STEP):
                _review_again(context, id, [row.id for row in rows[at : at + _REVIEWS_A_STEP]])


def _review_again(context: Context, experiment_id: str, ids: Sequence[int]) -> None:
    with context.db.write_step() as connection:
        failed = faults(connection, load_experiment(connection, experiment_id, lock=True), ids)
        for listener_id, state in queries.mark_reviewed(connection, ids):
            if state != "erased":
                pool.move(connection, listener_id, state, "screened" if listener_id in failed else "finished")
