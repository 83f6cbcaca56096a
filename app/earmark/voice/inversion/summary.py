"""The poster's Tables 1 and 2 for one system, from the evidence of each of its pairs."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import Undefined

CODEBOOK_SIZES = (4, 8, 16, 32, 64)

_FRAMES_A_CELL = 8  # of the K x K table of counts
_SHIFTS = 20
_MOST_CODE_BYTES = 2**20  # evidence can come from a user's file

Evidence = Mapping[str, Any]
Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class ArticulatorRow:
    """Means and SDs over utterances, in mm: tt for the target's recording, tv for the converted speech."""

    channel: str
    rmse_tt: float
    sd_tt: float | None
    rmse_tv: float
    sd_tv: float | None
    change_percent: float | None
    largest: bool


@dataclass(frozen=True)
class Information:
    """Between the codes of acoustics and of the measured EMA, in bits."""

    codes: int  # K
    frames: int
    before: float  # for the target's recordings, less the baseline
    after: float  # for the converted speech, less the baseline
    plain_before: float
    plain_after: float


def articulator_table(evidences: Sequence[Evidence]) -> list[ArticulatorRow]:
    """Empty if no pair had measured EMA."""
    if not (pairs := _measured(evidences)):
        return []
    natural, converted = (np.array([pair[key] for pair in pairs]).T for key in ("rmse_tt", "rmse_tv"))
    changes = [percent_change(tt.mean(), tv.mean()) for tt, tv in zip(natural, converted, strict=True)]
    largest = max((change for change in changes if change is not None), default=0)
    return [
        ArticulatorRow(
            channel, float(tt.mean()), _sd(tt), float(tv.mean()), _sd(tv), change, change == largest > 0
        )
        for channel, tt, tv, change in zip(pairs[0]["channels"], natural, converted, changes, strict=True)
    ]


def percent_change(rmse_tt: float, rmse_tv: float) -> float | None:
    return float(100 * (rmse_tv - rmse_tt) / rmse_tt) if rmse_tt else None


def mutual_information(evidences: Sequence[Evidence]) -> Information:
    """The baseline is what remains when the EMA is shifted circularly against the sound: the bias."""
    if not (pairs := _measured(evidences)):
        raise Undefined("mutual information needs measured EMA")
    # Sorted by their EMA, the pairs give the same shifts in any order and for every system.
    unpacked = sorted((_unpack_codes(pair["codes"]) for pair in pairs), key=lambda codes: codes.tobytes())
    codes = np.concatenate(unpacked, axis=2)
    frames = codes.shape[2]
    if not (sizes := [size for size in CODEBOOK_SIZES if frames >= _FRAMES_A_CELL * size**2]):
        least = _FRAMES_A_CELL * CODEBOOK_SIZES[0] ** 2
        raise Undefined(f"mutual information needs {least} frames with EMA, and there are {frames}")
    articulation, *sounds = codes[:, len(sizes) - 1]
    shifts = np.linspace(0.1 * frames, 0.9 * frames, _SHIFTS).astype(int)
    plain = [_bits(sound, articulation) for sound in sounds]
    bias = [float(np.mean([_bits(sound, np.roll(articulation, by)) for by in shifts])) for sound in sounds]
    return Information(sizes[-1], frames, plain[0] - bias[0], plain[1] - bias[1], *plain)


def pack_codes(articulation: Codes, natural: Codes, converted: Codes) -> str:
    """Each is sizes x frames."""
    return base64.b64encode(zlib.compress(np.array([articulation, natural, converted]).tobytes())).decode()


def _unpack_codes(text: str) -> Codes:
    codes = np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(text), _MOST_CODE_BYTES), np.uint8)
    return codes.reshape(3, len(CODEBOOK_SIZES), -1)


def _measured(evidences: Sequence[Evidence]) -> list[Evidence]:
    pairs = [evidence for evidence in evidences if evidence]
    if len({tuple(pair["channels"]) for pair in pairs}) > 1:
        raise Undefined("the pairs were scored with models of different channels")
    return pairs


def _sd(values: NDArray[np.float64]) -> float | None:
    return float(values.std(ddof=1)) if len(values) > 1 else None


def _bits(first: Codes, second: Codes) -> float:
    return _entropy(first) + _entropy(second) - _entropy(first.astype(np.intp) * 256 + second)


def _entropy(codes: NDArray[np.integer]) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log2(shares))
