"""A clip's melody in a few numbers: enough to tell whether it has a voice, and which two differ most.

It is computed at upload, in the web process, so it uses plain numpy: native trackers can crash.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.level import SILENT_PEAK
from earmark.dsp.pitch.f0 import CEILING_HZ, FLOOR_HZ

MOST_SECONDS = 20  # more of a clip is not needed
_LEAST_RATE = 8000
_HOP_SECONDS = 0.01
_SPOKEN_SHARE = 1e-3  # of the strongest frame's power
_PROBES, _POINTS = 192, 24
_MOST_APERIODICITY = 0.2
_NEAR_THE_DEEPEST = 0.05  # a shallower dip is a harmonic's
_MOST_OCTAVES = 0.75  # from the median; further off is an error of the tracker
_LEAST_VOICED_SHARE, _LEAST_VOICED_SECONDS = 0.15, 0.08


def sketch_melody(samples: Singles, rate: int) -> list[int]:
    """F0 in Hz at even steps through the speech, bridged where it is unvoiced. Empty without a voice."""
    step = max(1, rate // _LEAST_RATE)
    thinned = samples[: len(samples) // step * step].reshape(-1, step).mean(axis=1, dtype=np.float64)
    spoken = _spoken_frames(thinned, rate / step)
    if not len(spoken):
        return []
    f0 = _yin(spoken[np.linspace(0, len(spoken) - 1, _PROBES).round().astype(np.intp)], rate / step)
    voiced = np.flatnonzero(f0)
    if len(voiced):
        voiced = voiced[np.abs(np.log2(f0[voiced] / np.median(f0[voiced]))) < _MOST_OCTAVES]
    share = len(voiced) / _PROBES
    if share < _LEAST_VOICED_SHARE or share * len(spoken) * _HOP_SECONDS < _LEAST_VOICED_SECONDS:
        return []
    # The median of five removes single wrong estimates.
    smooth = np.median(sliding_window_view(np.pad(f0[voiced], 2, "edge"), 5), axis=1)
    return [round(hertz) for hertz in np.interp(np.linspace(0, _PROBES - 1, _POINTS), voiced, smooth)]


def melody_distance(first: Sequence[int], second: Sequence[int]) -> float:
    """The root mean square difference in Hz, of two sketches that are not empty."""
    return float(np.sqrt(np.mean(np.square(np.subtract(first, second)))))


def _spoken_frames(samples: Floats, rate: float) -> Floats:
    """Each is two of the longest periods."""
    size = 2 * int(rate / FLOOR_HZ)
    if len(samples) < size:
        return np.empty((0, size))
    frames = sliding_window_view(samples, size)[:: round(_HOP_SECONDS * rate)]
    power = frames.var(axis=1)
    return np.asarray(frames[power > max(_SPOKEN_SHARE * power.max(), SILENT_PEAK**2)])


def _yin(frames: Floats, rate: float) -> Floats:
    """Each frame's F0, or 0. De Cheveigné and Kawahara (2002): the first dip of the normalised difference."""
    size, half = frames.shape[1], frames.shape[1] // 2
    products = np.fft.irfft(np.fft.rfft(frames) * np.fft.rfft(frames[:, :half], size).conj())[:, 1 : half + 1]
    running = np.cumsum(np.square(frames), axis=1)
    differences = running[:, half - 1 : half] + running[:, half:] - running[:, :half] - 2 * products
    lags = np.arange(1, half + 1)
    floor = half * SILENT_PEAK**2 / 100  # so that silence is not taken for a perfect match
    normalised = (differences + floor) / (np.cumsum(differences, axis=1) / lags + floor)
    before, here, after = normalised[:, :-2], normalised[:, 1:-1], normalised[:, 2:]
    deep = np.minimum(_MOST_APERIODICITY, here.min(axis=1, keepdims=True) + _NEAR_THE_DEEPEST)
    dips = (here < deep) & (here < before) & (here <= after) & (lags[1:-1] >= rate / CEILING_HZ)
    voiced = np.flatnonzero(dips.any(axis=1))
    first = dips[voiced].argmax(axis=1)
    left, lowest, right = (values[voiced, first] for values in (before, here, after))
    f0 = np.zeros(len(frames))
    f0[voiced] = rate / (lags[1:-1][first] + (left - right) / (2 * (left + right - 2 * lowest)))
    return f0
