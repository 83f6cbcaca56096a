import pickle

import numpy as np
import pytest

from earmark.errors import BadInput
from earmark.formats.model_files import ModelFile
from earmark.voice.inversion.model import decode_model
from tests.support.sounds import voice


def filled(*shape):
    return np.sin(np.arange(np.prod(shape)) ** 1.5 / 7).reshape(shape).astype(np.float32)


OWN_ARRAYS = {
    "gsc": {"mfccs": 5 * filled(50, 14), "positions": 9 * filled(50, 1), "neighbours": np.array(5.0)},
    "mlp": {"layer_0": filled(2, 121, 3) / 9, "layer_1": filled(2, 4, 3), "layer_2": filled(2, 4, 1)},
}


def first_version(method, about=(), arrays=(), kind="inversion", version=1):
    """Spelled out, so that it stays what version 1 wrote whatever the code becomes."""
    channel = {"channel": "tt_x", "rmse": 1.0, "correlation": None, "sd": 2.0}
    about = {"method": method, "frames": 50, "sentences": 3, "channels": [channel], "notes": []} | dict(about)
    shared = {
        "cutoffs": np.array([8.0]),
        "weights": np.array([0.1]),
        "acoustic_codebooks": filled(124, 14),
        "articulatory_codebooks": filled(124, 1),
    }
    return ModelFile(kind, version, about, shared | OWN_ARRAYS[method] | dict(arrays)).encode()


@pytest.mark.parametrize(
    ("method", "recorded"), [("gsc", [0.128, 4.041, -1.181, -3.102]), ("mlp", [10.693, 6.627, 3.754, 0.85])]
)
def test_a_first_version_file_estimates_what_it_did_when_written(method, recorded):
    model = decode_model(first_version(method), "old")
    estimate = model.estimate(voice().astype(np.float32), 16_000)
    assert estimate.positions[10::25, 0] == pytest.approx(recorded, abs=0.01)


DAMAGED = [
    (b"", "not an Earmark model"),
    (pickle.dumps({"method": "gsc"}), "not an Earmark model"),
    (first_version("gsc")[:-100], "truncated"),
    (first_version("gsc", kind="conversion"), "not for inversion"),
    (first_version("gsc", version=2), "newer Earmark"),
    (first_version("gsc", about={"method": "lstm"}), "no method 'lstm'"),
    (first_version("gsc", about={"method": "mlp"}), "lacks the array layer_0"),
    (first_version("gsc", about={"channels": ["tt_x"]}), "'channel' is missing or wrong"),
    (first_version("gsc", about={"channels": []}), "cutoffs has the wrong shape"),
    (first_version("gsc", about={"frames": "many"}), "'frames' is missing or wrong"),
    (first_version("gsc", arrays={"positions": filled(49, 1)}), "positions has the wrong shape"),
    (first_version("gsc", arrays={"mfccs": filled(50, 14) * np.nan}), "mfccs holds NaN"),
    (first_version("gsc", arrays={"neighbours": np.array(0.0)}), "0 neighbours"),
    (first_version("gsc", arrays={"weights": np.array([0.0])}), "smoothing is out of range"),
    (first_version("gsc", arrays={"cutoffs": np.array(["8"])}), "wrong shape or type"),
    (first_version("mlp", arrays={"layer_1": filled(2, 5, 3)}), "layer_1 has the wrong shape"),
]


@pytest.mark.parametrize(("data", "cause"), DAMAGED, ids=[cause for _, cause in DAMAGED])
def test_a_damaged_model_is_refused_by_name(data, cause):
    with pytest.raises(BadInput, match=f"^my.model: .*{cause}"):
        decode_model(data, "my.model")
