"""Where the spread of a test's answers comes from: variance components, for any design.

Sums of squared cluster totals of the residuals are set equal to their expectations (Rao's MINQUE with
prior weight on the noise alone). On a crossed design that is the analysis of variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from earmark.dsp.arrays import Floats, Indices
from earmark.errors import Undefined
from earmark.stats.twoway import codes, crossing


@dataclass(frozen=True)
class Spread:
    """Standard deviations, for one answer, of what does not cancel when systems are compared."""

    listener: float  # listeners differ in which system they favour
    sentence: float  # sentences differ in which system they suit
    noise: float
    occasion: float = 0  # one listener's view of one sentence: it cancels if they hear it from every system

    def scaled(self, factor: float) -> "Spread":
        return Spread(*(factor * part for part in vars(self).values()))


def estimate_spread(
    values: ArrayLike,
    conditions: Sequence[object],
    listeners: Sequence[str],
    sentences: Sequence[str],
    *,
    compared: bool,
    typical: Spread,
) -> tuple[Spread, bool]:
    """`compared`: the conditions' differences matter, as with systems; else their own means, as with pairs.

    Where no listener, or no sentence, has two answers for one condition, its part cannot be told from the
    noise. The two are then split as in `typical`, and the second value is True.
    """
    answers = np.asarray(values, dtype=float)
    condition, listener, sentence = codes(conditions), codes(listeners), codes(sentences)
    if min(len(set(listeners)), len(set(sentences))) < 3:
        raise Undefined("it takes answers from three listeners on three sentences")
    if compared and not condition.any():
        raise Undefined("it takes ratings of two systems")
    residuals = answers - (np.bincount(condition, answers) / np.bincount(condition))[condition]
    needed = [np.arange(len(answers)), crossing(listener, condition), crossing(sentence, condition)]
    cancelling = [crossing(listener, sentence), listener, sentence] if compared else []
    effects = needed + cancelling
    expected = _expectations(effects, condition)
    kept: list[int] = []
    for at in range(len(effects)):  # some designs confound two effects: the earlier then takes both
        if np.linalg.matrix_rank(expected[np.ix_([*kept, at], [*kept, at])], rtol=1e-11) > len(kept):
            kept.append(at)
    observed = np.array([np.sum(np.bincount(effect, residuals) ** 2) for effect in effects])
    variances = np.zeros(len(effects))
    variances[kept] = np.linalg.solve(expected[np.ix_(kept, kept)], observed[kept]).clip(0)
    if variances[:3].sum() < 1e-12:
        raise Undefined("the answers do not vary")
    merged = [0, *(at for at in (1, 2) if at not in kept)]
    shares = np.square([typical.noise, typical.listener, typical.sentence])[merged]
    variances[merged] = variances[0] * shares / shares.sum()
    noise, by_listener, by_sentence, *occasion = np.sqrt(variances[:4]).tolist()
    return Spread(by_listener, by_sentence, noise, *occasion), len(merged) > 1


def _expectations(effects: Sequence[Indices], condition: Indices) -> Floats:
    """|Z_k' M Z_j|^2, where Z marks an effect's clusters and M takes out the conditions' means."""

    def counts(rows: Indices, columns: Indices) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)))

    by_condition = [counts(effect, condition) / np.sqrt(np.bincount(condition)) for effect in effects]
    grams = [part.T @ part for part in by_condition]
    expected = np.zeros((len(effects), len(effects)))
    for k, j in combinations_with_replacement(range(len(effects)), 2):
        both = counts(effects[k], effects[j])
        mixed = (by_condition[k] * (both @ by_condition[j])).sum()
        expected[k, j] = expected[j, k] = (both * both).sum() - 2 * mixed + (grams[k] * grams[j]).sum()
    return expected
