"""Limits on how often something may be tried. None is by IP address: a classroom shares one."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from earmark.errors import TooOften
from earmark.services.accounts import queries
from earmark.services.core.context import Context
from earmark.storage.database import take_turn
from earmark.storage.schema import now

_GUESSING_WINDOW = timedelta(minutes=5)


class LimitReached(TooOften):
    def __init__(self, what: str, seconds: float) -> None:
        self.seconds = max(1, math.ceil(seconds))
        super().__init__(f"too many {what}; try again in {self.seconds} s")


class PerMinute:
    """Counts in this process's memory, so that it costs a request next to nothing."""

    def __init__(self, most: int, what: str, *, most_keys: float = math.inf) -> None:
        self._most, self._what, self._most_keys = most, what, most_keys
        self._counts: Counter[int] = Counter()
        self._ends = -math.inf

    def count(self, key: str = "") -> None:
        if (moment := monotonic()) >= self._ends:
            self._counts, self._ends = Counter(), moment + 60
        slot = hash(key)  # a caller's long keys must not fill the memory
        one_key_too_many = slot not in self._counts and len(self._counts) >= self._most_keys
        if one_key_too_many or self._counts[slot] >= self._most:
            raise LimitReached(self._what, self._ends - moment)
        self._counts[slot] += 1


class Pace:
    """Spreads attempts out in time, however many come at once. For one thread."""

    def __init__(self, what: str, *, per_second: float, at_once: int, longest_wait: float) -> None:
        self._what, self._longest_wait = what, longest_wait
        self._gap, self._head_start = 1 / per_second, at_once / per_second
        self._booked_until = -math.inf

    def book(self) -> float:
        """The seconds to wait before the attempt."""
        moment = monotonic()
        booked_until = max(moment, self._booked_until) + self._gap
        wait = booked_until - moment - self._head_start
        if wait > self._longest_wait:
            raise LimitReached(self._what, wait)
        self._booked_until = booked_until
        return max(0, wait)

    def refund(self) -> None:
        """Gives back the time of an attempt that was right."""
        self._booked_until -= self._gap


@contextmanager
def one_guess(context: Context, target: str) -> Iterator[None]:
    """Counts in the database, for every machine. A block that ends without an error was a right guess."""
    key = queries.digest(target)  # hashed, because people type their password into the name field
    # Count the attempt before checking it, or many parallel attempts would all pass.
    with context.db.write() as connection:
        take_turn(connection, "attempts")
        count, ends = queries.attempts_so_far(connection, key) or (0, now() + _GUESSING_WINDOW)
        if count >= context.settings.max_sign_in_attempts:
            raise LimitReached("wrong attempts", (ends - now()).total_seconds())
        queries.set_attempts(connection, key, count + 1, ends)
    yield
    with context.db.write() as connection:
        queries.clear_attempts(connection, key)
