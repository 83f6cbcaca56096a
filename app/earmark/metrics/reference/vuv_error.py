"""Voicing error: the share of frames that are voiced in one contour and unvoiced in the other."""

import numpy as np

from earmark.dsp.pitch.contours import Contours
from earmark.metrics.base import Score
from earmark.metrics.reference.intonation import contour_metric


def vuv_error(contours: Contours) -> Score:
    return Score(float(np.mean((contours.reference > 0) != (contours.test > 0))))


METRIC = contour_metric("vuv_error", "Voicing error (share of frames)", vuv_error, version=1)
