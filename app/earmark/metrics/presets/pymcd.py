"""pymcd 0.2.1 in its dtw mode: 13 coefficients of WORLD's envelope with c0, silence kept, and FastDTW."""

from dataclasses import replace

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.dtw import fast_dtw
from earmark.dsp.level import resample_as_librosa
from earmark.dsp.pitch.f0 import dio, frame_centres
from earmark.dsp.spectral.cepstra import DECIBELS, power_to_cepstra
from earmark.dsp.spectral.envelope import envelopes
from earmark.metrics.base import Score
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.metrics.reference import mcd

_RATE = 22_050
_SIZE = 512
_EPSILON = 1e-8
_F0_RANGE = 71, 800


def _cepstra(recording: Recording) -> Floats:
    samples = resample_as_librosa(recording.samples, recording.rate, _RATE).astype(np.float64)
    f0 = dio(samples, _RATE, *_F0_RANGE)
    powers = envelopes(samples, _RATE, frame_centres(len(f0), _RATE), f0, size=_SIZE)
    # pymcd hands SPTK the power as if it were an amplitude, so it is squared once more.
    squared = (np.square(power, dtype=np.float64) + _EPSILON for power in powers)
    return np.concatenate([power_to_cepstra(block / _EPSILON, order=13, alpha=0.65) for block in squared])


def _mcd(pair: Pair) -> Score:
    reference, test = pair.reference.cached(_cepstra), _cepstra(pair.test)
    path = fast_dtw(reference[:, 1:], test[:, 1:])
    return Score(DECIBELS * float(path.distances(reference, test).mean()))


METRICS = (replace(mcd.METRIC, compute=_mcd, version=2, needs=("audio",), variant="pymcd"),)
