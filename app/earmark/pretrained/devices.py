"""Where models run, with how many threads, and how many copies of them fit."""

import ctypes
import os
import platform
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from earmark.errors import BadInput
from earmark.pretrained import IN_PACKAGES

CPU = "cpu"
# A process with torch and the packaged models takes under 2 GB, and so does whisper-large-v3 in int8.
_BYTES_A_PROCESS = _BYTES_A_MODEL = 2 * 2**30
_SHARE_OF_MEMORY = 0.75
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_KEEP_FREED_MEMORY = {-1: 2**30, -4: 0, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX


@cache
def choose_device(asked: str | None) -> str:
    """By default a GPU, if there is one."""
    if asked == CPU:
        return CPU
    if asked and not re.fullmatch(r"cuda(:\d+)?|mps", asked):
        raise BadInput(f"the device is cpu, cuda, cuda:N or mps, not {asked!r}")
    import torch

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        gpus.append("mps")
    if not asked:
        return next(iter(gpus), CPU)
    if (device := "cuda:0" if asked == "cuda" else asked) not in gpus:
        raise BadInput(f"torch {torch.__version__} finds no {asked} here; it has {', '.join([CPU, *gpus])}")
    return device


def copies_that_fit(models: Collection[str], device: str, *, at_most: int) -> int:
    """How many processes should each load these models. One keeps a GPU busy."""
    if device != CPU or not hasattr(os, "sysconf"):
        return 1
    memory = _SHARE_OF_MEMORY * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    each = _BYTES_A_PROCESS + _BYTES_A_MODEL * len({*models} - {*IN_PACKAGES})
    return max(1, min(at_most, int(memory // each)))


def dedicate_process(threads: int) -> None:
    """For a process of Earmark's own that runs models. Call it before torch is imported.

    By default glibc returns each large block to the system, and page faults take a fifth of Whisper's time.
    """
    os.environ["OMP_NUM_THREADS"] = str(threads)
    if platform.libc_ver()[0] == "glibc":
        for option, value in _KEEP_FREED_MEMORY.items():
            ctypes.CDLL(None).mallopt(option, value)


def thread_count() -> int:
    """0 leaves the choice to the library."""
    return int(count) if (count := os.environ.get("OMP_NUM_THREADS", "")).isdigit() else 0
