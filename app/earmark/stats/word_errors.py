"""Word errors between a text and its transcript."""

import re
import unicodedata
from collections.abc import Sequence

# Kana, Han, Thai, Lao, Burmese and Khmer are written without spaces, so each character counts as a word.
_UNSPACED = (
    "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
)
# What keyboards and autocorrection give for an apostrophe, with the okina, primes and full-width forms.
_APOSTROPHES = re.compile("['`´‘’‛ʹʻʼʽˈˊˋ′‵ꞌꞋ＇｀΄᾽᾿\u1fef\u1ffd՚׳]")


def plain_apostrophes(text: str) -> str:
    return _APOSTROPHES.sub("'", text)


def words_of(text: str) -> list[str]:
    """Without case and punctuation.

    >>> words_of("It's LATE, isn't it? 你好")
    ['its', 'late', 'isnt', 'it', '你', '好']
    """
    # Before NFKC, which turns an acute accent into a space and a mark; and after it, which splits ŉ.
    plain = _APOSTROPHES.sub("", unicodedata.normalize("NFKC", _APOSTROPHES.sub("", text)).casefold())
    kinds = ((c, unicodedata.category(c)) for c in plain)
    # Soft hyphens, joiners and marks of direction are invisible, and do not separate words.
    letters = "".join(c if kind[0] in "LMN" else " " for c, kind in kinds if kind != "Cf")
    return re.findall(f"[{_UNSPACED}]|[^ {_UNSPACED}]+", letters)


def joined(words: Sequence[str]) -> str:
    """With spaces only where the script has them.

    >>> joined(words_of("Say 你好 to him"))
    'say你好to him'
    """
    return re.sub(f" ?([{_UNSPACED}]) ?", r"\1", " ".join(words))


def word_errors(spoken: Sequence[str], typed: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions.

    >>> word_errors("the cat sat down".split(), "a cat sat".split())  # one replaced, one left out
    2
    """
    costs = list(range(len(typed) + 1))
    for at, word in enumerate(spoken, 1):
        above, costs = costs, [at]
        for column, guess in enumerate(typed):
            costs.append(min(above[column] + (word != guess), above[column + 1] + 1, costs[column] + 1))
    return costs[-1]
