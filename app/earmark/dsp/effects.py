"""Sounds that the server makes itself: anchors, ruined copies for gold trials, and the headphone tones.

An effect is named by a string, which is stored with the trial.
"""

import re
from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.spectral.spectra import blocks
from earmark.errors import BadInput

RUINED, BACKWARDS = "ruined", "backwards"
STOP_BAND = 8 / 7  # of the cut-off: 4 kHz for the 3.5 kHz anchor
TONES_SECONDS = 4.0
_STOP_DB = 60
_FRAMES_AT_ONCE = 2**16
_TONE_HZ, _TONE_PEAK, _RAMP_SECONDS = 200, 0.1, 0.1
_TONE_GAINS = {"n": (1, 1), "q": (10 ** (-6 / 20),) * 2, "a": (1, -1)}  # normal, quiet, in antiphase

Samples = NDArray[np.float64]  # frames by channels


class Frames(Protocol):
    """Samples that need not be in memory. Only slices that lie within them are asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Samples: ...


def low_pass(cutoff_hz: int) -> str:
    return f"lowpass-{cutoff_hz}"


def tones(order: str) -> str:
    return f"tones-{order}"


def check_effect(effect: str, rate: int, *, of_a_clip: bool) -> None:
    """Validates an effect's name that came in a request."""
    known = re.fullmatch(
        f"{RUINED}|{BACKWARDS}|lowpass-([1-9][0-9]00)" if of_a_clip else "tones-[nqa]{3}()", effect
    )
    if not known or int(known[1] or 0) * STOP_BAND >= rate / 2:
        raise BadInput(f"there is no effect {effect!r:.40} for this audio")


def effect_blocks(effect: str, samples: Frames, rate: int) -> Iterator[Samples]:
    """The changed sound, a block at a time."""
    if effect == BACKWARDS:
        return (samples[part][::-1] for part in reversed([*blocks(len(samples), _FRAMES_AT_ONCE)]))
    if effect == RUINED:
        return _ruined(samples, rate)
    return _low_passed(samples, rate, int(effect.removeprefix("lowpass-")))


def make_tones(effect: str, rate: int) -> Samples:
    """Three stereo tones of a second, half a second apart."""
    times = np.arange(rate) / rate
    ramps = np.sin(np.pi / 2 * np.minimum(1, np.minimum(times, 1 - times) / _RAMP_SECONDS)) ** 2
    tone = np.append(_TONE_PEAK * ramps * np.sin(2 * np.pi * _TONE_HZ * times), np.zeros(rate // 2))
    parts = [np.outer(tone, _TONE_GAINS[kind]) for kind in effect.removeprefix("tones-")]
    return np.concatenate(parts)[: round(TONES_SECONDS * rate)]


def _low_passed(samples: Frames, rate: int, cutoff_hz: int) -> Iterator[Samples]:
    """Flat up to the cut-off, and without delay, so that it stays aligned with the original."""
    from scipy import signal  # slow to import

    width_hz = cutoff_hz * (STOP_BAND - 1)
    length, beta = signal.kaiserord(_STOP_DB, width_hz / (rate / 2))
    taps = signal.firwin(length | 1, cutoff_hz + width_hz / 2, window=("kaiser", beta), fs=rate)
    margin = len(taps) // 2
    for part in blocks(len(samples), _FRAMES_AT_ONCE):
        start, stop = max(0, part.start - margin), min(len(samples), part.stop + margin)
        filtered = signal.oaconvolve(samples[start:stop], taps[:, None], mode="same", axes=0)
        yield filtered[part.start - start : part.stop - start]


def _ruined(samples: Frames, rate: int) -> Iterator[Samples]:
    """Garbled, buzzing and noisy, so that it is bad on any scale. Noise alone might be rated as natural."""
    slice_frames, spread, rng = rate // 8, _standard_deviation(samples), np.random.default_rng(0)
    for part in blocks(len(samples), slice_frames):
        piece, frames = samples[part], np.arange(part.start, part.stop)
        turned = piece[np.minimum(slice_frames - 1 - np.arange(len(piece)), len(piece) - 1)]
        buzzing = turned * np.sign(np.sin(2 * np.pi * 70 * frames / rate))[:, None]
        yield buzzing + rng.uniform(-1, 1, (len(piece), 1)) * spread


def _standard_deviation(samples: Frames) -> float:
    parts = (samples[part] for part in blocks(len(samples), _FRAMES_AT_ONCE))
    count, total, squares = np.sum([(part.size, part.sum(), np.square(part).sum()) for part in parts], axis=0)
    return float(np.sqrt(max(0, squares / count - (total / count) ** 2)))
