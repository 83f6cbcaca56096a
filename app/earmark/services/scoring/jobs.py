"""One pair to score, named by content hashes: what it is made of, and where its scores are stored."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from earmark.errors import NotFound
from earmark.formats.audio.decoding import Audio, AudioStream
from earmark.formats.ema.reader import Ema
from earmark.formats.tracks.contours import Track
from earmark.formats.tracks.labels import Event
from earmark.metrics import Score, choose_metrics
from earmark.metrics.engine.recording import Source
from earmark.metrics.options import Options
from earmark.services.core.context import Context
from earmark.storage.database import upsert
from earmark.storage.files.file_uses import files_in_use, lock_files
from earmark.storage.schema import annotations, scores
from earmark.voice.inversion.model import Model, decode_model


def imported_prefix(experiment_id: str) -> str:
    """Starts the keys of imported scores. Anyone can write an archive, so its scores are not shared."""
    return f"imported {experiment_id}|"


Digest = TypeVar("Digest", str, sa.ColumnElement[str])  # a value, or a column of them


@dataclass(frozen=True, order=True)
class Side:
    audio: str
    contour: str = ""
    labels: str = ""
    ema: str = ""
    model: str = ""


@dataclass(frozen=True)
class StoredPair:
    reference: Side
    test: Side
    options: Options

    def recipes(self) -> dict[str, str]:
        reference = self.reference
        return recipes(self.options, reference.contour, self.test.contour, reference.labels, reference.ema)

    def rows(self, prefix: str = "") -> sa.ColumnElement[bool]:
        return sa.and_(
            scores.c.reference_audio == self.reference.audio,
            scores.c.test_audio == self.test.audio,
            scores.c.key.in_([prefix + recipe for recipe in self.recipes().values()]),
        )


def recipes(
    options: Options, reference_contour: Digest, test_contour: Digest, labels: Digest, ema: Digest
) -> dict[str, Digest | str]:
    """By metric: its signature, and whatever else but the audio its score depends on."""
    depends = {"f0": [reference_contour, test_contour], "events": [labels], "ema": [ema]}
    found: dict[str, Any] = {}
    for name, signature, needs in _signatures(options):
        found[name] = signature
        for digest in (digest for need in needs for digest in depends.get(need, ())):
            found[name] = found[name] + "|" + digest
    return found


@lru_cache(64)
def _signatures(options: Options) -> list[tuple[str, str, tuple[str, ...]]]:
    return [
        (m.name, m.signature(vars(options)) + "|swept" * (options.sweep and bool(m.sweep_columns)), m.needs)
        for m in choose_metrics(None, options)
    ]


@dataclass(frozen=True)
class Undecoded:
    """A source whose audio is still a file, so that another process can decode it."""

    path: Path
    name: str
    rest: Source = field(default_factory=Source)

    def decode(self) -> Source:
        with self.path.open("rb") as file:
            return replace(self.rest, audio=Audio.of(AudioStream(file, self.name)))


def load_source(context: Context, side: Side, name: str) -> Undecoded:
    """Raises NotFound if its contour, labels, EMA or model are gone, and OSError if the store is."""
    source = Source()
    if side.contour:
        source = replace(source, contour=Track(*np.array(_content(context, side.contour), float)))
    if side.labels:
        source = replace(source, events=[Event(*event) for event in _content(context, side.labels)])
    if side.ema:
        source = replace(source, ema=unpack_ema(_content(context, side.ema)))
    if side.model:
        source = replace(source, inverter=_model(context.audio.path(side.model)))
    return Undecoded(context.audio.path(side.audio), name, source)


def pack_ema(ema: Ema) -> dict[str, Any]:
    rows = np.column_stack([ema.times, ema.positions]).astype("<f8")
    return {"channels": ema.channels, "rows": base64.b64encode(zlib.compress(rows.tobytes())).decode()}


def unpack_ema(content: Mapping[str, Any]) -> Ema:
    values = np.frombuffer(zlib.decompress(base64.b64decode(content["rows"])), "<f8")
    rows = values.reshape(-1, 1 + len(content["channels"]))
    return Ema(rows[:, 0], rows[:, 1:], tuple(content["channels"]))


@lru_cache(1)
def _model(path: Path) -> Model:
    if not path.exists():
        raise NotFound("the model has been removed")
    return decode_model(path.read_bytes(), "the model")


def missing_metrics(context: Context, pair: StoredPair) -> list[str]:
    with context.db.read() as connection:
        stored = set(connection.scalars(sa.select(scores.c.key).where(pair.rows())))
    return [name for name, recipe in pair.recipes().items() if recipe not in stored]


def save(context: Context, pair: StoredPair, results: Mapping[str, Score]) -> None:
    """An upsert, since a job may run twice. Scores of audio that was deleted meanwhile are dropped."""
    audio, recipes = {"reference_audio": pair.reference.audio, "test_audio": pair.test.audio}, pair.recipes()
    rows = [audio | {"key": recipes[name], **asdict(score)} for name, score in results.items()]
    with context.db.write() as connection:
        lock_files(connection)
        if files_in_use(connection, audio.values()) == set(audio.values()):
            upsert(connection, scores, rows)


def save_failure(context: Context, pair: StoredPair, reason: str) -> None:
    """The scores that the pair already has stay."""
    if missing := missing_metrics(context, pair):
        save(context, pair, dict.fromkeys(missing, Score(None, reason, failed=True)))


def _content(context: Context, digest: str) -> Any:
    with context.db.read() as connection:
        content = connection.scalar(
            sa.select(annotations.c.content).where(annotations.c.digest == digest).limit(1)
        )
    if content is None:
        raise NotFound("the contour, labels or EMA have been removed")
    return content
