"""Intervals and tests that treat both listeners and sentences as samples.

For a mean, or a difference of two, take the cluster-robust variance by listener (a), by sentence (b)
and by listener-sentence cell (c), each with the Bell-McCaffrey leverage correction. Then

    V = max(a + b - c, a, b),

with Student's t on Satterthwaite's degrees of freedom, not below those of the smaller grouping.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from earmark.dsp.arrays import Floats, Indices

ALPHA = 0.05
ONE_SENTENCE = "one sentence only: the interval covers other listeners, not other sentences"
UNANIMOUS = "all answers agree: the interval is as if one had gone the other way"
_NO_VARIANCE = 1e-18


@dataclass(frozen=True)
class Estimate:
    value: float
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None  # against 0
    reason: str | None = None  # why figures are missing, or what they mean here


def codes(labels: Sequence[object]) -> Indices:
    """0, 1, 2 ... for the distinct labels, in order of appearance."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(label, len(seen)) for label in labels], dtype=np.intp)


class _Clustering:
    """The covariance of the conditions' means when only the clusters are independent."""

    def __init__(self, residuals: Floats, conditions: Indices, clusters: Indices) -> None:
        width = int(clusters.max(initial=0)) + 1
        keys, key_of = np.unique(conditions * width + clusters, return_inverse=True)
        condition, cluster = np.divmod(keys, width)
        total = np.bincount(conditions)[condition]
        spare = 1 - np.bincount(key_of) / total
        influence = np.bincount(key_of, residuals) / total / np.sqrt(np.where(spare > 0, spare, np.inf))
        shape = (int(conditions.max(initial=0)) + 1, width)
        influences = sparse.csr_array((influence, (condition, cluster)), shape)
        present = sparse.csr_array((np.ones(len(keys)), (condition, cluster)), shape)
        self.covariance: Floats = (influences @ influences.T).toarray()
        self.shared: Floats = (present @ present.T).toarray()

    def variance(self, a: int, b: int | None) -> float:
        v = self.covariance
        return float(v[a, a] if b is None else v[a, a] + v[b, b] - 2 * v[a, b])

    def count(self, a: int, b: int | None) -> int:
        n = self.shared
        return int(n[a, a] if b is None else n[a, a] + n[b, b] - n[a, b])

    def fewest(self, a: int, b: int | None) -> int:
        return min(self.count(a, None), self.count(a if b is None else b, None))


class TwoWay:
    """Means of the conditions (systems, or pairs of them), and their differences."""

    def __init__(
        self,
        values: ArrayLike,
        conditions: Sequence[object],
        listeners: Sequence[str],
        sentences: Sequence[str],
    ) -> None:
        answers, condition = np.asarray(values, dtype=float), codes(conditions)
        self._index = {label: at for at, label in enumerate(dict.fromkeys(conditions))}
        self._means = np.bincount(condition, answers) / np.bincount(condition)
        residuals = answers - self._means[condition]
        cells = list(zip(listeners, sentences, strict=True))
        self._listeners, self._sentences, self._cells = (
            _Clustering(residuals, condition, codes(labels)) for labels in (listeners, sentences, cells)
        )

    def mean(self, condition: object, *, signed: bool = False) -> Estimate:
        """`signed` values are votes for and against, so that 0 is the null."""
        a = self._index[condition]
        return self._estimate(float(self._means[a]), a, None, signed=signed)

    def difference(self, first: object, second: object) -> Estimate:
        a, b = self._index[first], self._index[second]
        return self._estimate(float(self._means[a] - self._means[b]), a, b, signed=True)

    def _estimate(self, value: float, a: int, b: int | None, *, signed: bool) -> Estimate:
        if self._listeners.fewest(a, b) < 2:
            return Estimate(value, reason="one listener only: nothing shows how others would answer")
        variance, df, reason = self._variance(a, b)
        if variance < _NO_VARIANCE:
            if not signed or abs(value) < 1e-12:
                return Estimate(value, reason="the answers do not vary, so their spread is unknown")
            variance, reason = (2 * value / self._cells.count(a, b)) ** 2, UNANIMOUS
        error = float(np.sqrt(variance))
        half = float(special.stdtrit(df, 1 - ALPHA / 2)) * error
        p = float(2 * special.stdtr(df, -abs(value) / error))
        return Estimate(value, value - half, value + half, p, reason)

    def _variance(self, a: int, b: int | None) -> tuple[float, float, str | None]:
        parts = (self._listeners, self._sentences, self._cells)
        by_listener, by_sentence, by_cell = variances = [part.variance(a, b) for part in parts]
        dfs = [part.count(a, b) - 1 for part in parts]
        if self._sentences.fewest(a, b) < 2:
            return by_listener, dfs[0], ONE_SENTENCE
        variance = max(by_listener + by_sentence - by_cell, by_listener, by_sentence)
        spread = sum(v**2 / df for v, df in zip(variances, dfs, strict=True))
        return variance, max(variance**2 / spread if spread else 0, min(dfs[:2])), None


def usual_interval(values: ArrayLike) -> tuple[float, float] | tuple[None, None]:
    """mean +- 1.96 sd / sqrt(n): too narrow, but what other papers print."""
    answers = np.asarray(values, dtype=float)
    if len(answers) < 2 or np.ptp(answers) == 0:
        return None, None
    half = 1.96 * answers.std(ddof=1) / np.sqrt(len(answers))
    return float(answers.mean() - half), float(answers.mean() + half)
