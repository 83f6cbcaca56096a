"""Whisper on the CPU, in CTranslate2 with 8-bit weights. A model is converted once, into the hub's cache."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.dsp.arrays import Singles
from earmark.dsp.level import RATE
from earmark.errors import BadInput
from earmark.pretrained.devices import thread_count
from earmark.pretrained.files import ModelFiles
from earmark.pretrained.running import load_tokenizer, load_transformer, loading

_WINDOW, _HOP, _FRAMES = 400, 160, 3000
_FILTERS = "mel_filters.npy"
_MAX_LENGTH = 880  # CTranslate2 writes at most half as many tokens, and Whisper has room for 444


class Whisper:
    def __init__(self, folder: Path, languages: set[str]) -> None:
        import ctranslate2
        from tokenizers import Tokenizer

        self.languages: set[str] | None = languages
        self._model = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", intra_threads=thread_count()
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._filters = np.load(folder / _FILTERS)

    def transcribe(self, pieces: Sequence[tuple[Singles, str]], /, *, beams: int = 1) -> list[str]:
        from ctranslate2 import StorageView

        # The encoder is faster on one piece at a time, and the decoder on many.
        features = (log_mel(samples, self._filters)[None] for samples, _ in pieces)
        encoded = np.concatenate([np.array(self._model.encode(StorageView.from_array(f))) for f in features])
        results = self._model.generate(
            StorageView.from_array(encoded),
            [self._prompt(language) for _, language in pieces],
            beam_size=beams,
            max_length=_MAX_LENGTH,
        )
        return [self._tokenizer.decode(result.sequences_ids[0]) for result in results]

    def _prompt(self, language: str) -> list[str]:
        task = [f"<|{language}|>", "<|transcribe|>"] if self._model.is_multilingual else []
        return ["<|startoftranscript|>", *task, "<|notimestamps|>"]


def log_mel(samples: Singles, filters: Singles) -> Singles:
    """Whisper's input, as (bands, frames). Only the sound is analysed, and not its padding to 30 s."""
    sound = np.pad(samples, (0, _WINDOW))[: 30 * RATE]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(sound, _WINDOW // 2, "reflect"), _WINDOW)
    spectra = np.fft.rfft(windows[::_HOP][:_FRAMES] * np.hanning(_WINDOW + 1)[:-1].astype(np.float32))
    bands = np.zeros((filters.shape[1], _FRAMES), np.float32)
    bands[:, : len(spectra)] = (np.abs(spectra) ** 2 @ filters).T
    logs = np.log10(np.maximum(bands, 1e-10))
    return np.asarray((np.maximum(logs, logs.max() - 8) + 4) / 4)


def converted(files: ModelFiles) -> Path:
    from filelock import FileLock
    from huggingface_hub import cached_assets_path

    try:
        cache: Path = cached_assets_path("earmark", "whisper", "int8")
        if not (folder := cache / files.revision).exists():
            with FileLock(cache / "lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
                if not folder.exists():  # another process may have made it meanwhile
                    _convert(files.path, Path(scratch, "model")).rename(folder)
    except Exception as error:
        raise BadInput(f"{files.name} cannot be converted for the CPU: {error}") from error
    return folder


def _convert(source: Path, target: Path) -> Path:
    from ctranslate2.converters import TransformersConverter

    model, extractor = load_transformer("WhisperForConditionalGeneration", source, "cpu")
    tokenizer = load_tokenizer(source)

    class Converter(TransformersConverter):  # type: ignore[misc]
        """Its own loaders would also accept a pickle."""

        def load_model(self, *_: Any, **__: Any) -> Any:
            return model

        def load_tokenizer(self, *_: Any, **__: Any) -> Any:
            return tokenizer

    with loading():
        Converter(str(source)).convert(str(target), quantization="int8")
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
    np.save(target / _FILTERS, extractor.mel_filters.astype(np.float32))
    return target
