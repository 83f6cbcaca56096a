"""Runs metrics on pairs, and signs each score."""

import math
from collections.abc import Sequence
from dataclasses import replace

from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.engine.pair import Pair
from earmark.metrics.engine.recording import Recording, Source
from earmark.metrics.options import Options
from earmark.metrics.reference import mcd


class Scorer:
    """Scores any number of files against one reference."""

    def __init__(self, reference: Source, metrics: Sequence[Metric], options: Options) -> None:
        self._reference, self._metrics = Recording(reference, options, role="reference"), metrics

    def pair(self, test: Source) -> Pair:
        return Pair(Recording(test, self._reference.options, role="file"), {"reference": self._reference})

    def score(self, test: Source) -> dict[str, Score]:
        return self.score_pair(self.pair(test))

    def score_pair(self, pair: Pair) -> dict[str, Score]:
        applied = _applied_options(pair)
        scores = {}
        for metric in self._metrics:
            if metric is mcd.METRIC and pair.has_ready_cepstra:
                metric = mcd.FROM_READY_CEPSTRA
            scores[metric.name] = replace(_measure(metric, pair), signature=metric.signature(applied))
        return scores


def _measure(metric: Metric, pair: Pair) -> Score:
    try:
        score = metric.compute(pair)
        details = dict(score.details)
        if score.value is not None and not math.isfinite(score.value):
            return Score(None, "the result is not a finite number")
        if "f0" in metric.needs:
            details["alignment"] = pair.contours.alignment
        if "events" in metric.needs:
            details["events"] = str(pair.options.events)
        return Score(None if score.value is None else float(score.value), score.reason, details)
    except Undefined as why:
        return Score(None, str(why))
    except Exception as error:  # a fault in one metric, perhaps another package's, costs that one cell
        return Score(None, f"the metric failed ({type(error).__name__}: {error})", failed=True)


def _applied_options(pair: Pair) -> dict[str, object]:
    """The options as they bore on this pair: a tracker and its range do not bear on given contours."""
    options = pair.options
    sources = [options.f0 if side.source.contour is None else "given" for side in (pair.reference, pair.test)]
    applied = options.settings() | {"f0": "-".join(dict.fromkeys(sources))}
    if set(sources) == {"given"}:
        applied |= {"f0_floor": None, "f0_ceiling": None}
    if options.events == "auto":
        applied |= {"tier": None, "point_ms": None}
    return applied
