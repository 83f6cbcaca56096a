"""Mel-cepstra of spectra."""

import math
from functools import cache

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.level import HOP, RATE, Speech
from earmark.dsp.spectral.envelope import envelopes

DECIBELS = 10 * math.sqrt(2) / math.log(10)  # per unit of cepstral distance

_ORDER = 24
_ALPHA = 0.42
_FFT = 1024
_BINS = 7000 * _FFT // RATE + 1  # above 7 kHz, resamplers differ more than voices do
_FLOOR = 1e-6  # 60 dB under each frame's peak
_F0_WITHOUT_VOICE = 160.0


def mel_cepstra(speech: Speech, f0: Floats) -> Floats:
    """c1-c24 of the spoken frames."""
    voiced = np.flatnonzero(f0)
    frames = speech.spoken
    pitch = np.interp(frames, voiced, f0[voiced]) if len(voiced) else np.full(len(frames), _F0_WITHOUT_VOICE)
    bands = (block[:, :_BINS] for block in envelopes(speech.samples, RATE, frames * HOP, pitch, size=_FFT))
    floored = (band + _FLOOR * band.max(axis=1, keepdims=True) for band in bands)
    return np.concatenate([power_to_cepstra(band, order=_ORDER, alpha=_ALPHA)[:, 1:] for band in floored])


def power_to_cepstra(power: Floats | Singles, *, order: int, alpha: float) -> Floats:
    """`pysptk.sp2mc` as one matrix product: it is linear in the log spectrum."""
    return np.asarray(np.log(power) @ _basis(power.shape[1], order, alpha, power.dtype), np.float64)


def warped_cosines(bins: int, order: int, alpha: float) -> Floats:
    """Row k is the log amplitude spectrum of a mel-cepstrum whose c_k is 1."""
    angles = np.linspace(0, np.pi, bins)
    warped = angles + 2 * np.arctan2(alpha * np.sin(angles), 1 - alpha * np.cos(angles))
    return np.asarray(np.cos(np.outer(np.arange(order + 1), warped)))


def circle_weights(bins: int) -> Floats:
    """What turns the bins from 0 to Nyquist into a mean over the whole unit circle."""
    weights = np.full(bins, 1 / (bins - 1))
    weights[[0, -1]] /= 2
    return weights


@cache
def _basis(bins: int, order: int, alpha: float, precision: np.dtype[np.floating]) -> Floats:
    """The cosine series of half the log power, integrated over warped frequency."""
    stretch = (1 - alpha**2) / (1 - 2 * alpha * np.cos(np.linspace(0, np.pi, bins)) + alpha**2)
    basis = warped_cosines(bins, order, alpha) * stretch * circle_weights(bins)
    basis[0] /= 2
    return np.ascontiguousarray(basis.T, precision)
