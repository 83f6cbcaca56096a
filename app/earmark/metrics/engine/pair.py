"""What the metrics share: each file is analysed once, and each pair aligned once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from earmark.dsp.arrays import Floats
from earmark.dsp.cepstra import mel_cepstra
from earmark.dsp.contours import Contours, sample_contour
from earmark.dsp.dtw import Warp, dtw
from earmark.dsp.f0 import track_f0
from earmark.dsp.level import FRAME_SECONDS, Speech, prepare
from earmark.errors import Undefined
from earmark.formats.audio import Audio
from earmark.metrics.base import Metric, Options, Score

# Two files have the same timing if this share of the DTW path is this near to a straight line.
_DIAGONAL_SHARE = 0.9
_DIAGONAL_SECONDS = 2.5 * FRAME_SECONDS
_threads = ThreadpoolController()


class Recording:
    def __init__(self, audio: Audio, options: Options, *, role: str) -> None:
        self.audio, self.options, self.role = audio, options, role

    @cached_property
    def speech(self) -> Speech:
        try:
            return prepare(self.audio.mono(), self.audio.rate)
        except Undefined as why:
            raise Undefined(f"the {self.role} {why}") from why

    @cached_property
    def f0(self) -> Floats:
        return track_f0(self.speech, floor_hz=self.options.f0_floor, ceiling_hz=self.options.f0_ceiling)

    @cached_property
    def cepstra(self) -> Floats:
        return mel_cepstra(self.speech, self.f0)


class Pair:
    def __init__(self, reference: Recording, test: Recording) -> None:
        self.reference, self.test, self.options = reference, test, reference.options

    @cached_property
    def warp(self) -> Warp:
        """On mel-cepstra: aligning on F0 would hide the errors being measured."""
        return dtw(self.reference.cepstra, self.test.cepstra)

    @cached_property
    def contours(self) -> Contours:
        """Both contours on the reference's frames, from its first spoken or voiced one to its last."""
        speech = self.reference.speech
        sounding = np.concatenate([speech.spoken, np.flatnonzero(self.reference.f0)])
        span = slice(sounding.min(), sounding.max() + 1)
        times = speech.times[span]
        lags, alignment = self._lags(times)
        test = sample_contour(self.test.speech.times, self.test.f0, times + lags)
        return Contours(times, self.reference.f0[span], test, alignment)

    def score(self, metric: Metric) -> Score:
        try:
            score = metric.compute(self)
        except Undefined as why:
            return Score(None, str(why))
        if "align" in metric.settings:
            return replace(score, details={**score.details, "alignment": self.contours.alignment})
        return score

    def _lags(self, times: Floats) -> tuple[Floats | float, str]:
        """How much later the test says what the reference says at `times`."""
        if self.options.align == "none":
            return 0.0, "none"
        reference, test, path = self.reference.speech, self.test.speech, self.warp
        path_times = reference.times[reference.spoken[path.first]]
        path_lags = test.times[test.spoken[path.second]] - path_times
        straight = np.abs(path_lags - np.median(path_lags)) <= _DIAGONAL_SECONDS
        if self.options.align == "auto" and straight.mean() >= _DIAGONAL_SHARE:
            lag = float(path_lags[straight].mean())
            return lag, "none" if abs(lag) < FRAME_SECONDS else "shift"
        _, first, counts = np.unique(path.first, return_index=True, return_counts=True)
        middle = first + counts // 2
        return np.interp(times, path_times[middle], path_lags[middle]), "dtw"


class Scorer:
    """Scores any number of files against one reference."""

    def __init__(self, reference: Audio, metrics: Sequence[Metric], options: Options) -> None:
        self._reference, self._metrics = Recording(reference, options, role="reference"), metrics

    def score(self, test: Audio) -> dict[str, Score]:
        pair = Pair(self._reference, Recording(test, self._reference.options, role="file"))
        with _threads.limit(limits=1):  # on arrays this small, BLAS's threads only double the CPU time
            return {metric.name: pair.score(metric) for metric in self._metrics}
