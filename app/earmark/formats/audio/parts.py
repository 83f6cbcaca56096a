"""What the readers of audio containers share: the parts of a file, and the tags around them.

A streaming server sends a file for each sentence, and clients write these one after the other. The decoder
believes the first header. So each container's reader finds where a part really ends, and hands the decoder
that part alone, with a corrected header.
"""

import re
from dataclasses import dataclass
from itertools import islice
from mmap import mmap

from earmark.errors import BadInput

MAX_SECONDS = 600
MAX_FILE_BYTES = 512 * 2**20

Content = bytes | mmap

_TAG = re.compile(
    rb"ID3[\2-\4].(?P<id3_flags>.)(?P<id3_size>[\0-\x7f]{4})"
    rb"|TAG.{125}"
    rb"|APETAGEX.{4}(?P<ape_size>.{4})"
    rb"|LYRICSBEGIN(?:(?!LYRICS).){0,99999}+LYRICS(?:200|END)"
    rb"|(?:LIST|id3 |cue )(?P<chunk_size>.{4})",
    re.DOTALL,
)
_TAG_START = re.compile(rb"ID3|TAG|APE|LYRICSBEGIN|LIST|id3 |cue ")  # much quicker to search for
_MOST_TAGS = 20  # in a row
_MOST_TAG_BYTES = 2**16  # after audio of unknown length


@dataclass(frozen=True)
class Part:
    """One stream, as a file of its own."""

    pieces: tuple[bytes | range, ...]  # new bytes, and places in the file; none if it holds no audio
    end: int  # where the next part may start
    least_frames: int | None = None  # None: use the decoder's count


def truncated(detail: str) -> BadInput:
    return BadInput(f"the file is truncated or damaged: {detail}")


def is_placeholder(declared_bytes: int) -> bool:
    """A program that writes to a pipe cannot go back to fill in a length: it leaves 0, -1 or gigabytes."""
    return not 0 < declared_bytes <= MAX_FILE_BYTES


def after_tags(data: Content, at: int) -> int:
    for _ in range(_MOST_TAGS):
        tag = _TAG.match(data, at)
        if tag is None or _tag_end(tag) > len(data):
            break
        at = _tag_end(tag)
    return at


def end_of_stream(data: Content, at: int, next_part: re.Pattern[bytes]) -> int:
    """For audio whose length is not known: it runs up to the next part, or to the tags before that."""
    following = next_part.search(data, at)
    end = following.start() if following else len(data)
    tags = islice(_TAG_START.finditer(data, max(at, end - _MOST_TAG_BYTES), end), _MOST_TAGS)
    return next((tag.start() for tag in tags if after_tags(data, tag.start()) == end), end)


def _tag_end(tag: re.Match[bytes]) -> int:
    if tag["id3_size"]:
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag["id3_size"])))
        footer = 10 if tag["id3_flags"][0] & 0x10 else 0
        return tag.end() + size + footer
    if tag["ape_size"]:
        return tag.start() + 32 + int.from_bytes(tag["ape_size"], "little")
    if tag["chunk_size"]:
        return tag.end() + int.from_bytes(tag["chunk_size"], "little")
    return tag.end()
