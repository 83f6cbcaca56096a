"""Per-listener rescaling (Clark and Dusterhoff 1999, section 4.1)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from earmark.dsp.arrays import Floats
from earmark.stats.twoway import codes


def rescale(values: ArrayLike, listeners: Sequence[str], *, low: float, high: float) -> Floats:
    """Each listener's lowest and highest answer go to `low` and `high`. NaN for a listener with one value.

    >>> rescale([2, 3, 4, 1, 2], list("AAABB"), low=0, high=100).tolist()
    [0.0, 50.0, 100.0, 0.0, 100.0]
    """
    answers, listener = np.asarray(values, dtype=float), codes(listeners)
    lowest, highest = np.full(len(answers), np.inf), np.full(len(answers), -np.inf)
    np.minimum.at(lowest, listener, answers)
    np.maximum.at(highest, listener, answers)
    span = (highest - lowest)[listener]
    return np.asarray(low + (high - low) * (answers - lowest[listener]) / np.where(span > 0, span, np.nan))
