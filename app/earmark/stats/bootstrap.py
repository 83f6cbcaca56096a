"""A seeded bootstrap of correlations over sentences."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from earmark.dsp.arrays import Floats
from earmark.stats.twoway import ALPHA, codes

RESAMPLES = 2000
PERFECT = 1 - 1e-12
_MOST_UNITS = 1000  # more sentences are resampled in bundles: the same spread for bounded work


class SentenceBootstrap:
    """Its intervals use Student's t, because percentiles are too narrow for a few sentences.

    >>> round(SentenceBootstrap(list("abcdefghijk")).half_width(error=1), 3)  # t at 10 degrees of freedom
    2.228
    """

    def __init__(self, sentences: Sequence[str]) -> None:
        self._unit = codes(sentences) % _MOST_UNITS
        self._count = int(self._unit.max(initial=0)) + 1
        self.df = self._count - 1

    def correlations(self, x: Floats, y: Floats) -> Floats:
        """r in each resample; NaN where it is undefined or perfect."""
        x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
        terms = (np.ones(len(x)), x, y, x * x, y * y, x * y)
        sums = np.array([np.bincount(self._unit, term) for term in terms])
        n, sx, sy, sxx, syy, sxy = sums @ _draws(self._count).T
        x_spread, y_spread = n * sxx - sx**2, n * syy - sy**2
        varies = np.minimum(x_spread, y_spread) > 1e-9
        r = (n * sxy - sx * sy) / np.sqrt(np.where(varies, x_spread * y_spread, np.nan))
        return np.where(np.abs(r) < PERFECT, r, np.nan)

    def error(self, resampled: Floats) -> float | None:
        """The standard error of a figure, unless too few sentences vary."""
        defined = resampled[np.isfinite(resampled)]
        if self._count < 3 or len(defined) < RESAMPLES / 2 or defined.std() < 1e-9:
            return None
        return float(defined.std() * np.sqrt(self._count / self.df))

    def half_width(self, error: float) -> float:
        return float(special.stdtrit(self.df, 1 - ALPHA / 2)) * error


@lru_cache(maxsize=2)
def _draws(count: int) -> Floats:
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)
