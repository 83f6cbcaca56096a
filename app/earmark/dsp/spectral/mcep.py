"""Mel-cepstral analysis (Fukada et al. 1992), with Newton's steps batched over frames."""

from functools import cache

import numpy as np

from earmark.dsp import _loops
from earmark.dsp.arrays import Floats
from earmark.dsp.spectral.cepstra import circle_weights, power_to_cepstra, warped_cosines

_MOST_STEPS = 30
_TOLERANCE = 0.001
_LANES = 16


def mcep(periodograms: Floats, *, order: int, alpha: float) -> Floats:
    """As `pysptk.mcep` gives them, with its rule for when to stop.

    That rule can fire by chance on the first step, far from the optimum. In single precision a frame now and
    then falls on its other side, which moves a file's MCD by 0.03 dB.
    """
    to_inverse_filter, to_lags = _transforms(periodograms.shape[1], order, alpha)
    target = ((-alpha) ** np.arange(order + 1))[:, None]
    cepstra = power_to_cepstra(periodograms, order=order, alpha=alpha)
    log_power = np.log(periodograms)
    previous = log_power @ circle_weights(periodograms.shape[1]) / 2
    moving = np.arange(len(cepstra))
    for step in range(_MOST_STEPS):
        residuals = cepstra[moving] @ to_inverse_filter
        residuals += log_power[moving]
        lags = to_lags @ np.exp(residuals, out=residuals).T
        if step:
            unsettled = np.abs(lags[0] - previous[moving]) >= _TOLERANCE * lags[0]
            previous[moving] = lags[0]
            moving, lags = moving[unsettled], lags[:, unsettled]
        if not len(moving):
            break
        padded = -(-len(moving) // _LANES) * _LANES  # the solver takes _LANES frames at a time
        lags = np.ascontiguousarray(lags.take(np.arange(padded), axis=1, mode="clip"))
        changes = lags[: order + 1] - target
        _loops.solve_toeplitz_hankel(lags, changes)
        cepstra[moving] += changes[:, : len(moving)].T
    return cepstra


@cache
def _transforms(bins: int, order: int, alpha: float) -> tuple[Floats, Floats]:
    cosines = warped_cosines(bins, 2 * order, alpha)
    return (-2 * cosines[: order + 1]), (cosines * circle_weights(bins))
