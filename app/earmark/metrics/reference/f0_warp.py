"""The warping distance of Clark and Dusterhoff (1999), section 3.2.

In each section, both contours are cut into 100 pieces of equal arc length. Sections are the pitch events,
or for the whole file the stretches voiced in both. The score is the RMS of the distances between
matching cut points.
"""

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.pitch.contours import Contours
from earmark.metrics.reference.intonation import geometric

_PIECES = 100


def warp_distances(contours: Contours, ms_per_hz: float) -> Floats:
    sections = contours.sections()
    frames, lengths = np.concatenate(sections), np.array([len(section) for section in sections])
    last = np.cumsum(lengths) - 1
    first, time = last - lengths + 1, contours.seconds()[frames] * 1000 / ms_per_hz

    def cut_points(f0: Floats) -> Floats:
        # One running length serves all sections, as no cut falls between two of them.
        arc = np.concatenate([[0], np.cumsum(np.hypot(np.diff(time), np.diff(f0)))])
        cuts = np.linspace(arc[first], arc[last], _PIECES + 1).T.ravel()
        return np.array([np.interp(cuts, arc, time), np.interp(cuts, arc, f0)])

    return np.asarray(np.hypot(*(cut_points(contours.reference[frames]) - cut_points(contours.test[frames]))))


METRICS = geometric("f0_warp", "F0 warping distance", warp_distances, version=1)
