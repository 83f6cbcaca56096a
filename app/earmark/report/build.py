"""From ratings and scores to a report. The service and `analyze` both come this way."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from earmark.formats.corpus.ids import Pattern
from earmark.formats.names import in_order, natural_key
from earmark.formats.tables.table import some_of
from earmark.methods.analysing.findings import Findings
from earmark.report.analysis.agreement import agree
from earmark.report.analysis.articulation import articulations
from earmark.report.analysis.correlations import ceiling, correlate
from earmark.report.analysis.fits import fit_maps
from earmark.report.analysis.points import LEVELS, Points
from earmark.report.analysis.rivals import compare_metrics, regress
from earmark.report.ingest.copies import copies_of_ratings, same_as_reference
from earmark.report.ingest.matching import Matcher
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.reading import reading
from earmark.report.ingest.scores import UNSIGNED, ScoreFile, Scores, join_scores, unscored
from earmark.report.ingest.stated import n_stopped
from earmark.report.model import Join, Report, Screening
from earmark.report.text.methods_text import methods_paragraph
from earmark.report.text.summary import summarise

_WEIGHTED = ("f0_tangent", "f0_warp")


def build_report(
    questions: Sequence[Intake],
    scores_for: Callable[[Intake], Sequence[ScoreFile]],
    *,
    pattern: Pattern | None = None,
    notes: Sequence[str] = (),
) -> Report:
    """Each question is analysed on its own. The first one's report carries the others.

    `notes` say what the tables cannot.
    """
    joined = [_joined(intake, scores_for(intake), pattern) for intake in questions]
    reports = [_report(*own) for own in joined]
    line = reading([own.intake for own in joined], [own.scores for own in joined])
    first, *further = (replace(one, reading=line, notes=[*one.notes, *notes]) for one in reports)
    return replace(first, further=further)


class _Joined(NamedTuple):
    intake: Intake
    scores: Scores
    files: Sequence[ScoreFile]
    twins: Sequence[str]  # the rated systems at no distance from the reference


def _joined(intake: Intake, files: Sequence[ScoreFile], pattern: Pattern | None) -> _Joined:
    """The scores may show which system is the reference, and that bears on screening too."""
    scores = _join(intake, [file for file in files if file.table.rows], pattern)
    twins = [system for system in same_as_reference(scores) if system in intake.systems]
    if twins and not intake.study.reference_is_rated:
        intake = intake.with_reference(twins[0])
    return _Joined(intake, scores, files, twins)


def _report(intake: Intake, scores: Scores, score_files: Sequence[ScoreFile], twins: Sequence[str]) -> Report:
    method, study, kept = intake.method, intake.study, intake.kept()
    findings = (method.analyse_means if intake.of_means else method.analyse)(kept, study)
    excluded = sum(not listener.included for listener in intake.listeners)
    changed = _changed_verdicts(findings, method.analyse(intake.ratings, study)) if excluded else []
    findings = replace(
        findings, judged=[j for j in findings.judged if j.control or not {*j.systems} & {*twins}]
    )
    copies = copies_of_ratings(scores, findings, [kept, intake.ratings] if excluded else [kept])
    for metric in copies:
        del scores.values[metric]
        if metric in scores.from_ratings:
            scores.from_ratings.remove(metric)
        else:
            scores.ignored.append(metric)
    heard = {(s, j.utterance) for j in findings.judged if j.utterance and not j.control for s in j.systems}
    scored = {system for values in scores.values.values() for system, _ in values}
    made = set(method.made_systems) - scored
    missed = unscored(scores, {stimulus for stimulus in heard if stimulus[0] not in made})
    points = {level: Points(findings, scores, level) for level in LEVELS}
    levels = [own for own in points.values() if own.judged]
    correlations = [
        c for own in levels if own.level == "system" or scores.per_stimulus for c in correlate(own)
    ]
    report = Report(
        method=method,
        question=study.question,
        question_text=study.question_text,
        scale=study.scale,
        reference=study.reference,
        n_ratings=None if intake.of_means else len(intake.ratings),
        n_sentences=len({r.utterance for r in kept}) if "utterance" in intake.table.columns else None,
        listeners=intake.listeners,
        screening=Screening(intake.screening, intake.rule, excluded, changed, n_stopped(intake.table)),
        findings=findings,
        points=points,
        correlations=correlations,
        ceilings=[] if intake.of_means else [ceiling(own) for own in levels],
        metric_comparisons=[one for own in levels for one in compare_metrics(own, correlations)],
        regressions=[one for own in levels for one in regress(own, correlations)],
        agreement=agree(points["stimulus"]),
        fits=fit_maps(points["stimulus"], correlations),
        articulation=articulations([] if "ee" in scores.unfinished else score_files),
        join=Join(scores.n_rows, len(scores.unjoined), len(missed)) if scores.n_rows else None,
        unjoined=[*scores.unjoined, *missed],
        signatures={m: sorted(own) for m in scores.metrics if (own := scores.signatures[m]) - {UNSIGNED}},
        warnings=[*_panel_warnings(intake), *_score_warnings(scores)],
        notes=[
            *_progress(scores),
            *copies.values(),
            *_twins(twins, intake),
            *findings.notes,
            *intake.table.notes,
            *_notes(intake, scores, score_files),
            *_made(made, heard, scores),
        ],
    )
    return replace(
        report, summary=summarise(report), methods_paragraph=methods_paragraph(report, kept, study)
    )


def _progress(scores: Scores) -> list[str]:
    if not scores.unfinished:
        return []
    done, total = min(scores.unfinished.values())
    return [
        f"Scoring is not finished: {done:,} of {total:,} clips are scored. "
        f"Until it is, there is no correlation for {some_of(list(scores.unfinished))}."
    ]


def _twins(twins: Sequence[str], intake: Intake) -> list[str]:
    return [
        f"{system} is at distance 0 from the reference, so it is taken as the reference, "
        "and left out of the correlations."
        for system in twins
        if system != intake.named_reference
    ]


def _made(made: set[str], heard: set[tuple[str, str]], scores: Scores) -> list[str]:
    names = in_order(made & {system for system, _ in heard}) if scores.metrics else []
    return [f"Left out of the correlations, as anchors have no scores: {some_of(names)}."] * bool(names)


def _join(intake: Intake, files: Sequence[ScoreFile], pattern: Pattern | None) -> Scores:
    if not files:
        return Scores()
    rated = {(system, rating.utterance) for rating in intake.ratings for system in rating.systems}
    named = {
        row.text("file"): (row.text("system"), row.text("utterance"))
        for row in intake.table.rows
        if row.text("file") and row.text("system")
    }
    return join_scores(files, rated, Matcher(rated, named, pattern))


def _changed_verdicts(screened: Findings, everyone: Findings) -> list[list[str]]:
    before, after = screened.verdicts(), everyone.verdicts()
    changed = (in_order(pair) for pair in before.keys() | after.keys() if before.get(pair) != after.get(pair))
    return sorted(changed, key=lambda pair: [*map(natural_key, pair)])


def _panel_warnings(intake: Intake) -> list[str]:
    warnings, listeners = [], intake.listeners
    excluded = sum(not listener.included for listener in listeners)
    if excluded > len(listeners) / 2:
        warnings.append(f"Screening removed more than half of the listeners: {excluded} of {len(listeners)}.")
    if simulated := sum(listener.simulated for listener in listeners):
        warnings.append(
            f"{simulated} of the {len(listeners)} listeners are simulated. These figures show what a report "
            "looks like; they are not findings."
        )
    if not intake.ratings:
        warnings.append("There are no ratings yet.")
    return warnings


def _score_warnings(scores: Scores) -> list[str]:
    if mixed := [metric for metric in scores.metrics if scores.is_mixed(metric)]:
        return [
            f"The scores for {some_of(mixed)} carry different signatures, so they are not one metric and "
            f"are not correlated: {' and '.join(sorted(scores.signatures[mixed[0]])[:2])}. "
            "Score all the audio alike."
        ]
    return []


def _notes(intake: Intake, scores: Scores, files: Sequence[ScoreFile]) -> list[str]:
    notes = [note for file in files for note in file.table.notes]
    untuned = [metric for metric in _WEIGHTED if scores.values.get(metric) and not scores.sweep(metric)]
    if untuned and intake.method.compares_means:
        notes.append(
            f"To fit the time/frequency weight of {' and '.join(untuned)}, make the scores with "
            "“earmark score --sweep”."
        )
    if scores.n_rows and not scores.signatures:
        notes.append("The scores hold no column of numbers, so there is no metric to correlate.")
    return notes
