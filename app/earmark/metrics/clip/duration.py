"""The length of the file in seconds, with any silence at its ends."""

from earmark.metrics.base import Score, descriptive_metric

METRIC = descriptive_metric(
    "duration", "Duration (s)", version=1, compute=lambda pair: Score(pair.test.audio.seconds)
)
