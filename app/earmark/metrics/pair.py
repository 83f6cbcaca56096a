"""What a metric is given: a clip with its reference, prompt and text. It is aligned once for all metrics."""

from collections.abc import Collection, Mapping
from functools import cached_property
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.dtw import Warp, dtw
from earmark.dsp.level import FRAME_SECONDS
from earmark.dsp.pitch.contours import Contours, sample_contour
from earmark.errors import Undefined
from earmark.metrics.recording import Recording

if TYPE_CHECKING:
    from earmark.voice.inversion.measures import Articulations
    from earmark.voice.inversion.model import Estimate

# Two files have the same timing if this share of the DTW path is this near to a straight line.
_DIAGONAL_SHARE = 0.9
_DIAGONAL_SECONDS = 2.5 * FRAME_SECONDS


class Pair:
    """`inputs` holds those of the reference and the prompt that are at hand."""

    def __init__(self, test: Recording, inputs: Mapping[str, Recording], text: str | None = None) -> None:
        self.test, self.inputs, self._text, self.options = test, inputs, text or "", test.options
        self.declared: Collection[str] | None = None  # the inputs of the metric that is being computed

    @property
    def reference(self) -> Recording:
        return self.inputs[self._checked("reference")]

    @property
    def prompt(self) -> Recording:
        return self.inputs[self._checked("prompt")]

    @property
    def voice(self) -> Recording:
        """The voice that the clip should have: the prompt, or else the reference."""
        return self.prompt if "prompt" in self.inputs else self.reference

    @property
    def text(self) -> str:
        self._checked("text")
        return self._text

    def _checked(self, name: str) -> str:
        """A score is stored under its declared inputs, so reading any other would leave it stale."""
        if self.declared is not None and name not in self.declared:
            raise LookupError(f"add {name!r} to the metric's inputs")
        return name

    @property
    def seconds(self) -> float:
        return sum(side.source.seconds for side in (self.test, *self.inputs.values()))

    @property
    def has_audio(self) -> bool:
        return self.reference.source.audio is not None and self.test.source.audio is not None

    @property
    def has_ready_cepstra(self) -> bool:
        return self.reference.source.cepstra is not None and self.test.source.cepstra is not None

    @cached_property
    def cepstra(self) -> tuple[Floats, Floats]:
        if not (self.has_audio or self.has_ready_cepstra):
            raise Undefined("both files must be audio, or both cepstra")
        reference, test = self.reference.cepstra, self.test.cepstra
        if reference.shape[1] != test.shape[1]:
            raise Undefined(f"the frames hold {reference.shape[1] + 1} and {test.shape[1] + 1} coefficients")
        return reference, test

    @cached_property
    def warp(self) -> Warp:
        """On mel-cepstra: aligning on F0 would hide the errors being measured."""
        return dtw(*self.cepstra, diagonal_weight=1 if self.has_ready_cepstra else 2)

    @cached_property
    def path(self) -> tuple[Floats, Floats]:
        """The warp in seconds: the reference's times, and the test's."""
        warp = self.warp
        return self.reference.cepstra_times[warp.first], self.test.cepstra_times[warp.second]

    @cached_property
    def contours(self) -> Contours:
        """Both contours on the reference's frames."""
        reference, test = self.reference, self.test
        warpable = self.has_audio or self.has_ready_cepstra
        if self.options.align == "dtw" and not warpable:
            raise Undefined("--align dtw needs audio or cepstra on both sides; F0 is never aligned on itself")
        on_time_axis = self.options.align == "none" or not warpable
        if on_time_axis and not (reference.has_times or test.has_times):
            frames = len(reference.f0)
            return Contours(None, reference.f0, np.pad(test.f0, (0, frames))[:frames])
        span = self._sounding_span()
        times = reference.times[span]
        lags, alignment = (0.0, "none") if on_time_axis else self._lags(times)
        return Contours(
            times, reference.f0[span], sample_contour(test.times, test.f0, times + lags), alignment
        )

    @cached_property
    def event_contours(self) -> Contours:
        return self.contours.within([(event.start, event.end) for event in self.reference.events])

    @cached_property
    def articulation(self) -> "Articulations":
        """The movements estimated from both sounds, and the measured ones if there are any."""
        from earmark.voice.inversion.measures import compare  # slow to import, and seldom needed

        model, ema = self.reference.source.inverter, self.reference.source.ema
        if model is None:
            raise Undefined("there is no inversion model")
        target = self.reference.cached(_estimate)
        converted = model.estimate(self.test.samples, self.test.rate)
        return compare(model, target, converted, None if isinstance(ema, str) else ema)

    def _sounding_span(self) -> slice:
        """A tracked reference counts from its first spoken or voiced frame to its last."""
        if self.reference.source.contour is not None:
            return slice(None)
        sounding = np.concatenate([np.flatnonzero(self.reference.f0), self.reference.speech.spoken])
        return slice(sounding.min(), sounding.max() + 1)

    def _lags(self, times: Floats) -> tuple[Floats | float, str]:
        """How much later the test says what the reference says at `times`."""
        path_times, test_times = self.path
        path_lags = test_times - path_times
        straight = np.abs(path_lags - median(path_lags.tolist())) <= _DIAGONAL_SECONDS
        if self.options.align == "auto" and straight.mean() >= _DIAGONAL_SHARE:
            lag = float(path_lags[straight].mean())
            return lag, "none" if abs(lag) < FRAME_SECONDS else "shift"
        first = np.flatnonzero(np.diff(self.warp.first, prepend=-1))
        middle = first + np.diff(first, append=len(path_lags)) // 2
        return np.interp(times, path_times[middle], path_lags[middle]), "dtw"


def _estimate(reference: Recording) -> "Estimate":
    assert reference.source.inverter is not None
    return reference.source.inverter.estimate(reference.samples, reference.rate)
