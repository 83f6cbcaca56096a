"""An interval for a share of cases that come in clusters."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from earmark.stats.twoway import ALPHA, codes


def share_interval(hits: Sequence[bool], clusters: Sequence[str]) -> tuple[float, float]:
    """Clopper and Pearson's, on as many independent cases as would tell as much (Korn and Graubard 1998)."""
    hit, cluster = np.asarray(hits, dtype=float), codes(clusters)
    share, n = hit.mean(), float(cluster.max() + 1)
    if variance := np.sum(np.bincount(cluster, hit - share) ** 2) / len(hit) ** 2:
        n = min(len(hit), share * (1 - share) / variance)
    low = special.betaincinv(n * share, n * (1 - share) + 1, ALPHA / 2) if share > 0 else 0
    high = special.betaincinv(n * share + 1, n * (1 - share), 1 - ALPHA / 2) if share < 1 else 1
    return float(low), float(high)
