"""Levels of a clip, for playback and for the check before a test opens."""

from dataclasses import dataclass

import numpy as np
import pyloudnorm
import soxr
from numpy.typing import NDArray

from earmark.dsp.level import SILENT_PEAK

_FULL_SCALE = 0.999
_BLOCK = 2**18
_LOWEST_METER_RATE = 8000  # its weighting filter turns at 1.5 kHz, and is unstable above Nyquist
_GATE_SECONDS = 0.5  # the meter needs more than one 0.4 s block


@dataclass(frozen=True)
class Levels:
    loudness: float | None  # LUFS as if played from one channel; None for silence
    peak: float  # between the samples too, since resampling and playback reach those
    clipped: bool


def playable_channels(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Mono and stereo stay; more channels are mixed down."""
    return samples if samples.shape[1] <= 2 else np.asarray(samples.mean(axis=1, keepdims=True))


def measure_levels(samples: NDArray[np.float32], rate: int) -> Levels:
    at_limit = np.abs(samples) >= _FULL_SCALE
    clipped = bool((at_limit[2:] & at_limit[1:-1] & at_limit[:-2]).any())
    samples = playable_channels(samples)
    peak = _true_peak(samples)
    if np.ptp(samples, axis=0).max() < 2 * SILENT_PEAK:
        return Levels(None, peak, clipped)
    # Measured at full scale, so that the meter's absolute gate does not take a quiet clip for silence.
    repeats = int(np.ceil(_GATE_SECONDS * rate / len(samples)))
    scaled = np.tile(samples.astype(np.float64) / peak, (repeats, 1))
    if rate < _LOWEST_METER_RATE:
        scaled, rate = soxr.resample(scaled, rate, _LOWEST_METER_RATE), _LOWEST_METER_RATE
    loudness = pyloudnorm.Meter(rate).integrated_loudness(scaled)
    loudness += 20 * np.log10(peak) - 10 * np.log10(samples.shape[1])
    return Levels(float(loudness) if np.isfinite(loudness) else None, peak, clipped)


def _true_peak(samples: NDArray[np.float32]) -> float:
    """Oversampled in blocks, to keep a long clip from taking gigabytes."""
    stream = soxr.ResampleStream(1, 4, samples.shape[1])
    peak = np.abs(samples).max()
    for start in range(0, len(samples), _BLOCK):
        block = stream.resample_chunk(samples[start : start + _BLOCK], last=start + _BLOCK >= len(samples))
        peak = np.abs(block).max(initial=peak)
    return float(peak)


def render(
    samples: NDArray[np.float32], rate: int, *, to_rate: int, channels: int, gain: float
) -> NDArray[np.float64]:
    """A clip at the experiment's common rate and channel count."""
    played = playable_channels(samples).astype(np.float64) * gain
    if rate != to_rate:
        played = soxr.resample(played, rate, to_rate, quality="VHQ")
    return np.broadcast_to(played, (len(played), channels))
