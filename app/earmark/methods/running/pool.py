"""A test's items, kept in order of how often they were handed out, so that drawing never reads them all."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from random import Random

from earmark.methods.grouping import group_by
from earmark.methods.running.ranking import Ranking, shuffled
from earmark.methods.running.trials import Item

Shares = Mapping[tuple[str, ...], int]  # by pair of systems, in proportion to the votes that it should get
_SPARE_OF_A_SENTENCE = 20  # more than a MUSHRA page holds, and enough for any practice


@dataclass(eq=False, slots=True)
class Tally:
    """An item, and how it has been handed out so far."""

    item: Item
    load: int = 0  # ratings given, or promised by listeners who are still at it
    lean: int = 0  # the sum of their sides
    round: int = 1  # of the test, in which it was added


class Stratum:
    """The items of one system, or of one pair of systems."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self.size, self.round = len(tallies), tallies[0].round
        self.load, self.lean = sum(tally.load for tally in tallies), sum(tally.lean for tally in tallies)
        self.ranking = Ranking((tally, tally.load) for tally in tallies)

    @property
    def mean_load(self) -> float:
        return self.load / self.size

    def least_rated(self, count: int, rng: Random) -> list[Tally]:
        return list(islice(self.ranking.lowest_first(rng), count))


class Pool:
    def __init__(self, tallies: Iterable[Tally]) -> None:
        every = list(tallies)
        self.controls = [tally.item for tally in every if tally.item.control]
        self._tallies = {tally.item: tally for tally in every if not tally.item.control}
        by_systems = group_by(self._tallies.values(), lambda tally: tally.item.systems)
        self._strata = {systems: Stratum(group) for systems, group in by_systems.items()}
        self._stratum_ranking = Ranking((stratum, stratum.mean_load) for stratum in self._strata.values())
        self._sentences = group_by(self._tallies.values(), lambda tally: tally.item.utterance)
        self._utterances = list(self._sentences)
        self._sentence_ranking: Ranking[str] | None = None  # only for tests that hand out whole sentences
        self.sentence_loads = {
            utterance: sum(t.load for t in group) for utterance, group in self._sentences.items()
        }
        self.n_items, self.n_strata, self.n_sentences = len(every), len(self._strata), len(self._sentences)
        self.widest_sentence = max(map(len, self._sentences.values()), default=0)
        self._round_loads: Counter[int] = Counter()
        for stratum in self._strata.values():
            self._round_loads[stratum.round] += stratum.load
        self._round = max(self._round_loads, default=1)
        self._newest = [stratum for stratum in self._strata.values() if self.is_new(stratum)]
        self.wanted: list[tuple[Stratum, int]] = []

    @classmethod
    def unrated(cls, items: Iterable[Item]) -> "Pool":
        return cls(map(Tally, items))

    def steer(self, shares: Shares) -> None:
        """Without shares, every pair gets the same."""
        self.wanted = [(self._strata[pair], share) for pair, share in shares.items() if pair in self._strata]

    def is_new(self, stratum: Stratum) -> bool:
        return stratum.round == self._round

    @property
    def favoured(self) -> list[Stratum]:
        """Those of the latest round, until they have as many ratings as all the older ones."""
        new_load = self._round_loads[self._round]
        return self._newest if new_load < self._round_loads.total() - new_load else []

    def strata(self, rng: Random) -> Iterator[Stratum]:
        """The least rated first."""
        return self._stratum_ranking.lowest_first(rng)

    def sentences(self, rng: Random) -> Iterator[list[Item]]:
        """The least rated first."""
        if self._sentence_ranking is None:
            self._sentence_ranking = Ranking(
                (utterance, self._middle_load(utterance)) for utterance in self._utterances
            )
        for utterance in self._sentence_ranking.lowest_first(rng):
            yield [tally.item for tally in self._sentences[utterance]]

    def spare(self, scored: Collection[Item], sentences: int, rng: Random) -> list[Item]:
        """Items of so many sentences, for practice and checks: if possible, of ones that are not `scored`."""
        heard = Counter(item.utterance for item in scored if not item.control)
        in_controls = {item.utterance for item in scored if item.control}
        unheard = (
            name for name in shuffled(self._utterances, rng) if name not in heard and name not in in_controls
        )

        def least_heard() -> Iterator[str]:
            known = sorted(name for name in heard.keys() | in_controls if name in self._sentences)
            yield from sorted(
                shuffled(known, rng), key=lambda name: heard[name] == len(self._sentences[name])
            )

        return [
            tally.item
            for utterance in islice(chain(unheard, least_heard()), sentences)
            for tally in islice(
                shuffled(self._sentences[utterance], rng), _SPARE_OF_A_SENTENCE + heard[utterance]
            )
        ]

    def hand_out(self, item: Item, side: int) -> None:
        if tally := self._tallies.get(item):
            self.set_totals(item, tally.load + 1, tally.lean + side)

    def take_back(self, item: Item, side: int) -> None:
        if tally := self._tallies.get(item):
            self.set_totals(item, tally.load - 1, tally.lean - side)

    def set_totals(self, item: Item, load: int, lean: int) -> None:
        """Controls are not counted, as everyone gets them."""
        if (tally := self._tallies.get(item)) is None:
            return
        stratum, utterance = self._strata[item.systems], item.utterance
        stratum.load += load - tally.load
        self._round_loads[stratum.round] += load - tally.load
        stratum.lean += lean - tally.lean
        self.sentence_loads[utterance] += load - tally.load
        tally.load, tally.lean = load, lean
        stratum.ranking.move(tally, load)
        self._stratum_ranking.move(stratum, stratum.mean_load)
        if self._sentence_ranking is not None:
            self._sentence_ranking.move(utterance, self._middle_load(utterance))

    def _middle_load(self, utterance: str) -> tuple[int, int]:
        """The lowest plus the highest load. After drop-outs, that evens loads out better than the mean."""
        loads = [tally.load for tally in self._sentences[utterance]]
        return min(loads) + max(loads), min(loads)
