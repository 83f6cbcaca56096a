"""Bradley-Terry worths. Intervals come from the two-way sandwich variance, on the logit of the worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from scipy.sparse import csgraph

from earmark.dsp.arrays import Floats, Indices
from earmark.stats import twoway
from earmark.stats.pairwise import davidson
from earmark.stats.twoway import ALPHA, cluster_weights, codes, crossing, student, two_way_variance

_NO_ORDER = "no answer contradicts one order of the systems, so the steps between them are unbounded"
_APART = "it never lost, never won, or never met the systems on the scale"


@dataclass(frozen=True)
class Worth:
    system: str
    worth: float | None = None  # they sum to 1
    ci_low: float | None = None
    ci_high: float | None = None
    reason: str | None = None


def bradley_terry(
    pairs: Sequence[tuple[str, ...]],
    votes: ArrayLike,
    listeners: Sequence[str],
    sentences: Sequence[str],
    alpha: float = ALPHA,
) -> list[Worth]:
    """`votes` are +1 for a pair's first, -1 for its second and 0. Systems come in order of appearance.

    >>> worths = bradley_terry([("a", "b")] * 4, [1, 1, 1, -1], ["L1", "L2"] * 2, ["u1", "u1", "u2", "u2"])
    >>> [(one.system, round(one.worth, 2)) for one in worths]  # a won 3 of 4
    [('a', 0.75), ('b', 0.25)]
    """
    heard = [system for pair in pairs for system in pair]
    names, sides, vote = list(dict.fromkeys(heard)), codes(heard).reshape(-1, 2), np.asarray(votes, float)
    linked = _linked(sides, vote, len(names))
    kept = np.isin(sides, linked).all(axis=1)
    if not vote[kept].any():
        return [Worth(name, reason=_NO_ORDER if vote.any() else "every answer was equal") for name in names]
    fit = _fit(np.searchsorted(linked, sides[kept]), vote[kept], len(linked))
    if fit is None:
        return [Worth(name, reason=_NO_ORDER) for name in names]
    listener, sentence = (codes(labels)[kept] for labels in (listeners, sentences))
    clusterings = (listener, sentence, crossing(listener, sentence))
    placed = {at: fit.worth(names[at], place, clusterings, alpha) for place, at in enumerate(linked)}
    return [placed.get(at) or Worth(name, reason=_APART) for at, name in enumerate(names)]


def _linked(sides: Indices, vote: Floats, count: int) -> Indices:
    """The largest set of systems in which each beat or tied every other, directly or through others."""
    edges = np.concatenate([sides[vote >= 0], sides[vote <= 0, ::-1]])
    graph = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), (count, count))
    part = csgraph.connected_components(graph, connection="strong")[1]
    return np.flatnonzero(part == np.bincount(part).argmax())


@dataclass(frozen=True)
class _Fit:
    sides: Indices
    worths: Floats
    gradients: sparse.csr_array  # of each answer's log-likelihood
    covariance: Floats  # of the parameters, were the answers independent

    def worth(self, name: str, at: int, clusterings: Sequence[Indices], alpha: float) -> Worth:
        worth, involved = float(self.worths[at]), (self.sides == at).any(axis=1)
        slope = np.append(np.eye(len(self.worths))[at] - self.worths, 0) / (1 - worth)
        influence = self.gradients @ (self.covariance @ slope)
        variances, counts = [], []
        for cluster in clusterings:
            weights = cluster_weights(np.bincount(cluster[involved]))
            counts.append(float(weights.sum() ** 2 / np.sum(weights**2)))
            spare = 1 - np.bincount(cluster, involved) / involved.sum()
            squares = np.bincount(cluster, influence) ** 2
            variances.append(float(np.sum(squares / np.where(spare, spare, np.inf))))
        if counts[0] == 1:
            return Worth(name, worth, reason=twoway.ONE_LISTENER)
        reason = twoway.ONE_SENTENCE if counts[1] == 1 else None
        variance, df = (
            (variances[0], max(counts[0] - 1, 1)) if reason else two_way_variance(variances, counts)
        )
        if variance < 1e-15:
            return Worth(name, worth, reason=twoway.NO_SPREAD)
        logit = student(float(special.logit(worth)), variance, df, alpha=alpha)
        low, high = special.expit([logit.ci_low, logit.ci_high]).tolist()
        return Worth(name, worth, low, high, reason)


def _fit(sides: Indices, vote: Floats, count: int) -> _Fit | None:
    """None if the likelihood has no peak."""
    tallies = davidson.Tallies.of(sides, vote, count)
    parameters = davidson.fit(tallies)
    information = davidson.information(tallies, parameters)
    if np.linalg.eigvalsh(information)[0] < 1e-7:
        return None
    first, equal, second = davidson.chances(parameters[sides[:, 0]] - parameters[sides[:, 1]], parameters[-1])
    surprise = (vote - first + second) / 2
    entries = np.column_stack([surprise, -surprise, (vote == 0) - equal])
    places = np.column_stack([sides, np.full(len(vote), count)])
    gradients = sparse.csr_array((entries.ravel(), (np.arange(len(vote)).repeat(3), places.ravel())))
    return _Fit(
        sides, special.softmax(parameters[:count]), gradients, np.asarray(np.linalg.inv(information), float)
    )
