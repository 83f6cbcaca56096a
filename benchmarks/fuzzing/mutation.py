"""Seeded damage to a file: to its bytes, its words, its lines, or a member of its zip."""

import io
import re
import struct
import zipfile
from random import Random

from tests.support.sounds import zipped

_NUMBERS = (
    *b"0 -0 1 -1 2 0.5 1,5 .5 599 601 1e-9 1e-320 1e9 1e38 1e200 1e308 -1e308 1e999 -1e999 nan inf".split(),
    *(b"4294967296", b"9" * 20, b"9" * 400, b"9" * 5000),
)
_WORDS = (
    *(bytes([mark]) for mark in b"\0\t\n\r \"#$%&'(),<-./:;=[\\]^_{|}\x80\xff"),
    *(
        word.encode()
        for word in ("", "\ufeff", "\u0301", "\u2028", "²", "٣", "İ", "ß", "−", "../", "\\ud800")
    ),
    *b"NA null true [] {} mean reference system utterance listener rating file time f0".split(),
    *(b"http://[/", b"$\\x$"),
)
_PACKED = (
    *(struct.pack(f"{order}I", n) for order in "<>" for n in (0, 1, 2**16, 2**31 - 1, 2**31, 2**32 - 1)),
    *(struct.pack("<f", x) for x in (float("nan"), float("inf"), 3e38, 1e-45)),
    *(struct.pack("<d", x) for x in (float("nan"), 1e308, 5e-324)),
    b"\x01\x00\x80\x7f",  # a signalling NaN
    b"\0\0",
    b"\xff\xff",
)
_TOKEN = re.compile(rb"[-+]?[0-9][0-9.]*|[A-Za-z_]+")
_LONGEST_RUN = 90_000  # bytes: enough for quadratic work to pass the time limit


def mutated(data: bytes, rng: Random) -> bytes:
    if data.startswith(b"PK\x03\x04") and rng.random() < 0.6:  # else its checksums would refuse nearly all
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
            stored = archive.infolist()[0].compress_type == zipfile.ZIP_STORED
        name = rng.choice(list(members))
        if rng.random() < 0.2:
            members[mutated(name.encode(), rng).decode(errors="replace")[:15_000] or "x"] = members.pop(name)
        else:
            members[name] = mutated(members[name], rng)
        return packed(members, stored=stored)
    for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 6))):
        data = rng.choices(list(_CHANGES), list(_CHANGES.values()))[0](data, rng)
    return data


def packed(members: dict[str, bytes], *, stored: bool = False) -> bytes:
    """Undated, so that a seed always gives the same bytes."""
    headers = {zipfile.ZipInfo(name): data for name, data in members.items()}
    for header in headers:
        header.compress_type = zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED
    return zipped(headers)


def _place(data: bytes, rng: Random) -> int:
    """Headers lie at the start, and a zip's at the end."""
    near = min(int(rng.expovariate(1 / 80)), len(data))
    return rng.choice((near, len(data) - near, rng.randint(0, len(data)), rng.randint(0, len(data))))


def _overwrite(data: bytes, rng: Random) -> bytes:
    at, new = _place(data, rng), rng.choice((rng.randbytes(1), rng.choice(_PACKED)))
    at -= at % rng.choice((1, len(new)))
    return data[:at] + new + data[at + len(new) :]


def _insert(data: bytes, rng: Random) -> bytes:
    at = _place(data, rng)
    return data[:at] + rng.choice(_WORDS) + data[at:]


def _cut(data: bytes, rng: Random) -> bytes:
    at = _place(data, rng)
    return data[:at] + data[at + rng.choice((1, 4, 30, len(data))) :]


def _stretch(data: bytes, rng: Random) -> bytes:
    at = _place(data, rng)
    piece = data[at : at + rng.choice((1, 1, 2, 8))] or b"0"
    run = piece * (rng.choice((300, 5000, _LONGEST_RUN)) // len(piece))
    return data[:at] + run + rng.choice((b"", b"x")) + data[at:]


def _swap_token(data: bytes, rng: Random) -> bytes:
    """Once, or wherever it stands."""
    if not (found := _TOKEN.search(data, _place(data, rng))):
        return data
    other = _TOKEN.search(data, _place(data, rng)) or found
    new = rng.choice((rng.choice(_NUMBERS), rng.choice(_NUMBERS), rng.choice(_WORDS), other[0]))
    if rng.random() < 0.25:
        return data.replace(found[0], new, 200)
    return data[: found.start()] + new + data[found.end() :]


def _rescale(data: bytes, rng: Random) -> bytes:
    """Every number that ends a line."""
    return re.sub(
        rb"(?m)(?<=[0-9])$", rng.choice((b"e-320", b"e-200", b"e-29", b"e3", b"e28", b"e300")), data
    )


def _move_lines(data: bytes, rng: Random) -> bytes:
    lines = data.split(b"\n")
    at, count = rng.randrange(len(lines)), rng.choice((0, 1, 1, len(lines)))
    lines[at : at + count] = rng.choices(lines, k=rng.choice((0, 1, 3)))
    return b"\n".join(lines)


_CHANGES = {_overwrite: 4, _insert: 2, _cut: 2, _stretch: 1, _swap_token: 7, _rescale: 0.5, _move_lines: 2}
