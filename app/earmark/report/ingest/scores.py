"""Tables of scores, joined to what was rated."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath
from statistics import fmean

from earmark.formats.names import natural_key
from earmark.formats.ratings.scores import KEYS, holds_scores, is_blank, without_per_cent
from earmark.formats.ratings.vocabulary import is_bookkeeping
from earmark.formats.tables.table import Table, column_name
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.metrics.signatures import signatures_in
from earmark.metrics.table import NOT_SCORED_YET, score_columns
from earmark.report.ingest.matching import Matcher, Stimulus, Subject

_SWEEP = re.compile(r"(f0_\w+)@(\d+(?:\.\d+)?)")
UNSIGNED = "no signature"


@dataclass(frozen=True)
class ScoreFile:
    table: Table
    system: str | None = None  # the one that all its rows are about, if the user says so
    within_ratings: bool = False  # its columns are some of the ratings' own


@dataclass(frozen=True)
class Unjoined:
    name: str
    row: int | None  # in its file of scores
    reason: str


@dataclass
class Scores:
    """Each column's value for stimuli and for whole systems."""

    values: dict[str, dict[Subject, float]] = field(default_factory=dict)
    signatures: dict[str, set[str]] = field(default_factory=dict)
    n_rows: int = 0
    unjoined: list[Unjoined] = field(default_factory=list)
    unfinished: dict[str, tuple[int, int]] = field(default_factory=dict)  # clips scored so far, and all
    ignored: list[str] = field(default_factory=list)  # headings in files of scores that have no role
    from_ratings: list[str] = field(default_factory=list)  # headings in the ratings that are metrics

    @property
    def metrics(self) -> list[str]:
        return [column for column in self.values if not _SWEEP.fullmatch(column)]

    @property
    def per_stimulus(self) -> bool:
        """False if all the scores are of whole systems."""
        subjects = {subject for values in self.values.values() for subject in values}
        return not subjects or any(utterance is not None for _, utterance in subjects)

    def is_mixed(self, metric: str) -> bool:
        """Its rows were not all computed alike, so they are not one metric."""
        return len(self.signatures.get(metric, ())) > 1

    def sweep(self, metric: str) -> dict[float, str]:
        """The column that holds the metric at each weight of time against frequency."""
        found = filter(None, map(_SWEEP.fullmatch, self.values))
        return {float(match[2]): match[0] for match in found if match[1] == metric}


def join_scores(files: Sequence[ScoreFile], rated: set[Stimulus], matcher: Matcher) -> Scores:
    scores = Scores()
    for file in files:
        _add_file(scores, file, rated, matcher)
    for values in scores.values.values():
        stimuli = (subject for subject in values if subject[1] is not None)
        for system, own in group_by(stimuli, lambda subject: subject[0]).items():
            heard = [subject for subject in own if subject in rated] or own
            values.setdefault((system, None), fmean(values[subject] for subject in heard))
    return scores


def unscored(scores: Scores, stimuli: set[Stimulus]) -> list[Unjoined]:
    """Of these rated stimuli; none are missed where all scores are of whole systems."""
    scored = {subject for values in scores.values.values() for subject in values if subject[1] is not None}
    names = ("/".join(stimulus) for stimulus in stimuli - scored) if scored else ()
    return [Unjoined(name, None, "rated, but it has no score") for name in sorted(names, key=natural_key)]


def _add_file(scores: Scores, file: ScoreFile, rated: set[Stimulus], matcher: Matcher) -> None:
    table = file.table if file.system else _without_false_system(file.table, matcher)
    columns = _metric_columns(table)
    for column in columns:
        table = without_per_cent(table, column)
        table.check_decimal_marks(column)
    named_after = None if "system" in table.columns else matcher.system_in(table.source)
    values: dict[str, dict[Subject, float]] = {column: {} for column in columns}
    signatures: dict[str, set[str]] = {column: set() for column in columns}
    signed, unfinished = cache(signatures_in), _unfinished(table, columns)
    # The clips that are scored first are no fair sample, so a metric counts only once it is whole.
    finished = [column for column in columns if column.partition("@")[0] not in unfinished]
    for row in table.rows:
        subject = matcher.subject(row, file.system) or matcher.subject(row, named_after)
        if why := _why_unjoined(subject, rated, matcher):
            scores.unjoined.append(Unjoined("/".join(filter(None, map(row.text, KEYS))), row.line, why))
        if subject is None:
            continue
        for column in (column for column in finished if not is_blank(row, column)):
            if values[column].setdefault(subject, score := row.number(column)) != score:
                raise row.error(
                    f"{'/'.join(filter(None, subject))} already has another {table.heading(column)}; "
                    "give each stimulus one row, and each metric a column of its own"
                )
            signatures[column].add(signed(row.text("signature")).get(column, UNSIGNED))
    scores.n_rows += len(table.rows)
    scores.unfinished |= unfinished
    if file.within_ratings:
        scores.from_ratings += map(table.heading, columns)
    else:
        scores.ignored += _ignored(table, columns)
    for column in columns:
        name = column if column in all_metrics() or _SWEEP.fullmatch(column) else table.heading(column)
        known = scores.values.get(name, {})
        if any(known.get(subject, value) != value for subject, value in values[column].items()):
            name = f"{name} ({PurePath(table.source).name})"  # another tool's metric of the same name
        scores.values.setdefault(name, {}).update(values[column])
        scores.signatures.setdefault(name, set()).update(signatures[column])


def _without_false_system(table: Table, matcher: Matcher) -> Table:
    """A `model` that names no rated system, beside paths that do, is the model that gave the scores."""
    if column_name(table.heading("system")) == "system" or matcher.systems & {*table.values("system")}:
        return table
    others, own = table.without(["system"]), matcher.system_in(table.source)
    named = (row for row in others.rows if row.text("utterance") or row.text("file"))
    return others if any(matcher.subject(row, own) for row in named) else table


def _unfinished(table: Table, columns: Sequence[str]) -> dict[str, tuple[int, int]]:
    """By the notes in Earmark's own table: "not scored yet", or "mcd, lsd: not scored yet"."""
    waiting: Counter[str] = Counter()
    for note in (note for row in table.rows for note in row.text("note").split("; ")):
        if note.endswith(NOT_SCORED_YET):
            names = note.removesuffix(NOT_SCORED_YET).removesuffix(": ")
            waiting.update(c for c in columns if c in all_metrics() and (not names or c in names.split(", ")))
    return {metric: (len(table.rows) - count, len(table.rows)) for metric, count in waiting.items()}


def _ignored(table: Table, metrics: Sequence[str]) -> list[str]:
    own = score_columns(list(all_metrics().values()), sweep=True) if "signature" in table.columns else []
    used = {table.heading(column) for column in table.columns if column in {*KEYS, *metrics, *own}}
    return [heading for heading in table.typed if heading not in used]


def _why_unjoined(subject: Subject | None, rated: set[Stimulus], matcher: Matcher) -> str | None:
    if subject is None:
        return "its name shows no rated system; give --scores SYSTEM=FILE or --pattern"
    if subject[0] not in matcher.systems:
        return "no such system was rated"
    if subject[1] is None or subject in rated or (subject[0], "") in rated:
        return None
    return "scored, but it was not rated"


def _metric_columns(table: Table) -> list[str]:
    own = all_metrics()
    not_metrics = {*KEYS, *score_columns(list(own.values()))}
    return [
        c
        for c in table.columns
        if (c in own and own[c].judges_test)
        or (c not in not_metrics and not is_bookkeeping(table.heading(c)) and holds_scores(table, c))
    ]
