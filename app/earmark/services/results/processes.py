"""Reports, tables and archives get processes of their own, or they would hold up listeners."""

import asyncio
import gzip
from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from earmark.errors import TooLarge
from earmark.offline.isolation import OneProcess, time_limit
from earmark.services.core.context import Context
from earmark.settings import Settings

MOST_SECONDS = 600

P = ParamSpec("P")
T = TypeVar("T")


class Lane:
    """One process. Jobs take turns. They wait without holding a thread, since listeners' calls need those."""

    def __init__(self, work: str, most_seconds: int) -> None:
        cause = f"{work} ran out of memory, or took over {most_seconds // 60} minutes"
        self._process, self._most_seconds = OneProcess(partial(TooLarge, cause)), most_seconds

    async def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self._process.pool() as pool:
            future = pool.submit(_within, self._most_seconds, partial(job, *args, **kwargs))
            return await asyncio.wrap_future(future)

    async def run_in(
        self, context: Context, job: Callable[Concatenate[Context, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """The job gets its own connection to the same installation."""
        return await self.run(_in_context, context.settings, job, *args, **kwargs)

    def wait_for(self, context: Context, job: Callable[[Context, str], T], experiment_id: str) -> T:
        """As `run_in`, for a thread."""
        return asyncio.run(self.run_in(context, job, experiment_id))

    def close(self) -> None:
        """Ends its process. The next job starts another."""
        self._process.close()


_reports = Lane("the report", MOST_SECONDS)
apart, apart_in = _reports.run, _reports.run_in
archives = Lane("the archive", 3600)  # gigabytes of audio should not keep a report waiting
tables = Lane("the table", MOST_SECONDS)


def packed_table(context: Context, make: Callable[[Context, str], str], experiment_id: str) -> bytes:
    """In memory, not in a file, so that ratings can be fetched when the disk is full."""
    return gzip.compress(make(context, experiment_id).encode(), compresslevel=1)


def _within(seconds: int, job: Callable[[], T]) -> T:
    with time_limit(seconds):
        return job()


def _in_context(settings: Settings, job: Callable[..., T], /, *args: object, **kwargs: object) -> T:
    context = Context.connect(settings)
    try:
        return job(context, *args, **kwargs)
    finally:
        context.db.close()
