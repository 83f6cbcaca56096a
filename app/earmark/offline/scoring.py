"""Scores many clips in child processes, so that a file which crashes the analysis fails alone."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.errors import BadInput
from earmark.formats.model_files import read_model_bytes
from earmark.metrics import Metric, Score
from earmark.metrics.engine import Engine, Request, requests_at_once
from earmark.metrics.options import DIGEST_LENGTH, Options
from earmark.metrics.registry import EVERY_INPUT, choose_metrics
from earmark.metrics.table import unscored
from earmark.offline.isolation import (
    CRASHED,
    Progress,
    analysis_limit,
    no_progress,
    process_count,
    run_isolated,
    time_limit,
)

if TYPE_CHECKING:
    from earmark.voice.inversion.model import Model as Inverter

Plots = Mapping[int, tuple[Path, str]]  # by the request's index: the picture's path and title
_Task = list[tuple[int, Request]]  # the requests that are scored in one call, each with its index

_LONGEST_TIMEOUT = 7 * 24 * 3600


@dataclass(frozen=True)
class Setup:
    options: Options
    inverter: "Inverter | None" = None

    @classmethod
    def of(
        cls,
        *,
        labels: str | Path | None = None,
        inversion: str | Path | None = None,
        ema: str | Path | None = None,
        **settings: Any,
    ) -> "Setup":
        """From options that are named as on the command line."""
        if unknown := settings.keys() - ({field.name for field in fields(Options)} - {"events"}):
            raise BadInput(f"score has no option {min(unknown)!r}")
        if ema and not inversion:
            raise BadInput("--ema needs a model to estimate the movements with: give --inversion")
        if labels:
            settings["events"] = "auto" if labels == "auto" else "labels"
        if not inversion:
            return cls(Options(**settings))
        from earmark.voice.inversion.model import decode_model  # slow to import

        data = read_model_bytes(Path(inversion))
        digest = hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]
        return cls(Options(**settings, inversion=digest, ema=bool(ema)), decode_model(data, str(inversion)))


def score_requests(
    requests: Sequence[Request],
    metrics: Sequence[Metric],
    setup: Setup,
    *,
    jobs: int | None = 1,
    timeout: float | None = None,
    plots: Plots | None = None,
    progress: Progress = no_progress,
) -> list[dict[str, Score]]:
    """The scores of each request, in order. `jobs=None` takes every core."""
    processes = process_count(jobs)
    if timeout is not None and not 0 < timeout <= _LONGEST_TIMEOUT:
        raise BadInput("timeout is the seconds that one pair may take, up to a week")
    work = _Work([metric.name for metric in metrics], setup, timeout, plots or {})
    scores: dict[int, dict[str, Score]] = {}
    batches = _batches(requests, processes, requests_at_once(metrics))
    while batches:
        suspects: _Task = []
        for task, results in run_isolated(work, batches, processes=processes):
            if results is None and len(task) > 1:
                suspects += task
                continue
            for (index, _), result in zip(task, results or [unscored(metrics, CRASHED)], strict=True):
                scores[index] = result
                progress(len(scores), len(requests))
        batches = [[[suspect]] for suspect in suspects]
    return [scores[index] for index in range(len(requests))]


def _batches(requests: Sequence[Request], processes: int, at_once: int) -> list[list[_Task]]:
    """Each batch goes to one process. Clips of one reference stay together, so that it is analysed once."""
    most = math.ceil(len(requests) / processes)  # or some processes would be idle
    ordered = sorted(enumerate(requests), key=lambda entry: (str(entry[1].prompt), entry[1].is_reference))
    groups: dict[object, _Task] = defaultdict(list)
    for index, request in ordered:
        groups[request.reference or request.test].append((index, request))
    if at_once > 1:
        entries, size = [entry for group in groups.values() for entry in group], min(at_once, most)
        return [[entries[start : start + size]] for start in range(0, len(entries), size)]
    return [
        [[entry] for entry in group[start : start + most]]
        for group in groups.values()
        for start in range(0, len(group), most)
    ]


@dataclass
class _Work:
    """What each process does. Metrics go by name, as their functions cannot be sent to another process."""

    names: Sequence[str]
    setup: Setup
    timeout: float | None
    plots: Plots

    def __call__(self, task: _Task) -> list[dict[str, Score]]:
        metrics = choose_metrics(self.names, self.setup.options, inputs=EVERY_INPUT)
        results = self._engine.score([request for _, request in task], metrics)
        for (index, _), result in zip(task, results, strict=True):
            if index in self.plots and result.pair and "reference" in result.pair.inputs:
                from earmark.report.plots.pictures import save_pictures  # matplotlib is slow to import

                path, title = self.plots[index]
                with self._limit(result.pair.seconds, 1):
                    save_pictures(result.pair, path, title=title)
        return [result.scores for result in results]

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.setup.options, inverter=self.setup.inverter, time_limit=self._limit)

    def _limit(self, seconds: float, clips: int) -> AbstractContextManager[None]:
        return time_limit(self.timeout * clips) if self.timeout else analysis_limit(seconds, clips)
