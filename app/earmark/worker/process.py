"""One worker process."""

import logging
import os
import time

from earmark.services import workers
from earmark.services.context import Context
from earmark.services.isolation import tie_to_parent
from earmark.settings import Settings

_SWEEP_SECONDS = 0.5
_HEARTBEAT_SECONDS = 5

log = logging.getLogger("earmark")


def run(settings: Settings, worker_id: str) -> None:
    tie_to_parent(before_exit=lambda: workers.report_gone(Context.open(settings), worker_id))
    if hasattr(os, "nice"):
        os.nice(5)  # listeners come first
    # Imported here, so that the supervisor, which is the web process, does not load DBOS.
    from earmark.worker import jobs
    from earmark.worker.sweep import Sweeper

    context = Context.open(settings)
    workers.report_alive(context, worker_id)
    jobs.launch(context, worker_id)
    sweeper, last_beat = Sweeper(context), time.monotonic()
    while True:
        try:
            if time.monotonic() - last_beat > _HEARTBEAT_SECONDS:
                workers.report_alive(context, worker_id)
                last_beat = time.monotonic()
            sweeper.sweep()
        except Exception:  # such as a database that is restarting
            log.exception("The search for jobs failed, and will be tried again")
            time.sleep(_HEARTBEAT_SECONDS)
        time.sleep(_SWEEP_SECONDS)
