"""Which pairs are worth asking about, by Thompson sampling: draw levels that the answers so far allow."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from earmark.dsp.arrays import Floats, Indices
from earmark.stats.pairwise.davidson import by_pair
from earmark.stats.pairwise.scales import Answers, fit_scale, of_gaps

Goal = Literal["balanced", "best", "ranking"]
_PICKS = 4000
_FEWEST_ANSWERS = 6  # for each system, before any is neglected
_DOUBT = 1.5  # times the standard error of independent answers: a few listeners' taste must not decide


def wanted_pairs(answers: Answers, goal: Goal, candidates: Sequence[int]) -> Counter[tuple[int, int]]:
    """In proportion to the votes that they should get. Empty while it is too early to choose.

    `candidates`: the systems that can be the best.
    """
    if len(candidates) < 2 or answers.met.sum(axis=1).min() < _FEWEST_ANSWERS or not answers.connected:
        return Counter()
    scale, rng = fit_scale(answers), np.random.default_rng(len(answers.values))
    root = np.linalg.cholesky(scale.response) * np.sqrt(scale.dispersion) * _DOUBT

    def draw(count: int) -> Floats:
        return np.asarray(scale.levels + rng.standard_normal((count, answers.count)) @ root.T)

    if goal == "best":
        among = np.array(candidates)
        errors = np.sqrt(of_gaps(scale.response) + np.eye(answers.count))[np.ix_(among, among)]
        pairs = among[_contests(draw(_PICKS)[:, among], draw(_PICKS)[:, among], errors)]
    else:
        pairs = _neighbours(draw(_PICKS // answers.count + 1))
    picks = by_pair(np.sort(pairs), np.ones(len(pairs)), answers.count)
    return Counter({(a, b): int(picks[a, b]) for a, b in np.argwhere(picks).tolist()})


def _contests(levels: Floats, other_levels: Floats, errors: Floats) -> Indices:
    """The best of one draw, and the system that in another draw is the fewest standard errors behind it.

    Not simply the second best: the winner is known only when it has been shown to beat every system.
    """
    draws, leader = np.arange(len(levels)), levels.argmax(axis=1)
    behind = (other_levels[draws, leader, None] - other_levels) / errors[leader]
    behind[draws, leader] = np.inf
    return np.column_stack([leader, behind.argmin(axis=1)])


def _neighbours(levels: Floats) -> Indices:
    order = levels.argsort(axis=1)
    return np.column_stack([order[:, :-1].ravel(), order[:, 1:].ravel()])
