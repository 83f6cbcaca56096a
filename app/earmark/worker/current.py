"""The job that this process is running."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dbos import DBOS
from sqlalchemy import exc

QUEUE, MODEL_QUEUE = "scoring", "models"
_OUTAGES = (OSError, exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

log = logging.getLogger("earmark")
queue = QUEUE  # the one that this process takes its jobs from
job_id: str | None = None


@contextmanager
def running() -> Iterator[None]:
    global job_id
    job_id = DBOS.workflow_id
    try:
        yield
    finally:
        job_id = None
        threading.Thread(target=_ask_for_next, daemon=True).start()


def _ask_for_next() -> None:
    """Starts the next job without waiting for a poll. It retries: DBOS frees the worker a moment later."""
    for pause in (0.005, 0.01, 0.02, 0.04, 0.08, 0.16):
        time.sleep(pause)
        if job_id:
            return
        DBOS.wake_queue(queue)


def hand_back(job: str | None) -> None:
    """Puts the job back in the queue. This does not count as a crash."""
    if job:
        DBOS.resume_workflow(job, queue_name=queue)


@contextmanager
def attempt(on_failure: Callable[[], None]) -> Iterator[None]:
    """An outage of the database, disk or audio store is no failure: a later sweep finds the work again."""
    try:
        try:
            yield
        except _OUTAGES:
            raise
        except Exception:
            log.exception("A job failed")
            on_failure()
    except _OUTAGES as error:
        log.warning("Storage failed, and the job will be tried again: %s", error)
