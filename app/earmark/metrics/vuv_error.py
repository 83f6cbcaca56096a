"""Voicing error: the share of frames that are voiced in one contour and unvoiced in the other."""

import numpy as np

from earmark.dsp.contours import Contours
from earmark.metrics.base import F0_SETTINGS, Metric, Score


def vuv_error(contours: Contours) -> Score:
    return Score(float(np.mean((contours.reference > 0) != (contours.test > 0))))


METRIC = Metric(
    name="vuv_error",
    title="Voicing error (share of frames)",
    version=1,
    compute=lambda pair: vuv_error(pair.contours),
    settings=F0_SETTINGS,
)
