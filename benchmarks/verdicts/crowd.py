"""Simulated listeners take a test that Earmark's own code deals, steers, stops and analyses.

A clip's impression is its system's true mean, plus the listener's taste for that system, how the sentence
suits it, and noise. Every run has new listeners and new sentences.
"""

from collections import Counter, deque
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from random import Random

import numpy as np
from scipy import special

from benchmarks.simulation import SPREADS
from earmark.methods import find_method
from earmark.methods.analysing.findings import Procedure
from earmark.methods.analysing.stopping import ending
from earmark.methods.running.pool import Pool, Tally
from earmark.methods.running.steering import choose_shares
from earmark.methods.running.trials import Grid, Trial
from earmark.report.ingest.ratings import Intake
from earmark.stats.looks import look_reached

_OF_A_CLIP = float(np.linalg.norm([SPREADS["taste"], SPREADS["stimulus"], SPREADS["noise"]]))
_TURNS = {pair[::side]: side for pair in (("s1", "s2"), ("s2", "s3"), ("s3", "s1")) for side in (1, -1)}


@dataclass(frozen=True)
class Setting:
    means: tuple[float, ...]
    budget: int = 600  # for each round
    sentences: int = 40
    trials: int = 30
    method_name: str = "preference"
    settings: dict = field(default_factory=dict)
    added: int = 0  # the last so many systems come in a second round
    together: int = 1  # listeners under way at a time
    undecided: float = 0  # a smaller lead is answered with Equal
    circle: float = 0  # s1 gains this against s2, s2 against s3 and s3 against s1. The truths leave it out

    @cached_property
    def method(self):
        return find_method(self.method_name)

    @cached_property
    def design(self):
        return self.method.design(max_trials=self.trials, budget=self.budget, **self.settings)

    @cached_property
    def truth(self):
        return {f"s{at + 1}": mean for at, mean in enumerate(self.means)}

    @cached_property
    def grid(self):
        return Grid(dict.fromkeys(self.truth, frozenset(map(str, range(self.sentences)))), None)

    @cached_property
    def rounds(self):
        """The items that each round adds."""
        items, new = self.method.items(self.grid, self.design), [*self.truth][len(self.truth) - self.added :]
        late = [not set(new).isdisjoint(item.systems) for item in items]
        both = [
            [item for item, is_late in zip(items, late, strict=True) if is_late == wanted]
            for wanted in (0, 1)
        ]
        return [*filter(None, both)]

    @cached_property
    def _scale(self):
        """The values of the answers, and the impressions at which one changes to the next."""
        if not self.method.graded:
            return np.array([-1, 0, 1]), np.array([-self.undecided, self.undecided])
        low, high = self.method.scale
        return np.arange(low, high + 1), np.arange(low, high) + 0.5

    def value(self, impression):
        values, edges = self._scale
        return int(values[np.searchsorted(edges, impression)])

    def _mean_value(self, level, spread):
        values, edges = self._scale
        return float(values[0] + special.ndtr((level - edges) / spread).sum())

    @cached_property
    def differences(self):
        """The true ones, over all listeners and sentences."""
        truth, pairs = self.truth, combinations(self.truth, 2)
        if self.method.compares_means:
            return {
                (a, b): self._mean_value(truth[a], _OF_A_CLIP) - self._mean_value(truth[b], _OF_A_CLIP)
                for a, b in pairs
            }
        return {(a, b): self._mean_value(truth[a] - truth[b], _OF_A_CLIP * 2**0.5) for a, b in pairs}

    @cached_property
    def figures(self):
        """Each system's true figure."""
        truth = self.truth
        if self.method.compares_means:
            return {system: self._mean_value(mean, _OF_A_CLIP) for system, mean in truth.items()}
        rivals = {
            a: [anchor] if (anchor := self.settings.get("anchor")) else truth.keys() - {a} for a in truth
        }
        return {
            a: np.mean([self._mean_value(truth[a] - truth[b], _OF_A_CLIP * 2**0.5) for b in rivals[a]])
            for a in truth
        }


class Run:
    """One test, from its first listener to its last."""

    def __init__(self, setting, seed):
        self.setting, self.ratings, self.reports, self.spent, self.ending = setting, [], [], [], None
        self._dealer, self._rng = Random(seed), np.random.default_rng(seed)
        self._suits = {s: self._rng.normal(0, SPREADS["stimulus"], setting.sentences) for s in setting.truth}
        self._tallies, self._votes, self._listeners = [], Counter(), 0
        for number, items in enumerate(setting.rounds, 1):
            self._tallies += [Tally(item, round=number) for item in items]
            self._round(number)

    def _round(self, number):
        """As the service runs it: those under way finish, and then the ending must still hold."""
        setting, design, pool = self.setting, self.setting.design, Pool(self._tallies)
        systems = {system for tally in self._tallies for system in tally.item.systems}
        under_way, spent, look, findings, self.ending = deque(), 0, 0, None, None
        while True:
            while (
                not self.ending
                and len(under_way) < setting.together
                and spent + sum(map(len, under_way)) < setting.budget
            ):
                under_way.append(self._join(pool, systems))
            if not under_way:
                break
            spent += self._answer(under_way.popleft(), number)
            findings, reached = None, look_reached(spent, setting.budget)
            if design.stop_early and (not under_way if self.ending else reached > look):
                look, (intake, findings) = reached, self._analyse()
                self.ending = ending(findings, intake.ratings, intake.procedure)
        self.reports.append(findings or self._analyse()[1])
        self.spent.append(spent)

    def _join(self, pool, systems):
        method, design = self.setting.method, self.setting.design
        if (goal := getattr(design, "goal", "balanced")) != "balanced":
            pool.steer(choose_shares(systems, self._votes, goal=goal, graded=method.graded, reference=None))
        drawn = [one for block in method.draw(pool, design, self._dealer) for one in block]
        for item, side in drawn:
            pool.hand_out(item, side)
        return [
            Trial(item, side, method.clips(item, side, self.setting.grid, design, self._dealer))
            for item, side in drawn
        ]

    def _answer(self, trials, number):
        setting, rng = self.setting, self._rng
        tastes = {system: rng.normal(mean, SPREADS["taste"]) for system, mean in setting.truth.items()}
        self._listeners += 1
        for trial in trials:
            first, *second = (
                rng.normal(tastes[clip.system], SPREADS["noise"])
                + self._suits[clip.system][int(trial.item.utterance)]
                for clip in trial.clips[:2]
            )
            turn = setting.circle * _TURNS.get(trial.item.systems[:: trial.side], 0)
            value = setting.value(first - sum(second) + turn)
            answer = {"mos": value, "cmos": -value}.get(setting.method_name)
            if answer is None:
                answer = {1: "a", 0: "equal", -1: "b"}[value]
            rating = setting.method.to_rating(trial, answer, setting.design)
            self.ratings.append(replace(rating, listener=f"L{self._listeners}", round=number))
            self._votes[*rating.systems, rating.value] += 1
        return len(trials)

    def _analyse(self):
        method, options = self.setting.method, self.setting.design.analysis_options()
        intake = Intake.of(method, Procedure(method.scale, exported=True, **options), self.ratings)
        return intake, method.analyse(intake.kept(), intake.procedure)
