"""The training of an inversion model, as a DBOS workflow."""

from dbos import DBOS, SetWorkflowID

from earmark.services.scoring import inversion_models
from earmark.worker import current, jobs

WORKFLOW = "train_model"
CRASHED = "training crashed, or ran out of memory or time"


def enqueue(model_id: str) -> None:
    """Does nothing if the job is there already."""
    with SetWorkflowID(f"{WORKFLOW}-{model_id}"):
        DBOS.enqueue_workflow(current.QUEUE, train_model, model_id)


@DBOS.workflow(name=WORKFLOW, max_recovery_attempts=jobs.RECOVERIES)
def train_model(model_id: str) -> None:
    with (
        current.running(),
        current.attempt(on_failure=lambda: inversion_models.fail(jobs.context, model_id, CRASHED)),
    ):
        inversion_models.train(jobs.context, model_id)
