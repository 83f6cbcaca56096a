"""Processes for the native speech libraries, which can crash on odd input."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import wait

CRASHED = "the analysis crashed on this pair"


def tie_to_parent(before_exit: Callable[[], None] = lambda: None) -> None:
    """In a child process: leave Ctrl-C to the parent, and end when it does, even by kill -9."""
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


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
