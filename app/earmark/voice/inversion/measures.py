"""Estimation Error (EE): how far the articulation estimated from converted speech is from the measured one.

    EE = mean over the frames n of a DTW path of |converted estimate[n] - measured[n]|, in mm

The path joins the MFCCs of the target and the converted speech. Frames with masked EMA are left out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.dsp.arrays import Floats, Indices
from earmark.dsp.dtw import Warp, dtw
from earmark.errors import Undefined
from earmark.formats.ema.reader import Ema
from earmark.voice.inversion.accuracy import rmse_by_channel
from earmark.voice.inversion.frames import measured_frames, positions_at
from earmark.voice.inversion.model import Estimate, Model
from earmark.voice.inversion.summary import pack_codes

_LEAST_FRAMES = 10
# Multiples of the held-out error. In STEM-E2VA the floor is 0.6-1.4, and 18-27 for the wrong speaker.
_LEAST_FLOOR, _MOST_FLOOR = 0.55, 3
_USE_OTHERS = ", so score other sentences or train without it"
_MOST_CODED_FRAMES = 600  # of one pair, which keeps its evidence to a few kB


@dataclass(frozen=True)
class Articulations:
    """The arrays have a row for each step of the path, so a time can come twice."""

    channels: tuple[str, ...]
    times: Floats  # on the target's axis
    measured: Floats | None  # NaN where masked
    natural: Floats  # estimated from the target's recording
    converted: Floats
    codes: str = ""

    @property
    def ee(self) -> float | None:
        return None if self.measured is None else _mean_distance(self.converted, self.measured)

    @property
    def ee_floor(self) -> float | None:
        return None if self.measured is None else _mean_distance(self.natural, self.measured)

    @property
    def ee_excess(self) -> float | None:
        ee, floor = self.ee, self.ee_floor
        return None if ee is None or floor is None else ee - floor

    @property
    def ee_estimated(self) -> float:
        return _mean_distance(self.converted, self.natural)

    def evidence(self) -> dict[str, Any]:
        """What `summary` needs of this pair, as plain JSON values. Empty without measured EMA."""
        if self.measured is None:
            return {}
        return {
            "channels": list(self.channels),
            "rmse_tt": rmse_by_channel([self.natural], [self.measured]).tolist(),
            "rmse_tv": rmse_by_channel([self.converted], [self.measured]).tolist(),
            "codes": self.codes,
        }


def compare(model: Model, target: Estimate, converted: Estimate, measured: Ema | None) -> Articulations:
    if model.was_trained_on(target.frames):
        raise Undefined(f"the model was trained on this reference{_USE_OTHERS}")
    truth = None if measured is None else _checked_truth(model, target, measured)
    path = dtw(target.frames.mfccs.astype(np.float64), converted.frames.mfccs.astype(np.float64))
    return Articulations(
        model.channels,
        target.times[path.first],
        None if truth is None else truth[path.first],
        target.positions[path.first],
        converted.positions[path.second],
        "" if truth is None else _codes(model, target, converted, truth, path),
    )


def _checked_truth(model: Model, target: Estimate, measured: Ema) -> Floats:
    """The measured positions. The checks use only the reference, so all systems keep the same sentences."""
    truth = positions_at(target.frames, measured, model.channels)
    if measured_frames(truth).sum() < _LEAST_FRAMES:
        raise Undefined("the EMA has all of the model's channels for less than 100 ms of the speech")
    floor, usual = _mean_distance(target.positions, truth), model.held_out_error
    if floor > _MOST_FLOOR * usual:
        raise Undefined(
            f"the EMA is of another speaker or session than the model: it is over {_MOST_FLOOR} times as far "
            f"from the estimate as the model's usual {usual:.1f} mm"
        )
    if model.fingerprints is None and floor < _LEAST_FLOOR * usual:
        raise Undefined(f"the model fits this reference as if it was trained on it{_USE_OTHERS}")
    return truth


def _mean_distance(first: Floats, second: Floats) -> float:
    return float(np.nanmean(np.linalg.norm(first - second, axis=1)))


def _codes(model: Model, target: Estimate, converted: Estimate, truth: Floats, path: Warp) -> str:
    """Each target frame counts once, so that every system is judged on the same frames."""
    frames = np.flatnonzero(measured_frames(truth))
    frames = frames[:: -(-len(frames) // _MOST_CODED_FRAMES)]
    return pack_codes(
        model.articulatory_codebooks.codes(truth[frames]),
        model.acoustic_codebooks.codes(target.frames.mfccs[frames]),
        model.acoustic_codebooks.codes(converted.frames.mfccs[_middle_partners(path, frames)]),
    )


def _middle_partners(path: Warp, frames: Indices) -> Indices:
    first, past = np.searchsorted(path.first, frames), np.searchsorted(path.first, frames, side="right")
    return np.asarray(path.second[(first + past - 1) // 2])
