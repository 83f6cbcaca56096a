"""The tangential distance of Clark and Dusterhoff (1999), section 3.1.

For each pair of neighbouring frames: the distance from the midpoint of the reference's line, along its
normal, to the test's line. With slopes s1 and s2 and a gap g between the midpoints, that is

    |g| sqrt(1 + s1^2) / |1 + s1 s2|.

The paper's c_y in equation (2) is misprinted; this equals its c_x with c_y = f2(t) + s2 c_x.
"""

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.pitch.contours import Contours
from earmark.metrics.reference.intonation import geometric


def tangent_distances(contours: Contours, ms_per_hz: float) -> Floats:
    frames = contours.neighbours()
    steps = np.diff(contours.seconds())[frames] * 1000 / ms_per_hz
    reference_slope, test_slope = (np.diff(f0)[frames] / steps for f0 in (contours.reference, contours.test))
    gap = contours.test - contours.reference
    along_normal = np.abs(gap[frames] + gap[frames + 1]) / 2 * np.hypot(1, reference_slope)
    crossing = np.abs(1 + reference_slope * test_slope)
    # A test line parallel to the normal never meets it.
    return np.asarray(along_normal / np.where(crossing > 1e-9, crossing, np.nan))


METRICS = geometric("f0_tangent", "F0 tangential distance", tangent_distances, version=1)
