"""k-means codes of acoustics and of articulation, for their mutual information."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.arrays import Floats, Singles
from earmark.voice.inversion.summary import CODEBOOK_SIZES

_MOST_FRAMES = 20_000


@dataclass(frozen=True)
class Codebooks:
    centres: Floats  # the codebook of each of CODEBOOK_SIZES, one after the other

    @classmethod
    def fit(cls, frames: Floats | Singles) -> Self:
        from scipy.cluster.vq import kmeans2  # slow to import, and scoring needs none

        rng = np.random.default_rng(0)
        sample = frames[rng.permutation(len(frames))[:_MOST_FRAMES]].astype(np.float64)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # an unused code does no harm
            books = [kmeans2(sample, sample[:size], iter=25, minit="matrix")[0] for size in CODEBOOK_SIZES]
        return cls(np.concatenate(books))

    def codes(self, frames: Floats | Singles) -> NDArray[np.uint8]:
        """Sizes x frames."""
        scores = (self.centres**2).sum(axis=1) - 2 * frames @ self.centres.T
        books = np.split(scores, np.cumsum(CODEBOOK_SIZES)[:-1], axis=1)
        return np.array([book.argmin(axis=1) for book in books], np.uint8)
