"""Gross pitch error: of the frames voiced in both, the share more than 20 % off the reference's F0."""

import numpy as np

from earmark.dsp.pitch.contours import Contours
from earmark.metrics.base import Score
from earmark.metrics.reference.intonation import contour_metric


def f0_gross_error(contours: Contours) -> Score:
    reference, test = contours.voiced_values()
    return Score(float(np.mean(np.abs(test - reference) > (0.2 + 1e-9) * reference)))


METRIC = contour_metric("f0_gross_error", "Gross F0 error (share of frames)", f0_gross_error, version=1)
