"""A recording through the WORLD vocoder, with its own F0 or another."""

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.contours import sample_contour, smoothed, voiced_runs
from earmark.dsp.f0 import track_f0
from earmark.dsp.level import FRAME_SECONDS, RATE, check_audible, prepare, resample
from earmark.dsp.native import world
from earmark.errors import Undefined

_SMOOTHING_FRAMES = 2
_CONTOUR_MAY_LACK = 0.25  # seconds


class Vocoded:
    """The analysis that every stimulus of one recording shares, so that they differ in F0 alone."""

    def __init__(self, samples: Singles, rate: int, *, floor_hz: float, ceiling_hz: float) -> None:
        check_audible(samples, rate, "the recording")
        self.rate = max(rate, RATE)  # WORLD's aperiodicity reads past its arrays at lower rates
        signal = resample(samples, rate, self.rate).astype(np.float64)
        self._length = len(signal)
        self.times = np.arange(int(len(signal) / self.rate / FRAME_SECONDS) + 1, dtype=float) * FRAME_SECONDS
        speech = prepare(samples, rate)
        tracked = sample_contour(
            speech.times, track_f0(speech, floor_hz=floor_hz, ceiling_hz=ceiling_hz), self.times
        )
        if not tracked.any():
            raise Undefined("the recording has no voiced frame")
        size = world().get_cheaptrick_fft_size(self.rate, floor_hz)
        self._envelope = world().cheaptrick(signal, tracked, self.times, self.rate, fft_size=size)
        # Threshold 0: the tracker has decided the voicing.
        self._aperiodicity = world().d4c(signal, tracked, self.times, self.rate, threshold=0, fft_size=size)
        self.own_f0 = np.zeros(len(tracked))
        for run in voiced_runs(self.times, tracked, bridged_seconds=1.5 * FRAME_SECONDS):
            self.own_f0[run] = np.exp(smoothed(np.log(tracked[run]), reach=_SMOOTHING_FRAMES))

    def adopt(self, times: Floats, f0: Floats) -> Floats:
        """Another contour on this recording's voiced frames, bridged where it has gaps of its own."""
        if not f0.any():
            raise Undefined("the contour has no voiced frame")
        if times[-1] < (needed := self.times[self.own_f0 > 0][-1]) - _CONTOUR_MAY_LACK:
            raise Undefined(
                f"the contour ends at {times[-1]:.2f} s, and the recording is voiced until {needed:.2f} s"
            )
        return np.where(self.own_f0 > 0, np.interp(self.times, times[f0 > 0], f0[f0 > 0]), 0.0)

    def towards(self, target: Floats, share: float) -> Floats:
        """The contour that lies `share` of the way to `target`, in semitones."""
        return np.asarray(self.own_f0 ** (1 - share) * target**share)

    def speak(self, f0: Floats) -> Floats:
        spoken = world().synthesize(f0, self._envelope, self._aperiodicity, self.rate, FRAME_SECONDS * 1000)
        return np.asarray(spoken[: self._length])
