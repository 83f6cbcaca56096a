"""Electromagnetic articulography (EMA): the positions of coils on the tongue, lips and jaw, in mm."""

from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge
from earmark.formats.audio.decoding import MAX_SECONDS
from earmark.formats.ema.haskins import read_sensors
from earmark.formats.ema.mocha import read_track
from earmark.formats.text import check_size, read_bytes

# If two files share a stem, the suffix listed first is the EMA: a .txt beside a .ema is a transcript.
EMA_SUFFIXES = (".ema", ".mat", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".txt")
MAX_EMA_BYTES = 64 * 2**20
MAX_CHANNELS = 64
LONGEST_GAP = 0.05  # seconds; a longer one is masked, not bridged

_POSTER_ORDER = [f"{coil}_{axis}" for coil in ("li", "ul", "ll", "tt", "tb", "td", "v") for axis in "xy"]
_UNUSED = ("****", "ui_", "bn_")  # the upper incisor and the bridge of the nose are reference coils
_LEAST_RATE, _MOST_RATE = 20, 5000
_LEAST_TRAVEL, _MOST_TRAVEL = 3, 100  # mm, of the coil that moves most
_FARTHEST = 10_000


@dataclass(frozen=True)
class Ema:
    times: NDArray[np.float64]  # seconds, rising
    positions: NDArray[np.float64]  # frames x channels in mm, NaN where masked
    channels: tuple[str, ...]


def read_ema(path: Path) -> Ema:
    return decode_ema(read_bytes(path, most_bytes=MAX_EMA_BYTES), str(path))


def decode_ema(data: bytes, name: str) -> Ema:
    """`name` is for the error messages, and its suffix tells the format."""
    check_size(len(data), name, most_bytes=MAX_EMA_BYTES)
    if not data:
        raise BadInput(f"{name}: the file is empty")
    times, columns = _read_columns(data, name)
    used = [channel for channel in columns if not channel.startswith(_UNUSED)]
    channels = tuple(dict.fromkeys([*(channel for channel in _POSTER_ORDER if channel in used), *used]))
    if not channels:
        raise BadInput(f"{name}: has no channel of an articulator")
    if len(channels) > MAX_CHANNELS:
        raise TooLarge(f"{name}: {len(channels)} channels are more than the limit of {MAX_CHANNELS}")
    _check_times(times, name)
    positions = np.column_stack([columns[channel] for channel in channels])
    positions[~np.isfinite(positions)] = np.nan
    _check_units(positions, name)
    return Ema(*_bridge_short_gaps(times, positions), channels)


def _read_columns(data: bytes, name: str) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    match PurePath(name).suffix.lower():
        case ".ema":
            return read_track(data, name)
        case ".mat":
            return read_sensors(data, name)
    from earmark.formats.ema.tables import read_columns  # slow to import

    return read_columns(data, name)


def _check_times(times: NDArray[np.float64], name: str) -> None:
    if len(times) < 2:
        raise BadInput(f"{name}: has fewer than two frames")
    if not np.isfinite(times).all():
        raise BadInput(f"{name}: some times are not numbers")
    steps = np.diff(times)
    if (steps <= 0).any():
        at = int(np.argmax(steps <= 0))
        raise BadInput(f"{name}: the times must rise, but {times[at + 1]:g} follows {times[at]:g}")
    if not 1 / _MOST_RATE <= (step := np.median(steps)) <= 1 / _LEAST_RATE:
        raise BadInput(
            f"{name}: frames {step:g} s apart are outside {_LEAST_RATE}-{_MOST_RATE} Hz; "
            "give the times in seconds, or in a table head them time_ms"
        )
    if times[-1] - min(times[0], 0) > MAX_SECONDS:
        raise TooLarge(f"{name}: the times run past the limit of {MAX_SECONDS} s; 0 is the audio's start")


def _check_units(positions: NDArray[np.float64], name: str) -> None:
    present = positions[:, ~np.isnan(positions).all(axis=0)]
    if not present.size:
        raise BadInput(f"{name}: every position is missing")
    if (farthest := np.nanmax(np.abs(present))) > _FARTHEST:
        raise BadInput(f"{name}: a position of {farthest:.3g} mm is implausible; check the units")
    travel = np.ptp(np.nanpercentile(present, [1, 99], axis=0), axis=0).max()
    if not _LEAST_TRAVEL <= travel <= _MOST_TRAVEL:
        raise BadInput(
            f"{name}: implausible units: the coil that moves most travels {travel:.3g} mm, and speech takes "
            f"{_LEAST_TRAVEL}-{_MOST_TRAVEL}. Tables and .mat files are in mm, .ema files in 0.01 mm"
        )


def _bridge_short_gaps(
    times: NDArray[np.float64], positions: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Interpolates short gaps. Where many rows are absent, a NaN row is inserted to mark the gap."""
    longest = LONGEST_GAP + 1.001 * np.median(np.diff(times))
    holes = np.flatnonzero(np.diff(times) > longest) + 1
    positions = np.insert(positions, holes, np.nan, axis=0)
    times = np.insert(times, holes, (times[holes - 1] + times[holes]) / 2)
    for track in positions.T:
        known = ~np.isnan(track)
        if known.any() and not known.all():
            edges = np.concatenate([[-np.inf], times[known], [np.inf]])
            short = ~known & (np.diff(edges)[np.cumsum(known)] <= longest)
            track[short] = np.interp(times[short], times[known], track[known])
    return times, positions
