"""The SQL of an experiment's results: its ratings and its listeners."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from earmark.methods.running.trials import Kind
from earmark.services.core.queries import ratings_of
from earmark.services.core.records import Experiment
from earmark.services.listening import pool
from earmark.storage.schema import listeners, trials

Rows = Sequence[sa.Row[Any]]


def ratings(connection: sa.Connection, experiment_id: str) -> Iterable[sa.Row[Any]]:
    """Fetched as they are used."""
    query = ratings_of(experiment_id, trials, *listeners.c["number", "remaining", "simulated"])
    in_order = query.order_by(listeners.c.number, trials.c.position, trials.c.part)
    return connection.execute(in_order.execution_options(yield_per=2000))


def listeners_who_rated(connection: sa.Connection, experiment_id: str) -> set[int]:
    return set(connection.scalars(ratings_of(experiment_id, listeners.c.id).distinct()))


def standing(experiment: Experiment) -> sa.Label[str]:
    return sa.case(
        (listeners.c.state == "finished", "finished"),
        (listeners.c.state == "screened", "screened out"),
        (pool.idle(experiment), "dropped out"),
        else_="active",
    ).label("standing")


def present(experiment_id: str) -> sa.ColumnElement[bool]:
    return sa.and_(listeners.c.experiment_id == experiment_id, listeners.c.state != "erased")


def answer_counts() -> list[sa.Label[int]]:
    scored = (trials.c.listener_id == listeners.c.id, trials.c.kind == Kind.SCORED)
    return [
        sa.select(sa.func.count(column)).where(*scored).scalar_subquery().label(name)
        for name, column in (("answered", trials.c.answered_at), ("total", trials.c.id))
    ]


def listeners_with_progress(connection: sa.Connection, experiment: Experiment) -> Rows:
    query = sa.select(listeners, standing(experiment), *answer_counts()).where(present(experiment.id))
    return connection.execute(query.order_by(listeners.c.number)).all()


def all_listeners(connection: sa.Connection, experiment_id: str) -> Rows:
    """The erased ones too."""
    return connection.execute(sa.select(listeners).where(listeners.c.experiment_id == experiment_id)).all()


def trials_of_kinds(connection: sa.Connection, experiment_id: str, kinds: Collection[Kind]) -> Rows:
    """Answered or not, each with its listener's `number` and `simulated`."""
    query = sa.select(trials, listeners.c.number, listeners.c.simulated).join(listeners)
    query = query.where(present(experiment_id), trials.c.kind.in_(kinds))
    return connection.execute(query.order_by(trials.c.id)).all()


def blank_listener(connection: sa.Connection, experiment: Experiment, listener: sa.Row[Any]) -> None:
    """Deletes their trials, and all that their row says of them."""
    if listener.participant_key:
        # Otherwise the erased id would from now on match another listener's, which differs in letter case.
        alike = (
            listeners.c.experiment_id == experiment.id,
            listeners.c.participant_key == listener.participant_key,
        )
        connection.execute(listeners.update().where(*alike).values(participant_key=None))
    connection.execute(trials.delete().where(trials.c.listener_id == listener.id))
    blank = listeners.update().values(
        participant=None,
        parameters={},
        receipt="",
        remaining=0,
        reached=0,
        sealed=False,
        token_hash=secrets.token_hex(32),
        started_at=experiment.created_at,
        seen_at=experiment.created_at,
    )
    connection.execute(blank.where(listeners.c.id == listener.id))
