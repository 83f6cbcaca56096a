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
    reliability: float | None = None  # the r to expect with a second panel of this size
    ceiling: float | None = None  # its root: the r to expect with a perfect metric
    reason: str | None = None


def split_half(values: ArrayLike, items: ArrayLike, listeners: Sequence[str]) -> Reliability:
    """`items` number what was rated from 0. The listeners are halved at random, seeded."""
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
