"""Where a part of an audio file ends, for each container that is read."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from earmark.errors import BadInput, TooLarge
from earmark.formats.audio import mp3
from earmark.formats.audio.parts import Content, Part, end_of_stream, is_placeholder, truncated

Reader = Callable[[Content, int], Part]

_FLAC = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_OGG = re.compile(rb"OggS\0.{9}(?P<stream>.{4})(?P<number>.{4})(?P<checksum>.{4}).", re.DOTALL)
_AU = re.compile(rb"\.snd\0\0.{6}\0\0\0.|dns\...\0\0.{5}\0\0\0", re.DOTALL)
_SPHERE = re.compile(rb"NIST_1A\n *(\d{2,6})\n")

_CHUNK_NAME = re.compile(rb"[ -~]{4}")
_MOST_CHUNKS = 10_000
_MOST_PAGES = 250_000  # 600 s at a page for each of Opus's shortest packets
_WAV_PLAIN_CODINGS = {1, 3, 0xFFFE}  # integers, floats, and either with a longer header
_WAV_MP3_CODING = 0x55
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def reader_at(data: Content, at: int) -> Reader | None:
    return next((read for start, read in _READERS.items() if start.match(data, at)), None)


class _Chunk(NamedTuple):
    name: bytes
    body: int  # where it starts
    size: int


@dataclass(frozen=True)
class _Chunked:
    """A container that is a series of chunks, each with a name and a size."""

    start: re.Pattern[bytes]  # all that comes before the first chunk
    size_format: str
    audio_name: bytes = b"data"
    audio_preamble: int = 0  # bytes of that chunk that are not samples
    name_bytes: int = 4
    counted_header: int = 0  # bytes that a size counts besides the body
    alignment: int = 2

    def read(self, data: Content, start: int) -> Part:
        chunks = self._up_to_audio(data, start)
        _, body, size = chunks[self.audio_name]
        size_at, size_format = body - struct.calcsize(self.size_format), self.size_format
        if sizes := chunks.get(b"ds64"):  # RF64 has the size here
            size_at, size_format = sizes.body + 8, "<q"
            size = int.from_bytes(data[size_at : size_at + 8], "little")
        coding = frame_bytes = 0
        if (format := chunks.get(b"fmt ")) and format.size >= 14:
            coding, frame_bytes = struct.unpack_from(f"{self.size_format[0]}H10xH", data, format.body)
        if is_placeholder(size - self.audio_preamble):
            end = end_of_stream(data, body, self.start)
            size = end - body
            if coding in _WAV_PLAIN_CODINGS:
                _check_last_frame(size, frame_bytes)
        else:
            _check_size(size, len(data) - body)
            end = self._after_metadata(data, self._after(data, body, size))
        if coding == _WAV_MP3_CODING:
            return Part((), body)  # its frames are the next part
        if size <= self.audio_preamble:
            return Part((), end)
        true_size = struct.pack(size_format, size + self.counted_header)
        return Part((range(start, size_at), true_size, range(size_at + len(true_size), end)), end)

    def _up_to_audio(self, data: Content, start: int) -> dict[bytes, _Chunk]:
        chunks = {}
        for chunk in self._chunks(data, self.start.match(data, start).end()):  # type: ignore[union-attr]
            chunks[chunk.name] = chunk
            if chunk.name == self.audio_name:
                return chunks
        raise truncated("it ends before its audio starts")

    def _after_metadata(self, data: Content, at: int) -> int:
        for name, body, size in self._chunks(data, at):
            is_audio = name == self.audio_name or reader_at(data, at)
            if is_audio or not _CHUNK_NAME.match(name) or body + size > len(data):
                break
            at = self._after(data, body, size)
        return at

    def _chunks(self, data: Content, at: int) -> Iterator[_Chunk]:
        for _ in range(_MOST_CHUNKS):
            body = at + self.name_bytes + struct.calcsize(self.size_format)
            if body > len(data):
                return
            (size,) = struct.unpack_from(self.size_format, data, at + self.name_bytes)
            yield (chunk := _Chunk(data[at : at + 4], body, max(0, size - self.counted_header)))
            at = self._after(data, body, chunk.size)

    def _after(self, data: Content, body: int, size: int) -> int:
        """Some writers leave out the padding, so that a name follows at once."""
        end = body + size
        return end if end >= len(data) or _CHUNK_NAME.match(data, end) else end + -size % self.alignment


def _read_au(data: Content, start: int) -> Part:
    order = ">" if data[start : start + 4] == b".snd" else "<"
    header_size, size = struct.unpack_from(f"{order}II", data, start + 4)
    return _after_plain_header(_AU, data, start, max(header_size, 24), size)


def _read_sphere(data: Content, start: int) -> Part:
    header_size = int(_SPHERE.match(data, start)[1])  # type: ignore[index]
    header = data[start : start + header_size]
    if b"embedded-" in header:
        raise BadInput("a compressed SPHERE file cannot be read; convert it to WAV with sph2pipe")
    fields = {name: int(value) for name, value in re.findall(rb"\n(\w+) -(?:i|s\d) (\d{1,18})\b", header)}
    size = fields.get(b"sample_count", 0) * fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
    return _after_plain_header(_SPHERE, data, start, max(header_size, 1024), size)


def _after_plain_header(magic: re.Pattern[bytes], data: Content, start: int, header: int, size: int) -> Part:
    if (body := start + header) > len(data):
        raise truncated("it ends before its audio starts")
    end = end_of_stream(data, body, magic) if is_placeholder(size) else body + size
    _check_size(end - body, len(data) - body)
    return Part((range(start, end),), end)


def _check_size(expected: int, present: int) -> None:
    if present < expected:
        raise BadInput(f"the file is truncated: {present} of {expected} bytes of audio are there")


def _check_last_frame(size: int, frame_bytes: int) -> None:
    """The only sign that a stream was cut off."""
    spare = size % frame_bytes if frame_bytes else 0
    is_padding = spare == 1 and size % 2 == 0
    if spare and not is_padding:
        raise truncated("it ends within a sample")


def _read_flac(data: Content, start: int) -> Part:
    """RFC 9639. The decoder would stop at the stated length, so we hide it and compare afterwards."""
    end = end_of_stream(data, start + 1, _FLAC)
    at = start + 18  # 20 bits of rate, 3 of channels, 5 of sample size, and 36 of frames
    format, frames = divmod(int.from_bytes(data[at : at + 8]), 2**36)
    channels, bits = (format >> 5 & 7) + 1, (format & 31) + 1
    pieces = (range(start, at), (format << 36).to_bytes(8), range(at + 8, end))
    return Part(pieces, end, 0 if is_placeholder(frames * channels * bits // 8) else frames)


def _read_ogg(data: Content, start: int) -> Part:
    """RFC 3533. The decoder passes over a page that is damaged or missing, so each is checked here."""
    at, stream = start, data[start + 14 : start + 18]
    for number in range(_MOST_PAGES):
        if (page := _OGG.match(data, at)) is None:
            raise truncated("it ends before its last page")
        body = page.end() + page[0][-1]
        end = body + sum(data[page.end() : body])
        if page["checksum"] != _ogg_checksum(data[at:end]):
            raise truncated("one of its pages is not whole")
        if number == 1 and page["stream"] != stream:
            raise BadInput("it holds several tracks; save the one that you mean by itself")
        if page["stream"] != stream or page["number"] != number.to_bytes(4, "little"):
            raise truncated("some of its pages are missing")
        is_last = data[at + 5] & 4
        if is_last:
            return Part((range(start, end),), end)
        at = end
    raise TooLarge(f"more than the limit of {_MOST_PAGES:,} Ogg pages")


def _ogg_checksum(page: bytes) -> bytes:
    """Ogg's CRC is zlib's with the bits in reverse order, and without its inversions."""
    blanked = (page[:22] + bytes(4) + page[26:]).translate(_REVERSED_BITS)
    return (zlib.crc32(blanked, 0xFFFFFFFF) ^ 0xFFFFFFFF).to_bytes(4).translate(_REVERSED_BITS)


_CHUNKED = (
    _Chunked(re.compile(rb"(?s)R(?:IFF|F64).{4}WAVE"), "<I"),
    _Chunked(re.compile(rb"(?s)RIFX.{4}WAVE"), ">I"),
    _Chunked(re.compile(rb"(?s)riff.{20}wave.{12}"), "<q", name_bytes=16, counted_header=24, alignment=8),
    _Chunked(re.compile(rb"(?s)FORM.{4}AIF[FC]"), ">I", audio_name=b"SSND", audio_preamble=8),
    _Chunked(re.compile(rb"caff\0\x01\0\0"), ">q", audio_preamble=4, alignment=1),
)
_READERS: dict[re.Pattern[bytes], Reader] = {
    **{container.start: container.read for container in _CHUNKED},
    _FLAC: _read_flac,
    _OGG: _read_ogg,
    _AU: _read_au,
    _SPHERE: _read_sphere,
    mp3.FRAME: mp3.read_mp3,
}
