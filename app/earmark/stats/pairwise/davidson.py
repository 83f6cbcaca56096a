"""The Bradley-Terry model, with Davidson's (1970) term for ties.

With worths w, the answers A, equal and B have odds of w_a : t sqrt(w_a w_b) : w_b. Without ties t is 0,
which is the plain model. The parameters are the log worths, and then log t. Leading axes hold several fits.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from earmark.dsp.arrays import Floats, Indices

_MOST_STEPS, _SETTLED = 100, 1e-7
_WIDEST = 1000  # gap. The interval from two listeners can reach further, and exp would overflow
_STIFF = 1e11  # information added in a direction in which the parameters must not move


@dataclass(frozen=True)
class Tallies:
    wins: Floats  # of each system over each other
    ties: Floats

    @classmethod
    def of(cls, sides: Indices, votes: Floats, count: int) -> "Tallies":
        """`votes` are +1 for the first of the two `sides`, -1 for the second and 0."""
        first, equal, second = (by_pair(sides, np.sign(votes) == vote, count) for vote in (1, 0, -1))
        return cls(first + second.T, equal + equal.T)

    @property
    def met(self) -> Floats:
        return self.wins + self.wins.T + self.ties


def by_pair(sides: Indices, values: Floats, count: int) -> Floats:
    """The sums of the values, with the first side as the row and the second as the column."""
    return (
        np.bincount(sides[:, 0] * count + sides[:, 1], values, count**2).reshape(count, count).astype(float)
    )


def gaps_of(levels: Floats) -> Floats:
    """Each level minus each other."""
    return levels[..., :, None] - levels[..., None, :]


def laplacian(weights: Floats) -> Floats:
    """The information about the levels, from the information about each pair's gap."""
    return np.asarray(weights.sum(axis=-1)[..., None] * np.eye(weights.shape[-1]) - weights)


def chances(gaps: Floats, log_tie: Floats | float) -> tuple[Floats, Floats, Floats]:
    """Of the answers A, equal and B, where A's log worth is `gaps` above B's.

    >>> np.round(chances(np.log(4), log_tie=0), 3).tolist()  # 4 : 2 : 1
    [0.571, 0.286, 0.143]
    """
    root, tie = np.exp(np.clip(gaps, -_WIDEST, _WIDEST) / 2), np.exp(log_tie)
    total = root + tie + 1 / root
    return root / total, tie / total, 1 / root / total


def fit(tallies: Tallies) -> Floats:
    """The most likely parameters. If the likelihood has no peak, `information` is singular there."""
    start = np.zeros(len(tallies.wins) + 1)
    if not tallies.ties.any():
        start[-1] = -np.inf
    return _climb(tallies, start, held=0)


def information(tallies: Tallies, parameters: Floats) -> Floats:
    return _derivatives(tallies, parameters)[1]


def likelihood_ratios(tallies: Tallies, peak: Floats, pairs: Indices) -> Floats:
    """For each pair, twice the log-likelihood that is lost if its two worths must be equal, at the same t."""
    axes = np.eye(len(peak))
    apart = axes[pairs[:, 0]] - axes[pairs[:, 1]]
    start = np.tile(peak, (len(pairs), 1))
    np.put_along_axis(start, pairs, peak[pairs].mean(axis=1, keepdims=True), axis=1)
    held = _STIFF * (apart[:, :, None] * apart[:, None, :] + np.outer(axes[-1], axes[-1]))
    lost = _log_likelihood(tallies, peak) - _log_likelihood(tallies, _climb(tallies, start, held))
    return np.maximum(2 * lost, 0)


def _chances_at(parameters: Floats) -> tuple[Floats, Floats, Floats]:
    return chances(gaps_of(parameters[..., :-1]), parameters[..., -1, None, None])


def _log_likelihood(tallies: Tallies, parameters: Floats) -> Floats:
    first, equal, _ = _chances_at(parameters)
    terms = special.xlogy(tallies.wins, first) + special.xlogy(tallies.ties / 2, equal)
    return np.asarray(terms.sum(axis=(-1, -2)))


def _derivatives(tallies: Tallies, parameters: Floats) -> tuple[Floats, Floats]:
    """The gradient and the information. Every pair is in the tallies twice."""
    first, equal, second = _chances_at(parameters)
    met, lead = tallies.met, first - second
    gradient, curvature = np.zeros(parameters.shape), np.zeros((*parameters.shape, parameters.shape[-1]))
    gradient[..., :-1] = (tallies.wins - tallies.wins.T - met * lead).sum(axis=-1) / 2
    gradient[..., -1] = (tallies.ties - met * equal).sum(axis=(-1, -2)) / 2
    # Only the worths' ratios count. Adding 1 everywhere fixes their common factor.
    curvature[..., :-1, :-1] = laplacian(met * (first + second - lead**2) / 4) + 1
    curvature[..., -1, :-1] = curvature[..., :-1, -1] = -(met * lead * equal).sum(axis=-1) / 2
    curvature[..., -1, -1] = (met * equal * (1 - equal)).sum(axis=(-1, -2)) / 2 if tallies.ties.any() else 1
    return gradient, curvature


def _climb(tallies: Tallies, parameters: Floats, held: Floats | float) -> Floats:
    """Newton's method, in steps of at most 1."""
    solvable = 1e-12 * np.eye(parameters.shape[-1])
    for _ in range(_MOST_STEPS):
        gradient, curvature = _derivatives(tallies, parameters)
        step = np.linalg.solve(curvature + held + solvable, gradient[..., None])[..., 0]
        longest = np.abs(step).max(axis=-1, keepdims=True)
        parameters = parameters + step / np.maximum(longest, 1)
        if longest.max() < _SETTLED:
            break
    return parameters
