"""How well the listeners' means agree with themselves: split-half, stepped up by Spearman and Brown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from earmark.stats.correlation import pearson
from earmark.stats.twoway import codes

SPLITS = 100


@dataclass(frozen=True)
class Reliability:
    split_half: float | None = None
    reliability: float | None = None  # the r to expect with a second group of as many listeners
    ceiling: float | None = None  # its root: the r to expect with a perfect metric
    reason: str | None = None


def split_half(values: ArrayLike, items: ArrayLike, listeners: Sequence[str]) -> Reliability:
    """The mean r between random halves of the listeners (seeded). `items` are numbered from 0.

    >>> found = split_half([1, 2, 3, 4, 5, 2, 1, 4, 3, 5], [0, 1, 2, 3, 4] * 2, list("AAAAABBBBB"))
    >>> round(found.split_half, 3), round(found.reliability, 3)  # r = 8 / 10; 2 r / (1 + r)
    (0.8, 0.889)
    """
    count = len(set(listeners))
    if count < 2:
        return Reliability(reason="it needs two listeners")
    where = (np.asarray(items), codes(listeners))
    sums = sparse.csr_array((np.asarray(values, dtype=float), where))
    counts = sparse.csr_array((np.ones(len(listeners)), where))
    all_sums, all_counts = sums.sum(axis=1), counts.sum(axis=1)
    rng, found = np.random.default_rng(0), []
    for _ in range(SPLITS):
        half = rng.permutation(count) % 2
        total, n = sums @ half, counts @ half
        both = (n > 0) & (n < all_counts)
        if both.sum() >= 3:
            found.append(pearson(total[both] / n[both], (all_sums - total)[both] / (all_counts - n)[both]))
    defined = [r for r in found if r is not None]
    if len(defined) < SPLITS / 2:
        return Reliability(
            reason="it needs three points that vary and that both halves of the listeners rated"
        )
    r = float(np.mean(defined))
    if r <= 0:
        return Reliability(r, reason="the two halves of the listeners do not agree at all")
    stepped_up = 2 * r / (1 + r)
    return Reliability(r, stepped_up, float(np.sqrt(stepped_up)))
