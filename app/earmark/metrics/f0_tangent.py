"""The tangential distance of Clark and Dusterhoff (1999), section 3.1.

For each pair of neighbouring frames: the distance from the midpoint of the reference's line, along its
normal, to the test's line. With slopes s1 and s2 and a gap g between the midpoints, that is

    |g| sqrt(1 + s1^2) / |1 + s1 s2|.

The paper's c_y in equation (2) is misprinted; this equals its c_x with c_y = f2(t) + s2 c_x.
"""

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.contours import Contours
from earmark.metrics.base import GEOMETRY_SETTINGS, Metric, Score, rms_within


def f0_tangent(contours: Contours, *, ms_per_hz: float, max_distance: float) -> Score:
    time = contours.times * 1000 / ms_per_hz
    distances = [_distances(time[s], contours.reference[s], contours.test[s]) for s in contours.stretches()]
    return rms_within(
        np.concatenate(distances), max_distance=max_distance, dropped_column="f0_tangent_dropped"
    )


def _distances(time: Floats, reference: Floats, test: Floats) -> Floats:
    reference_slope, test_slope = np.diff(reference) / np.diff(time), np.diff(test) / np.diff(time)
    gap = test - reference
    along_normal = np.abs(gap[:-1] + gap[1:]) / 2 * np.hypot(1, reference_slope)
    crossing = np.abs(1 + reference_slope * test_slope)
    # A test line parallel to the normal never meets it.
    return np.asarray(along_normal / np.where(crossing > 1e-9, crossing, np.nan))


METRIC = Metric(
    name="f0_tangent",
    title="F0 tangential distance",
    version=1,
    compute=lambda pair: f0_tangent(
        pair.contours, ms_per_hz=pair.options.ms_per_hz, max_distance=pair.options.max_distance
    ),
    settings=GEOMETRY_SETTINGS,
    details=("f0_tangent_dropped",),
)
