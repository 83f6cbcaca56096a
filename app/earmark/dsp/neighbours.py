"""Exact nearest neighbours among many points of few dimensions."""

import numpy as np

from earmark.dsp.arrays import Indices, Singles
from earmark.dsp.spectral.spectra import blocks

_BLOCK_QUERIES = 32
_FAR = 1e15


class Neighbours:
    """The points are dealt into small groups. The k nearest points lie in the k groups whose nearest
    member is nearest, so matrix products find those groups, and only their members are ranked."""

    def __init__(self, points: Singles, count: int) -> None:
        self._count = min(count, len(points))
        self._members = max(1, round(np.sqrt(len(points) / self._count) / 4))
        padded = np.pad(points, ((0, -len(points) % self._members), (0, 0)), constant_values=_FAR)
        self._groups = padded.reshape(-1, self._members, points.shape[1])
        # |q - p|^2 - |q|^2 = [q, 1] . [-2p, |p|^2]
        terms = np.concatenate([-2 * self._groups, (self._groups**2).sum(axis=2, keepdims=True)], axis=2)
        self._layers = np.ascontiguousarray(terms.transpose(1, 2, 0))

    def nearest(self, queries: Singles) -> tuple[Indices, Singles]:
        """For each query the points' indices and their distances, nearest first."""
        found = [self._search(queries[block]) for block in blocks(len(queries), _BLOCK_QUERIES)]
        indices, distances = map(np.concatenate, zip(*found, strict=True))
        return indices, distances

    def _search(self, queries: Singles) -> tuple[Indices, Singles]:
        extended = np.column_stack([queries, np.ones(len(queries), np.float32)])
        least = extended @ self._layers[0]
        scores = np.empty_like(least)
        for layer in self._layers[1:]:
            np.minimum(least, np.matmul(extended, layer, out=scores), out=least)
        groups = np.argpartition(least, self._count - 1, axis=1)[:, : self._count]
        gaps = self._groups[groups].reshape(len(queries), -1, queries.shape[1]) - queries[:, None]
        squares = np.einsum("qpd,qpd->qp", gaps, gaps)
        best = np.argsort(squares, axis=1)[:, : self._count]
        group, member = np.divmod(best, self._members)
        indices = np.take_along_axis(groups, group, axis=1) * self._members + member
        return indices, np.sqrt(np.take_along_axis(squares, best, axis=1))
