"""F0 tracking. 0 Hz marks an unvoiced frame."""

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.level import HOP, RATE, Speech
from earmark.dsp.native import pysptk

_SWIPE_THRESHOLD = 0.3
_INAUDIBLE_DB = -40  # SWIPE ignores level, and would track the hum in a pause


def track_f0(speech: Speech, *, floor_hz: float, ceiling_hz: float) -> Floats:
    """SWIPE (Camacho and Harris 2008), one value per frame."""
    tracked = pysptk.swipe(
        speech.samples * 32768,
        RATE,
        HOP,
        min=floor_hz,
        max=ceiling_hz,
        threshold=_SWIPE_THRESHOLD,
        otype="f0",
    )
    f0 = np.zeros(len(speech.times))
    f0[: len(tracked)] = tracked[: len(f0)]
    f0[speech.levels < _INAUDIBLE_DB] = 0
    return f0
