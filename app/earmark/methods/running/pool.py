"""A test's items, kept in order of how often they were handed out, so that drawing never reads them all."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from random import Random

from earmark.methods.grouping import group_by
from earmark.methods.running.ranking import Ranking, shuffled
from earmark.methods.running.trials import Item

_SPARE_OF_A_SENTENCE = 20  # more than a MUSHRA page holds, and enough for any practice


@dataclass(eq=False, slots=True)
class Tally:
    """An item, and how it has been handed out so far."""

    item: Item
    load: int = 0  # ratings given, or promised by listeners who are still at it
    lean: int = 0  # the sum of their sides


class Stratum:
    """The items of one system, or of one pair of systems."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self.size = len(tallies)
        self.load, self.lean = sum(own.load for own in tallies), sum(own.lean for own in tallies)
        self.ranking = Ranking((own, own.load) for own in tallies)

    @property
    def mean_load(self) -> float:
        return self.load / self.size

    def least_rated(self, count: int, rng: Random) -> list[Tally]:
        return list(islice(self.ranking.lowest_first(rng), count))


class Pool:
    def __init__(self, tallies: Iterable[Tally]) -> None:
        every = list(tallies)
        self.controls = [own.item for own in every if own.item.control]
        self._tallies = {own.item: own for own in every if not own.item.control}
        by_systems = group_by(self._tallies.values(), lambda own: own.item.systems)
        self._strata = {systems: Stratum(own) for systems, own in by_systems.items()}
        self._stratum_ranking = Ranking((own, own.mean_load) for own in self._strata.values())
        self._sentences = group_by(self._tallies.values(), lambda own: own.item.utterance)
        self._utterances = list(self._sentences)
        self._sentence_ranking: Ranking[str] | None = None  # only for tests that hand out whole sentences
        self.sentence_loads = {said: sum(t.load for t in own) for said, own in self._sentences.items()}
        self.n_items, self.n_strata, self.n_sentences = len(every), len(self._strata), len(self._sentences)
        self.widest_sentence = max(map(len, self._sentences.values()), default=0)

    @classmethod
    def unrated(cls, items: Iterable[Item]) -> "Pool":
        return cls(map(Tally, items))

    def strata(self, rng: Random) -> Iterator[Stratum]:
        """The least rated first."""
        return self._stratum_ranking.lowest_first(rng)

    def sentences(self, rng: Random) -> Iterator[list[Item]]:
        """The least rated first."""
        if self._sentence_ranking is None:
            self._sentence_ranking = Ranking((said, self._middle_load(said)) for said in self._utterances)
        for said in self._sentence_ranking.lowest_first(rng):
            yield [own.item for own in self._sentences[said]]

    def spare(self, scored: Collection[Item], sentences: int, rng: Random) -> list[Item]:
        """Items of so many sentences, for practice and checks: if possible, of ones that are not `scored`."""
        heard = Counter(item.utterance for item in scored if not item.control)
        in_controls = {item.utterance for item in scored if item.control}
        unheard = (own for own in shuffled(self._utterances, rng) if not (own in heard or own in in_controls))

        def least_heard() -> Iterator[str]:
            known = sorted(own for own in heard.keys() | in_controls if own in self._sentences)
            yield from sorted(shuffled(known, rng), key=lambda own: heard[own] == len(self._sentences[own]))

        return [
            own.item
            for said in islice(chain(unheard, least_heard()), sentences)
            for own in islice(shuffled(self._sentences[said], rng), _SPARE_OF_A_SENTENCE + heard[said])
        ]

    def hand_out(self, item: Item, side: int) -> None:
        if own := self._tallies.get(item):
            self.set_totals(item, own.load + 1, own.lean + side)

    def take_back(self, item: Item, side: int) -> None:
        if own := self._tallies.get(item):
            self.set_totals(item, own.load - 1, own.lean - side)

    def set_totals(self, item: Item, load: int, lean: int) -> None:
        """Controls are not counted, as everyone gets them."""
        if (own := self._tallies.get(item)) is None:
            return
        stratum, said = self._strata[item.systems], item.utterance
        stratum.load += load - own.load
        stratum.lean += lean - own.lean
        self.sentence_loads[said] += load - own.load
        own.load, own.lean = load, lean
        stratum.ranking.move(own, load)
        self._stratum_ranking.move(stratum, stratum.mean_load)
        if self._sentence_ranking is not None:
            self._sentence_ranking.move(said, self._middle_load(said))

    def _middle_load(self, utterance: str) -> tuple[int, int]:
        """Drop-outs leave pages half done. Going by the extremes keeps those closer than the mean does."""
        loads = [own.load for own in self._sentences[utterance]]
        return min(loads) + max(loads), min(loads)
