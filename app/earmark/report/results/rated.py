"""A column of the results table from a question that listeners answered."""

from collections.abc import Collection, Sequence

from earmark.methods import find_method
from earmark.methods.analysing.findings import Findings, Rating
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.scores import Stimulus
from earmark.report.results.records import Column, Measure, Result, ResultComparison
from earmark.report.text.ranking import fallback_sentence, shown_ranking

_TITLES = {  # the other methods' names are acronyms
    "similarity": "Similarity",
    "preference": "Net preference",
    "intonation": "Intonation difference, rescaled",
    "transcription": "Listeners' WER (%)",
}
_FINE_SCALE = 10  # a wider one is printed with one decimal


class RatedMeasure:
    def __init__(self, intake: Intake, findings: Findings) -> None:
        self._intake, self._findings = intake, findings
        method, (low, high) = intake.method.name, intake.procedure.scale
        title = intake.question or _TITLES.get(method, method.upper())
        direction = findings.high_is_close if findings.terms.judges else None
        digits = 2 if high - low <= _FINE_SCALE else 1
        self.measure = Measure(intake.question or method, title, direction, True, digits)

    def column(self, utterances: Collection[str] | None = None) -> Column:
        """Of all the ratings, or of those on these utterances."""
        findings = self._findings
        if utterances is not None:
            ratings = [rating for rating in self._intake.kept() if rating.utterance in utterances]
            findings = self._analyse_part(ratings, utterances)
        name = self.measure.measure
        results = {
            one.system: Result(one.system, name, one.n, *findings.leading(one), reason=one.reason)
            for one in findings.systems
            if findings.leading(one)[0] is not None
        }
        comparisons = [
            ResultComparison(name, n=n, **vars(c))
            for c, n in zip(findings.comparisons, _amounts(findings), strict=True)
        ]
        return Column(
            self.measure,
            results,
            comparisons,
            _clips(findings),
            ranking=shown_ranking(findings),
            fallback=fallback_sentence(findings),
            has_looks=bool(self._intake.procedure.looks),
        )

    def _analyse_part(self, ratings: Sequence[Rating], utterances: Collection[str]) -> Findings:
        method, procedure = self._intake.method, self._intake.procedure
        if self._intake.of_means:
            return method.analyse_means(ratings, procedure)
        if not self._findings.rescaled_leads:
            return method.analyse(ratings, procedure)
        # A listener is rescaled by all their answers, and not again within each part.
        rescaled = method.contrasts(self._intake.kept(), procedure)
        return find_method("mos").analyse([r for r in rescaled if r.utterance in utterances], procedure)


def _amounts(findings: Findings) -> list[int]:
    """For each comparison, the ratings of either system, or the pair's own if it was tested alone."""
    own = {(p.a, p.b): p.n_a + p.n_b + p.n_equal for p in findings.preferences}
    if findings.joint_model and not findings.joint_model.used:
        return [own[c.a, c.b] for c in findings.comparisons]
    counts = {one.system: one.n or 0 for one in findings.systems}
    return [counts[c.a] + counts[c.b] - own.get((c.a, c.b), 0) for c in findings.comparisons]


def _clips(findings: Findings) -> dict[Stimulus, float]:
    means = ((one, one.rescaled_mean if findings.rescaled_leads else one.mean) for one in findings.stimuli)
    return {(one.system, one.utterance): mean for one, mean in means if mean is not None and not one.control}
