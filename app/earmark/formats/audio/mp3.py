"""Where a part of an MP3 file ends, found by walking its frames (ISO 11172-3 and 13818-3)."""

import re
from typing import NamedTuple

from earmark.errors import TooLarge
from earmark.formats.audio.parts import MAX_SECONDS, Content, Part, after_tags, is_placeholder, truncated

# Sync with a version and layer II or III, then a stated bitrate and a sample rate.
_THIRD_BYTES = bytes(byte for byte in range(0x10, 0xF0) if byte >> 2 & 3 != 3)
FRAME = re.compile(rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd][%s]." % re.escape(_THIRD_BYTES), re.DOTALL)

_RATES = {3: (44_100, 48_000, 32_000), 2: (22_050, 24_000, 16_000), 0: (11_025, 12_000, 8_000)}  # by version
_MPEG1_KBITS = {  # by layer
    2: (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_MPEG2_KBITS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


class _Format(NamedTuple):
    """What all frames of one stream share."""

    rate: int
    mono: bool
    samples: int  # of a frame
    kbits: tuple[int, ...]  # by the header's index
    xing_at: int  # past the header and the side information

    @classmethod
    def of(cls, header: bytes) -> "_Format":
        version, layer, mono = header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3), header[3] >> 6 == 3
        rate = _RATES[version][header[2] >> 2 & 3]
        if version == 3:
            return cls(rate, mono, 1152, _MPEG1_KBITS[layer], 21 if mono else 36)
        return cls(rate, mono, 576 if layer == 3 else 1152, _MPEG2_KBITS, 13 if mono else 21)

    def is_xing(self, frame: bytes) -> bool:
        """Such a frame starts a part. It holds no audio, and may state the length."""
        return frame.startswith((b"Xing", b"Info"), self.xing_at)


def read_mp3(data: Content, start: int) -> Part:
    format = _Format.of(data[start : start + 4])
    frames, end = _frames(data, start, format)
    if format.is_xing(frames[0]):
        xing = frames.pop(0)
        xing_frames, xing_bytes = _xing_length(xing[format.xing_at + 4 :])
        if xing_frames == len(frames) > 0:
            return Part((b"".join([xing, *frames]),), end)  # the decoder then removes the encoder's padding
        has_every_byte = xing_bytes == end - start  # some encoders count the Xing frame too
        if xing_frames > len(frames) and not (has_every_byte or is_placeholder(xing_frames)):
            raise truncated(f"{len(frames)} of {xing_frames} frames of audio are there")
    if not frames:
        return Part((), end)
    # The decoder stops at its estimate: the file's size over the first frame's. An empty tag adds size.
    tag = _empty_tag((len(frames) + 1) * (len(frames[0]) + 1))
    return Part((b"".join(frames), tag), end, len(frames) * format.samples)


def _frames(data: Content, at: int, format: _Format) -> tuple[list[bytes], int]:
    """Up to another format or Xing frame. A tag ends nothing, as a frame may use bits of earlier ones."""
    frames: list[bytes] = []
    end = at
    while (header := FRAME.match(data, at)) and _Format.of(header[0]) == format:
        kbits, padding = format.kbits[header[0][2] >> 4], header[0][2] >> 1 & 1
        length = format.samples * kbits * 125 // format.rate + padding
        if len(frame := data[at : at + length]) < length:
            raise truncated("it ends within a frame")
        if frames and format.is_xing(frame):
            break
        frames.append(frame)
        if len(frames) * format.samples > (MAX_SECONDS + 1) * format.rate:
            raise TooLarge(f"longer than the limit of {MAX_SECONDS} s")
        end = at + length
        at = after_tags(data, end)
    return frames, end


def _xing_length(fields: bytes) -> tuple[int, int]:
    """In frames and in bytes. 0: not stated."""
    flags, frames, size = (int.from_bytes(fields[at : at + 4]) for at in (0, 4, 8))
    return frames if flags & 1 else 0, size if flags & 3 == 3 else 0


def _empty_tag(size: int) -> bytes:
    """Of ID3v2, whose size has 7 bits a byte."""
    return b"ID3\3\0\0" + bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0)) + bytes(size)
