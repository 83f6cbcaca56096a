"""Brings speech to one rate and level, and puts the frame grid on its onset.

After this, a change of gain, rate, delay or padding leaves the frames as they were.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import signal

from earmark.dsp.arrays import Floats, Indices
from earmark.errors import Undefined

RATE = 16_000
HOP = 80
FRAME_SECONDS = HOP / RATE
SILENT_PEAK = 1e-4  # -80 dB: three steps of 16-bit audio, so dither alone is silence
MIN_SECONDS = 0.1

_ENERGY_WINDOW = 400
_ACTIVE_RMS = 0.1
_MARGIN_FRAMES = 10
# SWIPE's windows hop by up to 1024 samples from the start: a lead of whole blocks keeps them in place.
_BLOCK = 5120


@dataclass(frozen=True)
class Speech:
    samples: Floats  # at RATE; frame i is centred on sample i * HOP
    times: Floats  # of each frame, in seconds on the file's own axis
    levels: Floats  # of each frame, in dB re the active level
    spoken: Indices  # the frames left when the ends are trimmed and the pauses dropped


def prepare(samples: Floats, rate: int) -> Speech:
    if len(samples) < MIN_SECONDS * rate:
        raise Undefined("is shorter than 100 ms")
    if np.ptp(samples) < 2 * SILENT_PEAK:
        raise Undefined("is silent")
    # Silence around the file lets the filters ring out the same with and without padding.
    samples = np.pad(samples, rate // 10)
    if rate != RATE:
        samples = soxr.resample(samples, rate, RATE)
    samples = signal.sosfilt(signal.butter(4, 50, "highpass", fs=RATE, output="sos"), samples)
    energy = _running_energy(samples)
    active = energy[energy > energy.max() * 1e-3].mean()
    onset = int(np.argmax(samples**2 > active * 0.1))
    audible = np.flatnonzero(energy > active * 1e-5)
    start = onset - _BLOCK * max(1, -(-(onset - int(audible[0])) // _BLOCK))
    stop = int(audible[-1]) + _MARGIN_FRAMES * HOP
    padded = np.pad(samples, (_BLOCK, _MARGIN_FRAMES * HOP))[start + _BLOCK : stop + _BLOCK]
    levels = 10 * np.log10(_running_energy(padded)[::HOP] / active + 1e-12)
    times = (start + HOP * np.arange(len(levels))) / RATE - (rate // 10) / rate
    return Speech(padded * (_ACTIVE_RMS / np.sqrt(active)), times, levels, _spoken_frames(levels))


def _running_energy(samples: Floats) -> Floats:
    """Mean square of the 25 ms around every sample."""
    total = np.cumsum(np.pad(samples**2, (_ENERGY_WINDOW // 2 + 1, _ENERGY_WINDOW // 2 - 1)))
    return np.asarray((total[_ENERGY_WINDOW:] - total[:-_ENERGY_WINDOW]) / _ENERGY_WINDOW)


def _spoken_frames(levels: Floats) -> Indices:
    loud = np.flatnonzero(levels > -20)
    span = np.arange(max(loud[0] - _MARGIN_FRAMES, 0), min(loud[-1] + _MARGIN_FRAMES + 1, len(levels)))
    return span[levels[span] > -30]
