"""F0 tracking. 0 Hz marks an unvoiced frame."""

import warnings
from collections.abc import Callable
from types import ModuleType

import numpy as np

from earmark.dsp.arrays import Floats, Indices
from earmark.dsp.level import FRAME_SECONDS, HOP, RATE, Speech
from earmark.dsp.pitch.swipe import swipe
from earmark.dsp.spectral.spectra import blocks

FLOOR_HZ, CEILING_HZ = 60, 600

_INAUDIBLE_DB = -40  # trackers ignore level, and would follow the hum in a pause
# Harvest takes gigabytes on minutes of speech, so WORLD gets 20 s at a time, with 1 s either side.
_PIECE_FRAMES, _OVERLAP_FRAMES = 4000, 200


def track_f0(
    speech: Speech, *, tracker: str = "swipe", floor_hz: float = FLOOR_HZ, ceiling_hz: float = CEILING_HZ
) -> Floats:
    """One value per frame."""
    audible = np.flatnonzero(speech.levels >= _INAUDIBLE_DB)
    f0 = np.zeros(len(speech.times))
    if tracker == "swipe":
        f0[audible] = swipe(speech.samples, RATE, audible * HOP, floor_hz=floor_hz, ceiling_hz=ceiling_hz)
    else:
        track = {"dio": dio, "harvest": harvest}[tracker]
        f0[audible] = _in_pieces(speech, lambda piece: track(piece, RATE, floor_hz, ceiling_hz))[audible]
    return f0


def world() -> ModuleType:
    """pyworld, imported on first use. Never call it in the web process: it can crash, and holds the GIL."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*pkg_resources")
        import pyworld

    return pyworld  # type: ignore[no-any-return]


def dio(samples: Floats, rate: int, floor_hz: float, ceiling_hz: float) -> Floats:
    """DIO refined by StoneMask, every 5 ms."""
    rough, times = world().dio(samples, rate, floor_hz, ceiling_hz, frame_period=FRAME_SECONDS * 1000)
    return np.asarray(world().stonemask(samples, rough, times, rate))


def harvest(samples: Floats, rate: int, floor_hz: float, ceiling_hz: float) -> Floats:
    """Every 5 ms."""
    return np.asarray(world().harvest(samples, rate, floor_hz, ceiling_hz, FRAME_SECONDS * 1000)[0])


def frame_centres(frames: int, rate: int) -> Indices:
    """The samples that WORLD centres its 5 ms frames on."""
    return (np.arange(frames) * FRAME_SECONDS * rate + 0.501).astype(np.intp)


def _in_pieces(speech: Speech, track: Callable[[Floats], Floats]) -> Floats:
    f0 = np.zeros(len(speech.times))
    for piece in blocks(len(f0), _PIECE_FRAMES):
        start = max(piece.start - _OVERLAP_FRAMES, 0)
        tracked = track(speech.samples[start * HOP : (piece.stop + _OVERLAP_FRAMES) * HOP])
        f0[piece] = tracked[piece.start - start : piece.stop - start]
    return f0
