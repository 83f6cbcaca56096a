"""The SQL of the pool: its items, their running totals, and the examples that come with it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from earmark.methods.running.trials import Item, Kind
from earmark.services.core.records import Experiment
from earmark.storage.database import AnyRow, take_turn
from earmark.storage.schema import items, listeners, trials


def has_pool(connection: sa.Connection, experiment_id: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(items.c.experiment_id == experiment_id))))


def item_of(row: AnyRow) -> Item:
    return Item(tuple(row.systems), row.utterance, row.control)


def item_rows(connection: sa.Connection, experiment_id: str) -> Iterable[AnyRow]:
    return connection.execute(
        sa.select(items).where(items.c.experiment_id == experiment_id).order_by(items.c.id)
    )


def pool_rows(connection: sa.Connection, test: Experiment) -> Iterable[AnyRow]:
    """The items that new listeners draw from. Pairs stay in a later round; ratings on a scale start anew."""
    rows = item_rows(connection, test.id)
    return (row for row in rows if row.round == test.round or not test.method.compares_means)


def load_items(connection: sa.Connection, experiment_id: str) -> dict[int, Item]:
    return {row.id: item_of(row) for row in item_rows(connection, experiment_id)}


def _counting(which: sa.ColumnElement[bool]) -> sa.Update:
    t, sign = trials.c, sa.bindparam("sign", type_=sa.Integer)
    drawn = (
        sa.select(t.item_id, sa.func.count().label("load"), sa.func.sum(t.side).label("lean"))
        .where(
            t.listener_id.in_(sa.bindparam("ids", expanding=True)), t.kind == Kind.SCORED, t.part == 0, which
        )
        .group_by(t.item_id)
        .subquery()
    )
    totals = {name: items.c[name] + sign * drawn.c[name] for name in ("load", "lean")}
    return items.update().where(items.c.id == drawn.c.item_id).values(**totals, change=sa.bindparam("number"))


# Built once: making a statement costs more than running it.
ALL, ANSWERED, UNANSWERED = map(
    _counting, (sa.true(), trials.c.answered_at.is_not(None), trials.c.answered_at.is_(None))
)
_LAST_CHANGE = sa.select(sa.func.max(items.c.change)).where(items.c.experiment_id == sa.bindparam("id"))
_CHANGED = sa.select(*items.c["id", "load", "lean", "change"]).where(
    items.c.experiment_id == sa.bindparam("experiment"), items.c.change > sa.bindparam("after")
)
_IDLE = (
    sa.select(listeners.c.id)
    .where(listeners.c.experiment_id == sa.bindparam("experiment"), listeners.c.state == "active")
    .where(listeners.c.seen_at < sa.bindparam("since"))
    .with_for_update(skip_locked=True)  # a locked listener is saving an answer, and so has not dropped out
)


def take_pool_turn(connection: sa.Connection, experiment_id: str) -> None:
    """Waits for every other transaction that changes this experiment's totals."""
    take_turn(connection, f"pool {experiment_id}")


def changed_items(connection: sa.Connection, experiment_id: str, after: int) -> Sequence[AnyRow]:
    return connection.execute(_CHANGED, {"experiment": experiment_id, "after": after}).all()


def count_in(
    connection: sa.Connection, experiment_id: str, ids: Sequence[int], which: sa.Update, *, sign: int = 1
) -> int:
    """Adds `which` of these listeners' trials to the totals; a sign of -1 takes them out.

    Returns the number of this change. Changes must be committed in the order of their numbers. So the caller
    must have taken the pool's turn.
    """
    number = (connection.scalar(_LAST_CHANGE, {"id": experiment_id}) or 0) + 1
    connection.execute(which, {"ids": ids, "sign": sign, "number": number})
    return number


def set_state(connection: sa.Connection, listener_id: int, state: str) -> str:
    """Returns the id of the listener's experiment."""
    update = listeners.update().where(listeners.c.id == listener_id).values(state=state)
    return str(connection.execute(update.returning(listeners.c.experiment_id)).scalar_one())


def mark_away(connection: sa.Connection, experiment_id: str, since: datetime) -> Sequence[int]:
    """Returns the ids of the active listeners who were last seen before `since`."""
    if ids := connection.scalars(_IDLE, {"experiment": experiment_id, "since": since}).all():
        connection.execute(listeners.update().where(listeners.c.id.in_(ids)).values(state="away"))
    return ids


def trials_to_answer(connection: sa.Connection, experiment_id: str, token_hash: str) -> Sequence[AnyRow]:
    """All that were drawn for one person in this test, without those that are only played."""
    number = sa.select(listeners.c.number).where(listeners.c.token_hash == token_hash).correlate(None)
    whose = (listeners.c.experiment_id == experiment_id, listeners.c.number == number.scalar_subquery())
    query = sa.select(trials).join(listeners).where(*whose)
    return connection.execute(query.where(trials.c.page.is_not(None)).order_by(trials.c.id)).all()


def heard_examples(connection: sa.Connection, experiment_id: str) -> Sequence[AnyRow]:
    """Of the listeners who have begun, the latest first."""
    return connection.execute(
        sa.select(*trials.c["listener_id", "utterance", "clips", "rating"])
        .join(listeners)
        .where(listeners.c.experiment_id == experiment_id, listeners.c.reached > 0)
        .where(trials.c.kind == Kind.EXAMPLE)
        .order_by(listeners.c.number.desc(), trials.c.position)
    ).all()


def replace_unheard_examples(
    connection: sa.Connection, experiment_id: str, examples: Sequence[Mapping[str, Any]]
) -> None:
    """For the listeners who have not begun."""
    waiting = sa.select(listeners.c.id).where(
        listeners.c.experiment_id == experiment_id, listeners.c.reached == 0
    )
    update = trials.update().where(trials.c.listener_id.in_(waiting), trials.c.kind == Kind.EXAMPLE)
    for position, example in enumerate(examples, 1):
        connection.execute(update.where(trials.c.position == position).values(dict(example)))
