"""Each system's mean score, with the utterances as the sample."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from earmark.metrics.registry import all_metrics
from earmark.metrics.table import ScoreRow


@dataclass(frozen=True)
class Mean:
    n: int
    files: int
    value: float | None
    margin: float | None = None  # half the width of the 95 % interval

    def text(self, decimals: int) -> str:
        if self.value is None:
            return "-"
        margin = "" if self.margin is None else f" ± {self.margin:.{decimals}f}"
        return f"{self.value:z.{decimals}f}{margin}" + (f" (n={self.n})" if self.n < self.files else "")


def decimals_for(rows: Iterable[ScoreRow], metric: str) -> int:
    """One number of decimals for all of a metric's scores and means, so that they can be compared by eye."""
    size = fmean([abs(cell) for row in rows if isinstance(cell := row[metric], float)] or [0])
    return 4 if 0 < size < 0.01 else 3 if size < 2 else 2


def mean_score(rows: Sequence[ScoreRow], metric: str) -> Mean:
    """A metric that has a weight is pooled: a WER is all errors over all words, with a ratio's interval."""
    scored = [(cell, row) for row in rows if isinstance(cell := row[metric], float)]
    values, n = [value for value, _ in scored], len(scored)
    if len(set(values)) < 2:  # scores that do not vary show nothing of their spread
        return Mean(n, len(rows), values[0] if values else None)
    weights = [float(row.get(all_metrics()[metric].weight) or 1) for _, row in scored]
    mean = fmean(values, weights)
    spread = math.hypot(*(weight * (value - mean) for value, weight in zip(values, weights, strict=True)))
    return Mean(n, len(rows), mean, student_95(n - 1) * math.sqrt(n / (n - 1)) * spread / sum(weights))


def student_95(df: int) -> float:
    """Student's t for a two-sided 95 % interval. scipy takes as long to import as ten pairs to score.

    With t = sqrt(df) tan(angle), the angle's density is proportional to cos(angle)^(df - 1).
    """
    edges = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(df)), 4001)
    areas = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (df - 1))
    return math.sqrt(df) * math.tan(np.interp(0.95 * areas[-1], areas, edges[1:]))


def mcd_over_frames(rows: Sequence[ScoreRow]) -> float | None:
    """For ready cepstra: every frame weighs the same, as papers on parametric synthesis report it."""
    counted = [
        (mcd, n) for row in rows if isinstance(mcd := row.get("mcd"), float) and (n := row.get("frames"))
    ]
    return fmean([mcd for mcd, _ in counted], [float(n) for _, n in counted]) if counted else None
