"""CheapTrick (Morise 2015), the spectral envelope of the WORLD vocoder, batched over frames."""

from collections.abc import Iterator

import numpy as np

from earmark.dsp import _loops
from earmark.dsp.arrays import Floats, Indices, Singles
from earmark.dsp.spectral.spectra import blocks, spectra

_UNVOICED_HZ = 500
_LEAST_POWER = 1e-16
_BLOCK_FRAMES = 64


def envelopes(samples: Floats, rate: int, centres: Indices, f0: Floats, *, size: int) -> Iterator[Singles]:
    """Blocks of power envelopes at the samples numbered `centres`, as `pyworld.cheaptrick` gives them."""
    f0 = np.minimum(np.where(f0 > 3 * rate / (size - 3), f0, _UNVOICED_HZ), rate / 4)
    padded = np.pad(samples, (size // 2, size // 2 + max(centres.max() - len(samples) + 1, 0)), "edge")
    quefrencies = np.arange(size // 2 + 1, dtype=np.float32)
    quefrencies[0] = 1e-6  # sin(x) / x is then 1
    for block in blocks(len(centres), _BLOCK_FRAMES):
        frames = _loops.pitch_windows(padded, centres[block] + size // 2, rate / f0[block], size)
        power = _loops.smoothed_power(spectra(frames).view(np.float32), f0[block] * size / rate)
        power *= size**2
        power += _LEAST_POWER
        angles = np.outer((np.pi / rate * f0[block]).astype(np.float32), quefrencies)
        sines = np.sin(angles)
        # Smoothing over one F0, and recovery with q1 = -0.15: sinc(x) (1.3 - 0.3 cos 2x).
        lifters = sines / angles * (size + 0.6 * size * sines * sines)
        yield np.exp(_cosine_transform(np.multiply(_cosine_transform(np.log(power)), lifters)))


def _cosine_transform(rows: Singles) -> Singles:
    return spectra(np.concatenate([rows, rows[:, -2:0:-1]], axis=1)).real
