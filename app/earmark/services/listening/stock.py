"""This process's copy of an experiment's pool. It is read whole once, and from then on by its changes."""

import threading
from random import Random

import sqlalchemy as sa

from earmark.methods.running.pool import Pool, Tally
from earmark.methods.running.steps import Step
from earmark.methods.running.trials import Item
from earmark.services.listening import pool
from earmark.services.listening.live import ByRevision, live_test
from earmark.storage.schema import items

_CHANGED = sa.select(*items.c["id", "load", "lean", "change"]).where(
    items.c.experiment_id == sa.bindparam("experiment"), items.c.change > sa.bindparam("after")
)


class Stock:
    def __init__(self, connection: sa.Connection, experiment_id: str, revision: int) -> None:
        self.test, self.revision = live_test(connection, experiment_id, revision), revision
        self.in_use = threading.Lock()
        self._items: dict[int, Item] = {}
        self._change, tallies = 0, []
        own = sa.select(items).where(items.c.experiment_id == experiment_id).order_by(items.c.id)
        for row in connection.execute(own):
            item = self._items[row.id] = pool.item_of(row)
            tallies.append(Tally(item, row.load, row.lean))
            self._change = max(self._change, row.change)
        self._pool = Pool(tallies)
        self.item_ids = {item: item_id for item_id, item in self._items.items()}
        self._uncommitted: list[tuple[Item, int]] = []
        if tallies:
            self.test.plan(self._pool, Random(0))  # the first plan works out what all of them share

    def catch_up(self, connection: sa.Connection) -> None:
        """With drop-outs, other processes' listeners and a failed transaction. Lock the experiment first."""
        while self._uncommitted:
            self._pool.take_back(*self._uncommitted.pop())
        changed = connection.execute(_CHANGED, {"experiment": self.test.experiment.id, "after": self._change})
        for item_id, load, lean, change in changed.all():
            self._pool.set_totals(self._items[item_id], load, lean)
            self._change = max(self._change, change)

    def draw(self, rng: Random) -> list[Step]:
        plan = self.test.plan(self._pool, rng)
        for step in plan:
            if step.item and step.kind == "scored" and not step.part:
                self._pool.hand_out(step.item, step.side)
                self._uncommitted.append((step.item, step.side))
        return plan

    def committed(self, change: int) -> None:
        """What was drawn is stored, as this change of the totals."""
        self._uncommitted.clear()
        self._change = change


stock_of = ByRevision(Stock, most=64)
