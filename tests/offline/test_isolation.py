import ctypes
import os
import signal

import pytest

from earmark.errors import BadInput
from earmark.offline.isolation import OneProcess, run_isolated, time_limit


def work(task):
    if task == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if task == "hang":
        with time_limit(0.05):
            ctypes.PyDLL(None).sleep(600)  # holds the GIL
    return os.getpid()


def test_a_batch_shares_a_process_and_goes_on_after_a_crash_or_a_hang():
    pids = dict(run_isolated(work, [["a", "b", "crash", "c", "hang"], ["d"]], processes=2))
    assert pids["a"] == pids["b"] != pids["c"] != os.getpid()
    assert [task for task in ("a", "b", "crash", "c", "hang", "d") if not pids[task]] == ["crash", "hang"]


def test_one_process_starts_again_after_a_crash():
    process = OneProcess(lambda: BadInput("crashed"))
    with pytest.raises(BadInput), process.pool() as pool:
        pool.submit(os._exit, 1).result()
    with process.pool() as pool:
        assert pool.submit(abs, -1).result() == 1
    process.close()
