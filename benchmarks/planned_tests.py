"""Simulated experiments that are dealt, recorded, screened and analysed by Earmark's own code.

Only the listeners are made up. An opinion is the sum of normal parts for the listener, the sentence, each of
those with the system, and noise. The answer is the choice nearest to it. An opinion of a pair is the
difference of its systems' levels and of the tastes for them, so that preferences are transitive. Only in
discrimination has each pair a level of its own.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import numpy as np
from scipy import optimize, stats

from earmark.methods import find_method
from earmark.methods.analysing.findings import Procedure
from earmark.methods.running.dealing import Dealing
from earmark.methods.running.pool import Pool
from earmark.methods.running.trials import Grid, Trial
from earmark.report.ingest.ratings import Intake
from earmark.report.power.plan import Existing, Goal, make_plan
from earmark.report.power.timing import imagined_timing
from earmark.stats.twoway import codes, crossing

PAIR = ("s1", "s2")  # the two that differ by what the plan looks for
_WORDS = list("abcdefghij")
# Where the other systems lie, as a share of the scale. The pair lies around the middle.
_LEVELS = {"reference": 0.85, "anchor35": 0.2, "anchor70": 0.35}
_APART = 1.5  # standard deviations of an opinion
_RESCALING = 1.07  # how much it stretches these listeners' answers
_RUNS_A_DEAL = 20


@dataclass(frozen=True)
class Scene:
    """An experiment, and the truth about it."""

    method_name: str
    systems: int  # besides the reference
    sentences: int
    difference: float
    settings: dict = field(default_factory=dict)
    spread: dict = field(default_factory=dict)  # the parts that are not typical
    others_apart: bool = False  # else they lie between the pair, where Holm's correction is strictest
    second_lacks: int = 0  # sentences

    @cached_property
    def method(self):
        return find_method(self.method_name)

    @cached_property
    def design(self):
        return self.method.design(**self.settings)

    @cached_property
    def grid(self):
        said = [f"u{at}" for at in range(self.sentences)]
        names = ["reference", *(f"s{at + 1}" for at in range(self.systems))]
        utterances = dict.fromkeys(names, frozenset(said)) | {PAIR[1]: frozenset(said[self.second_lacks :])}
        return Grid(utterances, "reference", texts=dict.fromkeys(said, " ".join(_WORDS)))

    @cached_property
    def items(self):
        return self.method.items(self.grid, self.design)

    @cached_property
    def _ranks_pairs(self):
        return not self.method.compares_means and self.settings.get("task") != "discrimination"

    def plan(self, pilot=None, **goal):
        """As the experiment's dashboard gives it."""
        dealing = Dealing(self.method, self.design, self.items)
        experiment = Existing(dealing, imagined_timing(dealing, 1, None, None))
        return make_plan(
            self.method, self.method.scale, Goal(difference=self.difference, **goal), pilot, experiment
        )

    def deal(self, listeners, rng):
        """Each listener's scored trials, drawn in turn from the pool."""
        pool, dealt = Pool.unrated(self.items), []
        for listener in range(listeners):
            for block in self.method.draw(pool, self.design, rng):
                for item, side in block:
                    pool.hand_out(item, side)
                    clips = self.method.clips(item, side, self.grid, self.design, rng)
                    dealt.append((listener, Trial(item, side, clips, self.grid.texts[item.utterance])))
        return dealt

    def ratings(self, dealt, rng):
        """Those of a test with new listeners and new sentences, as the service hands them to the report."""
        method = self.method
        ratings = (
            replace(method.to_rating(trial, self._answer(trial, value), self.design), listener=f"L{listener}")
            for (listener, trial), value in zip(dealt, self._values(dealt, rng), strict=True)
        )
        return Intake.of(method, Procedure(method.scale, exported=True), ratings)

    def run(self, listeners, runs, seed=0):
        """For each run, whether the report found the pair's difference, and how large it came out."""
        rng, outcomes = np.random.default_rng(seed), []
        for at in range(runs):
            if at % _RUNS_A_DEAL == 0:
                dealt = self.deal(listeners, Random(seed * runs + at))
            intake = self.ratings(dealt, rng)
            findings = self.method.analyse(intake.kept(), intake.procedure)
            (test,) = (t for t in findings.discriminations or findings.comparisons if (t.a, t.b) == PAIR)
            difference = 2 * test.share_correct - 1 if findings.discriminations else test.difference
            outcomes.append((bool(test.significant) and difference > 0, difference))
        return outcomes

    def trials_each(self):
        return max(Counter(listener for listener, _ in self.deal(3, Random(0))).values())

    @cached_property
    def _points(self):
        """The values that an answer can have."""
        choices = self.method.choices(self.design)
        if not choices:
            return np.linspace(0, 100, len(_WORDS) + 1)
        return np.linspace(*self.method.scale, len(choices))

    def _moments(self, level, width):
        """The mean and variance of the answers to opinions around this level."""
        edges = [-np.inf, *(self._points[1:] + self._points[:-1]) / 2, np.inf]
        chances = np.diff(stats.norm.cdf(edges, level, width))
        mean = chances @ self._points
        return mean, chances @ (self._points - mean) ** 2

    @cached_property
    def _opinions(self):
        """The parts of an opinion and the pair's lead that give the answers their spread and difference."""
        stretch = _RESCALING if getattr(self.method, "rescaled_leads", False) else 1
        wanted = vars(self.method.typical_spread.scaled(1 / stretch)) | self.spread
        variance, middle = sum(part**2 for part in wanted.values()), self._points.mean()
        shift = self.difference / stretch / 2 if self.method.compares_means else self.difference

        def lead(width):
            return optimize.brentq(
                lambda x: self._moments(middle + x, width)[0] - middle - shift, 0, 9 * width
            )

        width = optimize.minimize_scalar(
            lambda width: abs(self._moments(middle + lead(width), width)[1] - variance),
            bounds=(0.5 * variance**0.5, 5 * variance**0.5),
        ).x
        step, level = width / 100, middle + lead(width)
        slope = (self._moments(level + step, width)[0] - self._moments(level, width)[0]) / step
        parts = {name: part / slope for name, part in wanted.items() if name != "noise"}
        noise = np.sqrt(width**2 - sum(part**2 for part in parts.values()))
        return parts | {"noise": noise}, lead(width), width

    def _level(self, systems):
        _, lead, width = self._opinions
        low, high = self.method.scale
        middle = (low + high) / 2
        if self._ranks_pairs:
            first, second = map(self._worth, systems)
            return first - second
        if not self.method.compares_means:
            return lead if systems == PAIR else _APART * width if self.others_apart else 0
        (system,) = systems
        if system in PAIR:
            return middle + lead if system == PAIR[0] else middle - lead
        if system in _LEVELS:
            return low + (high - low) * _LEVELS[system]
        return middle + _APART * width * (-1) ** int(system[1:]) if self.others_apart else middle

    def _worth(self, system):
        """A system's level in a test of pairs."""
        _, lead, width = self._opinions
        if system in PAIR:
            return lead / 2 if system == PAIR[0] else -lead / 2
        return _APART * width * (-1) ** int(system[1:]) if self.others_apart else 0

    def _values(self, dealt, rng):
        listener = codes([listener for listener, _ in dealt])
        sentence = codes([trial.item.utterance for _, trial in dealt])
        condition = codes([trial.item.systems for _, trial in dealt])
        clusters = {
            "listener": crossing(listener, condition),
            "sentence": crossing(sentence, condition),
            "occasion": crossing(listener, sentence),
            "leniency": listener,
            "difficulty": sentence,
            "noise": np.arange(len(dealt)),
        }
        judges = {"listener": listener, "sentence": sentence}
        sides = codes([system for _, trial in dealt for system in trial.item.systems])
        levels = {systems: self._level(systems) for systems in {item.systems for item in self.items}}
        opinion = np.array([levels[trial.item.systems] for _, trial in dealt], dtype=float)
        for name, width in self._opinions[0].items():
            if self._ranks_pairs and name in judges:
                tastes = rng.normal(0, width / 2**0.5, (judges[name].max() + 1, sides.max() + 1))
                opinion += tastes[judges[name], sides[::2]] - tastes[judges[name], sides[1::2]]
            else:
                opinion += rng.normal(0, width, clusters[name].max() + 1)[clusters[name]]
        nearest = np.searchsorted((self._points[1:] + self._points[:-1]) / 2, opinion)
        return self._points[nearest].round().astype(int).tolist()

    def _answer(self, trial, value):
        """For a pair, `value` is in favour of its first system. Everyone knows the reference from itself."""
        match self.method.name:
            case "intonation" if trial.item.control:
                return 0
            case "mushra" | "dmos" | "similarity" if trial.item.systems == ("reference",):
                return self.method.scale[1]
            case "transcription":
                return " ".join(_WORDS[value * len(_WORDS) // 100 :])
            case "cmos":
                return -value * trial.side
            case "abx" if self.design.discriminates:
                a_is_x = trial.clips[0].system == trial.clips[2].system
                return "a" if a_is_x == (value > 0) else "b"
            case "preference" | "abx":
                return {1: "a", 0: "equal", -1: "b"}[value * trial.side]
        return value
