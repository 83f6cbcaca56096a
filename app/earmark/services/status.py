"""How an experiment stands: listeners, coverage and scoring."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.formats.names import natural_key
from earmark.methods.grouping import group_by
from earmark.services import pool, scoring, workers
from earmark.services.context import Context
from earmark.services.records import Experiment, load_experiment, ratings_of
from earmark.services.results import listener_name
from earmark.storage.schema import listeners, stimuli, trials

_RECENT = 20


@dataclass(frozen=True)
class ListenerCounts:
    total: int
    finished: int
    active: int
    dropped_out: int
    simulated: int


@dataclass(frozen=True)
class ListenerProgress:
    listener: str
    state: str
    answered: int
    total: int


@dataclass(frozen=True)
class Coverage:
    """Of one system, or one pair of systems."""

    systems: list[str]
    items: int
    ratings: int
    fewest: int  # ratings of one item
    most: int


@dataclass(frozen=True)
class Summary:
    id: str
    code: str
    link: str
    name: str
    method: str
    state: str
    demo: bool
    created_at: str


@dataclass(frozen=True)
class Status(Summary):
    link_advice: str | None
    reference: str | None
    settings: dict[str, Any]
    n_stimuli: int
    n_ratings: int
    listeners: ListenerCounts
    recent_listeners: list[ListenerProgress]
    coverage: list[Coverage]
    scoring: scoring.Progress
    workers: int


def summary(context: Context, experiment: Experiment) -> Summary:
    e, created = experiment, experiment.created_at.isoformat(timespec="seconds") + "Z"
    return Summary(
        e.id, e.code, context.settings.link(e.code), e.name, e.method.name, e.state, e.demo, created
    )


def status(context: Context, experiment_id: str) -> Status:
    running = len(workers.alive(context))
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        per_item = ratings_of(experiment.id, trials.c.item_id, sa.func.count().label("n")).group_by(
            trials.c.item_id
        )
        rated = {row.item_id: row.n for row in connection.execute(per_item)}
        clips = sa.select(sa.func.count()).where(stimuli.c.experiment_id == experiment.id)
        return Status(
            **vars(summary(context, experiment)),
            link_advice=context.settings.link_advice,
            reference=experiment.reference,
            settings=experiment.design.model_dump(),
            n_stimuli=connection.execute(clips).scalar_one(),
            n_ratings=sum(rated.values()),
            listeners=_count_listeners(connection, experiment),
            recent_listeners=_recent_listeners(connection, experiment),
            coverage=_coverage(connection, experiment, rated),
            scoring=scoring.progress(connection, experiment),
            workers=running,
        )


def _state(experiment: Experiment) -> sa.Label[str]:
    finished, gone = listeners.c.state == "finished", pool.idle(experiment)
    return sa.case((finished, "finished"), (gone, "dropped out"), else_="active").label("standing")


def _count_listeners(connection: sa.Connection, experiment: Experiment) -> ListenerCounts:
    query = sa.select(_state(experiment), listeners.c.simulated).where(
        listeners.c.experiment_id == experiment.id
    )
    rows = connection.execute(query).all()
    counts = [sum(row.standing == state for row in rows) for state in ("finished", "active", "dropped out")]
    return ListenerCounts(len(rows), counts[0], counts[1], counts[2], sum(row.simulated for row in rows))


def _recent_listeners(connection: sa.Connection, experiment: Experiment) -> list[ListenerProgress]:
    own = (trials.c.listener_id == listeners.c.id, trials.c.kind == "scored")
    counts = (
        sa.select(sa.func.count(column)).where(*own).scalar_subquery()
        for column in (trials.c.answered_at, trials.c.id)
    )
    query = (
        sa.select(listeners.c.number, listeners.c.simulated, _state(experiment), *counts)
        .where(listeners.c.experiment_id == experiment.id)
        .order_by(listeners.c.number.desc())
        .limit(_RECENT)
    )
    return [
        ListenerProgress(listener_name(number, simulated=simulated), state, answered, total)
        for number, simulated, state, answered, total in connection.execute(query)
    ]


def _coverage(connection: sa.Connection, experiment: Experiment, rated: dict[int, int]) -> list[Coverage]:
    real = {
        item_id: t.item
        for item_id, t in pool.load_pool(connection, experiment.id).items()
        if not t.item.control
    }
    strata = group_by(real, lambda item_id: real[item_id].systems)
    coverage = []
    for systems in sorted(strata, key=lambda systems: [*map(natural_key, systems)]):
        counts = [rated.get(item_id, 0) for item_id in strata[systems]]
        coverage.append(Coverage(list(systems), len(counts), sum(counts), min(counts), max(counts)))
    return coverage


def check_ready(context: Context) -> None:
    """Raises if the database does not answer."""
    with context.db.read() as connection:
        connection.execute(sa.select(listeners.c.id).limit(1))
