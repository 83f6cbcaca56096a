"""Opens zips within limits, whatever their headers claim."""

import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import IO

from earmark.errors import BadInput, TooLarge

MAX_ENTRIES = 200_000  # of any kind: folders and hidden files take time and memory too
MAX_DIRECTORY_BYTES = 32 * 2**20
MAX_PATH_LENGTH = 1024
MAX_PATH_DEPTH = 32

CHUNK_BYTES = 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError)


def check_entry_count(count: int, name: str) -> None:
    if count > MAX_ENTRIES:
        raise TooLarge(f"{name}: holds more than the limit of {MAX_ENTRIES:,} files and folders")


def open_zip(file: IO[bytes], name: str) -> zipfile.ZipFile:
    try:
        _check_directory(file, name)
        try:
            # Neither system marks its encoding: macOS writes names in UTF-8, and Windows in cp437.
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)
    except _DAMAGE as error:
        raise BadInput(f"{name}: not a zip, or a truncated one") from error
    members = sorted(archive.infolist(), key=lambda member: member.header_offset)
    check_entry_count(len(members), name)
    for path in (member.filename for member in members):
        if len(path) > MAX_PATH_LENGTH or path.count("/") + path.count("\\") > MAX_PATH_DEPTH:
            raise TooLarge(
                f"{name}: the path {path[:60]}... is past the limit of "
                f"{MAX_PATH_LENGTH:,} characters or {MAX_PATH_DEPTH} folders"
            )
    for first, second in pairwise(members):
        if first.header_offset + first.compress_size >= second.header_offset:
            raise BadInput(f"{name}: a damaged zip: {first.filename} and {second.filename} overlap")
    return archive


def _check_directory(file: IO[bytes], name: str) -> None:
    """zipfile loads the whole directory on opening, and has no public way to ask its size first."""
    if end := zipfile._EndRecData(file):  # type: ignore[attr-defined]
        count, size = end[4:6]
        check_entry_count(count, name)
        if size > MAX_DIRECTORY_BYTES:
            raise TooLarge(
                f"{name}: its list of files is past the limit of {MAX_DIRECTORY_BYTES // 2**20} MB"
            )


def unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    return b"".join(unpack_chunks(archive, member))


def file_chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def unpack_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yields no more than the size in the member's header."""
    if member.flag_bits & 1:
        raise BadInput(f"{member.filename}: the zip is protected by a password")
    if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        # zipfile cannot bound what the other methods unpack.
        raise BadInput(f"{member.filename}: packed by an unusual method; make the zip with Deflate")
    try:
        with archive.open(member) as packed:
            yield from file_chunks(packed)
    except _DAMAGE as error:
        raise BadInput(f"{member.filename}: damaged inside the zip ({error})") from error
