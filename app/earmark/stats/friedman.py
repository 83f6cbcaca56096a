"""Friedman's test, and Skillings and Mack's (1981) for blocks with gaps.

One statistic serves both: A' S+ A, where A sums each treatment's centred ranks, weighted by
sqrt(12 / (k + 1)) in a block of k, and S is the covariance of A when each block's own ranks are
permuted. That corrects for ties, and on complete blocks it is Friedman's tie-corrected chi-square.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from earmark.dsp.arrays import Floats
from earmark.stats.twoway import codes

_MOST_TREATMENTS = 2500  # the covariance is a square of this side


@dataclass(frozen=True)
class Friedman:
    test: str = "Friedman"
    chi2: float | None = None
    df: int | None = None
    p: float | None = None
    kendall_w: float | None = None
    reason: str | None = None


def block_means(values: ArrayLike, blocks: Sequence[str], treatments: Sequence[object]) -> Floats:
    """Blocks by treatments, both in order of appearance, with NaN in the gaps.

    >>> block_means([3, 4, 5, 2], ["L1", "L1", "L1", "L2"], ["a", "a", "b", "a"]).tolist()
    [[3.5, 5.0], [2.0, nan]]
    """
    k = len(set(treatments))
    cell, size = codes(blocks) * k + codes(treatments), len(set(blocks)) * k
    counts = np.bincount(cell, minlength=size)
    sums = np.bincount(cell, np.asarray(values, dtype=float), minlength=size)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan).reshape(-1, max(k, 1))


def friedman(values: ArrayLike, blocks: Sequence[str], treatments: Sequence[object]) -> Friedman:
    """A block's several values for one treatment are averaged.

    Three listeners put three systems in the same order, so chi2 = 3 * (3 - 1), and p = exp(-6 / 2):

    >>> found = friedman([1, 2, 3, 2, 3, 5, 1, 4, 5], list("AAABBBCCC"), list("xyzxyzxyz"))
    >>> round(found.chi2, 2), found.df, round(found.p, 4), round(found.kendall_w, 2)
    (6.0, 2, 0.0498, 1.0)
    """
    k = len(set(treatments))
    if k > _MOST_TREATMENTS:
        return Friedman(reason=f"more than {_MOST_TREATMENTS} treatments")
    # Rounded, so that equal means tie whatever the order of their terms.
    means = block_means(values, blocks, treatments).round(9)
    means = means[np.isfinite(means).sum(axis=1) > 1]
    if len(means) < 2:
        return Friedman(reason="it needs two listeners who each rated two things or more")
    rated = np.isfinite(means)
    sizes = rated.sum(axis=1, keepdims=True)
    ranks = stats.rankdata(np.where(rated, means, np.inf), axis=1)
    ranks = rated * (ranks - (sizes + 1) / 2) * np.sqrt(12 / (sizes + 1))
    variances = rated * (ranks**2).sum(axis=1, keepdims=True) / (sizes - 1)
    totals, covariance = ranks.sum(axis=0), np.diag(variances.sum(axis=0)) - (variances / sizes).T @ rated
    complete = bool(np.isfinite(means).all())
    name = "Friedman" if complete else "Skillings-Mack"
    spreads, axes = np.linalg.eigh(covariance)
    free = spreads > 1e-9 * max(spreads.max(), 1)
    if not (df := int(free.sum())):
        return Friedman(name, reason="every listener rated everything alike")
    chi2 = float(np.sum((totals @ axes[:, free]) ** 2 / spreads[free]))
    p = float(stats.chi2.sf(chi2, df))
    if complete:
        return Friedman(name, chi2, df, p, chi2 / (len(means) * (k - 1)))
    return Friedman(name, chi2, df, p, reason="Kendall's W needs every listener to rate everything")
