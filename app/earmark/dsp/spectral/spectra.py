"""Short-time spectra in single precision, in blocks that stay in the processor's cache."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.dsp.arrays import Floats, Singles


def blocks(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def hann(size: int) -> Singles:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def centred_frames(samples: Floats | Singles, size: int, hop: int) -> Singles:
    """A view in which frame i is centred on sample i * hop. The last frame lies past the end."""
    padded = np.zeros(len(samples) + size + hop, np.float32)
    padded[size // 2 : size // 2 + len(samples)] = samples
    return sliding_window_view(padded, size)[::hop]


def spectra(frames: Singles) -> NDArray[np.complex64]:
    """The DFT of each row, divided by its length: unscaled, numpy takes a path four times slower."""
    return np.fft.rfft(frames, norm="forward")  # type: ignore[return-value]


def band_powers(frames: Singles, window: Singles, filters: Singles, block_size: int) -> Floats:
    parts = [np.abs(spectra(frames[b] * window)) ** 2 @ filters for b in blocks(len(frames), block_size)]
    return np.concatenate(parts, dtype=np.float64)


def triangles(edges: Floats, size: int, rate: int) -> Floats:
    """Bands x bins. Each rises from one edge, in Hz, to 1 at the next, and falls to the one after."""
    hertz = np.fft.rfftfreq(size, 1 / rate)
    return np.array([np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(len(edges) - 2)])
