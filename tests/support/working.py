"""A worker's step, run in the test's own process."""

from dataclasses import asdict
from inspect import unwrap
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from earmark.services import scoring
from earmark.worker import jobs


def score_here(context, experiment):
    """The rows of scores.csv, once all is scored."""
    with patch.object(jobs, "context", context, create=True), threadpool_limits(1):  # as in a worker
        for pairs in scoring.to_do(context, experiment.id):
            unwrap(jobs._score)([asdict(pair) for pair in pairs])
    progress = experiment.status()["scoring"]
    assert progress["done"] == progress["total"] > 0
    return experiment.table("scores")
