"""Where the spread of a test's answers comes from: variance components, for any design.

The residuals' sums of squares between each effect's clusters are set equal to their expectations
(Henderson's method). On a crossed design that is the analysis of variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from earmark.dsp.arrays import Floats, Indices
from earmark.errors import Undefined
from earmark.stats.twoway import codes, crossing

_MARGIN = 1 / 3  # of a standard error; set by simulation


@dataclass(frozen=True)
class Spread:
    """Standard deviations of the parts of one answer."""

    listener: float  # listeners differ in which system they favour
    sentence: float  # sentences differ in which system they suit
    noise: float
    # These cancel in a difference, as far as both systems have the same listeners and sentences.
    occasion: float = 0  # one listener's view of one sentence
    leniency: float = 0  # some listeners rate every system higher
    difficulty: float = 0  # some sentences are harder for every system

    def scaled(self, factor: float) -> "Spread":
        return Spread(*(factor * part for part in vars(self).values()))

    def with_margin(self, listeners: int, sentences: int, heard: float, contrasts: int) -> "Spread":
        """Raised by a margin for a pilot's sampling error, so that a plan does not rely on a low estimate."""

        def raised(part: float, clusters: int, answers_each: float) -> float:
            error = np.sqrt(2 / (clusters - 1) / contrasts) * (part**2 + self.noise**2 / answers_each)
            return float(np.sqrt(part**2 + _MARGIN * error))

        listener = raised(self.listener, listeners, heard)
        return replace(
            self, listener=listener, sentence=raised(self.sentence, sentences, listeners * heard / sentences)
        )


def estimate_spread(
    values: ArrayLike,
    conditions: Sequence[object],
    listeners: Sequence[str],
    sentences: Sequence[str],
    *,
    compared: bool,
    typical: Spread,
    sides: Indices | None = None,
) -> tuple[Spread, bool]:
    """The variance components. Set `compared` if differences between conditions matter, not their means.

    Where no listener, or no sentence, has two answers for one condition, its part cannot be split from the
    noise. The two are then split as in `typical`, and the second value is True.

    With `sides`, the two systems of each answer, a taste is for a system, and shows in all its pairs.

    Three listeners on three sentences, with mean squares of 12 (listeners), 3 (sentences) and 1.5 (error):

    >>> answers = [3, 2, 4, 3, 5, 7, 6, 8, 7]
    >>> labels = ["pair"] * 9, list("AAABBBCCC"), list("123123123")
    >>> spread, _ = estimate_spread(answers, *labels, compared=False, typical=Spread(1, 1, 1))
    >>> [round(sd**2, 2) for sd in (spread.listener, spread.sentence, spread.noise)]  # (12 - 1.5) / 3, ...
    [3.5, 0.5, 1.5]
    """
    answers = np.asarray(values, dtype=float)
    condition, listener, sentence = codes(conditions), codes(listeners), codes(sentences)
    if min(len(set(listeners)), len(set(sentences))) < 3:
        raise Undefined("it takes answers from three listeners on three sentences")
    if compared and not condition.any():
        raise Undefined("it takes ratings of two systems")
    residuals = answers - (np.bincount(condition, answers) / np.bincount(condition))[condition]
    tastes = [
        _marks(crossing(judge, condition)) if sides is None else _for_and_against(judge, sides)
        for judge in (listener, sentence)
    ]
    cancelling = [crossing(listener, sentence), listener, sentence] if compared else []
    effects = [_marks(np.arange(len(answers))), *tastes, *map(_marks, cancelling)]
    expected = _expectations(effects, condition)
    kept: list[int] = []
    for at in range(len(effects)):  # some designs confound two effects: the earlier then takes both
        if np.linalg.matrix_rank(expected[np.ix_([*kept, at], [*kept, at])], rtol=1e-11) > len(kept):
            kept.append(at)
    observed = np.array([np.sum((_weighted(effect) @ residuals) ** 2) for effect in effects])
    variances = np.zeros(len(effects))
    variances[kept] = np.linalg.solve(expected[np.ix_(kept, kept)], observed[kept]).clip(0)
    if variances[:3].sum() < 1e-12:
        raise Undefined("the answers do not vary")
    merged = [0, *(at for at in (1, 2) if at not in kept)]
    shares = np.square([typical.noise, typical.listener, typical.sentence])[merged]
    variances[merged] = variances[0] * shares / shares.sum()
    noise, by_listener, by_sentence, *common = np.sqrt(variances).tolist()
    return Spread(by_listener, by_sentence, noise, *common), len(merged) > 1


def _marks(clusters: Indices) -> sparse.csr_array:
    """A row for each cluster, with 1 at its answers."""
    return sparse.csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters)))))


def _for_and_against(judge: Indices, sides: Indices) -> sparse.csr_array:
    """A row for each listener's, or sentence's, taste for a system. Two of them make a pair's variance."""
    signs, answers = np.tile([1, -1], len(judge)) / np.sqrt(2), np.arange(len(judge)).repeat(2)
    return sparse.csr_array((signs, (crossing(judge.repeat(2), sides.ravel()), answers)))


def _weighted(effect: sparse.csr_array) -> sparse.csr_array:
    """With rows of length 1."""
    return sparse.csr_array(effect / np.sqrt((effect * effect).sum(axis=1))[:, None])


def _expectations(effects: Sequence[sparse.csr_array], condition: Indices) -> Floats:
    """|W_k Z_k M Z_j'|^2: Z marks an effect's clusters, W is 1 / sqrt(their sizes), M removes the means."""
    means = _weighted(_marks(condition)).T
    weighted = [*map(_weighted, effects)]
    expected = np.zeros((len(effects), len(effects)))
    for k, j in np.ndindex(expected.shape):
        both, left, right = weighted[k] @ effects[j].T, weighted[k] @ means, effects[j] @ means
        mixed = (left * (both @ right)).sum()
        expected[k, j] = (both * both).sum() - 2 * mixed + ((left.T @ left) * (right.T @ right)).sum()
    return expected
