"""The training of an inversion model, as a DBOS workflow."""

from dbos import DBOS, SetWorkflowID

from earmark.services import models
from earmark.worker import jobs

WORKFLOW = "train_model"


def enqueue(model_id: str) -> None:
    """Does nothing if the job is there already."""
    with SetWorkflowID(f"{WORKFLOW}-{model_id}"):
        DBOS.enqueue_workflow(jobs.QUEUE, train_model, model_id)


@DBOS.workflow(name=WORKFLOW, max_recovery_attempts=jobs.RECOVERIES)
def train_model(model_id: str) -> None:
    _train(model_id)


@DBOS.step(name="train")
def _train(model_id: str) -> None:
    models.train(jobs.context, model_id)
