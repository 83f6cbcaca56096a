"""`earmark score`: objective scores for files and folders, with no server."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.errors import BadInput
from earmark.formats.model_files import read_model_bytes
from earmark.formats.names import natural_key
from earmark.metrics import Score, choose_metrics
from earmark.metrics.engine.scorer import Scorer
from earmark.metrics.options import DIGEST_LENGTH, Options
from earmark.metrics.table import NO_REFERENCE, ScoreRow, score_columns, score_row, unscored
from earmark.offline.isolation import (
    CRASHED,
    Progress,
    allowance,
    no_progress,
    process_count,
    run_isolated,
    time_limit,
)
from earmark.offline.pairing import FilePair, Files, pair_up

if TYPE_CHECKING:
    from earmark.voice.inversion.model import Model

_PICTURE_SUFFIXES = {".png", ".svg", ".pdf"}
_LONGEST_LIMIT = 7 * 24 * 3600


def score(
    reference: str | Path,
    *tests: str | Path,
    metrics: str | Iterable[str] | None = None,
    labels: str | Path | None = None,
    inversion: str | Path | None = None,
    ema: str | Path | None = None,
    strip: str | Iterable[str] = (),
    plot: str | Path | None = None,
    jobs: int | None = 1,
    timeout: float | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> list[ScoreRow]:
    """One row per test file. Options are named as on the command line; `jobs=None` takes every core."""
    if unknown := settings.keys() - ({field.name for field in fields(Options)} - {"events"}):
        raise BadInput(f"score has no option {min(unknown)!r}")
    processes = process_count(jobs)
    if timeout is not None and not 0 < timeout <= _LONGEST_LIMIT:
        raise BadInput("timeout is the seconds that one pair may take, up to a week")
    if ema and not inversion:
        raise BadInput("--ema needs a model to estimate the movements with: give --inversion")
    model, digest = _load_model(Path(inversion)) if inversion else (None, None)
    events: Any = "auto" if labels == "auto" else "labels" if labels else None
    options = Options(**settings, events=events, inversion=digest, ema=bool(ema))
    pairs = pair_up(
        Path(reference),
        [Path(test) for test in tests],
        options,
        labels=Path(labels) if labels and options.events == "labels" else None,
        ema=Path(ema) if ema else None,
        strip=[strip] if isinstance(strip, str) else list(strip),
    )
    available = set().union(*(pair.allows() for pair in pairs))
    if not available:
        raise BadInput(
            f"{pairs[0].test}: cepstra can be scored against cepstra only, and not against audio or F0"
        )
    chosen = choose_metrics(metrics, options, available=available)
    ready_cepstra = any(pair.test.cepstra for pair in pairs)
    columns = score_columns(chosen, sweep=options.sweep, ready_cepstra=ready_cepstra)
    if plot and Path(plot).suffix.lower() in _PICTURE_SUFFIXES and len(pairs) > 1:
        raise BadInput(f"{plot}: there are {len(pairs)} pairs to plot; give --plot a folder")

    work = _Work([metric.name for metric in chosen], options, model, Path(plot) if plot else None, timeout)
    rows = []
    for pair, scores in run_isolated(work, _batches(pairs, processes), processes=processes):
        rows.append(score_row(pair.system, pair.utterance, scores or unscored(chosen, CRASHED), columns))
        progress(len(rows), len(pairs))
    return sorted(rows, key=lambda row: (natural_key(str(row["system"])), natural_key(str(row["utterance"]))))


def _load_model(path: Path) -> tuple["Model", str]:
    from earmark.voice.inversion.model import decode_model  # kept off a plain start

    data = read_model_bytes(path)
    return decode_model(data, str(path)), hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def _batches(pairs: Sequence[FilePair], processes: int) -> list[list[FilePair]]:
    """By reference, so that each is analysed once, unless that would leave processes idle."""
    most = math.ceil(len(pairs) / processes)
    ordered = sorted(pairs, key=lambda pair: str(pair.reference))
    groups = [list(group) for _, group in groupby(ordered, lambda pair: pair.reference)]
    return [group[start : start + most] for group in groups for start in range(0, len(group), most)]


@dataclass
class _Work:
    """What each process does. It keeps the analysis of the last reference."""

    metrics: Sequence[str]
    options: Options
    model: "Model | None"
    plot: Path | None
    timeout: float | None
    last: tuple[Files, Scorer] | None = None

    def __call__(self, pair: FilePair) -> dict[str, Score]:
        metrics = choose_metrics(self.metrics, self.options)
        if pair.reference is None:
            return unscored(metrics, NO_REFERENCE)
        try:
            with time_limit(self.timeout or allowance(0)):
                if self.last is None or self.last[0] != pair.reference:
                    self.last = (
                        pair.reference,
                        Scorer(
                            replace(pair.reference.read(self.options), inverter=self.model),
                            metrics,
                            self.options,
                        ),
                    )
                scorer = self.last[1]
                analysed = scorer.pair(pair.test.read(self.options))
        except BadInput as error:
            return unscored(metrics, str(error))
        with time_limit(self.timeout or allowance(analysed.seconds)):
            scores = scorer.score_pair(analysed)
            if self.plot:
                from earmark.report.plots.pictures import save_pictures  # matplotlib is slow to import

                is_file = self.plot.suffix.lower() in _PICTURE_SUFFIXES
                path = self.plot if is_file else self.plot / pair.system / f"{pair.utterance}.png"
                save_pictures(analysed, path, title=f"{pair.system}/{pair.utterance}")
        return scores
