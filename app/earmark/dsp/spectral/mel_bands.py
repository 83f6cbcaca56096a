"""Log mel spectra over the whole band."""

from functools import cache

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.spectral.spectra import band_powers, centred_frames, hann, triangles

BANDS = 80

_WINDOW_SECONDS = 0.045
_FAST_FFT_SIZES = [m * 2**e for m in (4, 5, 6) for e in range(3, 13)]
_FLOOR = 1e-6
_BLOCK_FRAMES = 64


def log_mel_bands(samples: Singles, rate: int, *, onset: float) -> Floats:
    """In dB re the active level, of the frames within 40 dB of the loudest. The grid starts at `onset`."""
    size = min(_FAST_FFT_SIZES, key=lambda n: abs(n - _WINDOW_SECONDS * rate))
    hop = size // 4
    lead = 2 * hop + -round(onset * rate) % hop
    frames = centred_frames(np.pad(samples, (lead, hop)), size, hop)
    powers = band_powers(frames, hann(size), _filters(size, rate), _BLOCK_FRAMES)
    bands, power = powers[:, :BANDS], powers[:, BANDS]
    active = power[power > power.max() * 1e-3].mean()
    return 10 * np.log10(bands[power > power.max() * 1e-4] / active + _FLOOR)  # type: ignore[no-any-return]


@cache
def _filters(size: int, rate: int) -> Singles:
    """Triangles of peak 1, evenly spaced in mel up to Nyquist, and a last column for the frame's power."""
    edges = 700 * ((1 + rate / 2 / 700) ** np.linspace(0, 1, BANDS + 2) - 1)
    return np.column_stack([*triangles(edges, size, rate), np.ones(size // 2 + 1)]).astype(np.float32)
