"""A system's mean score, and the paired difference of two, with utterances or speakers as the sample.

A mean is a ratio, sum(weight * score) / sum(weight), so that an error rate can be pooled. Its variance is
cluster-robust with the Bell-McCaffrey leverage correction. Without weights and speakers, that is Student's t.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from earmark.dsp.arrays import Floats, Indices
from earmark.stats.twoway import ALPHA, Estimate, student

FEWEST_SPEAKERS = 3  # two are no sample of speakers: they are the voices that were built
ONE_UTTERANCE = "one utterance only: nothing shows how others would score"
NO_SPREAD = "the scores do not vary, so their spread is unknown"
IDENTICAL = "the two have the same score on every utterance"
CONSTANT = "the difference never varies, so its spread is taken as if one had gone the other way"
_NO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Sample:
    """One system's scores, with each utterance's weight and the code of its speaker (-1 if unknown)."""

    values: Floats
    weights: Floats
    speakers: Indices

    def __getitem__(self, chosen: Indices) -> "Sample":
        return Sample(self.values[chosen], self.weights[chosen], self.speakers[chosen])

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @property
    def by_speaker(self) -> bool:
        return len(np.unique(self.speakers[self.speakers >= 0])) >= FEWEST_SPEAKERS

    @property
    def clusters(self) -> Indices:
        own = np.arange(len(self.values))
        if not self.by_speaker:
            return own
        return np.unique(np.where(self.speakers < 0, -1 - own, self.speakers), return_inverse=True)[1]

    def influence(self, clusters: Indices) -> Floats:
        """What each cluster adds to the error of the mean."""
        shares = self.weights / self.weights.sum()
        residuals = np.bincount(clusters, shares * (self.values - self.mean))
        return np.asarray(residuals / np.sqrt(1 - np.bincount(clusters, shares)))

    def degrees_of_freedom(self, clusters: Indices) -> float:
        """Bell and McCaffrey's: one less than the clusters if they weigh the same, and else fewer."""
        shares = np.bincount(clusters, self.weights) / self.weights.sum()
        leverages = shares**2 / (1 - shares)
        return float(1 / (np.sum(shares**2) + leverages.sum() ** 2 - np.sum(leverages**2)))


def mean(sample: Sample) -> Estimate:
    """With Student's interval.

    >>> scores = Sample(np.array([3.0, 4, 5]), np.ones(3), np.full(3, -1))
    >>> round(mean(scores).ci_high, 3)  # 4 + 4.303 / sqrt(3)
    6.484
    """
    if len(sample.values) < 2:
        return Estimate(sample.mean, reason=ONE_UTTERANCE)
    clusters = sample.clusters
    variance = float(np.sum(sample.influence(clusters) ** 2))
    if variance < _NO_VARIANCE:
        return Estimate(sample.mean, reason=NO_SPREAD)
    return student(sample.mean, variance, sample.degrees_of_freedom(clusters))


def error_rate(sample: Sample, *, usual_error: float = 0) -> Estimate:
    """Such scores are mostly 0 and now and then large, so they get Fay and Feuer's gamma interval.

    Its upper end allows for one more clip like the worst. If all are 0, that is a clip whose weight times
    score is `usual_error`. No error in 100 words, where one error would be 1 %:

    >>> round(error_rate(Sample(np.zeros(10), np.full(10, 10), np.full(10, -1)), usual_error=100).ci_high, 2)
    3.69
    """
    plain, total = mean(sample), float(sample.weights.sum())
    if plain.reason == NO_SPREAD and plain.value == 0 and usual_error:
        return Estimate(
            0.0, 0.0, _gamma_quantile(usual_error / total, (usual_error / total) ** 2, 1 - ALPHA / 2)
        )
    if plain.ci_high is None:
        return plain
    # From Student's interval, so that it grows with few speakers.
    rate, variance = plain.value, float((plain.ci_high - plain.value) / special.ndtri(1 - ALPHA / 2)) ** 2
    worst = float(np.max(sample.weights * (sample.values - sample.values.min()))) / total
    high = _gamma_quantile(rate + worst, variance + worst**2, 1 - ALPHA / 2)
    return Estimate(rate, _gamma_quantile(rate, variance, ALPHA / 2), high)


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    return float(special.gammaincinv(mean**2 / variance, share)) * variance / mean


def difference(first: Sample, second: Sample) -> Estimate:
    """Of two samples of the same two or more utterances, in the same order."""
    value, clusters = first.mean - second.mean, first.clusters
    variance = float(np.sum((first.influence(clusters) - second.influence(clusters)) ** 2))
    df = first.degrees_of_freedom(clusters)
    if variance >= _NO_VARIANCE:
        return student(value, variance, df)
    if abs(value) < 1e-12:
        return Estimate(0.0, p=1.0, reason=IDENTICAL)
    return student(value, (2 * value / (clusters.max() + 1)) ** 2, df, CONSTANT)
