"""How much the joint model learns about two close systems from their pairs with the others.

Grades tell as much at any distance. Votes tell less the more lopsided the pair is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.methods.analysing.findings import Rating
from earmark.stats.pairwise.scales import Answers, fit_scale, inverse, of_gaps
from earmark.stats.twoway import codes

_TYPICAL_TELLING = 0.6  # set by simulation, between equal rivals and ones that win or lose nine votes in ten
_CLOSE = 2  # times the planned difference: a pilot cannot tell such a pair from the planned one


@dataclass(frozen=True)
class Links:
    """Of a pilot's systems. Each figure is for the close pair that is worst off."""

    answers: Answers
    gain: float  # see PlannedTest.gain; over the mean number of answers on a rated pair
    telling: float  # what an answer against a third system tells, where one on an even pair tells 1
    mean_telling: float  # the same of all the answers


def links_of(ratings: Sequence[Rating], difference: float, *, graded: bool) -> Links | None:
    """None unless the pairs link three systems or more."""
    sides = codes([system for rating in ratings for system in rating.systems]).reshape(-1, 2)
    answers = Answers(
        sides, np.array([r.value for r in ratings], float), int(sides.max(initial=0)) + 1, graded
    )
    if answers.count < 3 or not answers.connected or not answers.values.any():
        return None
    scale = fit_scale(answers)
    telling = scale.slope(scale.gaps) / scale.slope(np.zeros(1))
    order = scale.levels.argsort()
    leads = scale.lead(scale.gaps[order[1:], order[:-1]])
    close = leads <= max(_CLOSE * difference, leads.min())
    a, b = order[1:][close], order[:-1][close]
    with_thirds = (telling[a].sum(axis=1) + telling[b].sum(axis=1)) / 2 - 1 - telling[a, b]
    mean_met = answers.met.sum() / np.count_nonzero(answers.met)
    return Links(
        answers,
        gain=float(1 / of_gaps(inverse(answers.met * telling))[a, b].max() / mean_met),
        telling=min(1, float(with_thirds.min()) / (answers.count - 2)),
        mean_telling=float(answers.of_each(telling).mean()),
    )


def expected_gain(among_equals: float, links: Links | None, *, graded: bool) -> float:
    """A pair's own answers count in full, and the rest as far as they tell.

    >>> expected_gain(3, None, graded=False)  # 1 + 2 * 0.6
    2.2
    """
    telling = links.telling if links else 1 if graded else _TYPICAL_TELLING
    own = 1 if among_equals >= 1 else 0
    return own + (among_equals - own) * telling
