"""This process's copy of an experiment's pool. It is read whole once, and from then on by its changes."""

import threading
from random import Random

import sqlalchemy as sa

from earmark.methods.running.pool import Pool, Tally
from earmark.methods.running.trials import Item, Kind, Step
from earmark.services.listening.live import ByRevision, live_test
from earmark.services.listening.queries import pool as queries
from earmark.services.listening.queries.steering import load_course
from earmark.services.listening.standing import goal_of


class Stock:
    def __init__(self, connection: sa.Connection, experiment_id: str, revision: int) -> None:
        self.test = live_test(connection, experiment_id, revision)
        self.in_use = threading.Lock()
        self._items: dict[int, Item] = {}
        self._change, tallies = 0, []
        for row in queries.pool_rows(connection, self.test.experiment):
            item = self._items[row.id] = queries.item_of(row)
            tallies.append(Tally(item, row.load, row.lean, row.round))
            self._change = max(self._change, row.change)
        self._pool = Pool(tallies)
        self.item_ids = {item: item_id for item_id, item in self._items.items()}
        self._uncommitted: list[tuple[Item, int]] = []
        if tallies:
            self.test.plan(self._pool, Random(0))  # the first plan works out what all of them share

    def catch_up(self, connection: sa.Connection) -> None:
        """Undoes the draws of a failed transaction, and reads others' changes. Take the pool's turn first."""
        while self._uncommitted:
            self._pool.take_back(*self._uncommitted.pop())
        for item_id, load, lean, change in queries.changed_items(
            connection, self.test.experiment.id, self._change
        ):
            if item := self._items.get(item_id):  # else a listener of an earlier round has changed its totals
                self._pool.set_totals(item, load, lean)
            self._change = max(self._change, change)
        if goal_of(self.test.experiment):
            self._pool.steer(load_course(connection, self.test.experiment).shares)

    def draw(self, rng: Random) -> list[Step]:
        plan = self.test.plan(self._pool, rng)
        for step in plan:
            if step.item and step.kind == Kind.SCORED and not step.part:
                self._pool.hand_out(step.item, step.side)
                self._uncommitted.append((step.item, step.side))
        return plan

    def committed(self, change: int) -> None:
        """Call it once the draws are stored, with the number of that change of the totals."""
        self._uncommitted.clear()
        self._change = change


stock_of = ByRevision(Stock, most=64)
