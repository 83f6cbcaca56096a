"""The search for the listeners and sentences that reach a given power, or make the most of given means."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np

from earmark.methods.running.dealing import Dealing
from earmark.report.power.timing import Timing
from earmark.stats.power import PlannedTest

FEWEST, MOST = 5, 5000  # listeners, or sentences
_SEARCHED = np.unique(np.geomspace(FEWEST, MOST, 40).round().astype(int)).tolist()
_OFFERED = (10, 15, 20, 30, 50, 100, 200, 500, 1000)
_MOST_OFFERS = 5
_NEARLY_AS_GOOD = 1.05  # times the smallest difference. A smaller gain is not worth more sentences

Means = Callable[[int], int]  # the listeners that one can have, by the number of sentences


@dataclass(frozen=True)
class Size:
    listeners: int
    sentences: int
    trials: int  # of each listener
    power: float
    detectable: float | None  # the smallest difference that is found with the power asked for, if any
    ratings: int  # the budget to set
    minutes: float  # of all listeners together
    cost: float | None  # if the pay is known


@dataclass(frozen=True)
class Sizing:
    test: PlannedTest
    dealing: Dealing
    timing: Timing
    difference: float
    largest: float  # no difference on this scale is as large
    power: float
    pay: float | None

    def size(self, listeners: int, sentences: int) -> Size:
        trials, minutes = self.dealing.trials(sentences), listeners * self.sitting(sentences)
        coverage = self.dealing.coverage(sentences)
        return Size(
            listeners,
            sentences,
            trials,
            self._power(listeners, sentences),
            self.test.detectable(listeners, coverage, self.power, below=self.largest),
            listeners * trials,
            minutes,
            self.pay and self.pay * minutes / 60,
        )

    def sitting(self, sentences: int) -> float:
        """One listener's minutes."""
        return self.timing.minutes(self.dealing.answered(sentences))

    def complete(self, listeners: int | None, sentences: int | None) -> Size | None:
        """Searches for the numbers that are not fixed."""
        if listeners:
            return self.size(listeners, sentences) if sentences else self.with_listeners(listeners)
        return self.with_sentences(sentences) if sentences else self.fewest_of_both()

    def with_sentences(self, sentences: int) -> Size | None:
        listeners = self._listeners_for(sentences)
        return self.size(listeners, sentences) if listeners else None

    def with_listeners(self, listeners: int, *, fewest_sentences: int = FEWEST) -> Size | None:
        sentences = self._smallest(lambda sentences: self._power(listeners, sentences), fewest_sentences)
        return self.size(listeners, sentences) if sentences else None

    def fewest_of_both(self, *, fewest_sentences: int = FEWEST) -> Size | None:
        searched = (sentences for sentences in _SEARCHED if sentences >= fewest_sentences)
        reached = [(listeners, n) for n in searched if (listeners := self._listeners_for(n))]
        if not reached:
            return None
        listeners, _ = min(reached, key=lambda both: (sum(both), -both[1]))
        return self.with_listeners(listeners, fewest_sentences=fewest_sentences)

    def offers(self, *, fewest_sentences: int = FEWEST) -> list[Size]:
        """Round numbers of sentences, each of which saves listeners."""
        sizes: list[Size] = []
        for size in filter(None, (self.with_sentences(n) for n in _OFFERED if n >= fewest_sentences)):
            if not sizes or size.listeners < sizes[-1].listeners:
                sizes.append(size)
        return sizes[:_MOST_OFFERS]

    def offers_within(self, means: Means, *, fewest_sentences: int = FEWEST) -> list[Size]:
        """Round numbers of sentences, each of which finds less. The last is nearly as good as any."""
        every = [self.size(means(n), n) for n in _OFFERED if n >= fewest_sentences]
        best = min(map(reach, every), default=inf)
        sizes: list[Size] = []
        for size in every:
            if not sizes or reach(size) < reach(sizes[-1]):
                sizes.append(size)
            if reach(size) <= _NEARLY_AS_GOOD * best:
                break
        return sizes[-_MOST_OFFERS:]

    def _power(self, listeners: int, sentences: int) -> float:
        return self.test.power(self.difference, listeners, self.dealing.coverage(sentences))

    def _listeners_for(self, sentences: int) -> int | None:
        return self._smallest(lambda listeners: self._power(listeners, sentences))

    def _smallest(self, power: Callable[[int], float], fewest: int = FEWEST) -> int | None:
        counts = range(fewest, MOST + 1)
        at = bisect_left(counts, self.power, key=power)
        return counts[at] if at < len(counts) else None


def reach(size: Size) -> float:
    """For comparing sizes: the smaller, the better."""
    return size.detectable or inf
