"""What goes into a method's analysis, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from earmark.stats.friedman import Friedman
from earmark.stats.holm import holm
from earmark.stats.twoway import ALPHA, Estimate


@dataclass(frozen=True, slots=True)
class Rating:
    listener: str
    systems: tuple[str, ...]  # one, or two in the order they were played
    utterance: str  # "" if the table names none
    value: float  # for two systems: +1 the first, -1 the second, 0 equal
    control: bool = False
    truth: float | None = None  # the right answer, where there is one
    group: str = ""


@dataclass(frozen=True)
class Study:
    """What an analysis needs besides the ratings."""

    scale: tuple[float, float]
    reference: str | None = None
    drop_narrow_range: bool = False


@dataclass(frozen=True)
class Screened:
    included: bool = True
    reason: str | None = None  # of an exclusion, or of a flag


@dataclass(frozen=True)
class SystemSummary:
    system: str
    n: int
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
    n: int
    mean: float
    rescaled_mean: float | None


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


@dataclass(frozen=True)
class Discrimination:
    a: str
    b: str
    n: int
    n_correct: int
    share_correct: float
    ci_low: float | None
    ci_high: float | None
    p: float | None
    p_adjusted: float | None
    significant: bool | None
    p_binomial: float
    reason: str | None


@dataclass(frozen=True)
class SideBias:
    n_first: int
    n_second: int
    p: float | None


@dataclass(frozen=True)
class Judged:
    """The listeners' figure for a stimulus or a system, to be set against the metrics."""

    systems: tuple[str, ...]  # with two, the metric is the first's minus the second's
    utterance: str | None  # None for a whole system
    value: float
    group: str = ""
    control: bool = False


@dataclass(frozen=True)
class Findings:
    measure: str  # what the leading figures are
    friedman: Friedman
    rescaled_leads: bool = False
    systems: Sequence[SystemSummary] = ()
    stimuli: Sequence[StimulusSummary] = ()
    comparisons: Sequence[Comparison] = ()
    preferences: Sequence[Preference] = ()
    discriminations: Sequence[Discrimination] = ()
    side_bias: SideBias | None = None
    judged: Sequence[Judged] = ()
    high_is_close: bool = True  # whether a high figure means near to the reference
    notes: Sequence[str] = field(default_factory=list)

    def verdicts(self) -> dict[frozenset[str], str]:
        """For each pair of systems that differ, the one with the higher figure."""
        higher = {
            frozenset((c.a, c.b)): c.a if c.difference > 0 else c.b for c in self.comparisons if c.significant
        }
        return higher | {frozenset((d.a, d.b)): "" for d in self.discriminations if d.significant}


def compare(estimates: Mapping[tuple[str, str], Estimate]) -> list[Comparison]:
    """Verdicts, Holm-corrected across the pairs."""
    adjusted = holm([estimate.p for estimate in estimates.values()])
    return [
        Comparison(a, b, e.value, e.ci_low, e.ci_high, e.p, p, None if p is None else p < ALPHA, e.reason)
        for ((a, b), e), p in zip(estimates.items(), adjusted, strict=True)
    ]


def within(estimate: Estimate, low: float, high: float) -> Estimate:
    """No true value lies off the scale, so the interval may stop at its ends."""
    if estimate.ci_low is None or estimate.ci_high is None:
        return estimate
    return Estimate(
        estimate.value, max(estimate.ci_low, low), min(estimate.ci_high, high), estimate.p, estimate.reason
    )


def one_group(ratings: Sequence[Rating]) -> str:
    """The group that all these ratings are in, or ""."""
    groups = {rating.group for rating in ratings}
    return groups.pop() if len(groups) == 1 else ""
