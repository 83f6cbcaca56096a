"""Classical tests for independent cases, and the correction for making several."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special, stats

from earmark.dsp.arrays import Floats

_ALWAYS_EXACT, _EXACT_UNTIED = 13, 50


def binomial_p(successes: int, n: int) -> float:
    """The exact two-sided binomial test against a share of one half.

    >>> round(binomial_p(9, 10), 4)  # 2 * (1 + 10) / 2**10
    0.0215
    """
    return min(1.0, 2 * float(special.bdtr(min(successes, n - successes), n, 0.5)))


def exact_interval(successes: float, n: float, alpha: float) -> tuple[float, float]:
    """The Clopper-Pearson interval of a share.

    >>> np.round(exact_interval(0, 10, 0.05), 4).tolist()  # up to 1 - 0.025 ** (1 / 10)
    [0.0, 0.3085]
    """
    low = special.betaincinv(successes, n - successes + 1, alpha / 2) if successes > 0 else 0
    high = special.betaincinv(successes + 1, n - successes, 1 - alpha / 2) if successes < n else 1
    return float(low), float(high)


def holm(p_values: Sequence[float | None], *, family: int = 0) -> list[float | None]:
    """Holm's (1979) correction. None stays None, and does not count as a test.

    `family` is the number of tests that these were picked from, if that is larger.

    >>> holm([0.01, 0.04, None, 0.03])  # 3 * 0.01, then 2 * 0.03; 0.04 may not come out lower
    [0.03, 0.06, None, 0.06]
    """
    ordered = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    tests = max(family, len(ordered))
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, at) in enumerate(ordered):
        adjusted[at] = highest = min(1.0, max(highest, (tests - rank) * p))
    return adjusted


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """Wilcoxon's test of each row: the smaller rank sum and the two-sided p. NaN marks a missing value.

    It follows the defaults of `scipy.stats.wilcoxon`, which would take most of a large report's time:
    zeros are dropped; p is exact up to 13 blocks, or up to 50 without ties or zeros; else it is normal.
    A row of zeros has a p of NaN.

    >>> signed_rank(np.array([[-1.0, 2, 3, 4, 5]]))  # 2 of the 32 patterns of signs have a sum of 1 or less
    (array([1.]), array([0.125]))
    """
    differences = differences.round(9)  # so that equal differences tie whatever the order of their terms
    blocks = np.isfinite(differences).sum(axis=1)
    counted = np.isfinite(differences) & (differences != 0)
    ranks = counted * stats.rankdata(np.where(counted, np.abs(differences), np.inf), axis=1)
    total, squares, n = ranks.sum(axis=1), (ranks**2).sum(axis=1), counted.sum(axis=1)
    positive = (ranks * (differences > 0)).sum(axis=1)
    smaller = np.minimum(positive, total - positive)
    p = 2 * special.ndtr((2 * smaller - total) / np.sqrt(np.where(n > 0, squares, np.nan)))
    untied = (n == blocks) & (squares == n * (n + 1) * (2 * n + 1) / 6)
    for row in np.flatnonzero((n > 0) & (blocks <= np.where(untied, _EXACT_UNTIED, _ALWAYS_EXACT))):
        doubled = tuple(np.sort(2 * ranks[row, counted[row]]).astype(int).tolist())
        p[row] = min(1, 2 * _share_up_to(doubled)[int(2 * smaller[row])])
    return smaller, p


@lru_cache(maxsize=512)
def _share_up_to(ranks: tuple[int, ...]) -> Floats:
    """The distribution function of the sum of these ranks when each counts on the toss of a coin."""
    shares = np.zeros(sum(ranks) + 1)
    shares[0] = 1
    for rank in ranks:
        shares = (shares + np.roll(shares, rank)) / 2
    return shares.cumsum()
