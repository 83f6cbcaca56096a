"""The longest stretch, in seconds, that is 20 dB or more under the active level of the speech.

Silence before the first speech and after the last is no pause.
"""

import numpy as np

from earmark.dsp.level import FRAME_SECONDS
from earmark.metrics.base import Score, descriptive_metric
from earmark.metrics.pair import Pair

_PAUSE_DB = -20
_WINDOW_SECONDS = 0.025  # a frame is quiet only if its whole window is, so frames miss this much of a pause


def _longest_pause(pair: Pair) -> Score:
    loud = np.flatnonzero(pair.test.speech.levels > _PAUSE_DB)
    quiet_frames = np.diff(loud).max(initial=1) - 1
    return Score(quiet_frames * FRAME_SECONDS + _WINDOW_SECONDS if quiet_frames else 0)


METRIC = descriptive_metric("longest_pause", "Longest pause (s)", version=1, compute=_longest_pause)
