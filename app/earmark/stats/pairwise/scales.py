"""Each system's level, such that a pair's mean answer follows from the gap between its two levels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special
from scipy.sparse import csgraph

from earmark.dsp.arrays import Floats, Indices
from earmark.stats.pairwise import davidson
from earmark.stats.pairwise.davidson import by_pair, gaps_of, laplacian

_MOST_REFITTED = 50  # systems. The work grows with the fifth power of their number


@dataclass(frozen=True)
class Answers:
    sides: Indices  # the two systems of each answer
    values: Floats  # above 0 for the first
    count: int  # of systems
    graded: bool  # else the values are +1, 0 and -1

    @cached_property
    def met(self) -> Floats:
        """How often each pair was judged."""
        counts = by_pair(self.sides, np.ones(len(self.values)), self.count)
        return counts + counts.T

    @property
    def connected(self) -> bool:
        """Whether a chain of judged pairs leads from every system to every other."""
        return bool(csgraph.connected_components(self.met, directed=False)[0] == 1)

    def of_each(self, by_pairs: Floats) -> Floats:
        """Each answer's entry in a table of all pairs."""
        return np.asarray(by_pairs[self.sides[:, 0], self.sides[:, 1]])


def inverse(weights: Floats) -> Floats:
    """Of the information that these weights on the pairs give. It holds for differences of levels."""
    return np.linalg.inv(laplacian(weights) + weights.max())


def of_gaps(covariance: Floats) -> Floats:
    """The variance of each pair's gap, from the covariance of the levels."""
    own = np.diagonal(covariance)
    return np.asarray(own[:, None] + own[None, :] - 2 * covariance)


class Scale(ABC):
    levels: Floats
    met: Floats
    dispersion: float  # an answer's variance, over `slope`

    @abstractmethod
    def lead(self, gaps: Floats) -> Floats:
        """The mean answer at these gaps."""

    @abstractmethod
    def slope(self, gaps: Floats) -> Floats:
        """Of `lead`."""

    def possible_leads(self, gaps: Floats) -> Floats:
        """The mean answers at these gaps, by each curve that the answers may follow."""
        return self.lead(gaps)

    @cached_property
    def gaps(self) -> Floats:
        return gaps_of(self.levels)

    @cached_property
    def response(self) -> Floats:
        """How far the levels move for each system's sum of residuals."""
        return inverse(self.met * self.slope(self.gaps))

    @cached_property
    def covariance(self) -> Floats:
        """Of the levels, were the answers independent."""
        return self.dispersion * self.response

    def sharpening(self) -> Floats:
        """For each pair, the likelihood ratio test's z over that of the gap and its standard error."""
        return np.ones_like(self.gaps)


class _Grades(Scale):
    """Least squares, as in Scheffé's analysis of paired comparisons."""

    def __init__(self, answers: Answers) -> None:
        sums, self.met = by_pair(answers.sides, answers.values, answers.count), answers.met
        self.levels = inverse(self.met) @ (sums - sums.T).sum(axis=1)
        residuals = answers.values - answers.of_each(self.gaps)
        self.dispersion = float(residuals @ residuals) / max(len(residuals) - answers.count + 1, 1)

    def lead(self, gaps: Floats) -> Floats:
        return gaps

    def slope(self, gaps: Floats) -> Floats:
        return np.ones_like(gaps)


class _Votes(Scale):
    """The levels are Bradley-Terry log worths."""

    dispersion = 2

    def __init__(self, answers: Answers, padding: float) -> None:
        # As in Firth's (1993) correction, each pair gets its leverage in votes, half for either side.
        added = padding * answers.met * of_gaps(inverse(answers.met)) / 2
        counted = davidson.Tallies.of(answers.sides, answers.values, answers.count)
        self._tallies = davidson.Tallies(counted.wins + added, counted.ties)
        self._peak = davidson.fit(self._tallies)
        self.levels, self.met = self._peak[:-1], self._tallies.met

    def lead(self, gaps: Floats) -> Floats:
        first, _, second = davidson.chances(gaps, self._peak[-1])
        return first - second

    def slope(self, gaps: Floats) -> Floats:
        first, equal, second = davidson.chances(gaps, self._peak[-1])
        return (4 * first * second + equal * (first + second)) / 2

    def possible_leads(self, gaps: Floats) -> Floats:
        """Votes can hardly tell this curve from Thurstone's, which gives a far weaker system fewer wins."""
        return np.append(self.lead(gaps), special.erf(self._thurstone_unit * gaps))

    @cached_property
    def _thurstone_unit(self) -> float:
        """With it, the normal curve predicts the same votes on average."""
        weights, leads = self.met * self.gaps, self.lead(self.gaps)
        return float(
            optimize.brentq(lambda unit: np.vdot(weights, special.erf(unit * self.gaps) - leads), 0, 9)
        )

    def sharpening(self) -> Floats:
        """The standard error of a lopsided gap is huge, and would hide a system that never lost."""
        ratios = super().sharpening()
        if len(self.levels) > _MOST_REFITTED:
            return ratios
        squares = self.gaps**2 / (of_gaps(self.covariance) + np.eye(len(self.levels)))
        a, b = np.nonzero(np.triu(squares > 0.01))  # nearer to 0 the two agree, and their ratio is noise
        if len(a):
            lost = davidson.likelihood_ratios(self._tallies, self._peak, np.column_stack([a, b]))
            ratios[a, b] = ratios[b, a] = np.sqrt(lost / squares[a, b])
        return ratios


def fit_scale(answers: Answers, *, padding: float = 1) -> Scale:
    """The answers must be connected. Padding keeps the level of a system that never lost finite.

    >>> won_3_of_3 = Answers(np.array([[0, 1]] * 3), np.ones(3), count=2, graded=False)
    >>> round(float(np.exp(fit_scale(won_3_of_3).gaps[0, 1])), 3)  # odds of 3.5 to 0.5
    7.0
    """
    return _Grades(answers) if answers.graded else _Votes(answers, padding)
