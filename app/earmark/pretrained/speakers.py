"""Speaker embeddings: Resemblyzer, an x-vector model of transformers, or an ONNX file.

Each takes one piece of speech at a time, since padding would enter its statistics.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from earmark.dsp.arrays import Singles
from earmark.dsp.level import RATE
from earmark.errors import BadInput, Undefined
from earmark.pretrained import RESEMBLYZER
from earmark.pretrained.files import fetch, package_version
from earmark.pretrained.running import load_onnx, load_transformer, loading

Embedder = Callable[[Singles], Singles]


def prepare(name: str) -> str:
    """Fetches the model. Returns its name, revision and precision."""
    if name == RESEMBLYZER:
        return f"{package_version(RESEMBLYZER)},float32"
    files = fetch(name)
    if files.is_onnx:
        _onnx(files.path)
    elif not files.is_for("ForXVector"):
        raise BadInput(
            f"{name} is not a speaker model: give an x-vector model, an ONNX file or {RESEMBLYZER}"
        )
    return f"{files},float32"


def load(name: str, device: str) -> Embedder:
    if name == RESEMBLYZER:
        return _resemblyzer(device)
    files = fetch(name)
    return _onnx(files.path) if files.is_onnx else _x_vector(files.path, device)


def _resemblyzer(device: str) -> Embedder:
    with loading():
        from resemblyzer import VoiceEncoder, trim_long_silences

        encoder = VoiceEncoder(device, verbose=False)

    def embed(samples: Singles) -> Singles:
        voiced = trim_long_silences(samples.clip(-1, 1))
        if not len(voiced):
            raise Undefined("Resemblyzer finds no speech")
        return np.asarray(encoder.embed_utterance(voiced))

    return embed


def _x_vector(folder: Path, device: str) -> Embedder:
    import torch

    model, extractor = load_transformer("AutoModelForAudioXVector", folder, device)

    def embed(samples: Singles) -> Singles:
        inputs = extractor(samples, sampling_rate=RATE, return_tensors="pt").to(device)
        with torch.inference_mode():
            return np.asarray(model(**inputs).embeddings[0].cpu())

    return embed


def _onnx(path: Path) -> Embedder:
    try:
        session = load_onnx(path)
    except Exception as error:  # onnxruntime's errors share no base class
        raise BadInput(f"{path}: not a model that onnxruntime can load ({error})") from error
    [first, *others], outputs = session.get_inputs(), session.get_outputs()
    takes_bands = len(first.shape) == 3 and isinstance(first.shape[2], int)
    if others or len(outputs) > 1 or not (takes_bands or len(first.shape) == 2):
        raise BadInput(
            f"{path}: a speaker model must have one output, and one input: (batch, samples) at 16 kHz, "
            "or (batch, frames, bands) as in WeSpeaker"
        )

    def embed(samples: Singles) -> Singles:
        features = filter_banks(samples, first.shape[2]) if takes_bands else samples
        return np.ravel(session.run(None, {first.name: features[None]})[0])

    return embed


def filter_banks(samples: Singles, bands: int) -> Singles:
    """Kaldi's, with WeSpeaker's settings: 16-bit scale, a Hamming window, and the mean taken away."""
    import kaldi_native_fbank as kaldi

    options: Any = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.mel_opts.num_bins = bands
    banks = kaldi.OnlineFbank(options)
    banks.accept_waveform(RATE, (samples * 2**15).tolist())
    banks.input_finished()
    frames = np.array([banks.get_frame(at) for at in range(banks.num_frames_ready)], np.float32)
    return np.asarray(frames - frames.mean(axis=0))
