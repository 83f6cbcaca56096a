"""ESPnet's MCD (evaluate_mcd.py, 2021): SPTK's mel-cepstral analysis with c0, silence kept, and FastDTW."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.dsp.arrays import Floats
from earmark.dsp.dtw import fast_dtw
from earmark.dsp.level import resample_as_librosa
from earmark.dsp.spectral.cepstra import DECIBELS
from earmark.dsp.spectral.mcep import mcep
from earmark.dsp.spectral.spectra import blocks
from earmark.errors import Undefined
from earmark.metrics.base import Score
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.metrics.reference import mcd

_ORDER_AND_ALPHA = {
    16_000: (23, 0.42),
    22_050: (34, 0.45),
    24_000: (34, 0.46),
    44_100: (39, 0.53),
    48_000: (39, 0.55),
}
_SIZE, _HOP = 1024, 256
_EPSILON = 1e-6
_BLOCK_FRAMES = 256


def _cepstra(recording: Recording, rate: int) -> Floats:
    frames = sliding_window_view(resample_as_librosa(recording.samples, recording.rate, rate), _SIZE)[::_HOP]
    hamming = np.hamming(_SIZE)
    window = hamming / np.linalg.norm(hamming) * 32768
    order, alpha = _ORDER_AND_ALPHA[rate]
    # Frames of digital silence must come out exactly equal, as their ties decide the path's length.
    cepstra = np.zeros((len(frames), order + 1))
    cepstra[:, 0] = np.log(_EPSILON) / 2
    sounding = np.flatnonzero(frames.any(axis=1))
    for block in blocks(len(sounding), _BLOCK_FRAMES):
        periodograms = np.abs(np.fft.rfft(frames[sounding[block]] * window)) ** 2 + _EPSILON
        cepstra[sounding[block]] = mcep(periodograms, order=order, alpha=alpha)
    return cepstra


def _mcd(pair: Pair) -> Score:
    if (rate := pair.test.rate) not in _ORDER_AND_ALPHA:
        raise Undefined(
            f"ESPnet's MCD is defined at 16, 22.05, 24, 44.1 and 48 kHz, and the file has {rate} Hz"
        )
    reference, test = pair.reference.cached(_cepstra, rate), _cepstra(pair.test, rate)
    return Score(DECIBELS * float(fast_dtw(test, reference).distances(test, reference).mean()))


METRICS = (replace(mcd.METRIC, compute=_mcd, version=2, needs=("audio",), variant="espnet"),)
