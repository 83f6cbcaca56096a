"""For plans: how many trials a listener gets, found by drawing one listener's trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from math import comb, floor
from random import Random
from typing import Any

from earmark.errors import BadInput
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.methods.running.design import Design
from earmark.methods.running.pool import Pool
from earmark.methods.running.trials import Item
from earmark.stats.power import Coverage

MOST_TRIALS = 360  # an hour, at ten seconds each


@dataclass(frozen=True)
class Hand:
    """One listener's scored trials."""

    trials: int  # as the settings deal them
    controls: int
    pages: int | None  # if a page holds all the systems of a sentence


class Dealing:
    def __init__(self, method: Method[Any], design: Design, items: Sequence[Item]) -> None:
        self._method, self._design = method, design
        stimuli = [item for item in items if not item.control]
        self._by_sentence = list(group_by(stimuli, lambda item: item.utterance).values())
        self._sentences_of = {
            systems: frozenset(item.utterance for item in group)
            for systems, group in group_by(stimuli, lambda item: item.systems).items()
        }
        self.sentences = len(self._by_sentence)
        self.systems = len({system for item in stimuli for system in item.systems})
        # The pairs that get a verdict.
        self.pairs = comb(self.systems, 2) if method.compares_means else len(self._sentences_of)
        self._hands: dict[int, Hand] = {}  # by the number of sentences
        self._fewest = min(map(len, self._sentences_of.values()))
        # The share of their sentences that two systems have in common, at worst.
        sets = set(self._sentences_of.values()) if method.compares_means else ()
        self._shared = min((len(a & b) / max(len(a), len(b)) for a, b in combinations(sets, 2)), default=1)

    @classmethod
    def among(cls, method: Method[Any], design: Design, systems: int, *, anchored: bool = False) -> "Dealing":
        """A test that does not exist yet, in which every system has every sentence.

        `anchored`: one system is in every pair.
        """
        if method.most_systems and systems > method.most_systems:
            raise BadInput(
                f"{method.title} sets at most {method.most_systems} systems side by side, with the reference "
                f"and the anchors, not {systems}; give a lower --systems, or plan for mos"
            )
        names = map(str, range(systems))
        rated = list(combinations(names, 1 if method.compares_means else 2))
        if anchored and not method.compares_means:
            rated = [pair for pair in rated if "0" in pair]
        return cls(method, design, [Item(pair_or_one, "") for pair_or_one in rated])

    @property
    def scarcest(self) -> tuple[tuple[str, ...], int] | None:
        """The system or pair with the fewest sentences, and their number, unless it has them all."""
        systems = min(self._sentences_of, key=lambda systems: len(self._sentences_of[systems]))
        return (systems, self._fewest) if self._fewest < self.sentences else None

    def hand(self, sentences: int) -> Hand:
        """Added sentences are taken to have the systems that the present ones have."""
        dealt = min(sentences, self._enough_sentences())
        if dealt not in self._hands:
            repeated = enumerate(islice(cycle(self._by_sentence), dealt))
            items = [Item(item.systems, str(at)) for at, group in repeated for item in group]
            controls = self._method.control_count(len(items), self._design.max_trials)
            items += [Item(items[0].systems, str(at), control=True) for at in range(controls)]
            self._hands[dealt] = self._deal(items)
        return self._hands[dealt]

    def trials(self, sentences: int) -> int:
        return min(self.hand(sentences).trials, MOST_TRIALS)

    def coverage(self, sentences: int) -> Coverage:
        """Of the system or pair that has the fewest sentences, so that a plan holds for all."""
        hand, n_sentences = self.hand(sentences), max(1, sentences * self._fewest // self.sentences)
        if hand.pages:
            heard, same_trials = hand.pages * n_sentences / sentences, self._shared
        else:
            heard = min(n_sentences, (hand.trials - hand.controls) / len(self._sentences_of))
            same_trials = 0 if self._method.hides_text else self._shared * heard / n_sentences
        coverage = Coverage(n_sentences, heard, same_trials, self._shared)
        if hand.trials <= MOST_TRIALS:
            return coverage
        kept = MOST_TRIALS / hand.trials  # a plan counts on no more than a person can do
        heard = floor(heard * kept) or heard * kept
        return replace(coverage, heard=heard, same_trials=same_trials if hand.pages else same_trials * kept)

    def _enough_sentences(self) -> int:
        """With more than these, a listener gets no more trials than they can do."""
        design = self._design
        if self._method.hides_text:
            return max(self.sentences, design.max_trials + design.n_gold + design.n_traps)
        return max(self.sentences, MOST_TRIALS // min(map(len, self._by_sentence)) + 1)

    def _deal(self, items: Sequence[Item]) -> Hand:
        blocks = self._method.draw(Pool.unrated(items), self._design, Random(0))
        dealt = [item for block in blocks for item, _ in block]
        pages = len(blocks) if len(dealt) > len(blocks) else None
        return Hand(len(dealt), sum(item.control for item in dealt), pages)
