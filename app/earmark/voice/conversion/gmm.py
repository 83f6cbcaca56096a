"""Joint-density GMM conversion with maximum-likelihood parameter generation (Toda et al. 2007)."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.linalg import solveh_banded

from earmark.dsp.arrays import Floats
from earmark.voice.conversion.analysis import ORDER
from earmark.voice.conversion.mixture import CepstralMap, Shapes, fit_mixture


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


def with_deltas(statics: Floats) -> Floats:
    """Each frame followed by half the difference between its neighbours."""
    padded = np.pad(statics, ((1, 1), (0, 0)), "edge")
    return np.hstack([statics, (padded[2:] - padded[:-2]) / 2])


def likeliest_trajectory(means: Floats, variances: Floats) -> Floats:
    """Solves (W' D^-1 W) y = W' D^-1 E for every dimension, where W is `with_deltas`.

    The first and last frames lack a neighbour, so their deltas do not count.
    """
    static_means, delta_means = np.split(means.T, 2)
    static_weights, delta_weights = np.split(1 / variances.T, 2)
    inner = delta_weights[:, 1:-1]
    pull = inner * delta_means[:, 1:-1] / 2
    right = static_weights * static_means
    right[:, 2:] += pull
    right[:, :-2] -= pull
    bands = np.zeros((3, *right.shape))
    bands[0] = static_weights
    bands[0, :, 2:] += inner / 4
    bands[0, :, :-2] += inner / 4
    bands[2, :, :-2] = -inner / 4
    # End to end, the dimensions make one banded system, as no band reaches from one to the next.
    return np.asarray(solveh_banded(bands.reshape(3, -1), right.ravel(), lower=True).reshape(right.shape).T)
