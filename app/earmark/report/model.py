"""The whole report: the results table and each question's analysis, with their JSON and CSV forms."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import regex

from earmark.errors import NotFound
from earmark.formats.tables.table import write_csv
from earmark.report import question
from earmark.report.question import QuestionReport, as_paragraph
from earmark.report.results import records
from earmark.report.text.results_text import results_summary, scoring_methods

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_WIDE = "results_wide"
_WIDE_FIGURES = ("ci_low", "ci_high", "n", "best")


def _names(record: Any) -> list[str]:
    return [column.name for column in fields(record)]


RESULTS_TABLES = {
    "measures": _names(records.Measure),
    "results": _names(records.Result),
    "result_comparisons": _names(records.ResultComparison),
    "results_by": ["by", "value", *_names(records.Result)],
    "result_comparisons_by": ["by", "value", *_names(records.ResultComparison)],
    "checkpoints": _names(records.Checkpoint),
    "worst": _names(records.Worst),
}


@dataclass(frozen=True)
class Report:
    reading: str  # how the files were read, in one line
    results: records.Results
    questions: Sequence[QuestionReport]  # none, if there are only scores
    provisional: Sequence[str] = ()  # those of each question's notes that say the test is still open

    def by_prefix(self) -> dict[str, QuestionReport]:
        """Each question's report, by what the names of its files start with."""
        if len(self.questions) < 2:
            return dict(zip([""], self.questions, strict=False))
        # Unlike re, regex counts the vowel signs of Indic scripts and Thai as parts of a word.
        stems = [regex.sub(r"[^\w-]+", "_", one.question or "")[:60] for one in self.questions]
        if len({stem.casefold() for stem in stems}) < len(stems):
            stems = [f"{number}_{stem}" for number, stem in enumerate(stems, 1)]
        return {f"{stem}.": one for stem, one in zip(stems, self.questions, strict=True)}

    def all_warnings(self) -> list[str]:
        """A warning that does not hold for every question starts with its question's name."""
        every = dict.fromkeys(one for report in self.questions for one in report.warnings)
        shared = [one for one in every if all(one in report.warnings for report in self.questions)]
        return [*self.provisional, *shared] + [
            f"{report.question}: {one}"
            for report in self.questions
            for one in report.warnings
            if one not in shared
        ]

    def other_notes(self, report: QuestionReport) -> list[str]:
        """Those that are not shown with the warnings."""
        return [note for note in report.notes if note not in self.provisional]

    def results_methods(self) -> str:
        """The methods paragraph of the results table. What its questions have in common is said once."""
        shown = {column.measure.measure for column in self.results.headline}
        asked = [one for one in self.questions if not shown or (one.question or one.method.name) in shown]
        analyses = [one.methods.analysis for one in asked] or [()]
        common = [sentence for sentence in analyses[0] if all(sentence in other for other in analyses)]
        own = []
        for one in (one for one in asked if one.methods.test):
            own += [f"{one.question}:"] if asked[1:] else []
            own += [*one.methods.test, *(s for s in one.methods.analysis if s not in common)]
        return as_paragraph([*own, *common, *scoring_methods(self.results)])

    def to_dict(self) -> dict[str, Any]:
        """The top level holds the first question. `questions` is empty unless there are several."""
        dicts = [one.to_dict() for one in self.questions]
        return (dicts[0] if dicts else self._without_ratings()) | {
            **{name: self.rows(name) for name in RESULTS_TABLES},
            "results_summary": [*results_summary(self.results), *self.results.notes],
            "results_methods": self.results_methods(),
            "questions": dicts if dicts[1:] else [],
        }

    def _without_ratings(self) -> dict[str, Any]:
        return {
            "reading": self.reading,
            "warnings": [],
            "summary": results_summary(self.results),
            "method": None,
            "reference": next(iter(self.results.table.apart), None),
            "n_ratings": 0,
            **{name: [] for name in question.TABLES},
            **dict.fromkeys(["friedman", "goal", "round", "stopping", "joint_model"]),
            "notes": list(self.results.notes),
            "methods_paragraph": self.results_methods(),
        }

    def to_json(self) -> str:
        """A line for each record: half the size of indented JSON, and written far faster."""
        return _json(self.to_dict())

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Of one of `RESULTS_TABLES`."""
        results = self.results
        if table in {"checkpoints", "worst"}:
            return [dict(vars(record)) for record in getattr(results, table)]
        if not table.endswith("_by"):
            return _rows(results.table, table)
        return [
            {"by": results.by, "value": value} | row
            for value, part in results.parts.items()
            for row in _rows(part, table.removesuffix("_by"))
        ]

    def to_csv(self, table: str) -> str:
        """With several questions, a question's table has the rows of all, each with its question."""
        if table == _WIDE:
            return _wide_csv(self.results.table)
        if table in RESULTS_TABLES:
            return write_csv(RESULTS_TABLES[table], self.rows(table))
        if table not in question.TABLES:
            known = ", ".join([*RESULTS_TABLES, _WIDE, *question.TABLES])
            raise NotFound(f"the report has no table {table!r}; it has {known}")
        columns = question.columns_of(question.TABLES[table])
        rows = (row | {"question": one.question} for one in self.questions for row in one.rows(table))
        return write_csv(["question", *columns] if self.questions[1:] else columns, rows)

    def csv_tables(self) -> dict[str, str]:
        """Those of the results that have rows, by name."""
        names = [name for name in RESULTS_TABLES if self.rows(name)]
        return {name: self.to_csv(name) for name in ([_WIDE, *names] if names else [])}


def _rows(table: records.Table, name: str) -> list[dict[str, Any]]:
    found: Sequence[object]
    if name == "measures":
        found = [column.measure for column in table.columns]
    elif name == "results":
        found = table.cells()
    else:
        found = [one for column in table.columns for one in column.comparisons]
    return [dict(vars(record)) for record in found]


def _wide_csv(table: records.Table) -> str:
    """A row for each system, as the table is printed."""
    rows: dict[str, dict[str, object]] = {}
    for cell in table.cells():
        row = rows.setdefault(cell.system, {"system": cell.system})
        row |= {cell.measure: cell.mean} | {f"{cell.measure}_{n}": getattr(cell, n) for n in _WIDE_FIGURES}
    return write_csv(list(next(iter(rows.values()), ["system"])), rows.values())


def _json(value: object, indent: str = "") -> str:
    inner = indent + "  "
    if isinstance(value, dict) and "methods_paragraph" in value:  # a report, not a record
        lines = (f"{inner}{_encode(key)}: {_json(part, inner)}" for key, part in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | str):
        return "[\n" + ",\n".join(inner + _json(part, inner) for part in value) + f"\n{indent}]"
    return _encode(value)
