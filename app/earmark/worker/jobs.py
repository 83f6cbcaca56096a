"""The jobs, as DBOS workflows: scoring, and the training of an inversion model."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from dbos import DBOS, SetWorkflowID

from earmark.errors import NotFound
from earmark.metrics.engine import requests_at_once
from earmark.offline.isolation import CRASHED
from earmark.services.core.context import Context
from earmark.services.scoring import inversion_models
from earmark.services.scoring.jobs import compute, save, save_failure
from earmark.services.scoring.tasks import Task
from earmark.storage.job_queue import queue_database
from earmark.worker import current

RECOVERIES = 2
TRAINING = "train_model"
TRAINING_CRASHED = "training crashed, or ran out of memory or time"

context: Context  # of this process, once launched


def launch(installation: Context, worker_id: str, *, takes_models: bool) -> None:
    global context
    context = installation
    current.queue = current.MODEL_QUEUE if takes_models else current.QUEUE
    url, engine_options = queue_database(context.db)
    DBOS(
        config={
            "name": "earmark",
            "system_database_url": url,
            "db_engine_kwargs": engine_options,
            "sys_db_pool_size": 5,
            "executor_id": worker_id,  # the default is the same in every process, and re-runs live jobs
            "application_version": "1",  # pinned, or an upgrade would strand the queued jobs
            "log_level": "ERROR",
        }
    )
    DBOS.listen_queues([current.queue])
    DBOS.launch()
    # One at a time: the work is CPU-bound, and a crash then has one suspect.
    for queue in (current.QUEUE, current.MODEL_QUEUE):
        DBOS.register_queue(queue, worker_concurrency=1, polling_interval_sec=1)


def enqueue(tasks: Sequence[Task]) -> None:
    """Does nothing if the same job is there, so every worker may call it."""
    queue = current.MODEL_QUEUE if tasks[0].needs_models else current.QUEUE
    with SetWorkflowID(id_of(tasks)):
        DBOS.enqueue_workflow(queue, score_utterance, [asdict(task) for task in tasks])


def id_of(tasks: Sequence[Task]) -> str:
    return hashlib.sha256("".join(task.id for task in tasks).encode()).hexdigest()


def tasks_of(workflow: Any) -> list[Task]:
    return [Task.from_plain(plain) for plain in workflow.input["args"][0]]


@DBOS.workflow(name="score_utterance", max_recovery_attempts=RECOVERIES)
def score_utterance(tasks: list[dict[str, Any]]) -> None:
    """It has no steps: the stored scores are its checkpoints."""
    with current.running():
        score(context, [Task.from_plain(plain) for plain in tasks])


def score(context: Context, tasks: Sequence[Task]) -> None:
    at_once = requests_at_once(
        [metric for task in tasks for metric in task.chosen_metrics()], context.settings.device
    )
    for start in range(0, len(tasks), at_once):
        batch = tasks[start : start + at_once]
        # NotFound: an input has been removed, so the experiment has changed and is searched again.
        with current.attempt(on_failure=partial(save_failure, context, batch, CRASHED)), suppress(NotFound):
            save(context, compute(context, batch))


def enqueue_training(model_id: str) -> None:
    """Does nothing if the job is there already."""
    with SetWorkflowID(f"{TRAINING}-{model_id}"):
        DBOS.enqueue_workflow(current.QUEUE, train_model, model_id)


@DBOS.workflow(name=TRAINING, max_recovery_attempts=RECOVERIES)
def train_model(model_id: str) -> None:
    fail = partial(inversion_models.fail, context, model_id, TRAINING_CRASHED)
    with current.running(), current.attempt(on_failure=fail):
        inversion_models.train(context, model_id)
