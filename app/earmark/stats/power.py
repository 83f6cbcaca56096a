"""The power of the two-way test, and the listeners and sentences that reach a given power."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from earmark.dsp.arrays import Floats
from earmark.stats.components import Spread
from earmark.stats.twoway import ALPHA

FEWEST, MOST = 5, 5000  # listeners, or sentences
_POINTS, _STRIDE = 144, 89  # a Fibonacci lattice


@dataclass(frozen=True)
class PlannedTest:
    """Everything about a test but its size."""

    spread: Spread
    arms: int  # means behind a verdict: 2 for a difference of ratings, 1 for the votes on a pair
    pairs: int  # verdicts that share the 5 %
    heard: float = np.inf  # the most sentences that a listener hears from each system or pair
    share: float = 1  # of the sentences, likewise: less where no sentence may be heard twice

    def heard_of(self, sentences: int) -> float:
        return min(self.heard, max(1, self.share * sentences))

    def power(self, difference: float, listeners: int, sentences: int) -> float:
        """Averaged over what the three variances may come out as, since the test takes their maximum."""
        heard = self.heard_of(sentences)
        noise = self.spread.noise**2 + self.spread.occasion**2 * (1 - heard / sentences)
        taste, fit = self.spread.listener**2, self.spread.sentence**2
        cells = listeners * heard
        truth = self.arms * (taste / listeners + fit / sentences + noise / cells)
        # A listener's mean varies with their share of the sentences too, and a sentence's with its listeners.
        unshared = (1 - heard / sentences) / cells
        by_listener = self.arms * (taste / listeners + noise / cells + fit * unshared)
        by_sentence = self.arms * (fit / sentences + noise / cells + taste * unshared)
        dfs = np.array([listeners - 1, sentences - 1, max(cells - 1, 1)])[:, None]
        a, b = np.array([[by_listener], [by_sentence]]) * _chi_squares(dfs[:2]) / dfs[:2]
        c = self.arms * (taste + fit + noise) / cells
        c = c + (a - by_listener) / heard + (b - by_sentence) * sentences / cells
        variance = np.maximum(a + b - c, np.maximum(a, b))
        df = np.maximum(variance**2 / (np.array([a, b, c]) ** 2 / dfs).sum(axis=0), dfs[:2].min())
        needed = special.stdtrit(df, 1 - ALPHA / self.pairs / 2) * np.sqrt(variance)
        return float(special.ndtr((difference - needed) / np.sqrt(truth)).mean())

    def listeners_for(self, difference: float, sentences: int, power: float) -> int | None:
        """The fewest; None if so few sentences rule that power out."""
        counts = range(FEWEST, MOST + 1)
        at = bisect_left(counts, power, key=lambda count: self.power(difference, count, sentences))
        return counts[at] if at < len(counts) else None

    def sentences_for(self, difference: float, listeners: int, power: float) -> int | None:
        counts = range(FEWEST, MOST + 1)
        at = bisect_left(counts, power, key=lambda count: self.power(difference, listeners, count))
        return counts[at] if at < len(counts) else None

    def detectable(self, listeners: int, sentences: int, power: float) -> float:
        """The smallest difference that is found with this power."""
        return float(
            optimize.brentq(
                lambda difference: self.power(difference, listeners, sentences) - power,
                0,
                1e4 * max(vars(self.spread).values()),
            )
        )


def _chi_squares(dfs: Floats) -> Floats:
    """Two independent variables, at the points of a lattice that covers their joint distribution evenly."""
    steps = np.arange(_POINTS)
    shares = (np.array([steps, steps * _STRIDE % _POINTS]) + 0.5) / _POINTS
    return np.asarray(special.chdtri(dfs, shares))
