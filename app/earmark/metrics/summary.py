"""Each system's mean score, with the utterances as the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from earmark.metrics.table import ScoreRow


@dataclass(frozen=True)
class Mean:
    n: int
    value: float | None
    margin: float | None  # half the width of the 95 % interval


def mean_score(rows: Sequence[ScoreRow], metric: str) -> Mean:
    values = [cell for row in rows if isinstance(cell := row[metric], float)]
    if len(values) < 2:
        return Mean(len(values), values[0] if values else None, None)
    from scipy.special import stdtrit  # slow to import, and one pair has no interval

    margin = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / math.sqrt(len(values))
    return Mean(len(values), fmean(values), margin)


def mcd_over_frames(rows: Sequence[ScoreRow]) -> float | None:
    """For ready cepstra: every frame weighs the same, as papers on parametric synthesis report it."""
    counted = [(mcd, n) for row in rows if isinstance(mcd := row.get("mcd"), float) and (n := row.get("frames"))]
    return fmean([mcd for mcd, _ in counted], [float(n) for _, n in counted]) if counted else None
