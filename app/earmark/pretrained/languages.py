"""Which language a corpus is in, and what counts as the same words in it."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import Any

from earmark.errors import BadInput
from earmark.stats.word_errors import plain_apostrophes, words_of

_WHISPER_CODES = {"cmn": "zh", "fil": "tl", "jv": "jw", "nb": "no", "arb": "ar", "arz": "ar", "ary": "ar"}
_WITH_NUMBER_WORDS = {"de", "it", "nl", "pt"}  # text2num reads these, and whisper-normalizer does not

_MOST_TEXTS = 200
_LEAST_CONFIDENCE = 0.5
_CONFIDENCE_OF_OTHER = 0.9  # one text this surely in another language makes the corpus mixed


@cache
def language_code(language: str) -> str:
    """Whisper's code, from a tag such as pt-BR, an ISO 639 code or an English name."""
    from iso639 import Language, LanguageNotFoundError

    name = re.split("[-_]", language.strip())[0].lower()
    try:
        found = Language.match({"jw": "jv"}.get(name, name), strict_case=False)
    except LanguageNotFoundError as error:
        raise BadInput(f"{language!r} is no known language; give a code such as en or pt") from error
    code: str = found.part1 or found.part3
    return _WHISPER_CODES.get(code, code)


def detect_language(texts: Iterable[str]) -> str:
    """From what was to be said, so that a broken system cannot change it. Raises BadInput if in doubt."""
    distinct = sorted(set(texts))
    return _detect(tuple(distinct[:: 1 + len(distinct) // _MOST_TEXTS]))


@lru_cache(16)
def _detect(texts: tuple[str, ...]) -> str:
    classify = _identifier().classify
    language, confidence = classify(" ".join(texts))
    if confidence < _LEAST_CONFIDENCE or language == "zxx":
        raise BadInput("the texts do not show which language they are in")
    for text in texts:
        other, confidence = classify(text)
        if other not in (language, "zxx") and confidence > _CONFIDENCE_OF_OTHER:
            raise BadInput(f"the texts seem to be in several languages, such as {language} and {other}")
    return language_code(language)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def normalised_words(text: str, language: str) -> list[str]:
    """Without case, punctuation and [tags], and with one spelling of numbers and abbreviations."""
    # The normalisers drop words in parentheses, which a voice does speak.
    return words_of(_normaliser(language)(re.sub("[()（）]", " ", plain_apostrophes(text))))


@cache
def _normaliser(language: str) -> Callable[[str], str]:
    from whisper_normalizer import basic, english, international

    plain = basic.BasicTextNormalizer(preserve_marks=True)
    if language in ("zh", "yue"):
        from opencc import OpenCC

        # Whisper writes simplified or traditional characters, as it pleases.
        chinese, simplified = international.ChineseTextNormalizer(), OpenCC("t2s").convert
        return lambda text: chinese(simplified(text))
    if language in _WITH_NUMBER_WORDS:
        from text_to_num import alpha2digit

        digits = partial(alpha2digit, lang=language, threshold=2)  # "one" is also an article
        return lambda text: plain(digits(text.lower()))
    normalisers = {
        "en": english.EnglishTextNormalizer,
        "ar": international.ArabicTextNormalizer,
        "es": international.SpanishTextNormalizer,
        "fr": international.FrenchTextNormalizer,
        "ru": international.RussianTextNormalizer,
    }
    normalise: Callable[[str], str] = normalisers[language]() if language in normalisers else plain
    return normalise
