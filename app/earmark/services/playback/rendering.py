"""Writes the file that listeners get: FLAC without tags. A long clip takes little memory."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import soxr

from earmark.dsp.effects import Samples, effect_blocks, make_tones
from earmark.dsp.gains import LOUDNESS
from earmark.dsp.loudness import Meter, decibels, factor, playable_channels
from earmark.dsp.spectral.spectra import blocks
from earmark.formats.audio.decoding import AudioStream
from earmark.formats.audio.flac import MOST_BITS, write_flac
from earmark.services.core.records import Playback, Stimulus
from earmark.services.playback.levels import played_loudness

_FRAMES_AT_ONCE = 2**16
_USUAL_BITS = 16


def render_tones(effect: str, playback: Playback, path: Path) -> None:
    tones = make_tones(effect, playback.rate) * playback.tones_gain
    level = LOUDNESS + decibels(playback.tones_gain)
    write_flac(path, [tones], rate=playback.rate, channels=2, bits=_bits(level))


def render_clip(original: Path, clip: Stimulus, effect: str, playback: Playback, path: Path) -> None:
    """`path` is in a folder that may be used for scratch."""
    rate, channels = playback.rate, playback.channels
    write = partial(
        write_flac, path, rate=rate, channels=channels, bits=_bits(played_loudness(clip, playback))
    )
    with original.open("rb") as file:
        stream = AudioStream(file, clip.filename, whole=clip.measured and not clip.fault)
        played = _played(stream, playback, clip.gain)
        if not effect:
            write(played)
            return
        with path.with_suffix(".raw").open("w+b") as plain:
            plain.writelines(block.astype(np.float32).tobytes() for block in played)
            source = _OnDisk(plain, channels)
            gain = _matching_gain(effect_blocks(effect, source, rate), clip, playback)
            write(block * gain for block in effect_blocks(effect, source, rate))


class _OnDisk:
    """Frames of float32. Not a memory map, whose pages would all count as the process's memory."""

    def __init__(self, file: IO[bytes], channels: int) -> None:
        self._file, self._channels, self._frame_bytes = file, channels, 4 * channels
        self._frames = file.tell() // self._frame_bytes

    def __len__(self) -> int:
        return self._frames

    def __getitem__(self, part: slice, /) -> Samples:
        self._file.seek(part.start * self._frame_bytes)
        data = self._file.read((part.stop - part.start) * self._frame_bytes)
        return np.frombuffer(data, np.float32).reshape(-1, self._channels).astype(np.float64)


def _played(stream: AudioStream, playback: Playback, gain: float) -> Iterator[Samples]:
    """At the experiment's rate and channel count."""
    samples: Iterable[Samples] = (
        playable_channels(block).astype(np.float64) * gain for block in stream.blocks()
    )
    if stream.rate != playback.rate:
        samples = _resampled(samples, stream.rate, playback.rate, channels=2 if stream.channels == 2 else 1)
    return (np.broadcast_to(block, (len(block), playback.channels)) for block in samples)


def _resampled(source: Iterable[Samples], rate: int, to_rate: int, *, channels: int) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(rate, to_rate, channels, dtype="float64", quality="VHQ")
    for block in source:
        for part in blocks(len(block), _FRAMES_AT_ONCE * rate // to_rate):
            yield resampler.resample_chunk(block[part])
    yield resampler.resample_chunk(np.empty((0, channels)), last=True)


def _matching_gain(changed: Iterable[Samples], source: Stimulus, playback: Playback) -> float:
    """What makes it as loud as its source is played, if that does not clip."""
    meter = Meter(playback.rate, playback.channels)
    for block in changed:
        meter.add(block)
    levels = meter.finish()
    if levels.loudness is None or source.loudness is None:
        return 1
    return min(source.gain * factor(source.loudness - levels.loudness), 1 / levels.peak)


def _bits(loudness: float | None) -> int:
    """16 at the usual level. A listener turns a quieter clip up, and its rounding noise with it."""
    below_usual = 0 if loudness is None else max(0, LOUDNESS - loudness)
    return min(_USUAL_BITS + round(below_usual / decibels(2)), MOST_BITS)
