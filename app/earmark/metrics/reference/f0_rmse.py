"""Root mean square F0 difference in Hz, over the frames voiced in both (Clark and Dusterhoff 1999)."""

import numpy as np

from earmark.dsp.pitch.contours import Contours
from earmark.metrics.base import Score
from earmark.metrics.reference.intonation import whole_and_events


def f0_rmse(contours: Contours) -> Score:
    reference, test = contours.voiced_values()
    return Score(float(np.sqrt(np.mean((reference - test) ** 2))))


METRICS = whole_and_events("f0_rmse", "F0 RMSE (Hz)", f0_rmse, version=1)
