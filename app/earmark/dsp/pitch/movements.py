"""Finds the rises and falls of an F0 contour, as a stand-in for labelled pitch events."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.pitch.contours import smoothed, voiced_runs

_STEP = 0.005
_BRIDGED_SECONDS = 0.1  # an accent runs on through a voiceless consonant
_SMOOTHING_FRAMES = 5
_LEAST_SEMITONES = 1.5
_LEAST_SEMITONES_A_SECOND = 4  # declination is slower
_LEAST_SECONDS = 0.04
_TRIMMED_SHARE = 0.05


def find_movements(times: Floats, f0: Floats) -> list[tuple[float, float, str]]:
    """The start, the end and "rise" or "fall" of each."""
    found = []
    for run in voiced_runs(times, f0, bridged_seconds=_BRIDGED_SECONDS):
        grid = np.arange(times[run[0]], times[run[-1]] + _STEP / 2, _STEP)
        pitch = smoothed(np.interp(grid, times[run], 12 * np.log2(f0[run])), reach=_SMOOTHING_FRAMES)
        for first, last in pairwise(_turning_points(pitch)):
            size = pitch[last] - pitch[first]
            # Trim the flat parts before and after the movement.
            progress = (pitch[first : last + 1] - pitch[first]) / size
            arrival = int(np.argmax(progress >= 1 - _TRIMMED_SHARE))
            departure = np.flatnonzero(progress[:arrival] <= _TRIMMED_SHARE)[-1]
            start, end = grid[first + departure], grid[first + arrival]
            if _LEAST_SECONDS <= end - start <= abs(size) / _LEAST_SEMITONES_A_SECOND:
                found.append((float(start), float(end), "rise" if size > 0 else "fall"))
    return found


def _turning_points(pitch: Floats) -> Iterator[int]:
    """Peaks and valleys in turn, each at least the least movement away from the one before."""
    lowest = highest = direction = 0
    for at, value in enumerate(pitch.tolist()):
        lowest, highest = at if value < pitch[lowest] else lowest, at if value > pitch[highest] else highest
        if direction <= 0 and value - pitch[lowest] >= _LEAST_SEMITONES:
            yield lowest
            direction, highest = 1, at
        elif direction >= 0 and pitch[highest] - value >= _LEAST_SEMITONES:
            yield highest
            direction, lowest = -1, at
    if direction:
        yield highest if direction > 0 else lowest
