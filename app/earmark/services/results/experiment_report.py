"""An experiment's ratings, scores and report."""

from collections.abc import Sequence
from functools import cache

from earmark.formats.tables.table import write_csv
from earmark.metrics import all_metrics
from earmark.metrics.reference.ee_evidence import EVIDENCE
from earmark.metrics.table import ScoreRow, signatures_in
from earmark.report.build import build_report
from earmark.report.ingest.scores import SWEEP, ScoredRow, ScoreSet
from earmark.report.model import Report
from earmark.report.output.exports import export
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment
from earmark.services.listening.clips import playback_notes
from earmark.services.results.stored_ratings import StoredRatings
from earmark.services.scoring import experiment_scores


def ratings_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*StoredRatings(connection, load_experiment(connection, experiment_id)).table())


def scores_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(
            *experiment_scores.score_table(connection, load_experiment(connection, experiment_id))
        )


def report(context: Context, experiment_id: str) -> Report:
    """`analyze` on the exported tables gives the same, but for the notes on playback."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        ratings = StoredRatings(connection, experiment)
        intakes, notes = ratings.intakes(), playback_notes(connection, experiment)
        scores = _score_set(*experiment_scores.score_table(connection, experiment))
    return build_report([(intake, [scores]) for intake in intakes], ratings.sources(), notes)


def report_file(context: Context, experiment_id: str, name: str) -> str:
    """`report.html`, `report.json`, or one of the report's tables or plots."""
    with context.db.read() as connection:
        title = load_experiment(connection, experiment_id).name
    return export(report(context, experiment_id), name, title=title)


def _score_set(columns: Sequence[str], rows: Sequence[ScoreRow]) -> ScoreSet:
    metrics = [c for c in columns if c in all_metrics() and all_metrics()[c].judges_test]
    metrics += [c for c in columns if SWEEP.fullmatch(c) and any(row[c] is not None for row in rows)]
    signatures = cache(signatures_in)
    typed = [
        ScoredRow(
            (str(row["system"]), str(row["utterance"])),
            f"{row['system']}/{row['utterance']}",
            line,
            {metric: float(value) for metric in metrics if (value := row[metric]) is not None},
            signatures(row["signature"]),
            note=str(row["note"]),
            evidence=str(row.get(EVIDENCE) or ""),
        )
        for line, row in enumerate(rows, 2)
    ]
    return ScoreSet("scores.csv", {metric: metric for metric in metrics}, typed)
