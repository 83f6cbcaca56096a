"""The arithmetic mean of F0 over the voiced frames, in Hz."""

from earmark.metrics.base import Metric, Score
from earmark.metrics.options import CLIP_F0_SETTINGS

METRIC = Metric(
    name="f0_mean",
    title="Mean F0 (Hz)",
    version=1,
    compute=lambda pair: Score(pair.test.voiced_f0.mean()),
    inputs=(),
    needs=("f0",),
    settings=CLIP_F0_SETTINGS,
    identical=None,
    higher_is_closer=None,
)
