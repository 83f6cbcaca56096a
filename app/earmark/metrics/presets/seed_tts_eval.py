"""seed-tts-eval's English WER: Whisper in float32 on each clip's first 30 s, with no normaliser.

The benchmark takes the mean of the clips' rates, so this gives no `wer_words` to pool them by.
"""

import string
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from earmark.dsp.level import RATE
from earmark.errors import Undefined
from earmark.metrics.base import Score
from earmark.metrics.model import Model
from earmark.metrics.options import Options
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.metrics.text.error_rates import WER, language_of, word_error_rate

if TYPE_CHECKING:
    from earmark.pretrained.recognisers import Recogniser


def _name(options: Options) -> str:
    return options.asr or "openai/whisper-large-v3"


def _prepare(options: Options) -> dict[str, str]:
    from earmark.pretrained import files, recognisers

    recognisers.whisper_languages(model := files.fetch(_name(options)))
    return {"asr": f"{model},float32"}


def _load(options: Options) -> "Recogniser":
    from earmark.pretrained import devices, files, recognisers

    return recognisers.Whisper(files.fetch(_name(options)), devices.choose_device(options.device), "float32")


def _run(recogniser: "Recogniser", recordings: Sequence[Recording]) -> list[str]:
    from scipy.signal import resample

    [clip] = recordings
    if language_of(clip) != "en":
        raise Undefined("this preset is for English only")
    samples = clip.audio.mono().astype(float)
    if clip.rate != RATE:
        samples = resample(samples, len(samples) * RATE // clip.rate)
    return recogniser.transcribe([(samples[: 30 * RATE], "en")])


_RECOGNISER = Model(_load, _run, 1, ("asr", "device"), name=_name, prepare=_prepare, needs_language=True)


def _words(text: str) -> list[str]:
    """Punctuation is deleted and not replaced by a space, so that twenty-one is one word."""

    def is_kept(sign: str) -> bool:
        return sign == "'" or not (sign in string.punctuation or unicodedata.category(sign).startswith("P"))

    return "".join(filter(is_kept, text)).lower().split()


def _wer(pair: Pair) -> Score:
    transcript = _RECOGNISER.output(pair.test).strip()
    details: dict[str, float | str] = {"transcript": transcript, "transcript_language": "en"}
    return word_error_rate(_words(pair.text), _words(transcript), details)


METRICS = (
    replace(
        WER,
        compute=_wer,
        variant="seed-tts-eval",
        settings=("asr",),
        model=_RECOGNISER,
        details=tuple(column for column in WER.details if column != WER.weight),
    ),
)
