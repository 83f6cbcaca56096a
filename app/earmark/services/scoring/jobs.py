"""What a worker does with a task: it loads the inputs, computes the missing scores, and stores them."""

import base64
import logging
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa

from earmark.errors import BadInput, NotFound
from earmark.formats.audio.decoding import Audio, AudioStream
from earmark.formats.ema.reader import Ema
from earmark.formats.tracks.contours import Track
from earmark.formats.tracks.labels import Event
from earmark.methods.grouping import group_by
from earmark.metrics import Metric, Score
from earmark.metrics.engine import Engine, Request
from earmark.metrics.options import Options
from earmark.metrics.recording import Source
from earmark.metrics.registry import needs_language
from earmark.offline.isolation import analysis_limit
from earmark.pretrained.languages import detect_language
from earmark.services.core.context import Context
from earmark.services.core.score_settings import require_allowed
from earmark.services.scoring import queries
from earmark.services.scoring.tasks import Side, State, Task, Text
from earmark.storage.files.file_uses import files_in_use, lock_files
from earmark.storage.score_rows import text_digest
from earmark.voice.inversion.model import Model, decode_model

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class Undecoded:
    """A source whose audio is still a file, so that another process can decode it."""

    identity: Hashable
    path: Path = field(compare=False)
    name: str = field(compare=False)
    rest: Source = field(default_factory=Source, compare=False)

    def read(self, options: Options) -> Source:
        with self.path.open("rb") as file:
            return replace(self.rest, audio=Audio.of(AudioStream(file, self.name)))


def compute(context: Context, tasks: Sequence[Task]) -> dict[Task, dict[str, Score]]:
    """Only the scores that are not stored yet. Raises NotFound if an input has been removed."""
    with context.db.read() as connection:
        missing = {task: _missing(connection, task) for task in tasks}
    results: dict[Task, dict[str, Score]] = {task: {} for task in tasks}
    for (names, options), alike in group_by(tasks, lambda task: (missing[task], task.options)).items():
        wanted = [metric for metric in alike[0].chosen_metrics() if metric.name in names]
        refused = _refusals(context, wanted, options)
        for task in alike:
            results[task] |= refused
        if metrics := [metric for metric in wanted if metric.name not in refused]:
            requests = _requests(context, alike, metrics)
            engine = _engine(replace(options, device=context.settings.device))
            for task, result in zip(alike, engine.score(requests, metrics), strict=True):
                results[task] |= result.scores
                for error in result.errors.values():
                    log.warning("Cannot score %s: %s", task.test.audio, error)
    return results


def _refusals(context: Context, metrics: Sequence[Metric], options: Options) -> dict[str, Score]:
    """An imported experiment may name any model, and the owner may have changed the list."""
    refused = {}
    for metric in metrics:
        try:
            require_allowed([metric], options, context.settings)
        except BadInput as error:
            refused[metric.name] = Score(None, str(error), failed=True)
    return refused


def _requests(context: Context, tasks: Sequence[Task], metrics: Sequence[Metric]) -> list[Request]:
    """The tasks are of one experiment. A language that stays unknown gives an empty score with the cure."""
    requests = [request_of(context, task) for task in tasks]
    unnamed = [task.text for task in tasks if task.text and not task.language]
    if not (unnamed and needs_language(metrics)):
        return requests
    with context.db.read() as connection:
        texts = queries.texts_without_language(connection, unnamed[0].experiment_id)
    try:
        detected = detect_language(texts)
    except BadInput:
        return requests
    return [replace(request, language=request.language or detected) for request in requests]


def save(context: Context, results: Mapping[Task, Mapping[str, Score]]) -> None:
    """An upsert, since a job may run twice. Scores of inputs that were deleted meanwhile are dropped."""
    with context.db.write() as connection:
        lock_files(connection)
        for task, scores in results.items():
            audio = {side.audio for side in (task.test, task.reference, task.prompt) if side}
            if files_in_use(connection, audio) != audio or (task.text and not _text(connection, task.text)):
                continue
            if rows := [task.keys[name]._asdict() | asdict(score) for name, score in scores.items()]:
                queries.save_scores(connection, rows)
            failures = _failures(connection, task)
            has_failed = any(failures.get(key.key) for key in task.keys.values())
            queries.finish_task(connection, task.id, State.FAILED if has_failed else State.DONE)


def save_failure(context: Context, tasks: Sequence[Task], reason: str) -> None:
    """The scores that they already have stay."""
    failure = Score(None, reason, failed=True)
    with context.db.read() as connection:
        results = {task: dict.fromkeys(_missing(connection, task), failure) for task in tasks}
    save(context, results)


def request_of(context: Context, task: Task) -> Request:
    """Raises NotFound if an input has been removed, and OSError if the audio store cannot be reached."""
    text = None
    if task.text:
        with context.db.read() as connection:
            if not (text := _text(connection, task.text)):
                raise NotFound("the text has been changed")
    return Request(
        load_source(context, task.test, "the stored clip"),
        load_source(context, task.reference, "the stored reference") if task.reference else None,
        load_source(context, task.prompt, "the stored prompt") if task.prompt else None,
        text,
        task.language,
    )


def load_source(context: Context, side: Side, name: str) -> Undecoded:
    def content(digest: str) -> Any:
        with context.db.read() as connection:
            return queries.annotation_content(connection, digest)

    source = Source()
    if side.contour:
        source = replace(source, contour=Track(*np.array(content(side.contour), float)))
    if side.labels:
        source = replace(source, events=[Event(*event) for event in content(side.labels)])
    if side.ema:
        source = replace(source, ema=unpack_ema(content(side.ema)))
    if side.model:
        source = replace(source, inverter=_inverter(context.audio.path(side.model)))
    return Undecoded(side, context.audio.path(side.audio), name, source)


def pack_ema(ema: Ema) -> dict[str, Any]:
    rows = np.column_stack([ema.times, ema.positions]).astype("<f8")
    return {"channels": ema.channels, "rows": base64.b64encode(zlib.compress(rows.tobytes())).decode()}


def unpack_ema(content: Mapping[str, Any]) -> Ema:
    values = np.frombuffer(zlib.decompress(base64.b64decode(content["rows"])), "<f8")
    rows = values.reshape(-1, 1 + len(content["channels"]))
    return Ema(rows[:, 0], rows[:, 1:], tuple(content["channels"]))


@lru_cache(1)
def _engine(options: Options) -> Engine:
    """Kept between jobs, so that a prompt which many utterances share is analysed once."""
    return Engine(options, cache_mb=32, time_limit=analysis_limit)


@lru_cache(1)
def _inverter(path: Path) -> Model:
    if not path.exists():
        raise NotFound("the model has been removed")
    return decode_model(path.read_bytes(), "the model")


def _text(connection: sa.Connection, wanted: Text) -> str:
    """Empty if it has been changed or deleted."""
    text = queries.text(connection, wanted.experiment_id, wanted.utterance)
    return text if text_digest(text) == wanted.digest else ""


def _failures(connection: sa.Connection, task: Task) -> dict[str, bool]:
    return queries.failures(connection, task.reference.audio if task.reference else "", task.test.audio)


def _missing(connection: sa.Connection, task: Task) -> tuple[str, ...]:
    stored = _failures(connection, task)
    return tuple(name for name, key in task.keys.items() if key.key not in stored)
