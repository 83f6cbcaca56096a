"""Word and character error rates: what a recogniser heard, against the text. Both are in per cent."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from earmark.errors import BadInput, Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.model import Model
from earmark.metrics.options import Options
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.pretrained import WHISPER

if TYPE_CHECKING:
    from earmark.pretrained.recognisers import Piece, Recogniser

HOW_TO_GIVE_LANGUAGE = "set `language`, or add that column to the utterance table"
_LOOPS_FROM = 2.4  # Whisper's own limit: a text that compresses this well repeats itself
_EDITS = {"replace": "wer_substitutions", "delete": "wer_deletions", "insert": "wer_insertions"}


def _name(options: Options) -> str:
    return options.asr or WHISPER


def _prepare(options: Options) -> dict[str, str]:
    from earmark.pretrained import devices, recognisers

    return {
        "asr": recognisers.prepare(_name(options), devices.choose_device(options.device)),
        "normaliser": f"whisper-normalizer@{version('whisper-normalizer')}",
    }


def _load(options: Options) -> "Recogniser":
    from earmark.pretrained import devices, recognisers

    return recognisers.load(_name(options), devices.choose_device(options.device))


def _run(recogniser: "Recogniser", recordings: Sequence[Recording]) -> list[str]:
    from earmark.pretrained.running import by_parts

    clips = [_pieces(recording, recogniser) for recording in recordings]
    return [" ".join(" ".join(texts).split()) for texts in by_parts(partial(_transcribe, recogniser), clips)]


def _pieces(recording: Recording, recogniser: "Recogniser") -> list["Piece"]:
    from earmark.pretrained.pieces import spoken_pieces

    language = language_of(recording)
    if recogniser.languages and language not in recogniser.languages:
        raise Undefined(f"the recogniser does not know the language {language}")
    if not recording.is_audible:  # it said nothing, which is 100 % and not a missing score
        return []
    return [(samples, language) for samples in spoken_pieces(recording.speech)]


def _transcribe(recogniser: "Recogniser", pieces: Sequence["Piece"]) -> list[str]:
    """A loop may be the recogniser's own. A wider search drops those, and keeps what the voice did repeat."""
    texts = recogniser.transcribe(pieces)
    for at, text in enumerate(texts):
        if len(text.encode()) > _LOOPS_FROM * len(zlib.compress(text.encode())):
            [texts[at]] = recogniser.transcribe([pieces[at]], beams=5)
    return texts


def language_of(recording: Recording) -> str:
    from earmark.pretrained.languages import language_code

    if not recording.language:
        raise Undefined(f"the texts do not show one language: {HOW_TO_GIVE_LANGUAGE}")
    try:
        return language_code(recording.language)
    except BadInput as error:
        raise Undefined(str(error)) from error


RECOGNISER = Model(_load, _run, settings=("asr", "device"), name=_name, prepare=_prepare, needs_language=True)


def word_error_rate(written: Sequence[str], heard: Sequence[str], details: dict[str, float | str]) -> Score:
    from rapidfuzz.distance import Levenshtein

    if not written:
        raise Undefined("the text has no words")
    edits = Counter(edit.tag for edit in Levenshtein.editops(written, heard))
    counts = {column: edits[kind] for kind, column in _EDITS.items()}
    return Score(100 * edits.total() / len(written), details=details | counts)


def _words(pair: Pair) -> tuple[list[str], list[str], dict[str, float | str]]:
    """Of the text and of the transcript, and the columns that say what was heard."""
    from earmark.pretrained.languages import normalised_words

    transcript, language = RECOGNISER.output(pair.test), language_of(pair.test)
    details: dict[str, float | str] = {"transcript": transcript, "transcript_language": language}
    return normalised_words(pair.text, language), normalised_words(transcript, language), details


def _wer(pair: Pair) -> Score:
    written, heard, details = _words(pair)
    return word_error_rate(written, heard, details | {"wer_words": len(written)})


def _cer(pair: Pair) -> Score:
    from earmark.stats.word_errors import joined

    written, heard, details = _words(pair)
    characters = joined(written)
    score = word_error_rate(characters, joined(heard), {})
    return replace(score, details=details | {"cer_characters": len(characters)})


_HEARD = ("transcript", "transcript_language")
_metric = partial(
    Metric,
    version=1,
    settings=("asr", "normaliser"),
    identical=None,
    inputs=("text", "language"),
    model=RECOGNISER,
    packages=(
        *("torch", "transformers", "ctranslate2", "onnxruntime", "silero_vad"),
        *("whisper_normalizer", "py3langid", "iso639", "opencc", "rapidfuzz"),
    ),
)
WER = _metric(
    "wer",
    "Word error rate (%)",
    compute=_wer,
    weight="wer_words",
    details=(*_HEARD, "wer_words", *_EDITS.values()),
)
CER = _metric(
    "cer",
    "Character error rate (%)",
    compute=_cer,
    weight="cer_characters",
    details=(*_HEARD, "cer_characters"),
)
METRICS = (WER, CER)
