"""Gathers the calls that arrive while one batch is at work into the next. A lone call waits for nothing.

A thread for each call would be simpler, but the database drivers let go of the GIL so often that such
threads spend more time taking turns than working.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Call = TypeVar("Call")
Result = TypeVar("Result")


class Batcher(Generic[Call, Result]):
    def __init__(
        self, work: Callable[[Sequence[Call]], Sequence[Result | Exception]], *, largest: int
    ) -> None:
        self._work, self._largest = work, largest
        self._waiting: list[tuple[Call, asyncio.Future[Result | Exception]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def __call__(self, call: Call) -> Result:
        outcome: asyncio.Future[Result | Exception] = asyncio.get_running_loop().create_future()
        self._waiting.append((call, outcome))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        if isinstance(result := await outcome, Exception):
            raise result
        return result

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[: self._largest], self._waiting[self._largest :]
            try:
                # Not FastAPI's threads, which slow requests can all hold.
                results = await asyncio.to_thread(self._work, [call for call, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, outcome), result in zip(batch, results, strict=True):
                if not outcome.cancelled():
                    outcome.set_result(result)
