"""The SQL of an experiment's results: its ratings and its listeners."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from earmark.methods.running.trials import Kind
from earmark.services.core.queries import NOT_HIDDEN, present_listeners, ratings_of
from earmark.services.core.records import Experiment
from earmark.services.listening import pool
from earmark.services.listening.queries.listeners import in_any_test, passed_all
from earmark.storage.schema import experiments, items, listeners, stimuli, trials

Rows = Sequence[sa.Row[*tuple[Any, ...]]]


def all_experiments(connection: sa.Connection) -> list[Experiment]:
    """Whoever owns them, the oldest first."""
    query = sa.select(experiments).where(NOT_HIDDEN).order_by(experiments.c.created_at)
    return Experiment.with_parts(connection.execute(query))


def ratings(connection: sa.Connection, experiment_id: str) -> Iterable[sa.Row[Any]]:
    """Fetched as they are used."""
    query = ratings_of(experiment_id, trials, *listeners.c["number", "remaining", "simulated", "round"])
    in_order = query.order_by(listeners.c.number, trials.c.position, trials.c.part)
    return connection.execute(in_order.execution_options(yield_per=2000))


def listeners_who_rated(connection: sa.Connection, experiment_id: str) -> set[int]:
    return set(connection.scalars(ratings_of(experiment_id, listeners.c.id).distinct()))


def count_ratings(connection: sa.Connection, experiment_id: str) -> int:
    return int(connection.execute(ratings_of(experiment_id, sa.func.count())).scalar_one())


def count_stimuli(connection: sa.Connection, experiment_id: str) -> int:
    return connection.execute(
        sa.select(sa.func.count()).where(stimuli.c.experiment_id == experiment_id)
    ).scalar_one()


def coverage(connection: sa.Connection, experiment_id: str) -> Rows:
    """For each system or pair (as JSON): its items, its ratings, and an item's fewest and most ratings."""
    counts = ratings_of(experiment_id, trials.c.item_id, sa.func.count().label("n"))
    counts = counts.where(listeners.c.state != "screened", trials.c.part == 0)
    rated = counts.group_by(trials.c.item_id).subquery()
    systems, n = sa.cast(items.c.systems, sa.Text), sa.func.coalesce(rated.c.n, 0)
    figures = (sa.func.count(), sa.cast(sa.func.sum(n), sa.Integer), sa.func.min(n), sa.func.max(n))
    query = sa.select(systems, *figures).select_from(items.outerjoin(rated, rated.c.item_id == items.c.id))
    query = query.where(items.c.experiment_id == experiment_id, ~items.c.control)
    return connection.execute(query.group_by(systems)).all()


def _standing(experiment: Experiment) -> sa.Label[str]:
    """In a study, who has been screened out of one test has that standing once they are through all."""
    return sa.case(
        (passed_all(experiment), "finished"),
        (~in_any_test(experiment, lambda row: row.state.in_(["active", "away"])), "screened out"),
        (pool.idle(experiment), "dropped out"),
        else_="active",
    ).label("standing")


def standings(connection: sa.Connection, experiment: Experiment) -> Rows:
    query = sa.select(_standing(experiment), *listeners.c["simulated", "round"])
    return connection.execute(query.where(present_listeners(experiment.id))).all()


def finished_in_round(standings: Rows, experiment: Experiment) -> int:
    return sum(row.standing == "finished" and row.round == experiment.round for row in standings)


def latest_listeners(connection: sa.Connection, experiment: Experiment, most: int | None = None) -> Rows:
    """The newest first, with their `standing`, and how many trials they have `answered` of a `total`.

    `unanswered` counts the checks and questionnaires too. In a study, all of these are over all its tests.
    """
    rows = listeners.alias()
    of_person = (
        rows.c.experiment_id.in_([t.id for t in experiment.tests]),
        rows.c.number == listeners.c.number,
    )
    scored = (*of_person, trials.c.listener_id == rows.c.id, trials.c.kind == Kind.SCORED)
    figures = {
        "answered": sa.select(sa.func.count(trials.c.answered_at)).where(*scored),
        "total": sa.select(sa.func.count(trials.c.id)).where(*scored),
        "unanswered": sa.select(sa.func.sum(rows.c.remaining)).where(*of_person),
    }
    counts = (query.correlate(listeners).scalar_subquery().label(name) for name, query in figures.items())
    query = sa.select(listeners, _standing(experiment), *counts).where(present_listeners(experiment.id))
    return connection.execute(query.order_by(listeners.c.number.desc()).limit(most)).all()


def first_pages(connection: sa.Connection, experiment_id: str) -> dict[int, int]:
    """By the listener's number: the page on which the scored trials of this test begin."""
    query = sa.select(listeners.c.number, sa.func.min(trials.c.page)).select_from(trials.join(listeners))
    query = query.where(listeners.c.experiment_id == experiment_id, trials.c.kind == Kind.SCORED)
    return dict(connection.execute(query.group_by(listeners.c.number)).all())


def listener_numbered(connection: sa.Connection, experiment_id: str, number: int) -> Rows:
    """One row, or none."""
    return connection.execute(
        sa.select(listeners).filter_by(experiment_id=experiment_id, number=number)
    ).all()


def all_listeners(connection: sa.Connection, experiment_id: str) -> Rows:
    """The erased ones too."""
    return connection.execute(sa.select(listeners).where(listeners.c.experiment_id == experiment_id)).all()


def trials_of_kinds(connection: sa.Connection, experiment_id: str, kinds: Collection[Kind]) -> Rows:
    """Answered or not, each with its listener's `number` and `simulated`."""
    query = sa.select(trials, listeners.c.number, listeners.c.simulated).join(listeners)
    query = query.where(present_listeners(experiment_id), trials.c.kind.in_(kinds))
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


def ping(connection: sa.Connection) -> None:
    connection.execute(sa.select(listeners.c.id).limit(1))
