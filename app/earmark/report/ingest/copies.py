"""Scores that would give a false correlation: copies of the ratings, and the reference against itself."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from statistics import fmean, median

import numpy as np

from earmark.formats.names import in_order
from earmark.formats.tables.table import words
from earmark.methods.analysing.findings import Findings, Rating
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.report.ingest.metric_facts import compares_with_reference, higher_is_closer
from earmark.report.ingest.scores import Scores, Subject

_WHOSE, _WHAT = r"true|gt|ground_truth|human|subjective|listeners?", r"mos|score|rating|mean"
_FROM_LISTENERS = re.compile(rf"({_WHOSE})_({_WHAT})|({_WHAT})_({_WHOSE})")
_STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {
    "means": fmean,
    "medians": median,
    "standard deviations": lambda values: float(np.std(values, ddof=min(1, len(values) - 1))),
}
# No real metric equals the listeners' figures, or correlates this highly, on so many points.
_FEWEST_EQUAL, _FEWEST_IN_LINE, _IN_LINE = 3, 6, 0.9999

_DISTANCE = re.compile(r"dist|distance|distortion|dtw|mse|mae")
_RATE = re.compile(r"[wcp]er|error")  # a good system may make no error at all
_SIMILARITY = re.compile(r"similarity|sim|secs")
_NEXT_TO_NOTHING = 1e-3  # of the other systems' median

Figures = Mapping[Subject, float]


def copies_of_ratings(
    scores: Scores, findings: Findings, rating_sets: Sequence[Sequence[Rating]]
) -> dict[str, str]:
    """Why each such column is no metric. `rating_sets`: with and without the excluded listeners."""
    outside = [metric for metric in scores.metrics if metric not in all_metrics()]
    figures = list(_listeners_figures(findings, rating_sets)) if outside else []
    found = {}
    for metric in outside:
        values = _per_stimulus_or_system(scores.values[metric])
        if what := next((what for what, figure in figures if _is_copy(values, figure, metric)), None):
            found[metric] = f"{metric} is a copy of the listeners' {what}, so it is no metric."
        elif _FROM_LISTENERS.fullmatch("_".join(words(metric))):
            found[metric] = (
                f"By its name, {metric} comes from listeners, so it is no metric. If it is, rename it."
            )
    return found


def _listeners_figures(
    findings: Findings, rating_sets: Sequence[Sequence[Rating]]
) -> Iterator[tuple[str, Figures]]:
    yield "means", {(j.systems[0], j.utterance): j.value for j in findings.judged if not j.systems[1:]}
    for ratings in rating_sets:
        single = [rating for rating in ratings if not rating.systems[1:] and not rating.control]
        subjects: dict[Subject, list[Rating]] = {
            **group_by(single, lambda rating: (rating.systems[0], rating.utterance)),
            **group_by(single, lambda rating: (rating.systems[0], None)),
        }
        values = {subject: [rating.value for rating in subjects[subject]] for subject in subjects}
        for what, statistic in _STATISTICS.items():
            yield what, {subject: statistic(values[subject]) for subject in values}


def _per_stimulus_or_system(values: Figures) -> Figures:
    """Per stimulus, unless it only repeats a figure of the whole system."""
    stimuli = group_by((subject for subject in values if subject[1] is not None), lambda subject: subject[0])
    if any(len({values[subject] for subject in subjects}) > 1 for subjects in stimuli.values()):
        return {subject: values[subject] for subjects in stimuli.values() for subject in subjects}
    return {subject: round(value, 12) for subject, value in values.items() if subject[1] is None}


def _is_copy(scores: Figures, listeners: Figures, metric: str) -> bool:
    """Equal but for rounding, or the same on another scale."""
    shared = [subject for subject in scores if subject in listeners]
    x, y = (np.array([figures[subject] for subject in shared]) for figures in (scores, listeners))
    if len(shared) < _FEWEST_EQUAL or not (np.ptp(x) and np.ptp(y)):
        return False
    last_digit = 10.0 ** min(int(Decimal(repr(value)).as_tuple().exponent) for value in x.tolist())
    if np.abs(x - y).max() <= min(last_digit / 2, np.ptp(y) / 10) + 1e-6:
        return True
    is_error = higher_is_closer(metric) is False
    return len(shared) >= _FEWEST_IN_LINE and not is_error and np.corrcoef(x, y)[0, 1] >= _IN_LINE


def same_as_reference(scores: Scores) -> list[str]:
    """The systems that are at distance 0 from the reference by some metric, and above 0 by none."""
    confirmed, denied = set[str](), set[str]()
    for metric in scores.metrics:
        gaps = _gaps(metric, scores.values[metric])
        typical = np.median([gap for gap in gaps.values() if gap > 0] or [0])
        at_zero = {system for system, gap in gaps.items() if gap <= _NEXT_TO_NOTHING * typical}
        denied |= gaps.keys() - at_zero
        if len(at_zero) < len(gaps) and not any(map(_RATE.fullmatch, words(metric))):
            confirmed |= at_zero
    return in_order(confirmed - denied)


def _gaps(metric: str, values: Figures) -> dict[str, float]:
    """Each system's farthest score from that of identical audio; none if that is not known."""
    builtin, parts = all_metrics().get(metric), words(metric)
    if builtin:
        is_distance = compares_with_reference(metric) and builtin.higher_is_closer is False
        identical = builtin.identical if is_distance or "voice" in builtin.inputs else None
    elif {"wer", "cer"} & {*parts}:  # of a recogniser, which errs on recordings too
        identical = None
    elif higher_is_closer(metric) is False or any(map(_DISTANCE.fullmatch, parts)):
        identical = 0
    else:
        is_cosine = any(map(_SIMILARITY.fullmatch, parts)) and max(values.values(), default=0) < 1.001
        identical = 1 if is_cosine else None
    if identical is None:
        return {}
    by_system = group_by(values, lambda subject: subject[0])
    return {system: max(abs(values[one] - identical) for one in by_system[system]) for system in by_system}
