"""The methods paragraph of a paper. What only the experimenter knows stands in brackets."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from earmark.methods.analysing.findings import JointModel, Procedure, Rating
from earmark.methods.analysing.paired import anchor_of
from earmark.metrics.table import join_signatures, signatures_in
from earmark.report.question import Methods, QuestionReport
from earmark.report.text.course import course_methods
from earmark.report.text.ranking import shown_ranking, tiers_of
from earmark.report.wording import counted, p_is
from earmark.stats.bootstrap import RESAMPLES
from earmark.stats.heldout import FOLDS
from earmark.stats.pairwise.joint import MISFIT
from earmark.stats.reliability import SPLITS

_MOST_SIGNATURES = 6
_GAP_TESTS = (
    "Each pair was tested on the gap between its levels, with a sandwich variance no smaller than that of "
    "independent answers, and its difference is the mean answer that the model gives it."
)
_VOTE_TESTS = (
    " For the tests and intervals, each pair's leverage was added to its votes, half for either side, as in "
    "Firth's correction; with up to 50 systems, t was multiplied by the likelihood-ratio z over Wald's z."
)
_RANKS = (
    "A system's rank interval runs from 1 plus the number of systems significantly above it to the number of "
    "systems minus those significantly below it. A new tier starts where the first system of the last one is "
    "significantly above all that remain."
)


def methods_of(report: QuestionReport, kept: Sequence[Rating], procedure: Procedure) -> Methods:
    if not kept:
        return Methods()
    if report.n_ratings is None:
        source = f"The mean ratings of {counted(len(report.findings.systems), 'system')} are from [source]."
        return Methods([source], _metrics(report))
    test = [*_listeners(report, kept), _task(report, kept, procedure), *course_methods(report, kept)]
    return Methods(test, [*_tests(report, kept, procedure), *_metrics(report)])


def _listeners(report: QuestionReport, kept: Sequence[Rating]) -> list[str]:
    screening, included = report.screening, [one.n for one in report.listeners if one.included]
    systems = counted(len({s for rating in kept if not rating.control for s in rating.systems}), "system")
    sentences = f" on {counted(report.n_sentences, 'sentence')}" if report.n_sentences else ""
    simulated = sum(one.simulated for one in report.listeners)
    origin = f"{simulated} of them simulated" if simulated else "[who they were and how they were recruited]"
    rule = f"Listeners were kept who {screening.rule}; this excluded {screening.n_excluded or 'nobody'}."
    stopped = f"Quality control stopped {screening.n_stopped:,} more before their first rating."
    return [
        f"The listening test ({report.method.title}) covered {systems}{sentences} and had "
        f"{counted(len(report.listeners), 'listener')}, {origin}.",
        *([stopped] if screening.n_stopped else []),
        rule if screening.applied and screening.rule else "Listeners were not screened.",
        f"The analysis rests on {counted(len(kept), 'answer')} from {counted(len(included), 'listener')} "
        f"(median {median(included):g} each).",
    ]


def _task(report: QuestionReport, kept: Sequence[Rating], procedure: Procedure) -> str:
    question, labels = procedure.question_text, procedure.labels
    asked = f"Listeners were asked {f'“{question}”' if question else '[the question]'}"
    if task := report.findings.terms.task:
        return f"{asked} and {task}."
    if not report.method.graded:
        return f"{asked} and chose from {labels or '[the choices]'}."
    values = np.array([rating.value for rating in kept])
    step = procedure.step or next((step for step in (1, 0.5) if not (values % step).any()), None)
    steps = f" in steps of {step:g}" if step else ""
    scale = f"a scale from {report.scale[0]:g} to {report.scale[1]:g}{steps}"
    labelled = (
        "without labels" if procedure.exported and not labels else f"labelled {labels or '[the labels]'}"
    )
    return f"{asked} and answered on {scale}, {labelled}."


def _tests(report: QuestionReport, kept: Sequence[Rating], procedure: Procedure) -> list[str]:
    findings, lines = report.findings, []
    if findings.rescaled_leads:
        lines.append("Each listener's answers were rescaled linearly to span the scale.")
    if findings.terms.scoring:
        lines.append(findings.terms.scoring)
    if findings.rate_terms:
        lines.append(findings.rate_terms.meaning)
    if findings.discriminations:
        lines.append("The share of correct answers was tested against one half.")
    if model := findings.joint_model:
        lines += _joint(report, model, anchor_of(kept, procedure))
    by = "both listener and sentence" if (report.n_sentences or 1) > 1 else "listener"
    n_pairs = len(findings.comparisons) + len(findings.discriminations)
    holm = ", Holm-corrected across the pairs" if n_pairs > 1 else ""
    lines.append(
        f"Intervals (95 %) and tests use leverage-corrected variances clustered by {by}, with Student's t on "
        f"Satterthwaite's degrees of freedom; tests are two-sided at 5 %{holm}."
    )
    if model and model.used:
        lines.append(_GAP_TESTS + ("" if report.method.graded else _VOTE_TESTS))
    elif not report.method.graded:
        lines.append("Where a pair's exact binomial test or interval was more cautious, it was used instead.")
    if tiers_of(shown_ranking(findings)):
        lines.append(_RANKS)
    if findings.friedman.chi2 is not None:
        wilcoxon = ", followed by Holm-corrected Wilcoxon signed-rank tests on the listeners' means"
        after = wilcoxon if findings.post_hoc else ""
        lines.append(f"A {findings.friedman.test} test took listeners as blocks{after}.")
    if any(one.worth for one in findings.bradley_terry):
        lines.append(f"Worths are plain maximum-likelihood estimates of {_bradley_terry(report)}.")
    return lines


def _bradley_terry(report: QuestionReport) -> str:
    ties = any(pair.n_equal for pair in report.findings.preferences)
    return "the Bradley-Terry model" + (" with Davidson's term for ties" if ties else "")


def _joint(report: QuestionReport, model: JointModel, anchor: str | None) -> list[str]:
    own = "each pair was tested on its own answers"
    if model.df is None:
        return [f"No joint model was fitted, because {model.reason}; {own}."]
    how = "by least squares (Scheffé's model)" if report.method.graded else f"with {_bradley_terry(report)}"
    fitted = f"One level for each system was fitted to all the answers {how}."
    figures = f"A system's figure is its fitted mean answer against {anchor or 'all the others equally'}."
    if model.p is None:
        why = (
            "there were too few listeners"
            if model.df
            else "the pairs that met leave it no degrees of freedom"
        )
        return [fitted, figures, f"The model's fit could not be tested, since {why}."]
    test = (
        "The model's fit was tested by an F test of the pairs' summed residuals against their spread over "
        f"the clusters (df = {model.df}, {p_is(model.p)}; it is rejected under {MISFIT:g})"
    )
    return [fitted, figures, f"{test}." if model.used else f"{test}, so {own}."]


def _metrics(report: QuestionReport) -> list[str]:
    defined = [c for c in report.correlations if c.pearson is not None]
    if not defined:
        return []
    levels = list(dict.fromkeys(c.level for c in defined))
    without = ", without the reference" if report.reference else ""
    if any(c.n_without_controls is not None for c in defined):
        without += ", with identical controls scored as such"
    lines = [f"Metrics were correlated with the listeners' means per {' and per '.join(levels)}{without}."]
    if "stimulus" in levels:
        lines.append(f"Intervals per stimulus come from {RESAMPLES:,} bootstrap resamples of the sentences.")
    if compared := {one.level for one in report.metric_comparisons if one.p is not None}:
        ways = {"stimulus": "that bootstrap per stimulus", "system": "Williams' test per system"}
        used = " and by ".join(way for level, way in ways.items() if level in compared)
        lines.append(
            f"The best metric was compared with each other by {used}, corrected for all pairs of metrics."
        )
    if any(one.ceiling for one in report.ceilings):
        lines.append(
            f"The ceiling on r is the root of the Spearman-Brown reliability over {SPLITS} random "
            "halvings of the listeners."
        )
    if any(one.holds is not None for found in (report.regressions, report.fits) for one in found):
        lines.append(
            f"Fitted models were cross-validated in up to {FOLDS} folds of whole sentences or systems."
        )
    if signatures := {metric: found[0] for metric, found in report.signatures.items() if len(found) == 1}:
        lines.append(f"Metric signatures: {_listed(signatures)}.")
    return lines


def _listed(signatures: dict[str, str]) -> str:
    """Joins many signatures into one, as in scores.csv, if they can all be read back from it."""
    joined = join_signatures(signatures.values())
    if len(signatures) > _MOST_SIGNATURES and signatures_in(joined) == signatures:
        return joined
    return "; ".join(signatures.values())
