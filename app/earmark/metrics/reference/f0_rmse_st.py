"""Root mean square F0 difference in semitones, which puts low and high voices on one scale."""

import numpy as np

from earmark.dsp.pitch.contours import Contours
from earmark.metrics.base import Score
from earmark.metrics.reference.intonation import contour_metric


def f0_rmse_st(contours: Contours) -> Score:
    reference, test = contours.voiced_values()
    return Score(float(np.sqrt(np.mean((12 * np.log2(test / reference)) ** 2))))


METRIC = contour_metric("f0_rmse_st", "F0 RMSE (semitones)", f0_rmse_st, version=1)
