"""Ready mel-cepstra, c0 first: raw float32 as SPTK and HTS write them, or a NumPy array."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge
from earmark.formats.audio.decoding import MAX_SECONDS
from earmark.formats.numbers import decode_array
from earmark.formats.text import read_bytes

CEPSTRA_SUFFIXES = (".mgc", ".mcep", ".mcp", ".mcc", ".npy")

_MOST_FRAMES = MAX_SECONDS * 200
_WIDEST = 128


def read_cepstra(path: Path, *, width: int | None) -> NDArray[np.float64]:
    """Frames x coefficients."""
    data = read_bytes(path, most_bytes=_MOST_FRAMES * _WIDEST * 8)
    if not data:
        raise BadInput(f"{path}: the file is empty")
    values = _array(data, path) if path.suffix.lower() == ".npy" else _raw(data, path)
    if not np.abs(values).max() < 1000:
        raise BadInput(f"{path}: not cepstra: some values are NaN, infinite or absurdly large")
    frames = values if values.ndim == 2 else _framed(values, width, path)
    if len(frames) > _MOST_FRAMES:
        raise TooLarge(f"{path}: longer than the limit of {_MOST_FRAMES:,} frames")
    return frames.astype(np.float64)


def _array(data: bytes, path: Path) -> NDArray[np.floating]:
    try:
        values = decode_array(data)
    except ValueError as error:
        raise BadInput(f"{path}: not a NumPy array of numbers, or a truncated one") from error
    if values.dtype.kind != "f" or values.ndim != 2 or not (len(values) and 2 <= values.shape[1] <= _WIDEST):
        raise BadInput(
            f"{path}: cepstra are floats, frames x 2-{_WIDEST}; this is {values.dtype} {values.shape}"
        )
    return values


def _raw(data: bytes, path: Path) -> NDArray[np.floating]:
    if len(data) % 4:
        raise BadInput(f"{path}: not float32 cepstra, or truncated")
    return np.frombuffer(data, "<f4")


def _framed(values: NDArray[np.floating], width: int | None, path: Path) -> NDArray[np.floating]:
    """A raw file does not state its width. Check it: with the right width, neighbouring frames are alike."""
    head = values[:40_000]
    roughness = {w: np.abs(head[w:] - head[:-w]).mean() for w in range(2, min(_WIDEST + 1, len(head)))}
    likely = min(roughness, key=roughness.__getitem__, default=None)
    if width is None:
        raise BadInput(f"{path}: give --cepstra-width, the values in a frame; it looks like {likely}")
    if len(values) % width:
        raise BadInput(f"{path}: its {len(values)} values are no whole number of frames of {width}")
    if (
        likely
        and len(values) > 50 * width
        and likely < len(head) / 2
        and roughness.get(width, 0) > 1.4 * roughness[likely]
    ):
        raise BadInput(f"{path}: its frames seem to hold {likely} values, not {width}; check --cepstra-width")
    return values.reshape(-1, width)
