"""Delta features, and maximum-likelihood parameter generation (MLPG) from them."""

import numpy as np
from scipy.linalg import solveh_banded

from earmark.dsp.arrays import Floats


def with_deltas(statics: Floats) -> Floats:
    """Each frame followed by half the difference between its neighbours."""
    padded = np.pad(statics, ((1, 1), (0, 0)), "edge")
    return np.hstack([statics, (padded[2:] - padded[:-2]) / 2])


def likeliest_trajectory(means: Floats, variances: Floats) -> Floats:
    """Solves (W' D^-1 W) y = W' D^-1 E for every dimension, where W is `with_deltas`.

    The first and last frames lack a neighbour, so their deltas do not count.
    """
    static_means, delta_means = np.split(means.T, 2)
    static_weights, delta_weights = np.split(1 / variances.T, 2)
    inner = delta_weights[:, 1:-1]
    pull = inner * delta_means[:, 1:-1] / 2
    right = static_weights * static_means
    right[:, 2:] += pull
    right[:, :-2] -= pull
    bands = np.zeros((3, *right.shape))
    bands[0] = static_weights
    bands[0, :, 2:] += inner / 4
    bands[0, :, :-2] += inner / 4
    bands[2, :, :-2] = -inner / 4
    # End to end, the dimensions make one banded system, as no band reaches from one to the next.
    return np.asarray(solveh_banded(bands.reshape(3, -1), right.ravel(), lower=True).reshape(right.shape).T)
