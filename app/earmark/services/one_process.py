"""A process for work that must not run in the web process."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from earmark.errors import EarmarkError
from earmark.services.isolation import tie_to_parent


class OneProcess:
    """It starts with the first job, and again after a crash, which the caller gets as `crashed()`."""

    def __init__(self, crashed: Callable[[], EarmarkError]) -> None:
        self._crashed, self._starting = crashed, threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    @contextmanager
    def pool(self) -> Iterator[ProcessPoolExecutor]:
        with self._starting:
            spawn = multiprocessing.get_context("spawn")
            pool = self._pool = self._pool or ProcessPoolExecutor(1, spawn, tie_to_parent)
        try:
            yield pool
        except BrokenProcessPool as error:
            if pool is self._pool:
                self._pool = None
            raise self._crashed() from error

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None
