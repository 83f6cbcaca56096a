"""For plans: how many trials a listener gets, found by drawing one listener's trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from math import comb, floor
from random import Random
from typing import Any

import numpy as np

from earmark.errors import BadInput
from earmark.methods.abx import AbxDesign
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.methods.running.design import Design
from earmark.methods.running.pool import Pool
from earmark.methods.running.trials import Item
from earmark.stats.pairwise.scales import Answers, inverse, of_gaps
from earmark.stats.power import Coverage
from earmark.stats.twoway import codes

MOST_TRIALS = 360  # an hour, at ten seconds each


@dataclass(frozen=True)
class Hand:
    """One listener's scored trials."""

    trials: int  # as the settings deal them
    controls: int
    pages: int | None  # if a page holds all the systems of a sentence
    unscored: int  # on top of them: practice, gold and traps


class Dealing:
    def __init__(self, method: Method[Any], design: Design, items: Sequence[Item]) -> None:
        self.method, self.design = method, design
        stimuli = [item for item in items if not item.control]
        self._by_sentence = list(group_by(stimuli, lambda item: item.utterance).values())
        self._sentences_of = {
            systems: frozenset(item.utterance for item in group)
            for systems, group in group_by(stimuli, lambda item: item.systems).items()
        }
        self.sentences = len(self._by_sentence)
        self.systems = len({system for item in stimuli for system in item.systems})
        # See PlannedTest.gain. None if each pair has only its own answers.
        self.gain = _gain([*self._sentences_of]) if _has_joint_model(method, design) else None
        # The pairs that get a verdict.
        self.rated_pairs = len(self._sentences_of)
        self.pairs = comb(self.systems, 2) if method.compares_means or self.gain else self.rated_pairs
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
            controls = self.method.control_count(len(items), self.design.max_trials)
            items += [Item(items[0].systems, str(at), control=True) for at in range(controls)]
            self._hands[dealt] = self._deal(items)
        return self._hands[dealt]

    def trials(self, sentences: int) -> int:
        return min(self.hand(sentences).trials, MOST_TRIALS)

    def answered(self, sentences: int) -> int:
        """With the trials that are not scored."""
        return self.trials(sentences) + self.hand(sentences).unscored

    def coverage(self, sentences: int) -> Coverage:
        """Of the system or pair that has the fewest sentences, so that a plan holds for all."""
        hand, n_sentences = self.hand(sentences), max(1, sentences * self._fewest // self.sentences)
        if hand.pages:
            heard, same_trials = hand.pages * n_sentences / sentences, self._shared
        else:
            heard = min(n_sentences, (hand.trials - hand.controls) / len(self._sentences_of))
            same_trials = 0 if self.method.hides_text else self._shared * heard / n_sentences
        coverage = Coverage(n_sentences, heard, same_trials, self._shared)
        if hand.trials <= MOST_TRIALS:
            return coverage
        kept = MOST_TRIALS / hand.trials  # a plan counts on no more than a person can do
        heard = floor(heard * kept) or heard * kept
        return replace(coverage, heard=heard, same_trials=same_trials if hand.pages else same_trials * kept)

    def _enough_sentences(self) -> int:
        """With more than these, a listener gets no more trials than they can do."""
        design = self.design
        if self.method.hides_text:
            return max(self.sentences, design.max_trials + design.n_gold + design.n_traps)
        return max(self.sentences, MOST_TRIALS // min(map(len, self._by_sentence)) + 1)

    def _deal(self, items: Sequence[Item]) -> Hand:
        blocks = self.method.draw(Pool.unrated(items), self.design, Random(0))
        dealt = [item for block in blocks for item, _ in block]
        pages = len(blocks) if len(dealt) > len(blocks) else None
        practice = self.method.practice(items, dealt, self.design, Random(0))
        unscored = sum(map(len, practice)) + self.design.n_gold + self.design.n_traps
        return Hand(len(dealt), sum(item.control for item in dealt), pages, unscored)


def _has_joint_model(method: Method[Any], design: Design) -> bool:
    return not method.compares_means and not (isinstance(design, AbxDesign) and design.discriminates)


def _gain(pairs: Sequence[tuple[str, ...]]) -> float | None:
    """For the two systems that these pairs link worst, if all are rated equally often.

    >>> _gain(list(combinations("abcdef", 2)))  # their own, and a half through each of four others
    3.0
    >>> _gain([("anchor", "a"), ("anchor", "b")])  # a minus b has the errors of two pairs
    0.5
    """
    sides = codes([system for pair in pairs for system in pair]).reshape(-1, 2)
    rated = Answers(sides, np.zeros(len(pairs)), int(sides.max()) + 1, graded=True)
    if len(pairs) < 2 or not rated.connected:
        return None
    return round(1 / float(of_gaps(inverse(rated.met)).max()), 9)
