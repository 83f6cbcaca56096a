"""Two F0 contours on one time axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.dsp.arrays import Floats, Indices, Mask
from earmark.errors import Undefined

NO_FRAME_STEP = "a contour has no times; give --frame-ms"


@dataclass(frozen=True)
class Contours:
    times: Floats | None  # seconds, on the reference's own axis; None if neither file has any
    reference: Floats  # Hz; 0 is unvoiced
    test: Floats
    alignment: str = "none"
    events: Sequence[slice] | None = None  # if set, only these frames count

    def seconds(self) -> Floats:
        if self.times is None:
            raise Undefined(NO_FRAME_STEP)
        return self.times

    def within(self, spans: Sequence[tuple[float, float]]) -> "Contours":
        """Restricted to events, each given by its start and end in seconds."""
        times = self.seconds()
        bounds = (np.searchsorted(times, [start - 1e-9, end + 1e-9]) for start, end in spans)
        return replace(self, events=[slice(*pair) for pair in bounds])

    @property
    def voiced(self) -> Mask:
        """The frames that count and are voiced in both."""
        counted = np.full(len(self.reference), self.events is None)
        for event in self.events or ():
            counted[event] = True
        return np.asarray(counted & (self.reference > 0) & (self.test > 0))

    def voiced_values(self) -> tuple[Floats, Floats]:
        voiced = self.voiced
        if not voiced.any():
            raise Undefined(f"no frame{self._where} is voiced in both files")
        return self.reference[voiced], self.test[voiced]

    def neighbours(self) -> Indices:
        """The frames that are voiced in both, as is the one after them."""
        voiced = self.voiced
        if not len(frames := np.flatnonzero(voiced[:-1] & voiced[1:])):
            raise Undefined(f"no two neighbouring frames{self._where} are voiced in both files")
        return frames

    def sections(self) -> list[Indices]:
        """The frames voiced in both of each event, or of each unbroken stretch. Each has two or more."""
        self.neighbours()
        voiced = self.voiced
        edges = np.flatnonzero(np.diff(voiced, prepend=False, append=False)).reshape(-1, 2)
        spans = [slice(*pair) for pair in edges] if self.events is None else self.events
        found = [frames for span in spans if len(frames := span.start + np.flatnonzero(voiced[span])) > 1]
        if not found:
            raise Undefined("no event has two frames that are voiced in both files")
        return found

    @property
    def _where(self) -> str:
        return "" if self.events is None else " within the events"


def sample_contour(times: Floats, f0: Floats, at: Floats) -> Floats:
    """F0 at other times: interpolated between voiced frames, and never towards 0 Hz."""
    inside = (at > times[0] - 1e-9) & (at < times[-1] + 1e-9)
    voicing = np.interp(at, times, (f0 > 0).astype(float)) * inside
    return np.where(voicing >= 0.5, np.interp(at, times, f0) / np.maximum(voicing, 0.5), 0.0)


def voiced_runs(times: Floats, f0: Floats, *, bridged_seconds: float) -> list[Indices]:
    """The voiced frames, split wherever they are further apart than `bridged_seconds`."""
    voiced = np.flatnonzero(f0)
    return (
        np.split(voiced, np.flatnonzero(np.diff(times[voiced]) > bridged_seconds) + 1) if len(voiced) else []
    )


def smoothed(values: Floats, *, reach: int) -> Floats:
    """A running median, against tracking errors, then a running mean; each `reach` frames either side."""
    for average in (np.median, np.mean):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
        values = average(windows, axis=1)
    return values
