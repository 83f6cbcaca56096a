"""Joint-density GMM conversion with MLPG (Toda, Black and Tokuda 2007)."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.voice.conversion.analysis import ORDER
from earmark.voice.conversion.mapping import CepstralMap, Shapes
from earmark.voice.conversion.mixture import fit_mixture
from earmark.voice.conversion.trajectory import likeliest_trajectory, with_deltas


@dataclass(frozen=True)
class JointGmm(CepstralMap):
    name = "gmm"
    shapes: ClassVar[Shapes] = {"weights": (), "means": (2 * ORDER, 2), "covariances": (2 * ORDER, 2, 2)}

    @classmethod
    def fit(cls, source: Floats, target: Floats, mixtures: int, previous: Self | None) -> Self:
        start = previous.mixture if previous else None
        return cls(fit_mixture(np.stack([source, target], axis=2), mixtures, start=start))

    def convert(self, cepstra: Floats) -> Floats:
        source = with_deltas(cepstra)
        likeliest = self.mixture.of_source().posteriors(source[..., None]).argmax(axis=1)
        means, covariances = self.mixture.means[likeliest], self.mixture.covariances[likeliest]
        slopes = covariances[..., 1, 0] / covariances[..., 0, 0]
        return likeliest_trajectory(
            means[..., 1] + slopes * (source - means[..., 0]),
            covariances[..., 1, 1] - slopes * covariances[..., 1, 0],
        )
