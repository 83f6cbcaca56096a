"""The structs of a MATLAB file (versions 5 to 7), with their fields of numbers and text.

scipy's reader crashes the process on some damaged files, and unpacks without limit. In a child process it
would take a hundred times as long as this, for each of a corpus's files.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge

MAX_UNPACKED_BYTES = 128 * 2**20
MAX_VALUES = 32_000_000  # each takes 8 bytes once read, though it may have taken one

Value = str | NDArray[Any] | None  # None for any other kind of field
Element = tuple[int, memoryview]  # its type and its bytes

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16  # types of element
_INTEGERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 17: "u2"}  # of up to 32 bits; 17 is UTF-16
_NUMBERS = _INTEGERS | {7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_STRUCT, _TEXT, _NUMERIC = 2, 4, range(6, 16)  # classes of matrix
_MOST_ELEMENTS = 10_000  # in one file or matrix


def read_structs(data: bytes, name: str) -> list[dict[str, Value]]:
    """The members of every struct array at the top level."""
    if data.startswith(b"MATLAB 7.3"):
        raise BadInput(f"{name}: a MATLAB 7.3 file cannot be read; save it with -v7")
    try:
        order = {b"IM": "<", b"MI": ">"}[data[_HEADER_BYTES - 2 : _HEADER_BYTES]]
        members: list[dict[str, Value]] = []
        for matrix in _variables(data, order, name):
            members += _members(matrix, order)
            if len(members) > _MOST_ELEMENTS:
                raise ValueError
        return _as_doubles(members, name)
    except (KeyError, IndexError, ValueError, struct.error, zlib.error) as error:
        raise BadInput(f"{name}: not a MATLAB file, or a truncated or damaged one") from error


def _as_doubles(members: list[dict[str, Value]], name: str) -> list[dict[str, Value]]:
    fields = ((member, key, value) for member in members for key, value in member.items())
    arrays = [(member, key, value) for member, key, value in fields if isinstance(value, np.ndarray)]
    if sum(value.size for _, _, value in arrays) > MAX_VALUES:
        raise TooLarge(f"{name}: holds more than the limit of {MAX_VALUES:,} numbers")
    with np.errstate(invalid="ignore"):  # any bytes may be a signalling NaN
        for member, key, value in arrays:
            member[key] = value.astype(np.float64)
    return members


def _variables(data: bytes, order: str, name: str) -> Iterator[memoryview]:
    room = MAX_UNPACKED_BYTES
    for kind, body in _elements(memoryview(data)[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            unpacker = zlib.decompressobj()
            unpacked = unpacker.decompress(body, room + 1)
            if (room := room - len(unpacked)) < 0:
                raise TooLarge(f"{name}: unpacks past the limit of {MAX_UNPACKED_BYTES // 2**20} MB")
            if not unpacker.eof:
                raise ValueError
            kind, body = _elements(memoryview(unpacked), order)[0]
        if kind == _MATRIX:
            yield body


def _elements(data: memoryview, order: str) -> list[Element]:
    elements: list[Element] = []
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # up to four bytes share their tag
            kind, size, start, at = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        else:
            start, at = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        if start + size > len(data) or len(elements) == _MOST_ELEMENTS:
            raise ValueError
        elements.append((kind, data[start : start + size]))
    return elements


def _members(matrix: memoryview, order: str) -> list[dict[str, Value]]:
    if _class(matrix, order) != _STRUCT:
        return []
    _flags, _shape, _name, length, (_, names), *fields = _elements(matrix, order)
    step = int(_numbers(length, order, _INTEGERS)[0])
    if len(names) > step * _MOST_ELEMENTS:
        raise ValueError
    keys = [bytes(names[at : at + step]).split(b"\0")[0].decode() for at in range(0, len(names), step)]
    values = [_value(body, order) for _, body in fields]
    return [
        dict(zip(keys, values[at : at + len(keys)], strict=True))
        for at in range(0, len(values), len(keys) or 1)
    ]


def _class(matrix: memoryview, order: str) -> int:
    return int(struct.unpack_from(f"{order}I", matrix, 8)[0]) & 0xFF if matrix else 0


def _value(matrix: memoryview, order: str) -> Value:
    if (kind := _class(matrix, order)) != _TEXT and kind not in _NUMERIC:
        return None
    _flags, shape, _name, content, *_imaginary = _elements(matrix, order)
    if kind != _TEXT:
        return _numbers(content, order).reshape(_numbers(shape, order, _INTEGERS), order="F")
    if content[0] == _UTF8:
        return bytes(content[1]).decode(errors="replace")
    return _numbers(content, order, _INTEGERS).astype("<u2").tobytes().decode("utf-16-le", "replace")


def _numbers(element: Element, order: str, types: dict[int, str] = _NUMBERS) -> NDArray[Any]:
    return np.frombuffer(element[1], order + types[element[0]])
