"""SWIPE' (Camacho and Harris 2008, "A sawtooth waveform inspired pitch estimator"), batched over frames.

A candidate's strength is the inner product of the spectrum's square root, on an ERB axis, with a kernel that
has a lobe on its first and its prime harmonics. Each candidate blends the two window sizes nearest to eight
of its periods. The constants are SPTK's, and so is the linear interpolation between bins.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from earmark.dsp import _loops
from earmark.dsp.arrays import Floats, Indices, Singles
from earmark.dsp.spectral.spectra import blocks, centred_frames, hann, spectra

_THRESHOLD = 0.3
_CANDIDATES_PER_OCTAVE = 96
_ERB_STEP = 0.1
_BLOCK_FRAMES = 512


@dataclass(frozen=True)
class _Resolution:
    """One window size, and the candidates that use it."""

    window: Singles
    bins_below: Indices  # of each ERB step
    shares_above: Singles
    kernels: Singles  # ERB steps x candidates
    first_candidate: int


def swipe(samples: Floats, rate: int, centres: Indices, *, floor_hz: float, ceiling_hz: float) -> Floats:
    """F0 at the samples numbered `centres`, in rising order; 0 where unvoiced."""
    candidates, resolutions = _plan(rate, floor_hz, ceiling_hz)
    framed = [centred_frames(samples, len(r.window), len(r.window) // 2) for r in resolutions]
    f0 = np.empty(len(centres))
    for block in blocks(len(centres), _BLOCK_FRAMES):
        strength = np.zeros((block.stop - block.start, len(candidates)), np.float32)
        for resolution, frames in zip(resolutions, framed, strict=True):
            hop = len(resolution.window) // 2
            before, past = np.divmod(centres[block], hop)
            needed = np.flatnonzero(np.bincount(np.append(before, before + 1)))
            rows = _loudness(frames[needed], resolution) @ resolution.kernels
            positions = np.searchsorted(needed, before) + past / hop
            _loops.add_interpolated(strength, resolution.first_candidate, rows, positions)
        f0[block] = _strongest(strength, candidates)
    return f0


def _loudness(frames: Singles, resolution: _Resolution) -> Singles:
    magnitudes = np.abs(spectra(frames * resolution.window))
    loudness = magnitudes.take(resolution.bins_below, axis=1)
    loudness += (magnitudes.take(resolution.bins_below + 1, axis=1) - loudness) * resolution.shares_above
    loudness /= loudness.sum(axis=1, keepdims=True) + 1e-30
    return np.sqrt(loudness, out=loudness)


def _strongest(strength: Singles, candidates: Floats) -> Floats:
    """The best candidate, refined by a parabola through its neighbours."""
    frames, best = np.arange(len(strength)), strength.argmax(axis=1)
    inner = np.clip(best, 1, len(candidates) - 2)
    below, peak, above = (strength[frames, inner + shift] for shift in (-1, 0, 1))
    offset = np.where(best == inner, (above - below) / np.maximum(4 * peak - 2 * (above + below), 1e-12), 0)
    f0 = candidates[best] * 2 ** (offset / _CANDIDATES_PER_OCTAVE)
    return np.where(strength[frames, best] > _THRESHOLD, f0, 0.0)


@cache
def _plan(rate: int, floor_hz: float, ceiling_hz: float) -> tuple[Floats, list[_Resolution]]:
    candidates = floor_hz * 2 ** np.arange(0, math.log2(ceiling_hz / floor_hz), 1 / _CANDIDATES_PER_OCTAVE)
    ends = 21.4 * np.log10(1 + np.array([floor_hz / 4, rate / 2]) / 229)
    frequencies = 229 * (10 ** (np.arange(ends[0], ends[1], _ERB_STEP) / 21.4) - 1)
    kernels = _kernels(frequencies, candidates)
    shortest, longest = (round(math.log2(8 * rate / hz)) for hz in (candidates[-1], floor_hz))
    best_sizes = np.clip(np.log2(8 * rate / candidates), shortest, longest)
    resolutions = []
    for exponent in range(shortest, longest + 1):
        weights = 1 - np.abs(best_sizes - exponent)
        used, size = np.flatnonzero(weights > 0), 2**exponent
        below, shares = np.divmod(frequencies * size / rate, 1)
        weighted = (kernels[:, used] * weights[used]).astype(np.float32)
        resolutions.append(
            _Resolution(hann(size), below.astype(np.intp), shares.astype(np.float32), weighted, int(used[0]))
        )
    return candidates, resolutions


def _kernels(frequencies: Floats, candidates: Floats) -> Floats:
    harmonics = frequencies[:, None] / candidates
    is_lobe = np.ones(int(harmonics.max()) + 2)
    is_lobe[0] = 0
    for factor in range(2, math.isqrt(len(is_lobe)) + 1):
        is_lobe[2 * factor :: factor] = 0
    below = harmonics.astype(np.intp)
    past = harmonics - below
    # A peak belongs to its harmonic, and a valley half to each of its two neighbours.
    upper_share = np.where(past < 0.25, 0, np.where(past > 0.75, 1, 0.5))
    weights = is_lobe[below] * (1 - upper_share) + is_lobe[below + 1] * upper_share
    kernels = weights * np.cos(2 * np.pi * past) / np.sqrt(frequencies[:, None])
    return kernels / np.linalg.norm(np.maximum(kernels, 0), axis=0)  # type: ignore[no-any-return]
