"""The warping distance of Clark and Dusterhoff (1999), section 3.2.

In each stretch voiced in both, both contours are cut into 100 pieces of equal arc length. The score is
the RMS of the distances between matching cut points.
"""

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.contours import Contours
from earmark.metrics.base import GEOMETRY_SETTINGS, Metric, Score, rms_within

_PIECES = 100


def f0_warp(contours: Contours, *, ms_per_hz: float, max_distance: float) -> Score:
    time = contours.times * 1000 / ms_per_hz
    distances = [
        np.hypot(*(_cut_points(time[s], contours.reference[s]) - _cut_points(time[s], contours.test[s])))
        for s in contours.stretches()
    ]
    return rms_within(np.concatenate(distances), max_distance=max_distance, dropped_column="f0_warp_dropped")


def _cut_points(time: Floats, f0: Floats) -> Floats:
    arc = np.concatenate([[0], np.cumsum(np.hypot(np.diff(time), np.diff(f0)))])
    cuts = np.linspace(0, arc[-1], _PIECES + 1)
    return np.array([np.interp(cuts, arc, time), np.interp(cuts, arc, f0)])


METRIC = Metric(
    name="f0_warp",
    title="F0 warping distance",
    version=1,
    compute=lambda pair: f0_warp(
        pair.contours, ms_per_hz=pair.options.ms_per_hz, max_distance=pair.options.max_distance
    ),
    settings=GEOMETRY_SETTINGS,
    details=("f0_warp_dropped",),
)
