"""Scores or draws one pair at once, outside the web process, and stores nothing."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from earmark.errors import BadInput, NotFound, Undefined
from earmark.metrics import choose_metrics
from earmark.metrics.engine.recording import Source
from earmark.metrics.engine.scorer import Scorer
from earmark.metrics.options import Options
from earmark.metrics.table import ScoreRow, score_columns, score_row
from earmark.services.isolation import CRASHED, allowance, time_limit
from earmark.services.one_process import OneProcess

if TYPE_CHECKING:
    from earmark.report.pictures import Subject

T = TypeVar("T")


class PairScorer:
    def __init__(self) -> None:
        self._process = OneProcess(partial(BadInput, CRASHED))
        self._turn = threading.Lock()  # so that a pair that crashes it fails alone

    def score(self, reference: Source, test: Source) -> ScoreRow:
        return self._run(_score, reference, test, Options())

    def plot(self, reference: Source, test: Source, options: Options, subject: "Subject") -> bytes:
        """A PNG."""
        return self._run(partial(_plot, subject=subject), reference, test, options)

    def close(self) -> None:
        self._process.close()

    def _run(
        self, work: Callable[[Source, Source, Options], T], reference: Source, test: Source, options: Options
    ) -> T:
        with self._turn, self._process.pool() as pool:
            return pool.submit(work, reference, test, options).result()


def _score(reference: Source, test: Source, options: Options) -> ScoreRow:
    metrics = choose_metrics(None, options)
    scorer = Scorer(reference, metrics, options)
    with time_limit(allowance((pair := scorer.pair(test)).seconds)):
        row = score_row("", "", scorer.score_pair(pair), score_columns(metrics))
    return {column: cell for column, cell in row.items() if column not in {"system", "utterance"}}


def _plot(reference: Source, test: Source, options: Options, *, subject: "Subject") -> bytes:
    from earmark.report.pictures import picture  # matplotlib is slow to import

    pair = Scorer(reference, [], options).pair(test)
    try:
        with time_limit(allowance(pair.seconds)):
            return picture(pair, subject)
    except Undefined as why:
        raise NotFound(f"there is nothing to draw: {why}") from why
