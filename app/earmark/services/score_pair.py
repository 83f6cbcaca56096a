"""Scores or draws one pair at once, outside the web process, and stores nothing."""

import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from earmark.errors import BadInput, NotFound, Undefined
from earmark.metrics import choose_metrics
from earmark.metrics.engine.recording import Source
from earmark.metrics.engine.scorer import Scorer
from earmark.metrics.options import Options
from earmark.metrics.table import ScoreRow, score_columns, score_row
from earmark.services.isolation import CRASHED, allowance, tie_to_parent, time_limit

if TYPE_CHECKING:
    from earmark.report.pictures import Subject

T = TypeVar("T")


class PairScorer:
    """Its process starts with the first pair, and again after a crash."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._turn = threading.Lock()

    def score(self, reference: Source, test: Source) -> ScoreRow:
        return self._run(_score, reference, test, Options())

    def plot(self, reference: Source, test: Source, options: Options, subject: "Subject") -> bytes:
        """A PNG."""
        return self._run(partial(_plot, subject=subject), reference, test, options)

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


def _plot(reference: Source, test: Source, options: Options, *, subject: "Subject") -> bytes:
    from earmark.report.pictures import picture  # matplotlib is slow to import

    pair = Scorer(reference, [], options).pair(test)
    try:
        with time_limit(allowance(pair.seconds)):
            return picture(pair, subject)
    except Undefined as why:
        raise NotFound(f"there is nothing to draw: {why}") from why
