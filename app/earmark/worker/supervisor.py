"""Starts one worker process per core, and replaces any that dies."""

import logging
import multiprocessing
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import SQLAlchemyError

from earmark.services.core.background import in_background
from earmark.services.core.context import Context
from earmark.services.scoring import workers
from earmark.worker import process

log = logging.getLogger("earmark")


@contextmanager
def running_workers(context: Context, count: int) -> Iterator[None]:
    with in_background(partial(_supervise, context, count)):
        yield


def _supervise(context: Context, count: int, stop: threading.Event) -> None:
    children: dict[str, BaseProcess] = {}
    while not stop.is_set():
        for worker_id, child in list(children.items()):
            if not child.is_alive():
                log.warning("A worker ended with code %s; starting another.", child.exitcode)
                _retire(context, worker_id, children.pop(worker_id))
        try:
            while len(children) < count:
                worker_id = uuid.uuid4().hex
                children[worker_id] = _start(context, worker_id)
        except OSError as error:
            log.warning("Cannot start a worker, and will try again: %s", error)
        stop.wait(0.5)
    for child in children.values():
        child.terminate()
    for worker_id, child in children.items():
        child.join(process.LEAVING_SECONDS)
        _retire(context, worker_id, child)


def _start(context: Context, worker_id: str) -> BaseProcess:
    spawn = multiprocessing.get_context("spawn")
    child = spawn.Process(target=process.run, args=(context.settings, worker_id), daemon=True)
    child.start()
    return child


def _retire(context: Context, worker_id: str, child: BaseProcess) -> None:
    """Jobs are safe to cut short. Once the worker is off the list, another takes its job over."""
    child.kill()
    child.join()
    try:
        workers.report_gone(context, worker_id)
    except (SQLAlchemyError, OSError):
        log.warning("The database is down: the worker's job will be taken over when its heartbeat runs out.")
