"""The SQL of steering: the tests that need it, and their votes."""

import json
from collections.abc import Iterator

import sqlalchemy as sa

from earmark.methods.running.trials import Answer, Item, Trial
from earmark.services.core.queries import HOME_ID, NOT_HIDDEN, ratings_of
from earmark.storage.schema import experiments, items, listeners, trials

_DESIGN = experiments.c.design
_HOMES = (
    sa.select(HOME_ID)
    .where(experiments.c.state == "open", NOT_HIDDEN)
    .where(_DESIGN["budget"].as_integer().is_not(None) | (_DESIGN["goal"].as_string() != "balanced"))
    .correlate(None)
)
_STEERED = sa.select(experiments.c.id, experiments.c.revision).where(experiments.c.id.in_(_HOMES))
_SYSTEMS = sa.cast(items.c.systems, sa.Text)  # PostgreSQL cannot compare JSON


def steered(connection: sa.Connection) -> dict[str, int]:
    """By id, the revisions of the open experiments that have a test with a goal or a budget."""
    return dict(connection.execute(_STEERED).all())


def systems_in_pool(connection: sa.Connection, test_id: str) -> set[str]:
    query = sa.select(_SYSTEMS).where(items.c.experiment_id == test_id, ~items.c.control).distinct()
    return {system for pair in connection.scalars(query) for system in json.loads(pair)}


def count_votes(connection: sa.Connection, test_id: str) -> Iterator[tuple[Trial, Answer, int]]:
    """On the first question, from those who finished and passed. A trial has only its systems and side."""
    kinds = (_SYSTEMS, trials.c.side, sa.cast(trials.c.rating, sa.Text))
    query = ratings_of(test_id, *kinds, sa.func.count()).join(items, items.c.id == trials.c.item_id)
    query = query.where(listeners.c.state == "finished", trials.c.part == 0, ~items.c.control)
    for systems, side, answer, count in connection.execute(query.group_by(*kinds).order_by(*kinds)):
        yield Trial(Item(tuple(json.loads(systems)), ""), side, [], ""), json.loads(answer), count


def lock_revision(connection: sa.Connection, experiment_id: str, *, against_answers: bool) -> int | None:
    """On PostgreSQL, changes and joins wait for this lock in any case."""
    query = sa.select(experiments.c.revision).where(experiments.c.id == experiment_id)
    revision: int | None = connection.scalar(query.with_for_update(key_share=not against_answers))
    return revision
