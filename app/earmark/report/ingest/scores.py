"""Scores, joined to what was rated."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from statistics import fmean

from earmark.formats.names import natural_key
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.report.ingest.metric_facts import compares_with_reference

Stimulus = tuple[str, str]  # system and utterance
Subject = tuple[str, str | None]  # without an utterance, a whole system
SWEEP = re.compile(r"(f0_\w+)@(\d+(?:\.\d+)?)")
UNSIGNED = "no signature"


@dataclass(frozen=True, slots=True)
class ScoredRow:
    subject: Subject | None  # None if its system is not known
    name: str  # for messages
    line: int
    values: Mapping[str, float]  # by metric
    signatures: Mapping[str, str]
    waiting: Collection[str]  # the metrics that are not computed yet
    is_reference: bool  # so it has only the metrics that need no reference
    evidence: str  # of its articulation
    weights: Mapping[str, float] = field(default_factory=dict)  # of the metrics that are pooled
    transcript: str | None = None  # what a recogniser heard


@dataclass(frozen=True)
class ScoreSet:
    """The scores of one file or one experiment."""

    source: str
    metrics: Mapping[str, str]  # each one's heading, by its name
    rows: Sequence[ScoredRow]
    ignored: Sequence[str] = ()  # the headings that have no role
    notes: Sequence[str] = ()
    within_ratings: bool = False  # it is made of columns of the ratings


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
    weights: dict[str, dict[Subject | None, float]] = field(default_factory=dict)
    transcripts: dict[Stimulus, str] = field(default_factory=dict)
    references: set[str] = field(default_factory=set)  # the systems that the rows mark as such
    n_rows: int = 0
    unjoined: list[Unjoined] = field(default_factory=list)
    unfinished: dict[str, tuple[int, int]] = field(default_factory=dict)  # clips scored so far, and all
    ignored: list[str] = field(default_factory=list)  # headings in files of scores that have no role
    from_ratings: list[str] = field(default_factory=list)  # headings in the ratings that are metrics

    @property
    def metrics(self) -> list[str]:
        return [column for column in self.values if not SWEEP.fullmatch(column)]

    @property
    def subjects(self) -> set[Subject]:
        return {subject for values in self.values.values() for subject in values}

    @property
    def per_stimulus(self) -> bool:
        """False if all the scores are of whole systems."""
        return {utterance for _, utterance in self.subjects} != {None}

    def is_mixed(self, metric: str) -> bool:
        """Its rows were not all computed alike, so they are not one metric."""
        return len(self.signatures.get(metric, ())) > 1

    def title(self, metric: str) -> str:
        """Another tool's `wer` or `predicted_mos` need not have our unit or model, so it keeps its name."""
        is_ours = metric in all_metrics() and UNSIGNED not in self.signatures.get(metric, ())
        return all_metrics()[metric].title if is_ours else metric

    def sweep(self, metric: str) -> dict[float, str]:
        """The column that holds the metric at each weight of time against frequency."""
        found = filter(None, map(SWEEP.fullmatch, self.values))
        return {float(match[2]): match[0] for match in found if match[1] == metric}

    def unscored(self, stimuli: set[Stimulus]) -> list[Unjoined]:
        """Those of these rated stimuli that have no score, unless no stimulus has one."""
        lacking = stimuli - self.subjects if self.subjects and self.per_stimulus else ()
        names = sorted(map("/".join, lacking), key=natural_key)
        return [Unjoined(name, None, "rated, but it has no score") for name in names]

    def drop(self, metric: str) -> None:
        del self.values[metric]
        if metric in self.from_ratings:
            self.from_ratings.remove(metric)
        else:
            self.ignored.append(metric)


def merged(joined: Sequence[Scores]) -> Scores:
    """Of several questions, since a row may name a stimulus that only one of them has."""
    first, *others = joined
    values = {
        metric: {subject: v for one in joined[::-1] for subject, v in one.values.get(metric, {}).items()}
        for metric in first.metrics
        if all(metric in other.values for other in others)
    }
    weights = {m: {subject: w for one in joined for subject, w in one.weights[m].items()} for m in values}
    return replace(first, values=values, weights=weights)


def join_scores(score_sets: Sequence[ScoreSet], rated: set[Stimulus], reference: str | None) -> Scores:
    scores, systems = Scores(), {system for system, _ in rated}
    for score_set in (score_set for score_set in score_sets if score_set.rows):
        _add(scores, score_set)
        for row in score_set.rows if rated else ():
            # The reference has scores also in a test that does not have it rated.
            is_reference = row.is_reference or (row.subject and row.subject[0] == reference)
            if not is_reference and (why := _why_unjoined(row.subject, rated, systems)):
                scores.unjoined.append(Unjoined(row.name, row.line, why))
    for metric, values in scores.values.items():
        scored = (subject for subject in values if subject[1] is not None)
        for system, stimuli in group_by(scored, lambda subject: subject[0]).items():
            heard = [stimulus for stimulus in stimuli if stimulus in rated] or stimuli
            weights = [scores.weights[metric].get(stimulus, 1) for stimulus in heard]
            values.setdefault((system, None), fmean([values[stimulus] for stimulus in heard], weights))
    return scores


def _add(scores: Scores, score_set: ScoreSet) -> None:
    scores.n_rows += len(score_set.rows)
    scores.ignored += score_set.ignored
    if score_set.within_ratings:
        scores.from_ratings += score_set.metrics.values()
    for row, (system, utterance) in ((row, row.subject) for row in score_set.rows if row.subject):
        if row.is_reference:
            scores.references.add(system)
        if utterance and row.transcript is not None:
            scores.transcripts[system, utterance] = row.transcript
    unfinished = _unfinished(score_set)
    scores.unfinished |= unfinished
    for metric in score_set.metrics:
        # The clips that are scored first are no fair sample, so a metric counts only once all are scored.
        rows = () if metric.partition("@")[0] in unfinished else score_set.rows
        values = {row.subject: row.values[metric] for row in rows if row.subject and metric in row.values}
        signatures = {row.signatures.get(metric, UNSIGNED) for row in rows if metric in row.values}
        name, known = metric, scores.values.get(metric, {})
        if any(known.get(subject, value) != value for subject, value in values.items()):
            name = f"{metric} ({PurePath(score_set.source).name})"  # another tool's metric of the same name
        scores.values.setdefault(name, {}).update(values)
        scores.signatures.setdefault(name, set()).update(signatures)
        weights = {row.subject: row.weights[metric] for row in rows if metric in row.weights}
        scores.weights.setdefault(name, {}).update(weights)


def _unfinished(score_set: ScoreSet) -> dict[str, tuple[int, int]]:
    progress = {}
    for metric in score_set.metrics:
        if waiting := sum(metric in row.waiting for row in score_set.rows):
            total = sum(not (row.is_reference and compares_with_reference(metric)) for row in score_set.rows)
            progress[metric] = (total - waiting, total)
    return progress


def _why_unjoined(subject: Subject | None, rated: set[Stimulus], systems: set[str]) -> str | None:
    if subject is None:
        return "its name shows no rated system; name the file after its system, or give a pattern"
    if subject[0] not in systems:
        return "no such system was rated"
    if subject[1] is None or subject in rated or (subject[0], "") in rated:
        return None
    return "scored, but it was not rated"
