"""`earmark score`: objective scores for files, folders and arrays, with no server."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from earmark.errors import BadInput
from earmark.formats.corpus.sources import OnDisk
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.metadata import MetadataColumns
from earmark.formats.tables.sheets import TableSource
from earmark.metrics import Metric, all_metrics, choose_metrics
from earmark.metrics.engine import Request
from earmark.metrics.options import Options
from earmark.metrics.registry import PURPOSES, metric_names, scores_reference, what_it_lacks
from earmark.metrics.table import ScoreRow, reserved_columns, score_columns, score_row
from earmark.offline.isolation import Progress, no_progress
from earmark.offline.pairing import Clip, Inputs, pair_up, read_inputs
from earmark.offline.scorer import AudioLike
from earmark.offline.scoring import Plots, Setup, score_requests
from earmark.offline.scratch import Scratch

_PICTURE_SUFFIXES = {".png", ".svg", ".pdf"}

log = logging.getLogger("earmark")


def score(
    *audio: AudioLike | Mapping[str, AudioLike],
    reference: AudioLike | Mapping[str, AudioLike] | None = None,
    no_reference: bool = False,
    utterances: TableSource | None = None,
    metrics: str | Iterable[str] | None = None,
    language: str | None = None,
    labels: str | Path | None = None,
    ema: str | Path | None = None,
    strip: str | Iterable[str] = (),
    plot: str | Path | None = None,
    jobs: int | None = 1,
    timeout: float | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> list[ScoreRow]:
    """One row for each clip, as `earmark score` prints them. Options are named as on the command line.

    One argument is a folder of systems. Of several, the first is the reference and the rest are systems,
    unless `reference` names one of them or `no_reference` is set. An argument is a path, "NAME=PATH",
    `(samples, rate)` from numpy or torch, or a dict of those by utterance. `utterances` is a path or a
    DataFrame. `jobs=None` takes every core.

    >>> import numpy as np
    >>> tone = 0.5 * np.sin(2 * np.pi * 200 * np.arange(16_000) / 16_000)
    >>> [row] = score((tone, 16_000), (tone, 16_000), metrics="mcd,duration")
    >>> row["mcd"], row["duration"]
    (0.0, 1.0)
    >>> rows = score({"a": (tone, 16_000), "b": (tone[:4000], 16_000)}, metrics="duration")
    >>> [(row["utterance"], row["duration"]) for row in rows]
    [('a', 1.0), ('b', 0.25)]
    """
    setup = Setup.of(labels=labels, ema=ema, **settings)
    affixes = [strip] if isinstance(strip, str) else list(strip)
    if not isinstance(reference, str | os.PathLike | None):  # audio, and not a system's name
        audio, reference = (reference, *audio), None
    with ExitStack() as closing:
        source, scratch = OnDisk(closing=closing), Scratch(closing)
        compares = len(audio) > 1 and not (reference or no_reference)
        inputs = read_inputs(
            source,
            scratch.arguments(audio, first_is_reference=compares),
            None if utterances is None else read_utterances(utterances, source),
            reference=None if reference is None else os.fspath(reference),
            no_reference=no_reference,
            strip=affixes,
        )
        scratch.check_room(inputs)
        clips = pair_up(
            inputs,
            setup.options,
            scratch.path_of,
            labels=Path(labels) if labels and labels != "auto" else None,
            ema=Path(ema) if ema else None,
            strip=affixes,
        )
        chosen = _choose(metrics, inputs, clips, setup.options)
        if not scores_reference(chosen):
            clips = [clip for clip in clips if clip.system != inputs.reference_system]
        requests = [_request(clip, inputs, language) for clip in clips]
        plots = _plots(Path(plot), clips) if plot else {}
        scores = score_requests(
            requests, chosen, setup, jobs=jobs, timeout=timeout, plots=plots, progress=progress
        )

    corpus, taken = inputs.corpus, [*reserved_columns(), *all_metrics()]
    metadata = MetadataColumns(corpus.utterances.values(), corpus.systems.values(), taken=taken)
    ready_cepstra = any(clip.test.cepstra for clip in clips)
    columns = score_columns(
        chosen, sweep=setup.options.sweep, ready_cepstra=ready_cepstra, metadata=metadata.columns
    )
    rows = []
    for clip, clip_scores in zip(clips, scores, strict=True):
        row = score_row(clip.system, clip.utterance, clip_scores, columns)
        row["note"] = scratch.without_its_paths(str(row["note"]))
        rows.append(row | metadata.cells(clip.utterance, clip.system))
    return rows


def _request(clip: Clip, inputs: Inputs, language: str | None = None) -> Request:
    utterance = inputs.corpus.utterances[clip.utterance]
    is_reference = clip.system == inputs.reference_system
    language = utterance.language or language
    return Request(clip.test, clip.reference, clip.prompt, utterance.text, language, is_reference)


def _choose(
    names: str | Iterable[str] | None, inputs: Inputs, clips: Sequence[Clip], options: Options
) -> list[Metric]:
    """By default, whatever can be computed for at least one clip."""
    available = {need for clip in clips for need in clip.allows()}
    if not available:
        raise BadInput(
            f"{clips[0].test}: cepstra can be scored against cepstra only, not against audio or F0"
        )
    at_hand = {name for clip in clips for name in _request(clip, inputs).at_hand}
    if inputs.is_comparison:
        at_hand.add("reference")
    wanted = None if names is None else metric_names(names)
    for name in (name for purpose in wanted or () for name in PURPOSES.get(purpose, ())):
        if lack := what_it_lacks(all_metrics()[name], options, at_hand):
            log.warning("Left out: %s", lack)
    default = None if inputs.is_comparison else "all"
    return choose_metrics(wanted, options, available=available, inputs=at_hand, default=default)


def _plots(plot: Path, clips: Sequence[Clip]) -> Plots:
    pairs = {index: clip for index, clip in enumerate(clips) if clip.reference}
    is_file = plot.suffix.lower() in _PICTURE_SUFFIXES
    if not pairs:
        raise BadInput("--plot draws a clip against its reference, and no clip has one")
    if is_file and len(pairs) > 1:
        raise BadInput(f"{plot}: there are {len(pairs)} pairs to plot; give --plot a folder")
    names = {index: f"{clip.system}/{clip.utterance}" for index, clip in pairs.items()}
    return {index: (plot if is_file else plot / f"{name}.png", name) for index, name in names.items()}
