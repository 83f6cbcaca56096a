"""How an experiment stands: listeners, coverage and scoring."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.formats.names import natural_key
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, has_ratings, load_experiment, ratings_of
from earmark.services.results.listener_review import answer_counts, listener_name, present, standing
from earmark.services.scoring import experiment_scores, workers
from earmark.storage.schema import items, listeners, stimuli, trials

_RECENT = 20


@dataclass(frozen=True)
class ListenerCounts:
    total: int
    finished: int
    active: int
    dropped_out: int
    screened_out: int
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
    locked: bool  # there are answers, so only the late settings can change
    listeners: ListenerCounts
    recent_listeners: list[ListenerProgress]
    coverage: list[Coverage]
    scoring: experiment_scores.Progress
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
        clips = sa.select(sa.func.count()).where(stimuli.c.experiment_id == experiment.id)
        return Status(
            **vars(summary(context, experiment)),
            link_advice=context.settings.link_advice,
            reference=experiment.reference,
            settings=experiment.design.model_dump(),
            n_stimuli=connection.execute(clips).scalar_one(),
            n_ratings=connection.execute(ratings_of(experiment.id, sa.func.count())).scalar_one(),
            locked=has_ratings(connection, experiment.id),
            listeners=_count_listeners(connection, experiment),
            recent_listeners=_recent_listeners(connection, experiment),
            coverage=_coverage(connection, experiment),
            scoring=experiment_scores.progress(connection, experiment),
            workers=running,
        )


def _count_listeners(connection: sa.Connection, experiment: Experiment) -> ListenerCounts:
    query = sa.select(standing(experiment), listeners.c.simulated).where(present(experiment.id))
    rows = connection.execute(query).all()
    counts = Counter(row.standing for row in rows)
    by_state = (counts[state] for state in ("finished", "active", "dropped out", "screened out"))
    return ListenerCounts(len(rows), *[*by_state, sum(row.simulated for row in rows)])


def _recent_listeners(connection: sa.Connection, experiment: Experiment) -> list[ListenerProgress]:
    query = sa.select(listeners.c.number, listeners.c.simulated, standing(experiment), *answer_counts())
    latest = query.where(present(experiment.id)).order_by(listeners.c.number.desc()).limit(_RECENT)
    return [
        ListenerProgress(
            listener_name(row.number, simulated=row.simulated), row.standing, row.answered, row.total
        )
        for row in connection.execute(latest)
    ]


def _coverage(connection: sa.Connection, experiment: Experiment) -> list[Coverage]:
    """Of the listeners who are not screened out."""
    kept = ratings_of(experiment.id, trials.c.item_id, sa.func.count().label("n"))
    rated = (
        kept.where(listeners.c.state != "screened", trials.c.part == 0).group_by(trials.c.item_id).subquery()
    )
    systems, n = sa.cast(items.c.systems, sa.Text), sa.func.coalesce(rated.c.n, 0)
    query = (
        sa.select(
            systems, sa.func.count(), sa.cast(sa.func.sum(n), sa.Integer), sa.func.min(n), sa.func.max(n)
        )
        .select_from(items.outerjoin(rated, rated.c.item_id == items.c.id))
        .where(items.c.experiment_id == experiment.id, ~items.c.control)
        .group_by(systems)
    )
    coverage = [Coverage(json.loads(own), *counts) for own, *counts in connection.execute(query)]
    return sorted(coverage, key=lambda own: [*map(natural_key, own.systems)])


def check_ready(context: Context) -> None:
    """Raises if the database does not answer."""
    with context.db.read() as connection:
        connection.execute(sa.select(listeners.c.id).limit(1))
