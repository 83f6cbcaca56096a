"""The analysis of one question that listeners answered, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from typing import Any

from earmark.formats.metadata import Metadata
from earmark.formats.tables.table import write_csv
from earmark.methods.analysing import findings as found
from earmark.methods.analysing.analysis import Analysis
from earmark.methods.analysing.ranks import Rank
from earmark.methods.analysing.stopping import Ending
from earmark.report.analysis.agreement import Agreement
from earmark.report.analysis.articulation import Articulations, Articulator, MutualInformation
from earmark.report.analysis.correlations import Ceiling, Correlation
from earmark.report.analysis.fits import Fit
from earmark.report.analysis.points import Level, Points
from earmark.report.analysis.rivals import MetricComparison, Regression
from earmark.report.ingest.ratings import ListenerSummary
from earmark.report.ingest.scores import Unjoined
from earmark.report.wording import counted
from earmark.stats.friedman import Friedman
from earmark.stats.pairwise.worths import Worth


@dataclass(frozen=True)
class Screening:
    applied: bool
    rule: str | None
    n_excluded: int
    changed_verdicts: Sequence[Sequence[str]]  # the pairs whose verdict changes if everyone is put back
    n_stopped: int  # by quality control, before they rated anything; they are not among the listeners


@dataclass(frozen=True)
class Stopping:
    """Where a test with a budget stands."""

    budget: int  # ratings in each round
    spent: int
    looks: int | None  # planned. This and the next are missing if it may not stop early
    look: int | None
    threshold: float  # the Holm-corrected p that a verdict needs
    ending: Ending | None  # missing while the rule says go on


@dataclass(frozen=True)
class Methods:
    """The sentences of a methods paragraph."""

    test: Sequence[str] = ()
    analysis: Sequence[str] = ()  # other questions may have the same


def as_paragraph(sentences: Sequence[str]) -> str:
    return (
        " ".join([*sentences, f"The analysis was made with Earmark {version('earmark')}."])
        if sentences
        else ""
    )


@dataclass(frozen=True)
class Join:
    n_rows: int  # of scores
    n_unjoined: int  # rows that match nothing rated
    n_unscored: int  # rated stimuli without a score


TABLES: dict[str, Any] = {
    "systems": found.SystemSummary,
    "ranking": Rank,
    "stimuli": found.StimulusSummary,
    "distributions": found.Frequency,
    "rates": found.Rate,
    "comparisons": found.Comparison,
    "preferences": found.Preference,
    "bradley_terry": Worth,
    "discriminations": found.Discrimination,
    "friedman": Friedman,
    "post_hoc": found.PostHoc,
    "correlations": Correlation,
    "ceilings": Ceiling,
    "metric_comparisons": MetricComparison,
    "regressions": Regression,
    "agreement": Agreement,
    "fits": Fit,
    "articulators": Articulator,
    "mutual_information": MutualInformation,
    "unjoined": Unjoined,
    "listeners": ListenerSummary,
}


@dataclass(frozen=True)
class QuestionReport:
    method: Analysis
    question: str | None  # its name
    question_text: str | None
    scale: tuple[float, float]
    reference: str | None
    n_ratings: int | None  # excluded listeners' too; unknown for a table of means
    n_sentences: int | None
    metadata: Metadata  # of the utterances and systems that were rated
    listeners: Sequence[ListenerSummary]
    screening: Screening
    goal: str  # by which the pairs were chosen
    round: int  # the latest
    stopping: Stopping | None
    findings: found.Findings
    points: Mapping[Level, Points]
    correlations: Sequence[Correlation]
    ceilings: Sequence[Ceiling]
    metric_comparisons: Sequence[MetricComparison]
    regressions: Sequence[Regression]
    agreement: Sequence[Agreement]
    fits: Sequence[Fit]
    articulation: Articulations
    join: Join | None
    unjoined: Sequence[Unjoined]
    signatures: Mapping[str, Sequence[str]]  # by metric
    warnings: Sequence[str]  # to be read first
    notes: Sequence[str]
    reading: str = ""  # how the files were read, in one line
    summary: Sequence[str] = ()  # the answer, in sentences
    methods: Methods = Methods()

    @property
    def has_looks(self) -> bool:
        """If so, adjusted p-values and intervals allow for them."""
        return bool(self.stopping and self.stopping.looks)

    def subtitle(self) -> str:
        """What was analysed."""
        amount = f"{counted(self.n_ratings or 0, 'rating')} from {counted(len(self.listeners), 'listener')}"
        parts = [self.method.title, "a table of means" if self.n_ratings is None else amount]
        if self.n_sentences:
            parts.append(counted(self.n_sentences, "sentence"))
        if self.method.graded and not self.findings.terms.task:  # listeners picked a number
            parts.append(f"scale {self.scale[0]:g} to {self.scale[1]:g}")
        if self.reference:
            parts.append(f"reference: {self.reference}")
        return " · ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        bias, included = self.findings.side_bias, sum(one.n for one in self.listeners if one.included)
        model = self.findings.joint_model
        directed = self.findings.systems and self.findings.terms.judges
        return {
            "reading": self.reading,
            "warnings": list(self.warnings),
            "summary": list(self.summary),
            "method": self.method.name,
            "question": self.question,
            "question_text": self.question_text,
            "scale": [float(end) for end in self.scale],
            "reference": self.reference,
            "measure": self.findings.measure,
            "higher_is_better": self.findings.high_is_close if directed else None,
            "n_ratings": self.n_ratings,
            "n_ratings_included": None if self.n_ratings is None else included,
            "n_sentences": self.n_sentences,
            "screening": asdict(self.screening),
            "goal": self.goal,
            "round": self.round,
            "stopping": asdict(self.stopping) if self.stopping else None,
            "joint_model": asdict(model) if model else None,
            **{name: self.rows(name) for name in TABLES},
            "friedman": asdict(self.findings.friedman),
            "side_bias": asdict(bias) if bias else None,
            "join": asdict(self.join) if self.join else None,
            **self.metadata.to_dict(),
            "signatures": dict(self.signatures),
            "notes": list(self.notes),
            "methods_paragraph": as_paragraph([*self.methods.test, *self.methods.analysis]),
        }

    def rows(self, table: str) -> list[dict[str, Any]]:
        columns = columns_of(TABLES[table])
        holder = next(part for part in (self, self.findings, self.articulation) if hasattr(part, table))
        records = getattr(holder, table)
        return [
            {column: getattr(record, column) for column in columns}
            for record in (records if isinstance(records, Sequence) else [records])
        ]

    def to_csv(self, table: str) -> str:
        return write_csv(columns_of(TABLES[table]), self.rows(table))

    def csv_tables(self) -> dict[str, str]:
        """Every table that has rows, by name."""
        return {name: self.to_csv(name) for name in TABLES if self.rows(name)}


def columns_of(record: Any) -> list[str]:
    """Those that say what a record is about come first."""
    names = {"system", "metric", "level", "group", "metrics", "best"}
    return sorted((column.name for column in fields(record)), key=lambda name: name not in names)
