"""The length of the file in seconds, with any silence at its ends."""

from earmark.metrics.base import Metric, Score

METRIC = Metric(
    name="duration",
    title="Duration (s)",
    version=1,
    compute=lambda pair: Score(pair.test.audio.seconds),
    inputs=(),
    identical=None,
    higher_is_closer=None,
)
