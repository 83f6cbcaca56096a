"""Speech recognisers: which kind a model is, and those that run in transformers."""

from collections.abc import Sequence
from typing import Protocol

from earmark.dsp.arrays import Singles
from earmark.dsp.level import RATE
from earmark.errors import BadInput
from earmark.pretrained import whisper_cpu
from earmark.pretrained.devices import CPU
from earmark.pretrained.files import ModelFiles, fetch
from earmark.pretrained.running import load_tokenizer, load_transformer, quiet_transformers

Piece = tuple[Singles, str]  # at most 30 s of speech, and its language


class Recogniser(Protocol):
    languages: set[str] | None  # None if the model does not say

    def transcribe(self, pieces: Sequence[Piece], /, *, beams: int = 1) -> list[str]: ...


def prepare(name: str, device: str) -> str:
    """Fetches and converts the model. Returns its name, revision and precision."""
    files = fetch(name)
    if files.is_for("ForCTC"):
        return f"{files},float32"
    whisper_languages(files)
    if device != CPU:
        return f"{files},float16"
    whisper_cpu.converted(files)
    return f"{files},int8"


def load(name: str, device: str) -> Recogniser:
    files = fetch(name)
    if files.is_for("ForCTC"):
        return Ctc(files, device)
    if device != CPU:
        return Whisper(files, device, "float16")
    return whisper_cpu.Whisper(whisper_cpu.converted(files), whisper_languages(files))


def whisper_languages(files: ModelFiles) -> set[str]:
    """Raises BadInput for any other kind of model."""
    if not files.is_for("WhisperForConditionalGeneration"):
        raise BadInput(f"{files.name} is not a Whisper or CTC recogniser in the format of transformers")
    tokens = files.settings("generation_config.json").get("lang_to_id") or ["en"]
    return {token.strip("<|>") for token in tokens}


class Whisper:
    """Every piece is padded to 30 s, so its neighbours in a batch do not change its input."""

    def __init__(self, files: ModelFiles, device: str, precision: str) -> None:
        self.languages: set[str] | None = whisper_languages(files)
        self._model, self._extractor = load_transformer(
            "WhisperForConditionalGeneration", files.path, device, precision
        )
        self._tokenizer = load_tokenizer(files.path)

    def transcribe(self, pieces: Sequence[Piece], /, *, beams: int = 1) -> list[str]:
        sounds, languages = map(list, zip(*pieces, strict=True))
        features = self._extractor(sounds, sampling_rate=RATE, return_tensors="pt").input_features
        task = {} if self.languages == {"en"} else {"language": languages, "task": "transcribe"}
        with quiet_transformers():
            tokens = self._model.generate(
                features.to(self._model.device, self._model.dtype), num_beams=beams, **task
            )
        return list(self._tokenizer.batch_decode(tokens, skip_special_tokens=True))


class Ctc:
    """Takes one piece at a time: wav2vec 2.0 normalises over the whole input, so padding would change it."""

    languages: set[str] | None = None

    def __init__(self, files: ModelFiles, device: str) -> None:
        self._model, self._extractor = load_transformer("AutoModelForCTC", files.path, device)
        self._tokenizer = load_tokenizer(files.path)

    def transcribe(self, pieces: Sequence[Piece], /, *, beams: int = 1) -> list[str]:
        return [self._transcribe(samples) for samples, _ in pieces]

    def _transcribe(self, samples: Singles) -> str:
        import torch

        inputs = self._extractor(samples, sampling_rate=RATE, return_tensors="pt").to(self._model.device)
        with torch.inference_mode():
            return str(self._tokenizer.decode(self._model(**inputs).logits[0].argmax(-1)))
