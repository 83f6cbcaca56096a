"""The generalized smoothness criterion (Ghosh and Narayanan 2010).

Per channel, x minimises |h * x|^2 + C |x - d|^2, where d is the frame-by-frame estimate and h a fifth-order
Butterworth high-pass. With mirrored edges the solution is x = IDCT(C / (C + |H|^2) DCT(d)), which keeps a
constant constant.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.arrays import Floats

FRAME_RATE = 100
_ORDER = 5
_CUTOFFS_HZ = np.geomspace(1.5, 20, 12)
_WEIGHTS = np.geomspace(0.001, 100, 11)


@dataclass(frozen=True)
class Smoothing:
    cutoffs: Floats  # Hz, for each channel
    weights: Floats  # C

    def apply(self, rough: Floats) -> Floats:
        return filter_mirrored(rough, self.gains(len(rough)))

    def gains(self, frames: int) -> Floats:
        hertz = mirrored_frequencies(frames, FRAME_RATE)[:, None]
        ratio = (np.tan(np.pi * hertz / FRAME_RATE) / np.tan(np.pi * self.cutoffs / FRAME_RATE)) ** 2
        high_pass = 1 - 1 / (1 + ratio**_ORDER)
        return self.weights / (self.weights + high_pass)


def tune_smoothing(rough: Sequence[Floats], measured: Sequence[Floats]) -> Smoothing:
    """The cut-off and C with the least squared error in each channel."""
    grid = Smoothing(*(axis.ravel() for axis in np.meshgrid(_CUTOFFS_HZ, _WEIGHTS)))
    errors = np.zeros((len(grid.cutoffs), rough[0].shape[1]))
    for estimate, truth in zip(rough, measured, strict=True):
        unbroken = np.flatnonzero(np.diff(np.isfinite(truth).all(axis=1), prepend=False, append=False))
        for start, stop in unbroken.reshape(-1, 2):
            # By Parseval, less what no setting changes: sum g^2 |D|^2 - 2 g Re(D T*). At 0 Hz, g is 1.
            d, t = (_mirrored_spectrum(values[start:stop])[1:] for values in (estimate, truth))
            gains = grid.gains(stop - start)[1:].T
            errors += (gains**2 @ np.abs(d) ** 2 - 2 * gains @ (d * t.conj()).real) / (stop - start)
    best = errors.argmin(axis=0)
    return Smoothing(grid.cutoffs[best], grid.weights[best])


def mirrored_frequencies(frames: int, rate: float) -> Floats:
    return np.arange(frames + 1, dtype=np.float64) * rate / (2 * frames)


def filter_mirrored(values: Floats, gains: Floats) -> Floats:
    """Along the first axis, with a gain for each of `mirrored_frequencies`: the same as scaling the DCT."""
    return np.fft.irfft(_mirrored_spectrum(values) * gains, axis=0)[: len(values)]


def _mirrored_spectrum(values: Floats) -> NDArray[np.complex128]:
    return np.fft.rfft(np.concatenate([values, values[::-1]]), axis=0)
