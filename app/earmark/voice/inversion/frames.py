"""Speech and its measured articulation on one grid of 100 frames a second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.dsp import level
from earmark.dsp.arrays import Floats, Indices, Mask, Singles
from earmark.dsp.spectral import mfcc
from earmark.errors import Undefined
from earmark.formats.ema.reader import Ema
from earmark.voice.inversion.smoothing import filter_mirrored, mirrored_frequencies

CEPSTRA = 24
MFCCS = 14  # GSC, the alignment and the codebooks use only the first 14 cepstra

_LOUD_DB = -20
_SUSTAINED, _MARGIN = 10, 20  # frames of 5 ms
_LOW_PASS_HZ = 25
_MOST_OVERHANG = 1.0  # seconds of EMA past the audio's end
_LEAST_COVERED = 0.5

_FINGERPRINT_CEPSTRA, _STRETCHES = 8, 12
FINGERPRINT_SIZE = _FINGERPRINT_CEPSTRA * _STRETCHES

# In STEM-E2VA an MP3 copy is at most 0.16 from its original, and two takes are at least 0.37 apart.
_SAME_DISTANCE = 0.2


@dataclass(frozen=True)
class Frames:
    """From the first speech to the last, pauses included."""

    times: Floats  # on the file's own axis
    cepstra: Singles  # frames x CEPSTRA, less their mean over the speech
    seconds: float  # of the whole file

    @property
    def mfccs(self) -> Singles:
        return self.cepstra[:, :MFCCS]


@dataclass(frozen=True)
class Utterance:
    sentence: str
    frames: Frames
    positions: Floats  # at the frames, NaN where not measured

    @property
    def known(self) -> Mask:
        return measured_frames(self.positions)


def measured_frames(positions: Floats) -> Mask:
    return np.asarray(~np.isnan(positions).any(axis=1))


def analyse(samples: Singles, rate: int) -> Frames:
    level.check_audible(samples, rate, "the audio")
    speech = level.prepare(samples, rate)
    step = mfcc.HOP // level.HOP
    spoken = np.unique(_without_stray_clicks(speech) // step)
    span = slice(spoken[0], spoken[-1] + 1)
    cepstra = mfcc.mfcc(speech.samples)[:, :CEPSTRA]
    centred = cepstra[span] - cepstra[spoken].mean(axis=0)
    return Frames(speech.times[::step][span], centred.astype(np.float32), len(samples) / rate)


def _without_stray_clicks(speech: level.Speech) -> Indices:
    """The spoken frames near or between sustained sounds. MOCHA's files can open with a click, then noise."""
    runs = np.flatnonzero(np.convolve(speech.levels > _LOUD_DB, np.ones(_SUSTAINED), "valid") == _SUSTAINED)
    if not len(runs):
        return speech.spoken
    start, stop = np.searchsorted(speech.spoken, [runs[0] - _MARGIN, runs[-1] + _SUSTAINED + _MARGIN])
    return speech.spoken[start:stop]


def positions_at(frames: Frames, ema: Ema, channels: Sequence[str]) -> Floats:
    """Low-passed at 25 Hz. NaN where the EMA is masked or has ended."""
    if absent := [channel for channel in channels if channel not in ema.channels]:
        raise Undefined(f"the EMA lacks the channels {', '.join(absent)}; it has {', '.join(ema.channels)}")
    covered = np.mean((ema.times[0] <= frames.times) & (frames.times <= ema.times[-1]))
    if ema.times[-1] > frames.seconds + _MOST_OVERHANG or covered < _LEAST_COVERED:
        raise Undefined(
            f"the EMA and the audio do not pair: the EMA runs from {ema.times[0]:.2f} to "
            f"{ema.times[-1]:.2f} s, and the audio lasts {frames.seconds:.2f} s"
        )
    steps = round(np.ptp(ema.times) / np.median(np.diff(ema.times)))
    grid, step = np.linspace(ema.times[0], ema.times[-1], steps + 1, retstep=True)
    # A fifth-order Butterworth response, applied forwards and backwards.
    gains = 1 / (1 + (mirrored_frequencies(len(grid), 1 / float(step)) / _LOW_PASS_HZ) ** 10)
    positions = np.full((len(frames.times), len(channels)), np.nan)
    for column, channel in enumerate(channels):
        track = ema.positions[:, ema.channels.index(channel)]
        if (known := ~np.isnan(track)).any():
            smooth = filter_mirrored(np.interp(grid, ema.times[known], track[known]), gains)
            usable = np.interp(frames.times, ema.times, ~known, left=1, right=1) == 0
            positions[usable, column] = np.interp(frames.times[usable], grid, smooth)
    return positions


def fingerprint(frames: Frames) -> Singles:
    """The first cepstra, summed over equal stretches of the speech, as a vector of length 1.

    It recognises a training recording under any name, gain, padding, rate or format.
    """
    totals = np.pad(frames.cepstra[:, :_FINGERPRINT_CEPSTRA], ((1, 0), (0, 0))).cumsum(axis=0, dtype=float)
    edges = np.linspace(0, len(frames.cepstra), _STRETCHES + 1)
    sums = np.diff([np.interp(edges, np.arange(len(totals)), total) for total in totals.T]).ravel()
    return (sums / (np.linalg.norm(sums) or 1)).astype(np.float32)


def is_among(frames: Frames, fingerprints: Singles) -> bool:
    return bool(np.linalg.norm(fingerprints - fingerprint(frames), axis=1).min() < _SAME_DISTANCE)
