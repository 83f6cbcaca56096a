"""The test's length over the reference's, each from its first speech to its last. Above 1 is slower."""

from earmark.metrics.base import Metric, Score

METRIC = Metric(
    name="duration_ratio",
    title="Duration ratio",
    version=1,
    compute=lambda pair: Score(pair.test.speech.seconds / pair.reference.speech.seconds),
    identical=1,
    higher_is_closer=None,
)
