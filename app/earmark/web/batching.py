"""Gathers the calls that arrive while one batch is at work into the next. A lone call waits for nothing."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Call = TypeVar("Call")
_LARGEST = 500


class Batcher(Generic[Call]):
    def __init__(self, work: Callable[[Sequence[Call]], Sequence[Exception | None]]) -> None:
        self._work = work
        self._waiting: list[tuple[Call, asyncio.Future[Exception | None]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def __call__(self, call: Call) -> None:
        """Returns once the work is done, or raises this call's error."""
        outcome: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((call, outcome))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        if error := await outcome:
            raise error

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_LARGEST], self._waiting[_LARGEST:]
            try:
                # Not FastAPI's threads, which slow requests can all hold.
                errors = await asyncio.to_thread(self._work, [call for call, _ in batch])
            except Exception as error:
                errors = [error] * len(batch)
            for (_, outcome), own in zip(batch, errors, strict=True):
                if not outcome.cancelled():
                    outcome.set_result(own)
