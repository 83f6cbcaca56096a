"""An experiment's ratings, scores and report."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import urlencode

import sqlalchemy as sa

from earmark.formats.tables.table import write_csv
from earmark.metrics import Score, all_metrics
from earmark.metrics.reference.ee_evidence import EVIDENCE
from earmark.metrics.table import NOT_SCORED_YET
from earmark.report.build import build_report
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.scores import SWEEP, ScoredRow, ScoreSet
from earmark.report.model import Report
from earmark.report.output.exports import export
from earmark.report.results.build import WHOLE, Layout
from earmark.report.wording import listing
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment, load_home
from earmark.services.core.records import Experiment
from earmark.services.listening.clips import playback_notes
from earmark.services.results.budget import provisional_notes
from earmark.services.results.stored_ratings import StoredRatings
from earmark.services.scoring.experiment_scores import score_table, scored_rows, with_scores


def ratings_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*StoredRatings(connection, load_experiment(connection, experiment_id)).table())


def scores_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        experiment = load_home(connection, experiment_id)
        return write_csv(*score_table(connection, experiment, with_scores(connection, experiment)))


def report(context: Context, experiment_id: str, layout: Layout = WHOLE) -> Report:
    """`analyze` on the exported tables gives the same, but for the notes. A study's holds all its tests."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        ratings = StoredRatings(connection, experiment)
        intakes, notes = ratings.intakes(), playback_notes(connection, experiment)
        if experiment.parts:
            intakes, unrated = _with_parts(connection, experiment, intakes)
            notes += [f"There are no ratings yet for {listing(unrated)}."] if unrated else []
        if any(intake.ratings for intake in intakes):
            notes += provisional_notes(connection, experiment)
        planned = with_scores(connection, load_home(connection, experiment_id))
    scores = _score_set(scored_rows(planned, experiment.reference), experiment.reference)
    return build_report([(intake, [scores]) for intake in intakes], ratings.sources(), notes, layout)


def report_file(
    context: Context, experiment_id: str, name: str, audio: str | None = None, layout: Layout = WHOLE
) -> str:
    """`report.html`, `report.json`, or one of the report's tables or plots.

    `audio`: the address at which the page can play the experiment's clips.
    """

    def audio_url(system: str, utterance: str) -> str:
        return f"{audio}?{urlencode({'system': system, 'utterance': utterance})}"

    with context.db.read() as connection:
        title = load_experiment(connection, experiment_id).name
    made = report(context, experiment_id, layout)
    return export(made, name, title=title, audio_url=audio_url if audio else None)


def _with_parts(
    connection: sa.Connection, study: Experiment, own: list[Intake]
) -> tuple[list[Intake], list[str]]:
    """The questions of the tests that have ratings, named after them, and the names of the other tests."""
    named, unrated = [], []
    for test in study.tests:
        intakes = own if test is study else StoredRatings(connection, test).intakes()
        if intakes[0].ratings:
            names = test.measures([intake.question or "" for intake in intakes])
            named += [replace(intake, name=name) for intake, name in zip(intakes, names, strict=True)]
        else:
            unrated.append(test.test_name)
    return (named, unrated) if named else (own, [])


def _score_set(clips: Iterable[tuple[str, str, Mapping[str, Score]]], reference: str | None) -> ScoreSet:
    rows: list[ScoredRow] = []
    metrics: dict[str, str] = {}
    for line, (system, utterance, scores) in enumerate(clips, 2):
        details = {column: cell for score in scores.values() for column, cell in score.details.items()}
        ours = [all_metrics()[name] for name in scores if name in all_metrics()]
        context = {metric.name for metric in ours if not metric.judges_test}
        values = {name: score.value for name, score in scores.items() if name not in context}
        values |= {column: float(cell) for column, cell in details.items() if SWEEP.fullmatch(column)}
        metrics |= {name: name for name in values}
        rows.append(
            ScoredRow(
                (system, utterance),
                f"{system}/{utterance}",
                line,
                {name: round(value, 6) for name, value in values.items() if value is not None},  # as exported
                {name: score.signature for name, score in scores.items() if score.signature},
                waiting=[name for name, score in scores.items() if score.reason == NOT_SCORED_YET],
                is_reference=system == reference,
                evidence=str(details.get(EVIDENCE, "")),
                weights={one.name: float(details[one.weight]) for one in ours if one.weight in details},
                transcript=" ".join(str(details["transcript"]).split()) if "wer_words" in details else None,
            )
        )
    return ScoreSet("scores.csv", metrics, rows)
