"""Wilcoxon's signed-rank test, for many pairs at once.

It follows the defaults of `scipy.stats.wilcoxon`, which would take most of a large report's time:
zeros are dropped; p is exact up to 13 blocks, or up to 50 without ties or zeros; else it is normal.
"""

from functools import lru_cache

import numpy as np
from scipy import special, stats

from earmark.dsp.arrays import Floats

_ALWAYS_EXACT, _EXACT_UNTIED = 13, 50


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """The smaller rank sum and the two-sided p of each row. NaN is a gap; with no difference, p is NaN."""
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
