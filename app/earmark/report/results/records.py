"""What the results table is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from earmark.methods.analysing.ranks import Rank
from earmark.report.ingest.scores import Stimulus


@dataclass(frozen=True)
class Measure:
    measure: str  # its name
    title: str
    higher_is_better: bool | None
    from_listeners: bool
    digits: int  # after the decimal point
    pooled: bool = False  # all errors over all words, and not the mean of the clips
    signature: str | None = None


@dataclass(frozen=True)
class Result:
    system: str
    measure: str
    n: int | None  # ratings or utterances; unknown if only the mean was given
    mean: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    best: bool | None = None  # it is the top system, or cannot be told from it
    other_utterances: bool = False  # than most systems' means rest on
    reason: str | None = None  # for each figure that is missing


@dataclass(frozen=True)
class ResultComparison:
    measure: str
    a: str
    b: str
    n: int  # the utterances that both have, or the ratings of either that the verdict rests on
    difference: float | None
    ci_low: float | None
    ci_high: float | None
    p: float | None
    p_adjusted: float | None
    significant: bool | None
    reason: str | None


@dataclass(frozen=True)
class Column:
    measure: Measure
    results: Mapping[str, Result]  # of the systems that have a mean
    comparisons: Sequence[ResultComparison]
    clips: Mapping[Stimulus, float] = field(default_factory=dict)  # each stimulus's score or mean rating
    by_speaker: bool = False  # its intervals take the speakers for the sample
    ranking: Sequence[Rank] = ()  # the listeners', of three or more systems
    fallback: str | None = None  # says that a paired test's verdicts are not from one model
    has_looks: bool = False  # its verdicts and intervals allow for them


@dataclass(frozen=True)
class Table:
    systems: Sequence[str]  # those that are ranked
    apart: Sequence[str]  # the reference and anchors
    columns: Sequence[Column]

    def cell(self, system: str, column: Column) -> Result:
        why = "it was not rated" if column.measure.from_listeners else "it has no score"
        return column.results.get(system) or Result(system, column.measure.measure, 0, reason=why)

    def cells(self) -> list[Result]:
        return [self.cell(s, column) for column in self.columns for s in (*self.systems, *self.apart)]


@dataclass(frozen=True)
class Checkpoint:
    run: str
    system: str
    step: int
    keep: bool | None
    reason: str


@dataclass(frozen=True)
class Worst:
    system: str
    utterance: str
    problem: str
    text: str | None
    transcript: str | None


@dataclass(frozen=True)
class Results:
    table: Table
    by: str | None = None  # the column of the utterance table that splits it
    parts: Mapping[str, Table] = field(default_factory=dict)  # by that column's value
    checkpoints: Sequence[Checkpoint] = ()
    worst: Sequence[Worst] = ()
    headline: Sequence[Column] = ()  # those that a paper would print
    notes: Sequence[str] = ()  # on what is left out

    @property
    def further(self) -> list[Column]:
        printed = {column.measure for column in self.headline}
        return [column for column in self.table.columns if column.measure not in printed]
