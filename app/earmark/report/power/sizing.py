"""The search for the listeners and sentences that reach a given power."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from earmark.methods.running.dealing import Dealing
from earmark.stats.power import PlannedTest

FEWEST, MOST = 5, 5000  # listeners, or sentences
_SEARCHED = np.unique(np.geomspace(FEWEST, MOST, 40).round().astype(int)).tolist()
_OFFERED = (10, 15, 20, 30, 50, 100, 200, 500, 1000)
_MOST_OFFERS = 5


@dataclass(frozen=True)
class Size:
    listeners: int
    sentences: int
    trials: int  # of each listener
    power: float


@dataclass(frozen=True)
class Sizing:
    test: PlannedTest
    dealing: Dealing
    difference: float
    power: float

    def size(self, listeners: int, sentences: int) -> Size:
        power = self.test.power(self.difference, listeners, self.dealing.coverage(sentences))
        return Size(listeners, sentences, self.dealing.trials(sentences), power)

    def complete(self, listeners: int | None, sentences: int | None) -> Size | None:
        """Searches for the numbers that are not fixed."""
        if listeners:
            return self.size(listeners, sentences) if sentences else self.with_listeners(listeners)
        return self.with_sentences(sentences) if sentences else self.fewest_of_both()

    def with_sentences(self, sentences: int) -> Size | None:
        return self._smallest(lambda listeners: self.size(listeners, sentences))

    def with_listeners(self, listeners: int, *, fewest_sentences: int = FEWEST) -> Size | None:
        return self._smallest(lambda sentences: self.size(listeners, sentences), fewest_sentences)

    def fewest_of_both(self, *, fewest_sentences: int = FEWEST) -> Size | None:
        reached = filter(None, (self.with_sentences(n) for n in _SEARCHED if n >= fewest_sentences))
        best = min(reached, key=lambda size: (size.listeners + size.sentences, -size.sentences), default=None)
        return best and self.with_listeners(best.listeners, fewest_sentences=fewest_sentences)

    def offers(self, *, fewest_sentences: int = FEWEST) -> list[Size]:
        """Round numbers of sentences, each of which saves listeners."""
        sizes: list[Size] = []
        for size in filter(None, (self.with_sentences(n) for n in _OFFERED if n >= fewest_sentences)):
            if not sizes or size.listeners < sizes[-1].listeners:
                sizes.append(size)
        return sizes[:_MOST_OFFERS]

    def _smallest(self, sized: Callable[[int], Size], fewest: int = FEWEST) -> Size | None:
        counts = range(fewest, MOST + 1)
        at = bisect_left(counts, self.power, key=lambda count: sized(count).power)
        return sized(counts[at]) if at < len(counts) else None
