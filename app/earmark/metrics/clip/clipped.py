"""The share of samples at or beyond full scale, over all channels.

Audio that was clipped and then turned down is not detected.
"""

import numpy as np

from earmark.metrics.base import Score, descriptive_metric
from earmark.metrics.pair import Pair

_FULL_SCALE = 0.999  # the largest 16-bit sample is just under 1, and dither moves it by a few steps


def _clipped(pair: Pair) -> Score:
    samples = pair.test.audio.samples
    return Score(np.count_nonzero(np.abs(samples) >= _FULL_SCALE) / samples.size)


METRIC = descriptive_metric("clipped", "Clipping (share of samples)", version=1, compute=_clipped)
