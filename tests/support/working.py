"""A worker's job, run in the test's own process."""

from threadpoolctl import threadpool_limits

from earmark.services.scoring.progress import to_do
from earmark.worker import jobs


def score_here(context, experiment):
    """The rows of scores.csv, once all is scored."""
    with threadpool_limits(1):  # as in a worker
        for tasks in to_do(context, experiment.id):
            jobs.score(context, tasks)
    progress = experiment.status()["scoring"]
    assert progress["done"] == progress["total"] > 0
    return experiment.table("scores")
