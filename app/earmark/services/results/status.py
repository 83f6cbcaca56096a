"""How an experiment stands: listeners, coverage and scoring."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from earmark.formats.names import natural_key
from earmark.services.core.context import Context
from earmark.services.core.queries import has_ratings, load_experiment, load_home, load_settings
from earmark.services.core.records import Experiment
from earmark.services.results import queries
from earmark.services.results.budget import Budget, budgets
from earmark.services.results.listener_review import name_of
from earmark.services.scoring import workers
from earmark.services.scoring.progress import Progress, progress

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
    """Of one system, or one pair of systems. Screened-out listeners do not count."""

    systems: list[str]
    items: int
    ratings: int
    fewest: int  # ratings of one item
    most: int


@dataclass(frozen=True)
class Summary:
    id: str
    code: str | None  # a part is reached only by its study's link
    link: str | None
    name: str
    method: str
    state: str
    demo: bool
    created_at: str
    study_id: str | None  # of the experiment of which this is a part


@dataclass(frozen=True)
class Part(Summary):
    n_ratings: int
    budget: Budget | None


@dataclass(frozen=True)
class Status(Summary):
    link_advice: str | None
    reference: str | None
    settings: dict[str, Any]
    n_stimuli: int
    n_ratings: int
    round: int  # rises when systems are added to a test that has ratings
    finished_in_round: int  # listeners; `target_listeners` counts these
    budget: Budget | None
    ended: bool  # by all its budgets: it closed itself, or will once those under way have finished
    locked: bool  # there are answers, so only the late settings can change
    listeners: ListenerCounts
    recent_listeners: list[ListenerProgress]
    coverage: list[Coverage]
    scoring: Progress
    workers: int
    lacks_model_worker: bool  # its metrics need earmark[models], and no running worker has that
    parts: list[Part]  # the further tests of a study


def summary(context: Context, experiment: Experiment) -> Summary:
    e, created = experiment, experiment.created_at.isoformat(timespec="seconds") + "Z"
    code, link = (None, None) if e.study_id else (e.code, context.settings.link(e.code))
    return Summary(e.id, code, link, e.name, e.method.name, e.state, e.demo, created, e.study_id)


def status(context: Context, experiment_id: str) -> Status:
    running = workers.alive(context)
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        home = load_home(connection, experiment_id) if experiment.study_id else experiment
        standings = queries.standings(connection, experiment)
        counts = Counter(row.standing for row in standings)
        by_state = (counts[state] for state in ("finished", "active", "dropped out", "screened out"))
        coverage = [
            Coverage(json.loads(s), *figures) for s, *figures in queries.coverage(connection, experiment.id)
        ]
        spending = budgets(connection, home)
        return Status(
            **vars(summary(context, experiment)),
            link_advice=context.settings.link_advice,
            reference=experiment.reference,
            settings=load_settings(connection, experiment),
            n_stimuli=queries.count_stimuli(connection, home.id),
            n_ratings=queries.count_ratings(connection, experiment.id),
            round=experiment.round,
            finished_in_round=queries.finished_in_round(standings, experiment),
            budget=spending.get(experiment.id),
            ended=bool(spending) and all(budget.ending for budget in spending.values()),
            locked=has_ratings(connection, experiment.id),
            listeners=ListenerCounts(len(standings), *[*by_state, sum(row.simulated for row in standings)]),
            recent_listeners=[
                ListenerProgress(name_of(row), row.standing, row.answered, row.total)
                for row in queries.latest_listeners(connection, experiment, _RECENT)
            ],
            coverage=sorted(coverage, key=lambda one: [*map(natural_key, one.systems)]),
            scoring=progress(connection, home),
            workers=len(running),
            lacks_model_worker=bool(home.scoring.model_metrics) and not any(running.values()),
            parts=[
                Part(
                    **vars(summary(context, part)),
                    n_ratings=queries.count_ratings(connection, part.id),
                    budget=spending.get(part.id),
                )
                for part in experiment.parts
            ],
        )


def check_ready(context: Context) -> None:
    """Raises if the database does not answer."""
    with context.db.read() as connection:
        queries.ping(connection)
