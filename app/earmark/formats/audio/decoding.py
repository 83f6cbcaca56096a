"""Reads audio files to their end, and refuses those that are not whole. libsndfile decodes each part."""

import io
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge, naming_errors
from earmark.formats.audio.containers import reader_at
from earmark.formats.audio.parts import MAX_FILE_BYTES as MAX_FILE_BYTES
from earmark.formats.audio.parts import MAX_SECONDS as MAX_SECONDS
from earmark.formats.audio.parts import Content, Part, after_tags, truncated
from earmark.formats.text import check_size, read_bytes

MAX_SAMPLES = MAX_SECONDS * 96_000 * 2
MIN_RATE, MAX_RATE = 1_000, 384_000
MAX_PARTS = 10_000

_BLOCK_SAMPLES = 2**17
_LARGEST_SAMPLE = 2**32  # floats on an integer scale are still audio
_PADDING = re.compile(rb"[\0\r\n]*")
_MOST_STRAY_BYTES = 256  # after the last part: too few for a sound
_OTHER_CONTAINERS = {b"ftyp": "an m4a/mp4", b"\x1a\x45\xdf\xa3": "a webm"}
_NO_SAMPLES = "the file is empty: it holds no samples"
_NOT_AUDIO = "not audio, or its header is damaged (WAV, FLAC, MP3, Ogg, Opus, AIFF and NIST SPHERE are read)"


class AudioStream:
    """`file` is a BytesIO or a file on disk. Some faults only show while `blocks` runs, or at its end.

    `whole=False` gives whatever the decoder makes of the file, for a clip that is already stored.
    """

    def __init__(self, file: IO[bytes], name: str, *, whole: bool = True) -> None:
        self._file, self._name = file, name
        self._parts: list[tuple[Part, int]] = []  # each with the frames that it must give
        self.rate = self.channels = self._declared_frames = 0
        with naming_errors(name), _content(file) as content:
            unchecked = Part((range(len(content)),), len(content), least_frames=0)
            for part in _parts(content) if whole else [unchecked]:
                self._add(part)
            if not self._parts:
                raise BadInput(_NO_SAMPLES)

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Frames x channels, at full scale 1."""
        frames = 0
        with naming_errors(self._name):
            for part, least_frames in self._parts:
                least_end = frames + least_frames
                for block in self._decode(part):
                    frames += len(block)
                    self._check_length(frames)
                    if not np.abs(block).max() <= _LARGEST_SAMPLE:
                        raise BadInput("some samples are NaN, infinite or absurdly large")
                    yield block
                if frames < least_end:
                    raise truncated("it ends before its header says it should")
            if not frames:
                raise BadInput(_NO_SAMPLES)

    def _add(self, part: Part) -> None:
        try:
            with _Decoder(_PartFile(self._file, part)) as decoder:
                rate, channels = decoder.samplerate, decoder.channels
                frames = decoder.frames if part.least_frames is None else part.least_frames
        except soundfile.LibsndfileError as error:
            if self._parts:
                raise truncated(f"part {len(self._parts) + 1} of it cannot be read") from error
            raise BadInput(_NOT_AUDIO) from error
        if not MIN_RATE <= rate <= MAX_RATE:
            raise BadInput(f"a sample rate of {rate} Hz is outside 1-384 kHz")
        if self._parts and (rate, channels) != (self.rate, self.channels):
            raise BadInput(
                f"it is joined from parts that differ: {self.channels}-channel audio at {self.rate} Hz, then "
                f"{channels}-channel at {rate} Hz; convert the parts to one format before you join them"
            )
        self._parts.append((part, frames))
        self.rate, self.channels = rate, channels
        self._declared_frames += frames
        self._check_length(self._declared_frames)

    def _decode(self, part: Part) -> Iterator[NDArray[np.float32]]:
        try:
            with _Decoder(_PartFile(self._file, part)) as decoder:
                while len(block := decoder.read(_BLOCK_SAMPLES // self.channels, "float32", always_2d=True)):
                    yield block
        except soundfile.LibsndfileError as error:
            raise truncated("it cannot be read to its end") from error

    def _check_length(self, frames: int) -> None:
        most_frames = min(MAX_SECONDS * self.rate, MAX_SAMPLES // self.channels)
        if frames > most_frames:
            raise TooLarge(f"longer than the limit of {most_frames // self.rate} s")


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.float32]  # frames x channels, full scale 1
    rate: int

    @classmethod
    def of(cls, stream: AudioStream) -> "Audio":
        samples = bytearray()  # it grows in place, so the samples are held once
        for block in stream.blocks():
            samples += block.data
        return cls(np.frombuffer(samples, np.float32).reshape(-1, stream.channels), stream.rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def mono(self) -> NDArray[np.float32]:
        return self.samples[:, 0] if self.samples.shape[1] == 1 else np.asarray(self.samples.mean(axis=1))


def read_audio(path: Path) -> Audio:
    return decode_audio(read_bytes(path, most_bytes=MAX_FILE_BYTES), str(path))


def check_file_size(size: int, name: str) -> None:
    check_size(size, name, most_bytes=MAX_FILE_BYTES)


def decode_audio(data: bytes, name: str) -> Audio:
    """The samples of a file's bytes. `name` is for the error messages."""
    return Audio.of(AudioStream(io.BytesIO(data), name))


def encode_wav(samples: NDArray[np.floating], rate: int) -> bytes:
    """24-bit WAV with no metadata."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype="PCM_24")
    return buffer.getvalue()


@contextmanager
def _content(file: IO[bytes]) -> Iterator[Content]:
    if not file.seek(0, io.SEEK_END):
        raise BadInput("the file is empty")
    if isinstance(file, io.BytesIO):
        yield file.getvalue()
    else:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            yield mapped


def _parts(data: Content) -> Iterator[Part]:
    """Every byte must belong to a part or a tag: anything else may be audio that a header left out."""
    at = _after_padding(data, 0)
    if reader_at(data, at) is None:
        raise BadInput(_why_unreadable(data[:8]))
    for _ in range(MAX_PARTS + 1):
        if (read_part := reader_at(data, at)) is None:
            if len(data) - at > _MOST_STRAY_BYTES:
                raise truncated(f"{len(data) - at} bytes follow where its headers say that the audio ends")
            return
        part = read_part(data, at)
        at = _after_padding(data, part.end)
        if part.pieces:
            yield part
    raise TooLarge(f"joined from more than the limit of {MAX_PARTS:,} parts")


def _after_padding(data: Content, at: int) -> int:
    """Skips tags, with any zeros and line breaks around them."""
    at = _PADDING.match(data, at).end()  # type: ignore[union-attr]
    return _PADDING.match(data, after_tags(data, at)).end()  # type: ignore[union-attr]


def _why_unreadable(first_bytes: bytes) -> str:
    for magic, container in _OTHER_CONTAINERS.items():
        if magic in first_bytes:
            return f"{container} file cannot be read; convert it to WAV or FLAC"
    return _NOT_AUDIO


class _Decoder(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile seeks after every read, which fails on a FLAC of unknown length.
        return False


class _PartFile:
    """A part's pieces as one file."""

    def __init__(self, file: IO[bytes], part: Part) -> None:
        self._file, self._pieces = file, part.pieces
        self._size, self._at = sum(map(len, part.pieces)), 0

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """A damaged header leads libsndfile outside the file, and its callback cannot pass an error on."""
        at = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._size}[whence]
        if 0 <= at < 2**62:
            self._at = at
        return self._at

    def read(self, size: int) -> bytes:
        found, start = b"", self._at
        for piece in self._pieces:
            wanted = piece[start : start + size - len(found)]
            if isinstance(wanted, range):
                self._file.seek(wanted.start)
                wanted = self._file.read(len(wanted))
            found += wanted
            start = max(0, start - len(piece))
        self._at += len(found)
        return found
