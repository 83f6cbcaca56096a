"""Finds work in the database, and keeps the queue in step with it.

Uploads enqueue nothing: workers look for unscored clips. So a crash between a commit and an enqueue
loses no job, `earmark create` needs no server, and a new version of a metric is computed by itself.
"""

import math
import time
from contextlib import suppress
from typing import Any

from dbos import DBOS

from earmark.errors import NotFound
from earmark.offline.isolation import CRASHED
from earmark.services.core.context import Context
from earmark.services.scoring import inversion_models, progress, workers
from earmark.services.scoring.jobs import save_failure
from earmark.worker import current, jobs

_RECHECK_SECONDS = 20
_STRANDED_SWEEPS = 10
_KEEPS_CRASHING = "MAX_RECOVERY_ATTEMPTS_EXCEEDED"


class Sweeper:
    def __init__(self, context: Context, worker_id: str) -> None:
        self._context, self._worker_id = context, worker_id
        self._seen: dict[str, tuple[int, float]] = {}  # by experiment: its revision, and when to look again
        self._unattended: dict[str, int] = {}  # for how many sweeps a job of this worker's has not run

    def sweep(self) -> None:
        started = _listed("PENDING", "SUCCESS", "ERROR", _KEEPS_CRASHING)
        pending = [job for job in started if job.status == "PENDING"]
        self._recover_orphans(pending)
        self._release_stranded(pending)
        self._settle([job for job in started if job.status != "PENDING"])
        self._enqueue_unscored()
        for model_id in inversion_models.waiting(self._context):
            jobs.enqueue_training(model_id)

    def _recover_orphans(self, pending: list[Any]) -> None:
        owners = {job.executor_id for job in pending if job.executor_id} - {self._worker_id}
        if owners and (gone := owners - workers.alive(self._context).keys()):
            DBOS.recover_workflows(list(gone))

    def _release_stranded(self, pending: list[Any]) -> None:
        """A job whose start or end DBOS could not record, as on a full disk, would stay with its worker."""
        assigned = {job.workflow_id for job in pending if job.executor_id == self._worker_id}
        self._unattended = {job: self._unattended.get(job, 0) + 1 for job in assigned - {current.job_id}}
        for job, sweeps in self._unattended.items():
            if sweeps >= _STRANDED_SWEEPS:
                current.hand_back(job)

    def _settle(self, ended: list[Any]) -> None:
        """Jobs store their failures, so an ERROR is a fault of the queue, and the work is found again."""
        if crashing := [job.workflow_id for job in ended if job.status == _KEEPS_CRASHING]:
            for job in DBOS.list_workflows(workflow_ids=crashing, load_output=False):
                self._settle_crashing(job)
        if ended:
            DBOS.delete_workflows([job.workflow_id for job in ended])

    def _settle_crashing(self, job: Any) -> None:
        """A scoring job is split into single clips, so that only the one at fault fails."""
        if job.name == jobs.TRAINING:
            inversion_models.fail(self._context, job.input["args"][0], jobs.TRAINING_CRASHED)
        elif len(tasks := jobs.tasks_of(job)) == 1:
            save_failure(self._context, tasks, CRASHED)
        else:
            for task in tasks:
                jobs.enqueue([task])

    def _enqueue_unscored(self) -> None:
        for experiment_id, revision in progress.revisions(self._context).items():
            seen, due = self._seen.get(experiment_id, (None, 0))
            if seen == revision and time.monotonic() < due:
                continue
            with suppress(NotFound):  # deleted since it was listed
                if waiting := progress.to_do(self._context, experiment_id):
                    queued = {job.workflow_id for job in _listed("ENQUEUED", "PENDING")}
                    for tasks in waiting:
                        if jobs.id_of(tasks) not in queued:
                            jobs.enqueue(tasks)
                    DBOS.wake_queue(current.queue)
                due = time.monotonic() + _RECHECK_SECONDS if waiting else math.inf
                self._seen[experiment_id] = (revision, due)


def _listed(*statuses: str) -> list[Any]:
    return DBOS.list_workflows(status=list(statuses), load_input=False, load_output=False)
