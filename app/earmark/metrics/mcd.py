"""Mel-cepstral distortion (Kubichek 1993), in dB.

10 sqrt(2) / ln 10 times the mean Euclidean distance of c1-c24 along the exact DTW path.
Level, silence and everything above 7 kHz are left out.
"""

import math

from earmark.metrics.base import Metric, Score

_DECIBELS = 10 * math.sqrt(2) / math.log(10)

METRIC = Metric(
    name="mcd",
    title="Mel-cepstral distortion (dB)",
    version=1,
    compute=lambda pair: Score(_DECIBELS * pair.warp.mean_cost),
    settings=("f0_floor", "f0_ceiling"),
)
