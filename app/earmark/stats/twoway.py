"""Intervals and tests that treat both listeners and sentences as samples.

For a mean, or a difference of two, take the cluster-robust variance by listener (a), by sentence (b)
and by listener-sentence cell (c), each with the Bell-McCaffrey leverage correction. Then

    V = max(a + b - c, a, b),

with Student's t on Satterthwaite's degrees of freedom, not below those of the smaller grouping.
Clusters of unequal size count as fewer: a few listeners who gave most of the ratings are a small sample.
For votes, the result is never more certain than the exact binomial one: with few votes, t is too liberal.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from earmark.dsp.arrays import Floats, Indices
from earmark.stats.significance import binomial_p, exact_interval

ALPHA = 0.05
ONE_LISTENER = "one listener only: nothing shows how others would answer"
ONE_SENTENCE = "one sentence, or none named: the interval covers other listeners, not other sentences"
UNANIMOUS = "all answers agree, so their spread is taken as if one had gone the other way"
NO_SPREAD = "the answers do not vary, so their spread is unknown"
NO_SHARED_LISTENER = "no listener rated both: this holds only if listeners were shared out at random"
_NO_VARIANCE = 1e-18
_ALIKE = 0.02  # the correlation assumed within a cluster, only to weigh it for the df; set by simulation


@dataclass(frozen=True)
class Estimate:
    value: float
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None  # against 0
    reason: str | None = None  # why figures are missing, or what they mean here


def codes(labels: Sequence[object]) -> Indices:
    """0, 1, 2 ... for the distinct labels, in order of appearance.

    >>> codes(["b", "a", "b"]).tolist()
    [0, 1, 0]
    """
    index = {label: at for at, label in enumerate(dict.fromkeys(labels))}
    return np.fromiter(map(index.__getitem__, labels), np.intp, len(labels))


def crossing(first: Indices, second: Indices) -> Indices:
    """Codes for the combinations of two codings."""
    return np.unique(first * (int(second.max(initial=0)) + 1) + second, return_inverse=True)[1]


def cluster_weights(sizes: Floats | Indices) -> Floats:
    """In proportion to what a cluster of each size adds to a sum's variance."""
    return np.asarray(sizes * (1 + _ALIKE * (sizes - 1)), dtype=float)


def two_way_variance(variances: Sequence[float], clusters: Sequence[float]) -> tuple[float, float]:
    """V and its degrees of freedom, from the variances by listener, sentence and cell, and their counts.

    >>> variance, df = two_way_variance([0.04, 0.03, 0.01], [11, 6, 51])
    >>> round(variance, 2), round(df, 1)  # df = 0.06**2 / (0.04**2 / 10 + 0.03**2 / 5 + 0.01**2 / 50)
    (0.06, 10.5)
    """
    by_listener, by_sentence, by_cell = variances
    dfs = [max(count - 1, 1) for count in clusters]
    variance = max(by_listener + by_sentence - by_cell, by_listener, by_sentence)
    spread = sum(part**2 / df for part, df in zip(variances, dfs, strict=True))
    return variance, max(variance**2 / spread if spread else 0, min(dfs[:2]))


def student(
    value: float, variance: float, df: float, reason: str | None = None, *, alpha: float = ALPHA
) -> Estimate:
    """The interval and the two-sided p, by Student's t.

    >>> round(student(1, variance=0.25, df=10).ci_high, 3)  # 1 + 2.228 * 0.5
    2.114
    """
    error = float(np.sqrt(variance))
    half = float(special.stdtrit(df, 1 - alpha / 2)) * error
    p = float(2 * special.stdtr(df, -abs(value) / error))
    return Estimate(value, value - half, value + half, p, reason)


def without_leverage(residuals: Floats, leverage: Floats) -> Floats:
    """A fit follows its own answers, which makes their residuals too small. This widens them again."""
    return np.asarray(residuals / np.sqrt(np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)))


class _Products:
    """Two conditions' entries, multiplied cluster by cluster and summed."""

    def __init__(self, entries: Floats, conditions: Indices, clusters: Indices) -> None:
        self._entries = (entries, (conditions, clusters))
        self._squares: list[float] = np.bincount(conditions, entries**2).tolist()

    def __call__(self, a: int, b: int) -> float:
        return self._squares[a] if a == b else float(self._all[a, b])

    @cached_property
    def _all(self) -> Floats:
        """Only differences need it, and a preference test can have too many conditions for this matrix."""
        matrix = sparse.csr_array(self._entries)
        return np.asarray((matrix @ matrix.T).toarray())


class Clustering:
    """How the conditions' answers lie over the clusters."""

    def __init__(self, conditions: Indices, clusters: Indices) -> None:
        width = int(clusters.max(initial=0)) + 1
        keys, self._key_of = np.unique(conditions * width + clusters, return_inverse=True)
        self._places = condition, cluster = np.divmod(keys, width)
        sizes, self._total = np.bincount(self._key_of), np.bincount(conditions)[condition]
        self._share = sizes / self._total
        weights = cluster_weights(sizes) / self._total**2
        self._shared = _Products(np.ones(len(keys)), condition, cluster)
        self._weight_products = _Products(weights, condition, cluster)
        self._weights = np.bincount(condition, weights)
        self.clusters = clusters

    def covariance(self, residuals: Floats) -> _Products:
        """Of the conditions' means, when only the clusters are independent."""
        sums = np.bincount(self._key_of, residuals) / self._total
        return _Products(without_leverage(sums, self._share), *self._places)

    def shares(self, weights: Floats) -> Floats:
        """For each answer, the share of its condition's weight that its cluster has."""
        sums, condition = np.bincount(self._key_of, weights), self._places[0]
        return np.asarray((sums / np.bincount(condition, sums)[condition])[self._key_of])

    def count(self, a: int, b: int | None) -> float:
        n = self._shared
        return n(a, a) if b is None else n(a, a) + n(b, b) - n(a, b)

    def effective_count(self, a: int, b: int | None) -> float:
        """The number of equally weighted clusters that would give the same precision."""
        w, b = self._weight_products, a if b is None else b
        return float((self._weights[a] + self._weights[b]) ** 2 / (w(a, a) + w(b, b) + 2 * w(a, b)))

    def fewest(self, a: int, b: int | None) -> float:
        return min(self.count(a, None), self.count(a if b is None else b, None))

    def shares_any(self, a: int, b: int) -> bool:
        return self._shared(a, b) > 0


class Sample:
    """The listeners and sentences behind each condition. `b` is None for one condition alone."""

    def __init__(self, conditions: Indices, listener: Indices, sentence: Indices) -> None:
        self.clusterings = self._listeners, self._sentences, self.cells = tuple(
            Clustering(conditions, clusters)
            for clusters in (listener, sentence, crossing(listener, sentence))
        )

    def has_one_listener(self, a: int, b: int | None) -> bool:
        return self._listeners.fewest(a, b) < 2

    def shares_a_listener(self, a: int, b: int) -> bool:
        return self._listeners.shares_any(a, b)

    def variance(
        self, variances: Sequence[float], a: int, b: int | None, singles: Clustering | None = None
    ) -> tuple[float, float, str | None]:
        """V, its degrees of freedom and any limit on its meaning, from the variance in each clustering.

        Give the answers as `singles` if a model knows one answer's variance. Then only what the answers of a
        cluster have in common is uncertain, and clusters of one answer cost no degrees of freedom.
        """
        counts = [part.effective_count(a, b) for part in self.clusterings]
        if singles:
            known = 1 / singles.effective_count(a, b)
            counts = [1 / max(1 / count - known, 1e-6) for count in counts]
        if self._sentences.fewest(a, b) < 2:
            return variances[0], max(counts[0] - 1, 1), ONE_SENTENCE
        return *two_way_variance(variances, counts), None


class TwoWay:
    """Means of the conditions (systems, or pairs of them), and their differences.

    On one sentence, a difference is the paired t-test; scipy.stats.ttest_rel gives p = 0.0742:

    >>> test = TwoWay([4, 5, 5, 3, 3, 2], list("aaabbb"), ["L1", "L2", "L3"] * 2, ["u1"] * 6)
    >>> difference = test.difference("a", "b")
    >>> round(difference.value, 2), round(difference.p, 4)
    (2.0, 0.0742)
    """

    def __init__(
        self,
        values: ArrayLike,
        conditions: Sequence[object],
        listeners: Sequence[str],
        sentences: Sequence[str],
        alpha: float = ALPHA,
    ) -> None:
        answers, condition = np.asarray(values, dtype=float), codes(conditions)
        self._index = {label: at for at, label in enumerate(dict.fromkeys(conditions))}
        self._means = np.bincount(condition, answers) / np.bincount(condition)
        self._tallies = [
            np.bincount(condition, counted).astype(int) for counted in (answers > 0, answers < 0, None)
        ]
        residuals = answers - self._means[condition]
        self._sample, self._alpha = Sample(condition, codes(listeners), codes(sentences)), alpha
        self._covariances = [clustering.covariance(residuals) for clustering in self._sample.clusterings]

    def mean(self, condition: object, *, signed: bool = False) -> Estimate:
        """`signed` values are votes for and against, so that 0 is the null."""
        a = self._index[condition]
        estimate = self._estimate(float(self._means[a]), a, None, signed=signed)
        in_favour, against, n = (int(tally[a]) for tally in self._tallies)
        return _no_surer_than_exact(estimate, in_favour, against, n, self._alpha) if signed else estimate

    def lead(self, condition: object) -> Estimate:
        """The mean of graded answers for and against, as in CMOS, tested against 0."""
        a = self._index[condition]
        return self._estimate(float(self._means[a]), a, None, signed=True)

    def difference(self, first: object, second: object) -> Estimate:
        a, b = self._index[first], self._index[second]
        return self._estimate(float(self._means[a] - self._means[b]), a, b, signed=True)

    def _estimate(self, value: float, a: int, b: int | None, *, signed: bool) -> Estimate:
        sample = self._sample
        if sample.has_one_listener(a, b):
            return Estimate(value, reason=ONE_LISTENER)
        variances = [v(a, a) if b is None else v(a, a) + v(b, b) - 2 * v(a, b) for v in self._covariances]
        variance, df, reason = sample.variance(variances, a, b)
        if variance < _NO_VARIANCE:
            if not signed or abs(value) < 1e-12:
                return Estimate(value, reason=NO_SPREAD)
            variance, reason = (2 * value / sample.cells.count(a, b)) ** 2, UNANIMOUS
        if b is not None and not sample.shares_a_listener(a, b):
            reason = "; ".join(filter(None, [NO_SHARED_LISTENER, reason]))
        return student(value, variance, df, reason, alpha=self._alpha)


def _no_surer_than_exact(estimate: Estimate, in_favour: int, against: int, n: int, alpha: float) -> Estimate:
    if estimate.p is None or estimate.ci_low is None or estimate.ci_high is None:
        return estimate
    decided = in_favour + against
    low, high = ((2 * end - 1) * decided / n for end in exact_interval(in_favour, decided, alpha))
    p = max(estimate.p, binomial_p(in_favour, decided))
    return replace(estimate, ci_low=min(estimate.ci_low, low), ci_high=max(estimate.ci_high, high), p=p)


def share_interval(hits: Sequence[bool], clusters: Sequence[str]) -> tuple[float, float]:
    """The exact interval of a share, at the effective sample size (Korn and Graubard 1998).

    Five listeners who are right twice each count as five cases, so it starts at 0.025 ** (1 / 5):

    >>> np.round(share_interval([True] * 10, list("ABCDE") * 2), 3).tolist()
    [0.478, 1.0]
    """
    hit, cluster = np.asarray(hits, dtype=float), codes(clusters)
    share, n = float(hit.mean()), float(cluster.max() + 1)
    if 0 < share < 1:
        variance = float(np.sum(np.bincount(cluster, hit - share) ** 2)) / len(hit) ** 2
        n = min(len(hit), share * (1 - share) / max(variance, _NO_VARIANCE))
    return exact_interval(n * share, n, ALPHA)


def usual_interval(values: ArrayLike) -> tuple[float, float] | tuple[None, None]:
    """mean +- 1.96 sd / sqrt(n): too narrow, but what other papers print.

    >>> np.round(usual_interval([3, 4, 5]), 2).tolist()  # 4 +- 1.96 / sqrt(3)
    [2.87, 5.13]
    """
    answers = np.asarray(values, dtype=float)
    if len(answers) < 2 or np.ptp(answers) == 0:
        return None, None
    half = 1.96 * answers.std(ddof=1) / np.sqrt(len(answers))
    return float(answers.mean() - half), float(answers.mean() + half)
