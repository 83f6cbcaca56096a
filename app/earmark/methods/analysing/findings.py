"""What goes into a method's analysis, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from earmark.methods.analysing.ranks import Rank, rank_systems
from earmark.stats.friedman import Friedman
from earmark.stats.looks import threshold
from earmark.stats.pairwise.worths import Worth
from earmark.stats.significance import holm
from earmark.stats.twoway import ALPHA, Estimate


@dataclass(frozen=True, slots=True)
class Rating:
    listener: str
    systems: tuple[str, ...]  # one, or two in the order they were played
    utterance: str  # "" if the table names none
    value: float  # for two systems: above 0 for the first, below for the second
    control: bool = False
    truth: float | None = None  # the right answer, where there is one
    group: str = ""
    words: int = 0  # in the sentence, if the value is a word error rate and the text is known
    round: int = 1


@dataclass(frozen=True)
class Procedure:
    """What an analysis needs besides the ratings."""

    scale: tuple[float, float]
    reference: str | None = None
    drop_narrow_range: bool = False
    anchor: str | None = None  # MUSHRA's 7 kHz anchor, or the system that is in every pair
    reference_is_rated: bool = False
    positive: str | None = None  # the side that a positive comparison favours, if the user says so
    exported: bool = False  # the table names its method, so nothing about it is a guess
    question: str | None = None  # its name, if the experimenter wrote the question
    question_text: str | None = None
    labels: str | None = None
    step: float | None = None  # of the scale
    goal: str = "balanced"  # by which the pairs were chosen
    budget: int | None = None  # ratings in each round
    looks: int | None = None  # planned, if the test may stop early
    look: int = 0  # the last of them that the ratings have reached
    round: int = 1  # the latest among the ratings

    @property
    def alpha(self) -> float:
        """The p that a verdict needs, and the share that an interval may miss."""
        return threshold(self.look) if self.looks else ALPHA


@dataclass(frozen=True)
class Terms:
    """How a report words a method's figures."""

    beats: str = "is rated higher than"  # between the names of the better system and the worse
    a_above: str = "A is higher"  # the verdict on a positive difference
    b_above: str = "B is higher"
    judges: bool = True  # one end of the scale is known to be the good one
    answers: str = "ratings"
    unit: str = ""  # after a mean
    gap_unit: str = ""  # after a difference
    direction: str = ""  # beside the measure in a plot, where readers might guess wrong
    figure: str = ""  # what a system's figure is
    difference: str = ""  # what a pair's difference is
    task: str = ""  # completes "Listeners were asked ... and", if they did not pick from labels
    scoring: str = ""  # how answers became figures, for the methods paragraph


@dataclass(frozen=True)
class Screened:
    included: bool = True
    reason: str | None = None  # of an exclusion, or of a flag


@dataclass(frozen=True)
class SystemSummary:
    system: str
    n: int | None  # unknown in a table of means
    mean: float
    ci_low: float | None
    ci_high: float | None
    usual_ci_low: float | None = None
    usual_ci_high: float | None = None
    rescaled_mean: float | None = None
    rescaled_ci_low: float | None = None
    rescaled_ci_high: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class StimulusSummary:
    system: str
    utterance: str
    control: bool
    n: int | None
    mean: float
    rescaled_mean: float | None


@dataclass(frozen=True)
class Frequency:
    system: str
    rating: str  # a point of the scale, or a band of it
    n: int
    share: float


@dataclass(frozen=True)
class Rate:
    """A method's second figure for a system: so many of so many."""

    system: str
    measure: str
    count: int
    total: int
    percent: float
    ci_low: float | None
    ci_high: float | None
    reason: str | None


@dataclass(frozen=True)
class RateTerms:
    measure: str
    count: str  # headings
    total: str
    meaning: str  # a sentence


@dataclass(frozen=True)
class PostHoc:
    a: str
    b: str
    n: int  # listeners who rated both
    statistic: float | None
    p: float | None
    p_adjusted: float | None
    significant: bool | None
    reason: str | None


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    difference: float
    ci_low: float | None
    ci_high: float | None
    p: float | None
    p_adjusted: float | None
    significant: bool | None
    reason: str | None


@dataclass(frozen=True)
class Preference:
    a: str
    b: str
    n_a: int
    n_b: int
    n_equal: int
    share_a: float
    share_b: float
    share_equal: float
    p_binomial: float | None  # of n_a against n_b, taking the answers for independent
    # The mean of this pair's own answers, tested alone.
    difference: float
    ci_low: float | None
    ci_high: float | None
    p: float | None


@dataclass(frozen=True)
class JointModel:
    """Whether the verdicts on three or more systems come from one scale, or from each pair's own answers."""

    used: bool
    reason: str | None  # why not
    df: int | None = None  # of the test of its fit. With 0, any answers would fit
    p: float | None = None


@dataclass(frozen=True)
class Discrimination:
    a: str
    b: str
    n: int  # without the undecided
    n_correct: int
    n_undecided: int
    share_correct: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    significant: bool | None = None
    p_binomial: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class SideBias:
    n_first: int | None = None
    n_second: int | None = None
    p: float | None = None
    reason: str | None = None
    # Where answers are graded: the points that a clip gains by being B.
    advantage: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None


@dataclass(frozen=True)
class Judged:
    """The listeners' figure for a stimulus or a system, to be set against the metrics."""

    systems: tuple[str, ...]  # with two, the metric is the first's minus the second's
    utterance: str | None  # None for a whole system
    value: float
    ratings: Sequence[Rating]  # what the figure is the mean of
    control: bool = False

    @cached_property
    def group(self) -> str:
        """The group that all its ratings are in, or "". Ratings without a group do not count."""
        groups = {rating.group for rating in self.ratings} - {""}
        return groups.pop() if len(groups) == 1 else ""


@dataclass(frozen=True)
class Findings:
    measure: str  # what the leading figures are
    friedman: Friedman
    terms: Terms = Terms()
    rescaled_leads: bool = False
    systems: Sequence[SystemSummary] = ()
    stimuli: Sequence[StimulusSummary] = ()
    distributions: Sequence[Frequency] = ()
    rates: Sequence[Rate] = ()
    rate_terms: RateTerms | None = None
    comparisons: Sequence[Comparison] = ()
    post_hoc: Sequence[PostHoc] = ()
    joint_model: JointModel | None = None
    bradley_terry: Sequence[Worth] = ()
    preferences: Sequence[Preference] = ()
    discriminations: Sequence[Discrimination] = ()
    side_bias: SideBias | None = None
    judged: Sequence[Judged] = ()
    high_is_close: bool = True  # whether a high figure means near to the reference
    notes: Sequence[str] = ()

    def leading(self, system: SystemSummary) -> tuple[float | None, float | None, float | None]:
        """The mean that the report leads with, and its interval."""
        if self.rescaled_leads:
            return system.rescaled_mean, system.rescaled_ci_low, system.rescaled_ci_high
        return system.mean, system.ci_low, system.ci_high

    def ranked(self) -> list[SystemSummary]:
        """The best first."""
        sign = -1 if self.high_is_close else 1
        return sorted(self.systems, key=lambda s: sign * (s.mean if (m := self.leading(s)[0]) is None else m))

    @cached_property
    def ranking(self) -> list[Rank]:
        figures = {s.system: mean for s in self.ranked() if (mean := self.leading(s)[0]) is not None}
        tested = any(c.significant is not None for c in self.comparisons)
        return rank_systems(figures, self.wins() if tested else None) if len(figures) > 1 else []

    def wins(self) -> set[tuple[str, str]]:
        """The better and the worse of each pair that differs."""
        return {
            (c.a, c.b) if (c.difference > 0) == self.high_is_close else (c.b, c.a)
            for c in self.comparisons
            if c.significant
        }

    def verdicts(self) -> dict[frozenset[str], str]:
        """For each pair of systems that differ, the one with the higher figure."""
        higher = {
            frozenset((c.a, c.b)): c.a if c.difference > 0 else c.b for c in self.comparisons if c.significant
        }
        return higher | {frozenset((d.a, d.b)): "" for d in self.discriminations if d.significant}


def corrected(p_values: Sequence[float | None], alpha: float) -> list[float | None]:
    """For the number of pairs, by Holm's method, and for the looks: a verdict always needs under 0.05."""
    return [None if p is None else min(1.0, p * (ALPHA / alpha)) for p in holm(p_values)]


def compare(estimates: Mapping[tuple[str, str], Estimate], alpha: float = ALPHA) -> list[Comparison]:
    adjusted = corrected([estimate.p for estimate in estimates.values()], alpha)
    return [
        Comparison(a, b, e.value, e.ci_low, e.ci_high, e.p, p, None if p is None else p < ALPHA, e.reason)
        for ((a, b), e), p in zip(estimates.items(), adjusted, strict=True)
    ]


def within(estimate: Estimate, low: float, high: float) -> Estimate:
    """No true value lies off the scale, so the interval may stop at its ends."""
    if estimate.ci_low is None or estimate.ci_high is None:
        return estimate
    low, high = (
        max(estimate.ci_low, min(low, estimate.value)),
        min(estimate.ci_high, max(high, estimate.value)),
    )
    return replace(estimate, ci_low=float(low), ci_high=float(high))
