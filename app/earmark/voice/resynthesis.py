"""A recording through the WORLD vocoder, with the original F0 and envelope or new ones."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.level import FRAME_SECONDS, RATE, check_audible, prepare, resample
from earmark.dsp.pitch.contours import sample_contour, smoothed, voiced_runs
from earmark.dsp.pitch.f0 import track_f0, world
from earmark.errors import Undefined

_SMOOTHING_FRAMES = 2
_CONTOUR_MAY_LACK = 0.25  # seconds
_HIGHEST_PEAK = 0.95


class Vocoded:
    """The analysis that every stimulus of one recording shares. The slow parts run at the first `speak`."""

    def __init__(self, samples: Singles, rate: int, *, floor_hz: float, ceiling_hz: float) -> None:
        check_audible(samples, rate, "the recording")
        self.rate = max(rate, RATE)  # WORLD's aperiodicity reads past its arrays at lower rates
        self.signal = resample(samples, rate, self.rate).astype(np.float64)
        frames = int(len(self.signal) / self.rate / FRAME_SECONDS) + 1
        self.times = np.arange(frames, dtype=float) * FRAME_SECONDS
        speech = prepare(samples, rate)
        self.spoken_times = speech.times[speech.spoken]
        self._tracked = sample_contour(
            speech.times, track_f0(speech, floor_hz=floor_hz, ceiling_hz=ceiling_hz), self.times
        )
        if not self._tracked.any():
            raise Undefined("the recording has no voiced frame")
        self.fft_size: int = world().get_cheaptrick_fft_size(self.rate, floor_hz)
        self.original_f0 = np.zeros(frames)
        for run in voiced_runs(self.times, self._tracked, bridged_seconds=1.5 * FRAME_SECONDS):
            self.original_f0[run] = np.exp(smoothed(np.log(self._tracked[run]), reach=_SMOOTHING_FRAMES))

    def adopt(self, times: Floats, f0: Floats) -> Floats:
        """Samples another contour at this recording's voiced frames, interpolating over its gaps."""
        if not f0.any():
            raise Undefined("the contour has no voiced frame")
        if times[-1] < (needed := self.times[self.original_f0 > 0][-1]) - _CONTOUR_MAY_LACK:
            raise Undefined(
                f"the contour ends at {times[-1]:.2f} s, and the recording is voiced until {needed:.2f} s"
            )
        return np.where(self.original_f0 > 0, np.interp(self.times, times[f0 > 0], f0[f0 > 0]), 0.0)

    def towards(self, target: Floats, share: float) -> Floats:
        """The contour that lies `share` of the way to `target`, in semitones."""
        return np.asarray(self.original_f0 ** (1 - share) * target**share)

    def speak(self, f0: Floats, envelope: Floats | None = None) -> Floats:
        """Synthesises with this F0. The power envelope is the recording's by default."""
        envelope = self._envelope if envelope is None else envelope
        spoken = world().synthesize(f0, envelope, self._aperiodicity, self.rate, FRAME_SECONDS * 1000)
        return np.asarray(spoken[: len(self.signal)])

    @cached_property
    def _envelope(self) -> Floats:
        return self._analysed_by(world().cheaptrick)

    @cached_property
    def _aperiodicity(self) -> Floats:
        return self._analysed_by(partial(world().d4c, threshold=0))  # the tracker has decided the voicing

    def _analysed_by(self, method: Callable[..., Floats]) -> Floats:
        return method(self.signal, self._tracked, self.times, self.rate, fft_size=self.fft_size)


def unclipped_gain(clip: Floats | Singles) -> float:
    return _HIGHEST_PEAK / max(float(np.abs(clip).max()), _HIGHEST_PEAK)
