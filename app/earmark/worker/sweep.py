"""Keeps the queue true to the database.

Uploads enqueue nothing: workers look for unscored pairs. So a crash between a commit and an enqueue
loses no job, `earmark create` needs no server, and a new version of a metric is computed by itself.
"""

import time
from contextlib import suppress
from typing import Any

from dbos import DBOS

from earmark.errors import NotFound
from earmark.services import models, scoring, workers
from earmark.services.context import Context
from earmark.services.isolation import CRASHED
from earmark.services.score_jobs import save_failure
from earmark.worker import jobs, training

_RECHECK_SECONDS = 20


class Sweeper:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._seen: dict[str, tuple[int, float]] = {}  # an experiment's revision, and when to look again

    def sweep(self) -> None:
        self._recover_orphans()
        self._settle_ended()
        self._enqueue_unscored()
        for model_id in models.waiting(self._context):
            training.enqueue(model_id)

    def _recover_orphans(self) -> None:
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        if gone := {job.executor_id for job in running if job.executor_id} - workers.alive(self._context):
            DBOS.recover_workflows(list(gone))

    def _settle_ended(self) -> None:
        for job in DBOS.list_workflows(
            status=["SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"], load_output=False
        ):
            if job.status != "SUCCESS":
                self._settle_failed(job)
            DBOS.delete_workflow(job.workflow_id)

    def _settle_failed(self, job: Any) -> None:
        """Scoring that keeps failing is split, so that the file at fault fails alone."""
        if job.name == training.WORKFLOW:
            models.fail(self._context, job.input["args"][0], "training crashed, or ran out of memory or time")
        elif len(pairs := jobs.pairs_of(job)) == 1:
            save_failure(self._context, pairs[0], CRASHED)
        else:
            for pair in pairs:
                jobs.enqueue([pair])

    def _enqueue_unscored(self) -> None:
        for experiment_id, revision in scoring.revisions(self._context).items():
            seen, due = self._seen.get(experiment_id, (None, 0))
            if seen == revision and time.monotonic() < due:
                continue
            with suppress(NotFound):  # deleted since it was listed
                waiting = scoring.to_do(self._context, experiment_id)
                for pairs in waiting:
                    jobs.enqueue(pairs)
                self._seen[experiment_id] = (
                    revision,
                    time.monotonic() + (_RECHECK_SECONDS if waiting else float("inf")),
                )
