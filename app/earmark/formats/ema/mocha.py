"""EMA as MOCHA stores it: an Edinburgh Speech Tools track, in units of 0.01 mm."""

import re

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge

MAX_HEADER_BYTES = 2**16

_ORDERS = {"01": "<f4", "10": ">f4"}


def read_track(data: bytes, name: str) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """The times, and each channel in mm."""
    if not re.match(rb"(?:\xef\xbb\xbf)?EST_File\s+Track", data):
        raise BadInput(f"{name}: not a MOCHA track: it does not start with EST_File Track")
    if not (end := re.search(rb"EST_Header_End[ \t]*(?:\r\n?|\n)", data[:MAX_HEADER_BYTES])):
        if len(data) > MAX_HEADER_BYTES:
            raise TooLarge(
                f"{name}: its header does not end within the limit of {MAX_HEADER_BYTES // 2**10} kB"
            )
        raise BadInput(f"{name}: the file is truncated: it ends inside its header")
    header = dict(
        re.findall(r"(?m)^(\S+)[ \t]+(.*\S|)", data[: end.start()].decode("latin-1").replace("\r", "\n"))
    )
    frames, count = (_count(header, key, name) for key in ("NumFrames", "NumChannels"))
    flagged = header.get("BreaksPresent", "false").lower() != "false"
    first = 2 if flagged else 1  # the channels follow the time and any flag
    width = first + count
    values = _values(data[end.end() :], header, frames * width, name)
    rows = values.reshape(frames, width)
    if flagged:
        rows[rows[:, 1] == 0, 2:] = np.nan
    columns: dict[str, NDArray[np.float64]] = {}
    for number in range(count):
        if not (channel := header.get(f"Channel_{number}", "").lower()):
            raise BadInput(f"{name}: the header gives Channel_{number} no name")
        if channel in columns and channel != "****":
            raise BadInput(f"{name}: two channels are named {channel}")
        columns[channel] = rows[:, first + number] / 100
    return rows[:, 0].copy(), columns


def _count(header: dict[str, str], key: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", header.get(key, "")):
        raise BadInput(f"{name}: the header lacks a whole number for {key}")
    return int(header[key])


def _values(body: bytes, header: dict[str, str], expected: int, name: str) -> NDArray[np.float64]:
    if header.get("DataType") == "ascii":
        try:
            values = np.array(body.split(), np.float64)
        except ValueError as error:
            raise BadInput(f"{name}: the track holds text that is not a number") from error
    elif order := _ORDERS.get(header.get("ByteOrder", "")):
        with np.errstate(invalid="ignore"):  # any bytes may be a signalling NaN
            values = np.frombuffer(body, order, len(body) // 4).astype(np.float64)
    else:
        raise BadInput(f"{name}: the header's ByteOrder must be 01 (little-endian) or 10 (big-endian)")
    if len(values) != expected:
        fault = "truncated" if len(values) < expected else "longer than its header says"
        raise BadInput(f"{name}: the file is {fault}: it holds {len(values):,} values, not {expected:,}")
    return values
