"""Builds reports in a process of their own: in the web process they would hold up listeners' requests."""

import asyncio
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from typing import Concatenate, ParamSpec, TypeVar

from earmark.errors import TooLarge
from earmark.services.context import Context
from earmark.services.isolation import tie_to_parent, time_limit
from earmark.settings import Settings
from earmark.storage.audio_store import AudioStore
from earmark.storage.database import Database, database_url

MOST_SECONDS = 600

P = ParamSpec("P")
T = TypeVar("T")


async def apart(job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Jobs take turns, and wait without a thread, of which the listeners' requests have only so many."""
    pool = _pool()
    try:
        return await asyncio.wrap_future(pool.submit(_within_the_limit, partial(job, *args, **kwargs)))
    except BrokenProcessPool as error:
        if pool is _pool():
            _pool.cache_clear()
        raise TooLarge(f"the report ran out of memory, or took over {MOST_SECONDS // 60} minutes") from error


async def apart_in(
    context: Context, job: Callable[Concatenate[Context, P], T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """The job gets its own connection to the same installation."""
    return await apart(_in_context, context.settings, job, args, kwargs)


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), tie_to_parent)


def _within_the_limit(job: Callable[[], T]) -> T:
    with time_limit(MOST_SECONDS):
        return job()


def _in_context(
    settings: Settings, job: Callable[..., T], args: tuple[object, ...], kwargs: dict[str, object]
) -> T:
    # Not Context.open: its migration would take the lock that a listener's rating needs.
    context = Context(settings, Database(database_url(settings)), AudioStore(settings.data))
    try:
        return job(context, *args, **kwargs)
    finally:
        context.db.close()
