"""Scores or draws one pair at once, outside the web process, and stores nothing."""

import io
import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from earmark.errors import BadInput
from earmark.metrics import choose_metrics
from earmark.metrics.engine.recording import Source
from earmark.metrics.engine.scorer import Scorer
from earmark.metrics.options import Options
from earmark.metrics.table import ScoreRow, score_columns, score_row
from earmark.services.isolation import CRASHED, allowance, tie_to_parent, time_limit

T = TypeVar("T")


class PairScorer:
    """Its process starts with the first pair, and again after a crash."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._turn = threading.Lock()

    def score(self, reference: Source, test: Source) -> ScoreRow:
        return self._run(_score, reference, test, Options())

    def plot(self, reference: Source, test: Source, options: Options) -> bytes:
        """A PNG."""
        return self._run(_plot, reference, test, options)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None

    def _run(
        self, work: Callable[[Source, Source, Options], T], reference: Source, test: Source, options: Options
    ) -> T:
        with self._turn:
            self._pool = self._pool or ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), tie_to_parent
            )
            try:
                return self._pool.submit(work, reference, test, options).result()
            except BrokenProcessPool as error:
                self.close()
                raise BadInput(CRASHED) from error


def _score(reference: Source, test: Source, options: Options) -> ScoreRow:
    metrics = choose_metrics(None, options)
    scorer = Scorer(reference, metrics, options)
    with time_limit(allowance((pair := scorer.pair(test)).seconds)):
        row = score_row("", "", scorer.score_pair(pair), score_columns(metrics))
    return {column: cell for column, cell in row.items() if column not in {"system", "utterance"}}


def _plot(reference: Source, test: Source, options: Options) -> bytes:
    from earmark.report.pair_plot import draw_pair  # matplotlib is slow to import

    pair, picture = Scorer(reference, [], options).pair(test), io.BytesIO()
    with time_limit(allowance(pair.seconds)):
        draw_pair(pair, picture, kind="png")
    return picture.getvalue()
