"""Gaussian mixtures of one or two speakers' features, and the base of the conversion methods that use them.

Frames have the shape (frames, features, speakers). A feature covaries only with the same feature of the
other speaker, so each block of a covariance matrix is diagonal, as in Toda, Black and Tokuda (2007).
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np

from earmark.dsp.arrays import Floats

_KMEANS_STEPS = 8
_EM_STEPS = 15
_PRIOR_FRAMES = 4.0  # of the whole data in every component, so that none can collapse or stay empty
_VARIANCE_FLOOR = 1e-3  # as a share of each feature's variance
_LEAST_LOG_POSTERIOR = -60  # smaller ones end in subnormal numbers, which are slow

Shapes = Mapping[str, tuple[int, ...]]


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # components
    means: Floats  # components, features, speakers
    covariances: Floats  # components, features, speakers, speakers

    def of_source(self) -> "Mixture":
        """The first speaker's marginal."""
        return Mixture(self.weights, self.means[..., :1], self.covariances[..., :1, :1])

    def posteriors(self, frames: Floats) -> Floats:
        """Frames by components."""
        return self._posteriors(_moments(frames))

    def _posteriors(self, moments: Floats) -> Floats:
        # A Gaussian's log density is linear in a frame's moments: one matrix product serves all components.
        precisions = np.linalg.inv(self.covariances)
        linear = np.einsum("mfab,mfb->mfa", precisions, self.means)
        rows, columns = np.triu_indices(self.means.shape[2])
        quadratic = precisions[..., rows, columns] * np.where(rows == columns, -0.5, -1)
        spread = np.linalg.slogdet(self.covariances)[1] + (linear * self.means).sum(axis=2)
        scores = moments @ np.concatenate([linear, quadratic], axis=2).reshape(len(linear), -1).T
        scores += np.log(self.weights) - spread.sum(axis=1) / 2
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(np.maximum(scores, _LEAST_LOG_POSTERIOR, out=scores), out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return np.asarray(scores)


@dataclass(frozen=True)
class CepstralMap(ABC):
    """From the source's cepstra to the target's. Any field that a method adds is an array."""

    name: ClassVar[str]
    shapes: ClassVar[Shapes]  # of each array, for one component

    mixture: Mixture

    @classmethod
    @abstractmethod
    def fit(cls, source: Floats, target: Floats, mixtures: int, previous: Self | None) -> Self:
        """From aligned frames with deltas. `previous` was fitted to an earlier alignment."""

    @abstractmethod
    def convert(self, cepstra: Floats) -> Floats:
        """A whole utterance, without deltas."""

    def arrays(self) -> dict[str, Floats]:
        return vars(self.mixture) | {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        mixture = Mixture(*(arrays[field.name] for field in fields(Mixture)))
        return cls(mixture, *(arrays[field.name] for field in fields(cls)[1:]))


def fit_mixture(frames: Floats, components: int, *, start: Mixture | None = None) -> Mixture:
    """By EM, from `start` or else from k-means. Nothing is random."""
    moments = _moments(frames)
    prior = _PRIOR_FRAMES * moments.mean(axis=0)
    speakers = frames.shape[2]
    floor = (_VARIANCE_FLOOR * frames.var(axis=0) + 1e-10)[..., None] * np.eye(speakers)
    rows, columns = np.triu_indices(speakers)

    def maximised(posteriors: Floats) -> Mixture:
        counts = posteriors.sum(axis=0) + _PRIOR_FRAMES
        averages = ((posteriors.T @ moments + prior) / counts[:, None]).reshape(components, len(floor), -1)
        means = averages[..., :speakers]
        products = np.empty((*means.shape, speakers))
        products[..., rows, columns] = products[..., columns, rows] = averages[..., speakers:]
        return Mixture(
            counts / counts.sum(), means, products - means[..., None] * means[..., None, :] + floor
        )

    mixture = start or maximised(_kmeans_memberships(frames.reshape(len(frames), -1), components))
    for _ in range(_EM_STEPS):
        mixture = maximised(mixture._posteriors(moments))
    return mixture


def _moments(frames: Floats) -> Floats:
    """Of each feature: the speakers' values, then their distinct products."""
    rows, columns = np.triu_indices(frames.shape[2])
    return np.concatenate([frames, frames[..., rows] * frames[..., columns]], axis=2).reshape(len(frames), -1)


def _kmeans_memberships(points: Floats, count: int) -> Floats:
    # Steps of the golden ratio spread the first centres over the corpus, whatever period its sentences have.
    centres = points[(np.arange(1, count + 1) * (5**0.5 - 1) / 2 % 1 * len(points)).astype(np.intp)]
    for _ in range(_KMEANS_STEPS):
        nearest = np.argmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)
        memberships = np.eye(count)[nearest]
        centres = (memberships.T @ points + centres) / (memberships.sum(axis=0) + 1)[:, None]
    return np.asarray(memberships)
