"""The power of the two-way test, from how its answers lie over listeners and sentences."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from earmark.dsp.arrays import Floats
from earmark.stats.components import Spread
from earmark.stats.looks import LOOKS, THRESHOLDS
from earmark.stats.twoway import ALPHA

_POINTS, _STRIDE = 144, 89  # a Fibonacci lattice
_PATHS = 10_000


@dataclass(frozen=True)
class Coverage:
    """The answers for one system or pair. Each `same_` is the share that another system has too."""

    sentences: int
    heard: float  # answers from each listener; below 1 if they get only some of the systems
    same_trials: float = 1  # the same sentence from the same listener
    same_sentences: float = 1
    same_listeners: float = 1


class _Weights(NamedTuple):
    """Of listeners, or of sentences, in a system's mean."""

    squared: float  # summed: the share of their variance that is left in the mean
    unmatched: float  # the part of that which another system's mean does not have too
    clusters: float  # those with an answer behind the verdict

    @classmethod
    def of(cls, answers: float, count: int, *, arms: int, shared: float, in_step: float) -> "_Weights":
        """The answers are dealt as evenly as they go. `in_step`: overlap of two systems' remainders."""
        each = answers / count
        uneven = (each % 1) * (1 - each % 1)
        squared = (each**2 + uneven) * count / answers**2
        matched = (shared * each**2 + in_step * uneven) * count / answers**2
        reached = min(each, 1)
        added_by_second = (arms - 1) * reached * (1 - reached) * (1 - in_step)
        return cls(squared, squared - matched, count * (reached + added_by_second))

    @classmethod
    def in_joint_model(cls, answers: float, count: int, gain: float) -> "_Weights":
        """A taste for a system is in all its pairs. So they even out the dealing, but leave the tastes."""
        each = answers / count
        squared = (each**2 + (each % 1) * (1 - each % 1) / gain) * count / answers**2
        return cls(squared, squared, count * min(2 * gain * each, 1))


@dataclass(frozen=True)
class PlannedTest:
    """Everything about a test but its size."""

    spread: Spread
    arms: int  # means behind a verdict: 2 for a difference of ratings, 1 for the votes on a pair
    # Holm's correction is at its strictest for the pair with the smallest p, and any pair may be that one.
    pairs: int
    alpha: float = ALPHA
    # If verdicts come from the joint model: how many times a pair's own answers all the answers are worth.
    gain: float | None = None

    def power(self, difference: float, listeners: int, coverage: Coverage) -> float:
        """The chance of finding this difference.

        It is averaged over the sampling error of the three variances, because the test takes their maximum.

        If only listeners differ, it is a one-sample t-test, to which statsmodels' TTestPower gives 0.5645:

        >>> test = PlannedTest(Spread(listener=1, sentence=0, noise=0), arms=1, pairs=1)
        >>> round(test.power(0.5, listeners=20, coverage=Coverage(sentences=50, heard=50)), 2)
        0.56
        """
        return self._chance(difference, listeners, coverage)[0]

    def _weights(self, listeners: int, coverage: Coverage) -> tuple[_Weights, _Weights]:
        answers, sentences, arms = listeners * coverage.heard, coverage.sentences, self.arms
        if self.gain:
            return (
                _Weights.in_joint_model(answers, listeners, self.gain),
                _Weights.in_joint_model(answers, sentences, self.gain),
            )
        return (
            _Weights.of(answers, listeners, arms=arms, shared=coverage.same_listeners, in_step=0),
            _Weights.of(
                answers, sentences, arms=arms, shared=coverage.same_sentences, in_step=coverage.same_trials
            ),
        )

    def _chance(self, difference: float, listeners: int, coverage: Coverage) -> tuple[float, float]:
        """The power, and the true variance of the estimated difference."""
        answers = listeners * coverage.heard * (self.gain or 1)
        if min(answers, listeners, coverage.sentences) < 2:
            return 0.0, np.inf  # there is no verdict that holds for other listeners and sentences
        people, texts = self._weights(listeners, coverage)
        cells = _Weights(1 / answers, (1 - coverage.same_trials) / answers, answers)

        def variance(specific: float, common: float, weights: _Weights) -> float:
            return self.arms * (specific**2 * weights.squared + common**2 * weights.unmatched)

        spread = self.spread
        of_listeners, of_sentences = (spread.listener, spread.leniency), (spread.sentence, spread.difficulty)
        listeners_part, sentences_part = variance(*of_listeners, people), variance(*of_sentences, texts)
        noise = variance(spread.noise, spread.occasion, cells)
        truth = listeners_part + sentences_part + noise
        # A listener's mean varies with their share of the sentences too, and a sentence's with its listeners.
        listeners_in_cells = variance(*of_listeners, cells)
        sentences_in_cells = variance(*of_sentences, cells)
        by_listener = listeners_part + noise + max(0, sentences_in_cells - sentences_part / people.clusters)
        by_sentence = sentences_part + noise + max(0, listeners_in_cells - listeners_part / texts.clusters)
        by_cell = listeners_in_cells + sentences_in_cells + noise

        dfs = np.array([people.clusters - 1, texts.clusters - 1, answers - 1])[:, None]
        a, b = np.array([[by_listener], [by_sentence]]) * _chi_squares(dfs[:2]) / dfs[:2]
        c = by_cell + ((a - by_listener) / people.squared + (b - by_sentence) / texts.squared) / answers
        estimated = np.maximum(a + b - c, np.maximum(a, b))
        df = np.maximum(estimated**2 / (np.array([a, b, c]) ** 2 / dfs).sum(axis=0), dfs[:2].min())
        if self.gain:
            estimated = np.maximum(estimated, by_cell)
        needed = special.stdtrit(df, 1 - self.alpha / self.pairs / 2) * np.sqrt(estimated)
        return float(special.ndtr((difference - needed) / np.sqrt(truth)).mean()), truth

    def detectable(self, listeners: int, coverage: Coverage, power: float, *, below: float) -> float | None:
        """The smallest difference that is found with this power, if there is one below that limit.

        >>> test = PlannedTest(Spread(listener=1, sentence=0, noise=0), arms=1, pairs=1)
        >>> round(test.detectable(20, Coverage(50, heard=50), 0.8, below=2), 2)  # statsmodels: 0.6604
        0.66
        """
        if self.power(below, listeners, coverage) <= power:
            return None
        return float(optimize.brentq(lambda lead: self.power(lead, listeners, coverage) - power, 0, below))

    def share_spent(self, difference: float, listeners: int, coverage: Coverage) -> float:
        """The mean share of the listeners that it takes until a look finds this difference, or all are used.

        Each look has its own power. A later look's error is a part of an earlier one's, which links them.
        """
        early = [
            replace(self, alpha=alpha)._chance(difference, ceil(listeners * look / LOOKS), coverage)
            for look, alpha in enumerate(THRESHOLDS[:-1], 1)
        ]
        possible = np.array([one for one in early if one[0]]).reshape(-1, 2)
        powers, variances = possible[::-1].T  # the latest look first
        steps = np.sqrt(np.diff(variances, prepend=0).clip(0))
        errors = np.cumsum(steps * np.random.default_rng(0).standard_normal((_PATHS, len(steps))), axis=1)
        found = (errors < special.ndtri(powers) * np.sqrt(variances))[:, ::-1]
        return 1 - float(np.logical_or.accumulate(found, axis=1).sum(axis=1).mean()) / LOOKS


def _chi_squares(dfs: Floats) -> Floats:
    """Two independent variables, at the points of a lattice that covers their joint distribution evenly."""
    steps = np.arange(_POINTS)
    shares = (np.array([steps, steps * _STRIDE % _POINTS]) + 0.5) / _POINTS
    return np.asarray(special.chdtri(dfs, shares))
