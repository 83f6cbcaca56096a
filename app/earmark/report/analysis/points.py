"""The listeners' figures at one level, with each metric's scores beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmark.dsp.arrays import Floats, Mask
from earmark.methods.analysing.findings import Findings, Judged
from earmark.metrics import all_metrics
from earmark.report.ingest.metric_facts import compares_with_reference, higher_is_closer
from earmark.report.ingest.scores import Scores

Level = Literal["stimulus", "system"]
LEVELS: tuple[Level, ...] = ("stimulus", "system")
_ENOUGH = 0.8  # of the points


@dataclass(frozen=True)
class Point:
    judged: Judged
    score: float


class Points:
    def __init__(self, findings: Findings, scores: Scores, level: Level) -> None:
        self.level, self.scores, self._high_is_close = level, scores, findings.high_is_close
        self._judges = findings.terms.judges
        self.judged = [one for one in findings.judged if (one.utterance is None) == (level == "system")]
        self.ratings: Floats = np.array([one.value for one in self.judged], dtype=float).round(12)
        self.real: Mask = np.array([not one.control for one in self.judged], dtype=bool)
        self._columns: dict[str, Floats] = {}

    def column(self, metric: str) -> Floats:
        """NaN where there is no score. A pair's is the first's minus the second's."""
        if metric not in self._columns:
            values = self.scores.values[metric]
            sides = ([values.get((s, one.utterance), np.nan) for s in one.systems] for one in self.judged)
            column = np.array([first - sum(second) for first, *second in sides], dtype=float)
            # A control is a clip against itself, which only a comparing metric has a score for.
            scored = compares_with_reference(metric) and np.isfinite(column[self.real]).any()
            identical = all_metrics()[metric].identical if scored else None
            column[~self.real] = np.nan if identical is None else identical
            self._columns[metric] = column
        return self._columns[metric]

    def has(self, *metrics: str) -> Mask:
        return np.asarray(np.isfinite([self.column(metric) for metric in metrics]).all(axis=0))

    def matrix(self, metrics: Sequence[str], chosen: Mask) -> Floats:
        return np.column_stack([self.column(metric)[chosen] for metric in metrics])

    def well_covered(self, metrics: Sequence[str]) -> list[str]:
        """Leaves out metrics with so many gaps that over a fifth of the points would be lost."""
        kept: list[str] = []
        for metric in sorted(metrics, key=lambda metric: -self.has(metric).sum()):
            if not kept or self.has(*kept, metric).sum() >= _ENOUGH * self.has(kept[0]).sum():
                kept.append(metric)
        return [metric for metric in metrics if metric in kept]

    def pick(self, chosen: Mask) -> list[Judged]:
        return [self.judged[at] for at in np.flatnonzero(chosen)]

    def units(self, chosen: Mask) -> list[str]:
        """What is sampled as one: a point's sentence, or at system level the system."""
        return [one.utterance or one.systems[0] for one in self.pick(chosen)]

    def expected_sign(self, metric: str) -> int | None:
        """Of its correlation with the listeners' figure."""
        closer = higher_is_closer(metric) if self._judges else None
        return None if closer is None else 1 if closer == self._high_is_close else -1

    def scored(self, metric: str) -> list[Point]:
        scored = self.has(metric)
        return [*map(Point, self.pick(scored), self.column(metric)[scored].tolist())]
