"""Which pairs are worth asking about, by Thompson sampling: draw levels that the answers so far allow."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from earmark.dsp.arrays import Floats, Indices
from earmark.stats.pairwise.scales import Answers, fit_scale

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
        pairs = among[_leaders(draw(_PICKS)[:, among], draw(_PICKS)[:, among])]
    else:
        pairs = _neighbours(draw(_PICKS // answers.count + 1))
    return Counter(map(tuple, np.sort(pairs).tolist()))


def _leaders(levels: Floats, other_levels: Floats) -> Indices:
    """The best of one draw, and the best of the rest in another (Wu and Liu 2016)."""
    leader = levels.argmax(axis=1)
    rest = np.where(np.arange(levels.shape[1]) == leader[:, None], -np.inf, other_levels)
    return np.column_stack([leader, rest.argmax(axis=1)])


def _neighbours(levels: Floats) -> Indices:
    order = levels.argsort(axis=1)
    return np.column_stack([order[:, :-1].ravel(), order[:, 1:].ravel()])
