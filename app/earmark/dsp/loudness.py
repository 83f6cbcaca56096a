"""Levels of a clip by ITU-R BS.1770, measured block by block so that a long clip takes little memory."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

from earmark.dsp.arrays import Floats
from earmark.dsp.level import SILENT_PEAK
from earmark.dsp.spectral.spectra import blocks

Block = NDArray[np.floating]  # frames by channels

_FULL_SCALE = 0.999
_FRAMES_AT_ONCE = 2**16
_LOWEST_METER_RATE = 8000  # its weighting filter turns at 1.5 kHz, and is unstable above Nyquist
_STEPS_A_SECOND, _STEPS_A_WINDOW = 10, 4
_SHORTEST_SECONDS = 0.5  # a shorter clip is repeated, to fill more than one window
_OFFSET_DB, _ABSOLUTE_GATE_DB, _RELATIVE_GATE_DB = -0.691, -70, -10
_SOUNDING_DB = -20  # under the strongest step


@dataclass(frozen=True)
class Levels:
    loudness: float | None  # LUFS as if played from one channel; None for silence
    loudest: float | None  # the same, of its loudest 0.4 s
    peak: float  # between the samples too, since resampling and playback reach those
    clipped: bool
    sounding_seconds: float  # how long it is within 20 dB of its strongest tenth of a second


def decibels(factor: float) -> float:
    return float(20 * np.log10(factor)) if factor else -np.inf


def factor(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def playable_channels(samples: Block) -> Block:
    """Mono and stereo stay; more channels are mixed down."""
    return samples if samples.shape[1] <= 2 else np.asarray(samples.mean(axis=1, keepdims=True))


class Meter:
    def __init__(self, rate: int, channels: int) -> None:
        played = 2 if channels == 2 else 1
        self._short_frames = int(np.ceil(_SHORTEST_SECONDS * rate))
        self._start = np.empty((0, played))
        self._at_limit, self._clipped = np.zeros((2, channels), bool), False
        self._lowest, self._highest = np.full(played, np.inf), np.full(played, -np.inf)
        self._oversampler, self._peak = soxr.ResampleStream(1, 4, played), 0.0
        self._energies = _StepEnergies(rate, played)

    def add(self, samples: Block) -> None:
        for part in blocks(len(samples), _FRAMES_AT_ONCE):
            self._look_for_clipping(samples[part])
            block = playable_channels(samples[part])
            self._start = np.concatenate([self._start, block[: self._short_frames - len(self._start)]])
            self._lowest = np.minimum(self._lowest, [channel.min() for channel in block.T])
            self._highest = np.maximum(self._highest, [channel.max() for channel in block.T])
            self._raise_peak(block, last=False)
            self._energies.add(block)

    def finish(self) -> Levels:
        self._raise_peak(self._start[:0], last=True)
        peak = float(max(self._peak, *self._highest, *-self._lowest))
        if (self._highest - self._lowest).max() < 2 * SILENT_PEAK:
            return Levels(None, None, peak, self._clipped, 0.0)
        repeats = int(np.ceil(self._short_frames / len(self._start)))
        self._energies.add(np.tile(self._start, (repeats - 1, 1)))
        steps = self._energies.finish()
        sounding = float(np.sum(steps > steps.max() * 10 ** (_SOUNDING_DB / 10))) / _STEPS_A_SECOND
        windows = np.convolve(steps, np.ones(_STEPS_A_WINDOW) / _STEPS_A_WINDOW, "valid")
        channels = self._start.shape[1]
        # Gated as if at full scale, so that the absolute gate does not take a quiet clip for silence.
        audible = windows[windows > peak**2 * 10 ** ((_ABSOLUTE_GATE_DB - _OFFSET_DB) / 10)]
        if not len(audible):
            return Levels(None, None, peak, self._clipped, 0.0)
        gated = audible[audible > audible.mean() * 10 ** (_RELATIVE_GATE_DB / 10)]
        loudness, loudest = _OFFSET_DB + 10 * np.log10(np.array([gated.mean(), gated.max()]) / channels)
        return Levels(float(loudness), float(loudest), peak, self._clipped, sounding)

    def _look_for_clipping(self, block: Block) -> None:
        at_limit = np.concatenate([self._at_limit[-2:], np.abs(block) >= _FULL_SCALE])
        self._clipped |= bool((at_limit[2:] & at_limit[1:-1] & at_limit[:-2]).any())
        self._at_limit = at_limit

    def _raise_peak(self, block: Block, *, last: bool) -> None:
        oversampled = self._oversampler.resample_chunk(block.astype(np.float32), last=last)
        self._peak = float(np.abs(oversampled).max(initial=self._peak))


class _StepEnergies:
    """The K-weighted mean square of each tenth of a second, summed over the channels."""

    def __init__(self, rate: int, channels: int) -> None:
        import pyloudnorm  # it loads scipy.signal, which is slow to import

        self._rate = max(rate, _LOWEST_METER_RATE)
        self._resampler = None
        if rate != self._rate:
            self._resampler = soxr.ResampleStream(rate, self._rate, channels, dtype="float64")
        stages = (
            pyloudnorm.IIRfilter(4.0, 2**-0.5, 1500.0, self._rate, "high_shelf"),
            pyloudnorm.IIRfilter(0.0, 0.5, 38.0, self._rate, "high_pass"),
        )
        self._sections = np.array([[*stage.b, *stage.a] for stage in stages])
        self._state = np.zeros((len(stages), 2, channels))
        self._sums: Floats = np.zeros(0)
        self._frames = 0

    def add(self, block: Block, *, last: bool = False) -> None:
        from scipy import signal

        samples = block.astype(np.float64)
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, last=last)
        if len(samples):
            weighted, self._state = signal.sosfilt(self._sections, samples, axis=0, zi=self._state)
            steps = (self._frames + np.arange(len(samples))) * _STEPS_A_SECOND // self._rate
            sums = np.asarray(np.bincount(steps, np.einsum("ij,ij->i", weighted, weighted)), np.float64)
            sums[: len(self._sums)] += self._sums
            self._sums, self._frames = sums, self._frames + len(samples)

    def finish(self) -> Floats:
        """A last step counts if half of it is there."""
        self.add(np.empty((0, self._state.shape[2])), last=True)
        step_frames = self._rate / _STEPS_A_SECOND
        return self._sums[: round(self._frames / step_frames)] / step_frames
