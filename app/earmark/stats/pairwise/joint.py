"""Verdicts on pairs of systems from all the answers at once, with listeners and sentences as samples.

The variance of the levels is a sandwich for each clustering, combined as in `twoway`. It is never taken
below that of independent answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from earmark.dsp.arrays import Floats, Indices
from earmark.errors import Undefined
from earmark.stats.pairwise.scales import Answers, fit_scale, of_gaps
from earmark.stats.twoway import (
    ALPHA,
    ONE_LISTENER,
    Clustering,
    Estimate,
    Sample,
    codes,
    crossing,
    two_way_variance,
    without_leverage,
)

MISFIT = 0.01  # the p below which one scale does not explain the pairs
_HARDLY_ANY = 1e-9  # padding, so that the figures are the answers' own


@dataclass(frozen=True)
class Misfit:
    """Whether the pairs' answers stray further from the scale than listeners and sentences explain."""

    df: int  # judged pairs beyond those that fix the levels. With none, any answers fit
    p: float | None


class Joint:
    """Raises `Undefined` if the answers make no scale.

    Two systems that never met are compared through a third:

    >>> pairs = [("a", "b"), ("a", "b"), ("b", "c"), ("b", "c")]
    >>> model = Joint(pairs, [1, 2, 0, 1], ["L1", "L2"] * 2, ["u1", "u2"] * 2, graded=True)
    >>> round(model.difference("a", "c").value, 3)  # 1.5 + 0.5
    2.0
    """

    def __init__(
        self,
        pairs: Sequence[tuple[str, ...]],
        values: ArrayLike,
        listeners: Sequence[str],
        sentences: Sequence[str],
        *,
        graded: bool,
        alpha: float = ALPHA,
    ) -> None:
        heard = [system for pair in pairs for system in pair]
        self._index = {system: at for at, system in enumerate(dict.fromkeys(heard))}
        answers = Answers(codes(heard).reshape(-1, 2), np.asarray(values, float), len(self._index), graded)
        if not answers.connected:
            raise Undefined("the systems fall into groups that never met")
        scale = fit_scale(answers)
        if not answers.values.any() or scale.dispersion < 1e-18:
            raise Undefined("the answers do not vary")
        plain = fit_scale(answers, padding=_HARDLY_ANY)
        self._answers, self._scale, self._alpha = answers, scale, alpha
        self._leads = plain.lead(plain.gaps).round(7) + 0.0  # without the padding's trace, or a -0
        self._residuals = answers.values - answers.of_each(scale.lead(scale.gaps))
        # Each answer counts for both of its systems.
        self._sample = Sample(answers.sides.ravel(), codes(listeners).repeat(2), codes(sentences).repeat(2))
        self._singles = Clustering(answers.sides.ravel(), np.arange(len(pairs)).repeat(2))

    def lead(self, first: str, second: str) -> float:
        """The mean answer that the model gives this pair."""
        return float(self._leads[self._index[first], self._index[second]])

    def difference(self, first: str, second: str) -> Estimate:
        a, b, value = self._index[first], self._index[second], self.lead(first, second)
        if self._sample.has_one_listener(a, b):
            return Estimate(value, reason=ONE_LISTENER)
        *clustered, independent = self._gap_variances[:, a, b].tolist()
        variance, df, reason = self._sample.variance(clustered, a, b, self._singles)
        gap, error = float(self._scale.gaps[a, b]), max(variance, independent) ** 0.5
        sharpening = float(self._sharpening[a, b])
        p = float(2 * special.stdtr(df, -abs(gap) / error * sharpening))
        ends = self._scale.possible_leads(
            np.array(_sharpened(gap, self._reach(error, df), sharpening))
        ).tolist()
        return Estimate(value, min(*ends, value), max(*ends, value), p, reason)

    def mean(self, system: str) -> Estimate:
        """Its mean answer, had it met every other system equally often."""
        a, scale, rivals = self._index[system], self._scale, len(self._index) - 1
        value = round(float(self._leads[a].sum()) / rivals, 7) + 0.0
        if self._sample.has_one_listener(a, None):
            return Estimate(value, reason=ONE_LISTENER)
        slopes = -scale.slope(scale.gaps[a]) / rivals
        slopes[a] -= slopes.sum()
        *clustered, independent = (self._covariances @ slopes @ slopes).tolist()
        variance, df, reason = self._sample.variance(clustered, a, None, self._singles)
        # The interval is for its level: near a mean of 1 or -1, an even one would be too short inwards.
        reach, gaps = (
            self._reach(max(variance, independent) ** 0.5, df) / slopes[a],
            np.delete(scale.gaps[a], a),
        )
        low, high = (float(scale.lead(gaps + shift).mean()) for shift in (-reach, reach))
        return Estimate(value, min(low, value), max(high, value), reason=reason)

    def _reach(self, error: float, df: float) -> float:
        return float(special.stdtrit(df, 1 - self._alpha / 2)) * error

    def misfit(self) -> Misfit:
        """An analysis of variance: how far the pairs lie from the scale, over how their own answers vary."""
        df = int(np.count_nonzero(self._answers.met)) // 2 - len(self._index) + 1
        listener, sentence, cell = (one.clusters[::2] for one in self._sample.clusterings)
        if not df or not listener.any():
            return Misfit(df, None)
        clusterings = (listener, sentence, cell)
        variances = [self._unexplained(self._own_residuals(clusters), clusters) for clusters in clusterings]
        counts = [int(clusters.max()) + 1 for clusters in clusterings]
        expected, df_each = (
            two_way_variance(variances, counts) if sentence.any() else (variances[0], counts[0] - 1)
        )
        found = self._unexplained(self._residuals, np.zeros_like(listener))
        ratio = max(found, 0) / max(expected, df * self._scale.dispersion)
        return Misfit(df, float(special.fdtrc(df, df * df_each, ratio)))

    @cached_property
    def _pairs(self) -> tuple[Indices, Floats]:
        """Each answer's pair, and the sign that turns its answers the same way."""
        first, second = self._answers.sides.T
        return crossing(np.minimum(first, second), np.maximum(first, second)), np.sign(second - first)

    def _own_residuals(self, clusters: Indices) -> Floats:
        """From the pair's own mean. If one cluster has all of a pair's answers, from the model."""
        pair, turn = self._pairs
        means = np.bincount(pair, self._residuals * turn) / np.bincount(pair)
        shares = Clustering(pair, clusters).shares(np.ones(len(pair)))
        own = without_leverage(self._residuals - turn * means[pair], shares)
        return np.where(shares < 1, own, self._residuals)

    def _unexplained(self, residuals: Floats, clusters: Indices) -> float:
        """The squares of each cluster's residuals on each pair, without what other levels would explain."""
        (pair, turn), scale = self._pairs, self._scale
        weights = self._answers.of_each(scale.met * scale.slope(scale.gaps))
        sums = np.bincount(crossing(clusters, pair), residuals * turn / np.sqrt(weights))
        return float(sums @ sums - np.sum(self._products(residuals, clusters) * scale.response))

    def _products(self, residuals: Floats, clusters: Indices) -> Floats:
        """Two systems' summed residuals, multiplied cluster by cluster and summed."""
        signed = np.column_stack([residuals, -residuals]).ravel()
        sums = sparse.csr_array((signed, (self._answers.sides.ravel(), clusters.repeat(2))))
        return np.asarray((sums @ sums.T).toarray())

    @cached_property
    def _covariances(self) -> Floats:
        """Of the levels: by listener, by sentence, by both, and for independent answers."""
        answers, scale = self._answers, self._scale
        weights = answers.of_each(scale.slope(scale.gaps))
        own_leverage = weights * answers.of_each(of_gaps(scale.response))
        found = []
        for clustering in self._sample.clusterings:
            # A cluster pulls the fit as far as it decides the level of either system.
            shares = clustering.shares(weights.repeat(2)).reshape(-1, 2).max(axis=1)
            residuals = without_leverage(self._residuals, np.maximum(shares, own_leverage))
            found.append(
                scale.response @ self._products(residuals, clustering.clusters[::2]) @ scale.response
            )
        return np.array([*found, scale.covariance])

    @cached_property
    def _gap_variances(self) -> Floats:
        return np.array([of_gaps(covariance) for covariance in self._covariances])

    @cached_property
    def _sharpening(self) -> Floats:
        return self._scale.sharpening()


def _sharpened(gap: float, reach: float, sharpening: float) -> tuple[float, float]:
    """The ends of a gap's interval, which holds 0 only if the test finds no difference.

    On the way from the gap to 0, the standard error changes evenly to the one that the test implies.

    >>> _sharpened(3, reach=6, sharpening=2)  # just at the test's limit
    (0.0, 9)
    """
    if sharpening <= 1:
        return gap - reach / sharpening, gap + reach / sharpening
    inward = 1 / (1 / reach + (1 - 1 / sharpening) / abs(gap))
    return (gap - inward, gap + reach) if gap > 0 else (gap - reach, gap + inward)
