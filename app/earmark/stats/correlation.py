"""Correlation of a metric with the listeners, and whether one metric's exceeds another's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from earmark.dsp.arrays import Floats
from earmark.stats.bootstrap import PERFECT, SentenceBootstrap
from earmark.stats.twoway import ALPHA, Estimate, student

_TOO_FEW_SENTENCES = "an interval needs three sentences that vary"
_SAME_INFORMATION = "the two lie on a line with each other or with the listeners"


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


@dataclass(frozen=True)
class Williams:
    t: float | None = None
    p: float | None = None
    reason: str | None = None


def is_constant(values: Floats) -> bool:
    """True if the values differ only by rounding.

    >>> is_constant(np.array([0.1 + 0.2, 0.3]))
    True
    """
    return not len(values) or bool(np.ptp(values) <= 1e-10 * np.abs(values).max())


def pearson(x: Floats, y: Floats) -> float | None:
    """Pearson's r, or None if either side is constant.

    >>> round(pearson(np.array([1, 2, 3]), np.array([1, 3, 2])), 3)  # covariance 0.5, variances 1
    0.5
    """
    if is_constant(x) or is_constant(y):
        return None
    return float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])


def associate(scores: ArrayLike, ratings: ArrayLike, sentences: Sequence[str] | None = None) -> Association:
    """The interval is Fisher's; given `sentences`, its spread comes from a bootstrap over them.

    >>> found = associate([1, 2, 3, 4, 5], [2, 1, 4, 3, 5])
    >>> round(found.pearson, 3), round(found.kendall, 3)  # 8 / 10; (8 pairs agree - 2 do not) / 10
    (0.8, 0.6)
    >>> round(found.ci_low, 2), round(found.ci_high, 2)  # tanh(atanh(0.8) +- 1.96 / sqrt(5 - 3))
    (-0.28, 0.99)
    """
    # Rounded, so that equal means tie whatever the order of their terms.
    x, y = np.asarray(scores, dtype=float), np.asarray(ratings, dtype=float).round(12)
    if len(x) < 3:
        return Association(len(x), reason="fewer than three points")
    for values, whose in ((x, "the metric"), (y, "the listeners' mean")):
        if is_constant(values):
            return Association(len(x), reason=f"{whose} is constant")
    r, p = map(float, stats.pearsonr(x, y))
    half = _fisher_half_width(len(x)) if sentences is None else _bootstrap_half_width(x, y, sentences)
    low = high = reason = None
    if abs(r) > PERFECT:
        reason = "the points lie on a line, so the spread of r is unknown"
    elif half is None:
        reason = "an interval needs four points" if sentences is None else _TOO_FEW_SENTENCES
    else:
        low, high = float(np.tanh(np.arctanh(r) - half)), float(np.tanh(np.arctanh(r) + half))
    spearman, kendall = float(stats.spearmanr(x, y)[0]), float(stats.kendalltau(x, y)[0])
    return Association(len(x), r, p, low, high, spearman, kendall, reason)


def williams(r_first: float, r_second: float, r_between: float, n: int) -> Williams:
    """Whether two correlations with one variable differ (Williams 1959; Steiger 1980, equation 7).

    >>> round(williams(0.4, 0.5, 0.1, 103).t, 2)  # -0.1 * sqrt(102 * 1.1 / (1.2648 + 0.1476))
    -0.89
    """
    if n < 4:
        return Williams(reason="the test needs four points")
    if max(abs(r_first), abs(r_second), abs(r_between)) > PERFECT:
        return Williams(reason=_SAME_INFORMATION)
    determinant = 1 - r_first**2 - r_second**2 - r_between**2 + 2 * r_first * r_second * r_between
    spread = (
        2 * max(determinant, 0) * (n - 1) / (n - 3) + (r_first + r_second) ** 2 / 4 * (1 - r_between) ** 3
    )
    if spread < 1e-15:
        return Williams(reason=_SAME_INFORMATION)
    t = float((r_first - r_second) * np.sqrt((n - 1) * (1 + r_between) / spread))
    return Williams(t, float(2 * special.stdtr(n - 3, -abs(t))))


def lead_over(first: Floats, second: Floats, ratings: Floats, sentences: Sequence[str]) -> Estimate:
    """r(first, ratings) - r(second, ratings), with a bootstrap over sentences. No input may be constant.

    >>> first, second, ratings = np.array([[2, 1, 4, 3, 5], [3, 2, 1, 4, 5], [1, 2, 3, 4, 5]])
    >>> round(lead_over(first, second, ratings, list("abcde")).value, 3)  # 0.8 - 0.6
    0.2
    """
    bootstrap = SentenceBootstrap(sentences)
    lead = (pearson(first, ratings) or 0) - (pearson(second, ratings) or 0)
    error = bootstrap.error(bootstrap.correlations(first, ratings) - bootstrap.correlations(second, ratings))
    if error is None:
        return Estimate(lead, reason=_SAME_INFORMATION if abs(lead) < 1e-9 else _TOO_FEW_SENTENCES)
    return student(lead, error**2, bootstrap.df)


def _fisher_half_width(n: int) -> float | None:
    return float(special.ndtri(1 - ALPHA / 2) / np.sqrt(n - 3)) if n > 3 else None


def _bootstrap_half_width(x: Floats, y: Floats, sentences: Sequence[str]) -> float | None:
    bootstrap = SentenceBootstrap(sentences)
    error = bootstrap.error(np.arctanh(bootstrap.correlations(x, y)))
    return None if error is None else bootstrap.half_width(error)
