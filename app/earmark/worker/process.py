"""One worker process."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from earmark.offline.isolation import tie_to_parent
from earmark.pretrained.devices import dedicate_process
from earmark.services.scoring import workers
from earmark.services.startup import open_context
from earmark.settings import Settings

_SWEEP_SECONDS = 1
_HEARTBEAT_SECONDS = 5
_RETRY_SECONDS = 3
LEAVING_SECONDS = 2

log = logging.getLogger("earmark")


def run(settings: Settings, worker_id: str, model_threads: int | None) -> None:
    """With `model_threads`, it takes the jobs that need earmark[models], and only those."""
    on_exit: list[Callable[[], None]] = []

    def leave(*_: object) -> None:
        """On SIGTERM, or when the supervisor has died. The timer ends it even if the database is down."""
        threading.Timer(LEAVING_SECONDS, os._exit, [1]).start()
        try:
            for action in reversed(on_exit):
                action()
        finally:
            os._exit(0)

    tie_to_parent(before_exit=leave)
    # In a thread, since the one that the signal interrupts may hold the connection for writing.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=leave).start())
    if hasattr(os, "nice"):
        os.nice(5)  # listeners come first
    # Imported here, so that the supervisor, which is the web process, does not load DBOS.
    from earmark.worker import current, jobs
    from earmark.worker.sweep import Sweeper

    if takes_models := model_threads is not None:
        dedicate_process(model_threads)
    context = open_context(settings)
    on_exit.append(lambda: workers.report_gone(context, worker_id))
    beat = partial(workers.report_alive, context, worker_id, takes_models=takes_models)
    beat()
    threading.Thread(target=_repeat, args=("The heartbeat", beat, _HEARTBEAT_SECONDS), daemon=True).start()
    jobs.launch(context, worker_id, takes_models=takes_models)
    on_exit.append(lambda: current.hand_back(current.job_id))
    _repeat("The search for jobs", Sweeper(context, worker_id).sweep, _SWEEP_SECONDS)


def _repeat(name: str, action: Callable[[], None], seconds: float) -> NoReturn:
    while True:
        try:
            action()
            time.sleep(seconds)
        except Exception:  # such as a database that is restarting
            log.exception("%s failed, and will be tried again", name)
            time.sleep(_RETRY_SECONDS)
