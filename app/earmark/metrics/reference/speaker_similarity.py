"""The cosine between the speaker embeddings of the clip and of its prompt, or else of its reference."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from earmark.dsp.arrays import Singles
from earmark.dsp.level import RATE
from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.model import Model
from earmark.metrics.options import Options
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.pretrained import RESEMBLYZER

if TYPE_CHECKING:
    from earmark.pretrained.speakers import Embedder

_SHORTEST_SECONDS = 0.5


def _name(options: Options) -> str:
    return options.speaker_model or RESEMBLYZER


def _prepare(options: Options) -> dict[str, str]:
    from earmark.pretrained import speakers

    return {"speaker_model": speakers.prepare(_name(options))}


def _load(options: Options) -> "Embedder":
    from earmark.pretrained import devices, speakers

    return speakers.load(_name(options), devices.choose_device(options.device))


def _run(embed: "Embedder", recordings: Sequence[Recording]) -> list[Singles]:
    from earmark.pretrained.pieces import spoken_pieces

    [recording] = recordings
    pieces = [piece for piece in spoken_pieces(recording.speech) if len(piece) >= _SHORTEST_SECONDS * RATE]
    if not pieces:
        raise Undefined(f"the {recording.role} has less than {_SHORTEST_SECONDS} s of speech")
    return [_unit(np.sum([len(piece) * _unit(embed(piece)) for piece in pieces], axis=0))]


def _unit(vector: Singles) -> Singles:
    return vector / np.linalg.norm(vector)


_EMBEDDER = Model(_load, _run, 1, ("speaker_model", "device"), name=_name, prepare=_prepare)


def _similarity(pair: Pair) -> Score:
    return Score(float(_EMBEDDER.output(pair.test) @ _EMBEDDER.output(pair.voice)))


METRIC = Metric(
    "speaker_similarity",
    "Speaker similarity (cosine)",
    version=1,
    compute=_similarity,
    settings=("speaker_model",),
    identical=1,
    higher_is_closer=True,
    inputs=("voice",),
    model=_EMBEDDER,
    packages=("torch", "transformers", "onnxruntime", "silero_vad", "resemblyzer", "kaldi_native_fbank"),
)
