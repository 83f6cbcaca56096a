"""Root mean square F0 difference in Hz, over the frames voiced in both (Clark and Dusterhoff 1999)."""

import numpy as np

from earmark.dsp.contours import Contours
from earmark.metrics.base import F0_SETTINGS, Metric, Score


def f0_rmse(contours: Contours) -> Score:
    reference, test = contours.voiced_values()
    return Score(float(np.sqrt(np.mean((reference - test) ** 2))))


METRIC = Metric(
    name="f0_rmse",
    title="F0 RMSE (Hz)",
    version=1,
    compute=lambda pair: f0_rmse(pair.contours),
    settings=F0_SETTINGS,
)
