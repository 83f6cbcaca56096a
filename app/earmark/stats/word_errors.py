"""Word errors between a text and its transcript."""

import re
import unicodedata
from collections.abc import Sequence

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han: written without spaces, so each counts as a word


def words_of(text: str) -> list[str]:
    """Without case and punctuation."""
    plain = re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold())
    letters = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return re.findall(f"[{_UNSPACED}]|[^ {_UNSPACED}]+", letters)


def word_errors(spoken: Sequence[str], typed: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions."""
    costs = list(range(len(typed) + 1))
    for at, word in enumerate(spoken, 1):
        above, costs = costs, [at]
        for column, guess in enumerate(typed):
            costs.append(min(above[column] + (word != guess), above[column + 1] + 1, costs[column] + 1))
    return costs[-1]
