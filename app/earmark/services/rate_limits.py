"""Limits on how often something may be tried. None goes by address, so a classroom is not one caller."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

import sqlalchemy as sa

from earmark.errors import TooOften
from earmark.services.context import Context
from earmark.services.credentials import digest
from earmark.storage.database import take_turn, upsert
from earmark.storage.schema import attempts, now

_GUESSING_WINDOW = timedelta(minutes=5)


class LimitReached(TooOften):
    def __init__(self, what: str, seconds: float) -> None:
        self.seconds = max(1, math.ceil(seconds))
        super().__init__(f"too many {what}; try again in {self.seconds} s")


class PerMinute:
    """Counts in this process's memory, so that it costs a request next to nothing."""

    def __init__(self, most: int, what: str) -> None:
        self._most, self._what = most, what
        self._counts: Counter[int] = Counter()
        self._ends = -math.inf

    def count(self, key: str = "") -> None:
        if (moment := monotonic()) >= self._ends:
            self._counts, self._ends = Counter(), moment + 60
        slot = hash(key)  # a caller's long keys must not fill the memory
        self._counts[slot] += 1
        if self._counts[slot] > self._most:
            raise LimitReached(self._what, self._ends - moment)


@contextmanager
def one_guess(context: Context, at: str) -> Iterator[None]:
    """Counts in the database, for every machine. A block that ends without an error was a right guess."""
    key = digest(at)  # people type their password where the name belongs
    own = attempts.c.key == key
    # Counted before it is judged, or many at once would all pass.
    with context.db.write() as connection:
        take_turn(connection, "attempts")
        connection.execute(attempts.delete().where(attempts.c.expires_at <= now()))
        so_far = connection.execute(sa.select(attempts.c["count"], attempts.c.expires_at).where(own)).first()
        count, ends = so_far or (0, now() + _GUESSING_WINDOW)
        if count >= context.settings.max_sign_in_attempts:
            raise LimitReached("wrong attempts", (ends - now()).total_seconds())
        upsert(connection, attempts, [{"key": key, "count": count + 1, "expires_at": ends}])
    yield
    with context.db.write() as connection:
        connection.execute(attempts.delete().where(own))
