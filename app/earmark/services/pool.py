"""The pool of items that listeners draw from, and its running totals."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.methods.assignment import Tally
from earmark.methods.trials import Grid, Item
from earmark.services.records import Experiment, load_grid
from earmark.storage.schema import items, listeners, now, trials


def possible_items(experiment: Experiment, grid: Grid) -> list[Item]:
    """Raises with the reason if these stimuli make no test."""
    if not grid.systems:
        raise Conflict("the experiment has no audio yet; upload some first")
    if grid.reference is not None and grid.reference not in grid.systems:
        raise Conflict(
            f"the reference {grid.reference!r} is not among the systems: {', '.join(grid.systems)}"
        )
    if not (found := experiment.method.items(grid, experiment.design)):
        raise Conflict("there is nothing to rate: this test needs two systems with files of the same name")
    return found


def fill_pool(connection: sa.Connection, experiment: Experiment) -> None:
    """Makes the items, unless they are there."""
    if connection.execute(
        sa.select(items.c.id).where(items.c.experiment_id == experiment.id).limit(1)
    ).first():
        return
    rows = [
        {"systems": item.systems, "utterance": item.utterance, "control": item.control}
        for item in possible_items(experiment, load_grid(connection, experiment))
    ]
    connection.execute(items.insert().values(experiment_id=experiment.id, load=0, lean=0), rows)


def empty_pool(connection: sa.Connection, experiment_id: str) -> None:
    """Listeners go too, since their trials were drawn from it. Only for an experiment without ratings."""
    connection.execute(listeners.delete().where(listeners.c.experiment_id == experiment_id))
    connection.execute(items.delete().where(items.c.experiment_id == experiment_id))


def item_of(row: sa.Row[Any]) -> Item:
    return Item(tuple(row.systems), row.utterance, row.control)


def load_pool(connection: sa.Connection, experiment_id: str) -> dict[int, Tally]:
    rows = connection.execute(
        sa.select(items).where(items.c.experiment_id == experiment_id).order_by(items.c.id)
    )
    return {row.id: Tally(item_of(row), row.load, row.lean) for row in rows}


def count_in(connection: sa.Connection, drawn: Iterable[Sequence[int]], *, sign: int = 1) -> None:
    """Adds (item id, side) pairs to the totals; a sign of -1 takes them out."""
    if changes := [{"item": item, "side": side * sign} for item, side in drawn]:
        update = items.update().where(items.c.id == sa.bindparam("item"))
        connection.execute(
            update.values(load=items.c.load + sign, lean=items.c.lean + sa.bindparam("side")), changes
        )


def unanswered(connection: sa.Connection, listener_ids: Sequence[int]) -> Sequence[Sequence[int]]:
    t = trials.c
    query = sa.select(t.item_id, t.side).where(
        t.listener_id.in_(listener_ids), t.kind == "scored", t.answered_at.is_(None)
    )
    return connection.execute(query).all()


def idle(experiment: Experiment) -> sa.ColumnElement[bool]:
    return listeners.c.seen_at < now() - timedelta(minutes=experiment.design.dropout_minutes)


def release_dropouts(connection: sa.Connection, experiment: Experiment) -> None:
    """Idle listeners' unanswered trials return to the pool. They can still come back and answer them."""
    gone = listeners.update().where(
        listeners.c.experiment_id == experiment.id, listeners.c.state == "active", idle(experiment)
    )
    if ids := connection.execute(gone.values(state="away").returning(listeners.c.id)).scalars().all():
        count_in(connection, unanswered(connection, ids), sign=-1)
