"""The standard deviation of F0 over the voiced frames, in semitones. A monotone voice is near 0."""

import numpy as np

from earmark.errors import Undefined
from earmark.metrics.base import Score, descriptive_metric
from earmark.metrics.options import CLIP_F0_SETTINGS
from earmark.metrics.pair import Pair


def _f0_std_st(pair: Pair) -> Score:
    if len(f0 := pair.test.voiced_f0) < 2:
        raise Undefined("the file has only one voiced frame")
    return Score(float(np.std(12 * np.log2(f0))))


METRIC = descriptive_metric(
    "f0_std_st",
    "F0 spread (semitones)",
    version=1,
    compute=_f0_std_st,
    needs=("f0",),
    settings=CLIP_F0_SETTINGS,
)
