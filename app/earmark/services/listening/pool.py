"""The pool of items that listeners draw from, and its running totals."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from random import Random
from typing import Any

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.methods.running.attention import without_check_clips
from earmark.methods.running.trials import Grid, Item
from earmark.services.core.records import Experiment, Stimulus, grid_of, set_experiment
from earmark.services.listening import examples
from earmark.storage.copying import insert_undecoded
from earmark.storage.database import take_turn
from earmark.storage.schema import items, listeners, now, trials


def possible_items(experiment: Experiment, grid: Grid) -> list[Item]:
    """Raises with the reason if these stimuli make no test."""
    if not grid.systems:
        raise Conflict("the experiment has no audio yet; upload some first")
    if grid.reference is not None and grid.reference not in grid.systems:
        raise Conflict(
            f"the reference {grid.reference!r} is not among the systems: {', '.join(grid.systems)}"
        )
    method, design = experiment.method, experiment.design
    found = without_check_clips(method.items(grid, design), method, design, grid)
    if all(item.control for item in found):
        raise Conflict("there is nothing to rate: this test needs two systems with files of the same name")
    rated = {system for item in found if not item.control for system in item.systems}
    if rated.isdisjoint(grid.others) and _compares(experiment, grid, found[0]):
        raise Conflict(
            f"there is nothing to compare with the reference {grid.reference!r}: "
            "add another system, with files of the same names"
        )
    return found


def _compares(experiment: Experiment, grid: Grid, item: Item) -> bool:
    """Whether a trial sets clips against each other. Otherwise one system alone makes a test."""
    method = experiment.method
    return method.layout == "switched" or len(method.clips(item, 1, grid, experiment.design, Random(0))) > 1


def has_pool(connection: sa.Connection, experiment_id: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(items.c.experiment_id == experiment_id))))


class Filling:
    """The items and the examples: slow to work out, which needs no lock, and quick to store."""

    def __init__(self, experiment: Experiment, clips: Sequence[Stimulus]) -> None:
        self._id, as_json = experiment.id, cache(json.dumps)
        self._rows = [
            (experiment.id, as_json(item.systems), item.utterance, item.control, 0, 0)
            for item in possible_items(experiment, grid_of(clips, experiment.reference))
        ]
        self._examples = examples.choose_packed(experiment, clips)

    def store(self, connection: sa.Connection) -> None:
        """For an experiment that has neither."""
        columns = ["experiment_id", "systems", "utterance", "control", "load", "lean"]
        insert_undecoded(connection, items, columns, self._rows)
        set_experiment(connection, self._id, examples=self._examples)


def empty_pool(connection: sa.Connection, experiment_id: str) -> None:
    """Listeners go too, since their trials were drawn from it. Only for an experiment without ratings."""
    connection.execute(listeners.delete().where(listeners.c.experiment_id == experiment_id))
    connection.execute(items.delete().where(items.c.experiment_id == experiment_id))
    set_experiment(connection, experiment_id, examples=None)


def item_of(row: sa.Row[Any]) -> Item:
    return Item(tuple(row.systems), row.utterance, row.control)


def load_items(connection: sa.Connection, experiment_id: str) -> dict[int, Item]:
    query = sa.select(items).where(items.c.experiment_id == experiment_id).order_by(items.c.id)
    return {row.id: item_of(row) for row in connection.execute(query)}


def _counting(which: sa.ColumnElement[bool]) -> sa.Update:
    t, sign = trials.c, sa.bindparam("sign", type_=sa.Integer)
    drawn = (
        sa.select(t.item_id, sa.func.count().label("load"), sa.func.sum(t.side).label("lean"))
        .where(t.listener_id.in_(sa.bindparam("ids", expanding=True)), t.kind == "scored", t.part == 0, which)
        .group_by(t.item_id)
        .subquery()
    )
    totals = {name: items.c[name] + sign * drawn.c[name] for name in ("load", "lean")}
    return items.update().where(items.c.id == drawn.c.item_id).values(**totals, change=sa.bindparam("number"))


# Built once: making a statement costs more than running it.
ALL, _ANSWERED, _UNANSWERED = map(
    _counting, (sa.true(), trials.c.answered_at.is_not(None), trials.c.answered_at.is_(None))
)
# Which of their trials a listener holds in the totals. In any other state, none.
_HELD = {"active": ALL, "finished": ALL, "away": _ANSWERED}
_LAST_CHANGE = sa.select(sa.func.max(items.c.change)).where(items.c.experiment_id == sa.bindparam("id"))
_GO_AWAY = (
    listeners.update()
    .where(listeners.c.experiment_id == sa.bindparam("experiment"), listeners.c.state == "active")
    .where(listeners.c.seen_at < sa.bindparam("since"))
    .values(state="away")
    .returning(listeners.c.id)
)


def count_in(
    connection: sa.Connection, experiment_id: str, ids: Sequence[int], which: sa.Update, *, sign: int = 1
) -> int:
    """Adds `which` of these listeners' trials to the totals; a sign of -1 takes them out.

    Returns the number of this change. Those must be committed in their order, so the caller has locked the
    experiment, or else shares that lock and has taken the pool's turn.
    """
    number = (connection.scalar(_LAST_CHANGE, {"id": experiment_id}) or 0) + 1
    connection.execute(which, {"ids": ids, "sign": sign, "number": number})
    return number


def move(connection: sa.Connection, listener_id: int, state: str, to_state: str) -> None:
    """Gives a listener another state, and keeps the totals true to it."""
    if state == to_state:
        return
    moved = listeners.update().where(listeners.c.id == listener_id).values(state=to_state)
    experiment_id = connection.execute(moved.returning(listeners.c.experiment_id)).scalar_one()
    if _HELD.get(state) is not _HELD.get(to_state):
        take_turn(connection, "pool")  # two at once would lock the same items in different orders
        for own, sign in ((state, -1), (to_state, 1)):
            if own in _HELD:
                count_in(connection, experiment_id, [listener_id], _HELD[own], sign=sign)


def idle(experiment: Experiment) -> sa.ColumnElement[bool]:
    return listeners.c.seen_at < _idle_since(experiment)


def release_dropouts(connection: sa.Connection, experiment: Experiment) -> None:
    """Idle listeners' unanswered trials return to the pool. They can still come back and answer them."""
    if ids := connection.scalars(
        _GO_AWAY, {"experiment": experiment.id, "since": _idle_since(experiment)}
    ).all():
        count_in(connection, experiment.id, ids, _UNANSWERED, sign=-1)


def _idle_since(experiment: Experiment) -> datetime:
    return now() - timedelta(minutes=experiment.design.dropout_minutes)
