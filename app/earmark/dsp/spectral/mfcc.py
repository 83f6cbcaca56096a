"""Mel-frequency cepstral coefficients: 20 ms windows every 10 ms.

Inversion models are trained on these, so a change here needs a new version of their files.
"""

from functools import cache

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.level import RATE
from earmark.dsp.spectral.spectra import band_powers, centred_frames, triangles

HOP = RATE // 100
BANDS = 40

_WINDOW = 2 * HOP
_FFT = 512
_LOW_HZ, _HIGH_HZ = 60, 7400  # short of where resamplers differ
_PRE_EMPHASIS = 0.97
_FLOOR = 1e-10
_BLOCK_FRAMES = 256


def mfcc(samples: Floats) -> Floats:
    """Frames x BANDS, from c0 on, for samples from `level.prepare`. Frame i is centred on sample i * HOP."""
    emphasised = samples - _PRE_EMPHASIS * np.concatenate([[0], samples[:-1]])
    frames = centred_frames(emphasised, _FFT, HOP)
    window = np.pad(np.hamming(_WINDOW), (_FFT - _WINDOW) // 2).astype(np.float32)
    return np.log(band_powers(frames, window, _filters(), _BLOCK_FRAMES) + _FLOOR) @ _cosines()


@cache
def _filters() -> Singles:
    edges = np.geomspace(700 + _LOW_HZ, 700 + _HIGH_HZ, BANDS + 2) - 700
    return triangles(edges, _FFT, RATE).astype(np.float32).T


@cache
def _cosines() -> Floats:
    """The orthonormal DCT-II."""
    basis = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(BANDS)))
    return basis / np.linalg.norm(basis, axis=0)  # type: ignore[no-any-return]
