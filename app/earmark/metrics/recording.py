"""One clip, reference or prompt. Each analysis of it runs once, when a metric first asks for it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.level import FRAME_SECONDS, Speech, check_audible, prepare
from earmark.dsp.pitch.contours import NO_FRAME_STEP
from earmark.dsp.pitch.f0 import CEILING_HZ, FLOOR_HZ, track_f0
from earmark.dsp.pitch.movements import find_movements
from earmark.dsp.spectral.cepstra import mel_cepstra
from earmark.errors import BadInput, Undefined
from earmark.formats.audio.decoding import Audio
from earmark.formats.tracks.contours import MAY_OVERRUN, Track
from earmark.formats.tracks.labels import Event
from earmark.metrics.options import Options

if TYPE_CHECKING:
    from earmark.formats.ema.reader import Ema
    from earmark.voice.inversion.model import Model as Inverter

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    """What is known of one utterance of one system."""

    audio: Audio | None = None
    contour: Track | None = None
    cepstra: Floats | None = None  # c0 first
    events: Sequence[Event] | str = "the utterance has no label file"  # a string says why there are none
    ema: "Ema | str" = "the utterance has no EMA file"
    inverter: "Inverter | None" = None  # of the reference's speaker

    @property
    def seconds(self) -> float:
        """Of audio and ready cepstra: a measure of how long the analysis may take."""
        frames = 0 if self.cepstra is None else len(self.cepstra)
        return frames * FRAME_SECONDS + (self.audio.seconds if self.audio else 0)


class Recording:
    def __init__(self, source: Source, options: Options, *, role: str) -> None:
        self.source, self.options, self.role = source, options, role
        self.language: str | None = None
        self.outputs: dict[object, Any] = {}  # by model: its output, or the exception that it raised
        self._cache: dict[Hashable, Any] = {}

    def cached(self, analyse: Callable[..., T], *arguments: Hashable) -> T:
        """`analyse(self, *arguments)`, kept, so that a reference is analysed once for all systems."""
        key = (analyse, *arguments)
        if key not in self._cache:
            self._cache[key] = analyse(self, *arguments)
        return self._cache[key]  # type: ignore[no-any-return]

    @property
    def rate(self) -> int:
        return self.audio.rate

    @cached_property
    def samples(self) -> Singles:
        """Mono, at the file's own rate and level. Not to be changed: the other metrics share them."""
        samples = self.audio.mono()
        check_audible(samples, self.rate, f"the {self.role}")
        samples.flags.writeable = False
        return samples

    @property
    def is_audible(self) -> bool:
        """False if it is silent, or too short to hold a word."""
        try:
            return bool(self.samples.size)
        except Undefined:
            if self.source.audio is None:
                raise
            return False

    @cached_property
    def speech(self) -> Speech:
        return prepare(self.samples, self.rate)

    @cached_property
    def cepstra(self) -> Floats:
        """Without c0."""
        if self.source.cepstra is not None:
            return self.source.cepstra[:, 1:]
        # Always on the default F0, so that MCD has no settings.
        return mel_cepstra(self.speech, self.cached(_tracked, "swipe", FLOOR_HZ, CEILING_HZ))

    @property
    def cepstra_times(self) -> Floats:
        if self.source.cepstra is None:
            return self.speech.times[self.speech.spoken]
        return self._frame_times(len(self.source.cepstra))

    @property
    def has_times(self) -> bool:
        contour = self.source.contour
        return contour is None or contour.times is not None or self.options.frame_ms is not None

    @cached_property
    def f0(self) -> Floats:
        if self.source.contour is not None:
            return self.source.contour.f0
        if self.source.audio is None or self.options.f0 == "given":
            raise Undefined(f"the {self.role} has no F0 contour")
        return self.cached(_tracked, self.options.f0, self.options.f0_floor, self.options.f0_ceiling)

    @property
    def voiced_f0(self) -> Floats:
        """Pauses are left out, since a tracker may follow the hum or noise in them."""
        f0 = self.f0 if self.source.contour is not None else self.f0[self.speech.spoken]
        if not f0.any():
            raise Undefined(f"the {self.role} has no voiced frame")
        return f0[f0 > 0]

    @cached_property
    def times(self) -> Floats:
        """Of the values in `f0`, in seconds on the file's own axis."""
        frames, contour = len(self.f0), self.source.contour
        if contour is None:
            return self.speech.times
        if self.source.audio is not None:
            try:
                return contour.times_within(
                    self.seconds, frame_ms=self.options.frame_ms, name=f"the {self.role}'s contour"
                )
            except BadInput as why:
                raise Undefined(str(why)) from why
        return self._frame_times(frames) if contour.times is None else contour.times

    @property
    def seconds(self) -> float:
        return self.source.audio.seconds if self.source.audio else float(self.times[-1])

    @cached_property
    def events(self) -> list[Event]:
        """With points widened to their windows."""
        if self.options.events == "auto":
            if not (movements := find_movements(self.times, self.f0)):
                raise Undefined(f"the {self.role} has no rise or fall")
            return [Event(*movement) for movement in movements]
        labelled, reach = self.source.events, self.options.point_ms / 1000
        if isinstance(labelled, str) or not labelled:
            raise Undefined(labelled or "the labels mark no pitch event")
        if (last := max(event.start for event in labelled)) > self.seconds + MAY_OVERRUN:
            raise Undefined(
                f"a label starts at {last:.2f} s, past the reference's end at {self.seconds:.2f} s"
            )
        return [Event(e.start - reach, e.end + reach, e.label) if e.start == e.end else e for e in labelled]

    @property
    def audio(self) -> Audio:
        if self.source.audio is None:
            raise Undefined(f"the {self.role} is not audio")
        return self.source.audio

    def _frame_times(self, frames: int) -> Floats:
        if self.options.frame_ms is None:
            raise Undefined(NO_FRAME_STEP)
        return np.arange(frames, dtype=float) * (self.options.frame_ms / 1000)


def _tracked(recording: Recording, tracker: str, floor_hz: float, ceiling_hz: float) -> Floats:
    return track_f0(recording.speech, tracker=tracker, floor_hz=floor_hz, ceiling_hz=ceiling_hz)
