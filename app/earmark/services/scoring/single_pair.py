"""Scores or draws one pair at once, outside the web process, and stores nothing."""

import shutil
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

from earmark.errors import BadInput, NotFound, Undefined
from earmark.formats.audio.decoding import check_file_size
from earmark.metrics import choose_metrics
from earmark.metrics.engine import Engine, Request
from earmark.metrics.options import Options
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.metrics.table import ScoreRow
from earmark.offline.isolation import CRASHED, OneProcess, analysis_limit
from earmark.services.scoring.jobs import Undecoded

if TYPE_CHECKING:
    from earmark.report.plots.pictures import Subject

T = TypeVar("T")


class PairScorer:
    def __init__(self) -> None:
        self._process = OneProcess(partial(BadInput, CRASHED))
        self._turn = threading.Lock()  # so that a pair that crashes it fails alone

    def score(self, reference: Undecoded, test: Undecoded) -> ScoreRow:
        return self._run(partial(_score, Request(test, reference)))

    def plot(self, reference: Undecoded, test: Undecoded, options: Options, subject: "Subject") -> bytes:
        """A PNG."""
        return self._run(partial(_plot, reference, test, options, subject))

    def close(self) -> None:
        self._process.close()

    def _run(self, work: Callable[[], T]) -> T:
        with self._turn, self._process.pool() as pool:
            return pool.submit(work).result()


def save_upload(upload: IO[bytes], name: str, path: Path) -> Undecoded:
    """Copies an upload to where the other process can read it."""
    check_file_size(upload.seek(0, 2), name)
    upload.seek(0)
    with path.open("wb") as copy:
        shutil.copyfileobj(upload, copy)
    return Undecoded(path, path, name)


def _score(request: Request) -> ScoreRow:
    return Engine(Options(), time_limit=analysis_limit).score_one(request, choose_metrics())


def _plot(reference: Undecoded, test: Undecoded, options: Options, subject: "Subject") -> bytes:
    from earmark.report.plots.pictures import picture  # matplotlib is slow to import

    against = Recording(reference.read(options), options, role="reference")
    pair = Pair(Recording(test.read(options), options, role="file"), {"reference": against})
    try:
        with analysis_limit(pair.seconds):
            return picture(pair, subject)
    except Undefined as why:
        raise NotFound(f"there is nothing to draw: {why}") from why
