"""The report as data, and its JSON and CSV forms."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from earmark.errors import NotFound
from earmark.formats.tables import write_csv
from earmark.methods.findings import (
    Comparison,
    Discrimination,
    Findings,
    Preference,
    StimulusSummary,
    SystemSummary,
)
from earmark.report.correlations import Correlation, ScoreTable
from earmark.stats.friedman import Friedman


@dataclass(frozen=True)
class ListenerSummary:
    listener: str
    included: bool
    reason: str | None
    n: int
    finished: bool
    simulated: bool


@dataclass(frozen=True)
class Screening:
    applied: bool
    n_excluded: int
    changed_verdicts: Sequence[Sequence[str]]  # the pairs whose verdict changes if everyone is put back


TABLES: dict[str, Any] = {
    "systems": SystemSummary,
    "stimuli": StimulusSummary,
    "comparisons": Comparison,
    "preferences": Preference,
    "discriminations": Discrimination,
    "friedman": Friedman,
    "correlations": Correlation,
    "listeners": ListenerSummary,
}


@dataclass(frozen=True)
class Report:
    method: str
    scale: tuple[float, float]
    reference: str | None
    n_ratings: int  # excluded listeners' too
    listeners: Sequence[ListenerSummary]
    screening: Screening
    findings: Findings
    scores: ScoreTable
    correlations: Sequence[Correlation]
    warnings: Sequence[str]  # to be read first
    notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        bias = self.findings.side_bias
        return {
            "method": self.method,
            "scale": [float(end) for end in self.scale],
            "reference": self.reference,
            "measure": self.findings.measure,
            "n_ratings": self.n_ratings,
            "n_ratings_included": sum(listener.n for listener in self.listeners if listener.included),
            "warnings": list(self.warnings),
            "screening": asdict(self.screening),
            **{name: self.rows(name) for name in TABLES},
            "friedman": asdict(self.findings.friedman),
            "side_bias": asdict(bias) if bias else None,
            "notes": list(self.notes),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)

    def rows(self, table: str) -> list[dict[str, Any]]:
        if table not in TABLES:
            raise NotFound(f"the report has no table {table!r}; it has {', '.join(TABLES)}")
        records = getattr(self if hasattr(self, table) else self.findings, table)
        return [asdict(record) for record in (records if isinstance(records, Sequence) else [records])]

    def to_csv(self, table: str) -> str:
        rows = self.rows(table)
        columns = sorted(
            fields(TABLES[table]), key=lambda column: column.name not in {"metric", "level", "group"}
        )
        return write_csv([column.name for column in columns], rows)

    def csv_tables(self) -> dict[str, str]:
        """Every table that has rows, by name."""
        return {name: self.to_csv(name) for name in TABLES if self.rows(name)}
