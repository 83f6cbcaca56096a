"""Pearson r of two F0 contours, over the frames voiced in both (Clark and Dusterhoff 1999)."""

import numpy as np

from earmark.dsp.pitch.contours import Contours
from earmark.metrics.base import Score
from earmark.metrics.reference.intonation import whole_and_events

_CONSTANT_HZ = 1e-6  # interpolation leaves rounding noise on a flat contour


def f0_corr(contours: Contours) -> Score:
    reference, test = contours.voiced_values()
    if min(np.ptp(reference), np.ptp(test)) < _CONSTANT_HZ:
        return Score(None, "an F0 contour is constant")
    return Score(float(np.corrcoef(reference, test)[0, 1]))


METRICS = whole_and_events(
    "f0_corr", "F0 correlation", f0_corr, version=1, identical=1, higher_is_closer=True
)
