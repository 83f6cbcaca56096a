"""A trained conversion from one voice to another, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.errors import BadInput
from earmark.formats.model_files import ModelFile, decode_model_file
from earmark.voice.conversion.analysis import ORDER, Analysis
from earmark.voice.conversion.blfw import WarpAndScale
from earmark.voice.conversion.gmm import JointGmm
from earmark.voice.conversion.mixture import CepstralMap
from earmark.voice.conversion.pitch import PitchMap

METHODS: Mapping[str, type[CepstralMap]] = {method.name: method for method in (JointGmm, WarpAndScale)}
MOST_MIXTURES = 256

_KIND, _VERSION = "conversion", 1
_PITCH_SHAPES = {"log_f0_means": (2,), "log_f0_deviations": (2,), "f0_level_share": ()}
_LARGEST_VALUE = 1e4  # far above any that training gives, and far below overflow


@dataclass(frozen=True)
class Converter:
    cepstral_map: CepstralMap
    pitch_map: PitchMap
    variance_gains: Floats  # on each coefficient's deviation from its mean; 1 without global variance

    @property
    def mixtures(self) -> int:
        return len(self.cepstral_map.mixture.weights)

    def convert(self, source: Analysis) -> Analysis:
        cepstra = self.cepstral_map.convert(source.cepstra)
        mean = cepstra[source.spoken].mean(axis=0)
        return Analysis(
            mean + self.variance_gains * (cepstra - mean), self.pitch_map.convert(source.f0), source.spoken
        )

    def encode(self) -> bytes:
        arrays = self.cepstral_map.arrays() | vars(self.pitch_map) | {"variance_gains": self.variance_gains}
        return ModelFile(_KIND, _VERSION, {"method": self.cepstral_map.name}, arrays).encode()


def decode_converter(data: bytes, name: str) -> Converter:
    """`name` is for the error messages."""
    file = decode_model_file(data, name, kind=_KIND, version=_VERSION)
    if (method := METHODS.get(str(file.about.get("method")))) is None:
        raise BadInput(f"{name}: this release does not know the model's method; upgrade to open it")
    mixtures = np.size(file.arrays.get("weights", ()))
    shapes = {key: (mixtures, *shape) for key, shape in method.shapes.items()}
    shapes |= _PITCH_SHAPES | {"variance_gains": (ORDER,)}
    for key, shape in shapes.items():
        array = file.arrays.get(key)
        whole = array is not None and array.shape == shape and array.dtype.kind == "f"
        if not (whole and 1 <= mixtures <= MOST_MIXTURES and _plausible(key, file.arrays[key])):
            raise BadInput(f"{name}: the model is damaged: its {key} are missing or impossible")
    arrays = {key: file.arrays[key].astype(float) for key in shapes}
    pitch_map = PitchMap(**{key: arrays[key] for key in _PITCH_SHAPES})
    return Converter(method.from_arrays(arrays), pitch_map, arrays["variance_gains"])


def _plausible(key: str, array: Floats) -> bool:
    if not (np.abs(array) < _LARGEST_VALUE).all():
        return False
    match key:
        case "covariances":
            symmetric = np.array_equal(array, array.swapaxes(-1, -2))
            return symmetric and bool(np.linalg.eigvalsh(array.astype(float)).min() > 1e-12)
        case "weights" | "log_f0_deviations":
            return bool(array.min() > 1e-12)
        case "alphas":
            return bool(np.abs(array).max() < 1)
    return True
