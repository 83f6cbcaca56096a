"""Scores many clips in child processes, so that a file which crashes the analysis fails alone."""

import hashlib
import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from earmark.errors import BadInput
from earmark.formats.model_files import read_model_bytes
from earmark.metrics import Metric, Score
from earmark.metrics.engine import Engine, Request, requests_at_once
from earmark.metrics.options import DIGEST_LENGTH, Options
from earmark.metrics.pair import Pair
from earmark.metrics.registry import EVERY_INPUT, choose_metrics, model_names
from earmark.metrics.table import without_inputs
from earmark.offline.isolation import (
    CRASHED,
    Progress,
    analysis_limit,
    no_progress,
    process_count,
    run_isolated,
    time_limit,
)
from earmark.offline.preparing import can_fork, check_packages, prepare_apart, with_languages
from earmark.offline.score_cache import ScoreCache
from earmark.pretrained.devices import CPU, copies_that_fit, dedicate_process

if TYPE_CHECKING:
    from earmark.voice.inversion.model import Model as Inverter

Plots = Mapping[int, tuple[Path, str]]  # by the request's index: the picture's path and title

_LONGEST_TIMEOUT = 7 * 24 * 3600

log = logging.getLogger("earmark")


class _Entry(NamedTuple):
    place: int  # among the requests
    request: Request
    names: tuple[str, ...]  # of the metrics that it still needs


_Task = list[_Entry]  # what is scored in one call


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
        settings |= {
            name: os.fspath(settings[name]) for name in ("asr", "speaker_model") if settings.get(name)
        }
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
    cores, cache = process_count(jobs), None
    if timeout is not None and not 0 < timeout <= _LONGEST_TIMEOUT:
        raise BadInput("timeout is the seconds that one pair may take, up to a week")
    check_packages(metrics)
    requests, processes = with_languages(requests, metrics), cores
    if models := model_names(metrics, setup.options):
        prepared = prepare_apart(metrics, setup.options)
        setup, cache = replace(setup, options=prepared.options), ScoreCache(prepared.settings)
        processes = copies_that_fit(models, setup.options.device or CPU, at_most=cores)
    scores = [cache.get(request, metrics) if cache and not plots else {} for request in requests]
    entries = _unfinished(requests, metrics, scores)
    done = len(requests) - len(entries)
    if models:
        log.info(
            "Models run on %s. %d of %d clips were scored before.", setup.options.device, done, len(requests)
        )
    progress(done, len(requests))

    batches = _batches(entries, processes, requests_at_once(metrics, setup.options.device))
    work = _Work(setup, timeout, plots or {})
    if models and not can_fork():
        processes = 0
    elif models and batches:
        work.threads = max(cores // min(processes, len(batches)), 1)
    for (place, request, _), new in _results(work, batches, processes):
        scores[place] |= new
        if cache:
            cache.put(request, metrics, scores[place])
        progress(done := done + 1, len(requests))
    return scores


def _unfinished(
    requests: Sequence[Request], metrics: Sequence[Metric], scores: Sequence[dict[str, Score]]
) -> list[_Entry]:
    """Also fills in the scores that have no inputs."""
    entries = []
    for place, (request, known) in enumerate(zip(requests, scores, strict=True)):
        known |= without_inputs(metrics, request.at_hand, is_reference=request.is_reference)
        if names := tuple(metric.name for metric in metrics if metric.name not in known):
            entries.append(_Entry(place, request, names))
    return entries


def _results(
    work: "_Work", batches: list[list[_Task]], processes: int
) -> Iterator[tuple[_Entry, dict[str, Score]]]:
    """The clips of a task that crashed are tried again singly."""
    while batches:
        suspects: _Task = []
        for task, results in run_isolated(work, batches, processes=processes):
            if results is None and len(task) > 1:
                suspects += task
            else:
                yield from zip(
                    task, results or [dict.fromkeys(task[0].names, Score(None, CRASHED))], strict=True
                )
        batches = [[[suspect]] for suspect in suspects]


def _batches(entries: Sequence[_Entry], processes: int, at_once: int) -> list[list[_Task]]:
    """Each batch goes to one process. Clips of one reference stay together, so that it is analysed once."""
    most = max(math.ceil(len(entries) / processes), 1)  # or some processes would be idle
    groups: dict[object, _Task] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (str(entry.request.prompt), entry.request.is_reference)):
        groups[entry.request.reference or entry.request.test].append(entry)
    if at_once > 1:
        ordered, size = [entry for group in groups.values() for entry in group], min(at_once, most)
        return [[ordered[start : start + size]] for start in range(0, len(ordered), size)]
    return [
        [[entry] for entry in group[start : start + most]]
        for group in groups.values()
        for start in range(0, len(group), most)
    ]


@dataclass
class _Work:
    """What each process does. Metrics go by name, as their functions cannot be sent to another process."""

    setup: Setup
    timeout: float | None
    plots: Plots
    threads: int | None = None  # for its models; None in the caller's own process

    def __call__(self, task: _Task) -> list[dict[str, Score]]:
        if self.threads:
            dedicate_process(self.threads)
        scores = {}
        for names in dict.fromkeys(entry.names for entry in task):
            alike = [entry for entry in task if entry.names == names]
            metrics = choose_metrics(names, self.setup.options, inputs=EVERY_INPUT)
            for entry, result in zip(
                alike, self._engine.score([e.request for e in alike], metrics), strict=True
            ):
                scores[entry.place] = result.scores
                if entry.place in self.plots and result.pair and "reference" in result.pair.inputs:
                    self._plot(result.pair, *self.plots[entry.place])
        return [scores[entry.place] for entry in task]

    def _plot(self, pair: Pair, path: Path, title: str) -> None:
        from earmark.report.plots.pictures import save_pictures  # matplotlib is slow to import

        with self._limit(pair.seconds, 1):
            save_pictures(pair, path, title=title)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.setup.options, inverter=self.setup.inverter, time_limit=self._limit)

    def _limit(self, seconds: float, clips: int) -> AbstractContextManager[None]:
        return time_limit(self.timeout * clips) if self.timeout else analysis_limit(seconds, clips)
