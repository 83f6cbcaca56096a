"""Wilcoxon tests between the systems, on the blocks of Friedman's test: each listener's means."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from earmark.formats.names import in_order
from earmark.methods.analysing.findings import PostHoc, Rating
from earmark.stats.friedman import block_means
from earmark.stats.holm import holm
from earmark.stats.twoway import ALPHA
from earmark.stats.wilcoxon import signed_rank


def post_hoc(ratings: Sequence[Rating]) -> list[PostHoc]:
    rated = [rating.systems[0] for rating in ratings]
    systems, column = in_order(rated), {name: at for at, name in enumerate(dict.fromkeys(rated))}
    means = block_means([r.value for r in ratings], [r.listener for r in ratings], rated)
    means = means.T[[column[name] for name in systems]]
    tests: list[tuple[int, float, float]] = []
    for at, own in enumerate(means[:-1]):
        differences = (own - means[at + 1 :])[:, np.isfinite(own)]
        statistics, p_values = signed_rank(differences)
        blocks = np.isfinite(differences).sum(axis=1)
        tests += zip(blocks.tolist(), statistics.tolist(), p_values.tolist(), strict=True)
    adjusted = holm([None if n < 2 or np.isnan(p) else p for n, _, p in tests])
    return [
        PostHoc(a, b, n, None, None, None, None, _why_untested(n))
        if held is None
        else PostHoc(a, b, n, statistic, p, held, held < ALPHA, None)
        for (a, b), (n, statistic, p), held in zip(combinations(systems, 2), tests, adjusted, strict=True)
    ]


def _why_untested(listeners: int) -> str:
    return "fewer than two listeners rated both" if listeners < 2 else "every listener rated the two alike"
