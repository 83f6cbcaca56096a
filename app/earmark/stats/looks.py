"""Testing at several planned points, with 5 % false verdicts over them all."""

import math

from scipy import special

# The p that a verdict needs at each fifth of the budget. They spend about 0.05 * share ** 1.7.
THRESHOLDS = (0.0033, 0.0075, 0.0145, 0.0225, 0.031)
LOOKS = len(THRESHOLDS)


def look_reached(ratings: int, budget: int) -> int:
    """From 0, before the first look.

    >>> [look_reached(n, 600) for n in (119, 120, 599, 700)]
    [0, 1, 4, 5]
    """
    return min(LOOKS, ratings * LOOKS // budget)


def ratings_at(look: int, budget: int) -> int:
    return math.ceil(look * budget / LOOKS)


def threshold(look: int) -> float:
    return THRESHOLDS[max(look, 1) - 1]


def chance_of_verdict(p: float, look: int, family: int) -> float:
    """That a pair with this p gets a verdict when the budget is spent, as one of `family` undecided pairs.

    It is the predictive power: the true difference is taken to be as uncertain as it is now.

    >>> round(chance_of_verdict(1, look=4, family=1), 6)  # 2 * P(Z > 2.157 / 0.5)
    1.6e-05
    """
    spent, needed = look / LOOKS, -special.ndtri(THRESHOLDS[-1] / family / 2)
    expected, spread = -special.ndtri(p / 2) / math.sqrt(spent), math.sqrt((1 - spent) / spent)
    return float(special.ndtr((expected - needed) / spread) + special.ndtr((-expected - needed) / spread))
