"""How near estimates come to measured positions, over all the frames of several utterances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.voice.inversion.frames import measured_frames

_STILL = 1e-6  # mm


@dataclass(frozen=True)
class Accuracy:
    channel: str
    rmse: float  # mm
    correlation: float | None  # None if either side never moves
    sd: float  # of the measured positions: the RMSE of always answering their mean


def accuracy(
    channels: Sequence[str], estimates: Sequence[Floats], measured: Sequence[Floats]
) -> tuple[Accuracy, ...]:
    estimate, truth = _pooled(estimates, measured)
    rows = zip(channels, rmse_by_channel(estimates, measured), estimate.T, truth.T, strict=True)
    return tuple(Accuracy(name, float(rmse), _correlation(x, y), float(y.std())) for name, rmse, x, y in rows)


def rmse_by_channel(estimates: Sequence[Floats], measured: Sequence[Floats]) -> Floats:
    estimate, truth = _pooled(estimates, measured)
    return np.sqrt(((estimate - truth) ** 2).mean(axis=0))  # type: ignore[no-any-return]


def _pooled(estimates: Sequence[Floats], measured: Sequence[Floats]) -> tuple[Floats, Floats]:
    truth = np.concatenate(measured)
    known = measured_frames(truth)
    return np.concatenate(estimates)[known], truth[known]


def _correlation(x: Floats, y: Floats) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if min(x.std(), y.std()) > _STILL else None
