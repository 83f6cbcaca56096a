"""Correlation of a metric with the listeners."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from earmark.dsp.arrays import Floats
from earmark.stats.twoway import ALPHA, codes

_RESAMPLES = 2000
_PERFECT = 1 - 1e-12


@dataclass(frozen=True)
class Association:
    n: int
    pearson: float | None = None
    p: float | None = None  # classical: it takes the points for independent
    ci_low: float | None = None
    ci_high: float | None = None
    spearman: float | None = None
    kendall: float | None = None
    reason: str | None = None


def associate(scores: ArrayLike, ratings: ArrayLike, sentences: Sequence[str] | None = None) -> Association:
    """The interval is Fisher's; given `sentences`, its spread comes from a bootstrap over them."""
    # Rounded, so that equal means tie whatever the order of their terms.
    x, y = np.asarray(scores, dtype=float), np.asarray(ratings, dtype=float).round(12)
    if len(x) < 3:
        return Association(len(x), reason="fewer than three points")
    for values, whose in ((x, "the metric"), (y, "the listeners' mean")):
        if np.ptp(values) <= 1e-10 * np.abs(values).max():
            return Association(len(x), reason=f"{whose} is constant")
    r, p = map(float, stats.pearsonr(x, y))
    half = _fisher_half_width(len(x)) if sentences is None else _bootstrap_half_width(x, y, sentences)
    low = high = reason = None
    if abs(r) > _PERFECT:
        reason = "the points lie on a line, so the spread of r is unknown"
    elif half is None:
        reason = "an interval needs " + ("four points" if sentences is None else "three sentences that vary")
    else:
        low, high = float(np.tanh(np.arctanh(r) - half)), float(np.tanh(np.arctanh(r) + half))
    spearman, kendall = float(stats.spearmanr(x, y)[0]), float(stats.kendalltau(x, y)[0])
    return Association(len(x), r, p, low, high, spearman, kendall, reason)


def _fisher_half_width(n: int) -> float | None:
    return float(stats.norm.ppf(1 - ALPHA / 2) / np.sqrt(n - 3)) if n > 3 else None


def _bootstrap_half_width(x: Floats, y: Floats, sentences: Sequence[str]) -> float | None:
    """On Fisher's z, with Student's t: percentiles are too narrow for a handful of sentences."""
    sentence = codes(sentences)
    count = int(sentence.max()) + 1
    if count < 3:
        return None
    x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    sums = np.array([np.bincount(sentence, term) for term in (np.ones(len(x)), x, y, x * x, y * y, x * y)])
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    n, sx, sy, sxx, syy, sxy = sums @ draws.T
    with np.errstate(invalid="ignore", divide="ignore"):
        r = (n * sxy - sx * sy) / np.sqrt((n * sxx - sx**2) * (n * syy - sy**2))
    z = np.arctanh(r[np.abs(r) < _PERFECT])
    if len(z) < _RESAMPLES / 2 or z.std() < 1e-9:
        return None
    return float(stats.t.ppf(1 - ALPHA / 2, count - 1) * z.std() * np.sqrt(count / (count - 1)))
