"""Writes FLAC without tags, whose size does not tell what it holds. A long clip takes little memory.

How well a clip compresses would show which of A and B is X, and which slider is the hidden reference.
So each file is padded to half of the clip's size as 24-bit WAV. Only loud noise needs more.
"""

import io
import math
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import soundfile
from numpy.typing import NDArray

MOST_BITS = 24
_HIGHEST_EXACT_RATE = 65_535  # above it, a frame's header counts in tens of Hz
_WAV_HEADER_BYTES = 44
# The layout is that of RFC 9639: "fLaC", STREAMINFO, more metadata blocks, and the frames.
_STREAMINFO_END, _BLOCK_HEADER_BYTES = 42, 4
_PADDING, _LAST_BLOCK = 0x01, 0x80
_LARGEST_PADDING = 2**23


def storable_rate(rate: int) -> int:
    return rate if rate <= _HIGHEST_EXACT_RATE else 10 * math.ceil(rate / 10)


def write_flac(
    path: Path, blocks: Iterable[NDArray[np.float64]], *, rate: int, channels: int, bits: int
) -> None:
    """Samples are rounded to `bits`. The file always says 24: FLAC spends nothing on bits that stay zero."""
    with TemporaryFile(dir=path.parent) as encoded:
        sink = _Sink(encoded)
        with soundfile.SoundFile(sink, "w", rate, channels, "PCM_24", format="FLAC") as encoder:
            for block in blocks:
                encoder.write(_rounded(block, bits))
            samples = encoder.frames * channels
        if sink.error:
            raise sink.error
        _copy_padded(encoded, path, wav_bytes=_WAV_HEADER_BYTES + 3 * samples)


def _rounded(block: NDArray[np.float64], bits: int) -> NDArray[np.int32]:
    full_scale = 2 ** (bits - 1)
    steps = np.clip(np.rint(block * full_scale), -full_scale, full_scale - 1)
    return np.asarray(steps * 2 ** (32 - bits), np.int32)


def _copy_padded(encoded: IO[bytes], path: Path, *, wav_bytes: int) -> None:
    """With padding in the place of the encoder's tags."""
    end = encoded.seek(0, io.SEEK_END)
    encoded.seek(0)
    start = encoded.read(_STREAMINFO_END)
    _skip_metadata(encoded)
    content_bytes = len(start) + end - encoded.tell()
    quarters = max(2, math.ceil(4 * (content_bytes + _BLOCK_HEADER_BYTES) / wav_bytes))
    with path.open("wb") as file:
        file.write(start)
        _write_padding(file, wav_bytes * quarters // 4 - content_bytes)
        shutil.copyfileobj(encoded, file)


def _skip_metadata(file: IO[bytes]) -> None:
    last = False
    while not last:
        header = file.read(_BLOCK_HEADER_BYTES)
        last = bool(header[0] & _LAST_BLOCK)
        file.seek(int.from_bytes(header[1:]), io.SEEK_CUR)


def _write_padding(file: IO[bytes], size: int) -> None:
    for blocks_left in range(math.ceil(size / _LARGEST_PADDING), 0, -1):
        length = size // blocks_left - _BLOCK_HEADER_BYTES
        kind = _PADDING | _LAST_BLOCK if blocks_left == 1 else _PADDING
        file.write(bytes([kind]) + length.to_bytes(3) + bytes(length))
        size -= _BLOCK_HEADER_BYTES + length


class _Sink:
    """Keeps the error of a full disk, which libsndfile's callbacks cannot pass on."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.tell = file, file.tell
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            self._file.write(data)
        except OSError as error:
            self.error = error
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> None:
        try:
            self._file.seek(offset, whence)  # writes what was buffered
        except OSError as error:
            self.error = error
