"""Child processes with time limits, for native code that can crash, hang or hold the GIL.

pebble's pool does not serve: it adds 0.1 s to each run, and needs a time limit before the audio is read.
"""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.errors import BadInput, EarmarkError

CRASHED = "the analysis crashed, or ran out of time, on this pair"

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # how many are done, and of how many

_disposable = False  # True in a child process, which may be ended when it overruns


def run_isolated(
    work: Callable[[Task], Result], batches: Sequence[Sequence[Task]], *, processes: int
) -> Iterator[tuple[Task, Result | None]]:
    """Each task with its result, or None if it crashed, as they finish. A batch stays in one process.

    With no `processes`, the work is done in this one.
    """
    if not processes or multiprocessing.current_process().daemon:  # a daemon may not start children
        yield from ((task, work(task)) for batch in batches for task in batch)
        return
    waiting = deque(deque(batch) for batch in batches)
    children: dict[Connection, BaseProcess] = {}
    running: dict[Connection, deque[Task]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < processes:
                pipe = next(iter(children.keys() - running.keys()), None) or _start(work, children)
                running[pipe] = waiting.popleft()
                with suppress(OSError):  # a child that was killed while idle shows as a crash below
                    pipe.send(list(running[pipe]))
            ready = wait(list(running))
            for pipe in [pipe for pipe in running if pipe in ready]:
                task = running[pipe].popleft()
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    _stop(pipe, children.pop(pipe))
                    if rest := running.pop(pipe):
                        waiting.appendleft(rest)
                    result = None
                if isinstance(result, Exception):
                    raise result
                if pipe in running and not running[pipe]:
                    del running[pipe]
                yield task, result
    finally:
        for pipe, child in children.items():
            _stop(pipe, child)


def _start(work: Callable[[Any], Any], children: dict[Connection, BaseProcess]) -> Connection:
    # A forked process imports nothing again, and needs no `if __name__` guard. Forking is safe on Linux only.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pipe, child_end = multiprocessing.Pipe()
    children[pipe] = context.Process(target=_serve, args=(work, child_end))
    children[pipe].start()
    child_end.close()
    return pipe


def _stop(pipe: Connection, child: BaseProcess) -> None:
    if child.pid:
        child.kill()
        child.join()
    pipe.close()


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    tie_to_parent()
    while True:
        for task in pipe.recv():
            try:
                pipe.send(work(task))
            except Exception as error:
                pipe.send(error)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Ends a child process that overruns, even while native code holds the GIL."""
    if not _disposable:
        yield
        return
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def allowance(audio_seconds: float) -> float:
    """The time limit for analysing this much audio: many times what the slowest method takes."""
    return 60 + 3 * audio_seconds


def analysis_limit(audio_seconds: float, clips: int = 1) -> AbstractContextManager[None]:
    return time_limit(clips * allowance(audio_seconds / clips))


def tie_to_parent(before_exit: Callable[[], None] = lambda: None) -> None:
    """In a child process: use one core, leave Ctrl-C to the parent, and end when it does, even by kill -9."""
    global _disposable
    _disposable = True
    threadpool_limits(1)  # on small arrays, more BLAS threads only add CPU time
    # After freeing a block this large, glibc keeps freed memory, which saves page faults on every file.
    np.empty(31 * 2**20, np.uint8)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch(sentinel: int) -> None:
        wait([sentinel])
        try:
            before_exit()
        finally:
            os._exit(1)

    if parent is not None:
        threading.Thread(target=watch, args=(parent.sentinel,), daemon=True).start()


def no_progress(done: int, total: int) -> None:
    pass


def process_count(jobs: int | None) -> int:
    """None takes every core."""
    if jobs is not None and jobs < 1:
        raise BadInput("jobs must be 1 or more")
    return jobs or usable_cores()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
