"""A trained inversion model, and its file."""

import math
import warnings
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.arrays import Floats, Singles
from earmark.errors import BadInput
from earmark.formats.model_files import ModelFile, decode_model_file
from earmark.voice.inversion.accuracy import Accuracy
from earmark.voice.inversion.frames import FINGERPRINT_SIZE, MFCCS, Frames, analyse, is_among
from earmark.voice.inversion.gsc import Gsc
from earmark.voice.inversion.inverter import Inverter, stored
from earmark.voice.inversion.mlp import Mlp
from earmark.voice.inversion.smoothing import FRAME_RATE, Smoothing
from earmark.voice.inversion.summary import CODEBOOK_SIZES

METHODS: dict[str, type[Inverter]] = {"mlp": Mlp, "gsc": Gsc}

_KIND = "inversion"
_VERSION = 1  # raise it also when the features or the codebook sizes change

_MOST_KMEANS_FRAMES = 20_000


@dataclass(frozen=True)
class Codebooks:
    """k-means codes of acoustics or of articulation, for their mutual information."""

    centres: Floats  # the codebook of each of CODEBOOK_SIZES, one after the other

    @classmethod
    def fit(cls, frames: Floats | Singles) -> Self:
        from scipy.cluster.vq import kmeans2  # slow to import, and scoring needs none

        rng = np.random.default_rng(0)
        sample = frames[rng.permutation(len(frames))[:_MOST_KMEANS_FRAMES]].astype(np.float64)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # an unused code does no harm
            books = [kmeans2(sample, sample[:size], iter=25, minit="matrix")[0] for size in CODEBOOK_SIZES]
        return cls(np.concatenate(books))

    def codes(self, frames: Floats | Singles) -> NDArray[np.uint8]:
        """Sizes x frames."""
        scores = (self.centres**2).sum(axis=1) - 2 * frames @ self.centres.T
        books = np.split(scores, np.cumsum(CODEBOOK_SIZES)[:-1], axis=1)
        return np.array([book.argmin(axis=1) for book in books], np.uint8)


@dataclass(frozen=True)
class Estimate:
    frames: Frames
    positions: Floats  # frames x the model's channels, in mm

    @property
    def times(self) -> Floats:
        return self.frames.times


@dataclass(frozen=True)
class Model:
    method: str
    n_frames: int
    n_sentences: int
    held_out: tuple[Accuracy, ...]  # one for each channel
    inverter: Inverter
    smoothing: Smoothing
    acoustic_codebooks: Codebooks
    articulatory_codebooks: Codebooks
    notes: tuple[str, ...] = ()  # what training assumed, and what it left out
    fingerprints: Singles | None = None  # of the training recordings; a file of 0.1.0 has none

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(row.channel for row in self.held_out)

    @property
    def held_out_error(self) -> float:
        """Over all channels, in mm: about the floor of EE on new sentences."""
        return math.hypot(*(row.rmse for row in self.held_out))

    def was_trained_on(self, frames: Frames) -> bool:
        return self.fingerprints is not None and is_among(frames, self.fingerprints)

    def estimate(self, samples: Singles, rate: int) -> Estimate:
        """Raises Undefined for silent or very short audio."""
        return self.invert(analyse(samples, rate))

    def invert(self, frames: Frames) -> Estimate:
        return Estimate(frames, self.smoothing.apply(self.inverter.invert(frames)))

    def encode(self) -> bytes:
        about = {
            "method": self.method,
            "frames": self.n_frames,
            "sentences": self.n_sentences,
            "channels": [asdict(row) for row in self.held_out],
            "notes": self.notes,
        }
        arrays: dict[str, Floats | Singles] = {
            "cutoffs": self.smoothing.cutoffs,
            "weights": self.smoothing.weights,
            "acoustic_codebooks": self.acoustic_codebooks.centres,
            "articulatory_codebooks": self.articulatory_codebooks.centres,
        }
        if self.fingerprints is not None:
            arrays["fingerprints"] = self.fingerprints
        return ModelFile(_KIND, _VERSION, about, {**arrays, **self.inverter.arrays()}).encode()


def decode_model(data: bytes, name: str) -> Model:
    file = decode_model_file(data, name, kind=_KIND, version=_VERSION)
    try:
        return _model(file)
    except ValueError as error:
        raise BadInput(f"{name}: a damaged model: {error}") from error


def _model(file: ModelFile) -> Model:
    method = _field(file.about, "method", str)
    if method not in METHODS:
        raise ValueError(f"this Earmark has no method {method!r}; a newer one may")
    held_out = tuple(map(_accuracy, _field(file.about, "channels", list)))
    if len({row.channel for row in held_out}) != (width := len(held_out)):
        raise ValueError("two channels have one name")
    cutoffs, weights = (stored(file.arrays, name, width).astype(float) for name in ("cutoffs", "weights"))
    if cutoffs.min() < 0.01 or cutoffs.max() >= FRAME_RATE / 2 or weights.min() <= 0:
        raise ValueError("its smoothing is out of range")
    codes = sum(CODEBOOK_SIZES)
    has_fingerprints = "fingerprints" in file.arrays
    return Model(
        method,
        _field(file.about, "frames", int),
        _field(file.about, "sentences", int),
        held_out,
        METHODS[method].load(file.arrays, width),
        Smoothing(cutoffs, weights),
        Codebooks(stored(file.arrays, "acoustic_codebooks", codes, MFCCS).astype(float)),
        Codebooks(stored(file.arrays, "articulatory_codebooks", codes, width).astype(float)),
        tuple(map(str, _field(file.about, "notes", list))),
        stored(file.arrays, "fingerprints", None, FINGERPRINT_SIZE) if has_fingerprints else None,
    )


def _accuracy(row: Any) -> Accuracy:
    return Accuracy(
        _field(row, "channel", str),
        _field(row, "rmse", float),
        _field(row, "correlation", float, type(None)),
        _field(row, "sd", float),
    )


def _field(record: Any, key: str, *kinds: type) -> Any:
    value = record.get(key) if isinstance(record, dict) else None
    if not isinstance(value, kinds) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"its entry {key!r} is missing or wrong")
    return value
