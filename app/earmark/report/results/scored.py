"""A column of the results table from a metric's scores."""

import math
from collections.abc import Collection, Mapping
from itertools import combinations
from statistics import fmean

import numpy as np

from earmark.formats.metadata import Metadata
from earmark.formats.names import in_order
from earmark.formats.tables.table import column_name
from earmark.methods.analysing.findings import compare, within
from earmark.methods.grouping import group_by
from earmark.report.ingest.metric_facts import OUTSIDE_PREFIX, higher_is_closer
from earmark.report.ingest.scores import UNSIGNED, Scores, Stimulus
from earmark.report.results.records import Column, Measure, Result, ResultComparison
from earmark.stats import pooled
from earmark.stats.twoway import Estimate
from earmark.stats.word_errors import joined, words_of

MOST_COMPARED = 100  # systems: the pairs of many more, for each metric, would swamp the report
_FEWEST_SHARED = 3  # utterances, which must also be half of those of the system that has fewer
TOO_LITTLE_OVERLAP = "the systems share too few utterances to be compared"
_TOO_MANY = f"the scores of more than {MOST_COMPARED} systems are not compared"
_MEAN_ONLY = "only its mean is given"
_HEADINGS = {
    "wer": "WER (%)",
    "cer": "CER (%)",
    "speaker_similarity": "Speaker similarity",
    "predicted_mos": "Predicted MOS",
    "mcd": "MCD (dB)",
    "lsd": "LSD (dB)",
}


class ScoredMeasure:
    def __init__(self, metric: str, name: str, scores: Scores, metadata: Metadata) -> None:
        """`name` is the metric's own, unless a question has taken that."""
        values, signature = scores.values[metric], min(scores.signatures[metric])
        self._clips = {(s, u): value for (s, u), value in values.items() if u is not None}
        self._given_means = {s: value for (s, u), value in values.items() if u is None}
        self._speakers = {utterance: known.speaker for utterance, known in metadata.utterances.items()}
        weights = {clip: w for clip in self._clips if (w := scores.weights[metric].get(clip))}
        if not weights and signature == UNSIGNED:
            weights = _lengths_of_texts(
                column_name(metric).removeprefix(OUTSIDE_PREFIX), self._clips, metadata
            )
        self._weights = weights if len(weights) == len(self._clips) else {}
        errors = [weight * self._clips[clip] for clip, weight in self._weights.items() if self._clips[clip]]
        self._usual_error = fmean(errors or [0])
        self._never_negative = min(values.values()) >= 0
        ours = signature != UNSIGNED
        self.measure = Measure(
            name,
            _HEADINGS.get(name, scores.title(name)) if ours else name,
            higher_is_closer(metric),
            from_listeners=False,
            digits=_digits(max(map(abs, self._given_means.values()))),
            pooled=bool(self._weights),
            signature=signature if ours else None,
        )

    def column(self, utterances: Collection[str] | None = None) -> Column:
        """Of all the scores, or of those on these utterances."""
        name = self.measure.measure
        clips = {c: value for c, value in self._clips.items() if utterances is None or c[1] in utterances}
        place = {utterance: at for at, utterance in enumerate(sorted({u for _, u in clips}))}
        by_system = group_by(sorted(clips), lambda clip: clip[0])
        places = {system: np.array([place[u] for _, u in own]) for system, own in by_system.items()}
        samples = {system: self._sample(by_system[system]) for system in in_order(by_system)}
        given = self._given_means if utterances is None else {}
        results = {
            system: Result(system, name, None, mean, reason=_MEAN_ONLY) for system, mean in given.items()
        }
        too_many = len(samples) > MOST_COMPARED
        for system, sample in samples.items():
            mean = self._mean(sample)
            reason = mean.reason or (_TOO_MANY if too_many else None)
            results[system] = Result(
                system, name, len(sample.values), mean.value, mean.ci_low, mean.ci_high, reason=reason
            )
        shared, estimates = {}, {}
        for a, b in combinations(() if too_many else samples, 2):
            _, in_a, in_b = np.intersect1d(places[a], places[b], assume_unique=True, return_indices=True)
            shared[a, b] = len(in_a)
            if len(in_a) >= max(_FEWEST_SHARED, min(len(places[a]), len(places[b])) / 2):
                estimates[a, b] = pooled.difference(samples[a][in_a], samples[b][in_b])
        by_speaker = any(sample.by_speaker for sample in samples.values())
        return Column(self.measure, results, _comparisons(name, shared, estimates), clips, by_speaker)

    def _mean(self, sample: pooled.Sample) -> Estimate:
        if self.measure.higher_is_better or not self._never_negative:
            return pooled.mean(sample)
        if self.measure.pooled or sample.values.min() == 0:
            return pooled.error_rate(sample, usual_error=self._usual_error)
        return within(pooled.mean(sample), 0, math.inf)

    def _sample(self, clips: list[Stimulus]) -> pooled.Sample:
        speakers = [self._speakers.get(utterance) for _, utterance in clips]
        code = {speaker: at for at, speaker in enumerate(dict.fromkeys(filter(None, speakers)))}
        return pooled.Sample(
            np.array([self._clips[clip] for clip in clips]),
            np.array([self._weights.get(clip, 1.0) for clip in clips]),
            np.array([code[speaker] if speaker else -1 for speaker in speakers]),
        )


def _comparisons(
    name: str, shared: Mapping[tuple[str, str], int], estimates: Mapping[tuple[str, str], Estimate]
) -> list[ResultComparison]:
    tested = {(c.a, c.b): c for c in compare(estimates)}
    return [
        ResultComparison(name, n=n, **vars(tested[a, b]))
        if (a, b) in tested
        else ResultComparison(name, a, b, n, None, None, None, None, None, None, TOO_LITTLE_OVERLAP)
        for (a, b), n in shared.items()
    ]


def _lengths_of_texts(metric: str, clips: Collection[Stimulus], metadata: Metadata) -> dict[Stimulus, float]:
    """Another tool's error rate is pooled by the texts, where they are known."""
    if metric not in {"wer", "cer"}:
        return {}
    words = {name: words_of(known.text or "") for name, known in metadata.utterances.items()}
    lengths = {name: len(text if metric == "wer" else joined(text)) for name, text in words.items()}
    return {clip: float(lengths[clip[1]]) for clip in clips if lengths.get(clip[1])}


def _digits(largest: float) -> int:
    if largest >= 100:
        return 1
    return 2 if largest > 1.5 else 3
