"""The report as data, and its JSON and CSV forms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from earmark.errors import NotFound
from earmark.formats.tables import write_csv
from earmark.methods import findings as found
from earmark.methods.analysis import Analysis
from earmark.report.agreement import Agreement
from earmark.report.articulation import Articulations, Articulator, MutualInformation
from earmark.report.correlations import Ceiling, Correlation
from earmark.report.fits import Fit
from earmark.report.intake import ListenerSummary
from earmark.report.points import Level, Points
from earmark.report.rivals import MetricComparison, Regression
from earmark.report.scores import Unjoined
from earmark.stats.bradley_terry import Worth
from earmark.stats.friedman import Friedman


@dataclass(frozen=True)
class Screening:
    applied: bool
    rule: str | None
    n_excluded: int
    changed_verdicts: Sequence[Sequence[str]]  # the pairs whose verdict changes if everyone is put back


@dataclass(frozen=True)
class Join:
    n_rows: int  # of scores
    n_unjoined: int  # rows that match nothing rated
    n_unscored: int  # rated stimuli without a score


TABLES: dict[str, Any] = {
    "systems": found.SystemSummary,
    "stimuli": found.StimulusSummary,
    "distributions": found.Frequency,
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
class Report:
    method: Analysis
    scale: tuple[float, float]
    reference: str | None
    n_ratings: int | None  # excluded listeners' too; unknown for a table of means
    n_sentences: int | None
    listeners: Sequence[ListenerSummary]
    screening: Screening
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
    summary: Sequence[str] = ()  # the answer, in sentences
    methods_paragraph: str = ""

    def to_dict(self) -> dict[str, Any]:
        bias, included = self.findings.side_bias, sum(one.n for one in self.listeners if one.included)
        return {
            "warnings": list(self.warnings),
            "summary": list(self.summary),
            "method": self.method.name,
            "scale": [float(end) for end in self.scale],
            "reference": self.reference,
            "measure": self.findings.measure,
            "n_ratings": self.n_ratings,
            "n_ratings_included": None if self.n_ratings is None else included,
            "n_sentences": self.n_sentences,
            "screening": asdict(self.screening),
            **{name: self.rows(name) for name in TABLES},
            "friedman": asdict(self.findings.friedman),
            "side_bias": asdict(bias) if bias else None,
            "join": asdict(self.join) if self.join else None,
            "signatures": dict(self.signatures),
            "notes": list(self.notes),
            "methods_paragraph": self.methods_paragraph,
        }

    def to_json(self) -> str:
        """A line for each record: half the size of indented JSON, and written far faster."""
        encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

        def lines(value: object) -> str:
            if isinstance(value, list) and value and isinstance(value[0], dict | str):
                return "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]"
            return encode(value)

        return (
            "{\n" + ",\n".join(f'  "{key}": {lines(value)}' for key, value in self.to_dict().items()) + "\n}"
        )

    def rows(self, table: str) -> list[dict[str, Any]]:
        columns = _columns(table)
        records = next(
            getattr(part, table) for part in (self, self.findings, self.articulation) if hasattr(part, table)
        )
        return [
            {column: getattr(record, column) for column in columns}
            for record in (records if isinstance(records, Sequence) else [records])
        ]

    def to_csv(self, table: str) -> str:
        return write_csv(_columns(table), self.rows(table))

    def csv_tables(self) -> dict[str, str]:
        """Every table that has rows, by name."""
        return {name: self.to_csv(name) for name in TABLES if self.rows(name)}


def _columns(table: str) -> list[str]:
    """Those that say what a record is about come first."""
    if table not in TABLES:
        raise NotFound(f"the report has no table {table!r}; it has {', '.join(TABLES)}")
    names = {"metric", "level", "group", "metrics", "best"}
    return sorted((column.name for column in fields(TABLES[table])), key=lambda name: name not in names)
