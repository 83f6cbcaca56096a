"""Praat's text files.

Long, short and older forms hold the same quoted texts and free-standing numbers, and the rest is comment.
praatio is of no use here: it refuses the `time =` of ToBI corpora, and reads a cut file without complaint.
"""

import re

from earmark.errors import BadInput
from earmark.formats.numbers import DECIMAL, decimal

_VALUE = re.compile(rf'"((?:[^"]|"")*+)"|(?<![^\s=])({DECIMAL})(?!\S)|![^\n]*')


def is_praat(text: str) -> bool:
    return "ooTextFile" in text[:80]


class PraatFile:
    """Its values, to be taken in order."""

    def __init__(self, text: str, name: str) -> None:
        self._values = (found for found in _VALUE.finditer(text) if found.lastindex)
        self._name = name
        self.text()
        self.kind = self.text()

    def text(self) -> str:
        return self._next(1).replace('""', '"').strip()

    def number(self) -> float:
        return decimal(self._next(2))

    def count(self) -> int:
        if not (count := self.number()).is_integer() or count < 0:
            raise self._damaged()
        return int(count)

    def finish(self) -> None:
        if next(self._values, None):
            raise self._damaged()

    def _next(self, group: int) -> str:
        found = next(self._values, None)
        if found is None or found[group] is None:
            raise self._damaged()
        return found[group]

    def _damaged(self) -> BadInput:
        return BadInput(
            f"{self._name}: a truncated or damaged Praat file: it does not hold what it announces"
        )
