"""Scores one uploaded pair at once, outside the web process, and stores nothing."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from earmark.errors import BadInput
from earmark.formats.audio import Audio
from earmark.metrics import choose_metrics
from earmark.metrics.base import Options
from earmark.metrics.table import ScoreRow, score_row
from earmark.services.isolation import CRASHED, tie_to_parent


class PairScorer:
    """Its process starts with the first pair, and again after a crash."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._turn = threading.Lock()

    def score(self, reference: Audio, test: Audio) -> ScoreRow:
        with self._turn:
            self._pool = self._pool or ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), tie_to_parent
            )
            try:
                return self._pool.submit(_score, reference, test).result()
            except BrokenProcessPool as error:
                self.close()
                raise BadInput(CRASHED) from error

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None


def _score(reference: Audio, test: Audio) -> ScoreRow:
    from earmark.metrics.engine.pair import Scorer  # loads the native libraries

    metrics = choose_metrics(None)
    row = score_row("", "", Scorer(reference, metrics, Options()).score(test), metrics)
    return {column: cell for column, cell in row.items() if column not in {"system", "utterance"}}
