"""Reads audio files, and refuses those that are not whole."""

import io
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge
from earmark.formats.text import check_size, read_bytes

MAX_SECONDS = 600
MAX_FILE_BYTES = 512 * 2**20
MAX_SAMPLES = MAX_SECONDS * 96_000 * 2
MIN_RATE, MAX_RATE = 1_000, 384_000

# Programs that write to a pipe cannot go back to fill in the length: they leave 0 or about 2 or 4 GB.
_UNKNOWN_LENGTH = 0x7F000000
_MOST_CHUNKS = 10_000  # before a WAV's audio
_SHORTFALL = re.compile(r"^ *(?:SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_CONTAINERS = {b"ftyp": "an m4a/mp4", b"\x1a\x45\xdf\xa3": "a webm"}


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.float32]  # frames x channels, full scale 1
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def mono(self) -> NDArray[np.float32]:
        return self.samples[:, 0] if self.samples.shape[1] == 1 else np.asarray(self.samples.mean(axis=1))


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile seeks after every read, which fails on a FLAC of unknown length.
        return False


class _Bytes(io.BytesIO):
    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """A damaged header leads libsndfile outside the file, and its callback cannot pass an error on."""
        try:
            return super().seek(offset, whence)
        except (ValueError, OverflowError):
            return self.tell()


def read_audio(path: Path) -> Audio:
    return decode_audio(read_bytes(path, most_bytes=MAX_FILE_BYTES), str(path))


def check_file_size(size: int, name: str) -> None:
    check_size(size, name, most_bytes=MAX_FILE_BYTES)


def decode_audio(data: bytes, name: str) -> Audio:
    """The samples of a file's bytes. `name` is for the error messages."""
    if not data:
        raise BadInput(f"{name}: the file is empty")
    try:
        stream = _Stream(_Bytes(_with_checked_wav_length(data, name)))
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{name}: {_why_unreadable(data)}") from error
    with stream:
        if not MIN_RATE <= stream.samplerate <= MAX_RATE:
            raise BadInput(f"{name}: a sample rate of {stream.samplerate} Hz is outside 1-384 kHz")
        samples = _read_samples(stream, name)
        if _ends_early(stream, data, len(samples)):
            raise BadInput(f"{name}: the file is truncated: it ends before its header says it should")
        audio = Audio(samples, stream.samplerate)
    if not len(samples):
        raise BadInput(f"{name}: the file is empty: it holds no samples")
    if not np.abs(samples).max() <= 2**32:  # floats on an integer scale are still audio
        raise BadInput(f"{name}: some samples are NaN, infinite or absurdly large")
    return audio


def encode_wav(samples: NDArray[np.floating], rate: int) -> bytes:
    """24-bit WAV with no metadata."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype="PCM_24")
    return buffer.getvalue()


def _read_samples(stream: _Stream, name: str) -> NDArray[np.float32]:
    most_frames = min(MAX_SECONDS * stream.samplerate, MAX_SAMPLES // stream.channels)
    too_long = TooLarge(f"{name}: longer than the limit of {most_frames // stream.samplerate} s")
    if stream.format in {"WAV", "FLAC"} and most_frames < stream.frames < _UNKNOWN_LENGTH:
        raise too_long
    blocks, frames = [], 0
    try:
        while len(block := stream.read(2**17 // stream.channels, dtype="float32", always_2d=True)):
            blocks.append(block)
            frames += len(block)
            if frames > most_frames:
                raise too_long
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{name}: the file is truncated or damaged: it cannot be read to its end") from error
    return np.concatenate([*blocks, block])


def _with_checked_wav_length(data: bytes, name: str) -> bytes:
    """libsndfile reads a cut WAV without complaint, and a piped one of length 0 as empty."""
    order = {b"RIFF": "<I", b"RIFX": ">I"}.get(data[:4])
    if order is None or data[8:12] != b"WAVE":
        return data
    at = 12
    for _ in range(_MOST_CHUNKS):
        if at + 8 > len(data):
            break
        (length,) = struct.unpack_from(order, data, at + 4)
        if data[at : at + 4] == b"data":
            present = len(data) - at - 8
            if present < length < _UNKNOWN_LENGTH:
                raise BadInput(
                    f"{name}: the file is truncated: {present} of {length} bytes of audio are there"
                )
            if length == 0 and struct.unpack_from(order, data, 4)[0] != len(data) - 8:
                return data[: at + 4] + struct.pack(order, present) + data[at + 8 :]
            return data
        at += 8 + length + length % 2
    raise BadInput(f"{name}: the file is truncated or damaged: it ends before its audio starts")


def _ends_early(stream: _Stream, data: bytes, frames: int) -> bool:
    match stream.format:
        case "OGG":
            return not _ends_with_last_ogg_page(data)
        case "FLAC":
            return bool(frames < stream.frames < _UNKNOWN_LENGTH)
        case "MP3":
            # Without one of these headers the stated length is only an estimate.
            return frames < stream.frames and re.search(rb"\0{8}(Xing|Info)", data) is not None
        case "NIST":
            stated = re.search(rb"sample_count -i (\d+)", data[:1024])
            return stated is not None and frames * stream.channels < int(stated[1])
    sizes = _SHORTFALL.findall(stream.extra_info)
    return any(int(present) + 1 < int(stated) < _UNKNOWN_LENGTH for stated, present in sizes)


def _ends_with_last_ogg_page(data: bytes) -> bool:
    """RFC 3533: a page's header has an end-of-stream flag, and the lengths of its segments."""
    page = data[data.rfind(b"OggS\0") :]
    if len(page) < 27 or not page[5] & 4:
        return False
    body = 27 + page[26]
    return len(page) >= body + sum(page[27:body])


def _why_unreadable(data: bytes) -> str:
    for magic, container in _CONTAINERS.items():
        if magic in data[:8]:
            return f"{container} file cannot be read; convert it to WAV or FLAC"
    return "not audio, or its header is damaged (WAV, FLAC, MP3, Ogg, Opus, AIFF and NIST SPHERE are read)"
