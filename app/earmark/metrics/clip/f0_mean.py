"""The arithmetic mean of F0 over the voiced frames, in Hz."""

from earmark.metrics.base import Score, descriptive_metric
from earmark.metrics.options import CLIP_F0_SETTINGS

METRIC = descriptive_metric(
    "f0_mean",
    "Mean F0 (Hz)",
    version=1,
    compute=lambda pair: Score(pair.test.voiced_f0.mean()),
    needs=("f0",),
    settings=CLIP_F0_SETTINGS,
)
