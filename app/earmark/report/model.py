"""The report as data, and its JSON and CSV forms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import regex

from earmark.errors import NotFound
from earmark.formats.metadata import Metadata
from earmark.formats.tables.table import write_csv
from earmark.methods.analysing import findings as found
from earmark.methods.analysing.analysis import Analysis
from earmark.report.analysis.agreement import Agreement
from earmark.report.analysis.articulation import Articulations, Articulator, MutualInformation
from earmark.report.analysis.correlations import Ceiling, Correlation
from earmark.report.analysis.fits import Fit
from earmark.report.analysis.points import Level, Points
from earmark.report.analysis.rivals import MetricComparison, Regression
from earmark.report.ingest.ratings import ListenerSummary
from earmark.report.ingest.scores import Unjoined
from earmark.report.wording import counted
from earmark.stats.bradley_terry import Worth
from earmark.stats.friedman import Friedman


@dataclass(frozen=True)
class Screening:
    applied: bool
    rule: str | None
    n_excluded: int
    changed_verdicts: Sequence[Sequence[str]]  # the pairs whose verdict changes if everyone is put back
    n_stopped: int  # by quality control, before they rated anything; they are not among the listeners


@dataclass(frozen=True)
class Join:
    n_rows: int  # of scores
    n_unjoined: int  # rows that match nothing rated
    n_unscored: int  # rated stimuli without a score


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
TABLES: dict[str, Any] = {
    "systems": found.SystemSummary,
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
class Report:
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
    methods_paragraph: str = ""
    further: Sequence["Report"] = ()  # on the other questions, in the first one's report

    @property
    def questions(self) -> list["Report"]:
        """The report of each question."""
        return [replace(self, further=()), *self.further]

    def by_prefix(self) -> dict[str, "Report"]:
        """Each question's report, by what the names of its files start with."""
        if not self.further:
            return {"": self}
        # Unlike re, regex counts the vowel signs of Indic scripts and Thai as parts of a word.
        stems = [regex.sub(r"[^\w-]+", "_", one.question or "")[:60] for one in self.questions]
        if len({stem.casefold() for stem in stems}) < len(stems):
            stems = [f"{number}_{stem}" for number, stem in enumerate(stems, 1)]
        return {f"{stem}.": one for stem, one in zip(stems, self.questions, strict=True)}

    def all_warnings(self) -> list[str]:
        """A warning that does not hold for every question starts with its question's name."""
        shared = [one for one in self.warnings if all(one in other.warnings for other in self.further)]
        return shared + [
            f"{report.question}: {one}"
            for report in self.questions
            for one in report.warnings
            if one not in shared
        ]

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
        """`questions` is empty unless there are several."""
        dicts = [question._question_dict() for question in self.questions]
        return dicts[0] | {"questions": dicts if self.further else []}

    def _question_dict(self) -> dict[str, Any]:
        bias, included = self.findings.side_bias, sum(one.n for one in self.listeners if one.included)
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
            **{name: self.rows(name) for name in TABLES},
            "friedman": asdict(self.findings.friedman),
            "side_bias": asdict(bias) if bias else None,
            "join": asdict(self.join) if self.join else None,
            **self.metadata.to_dict(),
            "signatures": dict(self.signatures),
            "notes": list(self.notes),
            "methods_paragraph": self.methods_paragraph,
        }

    def to_json(self) -> str:
        """A line for each record: half the size of indented JSON, and written far faster."""
        return _json(self.to_dict())

    def rows(self, table: str) -> list[dict[str, Any]]:
        columns = _columns(table)
        holder = next(part for part in (self, self.findings, self.articulation) if hasattr(part, table))
        records = getattr(holder, table)
        return [
            {column: getattr(record, column) for column in columns}
            for record in (records if isinstance(records, Sequence) else [records])
        ]

    def to_csv(self, table: str) -> str:
        """With several questions, the rows of all, each with its question."""
        if not self.further:
            return write_csv(_columns(table), self.rows(table))
        rows = (row | {"question": one.question} for one in self.questions for row in one.rows(table))
        return write_csv(["question", *_columns(table)], rows)

    def csv_tables(self) -> dict[str, str]:
        """Every table that has rows, by name."""
        return {name: self.to_csv(name) for name in TABLES if self.rows(name)}


def _json(value: object, indent: str = "") -> str:
    inner = indent + "  "
    if isinstance(value, dict) and "methods_paragraph" in value:  # a question's report, not a record
        lines = (f"{inner}{_encode(key)}: {_json(part, inner)}" for key, part in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | str):
        return "[\n" + ",\n".join(inner + _json(part, inner) for part in value) + f"\n{indent}]"
    return _encode(value)


def _columns(table: str) -> list[str]:
    """Those that say what a record is about come first."""
    if table not in TABLES:
        raise NotFound(f"the report has no table {table!r}; it has {', '.join(TABLES)}")
    names = {"system", "metric", "level", "group", "metrics", "best"}
    return sorted((column.name for column in fields(TABLES[table])), key=lambda name: name not in names)
