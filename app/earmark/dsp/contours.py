"""Two F0 contours on one time axis."""

from dataclasses import dataclass

import numpy as np

from earmark.dsp.arrays import Floats, Mask
from earmark.errors import Undefined


@dataclass(frozen=True)
class Contours:
    times: Floats  # seconds, on the reference's own axis
    reference: Floats  # Hz; 0 is unvoiced
    test: Floats
    alignment: str = "none"

    @property
    def voiced(self) -> Mask:
        """The frames voiced in both."""
        return np.asarray((self.reference > 0) & (self.test > 0))

    def voiced_values(self) -> tuple[Floats, Floats]:
        voiced = self.voiced
        if not voiced.any():
            raise Undefined("no frame is voiced in both files")
        return self.reference[voiced], self.test[voiced]

    def stretches(self) -> list[slice]:
        """The runs of two or more frames voiced in both."""
        edges = np.flatnonzero(np.diff(self.voiced, prepend=False, append=False)).reshape(-1, 2)
        runs = [slice(start, stop) for start, stop in edges if stop - start > 1]
        if not runs:
            raise Undefined("no two neighbouring frames are voiced in both files")
        return runs


def sample_contour(times: Floats, f0: Floats, at: Floats) -> Floats:
    """F0 at other times: interpolated between voiced frames, and never towards 0 Hz."""
    voicing = np.interp(at, times, (f0 > 0).astype(float), left=0, right=0)
    return np.where(voicing >= 0.5, np.interp(at, times, f0) / np.maximum(voicing, 0.5), 0.0)
