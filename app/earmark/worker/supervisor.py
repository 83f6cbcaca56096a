"""Starts one worker process per core, and as many for models as fit. It replaces any that dies."""

import logging
import multiprocessing
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import SQLAlchemyError

from earmark.errors import BadInput
from earmark.metrics import all_metrics
from earmark.offline.isolation import OneProcess
from earmark.pretrained import missing_packages
from earmark.pretrained.devices import choose_device, copies_that_fit
from earmark.services.core.background import in_background
from earmark.services.core.context import Context
from earmark.services.core.score_settings import allowed_models
from earmark.services.scoring import workers
from earmark.worker import process

_LOOK_SECONDS = 3

log = logging.getLogger("earmark")


@contextmanager
def running_workers(context: Context, count: int) -> Iterator[None]:
    plain = partial(_supervise, context, count, None)
    with in_background(plain), in_background(partial(_supervise_models, context, count)):
        yield


def _supervise_models(context: Context, cores: int, stop: threading.Event) -> None:
    """Starts when an experiment first asks for such a metric, if the extra is installed."""
    if not cores or missing_packages(
        package for metric in all_metrics().values() for package in metric.packages
    ):
        return
    while not _models_are_wanted(context):
        if stop.wait(_LOOK_SECONDS):
            return
    probe = OneProcess(partial(BadInput, "torch crashed"))  # this process must not import torch
    try:
        with closing(probe), probe.pool() as pool:
            device = pool.submit(choose_device, context.settings.device).result()
    except (BadInput, ImportError, OSError) as error:
        log.error("No worker can run models: %s", error)
        return
    copies = copies_that_fit(allowed_models(context.settings), device, at_most=cores)
    settings = context.settings.model_copy(update={"device": device})
    _supervise(replace(context, settings=settings), copies, cores // copies, stop)


def _models_are_wanted(context: Context) -> bool:
    try:
        return workers.models_are_wanted(context)
    except (SQLAlchemyError, OSError):  # the database is down
        return False


def _supervise(context: Context, count: int, model_threads: int | None, stop: threading.Event) -> None:
    children: dict[str, BaseProcess] = {}
    while not stop.is_set():
        for worker_id, child in list(children.items()):
            if not child.is_alive():
                log.warning("A worker ended with code %s; starting another.", child.exitcode)
                _retire(context, worker_id, children.pop(worker_id))
        try:
            while len(children) < count:
                worker_id = uuid.uuid4().hex
                children[worker_id] = _start(context, worker_id, model_threads)
        except OSError as error:
            log.warning("Cannot start a worker, and will try again: %s", error)
        stop.wait(0.5)
    for child in children.values():
        child.terminate()
    for worker_id, child in children.items():
        child.join(process.LEAVING_SECONDS)
        _retire(context, worker_id, child)


def _start(context: Context, worker_id: str, model_threads: int | None) -> BaseProcess:
    spawn = multiprocessing.get_context("spawn")
    child = spawn.Process(target=process.run, args=(context.settings, worker_id, model_threads), daemon=True)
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
