"""Any clip as a file that browsers play: FLAC, without the tags that could name a person or a path."""

from pathlib import Path

import numpy as np
import soxr

from earmark.dsp.loudness import playable_channels
from earmark.formats.audio.decoding import check_file_size, decode_audio
from earmark.formats.audio.flac import MOST_BITS, storable_rate, write_flac
from earmark.formats.corpus.sources import Entry

_LOWEST_RATE, _HIGHEST_RATE = 8_000, 96_000  # the range that Web Audio requires of every browser


def write_playable(entry: Entry, path: Path) -> None:
    """The samples stay as they are, unless a browser could not play them, or they would clip."""
    check_file_size(entry.size, entry.name)
    audio = decode_audio(entry.read(), entry.name)
    samples = playable_channels(audio.samples).astype(np.float64)
    rate = storable_rate(min(max(audio.rate, _LOWEST_RATE), _HIGHEST_RATE))
    if rate != audio.rate:
        # With silence after it, since a clip of a few samples could otherwise come out empty.
        padded = np.pad(samples, ((0, audio.rate // rate), (0, 0)))
        samples = soxr.resample(padded, audio.rate, rate, quality="VHQ")
    samples /= max(1, np.abs(samples).max())
    write_flac(path, [samples], rate=rate, channels=samples.shape[1], bits=MOST_BITS)
