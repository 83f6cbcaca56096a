"""Bilinear frequency warping plus amplitude scaling (Erro, Navas and Hernaez 2013).

y = W(alpha(x)) x + s(x), where alpha and s are posterior-weighted sums over a GMM of the source.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.spectral.spectra import blocks
from earmark.voice.conversion.analysis import ORDER
from earmark.voice.conversion.mixture import CepstralMap, Shapes, fit_mixture

_MOST_STEPS = 30
_SETTLED = 1e-4  # the share of the squared error that a step must remove
_MOST_ALPHA = 0.4  # moves low formants by a factor of 2.3, far more than any two voices differ
_RIDGE = 1e-6  # keeps the systems solvable where a component has no frames
_BLOCK_FRAMES = 4096


@dataclass(frozen=True)
class WarpAndScale(CepstralMap):
    name = "blfw"
    shapes: ClassVar[Shapes] = {
        "weights": (),
        "means": (ORDER, 1),
        "covariances": (ORDER, 1, 1),
        "alphas": (),
        "scalings": (ORDER,),
    }

    alphas: Floats
    scalings: Floats

    @classmethod
    def fit(cls, source: Floats, target: Floats, mixtures: int, previous: Self | None) -> Self:
        source, target = source[:, :ORDER], target[:, :ORDER]
        mixture = previous.mixture if previous else fit_mixture(source[..., None], mixtures)
        posteriors = mixture.posteriors(source[..., None])
        alphas = _fit_alphas(source, target, posteriors, previous.alphas if previous else np.zeros(mixtures))
        residuals = target - warp(source, posteriors @ alphas)
        return cls(mixture, alphas, _solve(posteriors.T @ posteriors, posteriors.T @ residuals))

    def convert(self, cepstra: Floats) -> Floats:
        posteriors = self.mixture.posteriors(cepstra[..., None])
        return warp(cepstra, posteriors @ self.alphas) + posteriors @ self.scalings


def warp(cepstra: Floats, alphas: Floats, *, order: int = ORDER) -> Floats:
    """c1 onwards through an all-pass filter, with an alpha for each frame. Above 0, formants rise.

    This is Oppenheim and Johnson's recursion. c0 has no effect on the other coefficients.
    """
    warped = np.empty((len(cepstra), order))
    for block in blocks(len(cepstra), _BLOCK_FRAMES):
        alpha = alphas[block]
        state = np.zeros((order + 1, len(alpha)))
        for coefficient in [*cepstra[block].T[::-1], 0]:
            old, state = state, alpha * state
            state[0] += coefficient
            state[1] += (1 - alpha**2) * old[0]
            state[2:] += old[1:-1]
            for k in range(2, order + 1):
                state[k] -= alpha * state[k - 1]
        warped[block] = state[1:].T
    return warped


def _fit_alphas(source: Floats, target: Floats, posteriors: Floats, alphas: Floats) -> Floats:
    """Gauss-Newton steps: a small further warp by delta adds delta d to a warped frame z."""
    error = np.inf
    for _ in range(_MOST_STEPS):
        z = warp(source, posteriors @ alphas, order=ORDER + 1)
        residuals = target - z[:, :ORDER]
        before, error = error, (residuals**2).sum()
        if error >= (1 - _SETTLED) * before:
            break
        scaled = np.pad(z * np.arange(1, ORDER + 2), ((0, 0), (1, 0)))
        d = scaled[:, 2:] - scaled[:, :-2]
        curvature = (posteriors * (d**2).sum(axis=1, keepdims=True)).T @ posteriors
        delta = _solve(curvature, posteriors.T @ (d * residuals).sum(axis=1))
        delta = delta.clip(-_MOST_ALPHA, _MOST_ALPHA)
        alphas = ((alphas + delta) / (1 + alphas * delta)).clip(-_MOST_ALPHA, _MOST_ALPHA)
    return alphas


def _solve(normal: Floats, right: Floats) -> Floats:
    ridge = _RIDGE * (normal.diagonal().mean() + 1)
    return np.asarray(np.linalg.solve(normal + ridge * np.eye(len(normal)), right), float)
