"""The letters of the text, divided by the seconds from the first speech to the last, pauses included.

Spaces, digits and punctuation are not letters. Rates compare only within one language.
"""

import unicodedata

from earmark.errors import Undefined
from earmark.metrics.base import Score, descriptive_metric
from earmark.metrics.pair import Pair


def _speaking_rate(pair: Pair) -> Score:
    # Composed first, so that a Korean syllable counts once however it was encoded.
    letters = sum(character.isalpha() for character in unicodedata.normalize("NFC", pair.text))
    if not letters:
        raise Undefined("the text has no letters")
    return Score(letters / pair.test.speech.seconds)


METRIC = descriptive_metric(
    "speaking_rate", "Speaking rate (letters/s)", version=1, compute=_speaking_rate, inputs=("text",)
)
