"""From ratings and scores to a report. The service and `analyze` both come this way."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from earmark.errors import BadInput
from earmark.formats.metadata import Metadata
from earmark.formats.names import default_reference, in_order, natural_key
from earmark.formats.tables.table import some_of
from earmark.methods.analysing.findings import Findings, Rating
from earmark.methods.analysing.stopping import Ending, ending
from earmark.report.analysis.agreement import agree
from earmark.report.analysis.articulation import articulations
from earmark.report.analysis.correlations import ceiling, correlate
from earmark.report.analysis.fits import fit_maps
from earmark.report.analysis.points import LEVELS, Points
from earmark.report.analysis.rivals import compare_metrics, regress
from earmark.report.ingest.copies import copies_of_ratings, same_as_reference
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.reading import Sources, reading, reading_of_scores
from earmark.report.ingest.scores import UNSIGNED, Scores, ScoreSet, join_scores, merged
from earmark.report.model import Report
from earmark.report.question import Join, QuestionReport, Screening, Stopping
from earmark.report.results.build import WHOLE, Layout, build_results
from earmark.report.results.rated import RatedMeasure
from earmark.report.text.methods_text import methods_of
from earmark.report.text.summary import summarise

PROVISIONAL = "Provisional:"  # a note that starts so is shown before the results
_WEIGHTED = ("f0_tangent", "f0_warp")
_TWIN = (
    " is at distance 0 from the reference, so it is taken as the reference, and left out of the correlations."
)


def build_report(
    questions: Sequence[tuple[Intake, Sequence[ScoreSet]]],
    sources: Sources,
    notes: Sequence[str] = (),
    layout: Layout = WHOLE,
) -> Report:
    """Each question is analysed on its own, and gives a column of the results.

    `notes` come last, and say what only the service knows.
    """
    intakes = [intake for intake, _ in questions]
    joined = [join_scores(sets, intake.stimuli, intake.procedure.reference) for intake, sets in questions]
    reports = [_report(*question, scores) for question, scores in zip(questions, joined, strict=True)]
    line, scores = reading(intakes, sources, joined, reports[0].reference), merged(joined)
    rated = [RatedMeasure(intake, one.findings) for intake, one in zip(intakes, reports, strict=True)]
    anchors = {system for intake in intakes for system in intake.method.made_systems}
    apart = anchors | _apart(scores, (one.reference for one in reports))
    results = build_results(rated, scores, intakes[0].metadata, apart, layout)
    noted = [replace(one, reading=line, notes=[*one.notes, *notes]) for one in reports]
    return Report(line, results, noted, [note for note in notes if note.startswith(PROVISIONAL)])


def report_of_scores(
    score_sets: Sequence[ScoreSet], metadata: Metadata, reference: str | None, layout: Layout
) -> Report:
    """`reference`: if the user names one."""
    scores = join_scores(score_sets, set(), reference)
    systems = in_order(system for system, _ in scores.subjects)
    if reference and reference not in systems:
        raise BadInput(
            f"{score_sets[0].source}: the reference {reference!r} is not among {some_of(systems, 70)}"
        )
    apart = _apart(scores, [reference])
    results = build_results([], scores, metadata, apart, layout)
    if not results.table.columns:
        raise BadInput(" ".join([f"{score_sets[0].source}: it has no scores to report.", *results.notes]))
    notes = [*results.notes, *(note for score_set in score_sets for note in score_set.notes)]
    return Report(reading_of_scores(scores, min(apart, default=None)), replace(results, notes=notes), [])


def _apart(scores: Scores, references: Iterable[str | None]) -> set[str]:
    """The reference, and any copy of it. If nothing says which that is, the system of that name."""
    known = {*filter(None, references), *scores.references, *same_as_reference(scores)}
    return known or {*filter(None, [default_reference(system for system, _ in scores.subjects)])}


def _report(intake: Intake, score_sets: Sequence[ScoreSet], scores: Scores) -> QuestionReport:
    # The scores may show which system is the reference, and that changes the screening too.
    twins = [system for system in same_as_reference(scores) if any(system == s for s, _ in intake.stimuli)]
    unnamed_twins = [system for system in twins if system != intake.procedure.reference]
    if twins and not intake.procedure.reference_is_rated:
        intake = intake.with_reference(twins[0])
    method, procedure, kept = intake.method, intake.procedure, intake.kept()
    findings = (method.analyse_means if intake.of_means else method.analyse)(kept, procedure)
    excluded = sum(not listener.included for listener in intake.listeners)
    changed = _changed_verdicts(findings, method.analyse(intake.ratings, procedure)) if excluded else []
    judged = [one for one in findings.judged if one.control or not {*one.systems} & {*twins}]
    findings = replace(findings, judged=judged)
    copies = copies_of_ratings(scores, findings, [kept, intake.ratings] if excluded else [kept])
    for metric in copies:
        scores.drop(metric)
    heard = {(s, j.utterance) for j in findings.judged if j.utterance and not j.control for s in j.systems}
    made = set(method.made_systems) - {system for system, _ in scores.subjects}
    missed = scores.unscored({stimulus for stimulus in heard if stimulus[0] not in made})
    points = {level: Points(findings, scores, level) for level in LEVELS}
    levels = [level for level in points.values() if level.judged]
    correlated = (level for level in levels if level.level == "system" or scores.per_stimulus)
    correlations = [correlation for level in correlated for correlation in correlate(level)]
    report = QuestionReport(
        method=method,
        question=intake.question,
        question_text=procedure.question_text,
        scale=procedure.scale,
        reference=procedure.reference,
        n_ratings=None if intake.of_means else len(intake.ratings),
        n_sentences=len({r.utterance for r in kept}) if intake.names_utterances else None,
        metadata=intake.metadata.about(intake.stimuli),
        listeners=intake.listeners,
        screening=Screening(intake.screening, intake.rule, excluded, changed, intake.n_stopped),
        goal=procedure.goal,
        round=procedure.round,
        stopping=_stopping(intake, findings, kept),
        findings=findings,
        points=points,
        correlations=correlations,
        ceilings=[] if intake.of_means else [ceiling(level) for level in levels],
        metric_comparisons=[one for level in levels for one in compare_metrics(level, correlations)],
        regressions=[one for level in levels for one in regress(level, correlations)],
        agreement=agree(points["stimulus"]),
        fits=fit_maps(points["stimulus"], correlations),
        articulation=articulations([] if "ee" in scores.unfinished else score_sets),
        join=Join(scores.n_rows, len(scores.unjoined), len(missed)) if scores.n_rows else None,
        unjoined=[*scores.unjoined, *missed],
        signatures={
            m: sorted(signed) for m in scores.metrics if (signed := scores.signatures[m]) - {UNSIGNED}
        },
        warnings=_warnings(intake, scores),
        notes=[
            *_progress(scores),
            *copies.values(),
            *(system + _TWIN for system in unnamed_twins),
            *findings.notes,
            *intake.notes,
            *(note for score_set in score_sets for note in score_set.notes),
            *_score_notes(intake, scores, made & {system for system, _ in heard}),
        ],
    )
    return replace(report, summary=summarise(report), methods=methods_of(report, kept, procedure))


def _stopping(intake: Intake, findings: Findings, kept: Sequence[Rating]) -> Stopping | None:
    procedure, spent = intake.procedure, intake.spent
    if (budget := procedure.budget) is None:
        return None
    if not procedure.looks:
        return Stopping(budget, spent, None, None, procedure.alpha, Ending.SPENT if spent >= budget else None)
    return Stopping(
        budget, spent, procedure.looks, procedure.look, procedure.alpha, ending(findings, kept, procedure)
    )


def _progress(scores: Scores) -> list[str]:
    if not scores.unfinished:
        return []
    done, total = min(scores.unfinished.values())
    return [
        f"Scoring is not finished: {done:,} of {total:,} clips are scored. "
        f"Until it is, there is no correlation for {some_of(list(scores.unfinished))}."
    ]


def _changed_verdicts(screened: Findings, everyone: Findings) -> list[list[str]]:
    before, after = screened.verdicts(), everyone.verdicts()
    changed = (in_order(pair) for pair in before.keys() | after.keys() if before.get(pair) != after.get(pair))
    return sorted(changed, key=lambda pair: [*map(natural_key, pair)])


def _warnings(intake: Intake, scores: Scores) -> list[str]:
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
    if mixed := [metric for metric in scores.metrics if scores.is_mixed(metric)]:
        warnings.append(
            f"The scores for {some_of(mixed)} carry different signatures, so they are not one metric and "
            f"are not correlated: {' and '.join(sorted(scores.signatures[mixed[0]])[:2])}. "
            "Score all the audio alike."
        )
    return warnings


def _score_notes(intake: Intake, scores: Scores, unscored_anchors: set[str]) -> list[str]:
    notes = []
    untuned = [metric for metric in _WEIGHTED if scores.values.get(metric) and not scores.sweep(metric)]
    if untuned and intake.method.compares_means:
        notes.append(
            f"To fit the time/frequency weight of {' and '.join(untuned)}, make the scores with "
            "“earmark score --sweep”."
        )
    if scores.n_rows and not scores.signatures:
        notes.append("The scores hold no column of numbers, so there is no metric to correlate.")
    if unscored_anchors and scores.metrics:
        anchors = some_of(in_order(unscored_anchors))
        notes.append(f"Left out of the correlations, as anchors have no scores: {anchors}.")
    return notes
